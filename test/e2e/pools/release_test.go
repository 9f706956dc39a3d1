package pools_test

import (
	"slices"
	"testing"

	machinev1 "github.com/openshift/api/machine/v1beta1"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"poolkeeper.io/poolkeeper/test/lab"
	"poolkeeper.io/poolkeeper/test/lab/fakeautoscaler"
	"poolkeeper.io/poolkeeper/test/lab/fakecloud"
)

const (
	scaleDownDelay = "machine.openshift.io/autoscaling-options-scaledownunneededtime"
	autoscaledSize = 2
)

// autoscaledRollout is a pool of one set, whose pods fill its Nodes.
type autoscaledRollout struct {
	rollout

	setName    string
	autoscaler *fakeautoscaler.Autoscaler
}

func prepareAutoscaledRollout(t *testing.T, least, most int32) autoscaledRollout {
	t.Helper()
	w, c := onAWS(t, inOneZone())
	r := autoscaledRollout{setName: c.SetName("worker", lab.ZoneA), autoscaler: fakeautoscaler.New(w.spoke)}
	r.pool = w.add(c.Pool("worker", 0), autoscaling(least, most), overriding(), annotation(maxSurge, "1"))
	r.sets = []string{r.setName}
	r.reports(synced)
	// This policy takes a healthy Machine before one that is launching, so a missing mark shows.
	w.editSet(r.setName, func(set *machinev1.MachineSet) {
		set.Spec.DeletePolicy = string(machinev1.OldestMachineSetDeletePolicy)
	})
	r.autoscaler.SetLoad(r.setName, autoscaledSize)
	ended := make(chan error)
	go func() { ended <- r.autoscaler.Run(t.Context()) }()
	t.Cleanup(func() { assert.NoError(t, <-ended) })

	w.runsWorkers(autoscaledSize)
	r.reports(nodesReady)
	r.history = w.watchWorkers()
	return r
}

// hasMachinesWithoutASet waits until that many workers, draining ones aside, lack an owner or a set's label.
func (w *world) hasMachinesWithoutASet(count int) {
	w.t.Helper()
	lab.Eventually(w.t, func(t *assert.CollectT) {
		var list machinev1.MachineList
		require.NoError(t, w.spoke.List(w.ctx, &list, onlyWorkers(t)))
		assert.Len(t, slices.DeleteFunc(list.Items, func(m machinev1.Machine) bool {
			return m.DeletionTimestamp != nil || (metav1.GetControllerOf(&m) != nil && m.Labels[setLabel] != "")
		}), count)
	})
}

// beginStep changes the type, and keeps the first replacement from joining.
func (r autoscaledRollout) beginStep() {
	r.t.Helper()
	r.lab.Spoke.Cloud.Hold("")
	r.edit(instanceType(newType))
	r.hasMachinesWithoutASet(1)
	r.joining(1)
}

// endsWell also expects that the pool never had fewer ready Nodes, or more than one extra Machine.
func (r autoscaledRollout) endsWell(instanceType string) {
	r.t.Helper()
	r.endsWith(autoscaledSize, instanceType)
	r.hasMachinesWithoutASet(0)
	lab.Eventually(r.t, func(t *assert.CollectT) {
		assert.NotContains(t, r.set(t, r.setName).Annotations, scaleDownDelay)
	})
	for i, now := range r.history() {
		require.GreaterOrEqual(r.t, now.ready, autoscaledSize, "ready Nodes after event %d", i)
		require.LessOrEqual(r.t, now.machines, autoscaledSize+1, "Machines after event %d", i)
	}
}

func TestAnAutoscaledPoolChangesTypeAndLosesNoReadyNode(t *testing.T) {
	t.Parallel()
	for name, b := range map[string]bounds{"at its minimum": {2, 4}, "in between": {1, 4}, "at its maximum": {1, 2}} {
		t.Run(name, func(t *testing.T) {
			r := prepareAutoscaledRollout(t, b.least, b.most)
			r.edit(instanceType(newType))
			r.endsWell(newType)
			r.hasAutoscalers(b)
		})
	}
}

func TestAnAutoscaledRolloutSurvivesAKillAtEachStage(t *testing.T) {
	r := prepareAutoscaledRollout(t, 1, 4)
	drains := fakecloud.Faults{fakecloud.BlockedDrains: lab.ZoneA}.ConfigMap()
	r.create(r.spoke, drains)
	t.Cleanup(func() { assert.NoError(t, client.IgnoreNotFound(r.spoke.Delete(r.ctx, drains))) })

	r.lab.Spoke.Cloud.Hold("")
	r.killOnFirstChange(func() { r.edit(instanceType(newType)) })
	r.start()
	r.hasMachinesWithoutASet(1)
	r.restart()
	r.joining(1)
	r.controller().Kill()

	// The replacement is spare for as long as nobody deletes the released Machine.
	r.lab.Spoke.Cloud.Release("")
	r.joining(0)
	r.start()
	r.hasMachinesWithoutASet(0)
	r.controller().Kill()
	require.NoError(t, r.spoke.Delete(r.ctx, drains))
	r.start()

	r.endsWell(newType)
	r.autoscaler.SetLoad(r.setName, 1)
	r.runsWorkers(1)
}

func TestAReleasedMachineReturnsWhenTheAutoscalerHasRemovedItsFailedReplacement(t *testing.T) {
	r := prepareAutoscaledRollout(t, 1, 4)
	before := r.inventory()
	faults := fakecloud.Faults{fakecloud.NoCapacity: lab.ZoneA}.ConfigMap()
	r.create(r.spoke, faults)
	t.Cleanup(func() { assert.NoError(t, r.spoke.Delete(r.ctx, faults)) })
	r.beginStep()

	r.controller().Kill()
	faults.Data = fakecloud.Faults{fakecloud.FailingTypes: newType}
	require.NoError(t, r.spoke.Update(r.ctx, faults))
	r.hasSets(1)
	r.joining(0)
	r.start()

	r.reports("Progressing=False RolloutHalted", "the autoscaler shrank the set")
	r.hasMachinesWithoutASet(0)
	r.runsWorkers(autoscaledSize)
	r.restart()
	r.settle()
	r.reports("Progressing=False RolloutHalted")
	assert.Equal(t, before, r.inventory())
}

func TestNoReleasedMachineIsLeftWithoutASet(t *testing.T) {
	t.Parallel()
	for name, interrupt := range map[string]func(r autoscaledRollout){
		"by a revert": func(r autoscaledRollout) {
			r.edit(instanceType(lab.InstanceType))
			r.endsWell(lab.InstanceType)
		},
		"by Orphan": func(r autoscaledRollout) {
			r.edit(annotation("poolkeeper.io/deletion-policy", "Orphan"))
			r.delete()
			r.goes()
			r.runsWorkers(autoscaledSize)
			assert.Equal(r.t, map[string]int{lab.InstanceType: autoscaledSize}, r.instanceTypes(r.t))
			assert.NotContains(r.t, r.set(r.t, r.setName).Annotations, scaleDownDelay)
		},
		"by a deletion": func(r autoscaledRollout) {
			r.edit(needsNoWorkers)
			r.delete()
			r.goes()
			r.runsWorkers(0)
		},
	} {
		t.Run(name, func(t *testing.T) {
			r := prepareAutoscaledRollout(t, 1, 4)
			r.beginStep()
			interrupt(r)
			r.hasMachinesWithoutASet(0)
		})
	}
}
