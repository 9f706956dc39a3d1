package plan_test

import (
	"maps"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"poolkeeper.io/poolkeeper/pkg/internal/pooltest"
	"poolkeeper.io/poolkeeper/pkg/plan"
	"poolkeeper.io/poolkeeper/pkg/pool"
)

func TestSpread(t *testing.T) {
	abc := []string{"a", "b", "c"}
	for name, tc := range map[string]struct {
		have          []int32
		zones, faulty []string
		replicas      *int64
		want          sizes
	}{
		"new sets, in the order listed":  {nil, []string{"c", "a", "b"}, nil, new(int64(8)), sizes{"c": 3, "a": 3, "b": 2}},
		"fewer replicas than zones":      {nil, abc, nil, new(int64(1)), sizes{"a": 1, "b": 0, "c": 0}},
		"the remainder stays":            {[]int32{2, 2, 3}, abc, nil, new(int64(7)), sizes{"a": 2, "b": 2, "c": 3}},
		"growing moves nothing":          {[]int32{2, 2, 3}, abc, nil, new(int64(8)), sizes{"a": 3, "b": 2, "c": 3}},
		"shrinking starts nothing":       {[]int32{0, 1, 1}, abc, nil, new(int64(1)), sizes{"a": 0, "b": 1, "c": 0}},
		"an uneven pool is levelled":     {[]int32{0, 0, 7}, abc, nil, new(int64(7)), sizes{"a": 2, "b": 2, "c": 3}},
		"a new zone gets the least":      {[]int32{4, 3}, []string{"c", "a", "b"}, nil, new(int64(7)), sizes{"a": 3, "b": 2, "c": 2}},
		"a faulty zone keeps its share":  {[]int32{2, 2, 2}, abc, []string{"b"}, new(int64(12)), sizes{"a": 4, "b": 2, "c": 4}},
		"and its part of the remainder":  {[]int32{2, 2, 3}, abc, []string{"c"}, new(int64(7)), sizes{"a": 2, "b": 2, "c": 3}},
		"also when it has no set":        {nil, abc, []string{"a"}, new(int64(6)), sizes{"b": 2, "c": 2}},
		"to zero":                        {[]int32{2, 1}, abc[:2], nil, new(int64(0)), sizes{"a": 0, "b": 0}},
		"without a size, sets keep size": {[]int32{5, 1}, abc, nil, nil, sizes{"a": 5, "b": 1, "c": 0}},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t, tc.have...)
			w.spec.Zones, w.faulty, w.Pool.Spec.Replicas = tc.zones, tc.faulty, tc.replicas
			w.pass()
			assert.Equal(t, tc.want, w.Sizes())
		})
	}
}

func drawWorld(t *rapid.T) *world {
	return newWorld(t, rapid.SliceOfN(rapid.Int32Range(0, 6), 1, 6).Draw(t, "sizes")...)
}

func requireEvenShares(t *rapid.T, total int32, shares []int32) {
	require.LessOrEqual(t, slices.Max(shares)-slices.Min(shares), int32(1))
	for _, share := range shares {
		total -= share
	}
	require.Zero(t, total, "the shares %v do not add up", shares)
}

func TestReplicasAddUpAndOnlyMoveOneWay(t *testing.T) {
	pooltest.Check(t, func(t *rapid.T) {
		w := drawWorld(t)
		w.pass()
		for range 3 {
			before, was := w.Sizes(), *w.Pool.Spec.Replicas
			total := rapid.OneOf(rapid.Int64Range(0, 20), rapid.Int64Range(0, pool.MaxReplicas)).Draw(t, "replicas")
			w.Scale(total)
			w.spec.Zones = rapid.Permutation(w.spec.Zones).Draw(t, "zones")

			w.pass()

			requireEvenShares(t, int32(total), slices.Collect(maps.Values(w.Sizes())))
			for zone, size := range w.Sizes() {
				require.False(t, (size < before[zone] && total >= was) || (size > before[zone] && total <= was), "%v became %v", before, w.Sizes())
			}
		}
	})
}

func TestBoundsAddUpAndIgnoreTheLoad(t *testing.T) {
	pooltest.Check(t, func(t *rapid.T) {
		w := drawWorld(t)
		for range 3 {
			least := rapid.Int32Range(0, 15).Draw(t, "min")
			most := least + rapid.Int32Range(0, 8).Draw(t, "range")
			w.Autoscale(least, most)

			w.pass()

			var minimums, maximums []int32
			for zone, size := range w.Sizes() {
				b := w.bounds()[zone]
				require.True(t, b.Min <= size && size <= b.Max, "%d is outside %v", size, b)
				minimums, maximums = append(minimums, b.Min), append(maximums, b.Max)
			}
			requireEvenShares(t, least, minimums)
			requireEvenShares(t, most, maximums)

			for _, zone := range w.spec.Zones {
				w.set(zone).Replicas = rapid.Int32Range(w.bounds()[zone].Min, w.bounds()[zone].Max).Draw(t, "load")
			}
			w.spec.Zones = rapid.Permutation(w.spec.Zones).Draw(t, "zones")
			require.Empty(t, w.plan().Changes)
		}
	})
}

func TestFaultMovesNoMachine(t *testing.T) {
	pooltest.Check(t, func(t *rapid.T) {
		w := drawWorld(t)
		if rapid.Bool().Draw(t, "autoscales") {
			w.Autoscale(int32(*w.Pool.Spec.Replicas)/2, int32(*w.Pool.Spec.Replicas))
		}
		w.pass()
		w.faulty = rapid.SliceOfN(rapid.SampledFrom(w.spec.Zones), 1, 3).Draw(t, "faulty")
		w.spec.Zones = rapid.Permutation(w.spec.Zones).Draw(t, "zones")
		require.Empty(t, w.pass().Changes)
		w.faulty = nil
		require.Empty(t, w.pass().Changes)
	})
}

