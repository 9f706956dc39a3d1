package gate_test

import (
	"context"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	readiness "poolkeeper.io/poolkeeper/pkg/apis/readiness/v1alpha1"
	"poolkeeper.io/poolkeeper/test/lab"
)

func twoSlashes(r *rule) { r.Spec.Taint.Key = "readiness.k8s.io/acme.com/network-unavailable" }

func TestTheCRDRefusesAnEmptySelectorOrABadTaint(t *testing.T) {
	w := newWorld(t)
	expression := func(operator metav1.LabelSelectorOperator, values ...string) func(*rule) {
		return func(r *rule) {
			r.Spec.NodeSelector = metav1.LabelSelector{
				MatchExpressions: []metav1.LabelSelectorRequirement{{Key: "k", Operator: operator, Values: values}},
			}
		}
	}
	for _, refusal := range []struct {
		option  func(*rule)
		message string
	}{
		{twoSlashes, "such as readiness.k8s.io/network-unavailable"},
		{func(r *rule) { r.Spec.Taint.Key = "example.com/gate" }, "must be readiness.k8s.io/NAME"},
		{func(r *rule) { r.Spec.Taint.Value = "not yet!" }, "spec.taint.value"},
		{func(r *rule) { r.Spec.Taint.Effect = "Never" }, "spec.taint.effect"},
		{func(r *rule) { r.Spec.NodeSelector = metav1.LabelSelector{} }, "would taint every Node"},
		{expression("Near"), "an operator must be"},
		{expression("In"), "an operator must be"},
		{func(r *rule) { bootstrapOnly(r); r.Spec.ConditionPolicy = readiness.AnyOf }, "anyOf needs"},
		{func(r *rule) { bootstrapOnly(r); r.Spec.Conditions[0].DefaultStatus = "True" }, "defaultStatus needs"},
	} {
		assert.ErrorContains(t, w.Client.Create(w.ctx, newRule("net", refusal.option), client.DryRunAll),
			refusal.message)
	}
	w.addRule("exists", expression("Exists"))
	w.addRule("not-in", expression("NotIn", "v"))
}

func TestWhatMayChangeInARule(t *testing.T) {
	w := newWorld(t)
	net := w.addRule("net")
	w.patch(net,
		`{"spec":{"conditionPolicy":"allOf","dryRun":true,"taint":{"value":"once",`+
			`"timeAdded":"2020-01-01T00:00:00Z"}}}`)

	for _, spec := range []string{
		`{"conditionPolicy":"anyOf"}`, `{"enforcementMode":"bootstrap-only"}`,
		`{"nodeSelector":{"matchLabels":{"pool":"b"}}}`,
		`{"conditions":[{"type":"net","requiredStatus":"False"}]}`, `{"taint":{"key":"readiness.k8s.io/other"}}`,
		`{"taint":{"effect":"NoExecute"}}`, `{"taint":{"value":"twice"}}`, `{"taint":{"value":null}}`,
	} {
		err := w.Client.Patch(w.ctx, net, client.RawPatch(types.MergePatchType, []byte(`{"spec":`+spec+`}`)))
		assert.ErrorContains(t, err, "cannot be changed", spec)
	}
}

// storeUnchecked creates the rule under a CRD that checks nothing, and then puts ours back.
func (w *world) storeUnchecked(r *rule) {
	restore := func() { assert.NoError(w.t, w.InstallCRDs(lab.ReadinessCRDs)) }
	w.t.Cleanup(restore)
	w.kubectl("patch", "crd", "nodereadinessrules."+readiness.Group, "--type=json", "-p", `[
		{"op":"remove","path":"/spec/versions/0/selectableFields"},
		{"op":"replace","path":"/spec/versions/0/schema/openAPIV3Schema","value":{"type":"object",
			"x-kubernetes-preserve-unknown-fields":true}}]`)
	require.NoError(w.t, lab.Await(w.ctx, func(ctx context.Context) error { return w.Client.Create(ctx, r) }))
	restore()
	lab.Eventually(w.t, func(t *assert.CollectT) {
		assert.Error(t, w.Client.Create(w.ctx, newRule("probe", twoSlashes), client.DryRunAll))
	})
}

func TestStoredInvalidRuleIsReportedOnceAndCanBeDeleted(t *testing.T) {
	w := newWorld(t)
	invalid := newRule("invalid", twoSlashes, func(r *rule) { r.Finalizers = []string{readiness.Finalizer} })
	w.storeUnchecked(invalid)
	w.addNode("n")
	w.addRule("net")

	for range 2 {
		gate := w.launchGate()
		w.awaitMetrics(gate.MetricsURL, `poolkeeper_gate_rule_invalid{rule="invalid"} 1`)
		lab.Eventually(t, func(t *assert.CollectT) {
			assert.Contains(t, gate.Log(), "InvalidRule")
			assert.Equal(t, readiness.RuleStatus{ObservedGeneration: 1}, w.statusOf(t, invalid))
		})
		w.awaitTaints("n", gateKey)
		gate.Kill()
	}
	events := w.events(t, "invalid")
	require.Len(t, events, 1)
	assert.Regexp(t, "^InvalidRule: .*such as readiness.k8s.io/network-unavailable", events[0])

	w.launchGate()
	w.deleteRule(invalid)
}

func TestPodsPassTheRestrictedLevel(t *testing.T) {
	w := newWorld(t)
	var gate appsv1.Deployment
	var reporter appsv1.DaemonSet
	require.NoError(t, w.Client.Get(w.ctx, client.ObjectKey{Namespace: gateAccount, Name: gateAccount}, &gate))
	require.NoError(t,
		w.Client.Get(w.ctx, client.ObjectKey{Namespace: reporterAccount, Name: reporterAccount}, &reporter))

	for namespace, spec := range map[string]corev1.PodSpec{
		gateAccount: gate.Spec.Template.Spec, reporterAccount: reporter.Spec.Template.Spec,
	} {
		pod := &corev1.Pod{ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: "probe"}, Spec: spec}
		require.NoError(t, w.Client.Create(w.ctx, pod.DeepCopy(), client.DryRunAll))
		pod.Spec.SecurityContext = nil
		assert.ErrorContains(t, w.Client.Create(w.ctx, pod, client.DryRunAll), `violates PodSecurity "restricted`)
	}
}

func TestExampleRuleCountsWorkers(t *testing.T) {
	w := newWorld(t)
	w.patch(w.addNode("worker"), `{"metadata":{"labels":{"node-role.kubernetes.io/worker":""}}}`)
	w.addNode("other")
	w.kubectl("apply", "-f", "config/examples/nodereadinessrule.yaml")
	w.launchGate()

	w.awaitDryRun(newRule("storage"), 1, 1, 0)
	assert.Regexp(t, `storage +bootstrap-only +readiness.k8s.io/storage-unavailable +NoSchedule +true`,
		w.kubectl("get", "nrr", "--field-selector=spec.dryRun=true"))
}
