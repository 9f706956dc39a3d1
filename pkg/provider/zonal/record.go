package zonal

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/validation"

	"poolkeeper.io/poolkeeper/pkg/annotations"
	"poolkeeper.io/poolkeeper/pkg/model"
	"poolkeeper.io/poolkeeper/pkg/provider/providerspec"
)

// maxRecorded is the most zones that a pool may list.
const maxRecorded = 100

// recordSets has the layout's sets carry the annotation, or lose it once the pool lists its zones.
func (s Scene) recordSets(layout *model.Layout) {
	zones := annotations.PoolSetsRecord{}
	for _, placement := range layout.Placements {
		if placement.Name != "" {
			zones[placement.Name] = placement.Zone
		}
	}
	var record string
	if len(s.listed) == 0 {
		record = annotations.Encode(zones)
	}
	inZone := func(at model.Placement) bool { return at.Zone != providerspec.NoZone }
	if s.Zones.numbered() && len(zones) > 0 &&
		(s.Pool.Annotations[annotations.Zones] != "" || slices.ContainsFunc(layout.Placements, inZone)) {
		layout.Zones = record
	}
	for i := range layout.Placements {
		layout.Placements[i].Annotations = map[string]string{annotations.PoolSets: record}
	}
	for name, location := range layout.Locations {
		notes := map[string]string{annotations.PoolSets: ""}
		if zones[name] != "" {
			notes[annotations.PoolSets] = record
		}
		maps.Copy(notes, location.Annotations)
		location.Annotations = notes
		layout.Locations[name] = location
	}
}

// recorded returns the zones of the sets that the pool has had, by name.
func (s Scene) recorded() map[string]string {
	zones := map[string]string{}
	for _, set := range model.Select(s.Spoke.Sets, s.owns) {
		record := annotations.Decode[annotations.PoolSetsRecord](set.Annotations[annotations.PoolSets])
		// A record that lacks the set itself was copied from another.
		if record[set.Name] != "" && len(record) <= maxRecorded {
			maps.Copy(zones, record)
		}
	}
	if len(zones) > 0 {
		return zones
	}
	onHub := annotations.Decode[annotations.PoolSetsRecord](s.Pool.Annotations[annotations.Zones])
	for _, entry := range s.Pool.Status.MachineSets {
		if s.Spoke.Sets[entry.Name] != nil {
			continue
		}
		var machines string
		if left := s.Spoke.MachineSpecs(func(m *model.Machine) bool { return m.Set == entry.Name }); len(left) > 0 {
			machines = providerspec.ZoneOf(left[0])
		}
		zones[entry.Name] = cmp.Or(s.zoneInName(entry.Name), machines, onHub[entry.Name])
	}
	return zones
}

// lostSets returns the names of the sets that the pool should have and cannot find, by zone.
func (s Scene) lostSets() map[string]string {
	lost, recorded := map[string]string{}, s.recorded()
	for _, name := range slices.Sorted(maps.Keys(recorded)) {
		zone, set := recorded[name], s.Spoke.Sets[name]
		location, candidate := s.locations[name]
		switch {
		case zone == "" || !s.Zones.isValid(zone):
		case set == nil || set.Deleting:
			if len(validation.IsDNS1123Label(name)) == 0 && strings.HasPrefix(name, s.InfraID()+"-") {
				lost[zone] = name
			} else {
				lost[zone] = ""
			}
		case candidate && location.Zone == "": // It cannot be read just now.
			lost[zone] = name
		case candidate && !s.owns(set): // It has lost its label.
			lost[location.Zone] = name
		}
	}
	return lost
}
