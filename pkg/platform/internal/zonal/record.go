package zonal

import (
	"cmp"
	"encoding/json"
	"maps"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/validation"

	"poolkeeper.io/poolkeeper/pkg/platform/internal/providerspec"
	"poolkeeper.io/poolkeeper/pkg/pool"
)

// annotationSets is on each set of a pool that lists no zones. It holds the zones of all of that pool's sets, by name,
// as JSON. That is how a set comes back that was deleted, or whose creation was cut short.
const annotationSets = pool.AnnotationPrefix + "pool-sets"

// maxRecorded is the most zones that a pool may list.
const maxRecorded = 100

// recordSets has the layout's sets carry the annotation, or lose it once the pool lists its zones.
func (s Scene) recordSets(layout *pool.Layout) {
	zones := map[string]string{}
	for _, placement := range layout.Placements {
		if placement.Name != "" {
			zones[placement.Name] = placement.Zone
		}
	}
	var record []byte
	if len(s.listed) == 0 {
		record, _ = json.Marshal(zones) // Strings always can be.
	}
	inZone := func(at pool.Placement) bool { return at.Zone != providerspec.NoZone }
	if s.Zones.numbered() && len(zones) > 0 &&
		(s.Pool.Annotations[pool.AnnotationZones] != "" || slices.ContainsFunc(layout.Placements, inZone)) {
		layout.Zones = string(record)
	}
	for i := range layout.Placements {
		layout.Placements[i].Notes = map[string]string{annotationSets: string(record)}
	}
	for name, location := range layout.Locations {
		notes := map[string]string{annotationSets: ""}
		if zones[name] != "" {
			notes[annotationSets] = string(record)
		}
		maps.Copy(notes, location.Notes)
		location.Notes = notes
		layout.Locations[name] = location
	}
}

// recorded returns the zones of the sets that the pool has had, by name.
func (s Scene) recorded() map[string]string {
	zones := map[string]string{}
	for _, set := range pool.Select(s.Spoke.Sets, s.owns) {
		var record map[string]string
		err := json.Unmarshal([]byte(set.Annotations[annotationSets]), &record)
		// A record that lacks the set itself was copied from another.
		if err == nil && record[set.Name] != "" && len(record) <= maxRecorded {
			maps.Copy(zones, record)
		}
	}
	if len(zones) > 0 {
		return zones
	}
	var onHub map[string]string
	_ = json.Unmarshal([]byte(s.Pool.Annotations[pool.AnnotationZones]), &onHub) // One that is garbled tells nothing.
	for _, entry := range s.Pool.Status.MachineSets {
		if s.Spoke.Sets[entry.Name] != nil {
			continue
		}
		var machines string
		if left := pool.Select(s.Spoke.Machines, func(m *pool.Machine) bool { return m.Set == entry.Name }); len(left) > 0 {
			machines = providerspec.ZoneOf(left[0].ProviderSpec)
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
