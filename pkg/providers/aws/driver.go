package aws

import (
	"context"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"poolkeeper.io/poolkeeper/pkg/annotations"
	hivev1 "poolkeeper.io/poolkeeper/pkg/apis/hive/v1"
	"poolkeeper.io/poolkeeper/pkg/lookup"
	"poolkeeper.io/poolkeeper/pkg/model"
	"poolkeeper.io/poolkeeper/pkg/problem"
	"poolkeeper.io/poolkeeper/pkg/problem/invalid"
	"poolkeeper.io/poolkeeper/pkg/provider"
	"poolkeeper.io/poolkeeper/pkg/providers/aws/account"
	"poolkeeper.io/poolkeeper/pkg/util/backoff"
)

// credentialsRetry is the wait after a failed look-up, in case it was a Secret that could not be read.
const credentialsRetry = 30 * time.Second

// Driver is AWS's entry in the list of platforms.
type Driver struct {
	Platform    Platform
	Credentials account.Policy
}

func (Driver) Name() string { return "aws" }

func (Driver) HasPool(p hivev1.MachinePoolPlatform) bool { return p.AWS != nil }

func (Driver) HasCluster(c hivev1.ClusterPlatform) bool { return c.AWS != nil }

func (Driver) Capabilities() provider.Capabilities {
	return provider.Capabilities{MatchesBySubnet: true, ScalesFromZero: true}
}

func (Driver) Validate(p *hivev1.MachinePool) []*problem.Problem {
	spec, path := p.Spec.Platform.AWS, field.NewPath("spec", "platform", "aws")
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

func (d Driver) Secrets(cluster *hivev1.ClusterDeployment) []types.NamespacedName {
	if name, ok := d.Credentials.SecretOf(cluster); ok {
		return []types.NamespacedName{name}
	}
	return nil
}

// Layout asks for new answers when the pool is new or lists other places, and never merely to scale.
func (d Driver) Layout(
	ctx context.Context, scene model.Scene, schedule *lookup.Schedule,
) (model.Layout, lookup.Readers) {
	spec := scene.Pool.Spec.Platform.AWS
	places := slices.Sorted(slices.Values(slices.Concat(spec.Zones, spec.Subnets)))
	fresh := schedule.Freshness(places, scene.Pool.CreationTimestamp.Time, time.Now())

	ec2, warnings := d.Platform.reader(ctx, scene.Cluster, fresh)
	boot := d.Platform.bootReader(scene.Cluster, fresh)
	layout := newBuilder(scene, ec2, boot).layout()
	layout.Warnings = slices.Concat(layout.Warnings, warnings, fallbackWarnings(scene))
	// The spoke adds and changes an instance's tags, but leaves one that was removed.
	layout.InPlace = []string{"tags"}
	layout.InstanceType = model.InstanceType{Field: "instanceType", Wanted: spec.InstanceType, Spot: spotFields}
	return layout, lookup.Readers{ec2, boot}
}

// Recheck speeds up the look-ups while there is a problem that a change in AWS, or of the release, could cure.
func (Driver) Recheck(problems []*problem.Problem, schedule *lookup.Schedule, now time.Time) time.Time {
	has := func(reasons ...problem.Reason) bool {
		return slices.ContainsFunc(problems,
			func(p *problem.Problem) bool { return slices.Contains(reasons, p.Reason) })
	}
	began := schedule.NoteTrouble(
		has(problem.SubnetsNotFound, problem.MoreThanOneSubnetForZone, problem.NoSubnetForAvailabilityZone,
			problem.SubnetMismatch, problem.NameConflict, problem.ArchitectureMismatch), now)
	switch {
	case began:
		return now
	case has(problem.CloudLookupFailed):
		return now.Add(backoff.Jitter(credentialsRetry))
	}
	return time.Time{}
}
