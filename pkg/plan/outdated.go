package plan

import (
	"maps"
	"slices"

	"poolkeeper.io/poolkeeper/pkg/model"
)

// departure is how a Machine's providerSpec departs from the pool.
type departure struct {
	// replace is what only a new Machine can cure, and patch what can be written to a running one.
	replace, patch model.Fields
}

// departureOf counts every fallback type as the pool's own. What cannot be read does not depart.
func (p planner) departureOf(spec model.ProviderSpec, zone string, dropped []string) departure {
	if len(p.options.FallbackTypes) > 0 && slices.Contains(p.options.FallbackTypes, p.typeOf(spec)) {
		spec = p.withType(spec, p.layout.instanceType.Wanted)
	}
	applied, err := p.layout.generator.Apply(spec, zone, dropped)
	if err != nil || applied.Spec == spec {
		return departure{}
	}
	differences := spec.PatchTo(applied.Spec)
	d := departure{replace: maps.Clone(differences), patch: maps.Clone(differences)}
	maps.DeleteFunc(d.replace, func(field string, _ any) bool { return slices.Contains(p.layout.inPlace, field) })
	maps.DeleteFunc(d.patch, func(field string, _ any) bool { return !slices.Contains(p.layout.inPlace, field) })
	return d
}

// compareMachines returns the zone's Machines that have to be replaced, released ones included,
// and the providerSpecs that running ones can be given.
func (p planner) compareMachines(
	z shapedZone, dropped []string,
) (outdated []*model.Machine, patched map[*model.Machine]model.ProviderSpec) {
	departures := map[model.ProviderSpec]departure{}
	patched = map[*model.Machine]model.ProviderSpec{}
	for _, m := range slices.Concat(p.Spoke.MachinesOf(z.set.Name), p.Spoke.ReleasedFrom(z.set)) {
		d, known := departures[m.ProviderSpec]
		if !known {
			d = p.departureOf(m.ProviderSpec, z.Zone, dropped)
			departures[m.ProviderSpec] = d
		}
		if len(d.replace) > 0 || p.isInOtherSubnet(m, z) {
			outdated = append(outdated, m)
		}
		if spec, err := m.ProviderSpec.With(d.patch); err == nil && spec != m.ProviderSpec {
			patched[m] = spec
		}
	}
	return outdated, patched
}

func (p planner) isInOtherSubnet(m *model.Machine, z shapedZone) bool {
	subnet, own := p.layout.machineSubnets[m.Name]
	if !own {
		subnet = p.layout.locations[z.set.Name].Subnet
	}
	return subnet != "" && z.Subnet != "" && subnet != z.Subnet && !z.held()
}

// unlocated is empty while the whole layout is in doubt, which other conditions tell.
func (p planner) unlocated(z rollingZone) (names []string) {
	if z.set == nil || z.held() || z.Subnet == "" || p.layout.inDoubt() || len(p.layout.machineSubnets) == 0 {
		return nil
	}
	for _, m := range slices.Concat(p.Spoke.MachinesOf(z.set.Name), z.released) {
		if subnet, own := p.layout.machineSubnets[m.Name]; own && subnet == "" && m.ProviderSpec != "" {
			names = append(names, m.Name)
		}
	}
	return names
}

// patchesMachines tells whether the pool lets running Machines be written to.
func (p planner) patchesMachines() bool { return p.options.SyncMachines || p.options.RollsOut() }

// drift adds up what the zones say of their sets and Machines.
func (p planner) drift(zones []rollingZone) *Drift {
	if p.layout.generator == nil {
		return nil
	}
	drift := &Drift{}
	for _, z := range zones {
		if z.difference != "" {
			drift.Differences = append(drift.Differences, z.difference)
		}
		drift.Outdated += len(z.outdated)
		drift.Unlocated = append(drift.Unlocated, p.unlocated(z)...)
		for m := range z.patched {
			if !slices.Contains(z.outdated, m) && (!p.patchesMachines() || z.held() || m.ClusterAPI) {
				drift.Outdated++
			}
		}
	}
	return drift
}
