package aws

import (
	"cmp"
	"regexp"
	"slices"

	"poolkeeper.io/poolkeeper/pkg/model"
	"poolkeeper.io/poolkeeper/pkg/problem"
	"poolkeeper.io/poolkeeper/pkg/providers/aws/subnet"
)

// The Arm families are a1, those with a g after the generation, as in m7g and im4gn, and those with NVIDIA's Grace.
var armType = regexp.MustCompile(`^((a1|[a-z]+\d+g[a-z]*)[.-]|[a-z0-9]+-gb\d+\.)`)

// typeArchitecture goes by the type's name only where EC2 does not tell.
func (a *advisor) typeArchitecture(instanceType string) string {
	switch answer, _ := a.ask(subnet.AboutType(instanceType)); {
	case answer.Architecture != "":
		return answer.Architecture
	case armType.MatchString(instanceType):
		return subnet.ARM
	}
	return subnet.X86
}

// imageArchitecture is empty if nothing tells. A Machine that has booted the image is proof, and spares a call.
// A set that merely names it comes last, since the set may be broken; of sets that disagree, the hoped-for one counts.
func (a *advisor) imageArchitecture(id, hopedFor string) string {
	booted := a.booted()
	if i := slices.IndexFunc(booted, func(c *providerConfig) bool { return imageOf(c) == id }); i >= 0 {
		return a.typeArchitecture(booted[i].InstanceType)
	}
	if answer, _ := a.ask(subnet.AboutImage(id)); answer.Architecture != "" {
		return answer.Architecture
	}
	var architecture string
	for _, set := range model.Select(a.Spoke.Sets, func(set *model.MachineSet) bool {
		config := a.config(set.ProviderSpec)
		return config != nil && imageOf(config) == id &&
			!slices.ContainsFunc(a.Spoke.MachinesOf(set.Name), (*model.Machine).Failed)
	}) {
		if architecture != hopedFor {
			architecture = a.typeArchitecture(a.config(set.ProviderSpec).InstanceType)
		}
	}
	return architecture
}

// imageFor finds an image of an architecture. If there is none, its value is empty, and the sentence says why.
func (a *advisor) imageFor(architecture string) (image inherited, whyNone string) {
	own, workers, others := a.sources()
	for _, from := range []struct {
		name    string
		configs []*providerConfig
	}{
		{own.name, a.configsOf(own)}, {workers.name, a.configsOf(workers)}, {others.name, a.configsOf(others)},
		{"the masters", a.masters()},
	} {
		fitting := slices.DeleteFunc(from.configs,
			func(c *providerConfig) bool { return a.typeArchitecture(c.InstanceType) != architecture })
		for _, id := range commonestFirst(fitting, imageOf) {
			if cmp.Or(a.imageArchitecture(id, architecture), architecture) == architecture {
				return inherited{id, from.name}, ""
			}
		}
	}
	if !a.sure() {
		return inherited{}, "" // The spoke is not asked on a guess.
	}
	return a.bootImage(architecture)
}

// imageChoice is the image that goes with the pool's instance type.
type imageChoice struct {
	// inherited is empty when a set keeps its image, or when there is a mismatch.
	inherited

	mismatch *problem.Problem
}

// chooseImage is for a pool that pins none. Current is nil for a new set.
func (a *advisor) chooseImage(current *providerConfig) imageChoice {
	wanted := a.typeArchitecture(a.spec.InstanceType)
	if current != nil {
		has := a.typeArchitecture(current.InstanceType)
		if id := imageOf(current); id != "" {
			has = cmp.Or(a.imageArchitecture(id, has), has)
		}
		if has == wanted {
			return imageChoice{}
		}
	}
	image, whyNone := a.imageFor(wanted)
	if image.value != "" {
		return imageChoice{inherited: image}
	}
	return imageChoice{mismatch: problem.New(problem.ArchitectureMismatch,
		"Instance type %.80s is %s, and no set or master has an image of that architecture. %s",
		a.spec.InstanceType, wanted, whyNone).
		Fix("Choose a type of the cluster's architecture, or set the pool's amiID to an image for " +
			wanted + " that can join this release.")}
}

// anyImage returns an image that the cluster uses, of whatever architecture, or nothing.
func (s *builder) anyImage() string {
	own, workers, others := s.sources()
	for _, config := range slices.Concat(s.configsOf(own), s.configsOf(workers), s.configsOf(others), s.masters()) {
		if id := imageOf(config); id != "" {
			return id
		}
	}
	return ""
}
