package view_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"poolkeeper.io/poolkeeper/pkg/annotations"
	"poolkeeper.io/poolkeeper/pkg/cli/view"
	"poolkeeper.io/poolkeeper/pkg/model"
	"poolkeeper.io/poolkeeper/pkg/plan"
)

func TestStatusShowsRolloutsAndTheirTurns(t *testing.T) {
	const outdated = "UpToDate False MachinesOutdated"
	golden(t, "status-rollouts.txt", statusText(
		view.NewPoolStatus(reporting("waiting", ready, outdated, "Progressing False AwaitingTurn")),
		view.NewPoolStatus(reporting("paused", ready, outdated, "Progressing False RolloutPaused")),
		view.NewPoolStatus(reporting("soaking", ready, "RolloutTurn True Soaking")),
		view.NewPoolStatus(reporting("halted", ready, outdated, "Progressing False RolloutHalted",
			"RolloutTurn True Halted")),
		view.NewPoolStatus(reporting("failed", "Ready False MachineFailed", "Progressing False RolloutHalted",
			"RolloutTurn True Halted")),
	))
}

// seenWith returns a pool of two Machines, one of which has had no Node for some time.
func seenWith(stored string, stuckFor time.Duration, more ...*model.Machine) view.PoolStatus {
	spoke := model.Snapshot{
		Sets: map[string]*model.MachineSet{
			"worker-a": machineSet("worker-a", 2, "subnet-0a"), "stray": machineSet("stray", 1, "subnet-0a"),
		},
		Machines: model.Machines{
			{Meta: model.Meta{Name: "a-1"}, Set: "worker-a", Node: "up"},
			{Meta: model.Meta{Name: "a-2", Created: now.Add(-stuckFor)}, Set: "worker-a"},
			{Meta: model.Meta{Name: "stray-1"}, Set: "stray", Node: "up"},
		},
		Nodes: map[string]*model.Node{"up": {Ready: true}},
	}
	spoke.Machines = model.SortMachines(append(spoke.Machines, more...))
	p := reporting("prod", stored)
	p.Spec.Replicas = new(int64(2))
	return view.NewPoolStatus(p).
		WithSpoke(model.Scene{Pool: p, Spoke: spoke, Now: now, RegistrationGrace: 25 * time.Minute},
			plan.Plan{Sets: []plan.Set{{Name: "worker-a", Role: plan.Paired}, {Name: "stray", Role: plan.Stray}}})
}

func TestStaleMeansThatReadyDisagreesWithTheSpoke(t *testing.T) {
	for _, c := range []struct {
		stored   string
		stuckFor time.Duration
		stale    bool
	}{
		{ready, time.Minute, true},
		{"Ready True NodesJoining", time.Minute, false},
		{"Ready True NodesJoining", time.Hour, true},
		{"Ready False MachineStuck", time.Hour, false},
		{"Ready False MachineStuck", time.Minute, false}, // The controller's grace may be shorter.
		{"Ready False MachineFailed", time.Hour, true},
		{"Ready Unknown ClusterUnreachable", time.Minute, true},
		{"Synced True SyncSucceeded", time.Hour, false},
	} {
		assert.Equal(t, c.stale, seenWith(c.stored, c.stuckFor).Stale, "%s, stuck for %s", c.stored, c.stuckFor)
	}
	assert.NotContains(t, statusText(seenWith(ready, time.Hour)), "Healthy")
}

func TestANamedPoolIsCountedAsReadyCountsIt(t *testing.T) {
	seen := seenWith("Ready True NodesJoining", time.Minute)
	assert.Equal(t, &view.Count{Ready: 1, Wanted: 2}, seen.Machines)
	assert.Contains(t, seen.Spoke.Ready.Message, "1 of 2 Machines")
	assert.Equal(t, [2]int32{2, 3}, [2]int32{seen.ReadyReplicas, seen.Replicas}, "the older fields count the stray too")

	released := &model.Machine{Meta: model.Meta{Name: "a-0"}, Node: "up", Released: &annotations.ReleaseRecord{
		Pool: "worker", Set: "worker-a",
	}}
	seen = seenWith(ready, time.Minute, released)
	assert.False(t, seen.Stale)
	assert.Equal(t, []view.Machine{{Name: "a-0", Set: "worker-a", Why: "ready"}}, seen.Spoke.MachinesReleased)
	assert.Regexp(t, `(?s)2 of 2 Machines ready.*stray +- .*worker-a +2/2 .*has released`, statusText(seen))
}
