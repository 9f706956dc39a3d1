// Package stated makes and changes providerSpecs for every platform. A pool controls the fields that it states:
// what it omits stays as it is, and a new set has that from its siblings. The package is pure.
package stated

import (
	"errors"

	"github.com/tidwall/gjson"

	"poolkeeper.io/poolkeeper/pkg/annotations"
	"poolkeeper.io/poolkeeper/pkg/model"
)

// Platform is what one platform knows of a pool's machines.
type Platform interface {
	// Read fails for a providerSpec that is not of the platform's type.
	Read(model.ProviderSpec) error
	// Skeleton returns what a new set has from the cluster's facts and the installer's conventions.
	Skeleton(model.Placement) (model.ProviderSpec, error)
	// Inheritance says what a new set in the zone takes from which siblings.
	Inheritance(zone string) []Inheritance
	// State writes the pool's fields. It starts no look-up.
	State(*Editor)
	// Adjust changes what cannot stay as it is with those fields, such as an image of another architecture.
	Adjust(*Editor)
	Traits(model.ProviderSpec) model.Traits
}

// Inheritance is values that come from the same siblings.
type Inheritance struct {
	From   Siblings
	Values []Inherited
}

// Generator implements model.Generator.
type Generator struct {
	// Name is the platform's field under spec.platform.
	Name        string
	MachineRole string
	Scene       model.Scene
	Platform    Platform
	// Workers is the platform for the scene's WorkerPool, or nil. Only its State is used.
	Workers Platform
	Patch   Patch
}

// Role implements model.Generator.
func (g Generator) Role() string { return g.MachineRole }

// Traits implements model.Generator.
func (g Generator) Traits(spec model.ProviderSpec) model.Traits { return g.Platform.Traits(spec) }

// New implements model.Generator.
func (g Generator) New(at model.Placement) (model.Applied, error) {
	skeleton, err := g.Platform.Skeleton(at)
	if err != nil {
		return model.Applied{}, err
	}
	e := &Editor{Zone: at.Zone, spec: string(skeleton)}
	for _, inheritance := range g.Platform.Inheritance(at.Zone) {
		if err := g.inherit(e, inheritance.From, inheritance.Values); err != nil {
			return model.Applied{}, err
		}
	}
	return g.finish(e)
}

// Apply implements model.Generator.
func (g Generator) Apply(
	spec model.ProviderSpec, zone string, earlier annotations.StatedRecord,
) (model.Applied, error) {
	if err := g.Platform.Read(spec); err != nil {
		return model.Applied{}, err
	}
	if !gjson.Parse(string(spec)).IsObject() {
		return model.Applied{}, errors.New("its providerSpec is no object")
	}
	applied, err := g.finish(&Editor{Zone: zone, Original: spec, spec: string(spec), earlier: earlier})
	if spec.Diff(applied.Spec) == "" { // One edit may have undone another.
		applied.Spec, applied.Differing, applied.Displaced = spec, nil, nil
	}
	return applied, err
}

func (g Generator) finish(e *Editor) (model.Applied, error) {
	g.Platform.State(e)
	g.Platform.Adjust(e)
	g.Patch.state(e)
	return model.Applied{Spec: e.Spec(), Stated: e.stated, Differing: e.differing, Displaced: e.displaced}, e.err
}
