package reconcile

import (
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"poolkeeper.io/poolkeeper/pkg/annotations"
	hivev1 "poolkeeper.io/poolkeeper/pkg/apis/hive/v1"
	"poolkeeper.io/poolkeeper/pkg/model"
	"poolkeeper.io/poolkeeper/pkg/plan"
	"poolkeeper.io/poolkeeper/pkg/problem"
	"poolkeeper.io/poolkeeper/pkg/util/order"
)

const (
	// cloudWait is how long a pool waits for its cloud before it scales on a guess at its zones. Most answers
	// come sooner, and a guess that is overturned a moment later would start machines for nothing.
	cloudWait = time.Second
	// secretRetry is the wait after a Secret could not be read. One that appears or changes wakes its pools.
	secretRetry = 30 * time.Second
	// lateReport is the longest that a routine change waits for its report while the whole fleet changes.
	lateReport = 15 * time.Second
	// statusInterval spaces the status writes that a spoke causes.
	// After a quiet time, two may follow each other at once.
	statusInterval = time.Second
	// spokeCacheLag outlasts the spoke's own caches, from which a label or taint that was just removed can come back.
	spokeCacheLag = 10 * time.Second
	// machineLag is how long a Machine that its set has asked for may take to show.
	machineLag = 5 * time.Second
	// hubCacheLag is how long the hub's cache may lag before the pool says so, and the longest wait between tries.
	hubCacheLag = 5 * time.Second
)

// timers are a pool's waits. A zero time stands for none.
type timers struct {
	// pendingSince is since when the layout lacks an answer, and overtakenSince since when each plan has been dropped.
	pendingSince, overtakenSince time.Time
	// launchingSince is since when each of those sets lacks Machines.
	launchingSince map[setSize]time.Time
	// keepOwnershipUntil is when the ownership record may shrink.
	keepOwnershipUntil time.Time
	// reportAt is when a status that gives way to other pools' writes is due.
	reportAt time.Time
	// outageReportAt is when the pool may say that its spoke is lost.
	outageReportAt time.Time
	// nextStatusAt is the earliest for a write that the spoke causes, and reportedFor the pool at the last write.
	nextStatusAt time.Time
	reportedFor  metav1.ObjectMeta
}

type setSize struct {
	name     string
	replicas int32
}

// waitsUntil tells whether the time is still to come, and if so asks for a pass then.
func (p *pass) waitsUntil(t time.Time) bool {
	waits := time.Now().Before(t)
	if waits {
		p.dueAt(t)
	}
	return waits
}

// awaitsCloud tells whether to leave a plan alone until a look-up has ended, and schedules the look-ups that follow.
func (p *pass) awaitsCloud(planned plan.Plan) bool {
	m := p.memory
	// One edit of both type and size would else start Machines of the old type, a moment before the check has passed.
	growsUnchecked := planned.AwaitsPreflight &&
		len(p.pool.Status.MachineSets) > 0 && slices.ContainsFunc(planned.Changes, grows)
	if !planned.Pending && !growsUnchecked {
		m.pendingSince = time.Time{}
		p.dueAt(p.recheck(p.pool, planned, &m.lookups))
		return false
	}
	m.pendingSince = order.Earliest(m.pendingSince, time.Now())
	return len(p.pool.Status.MachineSets) == 0 || p.waitsUntil(m.pendingSince.Add(cloudWait))
}

// launching returns the value for scene.Launching. Under the policy Oldest, a running Machine goes in place of one that
// the watch has yet to show; and once the replicas are lowered, nothing tells any more that one is missing.
func (p *pass) launching(scene model.Scene) (names []string) {
	before := p.memory.launchingSince
	p.memory.launchingSince = map[setSize]time.Time{}
	for _, set := range scene.Spoke.Sets {
		if !set.OldestFirst || (set.Pool() != "" && set.Pool() != p.pool.Spec.Name) {
			continue
		}
		machines := scene.Spoke.MachinesOf(set.Name)
		if len(machines) >= int(set.Replicas) ||
			!slices.ContainsFunc(machines, func(m *model.Machine) bool { return m.Node != "" }) {
			continue
		}
		size := setSize{set.Name, set.Replicas}
		p.memory.launchingSince[size] = order.Earliest(before[size], scene.Now)
		if p.waitsUntil(p.memory.launchingSince[size].Add(machineLag)) {
			names = append(names, set.Name)
		}
	}
	return names
}

