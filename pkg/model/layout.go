package model

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"poolkeeper.io/poolkeeper/pkg/annotations"
	hivev1 "poolkeeper.io/poolkeeper/pkg/apis/hive/v1"
	"poolkeeper.io/poolkeeper/pkg/problem"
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
	// Launching names the sets that must not shrink just yet, because Machines of theirs may only be late in showing.
	Launching []string

	// Now is when it was observed. The rest are the controller's settings.
	Now                time.Time
	RegistrationGrace  time.Duration
	ProtectLastWorkers bool
	// LimitsRollouts is true when a rollout needs a turn.
	LimitsRollouts bool
}

// Grace is how long one of the pool's Machines may take to join, or to drain.
func (s Scene) Grace() time.Duration {
	return cmp.Or(annotations.ReadOptions(s.Pool.Annotations).Grace, s.RegistrationGrace)
}

// Draining returns the pool's Machines that are being deleted, in name order. They can outlive their set.
func (s Scene) Draining() []*Machine {
	return Select(s.Spoke.Machines, func(m *Machine) bool {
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

// Site is a place for machines.
type Site struct {
	// Zone is the failure domain. It is empty only when it is not known.
	Zone string
	// Subnet is an ID on platforms that match by subnet, and else empty.
	Subnet string
	// FoundBy tells people how the site was determined.
	FoundBy string
	// Annotations are annotations that a set there should carry. An empty value removes one.
	Annotations map[string]string
	// Problem is set when the site could not be determined.
	Problem *problem.Problem
}

// Location is where a set is.
type Location struct {
	Site
	// UsualName is true when the set is named as the pool would name one there.
	UsualName bool
	// StaleLabel is true when the set's subnet label was written for another reference.
	StaleLabel bool
	// Unused is true for an empty set that could launch nothing. It stays, and takes no share.
	Unused bool
}

// Placement is where one set should be.
type Placement struct {
	Site
	// Name is for a set that has to be created.
	Name string
	// Move takes an existing providerSpec to this subnet.
	Move Fields
	// Within is a wider zone by whose name this one can be avoided too, if there is one.
	Within string
	// KeepsShare has the replicas spread as while the zone was left alone, so that getting its set resizes no other.
	KeepsShare bool
	// Lost is true when the pool has had a set of this Name, which its status is to remember until the set is back.
	Lost bool
}

// Generator makes providerSpecs. Its methods are pure.
type Generator interface {
	// Role is the machine role of a new set.
	Role() string
	// New returns the providerSpec of a new set.
	New(Placement) (Applied, error)
	// Apply gives a providerSpec what the pool states, and removes those of the earlier fields that it no longer does.
	Apply(spec ProviderSpec, zone string, earlier []string) (Applied, error)
	Traits(ProviderSpec) Traits
}

// Layout is a platform's answer to where a pool's sets are and where they should be.
type Layout struct {
	// Placements has one entry for each wanted zone, in the order in which replicas are spread.
	Placements []Placement
	// Locations covers the pool's own sets and those that it might adopt, by name.
	Locations map[string]Location
	// MachineSubnets holds the subnets of Machines that name theirs otherwise than their set does.
	MachineSubnets map[string]string
	// Generator is nil when the platform cannot make or compare providerSpecs.
	Generator Generator
	// Preflight, if set, judges a providerSpec before a set gets it. Current is empty for a new set. It never waits.
	Preflight func(at Placement, current, proposed ProviderSpec) Preflight

	// InPlace names the providerSpec's fields that the spoke carries to a running instance.
	InPlace []string
	// InstanceType is zero on a platform without fallback types.
	InstanceType InstanceType

	// Zones is the value for the pool's annotations.Zones, or empty to leave that as it is.
	Zones string
	// Exclusive is true when the pool's own list gives the zones, so that sets elsewhere are not wanted.
	Exclusive bool
	// Doubt is true when the placements are only a guess at the zones.
	Doubt bool
	// Pending is true when the doubt will end with an answer that is on its way.
	Pending bool
	// NoScaleFromZero is true when the platform's autoscaler needs a machine in every set.
	NoScaleFromZero bool

	Problems, Warnings []*problem.Problem
}

// Preflight is a platform's verdict on one providerSpec. With a Problem, or while Pending, the set does not get it.
type Preflight struct {
	Problem  *problem.Problem
	Pending  bool
	Warnings []*problem.Problem
	// Note is added to the reason for the change: where the spec's values came from.
	Note string
	// Annotations go on the set in the same write as the spec.
	Annotations map[string]string
}

// InstanceType names the providerSpec's field that a fallback changes, and the pool's own value for it.
type InstanceType struct{ Field, Wanted string }
