package reconcile

import (
	"context"
	"errors"
	"time"

	"golang.org/x/time/rate"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"poolkeeper.io/poolkeeper/pkg/annotations"
	hivev1 "poolkeeper.io/poolkeeper/pkg/apis/hive/v1"
	"poolkeeper.io/poolkeeper/pkg/health"
	"poolkeeper.io/poolkeeper/pkg/hub"
	"poolkeeper.io/poolkeeper/pkg/model"
	"poolkeeper.io/poolkeeper/pkg/plan"
	"poolkeeper.io/poolkeeper/pkg/problem"
	"poolkeeper.io/poolkeeper/pkg/provider"
	"poolkeeper.io/poolkeeper/pkg/spoke"
	"poolkeeper.io/poolkeeper/pkg/status"
	"poolkeeper.io/poolkeeper/pkg/util/backoff"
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
	// Live, if set, reads the hub past any cache. It confirms deletes, and is asked for nothing else.
	Live HubReader
	// Contested, if set, says why another controller may be writing to a cluster's spoke, or returns nil.
	Contested func(context.Context, *hivev1.ClusterDeployment) *problem.Problem
	// Wake asks for another pass over a pool, and must not block.
	Wake func(pool types.NamespacedName)
	// Urgent, if set, tells the pools whose spokes are to be connected ahead of the rest.
	Urgent func(pool types.NamespacedName) bool
	// PromptReports, if set, limits how many routine changes are reported in the pass that makes them. In a change
	// to the whole fleet the rest are reported a little later, so that the hub does not slow down the scaling itself.
	PromptReports *rate.Limiter

	RegistrationGrace, UnreachableGrace time.Duration
	// ProtectLastWorkers holds any change that would take a cluster's last worker.
	ProtectLastWorkers bool
	// TurnOffered, if set, makes each rollout wait for a turn, and tells whether a pool may take one.
	// The pool keeps it until it has been up to date and Ready for RolloutSoak.
	TurnOffered func(pool types.NamespacedName) bool
	RolloutSoak time.Duration

	shrinks shrinkLocks
	rush    rush
}

// pass is one run over one pool.
type pass struct {
	*Runner

	memory  *Memory
	pool    *hivev1.MachinePool
	cluster *hivev1.ClusterDeployment
	// again is when the next pass is due without an event, or zero.
	again time.Time
	// zones is the plan's.
	zones string
	// shrinksSeen counts the cluster's shrinks that had ended before its spoke was observed.
	shrinksSeen int
}

// Run brings one pool's spoke and status in step with it, and returns when the next pass is due, or the zero time.
// The cluster is nil if there is none.
// The error is a failed request to the hub; every other fault is only in the status.
func (r *Runner) Run(
	ctx context.Context, memory *Memory, p *hivev1.MachinePool, cluster *hivev1.ClusterDeployment,
) (time.Time, error) {
	one := &pass{Runner: r, memory: memory, pool: memory.newest(p), cluster: cluster}
	err := one.run(withLogFields(ctx, cluster))
	if errors.Is(err, errOvertaken) {
		err = one.reportCacheLag(ctx)
	} else {
		memory.overtakenSince = time.Time{}
	}
	if err == nil && memory.overtakenSince.IsZero() {
		err = one.annotate(ctx) // Last, so that a refusal holds up nothing.
	}
	if isOvertaken(err) {
		err = nil
	}
	return one.again, err
}

// run takes the pool as far as its spoke.
func (p *pass) run(ctx context.Context) error {
	key := client.ObjectKeyFromObject(p.pool)
	checked, err := p.precheckConfirmed(ctx)
	if err != nil {
		return err
	}
	if checked.obstacle == nil && p.Contested != nil {
		checked.obstacle = p.Contested(ctx, p.cluster)
	}
	released := isFinalized(p.pool, checked)
	if err := p.updateFinalizer(ctx, checked.finalizer); err != nil {
		return err
	}
	if released || checked.fake || checked.obstacle != nil {
		p.Spokes.Leave(key)
		if released || checked.fake {
			return nil
		}
		return p.reportObstacle(ctx, checked.obstacle)
	}
	return p.observe(ctx)
}

// observe goes on to sync if the spoke can be seen.
func (p *pass) observe(ctx context.Context) error {
	key := client.ObjectKeyFromObject(p.pool)
	target := targetOf(ctx, p.Secrets, p.cluster)
	if target.Unreadable != "" {
		p.dueIn(backoff.Jitter(secretRetry))
	}
	_, rollsOut := p.pool.Annotations[annotations.MaxSurge]
	p.shrinksSeen = p.shrinks.ended(target.InfraID)
	view := p.Spokes.Observe(spoke.Member{
		Pool: key, Name: p.pool.Spec.Name, Cluster: p.cluster.Name,
		Autoscales: p.pool.Spec.Autoscaling != nil, ReadsRules: rollsOut,
		Urgent: p.Urgent != nil && p.Urgent(key),
	}, target)
	switch {
	case view.Connecting:
		return nil
	case view.Problem != nil && (p.awaitsOutageReport() || p.throttlesStatus(p.unreached(view.Problem))):
		return nil
	case view.Problem != nil:
		return p.reportObstacle(ctx, view.Problem)
	default:
		p.memory.outageReportAt = time.Time{}
		return p.sync(ctx, view)
	}
}

