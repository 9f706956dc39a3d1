package view_test

import (
	"errors"
	"fmt"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"pgregory.net/rapid"

	"poolkeeper.io/poolkeeper/pkg/annotations"
	hivev1 "poolkeeper.io/poolkeeper/pkg/apis/hive/v1"
	"poolkeeper.io/poolkeeper/pkg/cli/view"
	"poolkeeper.io/poolkeeper/pkg/model"
	"poolkeeper.io/poolkeeper/pkg/problem"
	"poolkeeper.io/poolkeeper/test/pooltest"
)

// retypedPool has a size, sets and records of its own.
func retypedPool(n int) view.PoolPlan {
	name := fmt.Sprintf("c%04d", n)
	p := view.PoolPlan{
		Identity: view.Identity{Namespace: name, Name: name + "-worker"}, Stage: []string{"rest", "canary"}[n%2],
		Machines: view.Machines{Before: 1 + n%9, After: 1 + n%9, Replaced: 1 + n%9},
	}
	for zone := range 1 + n%3 {
		p.Changes = append(p.Changes, view.Change{
			Action: model.Update, Kind: model.KindMachineSet, Name: fmt.Sprint(name, zone), Edits: []view.Edit{
				{Field: "providerSpec.instanceType", Before: "m5.large", After: "m6i.large"},
				{Field: "annotations[" + annotations.Rollout + "]", After: name},
				{Field: "replicas", Before: fmt.Sprint(n), After: fmt.Sprint(n + 1)},
			},
		})
	}
	return p
}

func TestMarkdownGroupsLikeChangesAndPutsLossesFirst(t *testing.T) {
	var pools []view.PoolPlan
	for n := range 3000 {
		pools = append(pools, retypedPool(n))
	}
	pools[2998].Machines.After, pools[2999].Machines.After = 0, 9
	planned := view.NewPlan(pools)
	planned.Stages = []string{"canary"}
	golden(t, "plan-fleet.md", planned.Limited(-1, 1).Markdown())
}

func TestMarkdownFitsAComment(t *testing.T) {
	var pools []view.PoolPlan
	for n := range 500 {
		p, long := retypedPool(n), fmt.Sprint(n, strings.Repeat("|", 2000))
		p.Stage, p.Changes[0].Edits[0].Field = long, long
		p.Problems = []view.Problem{{Reason: problem.Reason(fmt.Sprint(n)), Message: long, Remedy: long}}
		p.Warnings = p.Problems
		pools = append(pools, p)
	}
	text := view.NewPlan(pools).Markdown()
	assert.LessOrEqual(t, len(text), 60_000)
	assert.Equal(t, 4, strings.Count(text, "There is no room for"))
}

