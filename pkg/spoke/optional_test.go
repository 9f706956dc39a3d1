package spoke_test

import (
	"net/http"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	readiness "poolkeeper.io/poolkeeper/pkg/apis/readiness/v1alpha1"
	"poolkeeper.io/poolkeeper/pkg/model"
	"poolkeeper.io/poolkeeper/pkg/spoke"
	"poolkeeper.io/poolkeeper/test/lab/fakespoke"
)

func TestOptionalKindsCanFailInAnyWay(t *testing.T) {
	t.Parallel()
	for name, fault := range map[string]fakespoke.Fault{
		"500":     {Code: http.StatusInternalServerError},
		"401":     {Code: http.StatusUnauthorized},
		"429":     {Code: http.StatusTooManyRequests},
		"hang":    {Hang: true},
		"garbage": {Reply: replying("<html>\n")},
		"nothing": {Reply: replying("")},
		"no list": {Reply: replying("{}\n")},
		"half a list": {
			Reply: replying(`{"kind":"MachineAutoscalerList","metadata":{"resourceVersion":"1"},"items":[`),
		},
		"cut":           {Reply: cutting},
		"far too large": {Reply: endless(http.StatusOK, false, "", " ")},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			server := startSpoke(t)
			server.Put(newAutoscaler(infra, infra))
			fault.Kinds = only(fakespoke.MachineAutoscaler, fakespoke.ClusterAutoscaler, fakespoke.NodeReadinessRule)
			server.SetFault(fault)
			fixed, view := connected(t, server)
			assert.Contains(t, view.Snapshot.Unreadable, model.KindAutoscaler)
			require.NoError(t, write(t, view, scaling(view.Snapshot.Sets[worker], 2)))

			scaled := fixed.fleet.member("prod", "infra", fixed.target)
			scaled.Autoscales, scaled.ReadsRules = true, true
			if connecting := scaled.observe().Connecting; fault.Hang {
				assert.True(t, connecting, "a pool that autoscales waits for the answer")
			}
			read, problem := spoke.Read(t.Context(), fixed.target)
			require.Nil(t, problem)
			watched := scaled.awaitSnapshot("the faults",
				func(s model.Snapshot) bool { return len(s.Unreadable) == 3 }).Snapshot
			assert.Len(t, read.Unreadable, 3)
			read.Unreadable = watched.Unreadable // On a busy machine, a fault that is slow to show reads as a time-out.
			assert.Equal(t, read, watched)
			assert.False(t, read.LacksClusterAutoscaler)
			assert.False(t, read.MeetsRules(read.Nodes[worker]))
			assert.Equal(t, 2, attempts(server), "one by Read, and one by the fleet")
		})
	}
}

func TestAutoscalersThatFailLaterAreNotServedFromMemory(t *testing.T) {
	t.Parallel()
	server := startSpoke(t)
	server.Put(newAutoscaler(infra, infra))
	m, view := connected(t, server)
	server.SetFault(fakespoke.Fault{Reply: cutting, Kinds: only(fakespoke.MachineAutoscaler)})
	assert.Empty(t, m.awaitSnapshot("the fault", func(s model.Snapshot) bool { return len(s.Unreadable) == 1 }).
		Snapshot.Autoscalers)
	require.NoError(t, write(t, view, scaling(view.Snapshot.Sets[worker], 2)))

	server.SetFault(fakespoke.Fault{})
	m.awaitSnapshot("the cure",
		func(s model.Snapshot) bool { return len(s.Unreadable) == 0 && len(s.Autoscalers) == 1 })
}

func newRule(name string, mode readiness.EnforcementMode) *readiness.NodeReadinessRule {
	rule := &readiness.NodeReadinessRule{ObjectMeta: metav1.ObjectMeta{Name: name}, Spec: readiness.RuleSpec{
		EnforcementMode: mode,
		NodeSelector:    metav1.LabelSelector{MatchLabels: map[string]string{corev1.LabelHostname: worker}},
		Conditions:      []readiness.Requirement{{Type: "CNI", RequiredStatus: corev1.ConditionTrue}},
	}}
	rule.Spec.Taint.Key, rule.Spec.Taint.Effect = readiness.TaintPrefix+"cni", corev1.TaintEffectNoSchedule
	return rule
}

func TestRulesAreWatchedOnlyForAPoolThatAsks(t *testing.T) {
	t.Parallel()
	server := startSpoke(t)
	dry, leaving := newRule("dry", readiness.Continuous), newRule("leaving", readiness.Continuous)
	dry.Spec.DryRun, leaving.DeletionTimestamp = true, new(metav1.Now())
	server.Put(dry)
	server.Put(leaving)
	m, view := connected(t, server)
	assert.False(t, view.Snapshot.MeetsRules(view.Snapshot.Nodes[worker]), "not known is not none")
	assert.Empty(t, server.Requests(func(r fakespoke.Request) bool { return r.Kind == fakespoke.NodeReadinessRule }))

	m.ReadsRules = true
	awaitVerdict := func(what string, meets bool) model.Snapshot {
		t.Helper()
		return m.awaitSnapshot(what, func(s model.Snapshot) bool { return s.MeetsRules(s.Nodes[worker]) == meets }).
			Snapshot
	}
	report := func(status corev1.ConditionStatus) {
		edit(t, server, worker, func(n *corev1.Node) {
			n.Status.Conditions = append(n.Status.Conditions[:1], corev1.NodeCondition{Type: "CNI", Status: status})
		})
	}
	assert.Empty(t, awaitVerdict("no rule in force", true).Rules)

	rule := newRule("cni", readiness.BootstrapOnly)
	server.Put(rule)
	s := awaitVerdict("a rule", false)
	assert.True(t, s.MeetsRules(s.Nodes[infra]), "it selects only the other Node")
	report(corev1.ConditionTrue)
	awaitVerdict("the condition", true)
	report(corev1.ConditionFalse)
	awaitVerdict("its loss", false)
	edit(t, server, worker, func(n *corev1.Node) {
		n.Annotations = map[string]string{readiness.TaintPrefix + "bootstrap-completed-" + string(rule.UID): "{}"}
	})
	awaitVerdict("a completed bootstrap", true)
	rule.Spec.EnforcementMode = readiness.Continuous
	server.Put(rule)
	awaitVerdict("a rule that holds for good", false)

	server.SetFault(fakespoke.Fault{Code: http.StatusNotFound, Kinds: only(fakespoke.NodeReadinessRule)})
	awaitVerdict("the CRD's end", true)
	read, problem := spoke.Read(t.Context(), m.target)
	require.Nil(t, problem)
	assert.True(t, read.MeetsRules(read.Nodes[worker]))
}