// sync is the pass over a spoke that can be seen. Its waits are in timing.go.
func (p *pass) sync(ctx context.Context, view spoke.View) error {
	key := client.ObjectKeyFromObject(p.pool)
	scene, obstacle := p.withOtherPools(ctx, model.Scene{
		Pool: p.memory.withUnsaved(p.pool), Cluster: p.cluster, Spoke: view.Snapshot,
		Now: time.Now(), RegistrationGrace: p.RegistrationGrace, ProtectLastWorkers: p.ProtectLastWorkers,
		LimitsRollouts: p.TurnOffered != nil,
	})
	if obstacle != nil {
		return errors.Join(obstacle, p.reportObstacle(ctx, obstacle))
	}

	scene.Launching = p.launching(scene)
	planned, again := p.plan(ctx, scene, provider.Caller{Schedule: &p.memory.lookups, Wake: func() { p.Wake(key) }})
	p.dueAt(again)
	p.dueAt(planned.Again)
	p.zones = planned.Zones
	p.awaitWorkers(planned)
	if p.awaitsCloud(planned) {
		return nil
	}
	unlock, ok := p.lockShrink(scene.InfraID(), planned)
	if !ok {
		return nil
	}
	done, err := p.applyConfirmed(ctx, view.Writer, scene, planned.Changes)
	unlock()
	p.announceChanges(ctx, done.made)
	scene.Spoke = scene.Spoke.After(done.made)
	ownership := p.ownership(planned, scene, len(done.made) > 0)
	switch {
	case err != nil, done.cutShort:
		return err
	case p.pool.DeletionTimestamp != nil && len(planned.Problems)+len(done.failures) == 0:
		p.Spokes.Leave(key)
		return p.updateFinalizer(ctx, removeFinalizer)
	default:
		return p.report(ctx, planned, done, scene, ownership)
	}
}

// report writes the status of a pass that reached its spoke, unless that can wait.
func (p *pass) report(
	ctx context.Context, planned plan.Plan, done outcome, after model.Scene, ownership plan.Ownership,
) error {
	canWait := !p.mustRecord(done, ownership) && !madeUncheckedChange(planned, done)
	if canWait && p.yieldsToFleet(planned, done) {
		return nil
	}
	next := status.Reached(status.Findings{
		After: after, Plan: planned, Failures: done.failures, Ownership: ownership, Health: p.judge(planned, after),
		TurnOffered: p.TurnOffered != nil && p.TurnOffered(client.ObjectKeyFromObject(p.pool)), Soak: p.RolloutSoak,
	}, time.Now())
	p.waitsUntil(status.SoakEnds(next, p.RolloutSoak))
	if canWait && p.throttlesStatus(next) {
		return nil
	}
	p.announceProblems(ctx, planned.Problems, done.failures, planned.Warnings)
	return p.writeStatus(ctx, next)
}

func (p *pass) judge(planned plan.Plan, after model.Scene) health.Verdict {
	var verdict health.Verdict
	after.Now = time.Now()
	in := planned.Health(after)
	verdict, p.memory.health = health.Judge(in, p.memory.health)
	p.memory.machines = &MachineCounts{Wanted: in.Wanted, Ready: verdict.ReadyMachines}
	if planned.Drift != nil {
		p.memory.machines.Outdated = new(planned.Drift.Outdated)
	}
	p.dueAt(verdict.Expires)
	return verdict
}

func (p *pass) unreached(obstacle *problem.Problem) hivev1.MachinePoolStatus {
	next, expires := status.Unreached(p.memory.withUnsaved(p.pool), obstacle, p.UnreachableGrace, time.Now())
	p.dueAt(expires)
	return next
}

func (p *pass) reportObstacle(ctx context.Context, obstacle *problem.Problem) error {
	p.memory.machines = nil
	p.announceProblems(ctx, []*problem.Problem{obstacle})
	return p.writeStatus(ctx, p.unreached(obstacle))
}

// reportCacheLag follows a pass that the hub overtook. It is silent unless the cache stays behind.
func (p *pass) reportCacheLag(ctx context.Context) error {
	if p.awaitsHubCache() {
		return nil
	}
	return p.reportObstacle(ctx,
		problem.New(hub.ReadFailed, "The controller's watch of the hub is behind the hub, so nothing is deleted.").
			Fix("If this lasts, check the hub's API server, or restart the controller."))
}
