// Package wake decides which pools a change on a spoke wakes. It is outside pkg so that the simulation,
// which fails on a lost wake, runs the same rule as the controller.
package wake

import (
	"strings"

	"poolkeeper.io/poolkeeper/pkg/model"
)

// Pool is what is known of a pool that could be woken. Name is its spec.name.
type Pool struct {
	InfraID, Name string
	Autoscales    bool
}

// Objects returns a spoke's objects of one kind by name, as the change has left them.
type Objects func(model.Kind) map[string]model.Object

// Concerns tells whether a change can alter the pool's plan or its health. Before or after may be nil.
func Concerns(spoke Objects, before, after model.Object, p Pool) bool {
	prefix := p.InfraID + "-" + p.Name
	for _, object := range []model.Object{before, after} {
		var concerned bool
		switch o := object.(type) {
		case *model.MachineSet:
			// Other sets matter by holding one of the pool's names, or as its model.
			concerned = o.Pool() == p.Name ||
				(changesPlace(before, after) && (o.IsLinuxWorker() || strings.HasPrefix(o.Name, prefix)))
		case *model.Machine:
			concerned = spoke.poolOfMachine(o) == p.Name || (o.IsControlPlane() && before == nil) ||
				(o.Deleting && strings.HasPrefix(o.Set, prefix)) // Its drain can outlast its set.
		case *model.Node:
			concerned = spoke.poolOfNode(o.Name) == p.Name
		case *model.Autoscaler:
			concerned = o.Pool() == p.Name || spoke.poolOf(o.Target) == p.Name ||
				strings.HasPrefix(o.Target, prefix) || strings.HasPrefix(o.Name, prefix)
		case *model.ClusterAutoscaler:
			concerned = p.Autoscales
		case *model.ClusterAPISet:
			concerned = true // They seldom change, and a usual name may be a shortened one.
		}
		if concerned {
			return true
		}
	}
	return false
}

// changesPlace tells whether a set's change is about more than its size and marks.
func changesPlace(was, is model.Object) bool {
	before, existed := was.(*model.MachineSet)
	after, exists := is.(*model.MachineSet)
	return !existed || !exists || before.Pool() != after.Pool() || before.ProviderSpec != after.ProviderSpec ||
		before.ClusterAPI != after.ClusterAPI || before.Deleting != after.Deleting
}

func (spoke Objects) poolOf(setName string) string {
	if set, ok := spoke(model.KindMachineSet)[setName].(*model.MachineSet); ok {
		return set.Pool()
	}
	return ""
}

func (spoke Objects) poolOfNode(name string) string {
	for _, object := range spoke(model.KindMachine) {
		if machine := object.(*model.Machine); machine.Node == name && !machine.Deleting {
			return spoke.poolOfMachine(machine)
		}
	}
	return ""
}

func (spoke Objects) poolOfMachine(m *model.Machine) string {
	if m.Released != nil && m.Set == "" {
		return m.Released.Pool
	}
	return spoke.poolOf(m.Set)
}
