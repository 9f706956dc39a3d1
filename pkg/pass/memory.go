package pass

import (
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/types"

	hivev1 "poolkeeper.io/poolkeeper/pkg/apis/hive/v1"
	"poolkeeper.io/poolkeeper/pkg/health"
	"poolkeeper.io/poolkeeper/pkg/internal/backoff"
	"poolkeeper.io/poolkeeper/pkg/internal/order"
	"poolkeeper.io/poolkeeper/pkg/plan"
	"poolkeeper.io/poolkeeper/pkg/platform/aws"
	"poolkeeper.io/poolkeeper/pkg/pool"
)

// Memory is what one pool's passes hand on. The zero value is that after a restart; losing it costs time, never safety.
type Memory struct {
	uid types.UID
	// written is the pool as our last write left it, until the hub's cache has caught up.
	written *hivev1.MachinePool
	// unsaved is an ownership record that the status may lack, and settled when it may shrink.
	unsaved plan.Ownership
	settled time.Time
	// reportAt is when a status that gives way to other pools' writes is due, or zero.
	reportAt time.Time

	// places is the pool's zones and subnets, and oldestAnswer the time from which EC2's answers will do for them.
	places                          []string
	oldestAnswer                    time.Time
	checkInterval                   time.Duration
	pendingSince, cloudTroubleSince time.Time

	failedPasses, stalePasses int
	repairs                   repairs
	announced                 map[pool.Problem]bool
	health                    health.Memory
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

const (
	// checkInterval is about how often a moved tag is looked for.
	checkInterval = time.Hour
	// While a subnet is in the way, EC2 is asked more often, so that its cure is noticed.
	minTroubleInterval, maxTroubleInterval = 5 * time.Second, 5 * time.Minute
	// sharedAnswer lets pools that arrive together use each other's look-ups.
	sharedAnswer = time.Second
	// sharedAtStart does the same for those that were waiting, which a large fleet's start takes in any order.
	sharedAtStart = 5 * time.Minute
)

// freshness asks for new answers when the pool is new or lists other places, and never merely to scale.
func (m *Memory) freshness(p *hivev1.MachinePool, now time.Time) aws.Freshness {
	places := slices.Concat(p.Spec.Platform.Zones(), p.Spec.Platform.Subnets())
	slices.Sort(places)
	if first := m.oldestAnswer.IsZero(); first || !slices.Equal(places, m.places) {
		m.places, m.oldestAnswer, m.cloudTroubleSince = places, now.Add(-sharedAnswer), time.Time{}
		m.checkInterval = backoff.Jitter(checkInterval)
		if first {
			m.oldestAnswer = order.Earliest(m.oldestAnswer, order.Latest(p.CreationTimestamp.Time, now.Add(-sharedAtStart)))
		}
	}
	fresh := aws.Freshness{NotBefore: m.oldestAnswer, MaxAge: m.checkInterval}
	if !m.cloudTroubleSince.IsZero() {
		fresh.MaxAge = min(max(now.Sub(m.cloudTroubleSince)/4, minTroubleInterval), maxTroubleInterval)
	}
	return fresh
}

// noteCloudTrouble tells whether a problem has just begun that a change in AWS could cure.
func (m *Memory) noteCloudTrouble(problems []*pool.Problem, now time.Time) bool {
	switch {
	case !hasReason(problems, pool.SubnetsNotFound, pool.MoreThanOneSubnetForZone, pool.NoSubnetForAvailabilityZone,
		pool.SubnetMismatch, pool.NameConflict):
		m.cloudTroubleSince = time.Time{}
	case m.cloudTroubleSince.IsZero():
		m.cloudTroubleSince = now
		return true
	}
	return false
}

func hasReason(problems []*pool.Problem, reasons ...pool.Reason) bool {
	return slices.ContainsFunc(problems, func(p *pool.Problem) bool { return slices.Contains(reasons, p.Reason) })
}
