package gate_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	readiness "poolkeeper.io/poolkeeper/pkg/apis/readiness/v1alpha1"
)

func TestConditions(t *testing.T) {
	net := readiness.Requirement{Type: "net", RequiredStatus: "True"}
	disk := readiness.Requirement{Type: "disk", RequiredStatus: "True"}
	sound := readiness.Requirement{Type: "broken", RequiredStatus: "False", DefaultStatus: "False"}
	silent := readiness.Requirement{Type: "net", RequiredStatus: "Unknown"}
	for _, c := range []struct {
		policy     readiness.ConditionPolicy
		required   []readiness.Requirement
		conditions string
		met        bool
	}{
		{"", []readiness.Requirement{net, disk}, "net=True disk=True", true},
		{"", []readiness.Requirement{net, disk}, "net=True", false},
		{"allOf", []readiness.Requirement{net, disk}, "net=True disk=False", false},
		{"anyOf", []readiness.Requirement{net, disk}, "net=False disk=True", true},
		{"anyOf", []readiness.Requirement{net, disk}, "net=False", false},
		{"", []readiness.Requirement{net}, "Net=True", false},
		{"", []readiness.Requirement{sound}, "", true},
		{"", []readiness.Requirement{sound}, "broken=Unknown", false},
		{"", []readiness.Requirement{silent}, "", true},
		{"", []readiness.Requirement{silent}, "net=False", false},
	} {
		r := newRule("r", func(r *rule) { r.Spec.ConditionPolicy, r.Spec.Conditions = c.policy, c.required })
		after, _ := decideAndPatch(t, compile(r), newNode(c.conditions))
		assert.Equal(t, c.met, len(after.Spec.Taints) == 0, "%+v", c)
	}
}

func TestContinuous(t *testing.T) {
	net := []rule{newRule("net")}
	checkDecisions(t,
		decision{"unmet", net, newNode(""), "AddTaint net", "held:net", true},
		decision{"met", net, newNode("net=True"), "", "", false},
		decision{"met at last", net, newNode("net=True", tainted, recorded("net")), "RemoveTaint net", "", false},
		decision{"met, registered with the taint", net, newNode("net=True", tainted), "RemoveTaint net", "", false},
		decision{"taint removed by hand", net, newNode("", recorded("net")), "AddTaint net", "held:net", true},
		decision{"not selected", net, newNode("net=True", elsewhere, tainted), "", "", true},
		decision{"another effect is another taint", net, newNode("net=True",
			taintedWith(gateKey, "NoExecute")), "", "", true},
		decision{"a completion plays no part", net, newNode("",
			annotated(completed+"net", "true")), "AddTaint net", "held:net done:net", true},
	)
}

func TestBootstrapOnly(t *testing.T) {
	net := []rule{newRule("net", bootstrap)}
	checkDecisions(t,
		decision{"unmet", net, newNode(""), "AddTaint net", "held:net", true},
		decision{
			"done by UID", net, newNode("net=False", annotated(completed+"uid-net", "")), "", "done:uid-net", false,
		},
		decision{"done by name", net, newNode("net=False", annotated(completed+"net", "false")), "", "done:net", false},
		decision{"the name form is not rewritten", net, newNode("net=True",
			annotated(completed+"net", "true")), "", "done:net", false},
		decision{"done for an earlier rule", net, newNode("",
			annotated(completed+"uid-old", "")), "AddTaint net", "held:net done:uid-old", true},
	)
}

func TestANodeHealthyAtFirstSightIsComplete(t *testing.T) {
	rules := compile(newRule("net", bootstrap))
	node, steps := decideAndPatch(t, rules, newNode("net=True"))
	assert.Equal(t, []string{"Complete net"}, steps)

	reporting("net=False")(node)
	assert.Empty(t, rules.Decide(node).Steps)
}

func TestACompletedNodeLosesItsTaintOnceTheRuleIsMet(t *testing.T) {
	net, done := newRule("net", bootstrap), annotated(completed+"uid-net", "")
	checkDecisions(t,
		decision{"met", []rule{net}, newNode("net=True", tainted, done), "RemoveTaint net", "done:uid-net", false},
		decision{"unmet", []rule{net}, newNode("", tainted, done), "AdoptTaint net", "held:net done:uid-net", true},
		decision{"a brief failure does not prolong another rule's hold", []rule{net, newRule("disk")},
			newNode("disk=True", tainted, done, recorded("disk")), "RemoveTaint disk", "done:uid-net", false},
	)
}

func TestASharedTaintStaysWhileAnyRuleWantsIt(t *testing.T) {
	both := []rule{newRule("net"), newRule("disk")}
	checkDecisions(t,
		decision{"both unmet", both, newNode(""), "AddTaint disk", "held:disk held:net", true},
		decision{
			"one met", both, newNode("disk=True", tainted, recorded("disk"), recorded("net")), "", "held:net", true,
		},
		decision{
			"both met", both, newNode("disk=True net=True", tainted, recorded("net")), "RemoveTaint net", "", false,
		},
		decision{"one deleted", []rule{newRule("net"), newRule("disk", deleting)}, newNode("", tainted,
			recorded("disk")), "", "held:net", true},
	)
}

func TestPendingRuleAddsNothingAndLetsNothingGo(t *testing.T) {
	pending := newRule("disk", noFinalizer)
	checkDecisions(t,
		decision{"no taint", []rule{pending}, newNode(""), "", "", false},
		decision{"no completion", []rule{newRule("disk", noFinalizer, bootstrap)}, newNode("disk=True",
			tainted), "", "", true},
		decision{"shared taint", []rule{pending, newRule("net")}, newNode("net=True", tainted,
			recorded("net")), "", "held:net", true},
		decision{
			"restored from a backup", []rule{pending}, newNode("", tainted, recorded("old")), "", "held:old", true,
		},
	)
}

func TestDryRunLeavesNodesAlone(t *testing.T) {
	dry := newRule("net", dryRun)
	checkDecisions(t,
		decision{"unmet", []rule{dry}, newNode(""), "", "", false},
		decision{
			"met after switching on", []rule{dry}, newNode("net=True", tainted, recorded("net")), "", "held:net", true,
		},
		decision{"relabelled after switching on", []rule{dry}, newNode("", elsewhere, tainted,
			recorded("net")), "", "held:net", true},
		decision{"its twin is deleted", []rule{dry, newRule("disk", deleting)}, newNode("", tainted, recorded("net"),
			recorded("disk")), "", "held:net", true},
		decision{"its twin is met", []rule{dry, newRule("disk")}, newNode("disk=True", tainted,
			recorded("net")), "RemoveTaint disk", "", false},
	)
}

func TestADeletedDryRunRuleTakesOnlyItsOwnTaints(t *testing.T) {
	dry := []rule{newRule("net", dryRun, deleting)}
	checkDecisions(t,
		decision{"a foreign taint stays", dry, newNode("", tainted), "", "", true},
		decision{"its own taint goes", dry, newNode("", tainted, recorded("net")), "RemoveTaint net", "", false},
	)
}