func TestUsersTextStaysInItsCodeSpan(t *testing.T) {
	spans := regexp.MustCompile("`(?:[^`|\\\\\n]|\\\\[^`\n])*\\\\?`")
	frame := func(text string) string {
		p := retypedPool(0)
		p.Name, p.Stage = text, text
		p.Changes[0].Edits[0] = view.Edit{Field: text, Before: text, After: text}
		p.Problems = []view.Problem{{Reason: problem.InvalidPool, Message: text, Remedy: text}}
		return spans.ReplaceAllString(view.NewPlan([]view.PoolPlan{p}).Markdown(), "TEXT")
	}
	piece := rapid.SampledFrom([]string{"`", "|", `\`, "\n", "\r", " ", "@team", "[a](b)", "<img>", "www.a.b", "#1"})
	pooltest.Check(t, func(t *rapid.T) {
		require.Equal(t, frame("a"), frame("a"+strings.Join(rapid.SliceOf(piece).Draw(t, "text"), "")))
	})
}

func TestLimitsCountEachPoolsLoss(t *testing.T) {
	planned := view.NewPlan([]view.PoolPlan{
		{Machines: view.Machines{Before: 5, After: 2, Replaced: 2}}, {Machines: view.Machines{Before: 1, After: 9}},
	})
	for limits, problems := range map[[2]int]int{{-1, -1}: 0, {2, 3}: 0, {1, 3}: 1, {2, 2}: 1, {0, 0}: 2} {
		assert.Equal(t, problems, planned.Limited(limits[0], limits[1]).Summary.Problems, limits)
	}
	blind := planned.WithoutPolicy(errors.New("forbidden"))
	assert.Zero(t, blind.Limited(-1, 3).Summary.Problems)
	assert.Equal(t, 1, blind.Limited(9, 3).Summary.Problems, "the policy may have more replaced")
}

// observed is a pool at rest in its present generation, but for those conditions.
func observed(conditions ...string) *hivev1.MachinePool {
	p := reporting("a", append(conditions, ready, "Synced True SyncSucceeded", "UpToDate True UpToDate",
		"Progressing False Steady")...)
	p.Generation = 2
	p.Status.Conditions = append(p.Status.Conditions, hivev1.Condition{Type: model.ObservedGeneration, Message: "2"})
	return p
}

func TestWaitJudgesThePresentGeneration(t *testing.T) {
	result := func(skipInactive bool, pools ...*hivev1.MachinePool) view.WaitResult {
		return view.NewWait(pools, skipInactive, now).Result
	}
	for condition, want := range map[string]view.WaitResult{
		ready: view.WaitDone, "UpToDate Unknown UnsupportedPlatform": view.WaitDone,
		"UpToDate Unknown Initialized": view.WaitTimedOut, "UpToDate False ChangePending": view.WaitTimedOut,
		"Synced Unknown Initialized": view.WaitTimedOut, "Progressing True MachinesJoining": view.WaitTimedOut,
		"Ready False NoReadyNodes": view.WaitTimedOut, "Ready Unknown ClusterHibernating": view.WaitTimedOut,
		"Ready False MachineFailed": view.WaitFailing, "Progressing False RolloutHalted": view.WaitFailing,
		"Synced False LastWorkers": view.WaitFailing, "ClusterReachable False ClusterUnreachable": view.WaitFailing,
		"Ready Unknown ClusterNotFound": view.WaitFailing,
	} {
		p := observed(condition)
		assert.Equal(t, want, result(false, p, observed()), condition)
		p.Generation++
		assert.Equal(t, view.WaitTimedOut, result(false, p), "%s is of an earlier edit", condition)
	}
	assert.Equal(t, view.WaitDone, result(true, observed("Ready Unknown ClusterHibernating")))
	assert.Equal(t, view.WaitFailing, result(true, observed("Ready Unknown ClusterNotFound")))
	assert.Equal(t, view.WaitFailing, result(false, observed("Ready False NoReadyNodes", "Synced False LastWorkers")))
	assert.Equal(t, view.WaitFailing,
		result(false, observed("UpToDate False ChangePending", "Progressing False RolloutAbandoned")))

	restarted := observed()
	restarted.Annotations = map[string]string{annotations.ReplaceBefore: now.Format(time.RFC3339)}
	assert.Equal(t, view.WaitTimedOut, result(false, restarted))
}

func TestSinceIsThatOfTheState(t *testing.T) {
	recent := metav1.NewTime(now.Add(-time.Minute))
	halted, recovered := observed("Progressing False RolloutHalted"), observed("ClusterReachable True Connected")
	halted.Status.Conditions[0].LastProbeTime, recovered.Status.Conditions[0].LastTransitionTime = recent, recent
	for want, p := range map[view.State]*hivev1.MachinePool{"Halted": halted, "Healthy": recovered} {
		status := view.NewPoolStatus(p)
		assert.Equal(t, want, status.State)
		assert.Equal(t, recent.Time, status.Since, want)
	}
}

func TestAPoolThatWaitsOrIsAheadOfItsStatusIsNotHealthy(t *testing.T) {
	for _, reason := range []string{model.AwaitingApproval, model.RolloutAbandoned} {
		status := view.NewPoolStatus(observed("UpToDate False ChangePending", "Progressing False "+reason))
		assert.Equal(t, "Outdated "+reason, fmt.Sprint(status.State, " ", status.Reason))
	}
	edited := observed()
	edited.Generation++
	assert.Equal(t, "EditNotObserved", view.NewPoolStatus(edited).Reason)
}
