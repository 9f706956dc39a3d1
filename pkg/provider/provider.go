// Package provider is the one interface between poolkeeper and the platforms that pools run on.
package provider

import (
	"context"
	"time"

	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/validation/field"

	hivev1 "poolkeeper.io/poolkeeper/pkg/apis/hive/v1"
	"poolkeeper.io/poolkeeper/pkg/lookup"
	"poolkeeper.io/poolkeeper/pkg/model"
	"poolkeeper.io/poolkeeper/pkg/problem"
	"poolkeeper.io/poolkeeper/pkg/problem/invalid"
	"poolkeeper.io/poolkeeper/pkg/provider/stated"
)

// Platform is all that the rest of the program knows of a platform.
type Platform interface {
	// Name is the platform's field under spec.platform.
	Name() string
	HasPool(hivev1.MachinePoolPlatform) bool
	HasCluster(hivev1.ClusterPlatform) bool
	Capabilities() Capabilities

	// Validate returns the platform's own reasons for refusing one of its pools.
	Validate(*hivev1.MachinePool) []*problem.Problem
	// Patch reads the provider-spec-patch of one of its pools.
	Patch(*hivev1.MachinePool) stated.Patch
	// Secrets names the Secrets on the hub that the platform reads for one of its clusters.
	Secrets(*hivev1.ClusterDeployment) []types.NamespacedName
	// Layout says where a valid pool's sets are and should be. It never waits for a cloud.
	// It starts no look-up: once the layout has been planned, the readers have the questions that were left open.
	// The schedule is the pool's own, and is kept from one pass to the next.
	Layout(context.Context, model.Scene, *lookup.Schedule) (model.Layout, lookup.Readers)
	// UnderHive says where Hive's controller would want a valid pool's sets. It may wait for a cloud.
	UnderHive(context.Context, model.Scene) HiveLayout
	// Recheck is told the problems of each finished plan. It returns when to look for their cure, or the zero time.
	Recheck(problems []*problem.Problem, schedule *lookup.Schedule, now time.Time) time.Time
}

// Capabilities is what the rest of the program may assume of a platform.
type Capabilities struct {
	// MatchesBySubnet is true when sets are told apart by subnet, so that InvalidSubnets applies.
	MatchesBySubnet bool
	// ScalesFromZero is true when the autoscaler can grow a set that has no Machine.
	ScalesFromZero bool
}

// SpokeReader gets the JSON of one object that a snapshot lacks. The error is the API's, if the object is
// missing or forbidden, and else a *problem.Problem.
type SpokeReader func(ctx context.Context, cluster *hivev1.ClusterDeployment, path string) ([]byte, error)

// Offline is a platform that needs no credentials, and lays pools out from the scene alone.
type Offline struct {
	// Field is the platform's name under spec.platform.
	Field string
	// InPool and InCluster tell whether a pool, or a ClusterDeployment, is on the platform.
	InPool    func(hivev1.MachinePoolPlatform) bool
	InCluster func(hivev1.ClusterPlatform) bool
	Can       Capabilities
	// Check validates the pool's fields under the path of spec.platform.<Field>.
	Check     func(hivev1.MachinePoolPlatform, *field.Path) field.ErrorList
	ReadPatch func(*hivev1.MachinePool) stated.Patch
	LayOut    func(model.Scene) model.Layout
	// Hive lays a pool out as Hive's controller would.
	Hive func(model.Scene) HiveLayout
}

func (o Offline) Name() string { return o.Field }

func (o Offline) HasPool(p hivev1.MachinePoolPlatform) bool { return o.InPool(p) }

func (o Offline) HasCluster(c hivev1.ClusterPlatform) bool { return o.InCluster(c) }

func (o Offline) Capabilities() Capabilities { return o.Can }

func (o Offline) Validate(p *hivev1.MachinePool) []*problem.Problem {
	return invalid.Problems(o.Check(p.Spec.Platform, field.NewPath("spec", "platform", o.Field)))
}

func (o Offline) Patch(p *hivev1.MachinePool) stated.Patch { return o.ReadPatch(p) }

func (Offline) Secrets(*hivev1.ClusterDeployment) []types.NamespacedName { return nil }

func (o Offline) Layout(_ context.Context, scene model.Scene, _ *lookup.Schedule) (model.Layout, lookup.Readers) {
	return o.LayOut(scene), nil
}

func (Offline) Recheck([]*problem.Problem, *lookup.Schedule, time.Time) time.Time { return time.Time{} }
