// Package gate_test runs `poolkeeper gate` and `poolkeeper report` against a real API server,
// as the ServiceAccounts and under the roles that config/gate and config/reporter ship.
package gate_test

import (
	"context"
	"fmt"
	"os"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	readiness "poolkeeper.io/poolkeeper/pkg/apis/readiness/v1alpha1"
	"poolkeeper.io/poolkeeper/test/lab"
)

const (
	gateAccount     = "poolkeeper-gate"
	reporterAccount = "poolkeeper-reporter"

	gateKey   = "readiness.k8s.io/gate"
	completed = "readiness.k8s.io/bootstrap-completed-"
)

type rule = readiness.NodeReadinessRule

var shared *lab.Lab

func TestMain(m *testing.M) { os.Exit(lab.RunTests(m, lab.Options{NoHub: true}, &shared)) }

// cluster is the lab's spoke with the shipped manifests applied, for one test.
type cluster struct {
	*lab.Spoke

	lab *lab.Lab
	t   testing.TB
	ctx context.Context
}

func newCluster(t testing.TB) *cluster { return clusterIn(t, shared.Use(t)) }

func clusterIn(t testing.TB, l *lab.Lab) *cluster {
	c := &cluster{Spoke: l.Spoke, lab: l, t: t, ctx: t.Context()}
	// The manifests outlast a test.
	if c.Client.Get(c.ctx, client.ObjectKey{Name: reporterAccount}, &corev1.Namespace{}) != nil {
		c.kubectl("apply", "--warnings-as-errors", "-k", "config/gate")
		c.kubectl("apply", "--warnings-as-errors", "-k", "config/reporter")
	}
	return c
}

func (c *cluster) kubectl(args ...string) string {
	c.t.Helper()
	out, err := c.Kubectl(c.ctx, args...)
	require.NoError(c.t, err)
	return out
}

// apply applies a file of testdata until the test ends.
func (c *cluster) apply(file string) {
	path := "test/e2e/gate/testdata/" + file
	c.kubectl("apply", "-f", path)
	c.t.Cleanup(func() {
		_, err := c.Kubectl(context.WithoutCancel(c.ctx), "delete", "--ignore-not-found", "-f", path)
		assert.NoError(c.t, err)
	})
}

// kubeconfigOf acts as the ServiceAccount of that name, in the namespace of that name.
func (c *cluster) kubeconfigOf(account string) string {
	c.t.Helper()
	path, err := c.ServiceAccountKubeconfig(c.ctx, account, account)
	require.NoError(c.t, err)
	return path
}

func (c *cluster) launch(account string, command lab.Command) *lab.Process {
	c.t.Helper()
	command.Kubeconfig = c.kubeconfigOf(account)
	process, err := c.lab.Launch(c.ctx, command)
	require.NoError(c.t, err)
	return process
}

func (c *cluster) launchGate(flags ...string) *lab.Process {
	c.t.Helper()
	return c.launch(gateAccount, lab.Command{Args: append([]string{"gate", "--config-poll-interval=100ms"}, flags...)})
}

func (c *cluster) eventually(check func(t *assert.CollectT)) {
	c.t.Helper()
	require.EventuallyWithT(c.t, check, time.Minute, 25*time.Millisecond)
}

func (c *cluster) create(object client.Object) {
	c.t.Helper()
	require.NoError(c.t, c.Client.Create(c.ctx, object))
}

func (c *cluster) patch(object client.Object, patch string) {
	c.t.Helper()
	require.NoError(c.t, c.Client.Patch(c.ctx, object, client.RawPatch(types.MergePatchType, []byte(patch))))
}

// newRule keeps gateKey on the Nodes of pool a for as long as their condition of the rule's name is not True.
func newRule(name string, options ...func(*rule)) *rule {
	r := &rule{ObjectMeta: metav1.ObjectMeta{Name: name}, Spec: readiness.RuleSpec{
		NodeSelector:    metav1.LabelSelector{MatchLabels: map[string]string{"pool": "a"}},
		Taint:           readiness.Taint{Key: gateKey, Effect: corev1.TaintEffectNoSchedule},
		EnforcementMode: readiness.Continuous,
		Conditions:      []readiness.Requirement{{Type: corev1.NodeConditionType(name), RequiredStatus: corev1.ConditionTrue}},
	}}
	for _, option := range options {
		option(r)
	}
	return r
}

func bootstrapOnly(r *rule) { r.Spec.EnforcementMode = readiness.BootstrapOnly }

func (c *cluster) addRule(name string, options ...func(*rule)) *rule {
	c.t.Helper()
	r := newRule(name, options...)
	c.create(r)
	return r
}

func (c *cluster) deleteRule(r *rule) {
	c.t.Helper()
	require.NoError(c.t, c.Client.Delete(c.ctx, r))
	c.awaitGone(r)
}

func (c *cluster) awaitGone(r *rule) {
	c.t.Helper()
	c.eventually(func(t *assert.CollectT) {
		assert.True(t, apierrors.IsNotFound(c.Client.Get(c.ctx, client.ObjectKeyFromObject(r), &rule{})), "the rule is still there")
	})
}

func (c *cluster) statusOf(t require.TestingT, r *rule) readiness.RuleStatus {
	var stored rule
	require.NoError(t, c.Client.Get(c.ctx, client.ObjectKeyFromObject(r), &stored))
	return stored.Status
}

func newNode(name string, taintKeys ...string) *corev1.Node {
	node := &corev1.Node{ObjectMeta: metav1.ObjectMeta{Name: name, Labels: map[string]string{"pool": "a"}}}
	for _, key := range taintKeys {
		node.Spec.Taints = append(node.Spec.Taints, corev1.Taint{Key: key, Effect: corev1.TaintEffectNoSchedule})
	}
	return node
}

func (c *cluster) addNode(name string, taintKeys ...string) *corev1.Node {
	c.t.Helper()
	node := newNode(name, taintKeys...)
	c.create(node)
	return node
}

func (c *cluster) node(t require.TestingT, name string) *corev1.Node {
	node := &corev1.Node{}
	require.NoError(t, c.Client.Get(c.ctx, client.ObjectKey{Name: name}, node))
	return node
}

// report sets one condition with a fresh heartbeat, as a kubelet does.
func (c *cluster) report(node, condition string, status corev1.ConditionStatus) {
	now := time.Now().UTC().Format(time.RFC3339)
	patch := fmt.Appendf(nil, `{"status":{"conditions":[{"type":%q,"status":%q,"lastHeartbeatTime":%q,"lastTransitionTime":%[3]q,"message":"at %d"}]}}`,
		condition, status, now, time.Now().UnixNano())
	assert.NoError(c.t, c.Client.Status().Patch(c.ctx, newNode(node), client.RawPatch(types.StrategicMergePatchType, patch)))
}

func taintKeys(node *corev1.Node) []string {
	var keys []string
	for _, taint := range node.Spec.Taints {
		keys = append(keys, taint.Key)
	}
	return keys
}

func (c *cluster) awaitTaints(node string, keys ...string) {
	c.t.Helper()
	c.eventually(func(t *assert.CollectT) {
		assert.ElementsMatch(t, keys, taintKeys(c.node(t, node)), "taints of %s", node)
	})
}

// awaitApplied also shows that the gate has seen those Nodes, and has come to rest since.
func (c *cluster) awaitApplied(r *rule, nodes ...string) {
	c.t.Helper()
	c.eventually(func(t *assert.CollectT) { assert.ElementsMatch(t, nodes, c.statusOf(t, r).AppliedNodes) })
}
