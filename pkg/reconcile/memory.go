package reconcile

import (
	"k8s.io/apimachinery/pkg/types"

	hivev1 "poolkeeper.io/poolkeeper/pkg/apis/hive/v1"
	"poolkeeper.io/poolkeeper/pkg/health"
	"poolkeeper.io/poolkeeper/pkg/lookup"
	"poolkeeper.io/poolkeeper/pkg/plan"
	"poolkeeper.io/poolkeeper/pkg/problem"
	"poolkeeper.io/poolkeeper/pkg/util/order"
)

// Memory is what one pool's passes hand on. The zero value is that after a restart; losing it costs time, never safety.
type Memory struct {
	timers

	uid types.UID
	// written is the pool as our last write or read of the hub found it, until the hub's cache has caught up.
	written *hivev1.MachinePool
	// unsaved is an ownership record that the status may lack.
	unsaved plan.Ownership
	// lookups says how fresh the cloud's answers have to be.
	lookups lookup.Schedule

	// terminating is true once the hub has said that the pool goes with its namespace or a CRD.
	terminating bool
	// statusRefusal is why the hub refused the last status, if it did.
	statusRefusal string

	retries          retries
	backgroundWrites backgroundWrites
	repairs          repairs
	announced        map[problem.Problem]bool
	health           health.Memory
	machines         *MachineCounts
}

// newest picks between the cached pool and our own last write. A new pool of the same name starts afresh.
func (m *Memory) newest(cached *hivev1.MachinePool) *hivev1.MachinePool {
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
