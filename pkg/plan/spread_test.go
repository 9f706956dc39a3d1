package plan_test

import (
	"maps"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"poolkeeper.io/poolkeeper/pkg/annotations"
	"poolkeeper.io/poolkeeper/test/pooltest"
)

func TestSpread(t *testing.T) {
	abc := []string{"a", "b", "c"}
	for name, tc := range map[string]struct {
		have          []int32
		zones, faulty []string
		replicas      *int64
		want          sizes
	}{
		"new sets, in the order listed": {
			nil, []string{"c", "a", "b"}, nil, new(int64(8)), sizes{"c": 3, "a": 3, "b": 2},
		},
		"fewer replicas than zones":  {nil, abc, nil, new(int64(1)), sizes{"a": 1, "b": 0, "c": 0}},
		"the remainder stays":        {[]int32{2, 2, 3}, abc, nil, new(int64(7)), sizes{"a": 2, "b": 2, "c": 3}},
		"growing moves nothing":      {[]int32{2, 2, 3}, abc, nil, new(int64(8)), sizes{"a": 3, "b": 2, "c": 3}},
		"shrinking starts nothing":   {[]int32{0, 1, 1}, abc, nil, new(int64(1)), sizes{"a": 0, "b": 1, "c": 0}},
		"an uneven pool is levelled": {[]int32{0, 0, 7}, abc, nil, new(int64(7)), sizes{"a": 2, "b": 2, "c": 3}},
		"a new zone gets the least": {
			[]int32{4, 3}, []string{"c", "a", "b"}, nil, new(int64(7)), sizes{"a": 3, "b": 2, "c": 2},
		},
		"a faulty zone keeps its share": {
			[]int32{2, 2, 2}, abc, []string{"b"}, new(int64(12)), sizes{"a": 4, "b": 2, "c": 4},
		},
		"and its part of the remainder": {
			[]int32{2, 2, 3}, abc, []string{"c"}, new(int64(7)), sizes{"a": 2, "b": 2, "c": 3},
		},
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
			total := rapid.OneOf(rapid.Int64Range(0, 20), rapid.Int64Range(0, annotations.MaxReplicas)).
				Draw(t, "replicas")
			w.Scale(total)
			w.spec.Zones = rapid.Permutation(w.spec.Zones).Draw(t, "zones")

			w.pass()

			requireEvenShares(t, int32(total), slices.Collect(maps.Values(w.Sizes())))
			for zone, size := range w.Sizes() {
				require.False(t, (size < before[zone] && total >= was) || (size > before[zone] && total <= was),
					"%v became %v", before, w.Sizes())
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
