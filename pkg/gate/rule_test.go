package gate_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"poolkeeper.io/poolkeeper/pkg/gate"
)

func TestAnInvalidRuleTouchesNoNode(t *testing.T) {
	for fault, option := range map[string]ruleOption{
		"such as readiness.k8s.io/network-unavailable": keyed("readiness.k8s.io/acme.com/network-unavailable"),
		`key "example.com/gate" must be`:               keyed("example.com/gate"),
		"must be a label value":                        badValue,
		"spec.taint.effect":                            func(r *rule) { r.Spec.Taint.Effect = "Never" },
		"spec.conditions is empty":                     func(r *rule) { r.Spec.Conditions = nil },
		"would taint every Node":                       func(r *rule) { r.Spec.NodeSelector = metav1.LabelSelector{} },
		"spec.taint.timeAdded": func(r *rule) {
			r.Spec.Taint.TimeAdded = new(metav1.Date(10000, 1, 1, 0, 0, 0, 0, time.UTC))
		},
		`"Near" is not a valid`: func(r *rule) {
			r.Spec.NodeSelector.MatchExpressions = []metav1.LabelSelectorRequirement{{Key: "zone", Operator: "Near"}}
		},
	} {
		rules := compile(newRule("net", option))
		assert.Equal(t, gate.Invalid, rules[0].Phase, fault)
		require.ErrorContains(t, rules[0].Fault, fault)
		for _, node := range []*corev1.Node{
			newNode(""), newNode("net=True", tainted), newNode("", tainted, recorded("net")),
		} {
			assert.Empty(t, rules.Decide(node).Steps, fault)
		}
	}
}

func TestATaintThatAnInvalidRuleHoldsStaysUntilThatIsDeleted(t *testing.T) {
	node := newNode("disk=True", tainted, recorded("net"), recorded("disk"))
	checkDecisions(t,
		decision{name: "another rule is met", rules: []rule{
			newRule("net", badValue), newRule("disk"),
		}, node: node, marks: "held:net", tainted: true},
		decision{name: "another rule is deleted", rules: []rule{
			newRule("net", badValue), newRule("disk", deleting),
		}, node: node, marks: "held:net", tainted: true},
		decision{name: "it is deleted", rules: []rule{
			newRule("net", badValue, deleting), newRule("disk"),
		}, node: node, steps: "RemoveTaint disk"},
	)
}
