package reconcile

import (
	"context"
	"slices"
	"time"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"poolkeeper.io/poolkeeper/pkg/annotations"
	hivev1 "poolkeeper.io/poolkeeper/pkg/apis/hive/v1"
	"poolkeeper.io/poolkeeper/pkg/hub"
	"poolkeeper.io/poolkeeper/pkg/model"
	"poolkeeper.io/poolkeeper/pkg/spoke"
	"poolkeeper.io/poolkeeper/pkg/util/backoff"
	"poolkeeper.io/poolkeeper/pkg/util/order"
)

const (
	// secretRetry is the wait after a Secret could not be read. One that appears or changes wakes its pools.
	secretRetry = 30 * time.Second
	// watchLag is how long a watch may be behind before that means something: that a Machine which its set has asked
	// for is really missing, or that the hub's cache is stuck.
	watchLag = 5 * time.Second
)

// admit checks what the hub alone says of a pool, and returns it with its finalizer in order.
// The ending is nil if its spoke is to be looked at.
func (r *Runner) admit(
	ctx context.Context, m *Memory, pool *hivev1.MachinePool, cluster *hivev1.ClusterDeployment,
) (*hivev1.MachinePool, *ending) {
	checked, live := r.precheckConfirmed(ctx, m, pool, cluster)
	if err := live.Refusal(); err != nil {
		return pool, &ending{obstacle: live.Failure, err: err}
	}
	if checked.obstacle == nil {
		checked.obstacle = r.Contested(ctx, cluster)
	}
	silent := checked.fake || isFinalized(pool, checked)
	pool, refused := r.updateFinalizer(ctx, m, pool, checked.finalizer)
	if refused != nil || (!silent && checked.obstacle == nil) {
		return pool, refused
	}
	r.Spokes.Leave(client.ObjectKeyFromObject(pool))
	if silent {
		return pool, &ending{}
	}
	return pool, &ending{obstacle: checked.obstacle}
}

// precheckConfirmed asks the hub itself where the pool's deletion hangs on the answer: whether the namespace or a CRD
// goes too, and whether a cluster that lets the finalizer go is really missing or going.
func (r *Runner) precheckConfirmed(
	ctx context.Context, m *Memory, pool *hivev1.MachinePool, cluster *hivev1.ClusterDeployment,
) (prechecked, hub.Comparison) {
	ctx, cancel := context.WithTimeout(ctx, hub.ConfirmTimeout)
	defer cancel()
	// A pool that is being deleted stays with a yes.
	// Any other can outlive the CRD of its cluster, and see it come back.
	guarded, deleting := hub.HasFinalizer(pool), pool.DeletionTimestamp != nil
	if (guarded && deleting && !m.terminating) || (!deleting && m.terminating) {
		if terminating, err := r.Live.Terminating(ctx, pool.Namespace); err == nil {
			m.terminating = terminating // After a failure, a write to the spoke asks again.
		}
	}
	if m.terminating {
		return precheck(pool, hub.AsDeleting(cluster)), hub.Comparison{}
	}
	checked := precheck(pool, cluster)
	if guarded && checked.finalizer == removeFinalizer {
		return checked, hub.CompareCluster(ctx, r.Live, pool.ClusterKey(), cluster)
	}
	return checked, hub.Comparison{}
}

// observation is a spoke that can be seen.
type observation struct {
	// scene is what is planned. It differs from onHub while changes are staged.
	scene, onHub model.Scene
	writer       spoke.Writer
	// resolved is nil unless staging has had to resolve the scene that is planned.
	resolved *Resolved
	// shrinks counts the cluster's shrinks that had ended before it.
	shrinks int
	// again is when the scene changes with no event, or zero.
	again time.Time
}

// observe reads from memory. The ending is nil if there is a scene to plan.
func (r *Runner) observe(
	ctx context.Context, m *Memory, pool *hivev1.MachinePool, cluster *hivev1.ClusterDeployment,
) (observation, *ending) {
	key, target := client.ObjectKeyFromObject(pool), targetOf(ctx, r.Secrets, cluster)
	seen := observation{shrinks: r.shrinks.ended(target.InfraID)}
	if target.Unreadable != "" {
		seen.again = time.Now().Add(backoff.Jitter(secretRetry))
	}
	rollsOut := m.replaces || pool.Annotations[annotations.MaxSurge] != ""
	view := r.Spokes.Observe(spoke.Member{
		Pool: key, Name: pool.Spec.Name, Cluster: cluster.Name,
		Autoscales: pool.Spec.Autoscaling != nil, ReadsRules: rollsOut, Urgent: r.Urgent(key),
		Repairs: pool.Annotations[annotations.AutoRepair] != "",
	}, target)
	if view.Connecting || view.Busy || view.Problem != nil {
		return seen, &ending{obstacle: view.Problem, urgency: outage, again: seen.again}
	}
	m.outageReportAt = time.Time{}

	scene, obstacle := r.scene(ctx, pool, cluster, view.Snapshot)
	if obstacle != nil {
		return seen, &ending{obstacle: obstacle, err: obstacle}
	}
	seen.scene, seen.again = m.Recall(scene)
	seen.onHub, seen.writer = seen.scene, view.Writer
	return seen, nil
}

type setSize struct {
	name     string
	replicas int32
}

// Recall adds to a scene what only the controller knows, and returns until when that holds: the time of the pool's
// edit, an ownership record that the status still lacks, and scene.Launching. Under the policy Oldest,
// a running Machine goes in place of one that the watch has yet to show; and once the replicas are lowered,
// nothing tells any more that one is missing.
func (m *Memory) Recall(scene model.Scene) (_ model.Scene, until time.Time) {
	scene.Pool = m.withUnsaved(scene.Pool)
	if m.generation != scene.Pool.Generation {
		m.generation, m.editedAt = scene.Pool.Generation, scene.Now
		if last := model.ReportedIn(scene.Pool.Status); last.Generation == m.generation { // After a restart.
			m.editedAt = order.Earliest(scene.Now, last.GenerationSeen)
		}
	}
	scene.Edited = m.editedAt
	before := m.launchingSince
	m.launchingSince = map[setSize]time.Time{}
	for _, set := range scene.Spoke.Sets {
		if !set.OldestFirst || (set.Pool() != "" && set.Pool() != scene.Pool.Spec.Name) {
			continue
		}
		machines := scene.Spoke.MachinesOf(set.Name)
		if len(machines) >= int(set.Replicas) ||
			!slices.ContainsFunc(machines, func(m *model.Machine) bool { return m.Node != "" }) {
			continue
		}
		size := setSize{set.Name, set.Replicas}
		m.launchingSince[size] = order.Earliest(before[size], scene.Now)
		if shows := m.launchingSince[size].Add(watchLag); scene.Now.Before(shows) {
			scene.Launching, until = append(scene.Launching, set.Name), order.Earliest(until, shows)
		}
	}
	return scene, until
}
