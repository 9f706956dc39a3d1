package plan

import (
	"encoding/json"
	"maps"
	"slices"

	"k8s.io/apimachinery/pkg/util/sets"

	"poolkeeper.io/poolkeeper/pkg/annotations"
	"poolkeeper.io/poolkeeper/pkg/model"
)

// statedRecord returns the record that goes with a zone's template. A field enters it only once the template has the
// pool's value, so taking back an edit that never reached the set removes nothing.
func (p *planner) statedRecord(z shapedZone, applied model.Applied) annotations.StatedRecord {
	was := z.set.Stated()
	if applied.Spec != z.spec {
		was.Fields = sorted(was.Fields, without(applied.Stated, applied.Differing))
		return was
	}
	record := annotations.StatedRecord{
		Fields:    sorted(applied.Stated),
		Dropped:   p.stillInUse(z, without(sorted(was.Fields, was.Dropped), applied.Stated)),
		Displaced: map[string]json.RawMessage{},
	}
	for name, value := range was.Displaced {
		staysStated := slices.Contains(was.Fields, name) && slices.Contains(record.Fields, name)
		if staysStated || slices.Contains(record.Dropped, name) {
			record.Displaced[name] = value
		}
	}
	maps.Copy(record.Displaced, applied.Displaced)
	return record
}

// stillInUse returns the dropped fields that a Machine of the set has, or may have without showing yet.
func (p *planner) stillInUse(z shapedZone, dropped []string) []string {
	if len(dropped) == 0 {
		return nil
	}
	// What someone has put back into the template is theirs.
	dropped = without(dropped, p.differing(z.spec, z, dropped))
	if len(p.Spoke.MachinesOf(z.set.Name)) < int(z.set.Replicas) {
		return dropped
	}
	var inUse []string
	compared := map[model.ProviderSpec]bool{}
	for _, m := range p.Spoke.WithReleased(z.set) {
		if !compared[m.ProviderSpec] {
			compared[m.ProviderSpec], inUse = true, append(inUse, p.differing(m.ProviderSpec, z, dropped)...)
		}
	}
	return without(dropped, without(dropped, inUse))
}

// differing is empty for a providerSpec that cannot be read.
func (p *planner) differing(spec model.ProviderSpec, z shapedZone, dropped []string) []string {
	earlier := annotations.StatedRecord{Fields: dropped, Displaced: z.set.Stated().Displaced}
	applied, _ := p.layout.Generator.Apply(spec, z.Zone, earlier)
	return applied.Differing
}

func sorted(lists ...[]string) []string {
	return slices.Compact(slices.Sorted(slices.Values(slices.Concat(lists...))))
}

func without(names, others []string) []string {
	return slices.DeleteFunc(slices.Clone(names), sets.New(others...).Has)
}
