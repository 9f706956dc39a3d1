// Package reconcile runs one pool through observe, resolve, plan, apply and report. The controller runs it all;
// `poolkeeper plan` stops after the plan, so the two cannot disagree.
package reconcile

import (
	"context"
	"time"

	"golang.org/x/time/rate"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	hivev1 "poolkeeper.io/poolkeeper/pkg/apis/hive/v1"
	"poolkeeper.io/poolkeeper/pkg/hub"
	"poolkeeper.io/poolkeeper/pkg/problem"
	"poolkeeper.io/poolkeeper/pkg/spoke"
	"poolkeeper.io/poolkeeper/pkg/stages"
)

// Spokes gives passes their spokes. *spoke.Fleet is the real one.
type Spokes interface {
	Observe(spoke.Member, spoke.Target) spoke.View
	Leave(pool types.NamespacedName)
}

// Runner runs passes. It is safe for concurrent use on different pools.
type Runner struct {
	Planner

	Hub    Hub
	Spokes Spokes
	// Live reads the hub past any cache. It confirms deletes, and is asked for nothing else.
	Live hub.Source
	// Contested says why another controller may be writing to a cluster's spoke, or returns nil.
	Contested func(context.Context, *hivev1.ClusterDeployment) *problem.Problem
	// Wake asks for a Run of a pool, and Requeue for a Resume. Neither may block.
	Wake, Requeue func(pool types.NamespacedName)
	// Urgent tells the pools whose spokes are to be connected ahead of the rest.
	Urgent func(pool types.NamespacedName) bool
	// PromptReports is the rate up to which routine changes are reported in the pass that makes them. Those of a
	// whole fleet are reported a little later, so that the hub does not slow down the scaling itself.
	PromptReports *rate.Limiter

	UnreachableGrace time.Duration
	// Permit says what the stages let a pool do. The cluster may be nil.
	Permit func(context.Context, *hivev1.MachinePool, *hivev1.ClusterDeployment) stages.Permit

	shrinks shrinkLocks
	backlog reportBacklog
}

// Run brings one pool's spoke and status in step with it, and returns when the next pass is due, or the zero time.
// The cluster is nil if there is none.
// The error is a failed request to the hub; every other fault is only in the status.
func (r *Runner) Run(
	ctx context.Context, m *Memory, cached *hivev1.MachinePool, cluster *hivev1.ClusterDeployment,
) (time.Time, error) {
	ctx = withLogFields(ctx, cluster)
	pool, stop := r.admit(ctx, m, m.Newest(cached), cluster)
	if stop != nil {
		return r.report(ctx, m, pool, cluster, *stop)
	}
	seen, stop := r.observe(ctx, m, pool, cluster)
	if stop != nil {
		return r.report(ctx, m, pool, cluster, *stop)
	}
	seen = r.stage(ctx, m, seen)
	resolved := r.resolve(ctx, m, seen)
	planned := r.plan(m, seen.scene, resolved)
	done := r.apply(ctx, m, seen, planned)
	return r.report(ctx, m, pool, cluster, r.conclude(m, pool, seen, planned, done))
}

// Resume is Run for a pool of which there is no news, unless that is in the pool itself or in the time.
// So a settled pool is not planned again to write a status that was put off, or when the hub's watch echoes that.
func (r *Runner) Resume(
	ctx context.Context, m *Memory, cached *hivev1.MachinePool, cluster *hivev1.ClusterDeployment,
) (time.Time, error) {
	pool := m.Newest(cached)
	if last := m.settled; last != nil && last.holdsFor(pool, time.Now()) {
		return r.report(withLogFields(ctx, cluster), m, pool, cluster, last.ending)
	}
	return r.Run(ctx, m, cached, cluster)
}

// ending is how a pass ended. With neither an obstacle nor a status, it leaves the pool's status alone.
type ending struct {
	// obstacle is why the pass made no plan. If it did, status and problems are what it found.
	obstacle *problem.Problem
	status   *hivev1.MachinePoolStatus
	problems []*problem.Problem
	// settled is true if a plan from that status would be the same.
	settled bool
	urgency urgency
	// wrote is true if the spoke was changed, and removed if the pool's deletion has nothing more to do there.
	wrote, removed bool
	// zones is the plan's.
	zones string
	// again is when the next pass is due without an event, or zero.
	again time.Time
	// err is a failed request to the hub, or hub.ErrOvertaken.
	err error
}

func (r *Runner) waker(pool *hivev1.MachinePool) func() {
	key := client.ObjectKeyFromObject(pool)
	return func() { r.Wake(key) }
}
