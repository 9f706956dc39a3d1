package reconcile_test

import (
	"cmp"
	"context"
	"strconv"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"golang.org/x/time/rate"
	"k8s.io/apimachinery/pkg/types"

	hivev1 "poolkeeper.io/poolkeeper/pkg/apis/hive/v1"
	"poolkeeper.io/poolkeeper/pkg/model"
	"poolkeeper.io/poolkeeper/pkg/problem"
	"poolkeeper.io/poolkeeper/pkg/reconcile"
	"poolkeeper.io/poolkeeper/pkg/spoke"
	"poolkeeper.io/poolkeeper/pkg/stages"
	"poolkeeper.io/poolkeeper/test/pooltest"
)

const synced = "True/SyncSucceeded"

// world is a Runner's hub and spoke. It has a pool of two ready Machines in one set, on a platform that needs no cloud.
type world struct {
	*pooltest.World

	t      *testing.T
	runner *reconcile.Runner
	memory reconcile.Memory
	// live is the hub past its cache. While it is nil, the two agree.
	live *liveHub
	// hubError is the answer to a patch of the pool's metadata.
	hubError error
	// outage is why the spoke cannot be reached.
	outage *problem.Problem
	// looks counts the passes that have looked at the spoke.
	looks int

	mu sync.Mutex
	// spokeErrors are the answers to writes of a kind.
	spokeErrors map[model.Kind]error
}

// inWorld runs a test on a fake clock.
func inWorld(t *testing.T, test func(*testing.T, *world)) {
	t.Helper()
	synctest.Test(t, func(t *testing.T) {
		w := &world{t: t, spokeErrors: map[model.Kind]error{}}
		w.World = pooltest.New(hivev1.MachinePoolPlatform{GCP: &hivev1.ZonalPool{}}, hivev1.ClusterPlatform{})
		w.Now = time.Now()
		w.AddOwned(pooltest.Prefix+"a", 2, `{"zone":"a"}`)
		w.Scale(2)
		w.Populate()
		noSecret := func(context.Context, types.NamespacedName) (map[string]string, error) { return nil, nil }
		w.runner = &reconcile.Runner{
			Planner: reconcile.Planner{Secrets: noSecret, Reader: &liveHub{}, RegistrationGrace: pooltest.Grace},
			Hub:     w, Spokes: w, PromptReports: rate.NewLimiter(rate.Inf, 0),
			Contested: func(context.Context, *hivev1.ClusterDeployment) *problem.Problem { return nil },
			Wake:      func(types.NamespacedName) {},
			Requeue:   func(types.NamespacedName) {},
			Permit: func(context.Context, *hivev1.MachinePool, *hivev1.ClusterDeployment) stages.Permit {
				return stages.Permit{}
			},
			Urgent: func(types.NamespacedName) bool { return false },
		}
		test(t, w)
	})
}

// run makes one pass, and returns the wait until the next, which is zero if none is due.
func (w *world) run() (time.Duration, error) {
	w.runner.Live = cmp.Or(w.live, &liveHub{pool: w.Pool.DeepCopy(), cluster: w.Cluster.DeepCopy()})
	again, err := w.runner.Run(w.t.Context(), &w.memory, w.Pool.DeepCopy(), w.Cluster)
	return max(0, time.Until(again)), err
}

func (w *world) pass() time.Duration {
	w.t.Helper()
	wait, err := w.run()
	if err != nil {
		w.t.Fatal(err)
	}
	return wait
}

func (w *world) PatchMetadata(ctx context.Context, before, after *hivev1.MachinePool) error {
	if w.hubError != nil {
		return w.hubError
	}
	return w.PatchStatus(ctx, before, after)
}

func (w *world) PatchStatus(_ context.Context, _, after *hivev1.MachinePool) error {
	version, _ := strconv.Atoi(w.Pool.ResourceVersion) // An empty one is 0.
	after.ResourceVersion = strconv.Itoa(version + 1)
	w.Pool = after.DeepCopy()
	return nil
}

func (*world) Announce(*hivev1.MachinePool, reconcile.Event) {}

func (w *world) Observe(spoke.Member, spoke.Target) spoke.View {
	w.looks++
	return spoke.View{Problem: w.outage, Snapshot: w.Spoke, Writer: w}
}

func (*world) Leave(types.NamespacedName) {}

func (*world) Reserve() (func(), bool) { return func() {}, true }

func (w *world) Write(_ context.Context, change model.Change) (model.Object, error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	err := w.spokeErrors[change.Object().Kind()]
	if err == nil {
		w.Spoke = w.Spoke.After([]model.Change{change})
	}
	return change.After, err
}
