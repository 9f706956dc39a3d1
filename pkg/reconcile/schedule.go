package reconcile

import (
	"slices"
	"sync"
	"time"

	"golang.org/x/time/rate"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	hivev1 "poolkeeper.io/poolkeeper/pkg/apis/hive/v1"
	"poolkeeper.io/poolkeeper/pkg/hub"
	"poolkeeper.io/poolkeeper/pkg/model"
	"poolkeeper.io/poolkeeper/pkg/plan"
	"poolkeeper.io/poolkeeper/pkg/problem"
	"poolkeeper.io/poolkeeper/pkg/status"
	"poolkeeper.io/poolkeeper/pkg/util/order"
)

const (
	// lateReport is the longest that a routine change waits for its report while the whole fleet changes.
	lateReport = 15 * time.Second
	// statusInterval spaces the status writes that a spoke causes.
	// After a quiet time, two may follow each other at once.
	statusInterval = time.Second
	// An outage of many spokes is reported at this rate, so that the hub and the workers stay free for the others.
	outageReportsPerSecond = 40
	maxOutageReportWait    = time.Minute
)

// urgency says what a status may wait for.
type urgency int

const (
	// immediate is for an obstacle on the hub, and for what only the status would keep over a restart.
	immediate urgency = iota
	// spaced waits only for statusInterval, as the next two do too.
	spaced
	// outage waits behind the reports of other spokes that were lost.
	outage
	// routine is that of a sound pool, and gives way to a change of the whole fleet.
	routine
)

func urgencyOf(stored hivev1.MachinePoolStatus, f status.Findings, made []model.Change) urgency {
	synced := model.ReportedIn(stored).Synced
	switch {
	case slices.ContainsFunc(made, func(c model.Change) bool { return c.Verb != model.Update }),
		!equality.Semantic.DeepEqual(f.Ownership, plan.OwnershipIn(stored)):
		return immediate
	case len(made) > 0 && problem.Any(f.Plan.Warnings, problem.NotChecked):
		return immediate // The next pass lacks that warning, as the change is made by then.
	case len(f.Failures)+len(f.Plan.Problems) > 0, synced != corev1.ConditionTrue && synced != "":
		return spaced
	default:
		return routine
	}
}

// statusDue decides when a status is written. A time that is not after now means at once.
func (r *Runner) statusDue(m *Memory, pool *hivev1.MachinePool, end ending, differs bool, now time.Time) time.Time {
	switch key := client.ObjectKeyFromObject(pool); end.urgency {
	case immediate:
		return now
	case outage:
		if model.ReportedIn(pool.Status).Reachable != corev1.ConditionTrue {
			break
		}
		if m.outageReportAt.IsZero() {
			m.outageReportAt = r.backlog.nextOutageReport(now)
		}
		if now.Before(m.outageReportAt) {
			return m.outageReportAt
		}
	case routine:
		if end.wrote && !r.mayReportPromptly() {
			r.backlog.add(key, r.Requeue)
			m.reportAt = order.Earliest(m.reportAt, now.Add(lateReport))
		}
		if r.backlog.holds(key) && now.Before(m.reportAt) {
			return m.reportAt
		}
		m.reportAt = time.Time{}
	case spaced:
	}
	if !differs || !hub.SameIntent(pool.ObjectMeta, m.reportedFor) { // The status of an edit is never spaced.
		return now
	}
	return m.nextStatusAt
}

// mayReportPromptly counts the refused reports too, so that none is let through while changes outrun the rate.
func (r *Runner) mayReportPromptly() bool {
	allowed := r.PromptReports.Allow()
	if !allowed && r.PromptReports.Tokens() > 0 {
		r.PromptReports.Reserve()
	}
	return allowed
}

func (m *Memory) noteStatusWrite(of *hivev1.MachinePool, now time.Time) {
	m.reportedFor = of.ObjectMeta
	m.nextStatusAt = order.Earliest(order.Latest(m.nextStatusAt.Add(statusInterval), now), now.Add(statusInterval))
}

// reportBacklog knows the pools whose reports wait while the whole fleet changes. It is safe for concurrent use.
type reportBacklog struct {
	mu      sync.Mutex
	waiting map[types.NamespacedName]bool
	lull    *time.Timer
	outages *rate.Limiter
}

// add puts a pool's report off. Once none has been added for statusInterval, they are all queued.
func (r *reportBacklog) add(pool types.NamespacedName, requeue func(types.NamespacedName)) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.waiting == nil {
		r.waiting = map[types.NamespacedName]bool{}
	}
	r.waiting[pool] = true
	if r.lull != nil {
		r.lull.Stop()
	}
	r.lull = time.AfterFunc(statusInterval, func() {
		r.mu.Lock()
		waited := r.waiting
		r.waiting = nil
		r.mu.Unlock()
		for pool := range waited {
			requeue(pool)
		}
	})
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
