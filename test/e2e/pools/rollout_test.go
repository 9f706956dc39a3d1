package pools_test

import (
	"slices"
	"testing"

	machinev1 "github.com/openshift/api/machine/v1beta1"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"

	hivev1 "poolkeeper.io/poolkeeper/pkg/apis/hive/v1"
	"poolkeeper.io/poolkeeper/test/lab"
	"poolkeeper.io/poolkeeper/test/lab/fakeaws"
)

const (
	maxSurge = "poolkeeper.io/max-surge"
	newType  = "m7i.xlarge"
	// A rollout starts from this size, and may add this many.
	rolloutSize, surge = 6, 2
)

// rollout is a three-zone pool that is ready to have its instance type changed.
type rollout struct {
	pool

	sets    []string
	history func() []census
}

func prepareRollout(t *testing.T) rollout {
	t.Helper()
	w, c := onAWS(t, lab.AWSOptions{})
	r := rollout{pool: w.add(c.Pool("worker", rolloutSize), zones(c.Zones...), overriding(), annotation(maxSurge, "2"))}
	for _, zone := range c.Zones {
		r.sets = append(r.sets, c.SetName("worker", zone))
	}
	w.runsWorkers(rolloutSize)
	r.reports(nodesReady)
	r.history = w.watchWorkers()
	return r
}

// goMidway changes the type, lets one set be replaced, and keeps the next replacements from joining until release.
func (r rollout) goMidway() (release func()) {
	r.t.Helper()
	for _, set := range r.sets {
		r.lab.Spoke.Cloud.Hold(set)
	}
	r.edit(instanceType(newType))
	r.lab.Spoke.Cloud.Release(r.joining(surge)[0].Labels[setLabel])
	r.reports("UpToDate=False MachinesOutdated", "4 outdated")
	lab.Eventually(r.t, func(t *assert.CollectT) {
		assert.Equal(t, map[string]int{lab.InstanceType: 4, newType: 2 + surge}, r.instanceTypes(t))
	})
	r.joining(surge)
	r.reports("Progressing=True RollingOut")
	return r.lab.Spoke.Cloud.Reset
}

func (r rollout) instanceTypes(t require.TestingT) map[string]int {
	counts := map[string]int{}
	for _, machine := range r.workers(t) {
		counts[decode[machinev1.AWSMachineProviderConfig](t, machine.Spec).InstanceType]++
	}
	return counts
}

// endsWith waits until each set has that many Machines, all of the type, and no trace of the rollout is left.
func (r rollout) endsWith(perSet int32, instanceType string) {
	r.t.Helper()
	total := int(perSet) * len(r.sets)
	lab.Eventually(r.t, func(t *assert.CollectT) {
		assert.Equal(t, map[string]int{instanceType: total}, r.instanceTypes(t))
	})
	r.hasSets(slices.Repeat([]int32{perSet}, len(r.sets))...)
	r.runsWorkers(total)
	r.reports(upToDate)
	r.reports(nodesReady)
	r.reports("Progressing=False Steady")
	for _, set := range r.sets {
		assert.NotContains(r.t, r.set(r.t, set).Annotations, "poolkeeper.io/surge")
	}
}

func TestARolloutReplacesEveryMachineWithinItsSurge(t *testing.T) {
	r := prepareRollout(t)
	verdicts := r.watchVerdicts("Ready")

	r.edit(instanceType(newType))
	r.endsWith(2, newType)

	history := r.history()
	assertWithin(t, history, rolloutSize)
	assert.True(t, slices.ContainsFunc(history, func(c census) bool { return c.machines == rolloutSize+surge }),
		"the surge is used")
	assert.Subset(t, []string{nodesReady, nodesJoining}, verdicts())
}

func TestARolloutSurvivesTheControllerBeingKilled(t *testing.T) {
	r := prepareRollout(t)
	release := r.goMidway()

	r.controller().Kill()
	release()
	r.joining(0)
	r.killOnFirstChange(func() { r.start() })
	r.start()

	r.endsWith(2, newType)
	assertWithin(t, r.history(), rolloutSize)
}

func TestARolloutSurvivesAResize(t *testing.T) {
	t.Parallel()
	for name, perSet := range map[string]int32{"up": 3, "down": 1} {
		t.Run(name, func(t *testing.T) {
			r := prepareRollout(t)
			release := r.goMidway()
			before := r.history()
			assertWithin(t, before, rolloutSize)

			r.edit(replicas(int64(3 * perSet)))
			r.settle()
			release()

			r.endsWith(perSet, newType)
			assertWithin(t, r.history()[len(before)-1:], int(3*perSet))
		})
	}
}

