package gate_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/validation"
	"k8s.io/apimachinery/pkg/util/validation/field"
)

func TestRecords(t *testing.T) {
	checkDecisions(t,
		decision{"the rule vanished", nil, newNode("", tainted, recorded("net")), "RemoveTaint net", "", false},
		decision{"another finalizer keeps the rule", []rule{newRule("net", deleting, noFinalizer)}, newNode("",
			tainted), "", "", true},
		decision{"a successor takes over", []rule{newRule("disk")}, newNode("", tainted,
			recorded("net")), "", "held:disk", true},
		decision{"the rule changed its taint", []rule{newRule("net", keyed(gateKey+"2"))}, newNode("", tainted,
			recorded("net")), "AddTaint net, RemoveTaint net", "held:net", false},
		decision{"unreadable", nil, newNode("", tainted, annotated(heldBy+"x", "{")), "", "", true},
	)

	foreign := newNode("", taintedWith("dedicated", "NoSchedule"),
		annotated(heldBy+"x", `{"key":"dedicated","effect":"NoSchedule"}`))
	after, _ := decideAndPatch(t, nil, foreign)
	assert.Equal(t, []string{"dedicated"}, taintKeys(after), "a record reaches only gate taints")
}

func TestWhatIsWritten(t *testing.T) {
	rules := compile(newRule("net", bootstrap))
	held, _ := decideAndPatch(t, rules, newNode(""))
	assert.Equal(t, []corev1.Taint{{Key: gateKey, Value: "pending", Effect: "NoSchedule"}}, held.Spec.Taints)
	assert.Equal(t, map[string]string{heldBy + "uid-net": recordOf("net")}, held.Annotations)

	reporting("net=True")(held)
	released, _ := decideAndPatch(t, rules, held)
	assert.Equal(t, map[string]string{completed + "uid-net": `{"rule-name":"net"}`}, released.Annotations)
}

func TestTaintAndAnnotationsChangeInOnePatch(t *testing.T) {
	patch, err := compile(newRule("net", bootstrap)).Decide(newNode("net=True", tainted, recorded("net"))).MergePatch()
	require.NoError(t, err)
	assert.JSONEq(t, `{
		"metadata": {"resourceVersion": "7", "annotations": {
			"poolkeeper.io/held-by-uid-net": null,
			"readiness.k8s.io/bootstrap-completed-uid-net": "{\"rule-name\":\"net\"}"}},
		"spec": {"taints": []}}`, string(patch))
}

func TestAnnotationsAreValidForTheLongestRuleName(t *testing.T) {
	rules := compile(newRule("net", bootstrap, func(r *rule) {
		r.Name, r.UID = strings.Repeat("n", 253), "6f1d0c1e-8a51-4c0b-9d57-3f4f0a7f2b11"
	}))
	for _, conditions := range []string{"net=False", "net=True"} {
		node, _ := decideAndPatch(t, rules, newNode(conditions))
		assert.Len(t, node.Annotations, 1)
		assert.Empty(t, validation.ValidateAnnotations(node.Annotations, field.NewPath("annotations")))
	}
}

func TestCompletionsGoWithTheirRule(t *testing.T) {
	node := newNode("", elsewhere, annotated(completed+"net", "true"), annotated(completed+"uid-net", ""),
		annotated(completed+"disk", ""))
	checkDecisions(t,
		decision{"both forms go", []rule{newRule("net", bootstrap, deleting)}, node, "", "done:disk", false})
}

func TestARelabelledNodeLosesTheTaint(t *testing.T) {
	node := newNode("", elsewhere, tainted, recorded("net"))
	checkDecisions(t,
		decision{"on mismatch", []rule{newRule("net")}, node, "RemoveTaint net", "", false},
		decision{"on deletion", []rule{newRule("net", deleting)}, node, "RemoveTaint net", "", false},
	)
}

func TestATaintIsAdoptedOnce(t *testing.T) {
	checkDecisions(t,
		decision{"foreign", []rule{newRule("net"), newRule("disk")}, newNode("",
			tainted), "AdoptTaint disk", "held:disk held:net", true},
		decision{"its own", []rule{newRule("net")}, newNode("", tainted, recorded("net")), "", "held:net", true},
	)
}

func TestLeavesTrace(t *testing.T) {
	rules := compile(newRule("net", deleting), newRule("disk", noFinalizer))
	net := rules.Named("net")
	require.NotNil(t, net)

	assert.False(t, rules.LeavesTrace(net, newNode("")))
	assert.False(t, rules.LeavesTrace(net, newNode("disk=True", elsewhere, tainted)))
	assert.True(t, rules.LeavesTrace(net, newNode("disk=True", tainted)))
	assert.True(t, rules.LeavesTrace(net, newNode("", annotated(completed+"net", ""))))
	assert.True(t, rules.LeavesTrace(net, newNode("", tainted, recorded("net"))),
		"its record waits for the pending rule")
}
