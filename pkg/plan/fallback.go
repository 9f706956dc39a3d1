package plan

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"poolkeeper.io/poolkeeper/pkg/annotations"
	"poolkeeper.io/poolkeeper/pkg/model"
	"poolkeeper.io/poolkeeper/pkg/problem"
	"poolkeeper.io/poolkeeper/pkg/util/order"
)

const (
	// fallbackRetry is the wait after the last type,
	// and fallbackReturn the quiet time after which a set has its own type again.
	fallbackRetry  = 5 * time.Minute
	fallbackReturn = 30 * time.Minute
	// templateLag is how long after a change of type the spoke may still make a Machine of the type before.
	templateLag = time.Minute
)

func (p *planner) typeOf(spec model.ProviderSpec) string { return p.layout.InstanceType.Of(spec) }

// withType returns the very same text if the spec has that type already, or cannot be read.
func (p *planner) withType(spec model.ProviderSpec, name string) model.ProviderSpec {
	if name == "" || slices.Contains([]string{name, ""}, p.typeOf(spec)) {
		return spec
	}
	changed, _ := spec.With(model.Fields{p.layout.InstanceType.Field: name}) // It has just been read.
	return changed
}

// boots tells whether a type is of the architecture of a set's present one, and so of its image.
func (p *planner) boots(set *model.MachineSet, name string) bool {
	g, spec := p.layout.Generator, set.ProviderSpec
	return g == nil || name == annotations.OnDemand || g.Traits(p.withType(spec, name)).
		Architecture == g.Traits(spec).Architecture
}

// fallbackOf returns the record that explains a set's type. It is zero if none does, as after someone has set the type.
func (p *planner) fallbackOf(set *model.MachineSet) annotations.FallbackRecord {
	record := model.RecordIn[annotations.FallbackRecord](set, annotations.Fallback)
	if record.Original == "" && len(p.options.FallbackTypes) == 0 {
		return annotations.FallbackRecord{}
	}
	present, wanted := p.typeOf(set.ProviderSpec), p.layout.InstanceType.Wanted
	record.Since = cmp.Or(p.Believable(record.Since), p.Stamp())
	if record.Type == annotations.OnDemand && record.Original == present && !p.isSpot(set.ProviderSpec) {
		return record
	}
	switch {
	case record.Original != "" && cmp.Or(record.Type, present) == present && p.boots(set, record.Original):
		return record
	case present != wanted && slices.Contains(p.options.FallbackTypes, present) && p.boots(set, wanted) &&
		p.cannotLaunch(set, wanted):
		// The record is lost, or was never kept, but the Machine that the set fell back for is still there.
		return annotations.FallbackRecord{Original: wanted, Since: p.Stamp()}
	default:
		return annotations.FallbackRecord{}
	}
}

func isStuck(m *model.Machine) bool { return m.Node == "" && m.LaunchFault.IsOfType() && !m.ClusterAPI }

// cannotLaunch tells whether a Machine of the set is stuck with that type.
// A health check deletes a failed one at once, so it may show only as it goes.
func (p *planner) cannotLaunch(set *model.MachineSet, name string) bool {
	return len(p.Spoke.Machines.Select(func(m *model.Machine) bool {
		recent := m.Drain == nil || p.Now.Before(m.Drain.Since.Add(templateLag))
		return m.Set == set.Name && isStuck(m) && recent && p.choiceOf(m.ProviderSpec) == name
	})) > 0
}

// ownSpec is a set's providerSpec as it would be without a fallback. That is what the pool is compared with.
func (p *planner) ownSpec(set *model.MachineSet) model.ProviderSpec {
	record := p.fallbackOf(set)
	spec, _ := set.ProviderSpec.With(annotations.Decode[model.Fields](record.Spot)) // On an error it is as it was.
	return p.withType(spec, record.Original)
}

// withoutFallback is ownSpec for a pool that has no layout.
func (p *planner) withoutFallback(set *model.MachineSet) model.ProviderSpec {
	record := model.RecordIn[annotations.FallbackRecord](set, annotations.Fallback)
	bare := *p
	bare.layout.InstanceType.Field, bare.options.FallbackTypes = cmp.Or(record.Field, "instanceType"), nil
	return bare.ownSpec(set)
}

// fallBack gives each set the next type where its zone cannot launch the present one.
func (p *planner) fallBack(shaped []shapedZone) (zones []shapedZone, writes model.Writes) {
	zones = slices.Clone(shaped)
	for i := range zones {
		if zones[i].set != nil {
			p.fallBackIn(&zones[i], &writes)
		}
	}
	return zones, writes
}

