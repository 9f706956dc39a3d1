package plan

import (
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"poolkeeper.io/poolkeeper/pkg/model"
	"poolkeeper.io/poolkeeper/pkg/util/order"
)

const (
	capacityPrefix = "capacity.cluster-autoscaler.kubernetes.io/"
	// annotationCapacityLabels lists a set's Node labels, with commas between them. The spoke picks the set's boot
	// image by the architecture in it, and never corrects that.
	annotationCapacityLabels = capacityPrefix + "labels"
	// labelOSStream tells the spoke which operating system a set boots.
	// Without it, the set gets the default one's image.
	labelOSStream = "machineconfiguration.openshift.io/osstream"
)

// sizeAnnotations tell the autoscaler how large a set's Nodes are. The spoke writes them anew once they are gone.
func sizeAnnotations() []string {
	return []string{
		capacityPrefix + "cpu", capacityPrefix + "memory", capacityPrefix + "gpu-count", capacityPrefix + "gpu-type",
		"machine.openshift.io/vCPU", "machine.openshift.io/memoryMb", "machine.openshift.io/GPU",
	}
}

// followTraits keeps what the spoke's other controllers know of a set in step with its providerSpec.
// The set is nil if it is new.
func (p *planner) followTraits(want, set *model.MachineSet) {
	labelled := architectureIn(want.Annotations[annotationCapacityLabels])
	reshaped := set == nil || set.ProviderSpec != want.ProviderSpec
	if p.layout.Generator == nil || (!reshaped && labelled == "") {
		return
	}
	is := p.layout.Generator.Traits(want.ProviderSpec)
	was := is
	if set == nil {
		was = model.Traits{}
	} else if reshaped {
		was = p.layout.Generator.Traits(set.ProviderSpec)
	}
	if is.Size != was.Size {
		maps.DeleteFunc(want.Annotations, func(key, _ string) bool { return slices.Contains(sizeAnnotations(), key) })
	}
	if is.Architecture != "" && is.Architecture != labelled &&
		(is.Size != was.Size || p.isSurely(set, is.Architecture)) {
		want.Annotations[annotationCapacityLabels] = withArchitecture(want.Annotations[annotationCapacityLabels],
			is.Architecture)
	}
	if is.Image == was.Image && set != nil {
		return
	}
	if lender := p.lenderOf(is.Image, set == nil); lender != nil {
		copyLabel(want.Labels, lender.Labels, labelOSStream)
		copyLabel(want.MachineLabels, lender.MachineLabels, labelOSStream)
	}
}

// isSurely is for correcting a label that has gone stale. A type whose name tells nothing passes for amd64,
// so that needs a Node to confirm it.
func (p *planner) isSurely(set *model.MachineSet, architecture string) bool {
	return set == nil || architecture != model.AMD64 ||
		slices.ContainsFunc(p.Spoke.MachinesOf(set.Name), func(m *model.Machine) bool {
			node := p.Spoke.Nodes[m.Node]
			return node != nil && node.NodeLabels[corev1.LabelArchStable] == architecture
		})
}

// lenderOf returns a set that boots the image, the pool's own or the workers' first. For a new set, failing that,
// any set of theirs will do, since a cluster's pools boot one operating system unless someone has said otherwise.
func (p *planner) lenderOf(image string, isNew bool) *model.MachineSet {
	boots := func(set *model.MachineSet) bool {
		return image != "" && p.layout.Generator.Traits(set.ProviderSpec).Image == image
	}
	isWorkers := func(set *model.MachineSet) bool {
		return set.Pool() == model.RoleWorker ||
			(set.Pool() == "" && strings.HasPrefix(set.Name, p.InfraID()+"-"+model.RoleWorker))
	}
	lenders := model.Select(p.Spoke.Sets, func(set *model.MachineSet) bool {
		return boots(set) || (isNew && (p.owns(set) || isWorkers(set)))
	})
	for _, first := range []func(*model.MachineSet) bool{isWorkers, p.owns, boots} {
		slices.SortStableFunc(lenders, func(a, b *model.MachineSet) int { return order.TrueFirst(first(a), first(b)) })
	}
	if len(lenders) == 0 {
		return nil
	}
	return lenders[0]
}

func copyLabel(to, from map[string]string, key string) {
	if value, has := from[key]; has {
		to[key] = value
	}
}

func architectureIn(labels string) string {
	for pair := range strings.SplitSeq(labels, ",") {
		if value, ok := strings.CutPrefix(strings.TrimSpace(pair), corev1.LabelArchStable+"="); ok {
			return value
		}
	}
	return ""
}

func withArchitecture(labels, architecture string) string {
	others := slices.DeleteFunc(strings.Split(labels, ","), func(pair string) bool {
		return strings.TrimSpace(pair) == "" || architectureIn(pair) != ""
	})
	return strings.Join(slices.Insert(others, 0, corev1.LabelArchStable+"="+architecture), ",")
}