func TestATypeThatFailsToLaunchHaltsTheRolloutAndRevertingRecovers(t *testing.T) {
	const cause = "Unsupported: the type is not offered in this zone"
	r := prepareRollout(t)
	before := r.inventory()
	r.lab.Spoke.Cloud.FailLaunches(newType, cause)

	r.edit(instanceType(newType))
	r.reports("Ready=False MachineFailed", cause)
	r.reports("UpToDate=False MachinesOutdated", "6 outdated", "halted")
	r.settle()
	assert.Subset(t, r.inventory(), before)

	r.edit(instanceType(lab.InstanceType))
	r.endsWith(2, lab.InstanceType)
	assert.Equal(t, before, r.inventory())
	assertWithin(t, r.history(), rolloutSize)
}

func TestAHaltedRolloutGoesOnToATypeThatLaunches(t *testing.T) {
	r := prepareRollout(t)
	r.lab.Spoke.Cloud.FailLaunches("c6i.large", "UnauthorizedOperation")
	r.edit(instanceType("c6i.large"))
	r.reports("Ready=False MachineFailed")

	r.edit(instanceType(newType))
	r.endsWith(2, newType)
	assertWithin(t, r.history(), rolloutSize)
}

func TestARolloutThatIsRevertedMidwayRollsBack(t *testing.T) {
	r := prepareRollout(t)
	release := r.goMidway()

	r.edit(instanceType(lab.InstanceType))
	release()
	r.endsWith(2, lab.InstanceType)
	assertWithin(t, r.history(), rolloutSize)
}

func TestARolloutThatIsCalledOffGivesItsSurgeBack(t *testing.T) {
	t.Parallel()
	for name, tc := range map[string]struct {
		callOff     []change
		progressing string
	}{
		"by removing the annotation": {
			[]change{func(p *hivev1.MachinePool) { delete(p.Annotations, maxSurge) }}, "Steady",
		},
		"by pausing it and autoscaling": {
			[]change{annotation(maxSurge, "0"), autoscaling(rolloutSize, 2*rolloutSize)}, "RolloutPaused",
		},
	} {
		t.Run(name, func(t *testing.T) {
			r := prepareRollout(t)
			r.goMidway()

			r.edit(tc.callOff...)
			r.hasSets(2, 2, 2)
			r.runsWorkers(rolloutSize)
			r.reports("Progressing=False " + tc.progressing)
			r.reports("UpToDate=False MachinesOutdated", "4 outdated")
			assertWithin(t, r.history(), rolloutSize)
		})
	}
}

func TestMachinesThatAreSlowToDrainCountAgainstTheSurge(t *testing.T) {
	const draining = "example.com/draining"
	r := prepareRollout(t)
	old := r.workers(t)
	for i := range old {
		require.NoError(t, tryEdit(r.ctx, r.spoke, &old[i], func(m *machinev1.Machine) {
			m.Finalizers = append(m.Finalizers, draining)
		}))
	}

	r.edit(instanceType(newType))
	r.reports("UpToDate=False MachinesOutdated", "4 outdated")
	r.settle()
	r.hasSets(2, 2, 2)

	for i := range old {
		require.NoError(t, tryEdit(r.ctx, r.spoke, &old[i], func(m *machinev1.Machine) {
			controllerutil.RemoveFinalizer(m, draining)
		}))
	}
	r.endsWith(2, newType)
	assertWithin(t, r.history(), rolloutSize)
}

func TestARolloutCarriesMachinesToTheirSetsNewSubnet(t *testing.T) {
	t.Parallel()
	for name, size := range map[string]change{"fixed": replicas(1), "autoscaled": autoscaling(1, 2)} {
		t.Run(name, func(t *testing.T) {
			p, c := readyPool(t)
			other := p.lab.AWS.AddSubnet(fakeaws.Subnet{VPC: c.VPC, Zone: lab.ZoneA})

			p.edit(overriding(), subnets(other), annotation(maxSurge, "1"), size)
			lab.Eventually(t, func(t *assert.CollectT) {
				machines := p.workers(t)
				require.Len(t, machines, 1)
				assert.Equal(t, &other, decode[machinev1.AWSMachineProviderConfig](t, machines[0].Spec).Subnet.ID)
			})
			p.reports(upToDate)
		})
	}
}
