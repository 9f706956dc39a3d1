package plan

import (
	"slices"

	"poolkeeper.io/poolkeeper/pkg/annotations"
	"poolkeeper.io/poolkeeper/pkg/model"
)

// A spot pool's last fallback can be its own type without spot. It takes the place of a type's name.

func (p *planner) listsOnDemand() bool {
	return slices.Contains(p.options.FallbackTypes, annotations.OnDemand)
}

func (p *planner) spotFields(spec model.ProviderSpec) model.Fields {
	if p.layout.InstanceType.Spot == nil {
		return nil
	}
	return p.layout.InstanceType.Spot(spec)
}

func (p *planner) isSpot(spec model.ProviderSpec) bool { return len(p.spotFields(spec)) > 0 }

// choiceOf is the entry of the fallback's list that a providerSpec stands for.
func (p *planner) choiceOf(spec model.ProviderSpec) string {
	if p.listsOnDemand() && !p.isSpot(spec) {
		return annotations.OnDemand
	}
	return p.typeOf(spec)
}

// withChoice returns a set's own providerSpec as that entry has it.
func (p *planner) withChoice(own model.ProviderSpec, choice string) model.ProviderSpec {
	if choice != annotations.OnDemand {
		return p.withType(own, choice)
	}
	removed := model.Fields{}
	for name := range p.spotFields(own) {
		removed[name] = nil
	}
	spec, _ := own.With(removed) // It has just been read.
	return spec
}

// asSpot lets an on-demand Machine pass for one of its set's own providerSpec, if the pool may fall back on such.
func (p *planner) asSpot(spec, own model.ProviderSpec) model.ProviderSpec {
	if p.listsOnDemand() && !p.isSpot(spec) {
		spec, _ = spec.With(p.spotFields(own)) // What cannot be read stays as it is.
	}
	return spec
}
