package plan

import (
	"maps"
	"slices"

	"poolkeeper.io/poolkeeper/pkg/annotations"
	"poolkeeper.io/poolkeeper/pkg/model"
	"poolkeeper.io/poolkeeper/pkg/rollout"
)

// departure is how a Machine's providerSpec departs from the pool.
type departure struct {
	// replace is what only a new Machine can cure, and patch what can be written to a running one.
	replace, patch model.Fields
}

// departureOf counts every fallback type as the pool's own. What cannot be read does not depart.
func (p planner) departureOf(spec model.ProviderSpec, zone string, dropped annotations.StatedRecord) departure {
	if len(p.options.FallbackTypes) > 0 && slices.Contains(p.options.FallbackTypes, p.typeOf(spec)) {
		spec = p.withType(spec, p.layout.InstanceType.Wanted)
	}
	applied, err := p.layout.Generator.Apply(spec, zone, dropped)
	if err != nil || applied.Spec == spec {
		return departure{}
	}
	differences := spec.PatchTo(applied.Spec)
	d := departure{replace: maps.Clone(differences), patch: maps.Clone(differences)}
	maps.DeleteFunc(d.replace, func(field string, _ any) bool { return slices.Contains(p.layout.InPlace, field) })
	maps.DeleteFunc(d.patch, func(field string, _ any) bool { return !slices.Contains(p.layout.InPlace, field) })
	return d
}

// compareMachines finds the zone's Machines that have drifted, released ones included.
func (p planner) compareMachines(z *shapedZone, dropped annotations.StatedRecord) {
	departures := map[model.ProviderSpec]departure{}
	z.drifted, z.patched = map[*model.Machine]model.Fields{}, map[*model.Machine]model.ProviderSpec{}
	for _, m := range p.Spoke.WithReleased(z.set) {
		d, known := departures[m.ProviderSpec]
		if !known {
			d = p.departureOf(m.ProviderSpec, z.Zone, dropped)
			departures[m.ProviderSpec] = d
		}
		if len(d.replace) > 0 || p.isInOtherSubnet(m, *z) {
			z.drifted[m] = d.replace
		}
		if spec, err := m.ProviderSpec.With(d.patch); err == nil && spec != m.ProviderSpec {
			z.patched[m] = spec
		}
	}
}

func (p planner) isInOtherSubnet(m *model.Machine, z shapedZone) bool {
	subnet, own := p.layout.MachineSubnets[m.Name]
	if !own {
		subnet = p.layout.Locations[z.set.Name].Subnet
	}
	return subnet != "" && z.Subnet != "" && subnet != z.Subnet && !z.held()
}

// unlocated is empty while the whole layout is in doubt, which other conditions tell.
func (p planner) unlocated(z shapedZone) (names []string) {
	if z.set == nil || z.held() || z.Subnet == "" || p.layout.inDoubt() || len(p.layout.MachineSubnets) == 0 {
		return nil
	}
	for _, m := range p.Spoke.WithReleased(z.set) {
		if subnet, own := p.layout.MachineSubnets[m.Name]; own && subnet == "" && m.ProviderSpec != "" {
			names = append(names, m.Name)
		}
	}
	return names
}

// patchesMachines tells whether the pool lets running Machines be written to.
func (p planner) patchesMachines() bool { return p.options.SyncMachines || p.policy.Surge != nil }

// drift adds up what the zones say of their sets and Machines.
func (p planner) drift(zones []budgetedZone, report rollout.Report) *Drift {
	if p.layout.Generator == nil {
		return nil
	}
	drift := &Drift{Report: report}
	for _, z := range zones {
		if z.difference != "" {
			drift.Differences = append(drift.Differences, z.difference)
		}
		drift.Unlocated = append(drift.Unlocated, p.unlocated(z.shapedZone)...)
	}
	return drift
}
