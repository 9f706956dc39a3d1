package model

import (
	"maps"
	"slices"
	"strings"

	"poolkeeper.io/poolkeeper/pkg/util/order"
)

// Snapshot is one spoke at one moment. Its maps are keyed by name.
type Snapshot struct {
	Sets        map[string]*MachineSet
	Machines    Machines
	Nodes       map[string]*Node
	Autoscalers map[string]*Autoscaler
	// HealthChecks may be empty unless the pool has annotations.AutoRepair, or one of its sets annotations.HealthCheck.
	HealthChecks map[string]*HealthCheck

	// LacksClusterAutoscaler is true only when the ClusterAutoscaler is known to be absent.
	LacksClusterAutoscaler bool
	// AwaitsClusterAutoscaler is true until the spoke has answered whether it has one.
	AwaitsClusterAutoscaler bool
	// Rules leaves out those in dry run or being deleted.
	// AwaitsRules is true until the spoke has been asked and has answered.
	Rules       map[string]*Rule
	AwaitsRules bool
	// ClusterAPISets holds the MachineSets of Cluster API in name order, without the twins of those in Sets.
	// The controller asks for them only before a set is created, so they are no ground for any other decision.
	// AwaitsClusterAPISets is true while the spoke has been asked and has not answered.
	ClusterAPISets       []ClusterAPISet
	AwaitsClusterAPISets bool
	// Unreadable says why MachineAutoscalers, ClusterAutoscalers, rules or Cluster API's sets could not be listed.
	Unreadable map[Kind]string
	// Undecodable holds the objects that are missing from the maps because they cannot be decoded, by kind and name.
	Undecodable []Undecodable
}

// KindClusterAPISet is only read. On the spoke its kind is MachineSet too.
const KindClusterAPISet Kind = "ClusterAPIMachineSet"

// ClusterAPISet is a MachineSet of Cluster API, which makes Machines that the Machine API does not show.
type ClusterAPISet struct {
	// Pool is the value of its pool label, if it has one.
	Name, Pool      string
	ResourceVersion string
}

func (*ClusterAPISet) Kind() Kind { return KindClusterAPISet }

func (s *ClusterAPISet) Metadata() Meta {
	return Meta{Name: s.Name, ResourceVersion: s.ResourceVersion}
}

func (s *ClusterAPISet) WithMetadata(m Meta) Object {
	return &ClusterAPISet{Name: m.Name, Pool: s.Pool, ResourceVersion: m.ResourceVersion}
}

func (*ClusterAPISet) fields() fields { return nil }

// Undecodable is what the metadata tells of an object whose rest cannot be decoded.
type Undecodable struct {
	Kind Kind
	Name string
	// Pool is the value of its pool label, and Set the MachineSet of a Machine or an autoscaler. Either may be empty.
	Pool, Set string
	// Why names the field.
	Why string
}

// SetsOf returns the sets that a pool owns, in name order, without those being deleted.
func (s Snapshot) SetsOf(pool string) []*MachineSet {
	return Select(s.Sets, func(set *MachineSet) bool { return set.Pool() == pool && pool != "" && !set.Deleting })
}

// MachinesOf returns a set's Machines, in name order, without those being deleted.
func (s Snapshot) MachinesOf(set string) []*Machine {
	return s.Machines.Select(func(m *Machine) bool { return m.Set == set && !m.Deleting })
}

// MachineSpecs returns the providerSpecs of the Machines that fit, in the order of their names.
func (s Snapshot) MachineSpecs(fits func(*Machine) bool) []ProviderSpec {
	return order.Map(s.Machines.Select(fits), func(m *Machine) ProviderSpec { return m.ProviderSpec })
}

// IsReady tells whether a Machine has a Node that is Ready and not gated.
func (s Snapshot) IsReady(m *Machine) bool {
	node := s.Nodes[m.Node]
	return node != nil && node.Ready && !m.Failed() && len(node.Gates()) == 0
}

// ReleasedFrom returns the Machines that are out of a set, in name order, without those being deleted.
func (s Snapshot) ReleasedFrom(set *MachineSet) []*Machine {
	pool := set.Pool()
	return s.Machines.Select(
		func(m *Machine) bool { return m.ReleasedBy(pool) && m.Released.Set == set.Name && !m.Deleting })
}

// WithReleased returns a set's Machines, and then those that are out of it.
func (s Snapshot) WithReleased(set *MachineSet) []*Machine {
	return append(s.MachinesOf(set.Name), s.ReleasedFrom(set)...)
}

// IsInterrupted tells whether the cloud is taking back the Machine's spot instance.
func (s Snapshot) IsInterrupted(m *Machine) bool {
	node := s.Nodes[m.Node]
	return node != nil && node.Terminating
}

// CountReady counts those of the Machines that are ready.
func (s Snapshot) CountReady(machines ...*Machine) (ready int32) {
	for _, m := range machines {
		if s.IsReady(m) {
			ready++
		}
	}
	return ready
}

// After returns the snapshot as the changes leave it.
func (s Snapshot) After(changes []Change) Snapshot {
	if len(changes) == 0 {
		return s
	}
	s.Sets = changed(s.Sets, changes)
	s.Machines = s.Machines.after(changes)
	s.Nodes = changed(s.Nodes, changes)
	s.Autoscalers = changed(s.Autoscalers, changes)
	s.HealthChecks = changed(s.HealthChecks, changes)
	if slices.ContainsFunc(changes, func(c Change) bool { return c.Object().Kind() == KindClusterAutoscaler }) {
		s.LacksClusterAutoscaler = false
	}
	return s
}

func changed[T Object](objects map[string]T, changes []Change) map[string]T {
	if !slices.ContainsFunc(changes, func(c Change) bool { _, is := c.Object().(T); return is }) {
		return objects
	}
	result := make(map[string]T, len(objects))
	maps.Copy(result, objects)
	for _, change := range changes {
		switch object, ok := change.Object().(T); {
		case !ok:
		case change.Verb == Delete:
			delete(result, object.Metadata().Name)
		default:
			result[object.Metadata().Name] = object
		}
	}
	return result
}

// Select returns the objects that fit, in name order.
func Select[T Object](objects map[string]T, fits func(T) bool) []T {
	var selected []T
	for _, object := range objects {
		if fits(object) {
			selected = append(selected, object)
		}
	}
	slices.SortFunc(selected, func(a, b T) int { return strings.Compare(a.Metadata().Name, b.Metadata().Name) })
	return selected
}
