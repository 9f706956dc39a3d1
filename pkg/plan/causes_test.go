package plan_test

import (
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"poolkeeper.io/poolkeeper/pkg/annotations"
	hivev1 "poolkeeper.io/poolkeeper/pkg/apis/hive/v1"
	"poolkeeper.io/poolkeeper/pkg/health"
	"poolkeeper.io/poolkeeper/pkg/model"
	"poolkeeper.io/poolkeeper/pkg/plan"
	"poolkeeper.io/poolkeeper/pkg/problem"
	"poolkeeper.io/poolkeeper/pkg/rollout"
	"poolkeeper.io/poolkeeper/test/pooltest"
)

func spotOf(spec model.ProviderSpec) model.Fields {
	if strings.Contains(string(spec), `"Spot":true`) {
		return model.Fields{"Spot": true}
	}
	return nil
}

// aged returns a pool whose Machines are one, two and more days old, and those Machines with the oldest first.
func aged(t *testing.T, replicas ...int32) (*world, []*model.Machine) {
	w := newWorld(t, replicas...)
	w.Populate()
	machines := slices.Clone(w.Spoke.Machines)
	for i, m := range machines {
		m.Created = w.Now.Add(-time.Duration(i+1) * 24 * time.Hour)
	}
	slices.Reverse(machines)
	return w, machines
}

// play acts as a healthy spoke would, and returns the Machines that went, in order.
func (w *world) play() (gone []string, last plan.Plan) {
	for range 20 {
		last = w.Apply(w.plan())
		for _, c := range last.Changes {
			if c.Verb == model.Delete {
				gone = append(gone, c.Before.Metadata().Name)
			}
		}
		w.Now = w.Now.Add(time.Second)
		for _, set := range w.Owned() {
			machines := w.Spoke.MachinesOf(set.Name)
			if len(machines) < int(set.Replicas) {
				m := w.Launch(set)
				m.Created = w.Now
				w.Join(m)
			} else if len(machines) > int(set.Replicas) {
				m := machines[max(0, slices.IndexFunc(machines, func(m *model.Machine) bool { return m.Marked }))]
				gone = append(gone, m.Name)
				w.Remove(m)
			}
		}
	}
	return gone, last
}

func TestExpiredMachinesGoOldestFirstWithoutATurnAndLeaveDriftAlone(t *testing.T) {
	w, machines := aged(t, 2, 2)
	machines[3].ProviderSpec = w.otherType(machines[3].ProviderSpec)
	w.Pool.Annotations[annotations.MaxAge] = "3d"
	w.Turn.Wait, w.Turn.Paused = model.Wait{Reason: model.AwaitingTurn, Message: "Wait."}, true
	gone, _ := w.play()
	require.Empty(t, gone)

	w.Turn.Paused = false
	planned := w.plan()
	assert.Equal(t, map[rollout.Cause]int{rollout.Expired: 2, rollout.Drift: 1}, planned.Drift.ByCause())
	assert.Equal(t, 1, planned.Drift.Outdated)
	assert.False(t, planned.WantsTurn)
	gone, planned = w.play()
	assert.Equal(t, []string{machines[0].Name, machines[1].Name}, gone)
	assert.Equal(t, machines[2].Created.Add(72*time.Hour), planned.Again)
}

func (w *world) otherType(spec model.ProviderSpec) model.ProviderSpec {
	spec, err := spec.With(model.Fields{"Type": "other"})
	require.NoError(w.t, err)
	return spec
}

func TestABadAgeIsRefused(t *testing.T) {
	for _, age := range []string{"1m", "0", "-1h", "30 days", "1.5d", "999999d"} {
		w, _ := aged(t, 1)
		w.Pool.Annotations[annotations.MaxAge] = age
		gone, planned := w.play()
		assert.Empty(t, gone, age)
		assert.Equal(t, []problem.Reason{problem.InvalidPool}, pooltest.Reasons(planned.Problems), age)
	}
}