func TestSwitchingToAndFromAutoscaling(t *testing.T) {
	w := newWorld(t, 0, 2, 9)
	w.Spoke.LacksClusterAutoscaler = true
	w.Autoscale(4, 11)

	assert.Equal(t, []string{
		"Update MachineSet a", "Update MachineSet c",
		"Create MachineAutoscaler a", "Create MachineAutoscaler b", "Create MachineAutoscaler c", "Create ClusterAutoscaler default",
	}, pooltest.Changes(w.pass()))
	assert.Equal(t, bounds{"a": {Min: 2, Max: 4}, "b": {Min: 1, Max: 4}, "c": {Min: 1, Max: 3}}, w.bounds())
	assert.Equal(t, sizes{"a": 2, "b": 2, "c": 3}, w.Sizes())
	assert.Equal(t, map[string]string{pool.LabelPool: "worker"}, w.Spoke.Autoscalers[prefix+"a"].Labels)

	w.Autoscale(0, 2)
	w.pass()
	assert.Equal(t, bounds{"a": {Max: 1}, "b": {Max: 1}}, w.bounds(), "the spoke refuses a maximum of 0")
	assert.Equal(t, sizes{"a": 1, "b": 1, "c": 0}, w.Sizes())

	w.Scale(3)
	assert.Equal(t, []string{"Delete MachineAutoscaler a", "Delete MachineAutoscaler b", "Update MachineSet c"}, pooltest.Changes(w.pass()))
}

func TestAutoscalers(t *testing.T) {
	unreadable := func(kind pool.Kind) func(*world) {
		return func(w *world) { w.Spoke.Unreadable = map[pool.Kind]string{kind: "Forbidden"} }
	}
	const create = "Create MachineAutoscaler a"
	for name, tc := range map[string]struct {
		arrange func(w *world)
		changes []string
		problem []pool.Reason
	}{
		"as Hive left it": {arrange: func(w *world) { w.AddAutoscaler(prefix+"a", prefix+"a", "worker", 1, 3) }},
		"drift is repaired": {
			arrange: func(w *world) { w.AddAutoscaler("renamed", prefix+"a", "worker", 0, 9) }, changes: []string{"Update MachineAutoscaler renamed"},
		},
		"a second one goes": {
			arrange: func(w *world) {
				w.AddAutoscaler("copy", prefix+"a", "worker", 1, 3)
				w.AddAutoscaler(prefix+"a", prefix+"a", "worker", 1, 3)
			},
			changes: []string{"Delete MachineAutoscaler copy"},
		},
		"only the pool's own goes with its set": {
			arrange: func(w *world) {
				w.AddAutoscaler("ours", prefix+"gone", "worker", 1, 3)
				w.AddAutoscaler("theirs", prefix+"gone", "infra", 1, 3)
			},
			changes: []string{"Delete MachineAutoscaler ours", create},
		},
		"the pool's own leaves a set that is no longer the pool's": {
			arrange: func(w *world) {
				delete(w.AddOwned("detached", 1, "{}").Labels, pool.LabelPool)
				w.AddAutoscaler("ours", "detached", "worker", 1, 3)
			},
			changes: []string{"Delete MachineAutoscaler ours", create},
		},
		"its name is taken": {
			arrange: func(w *world) { w.AddAutoscaler(prefix+"a", "other", "", 1, 3) }, problem: []pool.Reason{pool.AutoscalerSyncFailed},
		},
		"its predecessor is being deleted": {
			arrange: func(w *world) { w.AddAutoscaler(prefix+"a", prefix+"a", "worker", 1, 3).Deleting = true },
			problem: []pool.Reason{pool.AutoscalerSyncFailed},
		},
		"they cannot be listed": {arrange: unreadable(pool.KindAutoscaler), problem: []pool.Reason{pool.AutoscalerSyncFailed}},
		"the cluster's cannot be listed": {
			arrange: unreadable(pool.KindClusterAutoscaler), changes: []string{create}, problem: []pool.Reason{pool.ClusterAutoscalerSyncFailed},
		},
		"a fixed pool needs neither": {
			arrange: func(w *world) { unreadable(pool.KindAutoscaler)(w); w.Spoke.LacksClusterAutoscaler = true; w.Scale(3) },
			changes: []string{"Update MachineSet a"},
		},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t, 2)
			w.Autoscale(1, 3)
			tc.arrange(w)
			planned := w.pass()
			assert.Equal(t, tc.changes, pooltest.Changes(planned))
			assert.Equal(t, tc.problem, pooltest.Reasons(planned.Problems))
		})
	}
}

func TestReplacedZoneGoesLastWithItsAutoscaler(t *testing.T) {
	w := newWorld(t, 2, 2)
	w.Autoscale(4, 6)
	w.pass()
	w.spec.Zones = []string{"a", "c"}

	planned := w.pass()

	require.Equal(t, []string{"Create MachineSet c", "Create MachineAutoscaler c", "Delete MachineSet b", "Delete MachineAutoscaler b"},
		pooltest.Changes(planned))
	assert.Equal(t, pool.StageRetire, planned.Changes[2].Stage)
	assert.Equal(t, "Delete MachineSet demo-x1-worker-b (2 Machines): the pool no longer lists b.", planned.Changes[2].String())
	assert.Equal(t, plan.Bounds{Min: 2, Max: 3}, w.bounds()["c"])
	assert.EqualValues(t, 2, w.set("c").Replicas)
}
