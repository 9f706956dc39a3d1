package mirror

import (
	"maps"
	"slices"
	"unique"

	"poolkeeper.io/poolkeeper/pkg/model"
)

// maxCandidates keeps the search for a like object from growing with the spoke. Maps give them in random order.
const maxCandidates = 64

// share makes an object that is about to be kept use the maps, lists and text of one that is kept already.
// A set's Machines are nearly alike, and so are its Nodes.
func (c *Collection) share(object model.Object) {
	if shareWith(object, c.Objects[object.Metadata().Name]) {
		return
	}
	tried := 0
	for _, other := range c.Objects {
		if shareWith(object, other) {
			return
		}
		if tried++; tried == maxCandidates {
			break
		}
	}
	if machine, is := object.(*model.Machine); is { // It is the first of its set.
		machine.MachineLabels = sharedLabels(machine.MachineLabels)
	}
}

// shareWith is false, and changes nothing, unless the two have the same bulk. The other may be nil.
func shareWith(object, other model.Object) bool {
	switch o := object.(type) {
	case *model.MachineSet:
		like, is := other.(*model.MachineSet)
		if is = is && o.ProviderSpec == like.ProviderSpec; is {
			o.ProviderSpec = like.ProviderSpec
		}
		return is
	case *model.Machine:
		like, is := other.(*model.Machine)
		if is = is && o.Set == like.Set && o.ProviderSpec == like.ProviderSpec &&
			maps.Equal(o.MachineLabels, like.MachineLabels); is {
			o.Set, o.ProviderSpec, o.MachineLabels = like.Set, like.ProviderSpec, like.MachineLabels
			if maps.Equal(o.NodeLabels, like.NodeLabels) {
				o.NodeLabels = like.NodeLabels
			}
			if o.Phase == like.Phase {
				o.Phase = like.Phase
			}
		}
		return is
	case *model.Node:
		like, is := other.(*model.Node)
		if is = is && slices.Equal(o.Conditions, like.Conditions); is { // Its labels are shared as they are decoded.
			o.Conditions = like.Conditions
		}
		return is
	default:
		return true
	}
}

// Shared returns the one copy of a text that many objects have, also on other spokes.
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
