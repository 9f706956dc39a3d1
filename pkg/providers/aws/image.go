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
func (c *checker) typeArchitecture(instanceType string) string {
	switch answer, _ := c.ask(subnet.AboutType(instanceType)); {
	case answer.Architecture != "":
		return answer.Architecture
	case armType.MatchString(instanceType):
		return subnet.ARM
	}
	return subnet.X86
}

// imageArchitecture is empty if nothing tells. A Machine that has booted the image is proof, and spares a call.
// A set that merely names it comes last, since the set may be broken; of sets that disagree, the hoped-for one counts.
func (c *checker) imageArchitecture(id, hopedFor string) string {
	booted := c.booted()
	if i := slices.IndexFunc(booted, func(config *providerConfig) bool { return imageOf(config) == id }); i >= 0 {
		return c.typeArchitecture(booted[i].InstanceType)
	}
	if answer, _ := c.ask(subnet.AboutImage(id)); answer.Architecture != "" {
		return answer.Architecture
	}
	var architecture string
	for _, set := range model.Select(c.Spoke.Sets, func(set *model.MachineSet) bool {
		config := c.config(set.ProviderSpec)
		return config != nil && imageOf(config) == id &&
			!slices.ContainsFunc(c.Spoke.MachinesOf(set.Name), (*model.Machine).Failed)
	}) {
		if architecture != hopedFor {
			architecture = c.typeArchitecture(c.config(set.ProviderSpec).InstanceType)
		}
	}
	return architecture
}

// imageFor finds an image of an architecture. If there is none, its value is empty, and the sentence says why.
func (c *checker) imageFor(architecture string) (image inherited, whyNone string) {
	own, workers, others := c.sources()
	for _, from := range []struct {
		name    string
		configs []*providerConfig
	}{
		{own.name, c.configsOf(own)}, {workers.name, c.configsOf(workers)}, {others.name, c.configsOf(others)},
		{"the masters", c.masters()},
	} {
		fitting := slices.DeleteFunc(from.configs,
			func(config *providerConfig) bool { return c.typeArchitecture(config.InstanceType) != architecture })
		for _, id := range commonestFirst(fitting, imageOf) {
			if cmp.Or(c.imageArchitecture(id, architecture), architecture) == architecture {
				return inherited{id, from.name}, ""
			}
		}
	}
	if !c.sure() {
		return inherited{}, "" // The spoke is not asked on a guess.
	}
	return c.bootImage(architecture)
}

// imageChoice is the image that goes with the pool's instance type.
type imageChoice struct {
	// inherited is empty when a set keeps its image, or when there is a mismatch.
	inherited

	mismatch *problem.Problem
}

// chooseImage is for a pool that pins none. Current is nil for a new set.
func (c *checker) chooseImage(current *providerConfig) imageChoice {
	wanted := c.typeArchitecture(c.spec.InstanceType)
	if current != nil {
		has := c.typeArchitecture(current.InstanceType)
		if id := imageOf(current); id != "" {
			has = cmp.Or(c.imageArchitecture(id, has), has)
		}
		if has == wanted {
			return imageChoice{}
		}
	}
	image, whyNone := c.imageFor(wanted)
	if image.value != "" {
		return imageChoice{inherited: image}
	}
	return imageChoice{mismatch: problem.New(problem.ArchitectureMismatch,
		"Instance type %.80s is %s, and no set or master has an image of that architecture. %s",
		c.spec.InstanceType, wanted, whyNone).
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
