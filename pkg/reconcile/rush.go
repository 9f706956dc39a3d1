package reconcile

import (
	"sync"
	"time"

	"golang.org/x/time/rate"
	"k8s.io/apimachinery/pkg/types"
)

const (
	// rushLull is how long no report must have been put off for a rush to be over.
	rushLull = time.Second
	// An outage of many spokes is reported at this rate, so that the hub and the workers stay free for the others.
	outageReportsPerSecond = 40
	maxOutageReportWait    = time.Minute
)

// rush knows the pools whose reports wait while the whole fleet changes. It is safe for concurrent use.
type rush struct {
	mu      sync.Mutex
	waiting map[types.NamespacedName]bool
	lull    *time.Timer
	outages *rate.Limiter
}

// join adds a pool, and makes the rush last longer. Its end wakes them all, unless wake is nil.
func (r *rush) join(pool types.NamespacedName, wake func(types.NamespacedName)) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.waiting == nil {
		r.waiting = map[types.NamespacedName]bool{}
	}
	r.waiting[pool] = true
	if r.lull != nil {
		r.lull.Stop()
	}
	r.lull = time.AfterFunc(rushLull, func() {
		for pool := range r.end() {
			if wake != nil {
				wake(pool)
			}
		}
	})
}

func (r *rush) end() (waited map[types.NamespacedName]bool) {
	r.mu.Lock()
	defer r.mu.Unlock()
	waited, r.waiting = r.waiting, nil
	return waited
}

func (r *rush) holds(pool types.NamespacedName) bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.waiting[pool]
}

// nextOutageReport books a time at which one pool may say that its spoke is lost.
func (r *rush) nextOutageReport(now time.Time) time.Time {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.outages == nil {
		r.outages = rate.NewLimiter(outageReportsPerSecond, outageReportsPerSecond)
	}
	return now.Add(min(r.outages.ReserveN(now, 1).DelayFrom(now), maxOutageReportWait))
}
