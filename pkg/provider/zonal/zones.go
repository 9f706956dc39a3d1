package zonal

import (
	"cmp"
	"regexp"
	"slices"
	"strconv"
	"strings"

	hivev1 "poolkeeper.io/poolkeeper/pkg/apis/hive/v1"
	"poolkeeper.io/poolkeeper/pkg/model"
	"poolkeeper.io/poolkeeper/pkg/provider/providerspec"
)

// Zones says how one cluster's zones are spelled and its sets named.
type Zones struct {
	// Region is empty on a platform without regions, and when nothing shows it.
	Region string
	// A zone is ZonePrefix and then its short form, which matches Short. Its set's name ends in NamePrefix and the
	// short form. Without Short, sets are numbered.
	ZonePrefix, NamePrefix string
	Short                  *regexp.Regexp
	// Example is a zone's short form.
	Example string
	// OldWorkerName is what older installers wrote in place of "worker".
	OldWorkerName string
	// Sorted is true when replicas are spread in the order of the zones' names, and not of the pool's list.
	Sorted bool
	// StartWithoutZone gives a new pool one set that names no zone, in place of one in each of the workers' zones.
	StartWithoutZone bool
	// UnnumberedWithoutZone leaves the number out of the name of a set that names no zone.
	UnnumberedWithoutZone bool

	// Match, if set, refines the sites of one pool's sets, which are keyed by name. The zones are those that it lists.
	Match func(sets []*model.MachineSet, sites map[string]model.Site, listed []string) (unsure []string)
}

// RegionOf returns the ClusterDeployment's region, or else a Machine's or a set's.
func RegionOf(scene model.Scene, cluster *hivev1.RegionalCluster) string {
	if cluster != nil && cluster.Region != "" {
		return cluster.Region
	}
	specs := slices.Concat(scene.Spoke.MachineSpecs((*model.Machine).IsControlPlane),
		templates(model.Select(scene.Spoke.Sets, (*model.MachineSet).IsLinuxWorker)))
	type regionFields struct {
		Region   string `json:"region"`
		Location string `json:"location"`
	}
	for _, spec := range specs {
		if fields, err := model.Decode[regionFields](spec); err == nil && *fields != (regionFields{}) {
			return cmp.Or(fields.Region, fields.Location)
		}
	}
	return ""
}

func (z Zones) numbered() bool { return z.Short == nil }

// suffix ends the name of a zone's set, on a platform whose sets are not numbered.
func (z Zones) suffix(zone string) string {
	return "-" + z.NamePrefix + strings.TrimPrefix(providerspec.Spelled(zone), z.ZonePrefix)
}

// isValid tells whether a zone is spelled as the region's are.
func (z Zones) isValid(zone string) bool {
	short, inRegion := strings.CutPrefix(providerspec.Spelled(zone), z.ZonePrefix)
	return z.numbered() || (inRegion && z.Short.MatchString(short))
}

// prefixes returns the starts of a pool's usual names, today's first.
func (s Scene) prefixes(poolName string) []string {
	prefixes := []string{s.InfraID() + "-" + poolName}
	if poolName == model.RoleWorker && s.Zones.OldWorkerName != "" {
		prefixes = append(prefixes, s.InfraID()+"-"+s.Zones.OldWorkerName)
	}
	return prefixes
}

// isUsual tells whether a set is named as Hive or an installer would name that pool's set in the zone.
func (s Scene) isUsual(name, poolName, zone string) bool {
	return slices.ContainsFunc(s.prefixes(poolName), func(prefix string) bool {
		suffix, ok := strings.CutPrefix(name, prefix)
		if !s.Zones.numbered() {
			return ok && suffix == s.Zones.suffix(zone)
		}
		number, err := strconv.Atoi(strings.TrimPrefix(suffix, "-"))
		return ok && (suffix == "" || (err == nil && number >= 0 && suffix == "-"+strconv.Itoa(number)))
	})
}

// zoneInName returns the zone that one of the pool's usual names shows, if any.
func (s Scene) zoneInName(name string) string {
	if s.Zones.numbered() {
		if name == s.NamePrefix() {
			return providerspec.NoZone
		}
		return ""
	}
	for _, prefix := range s.prefixes(s.Pool.Spec.Name) {
		short, ok := strings.CutPrefix(name, prefix+"-"+s.Zones.NamePrefix)
		if zone := cmp.Or(s.Zones.ZonePrefix+short, providerspec.NoZone); ok && s.Zones.isValid(zone) {
			return zone
		}
	}
	return ""
}

// newName names a zone's new set. A number says nothing of the zone, so the lowest that is free will do.
func (s Scene) newName(zone string, taken []string) string {
	switch {
	case !s.Zones.numbered():
		return s.NamePrefix() + s.Zones.suffix(zone)
	case zone == providerspec.NoZone && s.Zones.UnnumberedWithoutZone:
		return s.NamePrefix()
	}
	for number := 0; ; number++ {
		name := s.NamePrefix() + "-" + strconv.Itoa(number)
		if s.Spoke.Sets[name] == nil && !slices.Contains(taken, name) {
			return name
		}
	}
}
