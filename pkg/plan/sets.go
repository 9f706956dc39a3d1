package plan

import (
	"cmp"
	"fmt"
	"maps"
	"strconv"

	"poolkeeper.io/poolkeeper/pkg/pool"
)

// shape works out each set's providerSpec. A zone for which there can be none is left alone from here on.
func (p *planner) shape(slots []*slot) {
	if p.layout.Generator != nil {
		p.plan.Currency = &Currency{}
	}
	for _, s := range slots {
		var err error
		switch s.verb {
		case "":
		case pool.Create:
			s.want, err = p.newSet(s)
		default:
			s.want, err = p.reshape(s)
		}
		if err != nil {
			p.report(pool.Problemf(pool.GenerationFailed, "The MachineSet for %s cannot be generated: %v.", s.Zone, err))
			s.verb, s.moved = "", false
		}
	}
}

func (p *planner) newSet(s *slot) (*pool.MachineSet, error) {
	spec, err := p.layout.Generator.New(s.Placement)
	role := p.layout.Generator.Role()
	return &pool.MachineSet{
		Meta:   pool.Meta{Name: s.Name},
		Labels: map[string]string{pool.LabelCluster: p.InfraID()},
		Marks: pool.Marks{MachineLabels: map[string]string{
			pool.LabelCluster: p.InfraID(), pool.LabelMachineSet: s.Name, pool.LabelRole: role, pool.LabelType: role,
		}},
		ProviderSpec: spec,
	}, err
}

// reshape merges the pool's fields into a set's providerSpec if the pool says so, and else notes where they differ.
func (p *planner) reshape(s *slot) (*pool.MachineSet, error) {
	want := *s.set
	if p.layout.Generator == nil {
		return &want, nil
	}
	differences, err := p.layout.Generator.Differences(want.ProviderSpec, s.Zone)
	if err != nil {
		return nil, err
	}
	merged, err := want.ProviderSpec.With(differences)
	if err != nil {
		return nil, err
	}
	if len(differences) > 0 && !p.options.Override {
		p.plan.Currency.Differences = append(p.plan.Currency.Differences,
			fmt.Sprintf("MachineSet %s would need: %s.", want.Name, want.ProviderSpec.Diff(merged)))
		return &want, nil
	}
	if s.moved {
		if merged, err = merged.With(s.Move); err != nil {
			return nil, err
		}
	}
	want.ProviderSpec = merged
	s.outdated = p.outdatedMachines(s)
	return &want, nil
}

// keepInStep proposes the changes for one wanted zone.
func (p *planner) keepInStep(s *slot) {
	if s.leftAlone() {
		if s.set != nil && s.set.Pool() == p.Pool.Spec.Name {
			// In doubt, and among clones, only the status remembers which set is the zone's.
			p.leave(s.set, Held, p.InStatus(s.set) && (p.layout.Doubt || s.cloned))
		}
		return
	}
	location := pool.Location{Site: s.Site}
	if s.set != nil && !s.moved {
		location = p.layout.Locations[s.set.Name]
	}
	want := located(s.want, location)
	want.Labels[pool.LabelPool], want.Labels[pool.LabelManaged] = p.Pool.Spec.Name, "true"
	want.Marks = p.marked(want.Marks)
	want.Replicas = s.size + s.surge
	delete(want.Annotations, pool.AnnotationSurge)
	if s.surge > 0 {
		want.Annotations[pool.AnnotationSurge] = strconv.Itoa(int(s.surge))
	}

	change := pool.Change{Verb: s.verb, After: want, Stage: pool.StageSets, Serves: want.Name, Why: p.why(s, want)}
	if s.set != nil {
		change.Before = s.set
		p.keepMachines(s)
	}
	p.propose(change)
	p.plan.Sets = append(p.plan.Sets, Set{Name: want.Name, Site: location.Site, Role: Paired, InStatus: true, Bounds: s.bounds})
}

// why gives the weightiest reason for a change to a set.
func (p *planner) why(s *slot, want *pool.MachineSet) string {
	switch {
	case s.verb == pool.Create:
		return "the pool has no set in " + s.Zone
	case s.verb == pool.Adopt:
		return "it has the pool's usual name, no owner, and is in " + cmp.Or(s.Subnet, s.Zone)
	case s.moved:
		return "the pool lists another subnet in " + s.Zone + " and overrides the platform"
	case want.ProviderSpec != s.set.ProviderSpec:
		return "the pool describes another machine and overrides the platform"
	case s.size != s.set.Size() && s.bounds != nil:
		return "its size is outside its autoscaling bounds"
	case s.size != s.set.Size():
		return "this is the set's share of the pool's replicas"
	case s.surge > s.set.Surge():
		return "replacements for outdated Machines start first"
	case s.surge < s.set.Surge():
		return "the rollout's extra Machines are no longer needed"
	case !sameMarks(want.Marks, s.set.Marks):
		return whyMarks
	default:
		return whyLocated
	}
}

const whyLocated = "the set records its pool and its place"

// located returns a copy of the set that records where it is.
func located(set *pool.MachineSet, location pool.Location) *pool.MachineSet {
	want := editable(set)
	if location.Subnet != "" {
		want.Labels[pool.LabelSubnet] = location.Subnet
	} else if location.StaleLabel {
		delete(want.Labels, pool.LabelSubnet)
	}
	for key, value := range location.Notes {
		if want.Annotations[key] = value; value == "" {
			delete(want.Annotations, key)
		}
	}
	return want
}

func editable(set *pool.MachineSet) *pool.MachineSet {
	want := *set
	want.Labels, want.Annotations = map[string]string{}, map[string]string{}
	maps.Copy(want.Labels, set.Labels)
	maps.Copy(want.Annotations, set.Annotations)
	return &want
}

// leave lists an owned set that is not kept in step. It still records its subnet, which saves the next look-up.
func (p *planner) leave(set *pool.MachineSet, role Role, inStatus bool) {
	location := p.layout.Locations[set.Name]
	p.plan.Sets = append(p.plan.Sets, Set{Name: set.Name, Site: location.Site, Role: role, InStatus: inStatus})
	if p.managedElsewhere(set) == nil {
		p.propose(pool.Change{
			Verb: pool.Update, Before: set, After: located(set, location), Stage: pool.StageSets, Serves: set.Name, Why: whyLocated,
		})
	}
}