// awaitsHubCache schedules the pass after one that the hub overtook,
// and tells whether the lag is still too short to report.
func (p *pass) awaitsHubCache() bool {
	m := p.memory
	m.overtakenSince = order.Earliest(m.overtakenSince, time.Now())
	lag := time.Since(m.overtakenSince)
	p.dueIn(min(max(lag, 50*time.Millisecond), hubCacheLag))
	return lag < hubCacheLag
}

// noteWrite keeps the ownership record from shrinking while the spoke's caches could bring a label back.
func (p *pass) noteWrite() {
	if annotations.ReadOptions(p.pool.Annotations).SyncMachines {
		p.memory.keepOwnershipUntil = time.Now().Add(spokeCacheLag)
	}
}

// ownership returns the record to store, and remembers it until then.
func (p *pass) ownership(planned plan.Plan, after model.Scene, wrote bool) plan.Ownership {
	m := p.memory
	if wrote {
		p.noteWrite()
	}
	m.unsaved = planned.Ownership(after)
	if p.waitsUntil(m.keepOwnershipUntil) {
		m.unsaved = m.unsaved.Union(plan.OwnershipIn(after.Pool.Status))
	}
	return m.unsaved
}

// mustRecord tells whether a pass has learned something that only the status would keep over a restart.
func (p *pass) mustRecord(done outcome, ownership plan.Ownership) bool {
	return slices.ContainsFunc(done.made, func(c model.Change) bool { return c.Verb != model.Update }) ||
		!equality.Semantic.DeepEqual(ownership, plan.OwnershipIn(p.pool.Status))
}

// madeUncheckedChange tells whether a pass has a warning that the next will not, as the change is made by then.
func madeUncheckedChange(planned plan.Plan, done outcome) bool {
	return len(done.made) > 0 &&
		slices.ContainsFunc(planned.Warnings, func(w *problem.Problem) bool { return w.Reason == problem.NotChecked })
}

// yieldsToFleet tells whether the report of a sound pool has to wait for the end of a rush, or for lateReport.
func (p *pass) yieldsToFleet(planned plan.Plan, done outcome) bool {
	synced := hivev1.FindCondition(p.pool.Status.Conditions, model.Synced).Status
	if len(done.failures)+len(planned.Problems) > 0 || (synced != corev1.ConditionTrue && synced != "") {
		return false
	}
	m, key := p.memory, client.ObjectKeyFromObject(p.pool)
	if len(done.made) > 0 && p.PromptReports != nil && !p.PromptReports.Allow() {
		p.rush.join(key, p.Wake)
		m.reportAt = order.Earliest(m.reportAt, time.Now().Add(lateReport))
	}
	if p.rush.holds(key) && p.waitsUntil(m.reportAt) {
		return true
	}
	m.reportAt = time.Time{}
	return false
}

// awaitsOutageReport tells whether a pool whose spoke was just lost has to wait behind those of other spokes.
func (p *pass) awaitsOutageReport() bool {
	m := p.memory
	if hivev1.FindCondition(p.pool.Status.Conditions, model.ClusterReachable).Status != corev1.ConditionTrue {
		return false
	}
	if m.outageReportAt.IsZero() {
		m.outageReportAt = p.rush.nextOutageReport(time.Now())
	}
	return p.waitsUntil(m.outageReportAt)
}

// throttlesStatus tells whether a status has to wait because the last was only just written.
// That of an edit never does.
func (p *pass) throttlesStatus(next hivev1.MachinePoolStatus) bool {
	return sameIntent(p.pool.ObjectMeta, p.memory.reportedFor) && !equality.Semantic.DeepEqual(next, p.pool.Status) &&
		p.waitsUntil(p.memory.nextStatusAt)
}

func (t *timers) noteStatusWrite(of *hivev1.MachinePool, now time.Time) {
	t.reportedFor = of.ObjectMeta
	t.nextStatusAt = order.Earliest(order.Latest(t.nextStatusAt.Add(statusInterval), now), now.Add(statusInterval))
}

func (p *pass) dueAt(t time.Time) { p.again = order.Earliest(p.again, t) }

func (p *pass) dueIn(d time.Duration) { p.dueAt(time.Now().Add(d)) }
