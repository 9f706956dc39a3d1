package stages_test

import (
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"poolkeeper.io/poolkeeper/pkg/annotations"
	hivev1 "poolkeeper.io/poolkeeper/pkg/apis/hive/v1"
	policyv1 "poolkeeper.io/poolkeeper/pkg/apis/poolkeeper/v1alpha1"
	"poolkeeper.io/poolkeeper/pkg/model"
	"poolkeeper.io/poolkeeper/pkg/problem"
	"poolkeeper.io/poolkeeper/pkg/stages"
)

const (
	settle = time.Minute
	soak   = 5 * time.Minute
)

// hub is pools whose passes are played by the test. A pool is named after its cluster's env label and a number.
type hub struct {
	t        testing.TB
	now      time.Time
	policy   *policyv1.RolloutPolicy
	flags    stages.Flags
	ledger   annotations.LedgerRecord
	pools    map[string]*hivev1.MachinePool
	decision stages.Decision
}

func stageOf(env string) policyv1.Stage {
	return policyv1.Stage{
		Name: env, Soak: policyv1.Duration(soak.String()),
		ClusterSelector: &metav1.LabelSelector{MatchLabels: map[string]string{"env": env}},
	}
}

func newHub(t testing.TB, names ...string) *hub {
	h := &hub{t: t, now: time.Date(2026, 1, 5, 12, 0, 0, 0, time.UTC), pools: map[string]*hivev1.MachinePool{}}
	h.policy = &policyv1.RolloutPolicy{Spec: policyv1.PolicySpec{
		Settle: policyv1.Duration(settle.String()), Stages: []policyv1.Stage{stageOf("canary"), stageOf("prod")},
	}}
	for _, name := range names {
		h.pools[name] = &hivev1.MachinePool{
			ObjectMeta: metav1.ObjectMeta{Namespace: "n", Name: name, Annotations: map[string]string{}},
			Spec: hivev1.MachinePoolSpec{
				Platform: hivev1.MachinePoolPlatform{AWS: &hivev1.AWSPool{InstanceType: "old"}},
			},
			Status: hivev1.MachinePoolStatus{Conditions: []hivev1.Condition{
				{Type: model.ClusterReachable, Status: corev1.ConditionTrue},
				{Type: model.Ready, Status: corev1.ConditionTrue},
			}},
		}
		h.pass(name, model.Turn{}, stages.Outcome{})
	}
	h.now = h.now.Add(time.Hour)
	return h
}

func clusterOf(name string) *hivev1.ClusterDeployment {
	env, _, _ := strings.Cut(name, "-")
	return &hivev1.ClusterDeployment{
		ObjectMeta: metav1.ObjectMeta{Labels: map[string]string{"env": env}},
		Spec:       hivev1.ClusterDeploymentSpec{Installed: true},
	}
}

func (h *hub) revision(name string) string {
	return annotations.IntentOf(h.pools[name], clusterOf(name), h.now).Digest()
}

func (h *hub) pass(name string, turn model.Turn, outcome stages.Outcome) {
	status := &h.pools[name].Status
	turn.Revision, turn.Soak = h.revision(name), soak
	stages.StandingOf(*status).After(turn, outcome, h.now).StoreIn(status)
}

// edit gives pools a type, and has them report that it waits.
func (h *hub) edit(instanceType string, names ...string) {
	for _, name := range names {
		h.pools[name].Spec.Platform.AWS.InstanceType = instanceType
		h.pass(name, model.Turn{Held: true}, stages.Outcome{})
	}
}

func (h *hub) begin(name string) { h.pass(name, model.Turn{Begun: true}, stages.Outcome{}) }

func (h *hub) fail(name string) { h.pass(name, model.Turn{Begun: true}, stages.Outcome{Failing: true}) }

// finish takes a pool through its soak.
func (h *hub) finish(name string) {
	h.pass(name, model.Turn{Begun: true}, stages.Outcome{Complete: true, AtRest: true})
	h.after(soak + time.Second)
	h.pass(name, model.Turn{Begun: true}, stages.Outcome{Complete: true, AtRest: true})
}

func (h *hub) loseSight(name string, reason problem.Reason) {
	status := &h.pools[name].Status
	status.Conditions[0].Status, status.Conditions[0].Reason = corev1.ConditionUnknown, string(reason)
	stages.StandingOf(*status).Unseen(h.revision(name), true, stages.PassesOver(reason), h.now).StoreIn(status)
}

func (h *hub) fleet() (fleet stages.Fleet) {
	for name, p := range h.pools {
		pool, takesPart := stages.ReadPool(p, clusterOf(name), h.now)
		require.True(h.t, takesPart)
		fleet.Pools, fleet.Clusters = append(fleet.Pools, &pool), append(fleet.Clusters, clusterOf(name).Labels)
	}
	return fleet
}

// after lets time pass, decides, and returns the pools that may begin and have not.
func (h *hub) after(wait time.Duration) (granted []string) {
	h.now = h.now.Add(wait)
	h.decision = stages.Decide(stages.NewPolicy(h.policy, h.flags), h.ledger, h.fleet(), h.now)
	h.ledger = annotations.Decode[annotations.LedgerRecord](annotations.Encode(h.decision.Ledger))
	for name, p := range h.pools {
		if h.permit(name).Granted == h.revision(name) && stages.StandingOf(p.Status).Phase.Waits() {
			granted = append(granted, name)
		}
	}
	slices.Sort(granted)
	return granted
}

func (h *hub) permit(name string) stages.Permit {
	return h.decision.PermitFor(h.pools[name], clusterOf(name), h.now)
}

func (h *hub) condition(conditionType string) string {
	c := meta.FindStatusCondition(h.decision.Status(h.policy, h.now).Conditions, conditionType)
	return string(c.Status) + " " + c.Reason + ": " + c.Message
}
