package gate_test

import (
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/validation"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"poolkeeper.io/poolkeeper/pkg/gate"
)

// Each TestFault, here and in the lab, is named for a way in which node gating is known to go wrong.

func TestFaultHealthyAtFirstSightGetsNoAnnotation(t *testing.T) {
	rules := compile(newRule("net", bootstrap))
	node, steps := settle(t, rules, newNode("net=True"))
	assert.Equal(t, []string{"Complete net"}, steps)

	reporting("net=False")(node)
	assert.Empty(t, rules.Decide(node).Steps)
}

func TestFaultTaintRemovedButAnnotationLost(t *testing.T) {
	patch, err := compile(newRule("net", bootstrap)).Decide(newNode("net=True", tainted, recorded("net"))).MergePatch()
	require.NoError(t, err)
	assert.JSONEq(t, `{
		"metadata": {"resourceVersion": "7", "annotations": {
			"poolkeeper.io/held-by-uid-net": null,
			"readiness.k8s.io/bootstrap-completed-uid-net": "{\"rule-name\":\"net\"}"}},
		"spec": {"taints": []}}`, string(patch))
}

func TestFaultCompletedNodeStaysTainted(t *testing.T) {
	net, done := newRule("net", bootstrap), annotated(completed+"uid-net", "")
	checkDecisions(t,
		decision{"met", []rule{net}, newNode("net=True", tainted, done), "RemoveTaint net", "done:uid-net", false},
		decision{"unmet", []rule{net}, newNode("", tainted, done), "AdoptTaint net", "held:net done:uid-net", true},
		decision{"a blip does not prolong another rule's hold", []rule{net, newRule("disk")},
			newNode("disk=True", tainted, done, recorded("disk")), "RemoveTaint disk", "done:uid-net", false},
	)
}

func TestFaultLongRuleNameMakesAnInvalidAnnotation(t *testing.T) {
	rules := compile(newRule("net", bootstrap, func(r *rule) {
		r.Name, r.UID = strings.Repeat("n", 253), "6f1d0c1e-8a51-4c0b-9d57-3f4f0a7f2b11"
	}))
	for _, conditions := range []string{"net=False", "net=True"} {
		node, _ := settle(t, rules, newNode(conditions))
		assert.Len(t, node.Annotations, 1)
		assert.Empty(t, validation.ValidateAnnotations(node.Annotations, field.NewPath("annotations")))
	}
}

func TestFaultAnnotationsOutliveTheRule(t *testing.T) {
	node := newNode("", elsewhere, annotated(completed+"net", "true"), annotated(completed+"uid-net", ""), annotated(completed+"disk", ""))
	checkDecisions(t, decision{"both forms go", []rule{newRule("net", bootstrap, deleting)}, node, "", "done:disk", false})
}

func TestFaultRelabelledNodeKeepsTheTaint(t *testing.T) {
	node := newNode("", elsewhere, tainted, recorded("net"))
	checkDecisions(t,
		decision{"on mismatch", []rule{newRule("net")}, node, "RemoveTaint net", "", false},
		decision{"on deletion", []rule{newRule("net", deleting)}, node, "RemoveTaint net", "", false},
	)
}

func TestFaultDeletingADryRunRuleStripsTaints(t *testing.T) {
	dry := []rule{newRule("net", dryRun, deleting)}
	checkDecisions(t,
		decision{"a foreign taint stays", dry, newNode("", tainted), "", "", true},
		decision{"its own taint goes", dry, newNode("", tainted, recorded("net")), "RemoveTaint net", "", false},
	)
}

func TestFaultRulesThatShareATaintFight(t *testing.T) {
	both := []rule{newRule("net"), newRule("disk")}
	checkDecisions(t,
		decision{"both unmet", both, newNode(""), "AddTaint disk", "held:disk held:net", true},
		decision{"one met", both, newNode("disk=True", tainted, recorded("disk"), recorded("net")), "", "held:net", true},
		decision{"both met", both, newNode("disk=True net=True", tainted, recorded("net")), "RemoveTaint net", "", false},
		decision{"one deleted", []rule{newRule("net"), newRule("disk", deleting)}, newNode("", tainted, recorded("disk")), "", "held:net", true},
	)
}

func TestFaultEmptySelectorOrBadTaintReachesNodes(t *testing.T) {
	for fault, option := range map[string]ruleOption{
		"such as readiness.k8s.io/network-unavailable": keyed("readiness.k8s.io/acme.com/network-unavailable"),
		`key "example.com/gate" must be`:               keyed("example.com/gate"),
		"must be a label value":                        badValue,
		"spec.taint.effect":                            func(r *rule) { r.Spec.Taint.Effect = "Never" },
		"spec.conditions is empty":                     func(r *rule) { r.Spec.Conditions = nil },
		"would taint every Node":                       func(r *rule) { r.Spec.NodeSelector = metav1.LabelSelector{} },
		`"Near" is not a valid`: func(r *rule) {
			r.Spec.NodeSelector.MatchExpressions = []metav1.LabelSelectorRequirement{{Key: "zone", Operator: "Near"}}
		},
	} {
		rules := compile(newRule("net", option))
		assert.Equal(t, gate.Invalid, rules[0].Phase, fault)
		require.ErrorContains(t, rules[0].Fault, fault)
		for _, node := range []*corev1.Node{newNode(""), newNode("net=True", tainted), newNode("", tainted, recorded("net"))} {
			assert.Empty(t, rules.Decide(node).Steps, fault)
		}
	}
}

func TestFaultTaintAdoptedRepeats(t *testing.T) {
	checkDecisions(t,
		decision{"foreign", []rule{newRule("net"), newRule("disk")}, newNode("", tainted), "AdoptTaint disk", "held:disk held:net", true},
		decision{"its own", []rule{newRule("net")}, newNode("", tainted, recorded("net")), "", "held:net", true},
	)
}

func TestFaultEventFilterMissesLabelChanges(t *testing.T) {
	before := gate.Trim(newNode("net=True", func(n *corev1.Node) { n.Labels["role"] = "" }))
	for name, c := range map[string]struct {
		change nodeOption
		alike  bool
	}{
		"an empty label is swapped for another": {func(n *corev1.Node) { n.Labels = map[string]string{"pool": "a", "other": ""} }, false},
		"a label goes":                          {func(n *corev1.Node) { delete(n.Labels, "role") }, false},
		"a taint comes":                         {tainted, false},
		"a condition turns":                     {reporting("net=False"), false},
		"a completion comes":                    {annotated(completed+"net", ""), false},
		"the Node is registered anew":           {func(n *corev1.Node) { n.UID = "new" }, false},
		"someone else's annotation":             {annotated("note", ""), true},
		"a heartbeat": {func(n *corev1.Node) {
			n.ResourceVersion, n.Status.Conditions[0].LastHeartbeatTime.Time, n.Status.Conditions[0].Message = "8", time.Unix(1, 0), "fine"
		}, true},
	} {
		after := before.DeepCopy()
		c.change(after)
		assert.Equal(t, c.alike, gate.Alike(before, gate.Trim(after)), name)
	}
}
