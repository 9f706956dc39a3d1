package gate_test

import (
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"

	readiness "poolkeeper.io/poolkeeper/pkg/apis/readiness/v1alpha1"
	"poolkeeper.io/poolkeeper/pkg/gate"
)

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
			after, steps := settle(t, rules, d.node)
			assert.Equal(t, d.steps, strings.Join(steps, ", "))
			assert.Equal(t, d.tainted, slices.Contains(taintKeys(after), gateKey))
			assert.Equal(t, d.marks, shorten.Replace(strings.Join(slices.Sorted(maps.Keys(after.Annotations)), " ")))
			assert.Empty(t, rules.Decide(after).Steps, "a second look changes nothing")
		})
	}
}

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
		after, _ := settle(t, compile(r), newNode(c.conditions))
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
		decision{"another effect is another taint", net, newNode("net=True", taintedWith(gateKey, "NoExecute")), "", "", true},
		decision{"a completion plays no part", net, newNode("", annotated(completed+"net", "true")), "AddTaint net", "held:net done:net", true},
	)
}

func TestBootstrapOnly(t *testing.T) {
	net := []rule{newRule("net", bootstrap)}
	checkDecisions(t,
		decision{"unmet", net, newNode(""), "AddTaint net", "held:net", true},
		decision{"done by UID", net, newNode("net=False", annotated(completed+"uid-net", "")), "", "done:uid-net", false},
		decision{"done by name", net, newNode("net=False", annotated(completed+"net", "false")), "", "done:net", false},
		decision{"the name form is not rewritten", net, newNode("net=True", annotated(completed+"net", "true")), "", "done:net", false},
		decision{"done for an earlier rule", net, newNode("", annotated(completed+"uid-old", "")), "AddTaint net", "held:net done:uid-old", true},
	)
}

func TestPendingRuleAddsNothingAndLetsNothingGo(t *testing.T) {
	pending := newRule("disk", noFinalizer)
	checkDecisions(t,
		decision{"no taint", []rule{pending}, newNode(""), "", "", false},
		decision{"no completion", []rule{newRule("disk", noFinalizer, bootstrap)}, newNode("disk=True", tainted), "", "", true},
		decision{"shared taint", []rule{pending, newRule("net")}, newNode("net=True", tainted, recorded("net")), "", "held:net", true},
		decision{"restored from a backup", []rule{pending}, newNode("", tainted, recorded("old")), "", "held:old", true},
	)
}

func TestDryRunLeavesNodesAlone(t *testing.T) {
	dry := newRule("net", dryRun)
	checkDecisions(t,
		decision{"unmet", []rule{dry}, newNode(""), "", "", false},
		decision{"met after switching on", []rule{dry}, newNode("net=True", tainted, recorded("net")), "", "held:net", true},
		decision{"relabelled after switching on", []rule{dry}, newNode("", elsewhere, tainted, recorded("net")), "", "held:net", true},
		decision{"its twin is deleted", []rule{dry, newRule("disk", deleting)}, newNode("", tainted, recorded("net"), recorded("disk")), "", "held:net", true},
		decision{"its twin is met", []rule{dry, newRule("disk")}, newNode("disk=True", tainted, recorded("net")), "RemoveTaint disk", "", false},
	)
}

func TestRecords(t *testing.T) {
	checkDecisions(t,
		decision{"the rule vanished", nil, newNode("", tainted, recorded("net")), "RemoveTaint net", "", false},
		decision{"another finalizer keeps the rule", []rule{newRule("net", deleting, noFinalizer)}, newNode("", tainted), "", "", true},
		decision{"a successor takes over", []rule{newRule("disk")}, newNode("", tainted, recorded("net")), "", "held:disk", true},
		decision{"the rule changed its taint", []rule{newRule("net", keyed(gateKey+"2"))}, newNode("", tainted, recorded("net")), "AddTaint net, RemoveTaint net", "held:net", false},
		decision{"unreadable", nil, newNode("", tainted, annotated(heldBy+"x", "{")), "", "", true},
	)

	foreign := newNode("", taintedWith("dedicated", "NoSchedule"), annotated(heldBy+"x", `{"key":"dedicated","effect":"NoSchedule"}`))
	after, _ := settle(t, nil, foreign)
	assert.Equal(t, []string{"dedicated"}, taintKeys(after), "a record reaches only gate taints")
}

func TestWhatIsWritten(t *testing.T) {
	rules := compile(newRule("net", bootstrap))
	held, _ := settle(t, rules, newNode(""))
	assert.Equal(t, []corev1.Taint{{Key: gateKey, Value: "pending", Effect: "NoSchedule"}}, held.Spec.Taints)
	assert.Equal(t, map[string]string{heldBy + "uid-net": recordOf("net")}, held.Annotations)

	reporting("net=True")(held)
	released, _ := settle(t, rules, held)
	assert.Equal(t, map[string]string{completed + "uid-net": `{"rule-name":"net"}`}, released.Annotations)
}

func TestLeavesTrace(t *testing.T) {
	rules := compile(newRule("net", deleting), newRule("disk", noFinalizer))
	net := rules.Named("net")
	require.NotNil(t, net)

	assert.False(t, rules.LeavesTrace(net, newNode("")))
	assert.False(t, rules.LeavesTrace(net, newNode("disk=True", elsewhere, tainted)))
	assert.True(t, rules.LeavesTrace(net, newNode("disk=True", tainted)))
	assert.True(t, rules.LeavesTrace(net, newNode("", annotated(completed+"net", ""))))
	assert.True(t, rules.LeavesTrace(net, newNode("", tainted, recorded("net"))), "its record waits for the pending rule")
}
