// Package wake decides which pools a change on a spoke wakes. It is outside pkg so that the simulation,
// which fails on a lost wake, runs the same rule as the controller.
package wake

import (
	"strings"

	"poolkeeper.io/poolkeeper/pkg/pool"
)

// Pool is what is known of a pool that could be woken. Name is its spec.name.
type Pool struct {
	InfraID, Name string
	Autoscales    bool
}

// Objects returns a spoke's objects of one kind by name, as the change has left them.
type Objects func(pool.Kind) map[string]pool.Object

// Concerns tells whether a change can alter the pool's plan or its health. Before or after may be nil.
func Concerns(spoke Objects, before, after pool.Object, p Pool) bool {
	prefix := p.InfraID + "-" + p.Name
	for _, object := range []pool.Object{before, after} {
		var concerned bool
		switch o := object.(type) {
		case *pool.MachineSet:
			// Other sets matter by holding one of the pool's names, or as its model.
			concerned = o.Pool() == p.Name || (changesPlace(before, after) && (o.IsLinuxWorker() || strings.HasPrefix(o.Name, prefix)))
		case *pool.Machine:
			concerned = spoke.poolOfMachine(o) == p.Name || (o.IsControlPlane() && before == nil) ||
				(o.Deleting && strings.HasPrefix(o.Set, prefix)) // Its drain can outlast its set.
		case *pool.Node:
			concerned = spoke.poolOfNode(o.Name) == p.Name
		case *pool.Autoscaler:
			concerned = o.Pool() == p.Name || spoke.poolOf(o.Target) == p.Name ||
				strings.HasPrefix(o.Target, prefix) || strings.HasPrefix(o.Name, prefix)
		case *pool.ClusterAutoscaler:
			concerned = p.Autoscales
		case *pool.ClusterAPISet:
			concerned = true // They seldom change, and a usual name may be a shortened one.
		}
		if concerned {
			return true
		}
	}
	return false
}

// changesPlace tells whether a set's change is about more than its size and marks.
func changesPlace(was, is pool.Object) bool {
	before, existed := was.(*pool.MachineSet)
	after, exists := is.(*pool.MachineSet)
	return !existed || !exists || before.Pool() != after.Pool() || before.ProviderSpec != after.ProviderSpec ||
		before.ClusterAPI != after.ClusterAPI || before.Deleting != after.Deleting
}

func (spoke Objects) poolOf(setName string) string {
	if set, ok := spoke(pool.KindMachineSet)[setName].(*pool.MachineSet); ok {
		return set.Pool()
	}
	return ""
}

func (spoke Objects) poolOfNode(name string) string {
	for _, object := range spoke(pool.KindMachine) {
		if machine := object.(*pool.Machine); machine.Node == name && !machine.Deleting {
			return spoke.poolOfMachine(machine)
		}
	}
	return ""
}

func (spoke Objects) poolOfMachine(m *pool.Machine) string {
	if m.Released != nil && m.Set == "" {
		return m.Released.Pool
	}
	return spoke.poolOf(m.Set)
}