func TestSickMachinesAreReplacedOnRequestOnceTheirSuccessorsAreReady(t *testing.T) {
	for _, autoscales := range []bool{false, true} {
		w, machines := aged(t, 3)
		if autoscales {
			w.Autoscale(3, 3)
		}
		for _, m := range machines[1:] {
			node := w.Spoke.Nodes[m.Node]
			node.Ready, node.Replace = false, true
		}
		w.Pool.Status.Conditions = []hivev1.Condition{{Type: model.Ready, Status: "False"}}
		for range 3 {
			assert.False(t, slices.ContainsFunc(w.Apply(w.plan()).Changes, model.Change.RemovesMachines))
		}
		gone, _ := w.play()
		assert.ElementsMatch(t, []string{machines[1].Name, machines[2].Name}, gone)
	}
}

func TestAProtectedMachineOutlastsARolloutAndAMoveAndGoesLastInAShrink(t *testing.T) {
	w, machines := aged(t, 2, 2)
	protected := machines[0]
	w.Spoke.Nodes[protected.Node].DoNotDisrupt = true
	w.spec.InstanceType = "large"
	w.Pool.Annotations[annotations.Override], w.Pool.Annotations[annotations.MaxSurge] = "true", "1"
	gone, planned := w.play()
	assert.Len(t, gone, 3)
	assert.Equal(t, health.DoNotDisrupt, planned.Drift.Stall)
	assert.Contains(t, planned.Drift.Stalled, protected.Name)
	assert.Zero(t, planned.Drift.Changing, "the turn ends")

	w.Pool.Annotations[annotations.AvoidZones] = "b"
	_, planned = w.play()
	assert.Equal(t, []string{protected.Name}, planned.Spared)

	delete(w.Pool.Annotations, annotations.AvoidZones)
	w.play()
	w.Scale(1)
	w.play()
	require.Len(t, w.Spoke.Machines, 1)
	require.NotNil(t, w.Machine(protected.Name))
	w.Scale(0)
	w.Pool.Annotations[annotations.AllowNoWorkers] = "true"
	w.play()
	assert.Empty(t, w.Spoke.Machines)
}

func TestASpotPoolFallsBackOnDemandAndReturns(t *testing.T) {
	w := newWorld(t, 1)
	w.spec.InstanceType, w.spec.SpotMarketOptions = "m.small", &hivev1.AWSSpotMarketOptions{}
	spot, err := w.set("a").ProviderSpec.With(model.Fields{"Spot": true, "Type": "m.small"})
	require.NoError(t, err)
	w.set("a").ProviderSpec = spot
	w.Pool.Annotations[annotations.FallbackTypes], w.Pool.Annotations[annotations.MaxSurge] = "n.small,on-demand", "1"
	runOut := func() {
		for range 2 {
			m := w.Launch(w.set("a"))
			m.Phase, m.LaunchFault, m.Created = "Failed", model.NoCapacity, w.Now
			require.NotEqual(t, health.RolloutHalted, w.Apply(w.plan()).Drift.Stall)
		}
		require.Empty(t, spotOf(w.set("a").ProviderSpec))
		require.Equal(t, "m.small", w.decode(w.set("a").ProviderSpec).Type)
	}
	runOut()
	_, planned := w.play()
	onDemand := w.Spoke.MachinesOf(prefix + "a")
	require.Empty(t, planned.Drift.Causes)
	require.Equal(t, annotations.OnDemand, planned.Sets[0].Fallback)

	w.Now = w.Now.Add(time.Hour)
	planned = w.Apply(w.plan())
	require.Empty(t, w.set("a").ProviderSpec.Diff(spot))
	assert.Equal(t, map[rollout.Cause]int{rollout.SpotReturn: 1}, planned.Drift.ByCause())
	assert.Zero(t, planned.Drift.Outdated)
	runOut()
	w.play()
	require.Equal(t, onDemand, w.Spoke.MachinesOf(prefix+"a"))

	w.Now = w.Now.Add(time.Hour)
	gone, planned := w.play()
	assert.Equal(t, []string{onDemand[0].Name}, gone)
	assert.Empty(t, planned.Drift.Causes)
}
