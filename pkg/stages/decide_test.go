package stages_test

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/util/intstr"

	"poolkeeper.io/poolkeeper/pkg/annotations"
	hivev1 "poolkeeper.io/poolkeeper/pkg/apis/hive/v1"
	policyv1 "poolkeeper.io/poolkeeper/pkg/apis/poolkeeper/v1alpha1"
	"poolkeeper.io/poolkeeper/pkg/model"
	"poolkeeper.io/poolkeeper/pkg/problem"
	"poolkeeper.io/poolkeeper/pkg/stages"
)

const (
	canary, canary2 = "canary-1", "canary-2"
	prod, prod2     = "prod-1", "prod-2"
	// long outlasts the settle.
	long = 2 * settle
)

func TestAChangeGoesStageByStage(t *testing.T) {
	h := newHub(t, canary, prod, prod2, "other-1")
	h.edit("new", "other-1", prod2, prod)
	require.Empty(t, h.after(settle/2), "the rest of the commit may be on its way")
	h.edit("new", canary)
	require.Empty(t, h.after(9*time.Second))
	assert.Equal(t, h.now.Add(2*time.Second), h.decision.Again)
	waiting := h.permit(prod).Wait
	assert.Equal(t, model.AwaitingTurn, waiting.Reason)
	assert.Contains(t, waiting.Message, "in stage prod for its turn, after canary")

	for _, name := range []string{canary, prod, prod2, "other-1"} {
		require.Equal(t, []string{name}, h.after(2*time.Second))
		h.begin(name)
		require.Empty(t, h.after(long))
		assert.Equal(t, waiting, h.permit(prod2).Wait, "a queue that moves causes no write")
		h.finish(name)
	}
	assert.Empty(t, h.after(0))
	assert.Empty(t, annotations.Encode(h.ledger))
	assert.Contains(t, h.condition(policyv1.Progressing), "False Steady")
}

func TestWhatHoldsALaterStage(t *testing.T) {
	for name, tc := range map[string]struct {
		arrange func(h *hub)
		holds   bool
	}{
		"a canary without a change": {arrange: func(*hub) {}},
		"one that is unreachable":   {arrange: func(h *hub) { h.loseSight(canary, problem.ClusterUnreachable) }},
		"one that has finished":     {arrange: func(h *hub) { h.edit("new", canary); h.finish(canary) }},
		"one that is failing":       {func(h *hub) { h.edit("new", canary); h.fail(canary) }, true},
		"one that has yet to report its edit": {
			func(h *hub) { h.pools[canary].Spec.Labels = map[string]string{"infra": ""} }, true,
		},
		"one whose status is lost": {func(h *hub) { h.pools[canary].Status = hivev1.MachinePoolStatus{} }, true},
		"one that is paused": {
			func(h *hub) { h.pools[canary].Annotations[annotations.MaxSurge] = "0"; h.edit("new", canary) }, true,
		},
		"one that is soaking": {func(h *hub) {
			h.edit("new", canary)
			h.pass(canary, model.Turn{Begun: true}, stages.Outcome{Complete: true, AtRest: true})
		}, true},
		"one that is edited while unreachable": {func(h *hub) {
			h.pools[canary].Spec.Platform.AWS.InstanceType = "new"
			h.loseSight(canary, problem.ClusterUnreachable)
		}, true},
		"one that is edited and reverted while unreachable": {arrange: func(h *hub) {
			for _, instanceType := range []string{"new", "old"} {
				h.pools[canary].Spec.Platform.AWS.InstanceType = instanceType
				h.loseSight(canary, problem.ClusterUnreachable)
			}
		}},
		"one that sleeps on its change": {
			func(h *hub) { h.edit("new", canary); h.loseSight(canary, problem.ClusterHibernating) }, true,
		},
		"one that sleeps, beside one that has tried the change": {arrange: func(h *hub) {
			h.edit("new", canary, canary2)
			h.loseSight(canary, problem.ClusterHibernating)
			h.finish(canary2)
		}},
		"one that is failing and skipped": {arrange: func(h *hub) {
			h.edit("new", canary)
			h.fail(canary)
			skipped, _ := stages.ReadPool(h.pools[canary], clusterOf(canary), h.now)
			h.ledger = h.decision.Skip(h.ledger, &skipped)
		}},
	} {
		t.Run(name, func(t *testing.T) {
			h := newHub(t, canary, canary2, prod)
			tc.arrange(h)
			h.edit("new", prod)
			assert.Equal(t, !tc.holds, slices.Contains(h.after(long), prod))
			assert.Equal(t, tc.holds, !strings.Contains(h.condition(policyv1.Progressing), "Stage prod"),
				"the status names what is awaited: %s", h.condition(policyv1.Progressing))
		})
	}
}

