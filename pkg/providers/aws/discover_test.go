package aws_test

import (
	"testing"
	"testing/synctest"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"poolkeeper.io/poolkeeper/pkg/annotations"
	"poolkeeper.io/poolkeeper/pkg/model"
	"poolkeeper.io/poolkeeper/pkg/problem"
	"poolkeeper.io/poolkeeper/test/lab/fakeaws"
	"poolkeeper.io/poolkeeper/test/pooltest"
)

// fromHive is a pool of nine that lists no zones, with the empty set that Hive leaves in zone d.
func fromHive(t *testing.T) *cluster {
	w := newInstalled(t)
	w.spec.Zones = nil
	w.own(d, byName(clusterAPIName(d))).Replicas = 0
	for _, set := range w.Owned() {
		w.PutInStatus(set)
	}
	w.Scale(9)
	return w
}

func TestAnEmptySetWithoutASubnetTakesNoShare(t *testing.T) {
	const noSubnet = "Unknown/NoSubnetForAvailabilityZone"
	all, shared := sizes{a: 3, b: 3, c: 3, d: 0}, sizes{a: 3, b: 2, c: 2, d: 0}
	for name, tc := range map[string]struct {
		arrange func(w *cluster)
		want    sizes
		synced  string
	}{
		"as Hive leaves it": {func(*cluster) {}, all, synced},
		"in a pool of subnets": {
			func(w *cluster) { w.spec.Subnets = []string{private(a), private(b), private(c)} }, all, synced,
		},
		"while EC2 is down":        {func(w *cluster) { w.deny("Describe") }, all, "Unknown/CloudLookupFailed"},
		"unless its zone is named": {func(w *cluster) { w.spec.Zones = []string{a, b, c, d} }, shared, noSubnet},
		"unless it has a Machine":  {func(w *cluster) { w.Launch(w.set(d)) }, shared, noSubnet},
		"unless it has replicas": {
			func(w *cluster) { w.set(d).Replicas = 1 }, sizes{a: 3, b: 2, c: 2, d: 1}, noSubnet,
		},
		"until it has a subnet": {
			func(w *cluster) { w.pass(); w.tag(d, clusterAPIName(d)); w.restart(); w.Scale(12) },
			sizes{a: 3, b: 3, c: 3, d: 3}, synced,
		},
	} {
		t.Run(name, func(t *testing.T) {
			w := fromHive(t)
			tc.arrange(w)

			planned := w.pass()

			assert.Equal(t, tc.want, w.Sizes())
			assert.Equal(t, tc.synced, w.Condition(model.Synced))
			if tc.synced == synced && tc.want[d] == 0 {
				assert.Equal(t, []problem.Reason{problem.UnusedMachineSet}, pooltest.Reasons(planned.Warnings))
			}
		})
	}
}

func TestAnEmptySetWithoutASubnetHasNoAutoscaler(t *testing.T) {
	w := fromHive(t)
	w.Autoscale(6, 12)
	w.AddAutoscaler(prefix+d, prefix+d, "worker", 0, 3)

	w.pass()

	assert.NotContains(t, w.Spoke.Autoscalers, prefix+d)
	assert.EqualValues(t, 4, w.Spoke.Autoscalers[prefix+a].Max)
}

func TestAPoolWithoutZonesSkipsThoseThatLackTheType(t *testing.T) {
	for name, tc := range map[string]struct {
		arrange func(w *cluster)
		want    sizes
		refused bool
	}{
		"with neither list": {arrange: func(*cluster) {}, want: sizes{a: 3, c: 3}},
		"with subnets": {
			arrange: func(w *cluster) { w.spec.Subnets = []string{private(a), private(b)} }, want: sizes{a: 6},
		},
		"but keeps a set that it has": {
			arrange: func(w *cluster) { w.own(b, byID(private(b))) }, want: sizes{a: 2, b: 2, c: 2},
		},
		"not unchecked":         {arrange: (*cluster).denyChecks, want: sizes{a: 2, b: 2, c: 2}},
		"not if no zone has it": {arrange: func(w *cluster) { w.offerOnlyIn(d) }, want: sizes{}, refused: true},
		"nor does it then widen": {arrange: func(w *cluster) {
			w.offerOnlyIn(d)
			w.own(a, byID(private(a)))
		}, want: sizes{a: 6}, refused: true},
		"not in exchange for a zone that it has": {
			arrange: func(w *cluster) { w.spec.Subnets = []string{private(a), private(b)}; w.own(c, byID(private(c))) },
			want:    sizes{a: 3, c: 2}, refused: true,
		},
	} {
		t.Run(name, func(t *testing.T) {
			w := newCluster(t)
			w.offerOnlyIn(a, c)
			tc.arrange(w)

			w.pass()

			assert.Equal(t, tc.want, w.Sizes())
			assert.Equal(t, tc.refused, w.Condition(model.MachineSetsGenerated) == "False/InstanceTypeNotOffered")
		})
	}
}

// passWhileChecksHang returns once the required answers are in.
func (w *cluster) passWhileChecksHang() {
	w.failChecks(fakeaws.Hang)
	w.restart()
	for range 3 {
		planned, _ := w.planNow()
		if !planned.Pending {
			w.Apply(planned)
		}
		synctest.Wait()
	}
}

func TestASkippedZoneTakesNoShareWhileEC2IsAskedAgain(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		w := newCluster(t)
		defer w.ec2.Close()
		w.offerOnlyIn(a, c)
		require.Equal(t, []problem.Reason{problem.ZoneSkipped}, pooltest.Reasons(w.pass().Warnings))

		w.passWhileChecksHang()
		assert.Equal(t, sizes{a: 3, c: 3}, w.Sizes())

		w.Scale(12)
		w.pass()
		assert.Equal(t, sizes{a: 6, c: 6}, w.Sizes(), "nor once that has failed")
	})
}

func TestADeletedSetsShareIsNotMovedWhileEC2IsAsked(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		w := newInstalled(t)
		defer w.ec2.Close()
		w.spec.Zones = nil
		w.pass()
		delete(w.Spoke.Sets, prefix+c)

		w.passWhileChecksHang()

		assert.Equal(t, sizes{a: 2, b: 2}, w.Sizes())
	})
}

func TestAGuessIsNotOverturnedByTheGrowthThatItCauses(t *testing.T) {
	w := newCluster(t)
	w.PutInStatus(w.own(a, byID(private(a))))
	w.PutInStatus(w.own(b, byID(private(b))))
	w.own(c, byID(private(c)))
	w.Populate()
	w.Scale(4)
	w.spec.Subnets = []string{private(c)}
	w.Pool.Annotations[annotations.AvoidZones] = b
	w.deny("Describe")

	w.pass() // It fails if a second plan has more to do.

	assert.EqualValues(t, 4, w.set(a).Replicas)
}
