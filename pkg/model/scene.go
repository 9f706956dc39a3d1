package model

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/types"

	"poolkeeper.io/poolkeeper/pkg/annotations"
	hivev1 "poolkeeper.io/poolkeeper/pkg/apis/hive/v1"
	"poolkeeper.io/poolkeeper/pkg/util/order"
)

// Scene is what a pass has observed: a pool, its installed cluster, and that cluster's objects.
type Scene struct {
	Pool    *hivev1.MachinePool
	Cluster *hivev1.ClusterDeployment
	Spoke   Snapshot
	// OtherOwners holds the values of annotations.Owner, on sets with this pool's label, that name another pool
	// which exists on this hub and whose ClusterDeployment has this infraID.
	OtherOwners []string
	// WorkerPool is the cluster's pool "worker", if there is one and this pool has yet to get a set.
	WorkerPool *hivev1.MachinePool
	// Siblings are the cluster's other pools, and Edited is when this one's spec last changed or its deletion began.
	// A command has neither, and shows where a shrink ends.
	Siblings []*hivev1.MachinePool
	Edited   time.Time
	// Launching names the sets that must not shrink just yet, because Machines of theirs may only be late in showing.
	Launching []string

	// Now is when it was observed. The rest are the controller's settings.
	Now                time.Time
	RegistrationGrace  time.Duration
	ProtectLastWorkers bool
	Turn               Turn
}

// Grace is how long one of the pool's Machines may take to join, or to drain.
func (s Scene) Grace() time.Duration {
	return cmp.Or(annotations.ReadOptions(s.Pool.Annotations).Grace, s.RegistrationGrace)
}

// Draining returns the pool's Machines that are being deleted, in name order. They can outlive their set.
func (s Scene) Draining() []*Machine {
	return s.Spoke.Machines.Select(func(m *Machine) bool {
		if !m.Deleting {
			return false
		}
		if m.Released != nil && m.Set == "" {
			return m.ReleasedBy(s.Pool.Spec.Name)
		}
		if set := s.Spoke.Sets[m.Set]; set != nil {
			return set.Pool() == s.Pool.Spec.Name
		}
		return s.isUsualName(m.Set)
	})
}

// isUsualName tells the sets of the pool "gpu" from those of "gpu-large", as long as that has one.
func (s Scene) isUsualName(set string) bool {
	for _, other := range s.Spoke.Sets {
		if len(other.Pool()) > len(s.Pool.Spec.Name) && strings.HasPrefix(set+"-", s.InfraID()+"-"+other.Pool()+"-") {
			return false
		}
	}
	return strings.HasPrefix(set+"-", s.NamePrefix()+"-")
}

// InfraID starts the names of the cluster's resources.
func (s Scene) InfraID() string { return s.Cluster.Spec.ClusterMetadata.InfraID }

// NamePrefix starts the usual name of each of the pool's sets.
func (s Scene) NamePrefix() string { return s.InfraID() + "-" + s.Pool.Spec.Name }

// Owned returns the pool's sets, in name order, without those being deleted.
func (s Scene) Owned() []*MachineSet { return s.Spoke.SetsOf(s.Pool.Spec.Name) }

// HasOtherOwner tells whether the set, which may be nil, is that of a pool in OtherOwners.
func (s Scene) HasOtherOwner(set *MachineSet) bool {
	return set != nil && slices.Contains(s.OtherOwners, set.Annotations[annotations.Owner])
}

// Released returns the pool's Machines that are out of their sets, in name order, without those being deleted.
func (s Scene) Released() []*Machine {
	return s.Spoke.Machines.Select(func(m *Machine) bool { return m.ReleasedBy(s.Pool.Spec.Name) && !m.Deleting })
}

// Believable returns a stored time, or zero if it is further ahead than any clock's error explains.
func (s Scene) Believable(stored time.Time) time.Time {
	if stored.After(s.Now.Add(5 * time.Minute)) {
		return time.Time{}
	}
	return stored
}

// Stamp is the present time as records hold it.
func (s Scene) Stamp() time.Time { return s.Now.UTC().Truncate(time.Second) }

// InStatus tells whether an earlier pass paired the set with the pool.
func (s Scene) InStatus(set *MachineSet) bool {
	return slices.ContainsFunc(s.Pool.Status.MachineSets,
		func(m hivev1.MachineSetStatus) bool { return m.Name == set.Name })
}

// Original picks the set to use among clones: the one in status, else one with a usual name, else the oldest.
// It returns nil for no sets.
func (s Scene) Original(sets []*MachineSet, locations map[string]Location) *MachineSet {
	if len(sets) == 0 {
		return nil
	}
	return slices.MinFunc(sets, func(a, b *MachineSet) int {
		return cmp.Or(
			order.TrueFirst(s.InStatus(a), s.InStatus(b)),
			order.TrueFirst(locations[a.Name].UsualName, locations[b.Name].UsualName),
			a.Created.Compare(b.Created),
			cmp.Compare(len(a.Name), len(b.Name)),
			cmp.Compare(a.Name, b.Name))
	})
}

// Secrets returns the data of a Secret on the hub, as strings, which a cache and a connection can share.
// The text of its error is for users, and names the Secret.
type Secrets func(context.Context, types.NamespacedName) (map[string]string, error)