func (p *planner) fallBackIn(z *shapedZone, writes *model.Writes) {
	own, wanted := p.ownSpec(z.set), z.spec
	if z.reshaped = wanted != own; !z.reshaped {
		z.spec = z.set.ProviderSpec
	}
	if z.set.Annotations[annotations.Fallback] == "" && len(p.options.FallbackTypes) == 0 {
		return
	}
	if !p.isSpot(wanted) { // The set has yet to become spot, so there is nothing to fall back from.
		onlyTypes := *p
		onlyTypes.options.FallbackTypes = without(p.options.FallbackTypes, []string{annotations.OnDemand})
		p = &onlyTypes
	}
	present := p.typeOf(z.set.ProviderSpec)
	if p.fallbackOf(z.set).Type == annotations.OnDemand {
		present = annotations.OnDemand
	}
	if z.held() || p.braked() { // The set goes on with the type that it has.
		if present != p.typeOf(own) {
			z.fallback = present
		}
		return
	}

	step := fallbackStep{launch: p.typeOf(wanted)}
	if step.launch == p.typeOf(own) {
		step = p.nextType(*z, p.fallbackOf(z.set), present)
	}
	if z.reshaped || step.launch != present {
		z.spec = p.withChoice(wanted, step.launch)
	}
	if z.stuck, step.record.Spot = step.stuck, ""; step.launch == annotations.OnDemand {
		step.record.Spot = annotations.Encode(p.spotFields(wanted))
	}
	if step.record.Original != "" {
		step.record.Type, step.record.Field = step.launch, p.layout.InstanceType.Field
		if step.launch != step.record.Original {
			z.fallback = step.launch
		}
	}
	writes.AgainAt(step.again)
	writes.Sets = append(writes.Sets, model.SetEdit{
		Set: z.set, Annotations: map[string]string{annotations.Fallback: annotations.Encode(step.record)},
		Why: cmp.Or(step.why, "the set records whether its zone lacks capacity"), Urgent: step.why != "" && !z.reshaped,
	})
	if step.record.Exhausted {
		writes.Warn(problem.New(problem.FallbackExhausted,
			"No fallback type launches in %s, so MachineSet %s starts over every %s.",
			z.Zone, z.set.Name, fallbackRetry).
			Fix("List more types, or avoid the zone with " + annotations.AvoidZones + "."))
	}
}

// fallbackStep is the type that a set is to launch, and why if that is a change.
type fallbackStep struct {
	record      annotations.FallbackRecord
	launch, why string
	stuck       []*model.Machine
	again       time.Time
}

func (p *planner) nextType(z shapedZone, record annotations.FallbackRecord, present string) fallbackStep {
	machines := p.Spoke.MachinesOf(z.set.Name)
	stuck := slices.DeleteFunc(slices.Clone(machines), func(m *model.Machine) bool { return !isStuck(m) })
	blocked := p.cannotLaunch(z.set, present)
	if record.Original == "" && len(stuck) == 0 && !blocked {
		return fallbackStep{launch: present}
	}
	original := cmp.Or(record.Original, present)
	types := slices.DeleteFunc(order.Distinct(slices.Concat([]string{original}, p.options.FallbackTypes)),
		func(name string) bool { return !p.boots(z.set, name) })
	position := slices.Index(types, present)
	if position < 0 || len(types) == 1 {
		return fallbackStep{launch: original, why: "the pool no longer lists its fallback type"}
	}

	// Only a Machine that has come up ends the shortage.
	// That none waits may be a health check's or the autoscaler's work.
	ofPresent := func(m *model.Machine) bool { return p.choiceOf(m.ProviderSpec) == present }
	served := !blocked && p.countJoined(z.set) >= z.set.Replicas && slices.ContainsFunc(machines, ofPresent)
	fresh := annotations.FallbackRecord{Original: original, Since: p.Stamp()}
	step := fallbackStep{record: record, launch: present}
	switch {
	case blocked && position+1 < len(types):
		return fallbackStep{record: fresh, launch: types[position+1], stuck: stuck,
			why: fmt.Sprintf("%s cannot launch %s, so the set falls back", z.Zone, present)}
	case record.Original == "", record.Exhausted && served, blocked && !record.Exhausted:
		step.record, step.record.Exhausted = fresh, blocked
	case record.Exhausted && !p.Now.Before(record.Since.Add(fallbackRetry)):
		return fallbackStep{record: fresh, launch: original, stuck: stuck,
			why: "no type could launch in " + z.Zone + ", so the set starts over"}
	case !p.Now.Before(record.Since.Add(fallbackReturn)):
		if present == original && len(stuck) > 0 {
			return step // Without the record they would be deleted again.
		}
		return fallbackStep{launch: original, why: fmt.Sprintf("no Machine has waited for capacity in %s for %s",
			z.Zone, fallbackReturn)}
	}

	// A later Machine of another type was made so by a webhook, and its successor would be too.
	step.stuck = slices.DeleteFunc(stuck, func(m *model.Machine) bool {
		return ofPresent(m) || m.Created.After(step.record.Since.Add(templateLag))
	})
	switch {
	case step.record.Exhausted:
		step.again = step.record.Since.Add(fallbackRetry)
	case step.record.Original != "":
		step.again = step.record.Since.Add(fallbackReturn)
	}
	return step
}
