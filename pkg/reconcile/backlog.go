package reconcile

import (
	"sync"
	"time"

	"golang.org/x/time/rate"
	"k8s.io/apimachinery/pkg/types"
)

const (
	// fleetLull is how long no report must have been put off for a change of the whole fleet to be over.
	fleetLull = time.Second
	// An outage of many spokes is reported at this rate, so that the hub and the workers stay free for the others.
	outageReportsPerSecond = 40
	maxOutageReportWait    = time.Minute
)

// reportBacklog knows the pools whose reports wait while the whole fleet changes. It is safe for concurrent use.
type reportBacklog struct {
	mu      sync.Mutex
	waiting map[types.NamespacedName]bool
	lull    *time.Timer
	outages *rate.Limiter
}

// add puts a pool's report off. Once none has been added for fleetLull, they are all woken.
func (r *reportBacklog) add(pool types.NamespacedName, wake func(types.NamespacedName)) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.waiting == nil {
		r.waiting = map[types.NamespacedName]bool{}
	}
	r.waiting[pool] = true
	if r.lull != nil {
		r.lull.Stop()
	}
	r.lull = time.AfterFunc(fleetLull, func() {
		for pool := range r.end() {
			wake(pool)
		}
	})
}

func (r *reportBacklog) end() (waited map[types.NamespacedName]bool) {
	r.mu.Lock()
	defer r.mu.Unlock()
	waited, r.waiting = r.waiting, nil
	return waited
}

func (r *reportBacklog) holds(pool types.NamespacedName) bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.waiting[pool]
}

// nextOutageReport books a time at which one pool may say that its spoke is lost.
func (r *reportBacklog) nextOutageReport(now time.Time) time.Time {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.outages == nil {
		r.outages = rate.NewLimiter(outageReportsPerSecond, outageReportsPerSecond)
	}
	return now.Add(min(r.outages.ReserveN(now, 1).DelayFrom(now), maxOutageReportWait))
}
