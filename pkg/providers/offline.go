package providers

import (
	"cmp"
	"strconv"
	"strings"

	"poolkeeper.io/poolkeeper/pkg/annotations"
	hivev1 "poolkeeper.io/poolkeeper/pkg/apis/hive/v1"
	"poolkeeper.io/poolkeeper/pkg/model"
	"poolkeeper.io/poolkeeper/pkg/problem"
	"poolkeeper.io/poolkeeper/pkg/providers/aws"
)

// CheckFallbackTypes returns the reasons for which the pool cannot fall back on these instance types.
func CheckFallbackTypes(p *hivev1.MachinePool, types []string) []*problem.Problem {
	switch spec := p.Spec.Platform.AWS; {
	case len(types) == 0:
		return nil
	case spec == nil:
		return []*problem.Problem{problem.New(problem.InvalidPool, "Annotation %s does not apply to this platform.",
			annotations.FallbackTypes).Fix("Remove it.")}
	default:
		return aws.CheckFallbackTypes(spec, types)
	}
}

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
	if onAWS := scene.Cluster.Spec.Platform.AWS; onAWS != nil && zone == "" { // Its subnet decides the zone.
		namesZone = strings.HasPrefix(suffix, onAWS.Region) && len(suffix) == len(onAWS.Region)+1
	}
	usual := set.Name == scene.NamePrefix() || (prefixed && (notNumbered == nil || namesZone))
	return model.Location{Site: model.Site{Zone: zone}, UsualName: usual}
}

// CheckPatch returns the reason for which the pool's provider-spec-patch is refused, if there is one.
func CheckPatch(p *hivev1.MachinePool) []*problem.Problem {
	if p.Annotations[annotations.SpecPatch] == "" {
		return nil
	}
	if own, ok := (Clouds{}).Of(p); ok {
		if fault := own.Patch(p).Problem; fault != nil {
			return []*problem.Problem{fault}
		}
	}
	return nil
}
