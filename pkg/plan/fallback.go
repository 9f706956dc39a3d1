package plan

import (
	"cmp"
	"encoding/json"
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

func (p planner) typeOf(spec model.ProviderSpec) string {
	var name string
	if fields, err := model.Decode[map[string]json.RawMessage](spec); err == nil {
		_ = json.Unmarshal((*fields)[p.layout.InstanceType.Field], &name) // Anything but a string is no type.
	}
	return name
}

// withType returns the very same text if the spec has that type already, or cannot be read.
func (p planner) withType(spec model.ProviderSpec, name string) model.ProviderSpec {
	if has := p.typeOf(spec); has == name || has == "" || name == "" {
		return spec
	}
	changed, _ := spec.With(model.Fields{p.layout.InstanceType.Field: name}) // It has just been read.
	return changed
}

// ownSpec is a set's providerSpec as it would be without a fallback. That is what the pool is compared with.
func (p planner) ownSpec(set *model.MachineSet) model.ProviderSpec {
	if record := model.RecordIn[annotations.FallbackRecord](set, annotations.Fallback); record.Original != "" {
		return p.withType(set.ProviderSpec, record.Original)
	}
	if !p.options.Override && len(p.options.FallbackTypes) > 0 &&
		slices.Contains(p.options.FallbackTypes, p.typeOf(set.ProviderSpec)) {
		return p.withType(set.ProviderSpec, p.layout.InstanceType.Wanted)
	}
	return set.ProviderSpec
}

// fallBack gives each set the next type where its zone cannot launch the present one.
func (p planner) fallBack(shaped []shapedZone) (zones []shapedZone, writes model.Writes) {
	for _, z := range shaped {
		if z.set != nil {
			p.fallBackIn(&z, &writes)
		}
		zones = append(zones, z)
	}
	return zones, writes
}

func (p planner) fallBackIn(z *shapedZone, writes *model.Writes) {
	own, wanted := p.ownSpec(z.set), z.spec
	if z.reshaped = wanted != own; !z.reshaped {
		z.spec = z.set.ProviderSpec
	}
	record := model.RecordIn[annotations.FallbackRecord](z.set, annotations.Fallback)
	if record.Original == "" && len(p.options.FallbackTypes) == 0 {
		return
	}
	present := p.typeOf(z.set.ProviderSpec)
	if z.held() || p.braked() { // The set goes on with the type that it has.
		if present != p.typeOf(own) {
			z.fallback = present
		}
		return
	}

	step := fallbackStep{launch: p.typeOf(wanted)}
	if step.launch == p.typeOf(own) {
		step = p.nextType(*z, record, present)
	}
	z.spec, z.stuck = p.withType(z.spec, step.launch), step.stuck
	if step.record.Original != "" && step.launch != step.record.Original {
		z.fallback = step.launch
	}
	writes.AgainAt(step.again)
	writes.Sets = append(writes.Sets, model.SetEdit{
		Set: z.set, Annotations: map[string]string{annotations.Fallback: annotations.Encode(step.record)},
		Why: cmp.Or(step.why, "the set records whether its zone lacks capacity"), Urgent: step.why != "" && !z.reshaped,
	})
	for _, m := range step.stuck {
		writes.Delete(m, z.set.Name, "it cannot launch, and its set tries "+step.launch)
	}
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

func (p planner) nextType(z shapedZone, record annotations.FallbackRecord, present string) fallbackStep {
	original := cmp.Or(record.Original, present)
	types := order.Distinct(slices.Concat([]string{original}, p.options.FallbackTypes))
	position := slices.Index(types, present)
	if position < 0 || len(types) == 1 {
		return fallbackStep{launch: original, why: "the pool no longer lists its fallback type"}
	}

	stuck := slices.DeleteFunc(p.Spoke.MachinesOf(z.set.Name), func(m *model.Machine) bool {
		return m.Node != "" || !m.LaunchFault.IsOfType() || m.ClusterAPI
	})
	ofPresent := func(m *model.Machine) bool { return p.typeOf(m.ProviderSpec) == present }
	fresh := annotations.FallbackRecord{Original: original, Since: p.Stamp()}
	step := fallbackStep{record: record, launch: present}
	switch blocked := slices.ContainsFunc(stuck, ofPresent); {
	case blocked && position+1 < len(types):
		return fallbackStep{record: fresh, launch: types[position+1], stuck: stuck,
			why: fmt.Sprintf("%s cannot launch %s, so the set falls back", z.Zone, present)}
	case blocked && record.Exhausted && !p.Now.Before(record.Since.Add(fallbackRetry)):
		return fallbackStep{record: fresh, launch: original, stuck: stuck, why: "no type could launch in " +
			z.Zone + ", so the set starts over"}
	case blocked && !record.Exhausted:
		step.record, step.record.Exhausted = fresh, true
	case !blocked && (record.Exhausted || (len(stuck) > 0 && record.Original == "")):
		step.record = fresh
	case !blocked && record.Original != "" && !p.Now.Before(record.Since.Add(fallbackReturn)):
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
