package providers

import (
	"cmp"
	"strconv"
	"strings"

	hivev1 "poolkeeper.io/poolkeeper/pkg/apis/hive/v1"
	"poolkeeper.io/poolkeeper/pkg/model"
)

// HasFallbackTypes tells whether the pool's platform can try other instance types.
func HasFallbackTypes(p *hivev1.MachinePool) bool { return p.Spec.Platform.AWS != nil }

// zoneFields holds the fields in which the platforms name a zone.
type zoneFields struct {
	Location         string `json:"location"`
	Zone             string `json:"zone"`
	AvailabilityZone string `json:"availabilityZone"`
	Placement        struct {
		AvailabilityZone string `json:"availabilityZone"`
	} `json:"placement"`
	FailureDomain struct {
		Name string `json:"name"`
	} `json:"failureDomain"`
}

// Locate says what a set alone tells of its zone and its name. Unlike a layout, it needs no cloud and no valid pool.
func Locate(scene model.Scene, set *model.MachineSet) model.Location {
	spec, err := model.Decode[zoneFields](set.ProviderSpec)
	if err != nil {
		spec = &zoneFields{}
	}
	zone := cmp.Or(spec.Placement.AvailabilityZone, spec.Zone, spec.AvailabilityZone, spec.FailureDomain.Name)
	suffix, prefixed := strings.CutPrefix(set.Name, scene.NamePrefix()+"-")
	_, notNumbered := strconv.Atoi(suffix)
	namesZone := strings.HasSuffix("-"+zone, "-"+suffix) || suffix == spec.Location+zone
	if aws := scene.Cluster.Spec.Platform.AWS; aws != nil && zone == "" { // Its subnet decides the zone.
		namesZone = strings.HasPrefix(suffix, aws.Region) && len(suffix) == len(aws.Region)+1
	}
	usual := set.Name == scene.NamePrefix() || (prefixed && (notNumbered == nil || namesZone))
	return model.Location{Site: model.Site{Zone: zone}, UsualName: usual}
}
