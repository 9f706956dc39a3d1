package gate_test

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	jsonpatch "github.com/evanphx/json-patch/v5"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	readiness "poolkeeper.io/poolkeeper/pkg/apis/readiness/v1alpha1"
	"poolkeeper.io/poolkeeper/pkg/gate"
)

const (
	gateKey   = "readiness.k8s.io/gate"
	completed = "readiness.k8s.io/bootstrap-completed-"
	heldBy    = "poolkeeper.io/held-by-"
)

type (
	rule       = readiness.NodeReadinessRule
	ruleOption func(*rule)
	nodeOption func(*corev1.Node)
)

// newRule makes an enforcing, continuous rule with UID uid-NAME. It keeps gateKey on the Nodes
// of pool a until their condition NAME is True.
func newRule(name string, options ...ruleOption) rule {
	r := rule{
		ObjectMeta: metav1.ObjectMeta{
			Name: name, UID: types.UID("uid-" + name), Generation: 1, Finalizers: []string{readiness.Finalizer},
		},
		Spec: readiness.RuleSpec{
			Conditions:      []readiness.Requirement{{Type: corev1.NodeConditionType(name), RequiredStatus: "True"}},
			EnforcementMode: readiness.Continuous,
			NodeSelector:    metav1.LabelSelector{MatchLabels: map[string]string{"pool": "a"}},
			Taint:           readiness.Taint{Key: gateKey, Value: "pending", Effect: "NoSchedule"},
		},
	}
	for _, option := range options {
		option(&r)
	}
	return r
}

func bootstrap(r *rule)   { r.Spec.EnforcementMode = readiness.BootstrapOnly }
func dryRun(r *rule)      { r.Spec.DryRun = true }
func deleting(r *rule)    { r.DeletionTimestamp = &metav1.Time{} }
func noFinalizer(r *rule) { r.Finalizers = nil }
func badValue(r *rule)    { r.Spec.Taint.Value = "not yet!" }

func keyed(key string) ruleOption { return func(r *rule) { r.Spec.Taint.Key = key } }

func compile(rules ...rule) gate.Rules { return gate.Compile(rules) }

// newNode makes a Node of pool a, with conditions written as "net=True disk=False".
func newNode(conditions string, options ...nodeOption) *corev1.Node {
	node := &corev1.Node{
		ObjectMeta: metav1.ObjectMeta{Name: "node", ResourceVersion: "7", Labels: map[string]string{"pool": "a"}},
	}
	reporting(conditions)(node)
	for _, option := range options {
		option(node)
	}
	return node
}

func reporting(conditions string) nodeOption {
	return func(node *corev1.Node) {
		node.Status.Conditions = nil
		for pair := range strings.FieldsSeq(conditions) {
			kind, status, _ := strings.Cut(pair, "=")
			node.Status.Conditions = append(node.Status.Conditions,
				corev1.NodeCondition{Type: corev1.NodeConditionType(kind), Status: corev1.ConditionStatus(status)})
		}
	}
}

func tainted(node *corev1.Node)   { taintedWith(gateKey, "NoSchedule")(node) }
func elsewhere(node *corev1.Node) { node.Labels = map[string]string{"pool": "b"} }

func named(name string) nodeOption { return func(node *corev1.Node) { node.Name = name } }

func taintedWith(key string, effect corev1.TaintEffect) nodeOption {
	return func(node *corev1.Node) {
		node.Spec.Taints = append(node.Spec.Taints, corev1.Taint{Key: key, Effect: effect})
	}
}

func annotated(key, value string) nodeOption {
	return func(node *corev1.Node) { metav1.SetMetaDataAnnotation(&node.ObjectMeta, key, value) }
}

func recordOf(name string) string {
	return fmt.Sprintf(`{"rule":%q,"key":%q,"effect":"NoSchedule"}`, name, gateKey)
}

func recorded(name string) nodeOption { return annotated(heldBy+"uid-"+name, recordOf(name)) }

// decideAndPatch decides on the trimmed Node and patches the whole one, as the controller and the API server do.
func decideAndPatch(t require.TestingT, rules gate.Rules, node *corev1.Node) (*corev1.Node, []string) {
	change := rules.Decide(gate.Trim(node))
	patch, err := change.MergePatch()
	require.NoError(t, err)
	before, err := json.Marshal(node)
	require.NoError(t, err)
	patched, err := jsonpatch.MergePatch(before, patch)
	require.NoError(t, err)
	after := &corev1.Node{}
	require.NoError(t, json.Unmarshal(patched, after))

	require.True(t, change.KeptBy(after))
	require.Equal(t, len(change.Steps) == 0, change.KeptBy(node), "a patch that was undone")

	var steps []string
	for _, step := range change.Steps {
		if step.Action != gate.Annotate {
			steps = append(steps, string(step.Action)+" "+step.Rule)
		}
	}
	return after, steps
}

func taintKeys(node *corev1.Node) []string {
	var keys []string
	for _, taint := range node.Spec.Taints {
		keys = append(keys, taint.Key)
	}
	return keys
}

type decision struct {
	name  string
	rules []rule
	node  *corev1.Node
	// steps leaves out mere bookkeeping. marks are the annotations afterwards, without their prefixes.
	steps, marks string
	tainted      bool
}

func checkDecisions(t *testing.T, decisions ...decision) {
	t.Helper()
	shorten := strings.NewReplacer(heldBy+"uid-", "held:", completed, "done:")
	for _, d := range decisions {
		t.Run(d.name, func(t *testing.T) {
			rules := gate.Compile(d.rules)
			after, steps := decideAndPatch(t, rules, d.node)
			assert.Equal(t, d.steps, strings.Join(steps, ", "))
			assert.Equal(t, d.tainted, slices.Contains(taintKeys(after), gateKey))
			assert.Equal(t, d.marks, shorten.Replace(strings.Join(slices.Sorted(maps.Keys(after.Annotations)), " ")))
			assert.Empty(t, rules.Decide(after).Steps, "a second look changes nothing")
		})
	}
}
