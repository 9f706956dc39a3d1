package plan

import (
	"slices"

	"poolkeeper.io/poolkeeper/pkg/annotations"
	"poolkeeper.io/poolkeeper/pkg/model"
	"poolkeeper.io/poolkeeper/pkg/rollout"
)

// differences returns what a providerSpec would need: replace only a new Machine can have, and patch a running one.
// Every fallback type counts as the pool's own, and what cannot be read needs nothing.
func (p *planner) differences(
	spec model.ProviderSpec, zone string, dropped annotations.StatedRecord,
) (replace, patch model.Fields) {
	if len(p.options.FallbackTypes) > 0 && slices.Contains(p.options.FallbackTypes, p.typeOf(spec)) {
		spec = p.withType(spec, p.layout.InstanceType.Wanted)
	}
	applied, err := p.layout.Generator.Apply(spec, zone, dropped)
	if err != nil || applied.Spec == spec {
		return nil, nil
	}
	replace, patch = spec.PatchTo(applied.Spec), model.Fields{}
	for _, field := range p.layout.InPlace {
		if value, differs := replace[field]; differs {
			patch[field] = value
			delete(replace, field)
		}
	}
	return replace, patch
}

// compareMachines finds the zone's Machines that have drifted, released ones included.
func (p *planner) compareMachines(z *shapedZone, dropped annotations.StatedRecord) {
	type needed struct{ replace, patch model.Fields }
	known := map[model.ProviderSpec]needed{}
	if len(dropped.Fields) == 0 && len(p.options.FallbackTypes) == 0 {
		known[z.spec] = needed{} // The template has just been found to need nothing.
	}
	z.drifted, z.patched = map[*model.Machine]model.Fields{}, map[*model.Machine]model.ProviderSpec{}
	for _, m := range p.Spoke.WithReleased(z.set) {
		needs, compared := known[m.ProviderSpec]
		if !compared {
			needs.replace, needs.patch = p.differences(p.asSpot(m.ProviderSpec, z.spec), z.Zone, dropped)
			known[m.ProviderSpec] = needs
		}
		if m.Node != "" && p.listsOnDemand() && !p.isSpot(m.ProviderSpec) {
			z.onDemand = append(z.onDemand, m)
		}
		if len(needs.replace) > 0 || p.isInOtherSubnet(m, *z) {
			z.drifted[m] = needs.replace
		}
		if spec, err := m.ProviderSpec.With(needs.patch); err == nil && spec != m.ProviderSpec {
			z.patched[m] = spec
		}
	}
}

func (p *planner) isInOtherSubnet(m *model.Machine, z shapedZone) bool {
	subnet, own := p.layout.MachineSubnets[m.Name]
	if !own {
		subnet = p.layout.Locations[z.set.Name].Subnet
	}
	return subnet != "" && z.Subnet != "" && subnet != z.Subnet && !z.held()
}

// unlocated is empty while the whole layout is in doubt, which other conditions tell.
func (p *planner) unlocated(z shapedZone) (names []string) {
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
func (p *planner) patchesMachines() bool {
	return p.options.SyncMachines || (p.policy.Surge != nil && !p.policy.Implied)
}

// drift adds up what the zones say of their sets and Machines.
func (p *planner) drift(zones []budgetedZone, report rollout.Report) *Drift {
	if p.layout.Generator == nil {
		return nil
	}
	drift := &Drift{Report: report}
	for _, z := range zones {
		if z.difference != "" {
			drift.Differences = append(drift.Differences, z.difference)
		}
		drift.Unlocated = append(drift.Unlocated, p.unlocated(*z.shapedZone)...)
		drift.Unsynced = append(drift.Unsynced, p.unsynced(*z.shapedZone)...)
	}
	return drift
}
