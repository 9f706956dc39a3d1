package mirror

import (
	"maps"
	"unique"

	"poolkeeper.io/poolkeeper/pkg/model"
)

// shareStrings makes an object that is about to be kept use one copy of the text that it has in common
// with those that arrive with it. A set's Machines and Nodes are nearly alike.
func shareStrings(object model.Object) {
	switch o := object.(type) {
	case *model.MachineSet:
		o.ProviderSpec = Shared(o.ProviderSpec)
	case *model.Machine:
		o.ProviderSpec, o.MachineLabels = Shared(o.ProviderSpec), sharedLabels(o.MachineLabels)
	case *model.Node:
		o.NodeLabels = sharedLabels(o.NodeLabels)
	}
}

// shareMachineLabels has the new Machines of each set use one map, where theirs are equal.
func shareMachineLabels(events []Event) {
	bySet := map[string]map[string]string{}
	for _, e := range events {
		if machine, is := e.After.(*model.Machine); is {
			if labels, seen := bySet[machine.Set]; seen && maps.Equal(labels, machine.MachineLabels) {
				machine.MachineLabels = labels
			}
			bySet[machine.Set] = machine.MachineLabels
		}
	}
}

// Shared returns the one copy of a text that many objects have.
func Shared[T ~string](text T) T { return unique.Make(text).Value() }

func sharedLabels(labels map[string]string) map[string]string {
	if labels == nil {
		return nil
	}
	copied := make(map[string]string, len(labels))
	for key, value := range labels {
		copied[Shared(key)] = Shared(value)
	}
	return copied
}
