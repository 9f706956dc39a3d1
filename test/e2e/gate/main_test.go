// Package gate_test runs `poolkeeper gate` and `poolkeeper report` against a real API server,
// as the ServiceAccounts and under the roles that config/gate and config/reporter ship.
package gate_test

import (
	"context"
	"os"
	"testing"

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
	heldBy    = "poolkeeper.io/held-by-"
	completed = "readiness.k8s.io/bootstrap-completed-"
)

type rule = readiness.NodeReadinessRule

var shared *lab.Lab

func TestMain(m *testing.M) { os.Exit(lab.RunTests(m, lab.Options{NoHub: true}, &shared)) }

// world is the lab's spoke with the shipped manifests applied, for one test.
type world struct {
	*lab.Spoke

	lab *lab.Lab
	t   testing.TB
	ctx context.Context
}

func newWorld(t testing.TB) *world { return worldIn(t, shared.Use(t)) }

func worldIn(t testing.TB, l *lab.Lab) *world {
	w := &world{Spoke: l.Spoke, lab: l, t: t, ctx: t.Context()}
	// The manifests outlast a test.
	if w.Client.Get(w.ctx, client.ObjectKey{Name: reporterAccount}, &corev1.Namespace{}) != nil {
		w.kubectl("apply", "--warnings-as-errors", "-k", "config/gate")
		w.kubectl("apply", "--warnings-as-errors", "-k", "config/reporter")
	}
	return w
}

func (w *world) kubectl(args ...string) string {
	w.t.Helper()
	out, err := w.Kubectl(w.ctx, args...)
	require.NoError(w.t, err)
	return out
}

// apply applies a file of testdata until the test ends.
func (w *world) apply(file string) {
	path := "test/e2e/gate/testdata/" + file
	w.kubectl("apply", "-f", path)
	w.t.Cleanup(func() {
		_, err := w.Kubectl(context.WithoutCancel(w.ctx), "delete", "--ignore-not-found", "-f", path)
		assert.NoError(w.t, err)
	})
}

// kubeconfigOf acts as the ServiceAccount of that name, in the namespace of that name.
func (w *world) kubeconfigOf(account string) string {
	w.t.Helper()
	path, err := w.ServiceAccountKubeconfig(w.ctx, account, account)
	require.NoError(w.t, err)
	return path
}

func (w *world) launch(account string, command lab.Command) *lab.Process {
	w.t.Helper()
	command.Kubeconfig = w.kubeconfigOf(account)
	process, err := w.lab.Launch(w.ctx, command)
	require.NoError(w.t, err)
	return process
}

func (w *world) launchGate(flags ...string) *lab.Process {
	w.t.Helper()
	return w.launch(gateAccount, gateCommand(flags...))
}

func gateCommand(flags ...string) lab.Command {
	return lab.Command{Args: append([]string{"gate", "--config-poll-interval=100ms"}, flags...)}
}

func (w *world) create(object client.Object) {
	w.t.Helper()
	require.NoError(w.t, w.Client.Create(w.ctx, object))
}

func (w *world) patch(object client.Object, patch string) {
	w.t.Helper()
	require.NoError(w.t, w.Client.Patch(w.ctx, object, client.RawPatch(types.MergePatchType, []byte(patch))))
}

// newRule keeps gateKey on the Nodes of pool a for as long as their condition of the rule's name is not True.
func newRule(name string, options ...func(*rule)) *rule {
	r := &rule{ObjectMeta: metav1.ObjectMeta{Name: name}, Spec: readiness.RuleSpec{
		NodeSelector:    metav1.LabelSelector{MatchLabels: map[string]string{"pool": "a"}},
		Taint:           readiness.Taint{Key: gateKey, Effect: corev1.TaintEffectNoSchedule},
		EnforcementMode: readiness.Continuous,
		Conditions: []readiness.Requirement{
			{Type: corev1.NodeConditionType(name), RequiredStatus: corev1.ConditionTrue},
		},
	}}
	for _, option := range options {
		option(r)
	}
	return r
}

func bootstrapOnly(r *rule) { r.Spec.EnforcementMode = readiness.BootstrapOnly }

func (w *world) addRule(name string, options ...func(*rule)) *rule {
	w.t.Helper()
	r := newRule(name, options...)
	w.create(r)
	return r
}

func (w *world) deleteRule(r *rule) {
	w.t.Helper()
	require.NoError(w.t, w.Client.Delete(w.ctx, r))
	w.awaitGone(r)
}

func (w *world) awaitGone(r *rule) {
	w.t.Helper()
	lab.Eventually(w.t, func(t *assert.CollectT) {
		assert.True(t, apierrors.IsNotFound(w.Client.Get(w.ctx, client.ObjectKeyFromObject(r), &rule{})),
			"the rule is still there")
	})
}

func (w *world) statusOf(t require.TestingT, r *rule) readiness.RuleStatus {
	var stored rule
	require.NoError(t, w.Client.Get(w.ctx, client.ObjectKeyFromObject(r), &stored))
	return stored.Status
}

func newNode(name string, taintKeys ...string) *corev1.Node {
	node := &corev1.Node{ObjectMeta: metav1.ObjectMeta{Name: name, Labels: map[string]string{"pool": "a"}}}
	for _, key := range taintKeys {
		node.Spec.Taints = append(node.Spec.Taints, corev1.Taint{Key: key, Effect: corev1.TaintEffectNoSchedule})
	}
	return node
}

func (w *world) addNode(name string, taintKeys ...string) *corev1.Node {
	w.t.Helper()
	node := newNode(name, taintKeys...)
	w.create(node)
	return node
}

func (w *world) node(t require.TestingT, name string) *corev1.Node {
	node := &corev1.Node{}
	require.NoError(t, w.Client.Get(w.ctx, client.ObjectKey{Name: name}, node))
	return node
}

func (w *world) report(node string, condition corev1.NodeConditionType, status corev1.ConditionStatus) {
	w.t.Helper()
	require.NoError(w.t, w.SetNodeCondition(w.ctx, node, condition, status))
}

func taintKeys(node *corev1.Node) []string {
	var keys []string
	for _, taint := range node.Spec.Taints {
		keys = append(keys, taint.Key)
	}
	return keys
}

func (w *world) awaitTaints(node string, keys ...string) {
	w.t.Helper()
	lab.Eventually(w.t, func(t *assert.CollectT) {
		assert.ElementsMatch(t, keys, taintKeys(w.node(t, node)), "taints of %s", node)
	})
}

// awaitApplied also shows that the gate has seen those Nodes, and has come to rest since.
func (w *world) awaitApplied(r *rule, nodes ...string) {
	w.t.Helper()
	lab.Eventually(w.t, func(t *assert.CollectT) { assert.ElementsMatch(t, nodes, w.statusOf(t, r).AppliedNodes) })
}
