package mirror

import (
	"strings"

	"poolkeeper.io/poolkeeper/pkg/model"
)

// Pool is what is known of a pool that could be woken. Name is its spec.name.
type Pool struct {
	InfraID, Name          string
	Autoscales, ReadsRules bool
}

// Concerns tells whether an event that the Mirror has taken in can alter the pool's plan or its health.
func (m Mirror) Concerns(e Event, p Pool) bool {
	prefix := p.InfraID + "-" + p.Name
	for _, object := range []model.Object{e.Before, e.After} {
		var concerned bool
		switch o := object.(type) {
		case *model.MachineSet:
			// Other sets matter by holding one of the pool's names, or as its model.
			concerned = o.Pool() == p.Name ||
				(changesPlace(e.Before, e.After) && (o.IsLinuxWorker() || strings.HasPrefix(o.Name, prefix)))
		case *model.Machine:
			concerned = m.poolOfMachine(o) == p.Name || (o.IsControlPlane() && e.Before == nil) ||
				(o.Deleting && strings.HasPrefix(o.Set, prefix)) // Its drain can outlast its set.
		case *model.Node:
			concerned = m.poolOfNode(o.Name) == p.Name
		case *model.Autoscaler:
			concerned = o.Pool() == p.Name || m.poolOf(o.Target) == p.Name ||
				strings.HasPrefix(o.Target, prefix) || strings.HasPrefix(o.Name, prefix)
		case *model.HealthCheck:
			concerned = o.Pool() == p.Name || strings.HasPrefix(o.Name, prefix)
		case *model.ClusterAutoscaler:
			concerned = p.Autoscales
		case *model.Rule:
			concerned = p.ReadsRules
		case *Undecodable:
			concerned = true // Too little is known of it to rule a pool out.
		case *model.ClusterAPISet:
			concerned = true // They seldom change, and a usual name may be a shortened one.
		}
		if concerned {
			return true
		}
	}
	return false
}

// changesPlace tells whether a set's change is about more than its size, labels and taints.
func changesPlace(was, is model.Object) bool {
	before, existed := was.(*model.MachineSet)
	after, exists := is.(*model.MachineSet)
	return !existed || !exists || before.Pool() != after.Pool() || before.ProviderSpec != after.ProviderSpec ||
		before.ClusterAPI != after.ClusterAPI || before.Deleting != after.Deleting
}

func (m Mirror) poolOf(setName string) string {
	if set, ok := m[model.KindMachineSet].Objects[setName].(*model.MachineSet); ok {
		return set.Pool()
	}
	return ""
}

func (m Mirror) poolOfNode(node string) string {
	machines := m[model.KindMachine]
	for _, name := range machines.byNode[node] {
		if machine := machines.Objects[name].(*model.Machine); !machine.Deleting {
			return m.poolOfMachine(machine)
		}
	}
	return ""
}

func (m Mirror) poolOfMachine(machine *model.Machine) string {
	if machine.Released != nil && machine.Set == "" {
		return machine.Released.Pool
	}
	return m.poolOf(machine.Set)
}