func TestWhoBeginsWithinAStage(t *testing.T) {
	pools := []string{"prod-1", "prod-2", "prod-3", "prod-4", "prod-5"}
	annotate := func(key, value string) func(*hub) {
		return func(h *hub) { h.pools["prod-1"].Annotations[key] = value }
	}
	for name, tc := range map[string]struct {
		arrange func(h *hub)
		granted []string
		reason  string
	}{
		"a percentage rounds up":  {arrange: func(*hub) {}, granted: pools[:2]},
		"a lower order is alone":  {arrange: annotate(annotations.RolloutOrder, "-1"), granted: pools[:1]},
		"a pause lets others by":  {annotate(annotations.MaxSurge, "0"), pools[1:3], model.RolloutPaused},
		"so does a misspelt one":  {annotate("poolkeeper.io/max-surg", "0"), pools[1:3], model.RolloutPaused},
		"so does a closed window": {annotate(annotations.RolloutWindow, "* 3 * * *"), pools[1:3], model.OutsideWindow},
		"so does an outage": {
			func(h *hub) { h.loseSight("prod-1", problem.ClusterUnreachable) }, pools[1:3], model.AwaitingTurn,
		},
		"a failing pool stops all": {arrange: func(h *hub) { h.fail("prod-5") }, reason: model.AwaitingTurn},
		"so does the policy": {
			arrange: func(h *hub) { h.policy.Spec.Paused = true }, reason: model.RolloutPaused,
		},
		"so does a mistyped selector": {
			arrange: func(h *hub) { h.policy.Spec.Stages[0] = stageOf("cnary") }, reason: model.AwaitingTurn,
		},
	} {
		t.Run(name, func(t *testing.T) {
			h := newHub(t, append([]string{canary}, pools...)...)
			h.policy.Spec.Stages[1].MaxConcurrency = new(intstr.FromString("21%"))
			h.edit("new", pools...)
			tc.arrange(h)

			assert.Equal(t, tc.granted, h.after(long))
			if tc.reason != "" {
				assert.Equal(t, tc.reason, h.permit("prod-1").Wait.Reason)
			}
		})
	}
}

func TestAnApprovalCoversWhatWaitsAndSkipsNoStage(t *testing.T) {
	h := newHub(t, canary, prod)
	h.policy.Spec.Stages[1].Approval = policyv1.Manual
	h.edit("new", canary, prod)
	h.after(0)
	_, _, known := h.decision.Approve(h.ledger, "production")
	assert.False(t, known)
	h.ledger, _, _ = h.decision.Approve(h.ledger, "prod")

	require.Equal(t, []string{canary}, h.after(long))
	h.finish(canary)
	require.Equal(t, []string{prod}, h.after(0))
	h.finish(prod)

	for _, instanceType := range []string{"old", "new"} {
		h.after(0)
		h.edit(instanceType, prod)
		assert.Empty(t, h.after(long))
		assert.Equal(t, model.AwaitingApproval, h.permit(prod).Wait.Reason)
	}
}

func failedCanary(t *testing.T) *hub {
	h := newHub(t, canary, canary2, prod)
	h.edit("bad", canary, prod)
	require.Equal(t, []string{canary}, h.after(11*time.Second))
	h.fail(canary)
	require.Empty(t, h.after(5*time.Second))
	assert.Contains(t, h.condition(policyv1.Halted), "True PoolFailing: Failing: n/canary-1")
	return h
}

func TestAChangeThatACanaryGivesUpIsNotProven(t *testing.T) {
	for name, giveUp := range map[string]func(h *hub){
		"reverted": func(h *hub) { h.pools[canary].Spec.Platform.AWS.InstanceType = "old"; h.finish(canary) },
		"edited": func(h *hub) {
			h.pools[canary].Spec.Platform.AWS.InstanceType = "good"
			h.after(0)
			h.finish(canary)
		},
		"deleted": func(h *hub) { delete(h.pools, canary) },
	} {
		t.Run(name, func(t *testing.T) {
			h := failedCanary(t)
			giveUp(h)

			require.Empty(t, h.after(long))
			wait := h.permit(prod).Wait
			assert.Equal(t, model.RolloutAbandoned, wait.Reason)
			assert.Contains(t, h.condition(policyv1.Halted), "True RolloutAbandoned")

			h.pass(prod, model.Turn{Held: true, Wait: wait}, stages.Outcome{})
			h.ledger = annotations.LedgerRecord{}
			require.Empty(t, h.after(long), "the pool remembers what the ledger has lost")

			h.ledger, _ = h.decision.Resume(h.ledger, h.fleet())
			assert.Equal(t, []string{prod}, h.after(0))
		})
	}
}

