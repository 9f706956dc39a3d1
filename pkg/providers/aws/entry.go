package aws

import (
	"context"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/util/validation/field"

	"poolkeeper.io/poolkeeper/pkg/annotations"
	hivev1 "poolkeeper.io/poolkeeper/pkg/apis/hive/v1"
	"poolkeeper.io/poolkeeper/pkg/lookup"
	"poolkeeper.io/poolkeeper/pkg/model"
	"poolkeeper.io/poolkeeper/pkg/problem"
	"poolkeeper.io/poolkeeper/pkg/problem/invalid"
	"poolkeeper.io/poolkeeper/pkg/provider"
	"poolkeeper.io/poolkeeper/pkg/provider/stated"
)

// Entry is AWS's in the list of platforms.
func (p Platform) Entry() provider.Platform {
	return provider.Platform{
		Name:       "aws",
		HasCluster: func(in hivev1.ClusterPlatform) bool { return in.AWS != nil },
		Can:        provider.Capabilities{MatchesBySubnet: true, ScalesFromZero: true},
		Validate:   validate, Patch: readPatch, Layout: p.Layout, UnderHive: p.underHive,
		// A change in AWS, or of the release, can cure these.
		Curable: []problem.Reason{
			problem.SubnetsNotFound, problem.MoreThanOneSubnetForZone, problem.NoSubnetForAvailabilityZone,
			problem.SubnetMismatch, problem.NameConflict, problem.ArchitectureMismatch,
		},
	}
}

func validate(p *hivev1.MachinePool, path *field.Path) []*problem.Problem {
	spec := p.Spec.Platform.AWS
	problems := invalid.Problems(slices.Concat(
		invalid.IfEmpty(path.Child("type"), spec.InstanceType),
		invalid.IfEmpty(path.Child("rootVolume", "type"), spec.RootVolume.Type),
		invalid.IfBelow(path.Child("rootVolume", "size"), spec.RootVolume.Size, 0),
		invalid.IfBelow(path.Child("rootVolume", "iops"), spec.RootVolume.IOPS, 0),
		invalid.IfAnyEmpty(path.Child("zones"), spec.Zones)))
	if _, extra := p.Annotations[annotations.ExtraSecurityGroup]; extra && len(spec.AdditionalSecurityGroupIDs) > 0 {
		problems = append(problems, problem.New(problem.SecurityGroupOptionConflict,
			"The pool has both annotation %s and additionalSecurityGroupIDs.", annotations.ExtraSecurityGroup).
			Fix("Keep only one of the two."))
	}
	return problems
}

// Layout asks for new answers when the pool is new or lists other places, and never merely to scale.
func (p Platform) Layout(
	ctx context.Context, scene model.Scene, schedule *lookup.Schedule,
) (model.Layout, lookup.Readers) {
	spec := scene.Pool.Spec.Platform.AWS
	places := slices.Sorted(slices.Values(slices.Concat(spec.Zones, spec.Subnets)))
	fresh := schedule.Freshness(places, scene.Pool.CreationTimestamp.Time, time.Now())

	ec2, warnings := p.reader(ctx, scene.Cluster, fresh)
	boot := p.bootReader(scene.Cluster, fresh)
	layout := newBuilder(scene, ec2, boot, p.decoded).layout()
	layout.Warnings = slices.Concat(layout.Warnings, warnings, fallbackWarnings(scene))
	// The spoke adds and changes an instance's tags, but leaves one that was removed.
	layout.InPlace = []string{"tags"}
	layout.InstanceType = model.InstanceType{Field: "instanceType", Wanted: spec.InstanceType, Spot: spotFields}
	return layout, lookup.Readers{ec2, boot}
}

func readPatch(p *hivev1.MachinePool) stated.Patch {
	const root = "blockDevices.0."
	reserved := []string{
		"placement.region", "placement.availabilityZone", "subnet", "instanceType", "ami", "spotMarketOptions",
		"tags", "securityGroups", pathIMDS, root + "deviceName",
		root + "ebs.volumeType", root + "ebs.volumeSize", root + "ebs.iops", root + "ebs.kmsKey",
	}
	if p.Spec.Platform.AWS.SpotMarketOptions != nil { // The spoke refuses these beside spot.
		reserved = append(reserved, "marketType", "capacityReservationId")
	}
	return stated.ReadPatch[providerConfig](p,
		stated.PatchRules{Reserved: reserved, Disks: "blockDevices", BootDisk: rootVolumeIndex})
}
