package plan

import (
	"errors"
	"fmt"
	"maps"
	"slices"

	"poolkeeper.io/poolkeeper/pkg/annotations"
	"poolkeeper.io/poolkeeper/pkg/model"
	"poolkeeper.io/poolkeeper/pkg/problem"
)

// shapedZone is a wanted zone with the template that its set is to have.
type shapedZone struct {
	sizedZone

	spec model.ProviderSpec
	// note tells people where the spec's values came from.
	note string
	// annotations are the records of that spec. An empty value removes one.
	annotations map[string]string
	// misplaced is true when the set is to move to another subnet, but cannot yet.
	misplaced bool
	// difference is a sentence if the set departs from the pool and stays so.
	// Otherwise, drifted holds the Machines that do, with the fields that only a new one can have.
	difference string
	drifted    map[*model.Machine]model.Fields
	// patched holds the providerSpecs that would bring running Machines up to date in place.
	patched map[*model.Machine]model.ProviderSpec

	// reshaped is true when the pool, and not a fallback, changes the set's template.
	reshaped bool
	// fallback is the type in use, if it is not the set's own.
	fallback string
	// onDemand Machines have joined, and are not spot, in a pool that may fall back on such.
	onDemand []*model.Machine
	// stuck Machines are deleted, so that the set tries again.
	stuck []*model.Machine
}

// shape works out each set's providerSpec. A zone for which there can be none is left alone from here on.
func (p *planner) shape(sized []sizedZone, found *problem.Findings) (zones []shapedZone, awaitsPreflight bool) {
	zones = slices.Grow(zones, len(sized))
	for _, z := range sized {
		next, verdict := p.shapeZone(z)
		found.Report(verdict.Problem)
		for _, warning := range verdict.Warnings {
			if !slices.ContainsFunc(found.Warnings, func(given *problem.Problem) bool { return *given == *warning }) {
				found.Warn(warning)
			}
		}
		zones, awaitsPreflight = append(zones, next), awaitsPreflight || verdict.Pending
	}
	return zones, awaitsPreflight
}

func (p *planner) shapeZone(sized sizedZone) (shapedZone, model.Preflight) {
	z := shapedZone{sizedZone: sized}
	if z.set != nil {
		z.spec = p.ownSpec(z.set)
	}
	if p.layout.Generator == nil || (z.held() && !p.owns(z.set)) {
		return z, model.Preflight{}
	}

	applied, err := p.propose(z)
	proposed := applied.Spec
	if err != nil && z.held() {
		return z, model.Preflight{}
	} else if err != nil {
		z.action = hold
		return z, model.Preflight{Problem: generationProblem(z.Zone, err)}
	}

	var verdict model.Preflight
	if proposed != z.spec && (z.action == create || z.action == move || (p.options.Override && !z.held())) {
		withheld := p.withholds(z.action)
		if !withheld {
			verdict = p.preflight(z.Placement, z.spec, proposed)
		}
		switch {
		case !withheld && verdict.Problem == nil && !verdict.Pending:
			z.spec, z.note = proposed, verdict.Note
		case z.action == create:
			z.action = hold
		case z.action == move:
			z.action, z.misplaced = update, true // It still scales, where it is.
		}
	}
	record := p.statedRecord(z, applied)
	z.annotations = map[string]string{annotations.Stated: annotations.Encode(record)}
	maps.Copy(z.annotations, verdict.Annotations)
	switch {
	case z.set == nil:
	case proposed != z.spec:
		z.difference = fmt.Sprintf("MachineSet %s would need: %s.", z.set.Name, z.spec.Diff(proposed))
	default:
		p.compareMachines(&z, record.OfMachines())
	}
	return z, verdict
}

// propose returns the providerSpec that the pool describes for a zone.
// It is the very same text if the set has it already.
func (p *planner) propose(z shapedZone) (model.Applied, error) {
	if z.action == create {
		return p.layout.Generator.New(z.Placement)
	}
	applied, err := p.layout.Generator.Apply(z.spec, z.Zone, z.set.Stated())
	if err == nil && z.action == move && z.Move != nil {
		applied.Spec, err = applied.Spec.With(z.Move())
	}
	return applied, err
}

// preflight judges a providerSpec before a set gets it. A braked pool keeps every template that exists.
func (p *planner) preflight(at model.Placement, current, proposed model.ProviderSpec) model.Preflight {
	switch {
	case p.braked() && current != "":
		return model.Preflight{Problem: p.badAnnotations[0]}
	case p.layout.Preflight != nil:
		return p.layout.Preflight(at, current, proposed)
	default:
		return model.Preflight{}
	}
}

func generationProblem(zone string, err error) *problem.Problem {
	if fault, ok := errors.AsType[*problem.Problem](err); ok {
		return fault
	}
	return problem.New(problem.GenerationFailed, "The MachineSet for %s cannot be generated: %v.", zone, err)
}
