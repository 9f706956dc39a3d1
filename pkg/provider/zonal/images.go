package zonal

import (
	"cmp"
	"slices"

	"poolkeeper.io/poolkeeper/pkg/model"
	"poolkeeper.io/poolkeeper/pkg/problem"
	"poolkeeper.io/poolkeeper/pkg/provider/pin"
	"poolkeeper.io/poolkeeper/pkg/provider/providerspec"
	"poolkeeper.io/poolkeeper/pkg/provider/stated"
)

// Images is a Base that tells which boot images suit which sizes, from their names and from what the cluster runs.
type Images[F, T any] struct {
	Base[F, T]
	// Size and Image read a providerSpec.
	Size, Image func(*T) string
	// OfSize and OfName return the architecture that a size's or an image's name shows.
	OfSize, OfName func(string) string
	// Remedy says how to pin another image.
	Remedy string
	// Pinned is spelled as Image returns it, and PinnedBy names the pool's fields for it.
	Pinned   pin.Image
	PinnedBy string
}

// architecture is that of the size that has booted the image, else the one in its name,
// else that of a set that uses it.
func (i Images[F, T]) architecture(image string) string {
	usedBy := func(texts []model.ProviderSpec) string {
		return decodeAll[T](texts, i.kind).Where(func(spec *T) bool { return i.Image(spec) == image }).
			First(func(spec *T) string { return i.OfSize(i.Size(spec)) })
	}
	hasNode := func(m *model.Machine) bool { return m.Node != "" }
	booted := i.Spoke.MachineSpecs(func(m *model.Machine) bool { return hasNode(m) || m.IsControlPlane() })
	if known := cmp.Or(usedBy(booted), i.OfName(image)); known != "" {
		return known
	}
	workers, _ := i.workers()
	others := model.Select(i.Spoke.Sets, func(*model.MachineSet) bool { return true })
	// A set whose Machines never joined may be the very mistake that is being corrected.
	return usedBy(templates(slices.DeleteFunc(slices.Concat(workers, others), func(set *model.MachineSet) bool {
		machines := i.Spoke.MachinesOf(set.Name)
		return len(machines) > 0 && !slices.ContainsFunc(machines, hasNode)
	})))
}

func (i Images[F, T]) suits(image, size string) bool {
	want := i.OfSize(size)
	return want == "" || cmp.Or(i.architecture(image), want) == want
}

// ImageFor returns the first source whose image suits a size, else the first that has one at all, else nil.
func (i Images[F, T]) ImageFor(size string) *T {
	sources := i.Sources()
	all := slices.Concat(sources.Own, sources.Workers, sources.Running, sources.Masters).
		Where(func(spec *T) bool { return i.Image(spec) != "" })
	if len(all) == 0 {
		return nil
	}
	return all[max(0, slices.IndexFunc(all, func(spec *T) bool { return i.suits(i.Image(spec), size) }))]
}

// ReplacementImage returns the source of the image that a set needs for a change to another architecture,
// or nil if it keeps its own.
func (i Images[F, T]) ReplacementImage(original model.ProviderSpec, size string) *T {
	have, err := providerspec.Decode[T](original)
	if err != nil || i.OfSize(i.Size(have)) == i.OfSize(size) || i.suits(i.Image(have), size) {
		return nil
	}
	if source := i.ImageFor(size); source != nil && i.suits(i.Image(source), size) {
		return source
	}
	return nil
}

// PinGivesWay tells whether a set's patch has to leave the pinned image out,
// because CheckImage would refuse it and the rest with it.
func (i Images[F, T]) PinGivesWay(e *stated.Editor) bool {
	if i.Pinned == "" || !e.Edited() {
		return false
	}
	set := i.setIn(e.Zone)
	return i.Pinned.Exhausted(set) && set.ProviderSpec == e.Original
}

// Traits implements stated.Platform.
func (i Images[F, T]) Traits(spec model.ProviderSpec) model.Traits {
	have, err := providerspec.Decode[T](spec)
	if err != nil {
		return model.Traits{}
	}
	return model.Traits{Size: i.Size(have), Image: i.Image(have), Architecture: i.OfSize(i.Size(have))}
}

// CheckImage refuses a providerSpec whose image cannot boot on its size,
// and a pinned image that the spoke keeps replacing.
func (i Images[F, T]) CheckImage(at model.Placement, current, proposed model.ProviderSpec) model.Preflight {
	want, _ := providerspec.Decode[T](proposed) // A spec that cannot be read is never proposed.
	have, _ := providerspec.Decode[T](current)  // A new set has none.
	switch set := i.setIn(at.Zone); {
	case want == nil:
		return model.Preflight{}
	case !i.suits(i.Image(want), i.Size(want)):
		return model.Preflight{Problem: problem.New(problem.ArchitectureMismatch,
			"The MachineSet for %s would boot the %s image %s on %s, which is %s.",
			at.Zone, i.architecture(i.Image(want)), i.Image(want), i.Size(want), i.OfSize(i.Size(want))).Fix(i.Remedy)}
	case i.Pinned == "" || have == nil || i.Image(have) == i.Image(want):
		return model.Preflight{}
	case i.Pinned.Exhausted(set):
		return model.Preflight{Problem: i.Pinned.Replaced(set, i.PinnedBy)}
	default:
		return model.Preflight{Annotations: i.Pinned.Count(set)}
	}
}