func TestACommitThatMendsEveryPoolNeedsNoResumeInEitherOrder(t *testing.T) {
	for _, canaryFirst := range []bool{true, false} {
		h := failedCanary(t)
		mend := []func(){
			func() { h.edit("good", prod) },
			func() { h.pools[canary].Spec.Platform.AWS.InstanceType = "good"; h.begin(canary) },
		}
		if canaryFirst {
			slices.Reverse(mend)
		}
		for _, edit := range mend {
			edit()
			require.Empty(t, h.after(settle/2))
		}
		h.finish(canary)
		assert.Equal(t, []string{prod}, h.after(0), "canary first: %v", canaryFirst)
	}
}

func TestTheFlagsAreOneStageOfThePoolsWithASurge(t *testing.T) {
	h := newHub(t, canary, prod, prod2)
	h.policy, h.flags = nil, stages.Flags{MaxConcurrent: 1, Soak: soak}
	h.pools[prod].Annotations[annotations.MaxSurge], h.pools[prod2].Annotations[annotations.MaxSurge] = "1", "1"
	h.edit("new", prod, prod2)

	assert.Equal(t, []string{prod}, h.after(11*time.Second))
	assert.Equal(t, stages.Permit{InForce: true}, h.permit(canary))

	h.begin(prod)
	h.ledger = annotations.LedgerRecord{}
	assert.Empty(t, h.after(long), "a restart loses no turn")
}

func TestADecisionWakesOnlyThePoolsWhoseTurnHasChanged(t *testing.T) {
	h := newHub(t, canary, canary2, prod, prod2)
	h.edit("new", canary, canary2, prod)
	h.after(0)
	woken := func(wait time.Duration) (keys []string) {
		before, then := h.decision, h.now
		h.after(wait)
		for _, p := range h.decision.Concerns(before, h.fleet(), then, h.now) {
			keys = append(keys, p.Key)
		}
		return keys
	}
	assert.Equal(t, []string{"n/" + canary}, woken(long))
	h.begin(canary)
	assert.Empty(t, woken(long))
	h.finish(canary)
	assert.Equal(t, []string{"n/" + canary2}, woken(0))
}

func TestAPolicyThatCannotBeFollowedNamesItsField(t *testing.T) {
	for mention, edit := range map[string]func(*policyv1.RolloutPolicy){
		"spec.settle": func(p *policyv1.RolloutPolicy) { p.Spec.Settle = "3 minutes" },
		"spec.maxSurge": func(p *policyv1.RolloutPolicy) {
			p.Spec.MaxSurge = new(intstr.FromInt32(-1))
		},
		"spec.stages[1].name":     func(p *policyv1.RolloutPolicy) { p.Spec.Stages[1].Name = "canary" },
		"spec.stages[1].soak":     func(p *policyv1.RolloutPolicy) { p.Spec.Stages[1].Soak = "-1h" },
		"spec.stages[1].approval": func(p *policyv1.RolloutPolicy) { p.Spec.Stages[1].Approval = "manual" },
		"spec.stages[0].maxConcurrency": func(p *policyv1.RolloutPolicy) {
			p.Spec.Stages[0].MaxConcurrency = new(intstr.FromString("0%"))
		},
		"spec.stages[0].clusterSelector": func(p *policyv1.RolloutPolicy) {
			p.Spec.Stages[0].ClusterSelector.MatchLabels["a b"] = ""
		},
		"stage prod selects no":  func(p *policyv1.RolloutPolicy) { p.Spec.Stages[0].ClusterSelector = nil },
		"decoded at spec.paused": func(p *policyv1.RolloutPolicy) { p.Undecodable = "spec.paused" },
	} {
		h := newHub(t, canary, prod)
		edit(h.policy)
		h.edit("new", canary)

		assert.Empty(t, h.after(time.Hour), mention)
		assert.Contains(t, h.permit(canary).Wait.Message, mention)
		assert.Regexp(t, "^False .*"+regexp.QuoteMeta(mention), h.condition(policyv1.Valid))
	}
}

func TestADeletedPolicyStaysWhileAChangeWaits(t *testing.T) {
	h := failedCanary(t)
	assert.True(t, h.decision.HoldsChanges())
	h.pools[prod].Spec.Platform.AWS.InstanceType = "old"
	h.pass(prod, model.Turn{}, stages.Outcome{})
	h.after(0)
	assert.False(t, h.decision.HoldsChanges())
}

// BenchmarkDecide has one change wait in all of 10,500 pools, and also finds those to wake.
func BenchmarkDecide(b *testing.B) {
	var names []string
	for i := range 10_500 {
		names = append(names, fmt.Sprintf("%s-%d", []string{"canary", "prod", "prod", "other"}[i%4], i))
	}
	h := newHub(b, names...)
	h.policy.Spec.Stages[0].MaxConcurrency = new(intstr.FromString("10%"))
	h.edit("new", names...)
	require.NotEmpty(b, h.after(long))
	fleet := h.fleet()
	for b.Loop() {
		d := stages.Decide(stages.NewPolicy(h.policy, h.flags), h.ledger, fleet, h.now)
		require.Empty(b, d.Concerns(h.decision, fleet, h.now, h.now))
	}
}
