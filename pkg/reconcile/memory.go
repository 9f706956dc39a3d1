package reconcile

import (
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	hivev1 "poolkeeper.io/poolkeeper/pkg/apis/hive/v1"
	"poolkeeper.io/poolkeeper/pkg/apply"
	"poolkeeper.io/poolkeeper/pkg/health"
	"poolkeeper.io/poolkeeper/pkg/lookup"
	"poolkeeper.io/poolkeeper/pkg/plan"
	"poolkeeper.io/poolkeeper/pkg/problem"
	"poolkeeper.io/poolkeeper/pkg/rollout"
	"poolkeeper.io/poolkeeper/pkg/util/order"
)

// Memory is what one pool's passes hand on. The zero value is that after a restart; losing it costs time, never safety.
type Memory struct {
	// Lookups says how fresh the cloud's answers have to be.
	Lookups lookup.Schedule

	uid types.UID
	// written is the pool as our last write or read of the hub found it, until the hub's cache has caught up.
	written *hivev1.MachinePool
	// terminating is true once the hub has said that the pool goes with its namespace or a CRD.
	terminating bool
	// replaces is true if the pool had a surge in the last pass, if only the policy's.
	replaces bool
	// editedAt is when the pool was first seen with this generation.
	generation int64
	editedAt   time.Time
	// launchingSince is since when each of those sets lacks Machines.
	launchingSince map[setSize]time.Time
	// pendingSince is since when the layout lacks an answer, and overtakenSince since when each plan has been dropped.
	pendingSince, overtakenSince time.Time

	writes apply.Memory
	// unsaved is an ownership record that the status may lack, and keepOwnershipUntil is when it may shrink.
	unsaved            plan.Ownership
	keepOwnershipUntil time.Time

	// settled is nil unless Resume may go by the last pass.
	settled *settledPass

	health    health.Memory
	machines  *MachineCounts
	announced map[problem.Problem]bool
	// statusRefusal is why the hub refused the last status, if it did.
	statusRefusal string
	// reportAt is when a routine status that was put off is due, and outageReportAt when that of an outage is.
	reportAt, outageReportAt time.Time
	// nextStatusAt is the earliest for a write that the spoke causes, and reportedFor the pool at the last write.
	nextStatusAt time.Time
	reportedFor  metav1.ObjectMeta
}

// MachineCounts are a pool's Machines, as its Ready and UpToDate conditions count them.
type MachineCounts struct {
	Wanted, Ready int
	// Outdated is nil if the Machines could not be compared with the pool.
	Outdated *int
	// ByCause counts those that are to be replaced.
	ByCause map[rollout.Cause]int
}

// Machines returns the latest counts, or nil if the spoke is not seen. They are never changed afterwards.
func (m *Memory) Machines() *MachineCounts { return m.machines }

// Newest picks between the cached pool and our own last write. A new pool of the same name starts afresh.
func (m *Memory) Newest(cached *hivev1.MachinePool) *hivev1.MachinePool {
	if m.uid != cached.UID {
		*m = Memory{uid: cached.UID}
	}
	if m.written != nil && order.OlderVersion(cached.ResourceVersion, m.written.ResourceVersion) {
		return m.written
	}
	m.written = nil
	return cached
}

// withUnsaved returns the pool with the ownership record that a failed status write would have stored.
func (m *Memory) withUnsaved(p *hivev1.MachinePool) *hivev1.MachinePool {
	copied := *p
	m.unsaved.Union(plan.OwnershipIn(p.Status)).StoreIn(&copied.Status)
	return &copied
}
