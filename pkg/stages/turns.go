// Package stages decides which pools of a shard may roll out next. Who holds a turn, and who waits for one,
// is in the pools' conditions, so a restart loses nothing. It is outside pkg so that the simulation can run it.
package stages

import (
	"cmp"
	"slices"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"

	"poolkeeper.io/poolkeeper/pkg/annotations"
	hivev1 "poolkeeper.io/poolkeeper/pkg/apis/hive/v1"
	"poolkeeper.io/poolkeeper/pkg/health"
	"poolkeeper.io/poolkeeper/pkg/model"
)

const (
	// Interval is how often Update is to be called.
	Interval = time.Second
	// gathering is how long a turn stays free, so that all the pools of one commit queue first.
	gathering = 10 * time.Second
)

// Queue offers free turns to the pools that wait. It is safe for concurrent use.
type Queue struct {
	limit int

	mu sync.Mutex
	// offered holds the pools whose status has yet to show that they have taken their turn.
	offered map[types.NamespacedName]bool
	// freeSince is since when a pool has been waiting beside a free turn, or zero.
	freeSince time.Time
}

// NewQueue returns a Queue with that many turns.
func NewQueue(limit int) *Queue { return &Queue{limit: limit} }

// Offered tells whether the pool may take a turn.
func (q *Queue) Offered(key types.NamespacedName) bool {
	q.mu.Lock()
	defer q.mu.Unlock()
	return q.offered[key]
}

type waiter struct {
	key   types.NamespacedName
	order int32
	since time.Time
}

// Update takes all of the shard's pools, and returns those that are offered a turn now. They have to be woken.
func (q *Queue) Update(pools []hivev1.MachinePool, now time.Time) []types.NamespacedName {
	q.mu.Lock()
	defer q.mu.Unlock()
	free, offered := q.limit, map[types.NamespacedName]bool{}
	var waiting []waiter
	for i := range pools {
		p := &pools[i]
		key := types.NamespacedName{Namespace: p.Namespace, Name: p.Name}
		switch progressing := hivev1.FindCondition(p.Status.Conditions, model.Progressing); {
		case p.DeletionTimestamp != nil:
		case hivev1.FindCondition(p.Status.Conditions, model.RolloutTurn).Status == corev1.ConditionTrue:
			free--
		case progressing.Reason != health.AwaitingTurn:
		case q.offered[key]:
			free, offered[key] = free-1, true
		default:
			waiting = append(waiting, waiter{key: key, order: annotations.ReadOptions(p.Annotations).
				RolloutOrder, since: progressing.LastProbeTime.Time})
		}
	}
	q.offered = offered

	if free <= 0 || len(waiting) == 0 {
		q.freeSince = time.Time{}
		return nil
	}
	q.freeSince = cmp.Or(q.freeSince, now)
	if now.Sub(q.freeSince) < gathering {
		return nil
	}
	slices.SortFunc(waiting, func(a, b waiter) int {
		return cmp.Or(cmp.Compare(a.order, b.order), a.since.Compare(b.since),
			cmp.Compare(a.key.String(), b.key.String()))
	})
	var next []types.NamespacedName
	for _, w := range waiting[:min(free, len(waiting))] {
		next, q.offered[w.key] = append(next, w.key), true
	}
	q.freeSince = time.Time{}
	return next
}
