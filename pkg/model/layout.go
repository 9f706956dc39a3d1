package model

import (
	"encoding/json"

	"github.com/tidwall/gjson"

	"poolkeeper.io/poolkeeper/pkg/annotations"
	"poolkeeper.io/poolkeeper/pkg/problem"
)

// Site is a place for machines.
type Site struct {
	// Zone is the failure domain. It is empty only when it is not known.
	Zone string
	// Subnet is an ID on platforms that match by subnet, and else empty.
	Subnet string
	// FoundBy tells people how the site was determined.
	FoundBy string
	// Annotations are annotations that a set there should carry. An empty value removes one.
	Annotations map[string]string
	// Problem is set when the site could not be determined.
	Problem *problem.Problem
}

// Location is where a set is.
type Location struct {
	Site
	// UsualName is true when the set is named as the pool would name one there.
	UsualName bool
	// StaleLabel is true when the set's subnet label was written for another reference.
	StaleLabel bool
	// Unused is true for an empty set that could launch nothing. It stays, and takes no share.
	Unused bool
}

// Placement is where one set should be.
type Placement struct {
	Site
	// Name is for a set that has to be created.
	Name string
	// Move returns what takes an existing providerSpec to this subnet. It may be nil.
	Move func() Fields
	// Within is a wider zone by whose name this one can be avoided too, if there is one.
	Within string
	// KeepsShare has the replicas spread as while the zone was left alone, so that getting its set resizes no other.
	KeepsShare bool
	// Lost is true when the pool has had a set of this Name, which its status is to remember until the set is back.
	Lost bool
}

// Generator makes providerSpecs. Its methods are pure.
type Generator interface {
	// Role is the machine role of a new set.
	Role() string
	// New returns the providerSpec of a new set.
	New(Placement) (Applied, error)
	// Apply gives a providerSpec what the pool states, and takes back the earlier Fields that it no longer does.
	Apply(spec ProviderSpec, zone string, earlier annotations.StatedRecord) (Applied, error)
	Traits(ProviderSpec) Traits
}

// Applied is a providerSpec that has what its pool states.
type Applied struct {
	// Spec is the very same text as before if nothing had to change.
	Spec ProviderSpec
	// Stated names the optional fields that the pool states.
	// Differing names those, stated or dropped, that were changed.
	Stated, Differing []string
	// Displaced holds the values that fields which are stated for the first time have taken the place of.
	Displaced map[string]json.RawMessage
}

// Traits is what the spoke's other controllers go by in a providerSpec. What a platform cannot tell is empty.
type Traits struct {
	// Size changes whenever the CPUs, memory or GPUs do.
	Size  string
	Image string
	// Architecture is spelled as in the label kubernetes.io/arch.
	Architecture string
}

// Architectures.
const (
	AMD64 = "amd64"
	ARM64 = "arm64"
	S390X = "s390x"
)

// Layout is a platform's answer to where a pool's sets are and where they should be.
type Layout struct {
	// Placements has one entry for each wanted zone, in the order in which replicas are spread.
	Placements []Placement
	// Locations covers the pool's own sets and those that it might adopt, by name.
	Locations map[string]Location
	// MachineSubnets holds the subnets of Machines that name theirs otherwise than their set does.
	MachineSubnets map[string]string
	// Generator is nil when the platform cannot make or compare providerSpecs.
	Generator Generator
	// Preflight, if set, judges a providerSpec before a set gets it. Current is empty for a new set. It never waits.
	Preflight func(at Placement, current, proposed ProviderSpec) Preflight

	// InPlace names the providerSpec's fields that the spoke carries to a running instance.
	InPlace []string
	// InstanceType is zero on a platform without fallback types.
	InstanceType InstanceType

	// Zones is the value for the pool's annotations.Zones, or empty to leave that as it is.
	Zones string
	// Exclusive is true when the pool's own list gives the zones, so that sets elsewhere are not wanted.
	Exclusive bool
	// Doubt is true when the placements are only a guess at the zones.
	Doubt bool
	// Pending is true when the doubt will end with an answer that is on its way.
	Pending bool
	// NoScaleFromZero is true when the platform's autoscaler needs a machine in every set.
	NoScaleFromZero bool

	Problems, Warnings []*problem.Problem
}

// Preflight is a platform's verdict on one providerSpec. With a Problem, or while Pending, the set does not get it.
type Preflight struct {
	Problem  *problem.Problem
	Pending  bool
	Warnings []*problem.Problem
	// Note is added to the reason for the change: where the spec's values came from.
	Note string
	// Annotations go on the set in the same write as the spec.
	Annotations map[string]string
}

// InstanceType names the providerSpec's field that a fallback changes, and the pool's own value for it.
type InstanceType struct {
	Field, Wanted string
	// Spot returns the fields that make a providerSpec ask for spot instances. One that does not has none.
	Spot func(ProviderSpec) Fields
}

// Of returns the type in a providerSpec. Anything but a string is no type.
func (t InstanceType) Of(spec ProviderSpec) string {
	if !gjson.Valid(string(spec)) {
		return ""
	}
	return gjson.Get(string(spec), t.Field).Str
}
