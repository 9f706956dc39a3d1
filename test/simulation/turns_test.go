package simulation

import (
	"fmt"
	"slices"
	"strconv"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	hivev1 "poolkeeper.io/poolkeeper/pkg/apis/hive/v1"
	"poolkeeper.io/poolkeeper/pkg/model"
	"poolkeeper.io/poolkeeper/pkg/stages"
)

const fleetSize, turnLimit = 50, 3

// limitedFleet is under a limit on rollouts. Every other pool autoscales.
// The pools are ranked by their rollout-order, which is not the order of their names.
type limitedFleet struct {
	*fleet

	// reached holds, by rank, when each pool first had a Machine of the new size.
	reached map[int]time.Time
}

func newFleet(t *testing.T) *limitedFleet {
	f := &limitedFleet{fleet: &fleet{
		t: t, history: newHistory(t.Context(), 2, tally{}), ranked: make([]*machinePool, fleetSize),
		flags: stages.Flags{MaxConcurrent: turnLimit, Soak: soak},
	}}
	f.onTick = f.follow
	for i := range fleetSize {
		c := newCluster(f.history, fmt.Sprintf("fleet%02d", i), onAWS())
		c.install(workerPool, false)
		c.addPool(workerPool, 3, "a", "b", "c")
		rank := i * 7 % fleetSize
		c.pools[0].edit(func(p *hivev1.MachinePool, _ *shape) {
			p.Annotations[override] = "true"
			p.Annotations[maxSurge] = "1"
			p.Annotations[rolloutOrder] = strconv.Itoa(rank/turnLimit - 10)
			if i%2 == 1 {
				p.Spec.Replicas, p.Spec.Autoscaling = nil,
					&hivev1.Autoscaling{MinReplicas: 3 * int32(i%4/2), MaxReplicas: 6}
			}
		})
		f.others, f.ranked[rank] = append(f.others, c), c.pools[0]
	}
	t.Cleanup(func() { f.controller.stop() })
	f.restart()
	f.runFor(time.Minute)
	return f
}

// commit gives every pool the size within a few seconds, those that are to go first last.
func (f *limitedFleet) commit(size int) {
	f.reached = map[int]time.Time{}
	for rank, p := range slices.Backward(f.ranked) {
		p.openLedger()
		p.edit(func(_ *hivev1.MachinePool, s *shape) { s.size = size })
		if rank%10 == 0 {
			f.runFor(time.Second)
		}
	}
}

func (f *limitedFleet) follow() {
	for rank, p := range f.ranked {
		size := p.shapeOf(p.live).size
		isNew := func(m *model.Machine) bool { return size != firstSize && p.instanceOf(m.ProviderSpec).size == size }
		if f.reached[rank].IsZero() && len(list(p.spoke.objects, isNew)) > 0 {
			f.reached[rank] = time.Now()
		}
	}
	require.Empty(f.t, f.failure)
	require.LessOrEqual(f.t, len(f.ranksWith("RolloutTurn", "True")), turnLimit)
}

// ranksWith returns the ranks of the pools whose condition has that status or reason.
func (f *limitedFleet) ranksWith(conditionType, state string) (ranks []int) {
	for rank, p := range f.ranked {
		if c := p.condition(conditionType); string(c.Status) == state || c.Reason == state {
			ranks = append(ranks, rank)
		}
	}
	return ranks
}

func TestATypeThatFailsToLaunchReachesOnlyTheFirstClusters(t *testing.T) {
	t.Parallel()
	synctest.Test(t, func(t *testing.T) {
		f := newFleet(t)
		f.commit(brokenSize)
		f.runFor(5 * time.Minute)
		f.restart()
		f.runFor(grace)

		assert.Len(t, f.reached, turnLimit)
		assert.Equal(t, []int{0, 1, 2}, f.ranksWith("Progressing", "RolloutHalted"))
		assert.Equal(t, []int{0, 1, 2}, f.ranksWith("RolloutTurn", "True"))
		assert.Len(t, f.ranksWith("Progressing", "AwaitingTurn"), fleetSize-turnLimit)

		f.commit(firstSize)
		f.runFor(3 * soak)
		assert.Len(t, f.ranksWith("UpToDate", "True"), fleetSize)
		assert.Empty(t, f.ranksWith("RolloutTurn", "True"))
	})
}

func TestAGoodTypeReachesEveryClusterInOrderAcrossRestarts(t *testing.T) {
	t.Parallel()
	synctest.Test(t, func(t *testing.T) {
		f := newFleet(t)
		f.commit(mendedSize)
		// Restarts come at odd times, so that they meet pools that queue, roll and soak.
		for round := 0; len(f.ranksWith("UpToDate", "True")) < fleetSize; round++ {
			require.Less(t, round, 20, "reached: %v", f.reached)
			f.runFor(137 * time.Second)
			f.restart()
		}

		require.Len(t, f.reached, fleetSize)
		for rank := turnLimit; rank < fleetSize; rank++ {
			assert.Greater(t, f.reached[rank].Sub(f.reached[rank-turnLimit]), soak, "rank %d", rank)
		}
		for _, p := range f.ranked {
			p.checkSettled()
		}
		assert.Empty(t, f.failure)
	})
}
