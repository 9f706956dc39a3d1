// Package provider is the one interface between poolkeeper and the platforms that pools run on.
package provider

import (
	"context"
	"time"

	"k8s.io/apimachinery/pkg/util/validation/field"

	hivev1 "poolkeeper.io/poolkeeper/pkg/apis/hive/v1"
	"poolkeeper.io/poolkeeper/pkg/lookup"
	"poolkeeper.io/poolkeeper/pkg/model"
	"poolkeeper.io/poolkeeper/pkg/problem"
	"poolkeeper.io/poolkeeper/pkg/provider/stated"
	"poolkeeper.io/poolkeeper/pkg/util/backoff"
)

// Platform is all that the rest of the program knows of a platform.
type Platform struct {
	// Name is the platform's field under spec.platform.
	Name       string
	HasCluster func(hivev1.ClusterPlatform) bool
	Can        Capabilities

	// Validate returns the platform's own reasons for refusing one of its pools. The path is that of its field.
	Validate func(*hivev1.MachinePool, *field.Path) []*problem.Problem
	// Patch reads the provider-spec-patch of one of its pools.
	Patch func(*hivev1.MachinePool) stated.Patch
	// Layout says where a valid pool's sets are and should be. It never waits for a cloud.
	// It starts no look-up: once the layout has been planned, the readers have the questions that were left open.
	// The schedule is the pool's own, and is kept from one pass to the next.
	Layout func(context.Context, model.Scene, *lookup.Schedule) (model.Layout, lookup.Readers)
	// UnderHive says where Hive's controller would want a valid pool's sets. It may wait for a cloud.
	UnderHive func(context.Context, model.Scene) HiveLayout
	// Curable has the reasons of the problems that a newer answer to one of its look-ups could end.
	Curable []problem.Reason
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

// credentialsRetry is the wait after a failed look-up, in case it was a Secret that could not be read.
const credentialsRetry = 30 * time.Second

// Recheck is told the problems of each finished plan, and speeds up the look-ups while one is Curable.
// It returns when to look for the cure, or the zero time.
func (p Platform) Recheck(problems []*problem.Problem, schedule *lookup.Schedule, now time.Time) time.Time {
	switch began := schedule.NoteTrouble(problem.Any(problems, p.Curable...), now); {
	case began:
		return now
	case problem.Any(problems, problem.CloudLookupFailed):
		return now.Add(backoff.Jitter(credentialsRetry))
	}
	return time.Time{}
}
