package gate_test

import (
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"pgregory.net/rapid"

	"poolkeeper.io/poolkeeper/pkg/gate"
	"poolkeeper.io/poolkeeper/test/pooltest"
)

// some keeps about a quarter of the options.
func some[T any](t *rapid.T, options ...T) []T {
	return slices.DeleteFunc(options, func(T) bool { return !pooltest.OneIn(t, 4, "chosen") })
}

// moment is the rules, and what has happened to the Node since the moment before.
type moment struct {
	rules  []rule
	change []nodeOption
}

func history(t *rapid.T) []moment {
	names := []string{"net", "disk", "gpu"}
	fixed := map[string][]ruleOption{}
	for _, name := range names {
		fixed[name] = some(t, bootstrap, keyed(gateKey+"2"))
	}
	moments := make([]moment, 8)
	for i := range moments {
		var conditions string
		for _, name := range names {
			conditions += rapid.SampledFrom([]string{"", name + "=True ", name + "=False "}).Draw(t, "condition")
			if !pooltest.OneIn(t, 5, "absent") {
				options := slices.Concat(fixed[name], some[ruleOption](t, dryRun, deleting, noFinalizer, badValue))
				moments[i].rules = append(moments[i].rules, newRule(name, options...))
			}
		}
		pool := rapid.SampledFrom([]string{"a", "a", "a", "b"}).Draw(t, "pool")
		moments[i].change = []nodeOption{reporting(conditions), func(n *corev1.Node) { n.Labels["pool"] = pool }}
	}
	return moments
}

func TestAnyHistoryKeepsTheGatesPromises(t *testing.T) {
	pooltest.Check(t, func(t *rapid.T) {
		foreign := corev1.Taint{Key: "dedicated", Value: "db", Effect: "NoExecute"}
		node := newNode("", annotated("note", "kept"))
		node.Spec.Taints = []corev1.Taint{foreign}

		for _, m := range history(t) {
			for _, change := range m.change {
				change(node)
			}
			rules, before := gate.Compile(m.rules), node.DeepCopy()
			after, _ := decideAndPatch(t, rules, node)
			require.Equal(t, before, node, "deciding leaves the informer's copy alone")
			node = after

			require.Empty(t, rules.Decide(node).Steps, "one patch is enough")
			for _, r := range rules {
				_, done := node.Annotations[completed+string(r.UID)]
				if r.Phase == gate.Enforcing && r.Selects(node) && len(r.Unmet(node)) > 0 && !done {
					require.Contains(t, taintKeys(node), r.Spec.Taint.Key, "an unmet rule holds the Node")
				}
			}
		}

		node, _ = decideAndPatch(t, compile(newRule("net", deleting), newRule("disk", deleting, dryRun),
			newRule("gpu", deleting, badValue)), node)
		assert.Equal(t, []corev1.Taint{foreign}, node.Spec.Taints)
		assert.Equal(t, map[string]string{"note": "kept"}, node.Annotations)
	})
}

func selectorPair(t *rapid.T) []rule {
	requirement := rapid.Custom(func(t *rapid.T) metav1.LabelSelectorRequirement {
		r := metav1.LabelSelectorRequirement{
			Key: rapid.SampledFrom([]string{"x", "y"}).Draw(t, "key"),
			Operator: rapid.SampledFrom([]metav1.LabelSelectorOperator{"In", "NotIn", "Exists", "DoesNotExist"}).
				Draw(t, "operator"),
		}
		if r.Operator == "In" || r.Operator == "NotIn" {
			r.Values = rapid.SliceOfN(rapid.SampledFrom([]string{"", "1", "2"}), 1, 3).Draw(t, "values")
		}
		return r
	})
	draw := func(r *rule) {
		r.Spec.NodeSelector.MatchExpressions = rapid.SliceOfN(requirement, 0, 2).Draw(t, "selector")
	}
	return []rule{newRule("a", draw), newRule("b", draw)}
}

func TestRulesOverlapExactlyWhenBothCouldHoldANode(t *testing.T) {
	const absent = "absent"
	values := []string{absent, "", "1", "2", "other"}
	outcomes := map[bool]int{}
	pooltest.Check(t, func(t *rapid.T) {
		rules, overlap := gate.Compile(selectorPair(t)), false
		for i := range len(values) * len(values) {
			node := newNode("")
			for key, value := range map[string]string{"x": values[i/len(values)], "y": values[i%len(values)]} {
				if value != absent {
					node.Labels[key] = value
				}
			}
			overlap = overlap || rules[0].Selects(node) && rules[1].Selects(node)
		}
		outcomes[overlap]++
		assert.Equal(t, overlap, slices.Equal(rules.Overlapping(rules[0]), []string{"b"}))
	})
	assert.Len(t, outcomes, 2, "both outcomes were tried")

	rules := compile(newRule("a"), newRule("dry", dryRun), newRule("other", keyed(gateKey+"2")),
		newRule("apart", func(r *rule) { r.Spec.NodeSelector.MatchLabels["pool"] = "b" }))
	for _, r := range rules {
		assert.Empty(t, rules.Overlapping(r), r.Name)
	}
}
