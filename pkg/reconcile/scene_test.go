package reconcile

import (
	"context"
	"errors"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	hivev1 "poolkeeper.io/poolkeeper/pkg/apis/hive/v1"
	"poolkeeper.io/poolkeeper/pkg/hub"
	"poolkeeper.io/poolkeeper/test/pooltest"
)

// workersHub has the pool tenant/demo-worker, if that is not nil.
type workersHub struct {
	hub.Source

	workers *hivev1.MachinePool
	err     error
}

func (h workersHub) Pool(_ context.Context, key types.NamespacedName) (*hivev1.MachinePool, error) {
	if key.String() != "tenant/demo-worker" {
		return nil, nil
	}
	return h.workers, h.err
}

func TestANewPoolKnowsWhatTheWorkerPoolStatesOrWaits(t *testing.T) {
	type world struct {
		*pooltest.World

		hub       workersHub
		previewed []*hivev1.MachinePool
	}
	away := errors.New("the hub is away")
	for name, c := range map[string]struct {
		edit func(*world)
		// instanceType is that of the worker pool in the scene, and obstacle a part of why there is no plan.
		instanceType, obstacle string
	}{
		"on the hub": {edit: func(*world) {}, instanceType: "m5.large"},
		"in a file": {instanceType: "m6i.large", edit: func(w *world) {
			w.previewed = []*hivev1.MachinePool{w.Pool, w.hub.workers.DeepCopy()}
			w.previewed[1].Spec.Platform.AWS.InstanceType, w.hub.err = "m6i.large", away
		}},
		"none":               {edit: func(w *world) { w.hub.workers = nil }},
		"of another cluster": {edit: func(w *world) { w.hub.workers.Spec.ClusterDeploymentRef.Name = "other" }},
		"unreadable":         {edit: func(w *world) { w.hub.err = away }, obstacle: away.Error()},
		"undecodable":        {edit: func(w *world) { w.hub.workers.Undecodable = "spec.x" }, obstacle: "spec.x"},
		"invalid": {
			edit: func(w *world) { w.hub.workers.Spec.Platform.AWS = nil }, obstacle: "spec.platform",
		},
		"not for a pool with a set": {edit: func(w *world) {
			w.hub.err = away
			w.AddOwned("own", 1, "{}")
		}},
		"not for a deletion": {edit: func(w *world) { w.hub.err, w.Pool.DeletionTimestamp = away, new(metav1.Now()) }},
		"not for itself":     {edit: func(w *world) { w.Pool = w.hub.workers }},
	} {
		t.Run(name, func(t *testing.T) {
			machine := &hivev1.AWSPool{
				InstanceType: "m5.large", RootVolume: hivev1.AWSRootVolume{Size: 120, Type: "gp3"},
			}
			w := &world{World: pooltest.New(
				hivev1.MachinePoolPlatform{AWS: machine}, hivev1.ClusterPlatform{AWS: &hivev1.AWSCluster{}})}
			w.hub.workers = w.Pool.DeepCopy()
			w.Pool.Name, w.Pool.Spec.Name = "demo-infra", "infra"
			c.edit(w)

			scene, obstacle := Planner{Reader: w.hub}.scene(t.Context(), w.Pool, w.Cluster, w.Spoke, w.previewed...)
			if c.obstacle != "" {
				require.NotNil(t, obstacle)
				assert.Equal(t, hub.ReadFailed, obstacle.Reason)
				assert.Contains(t, obstacle.Message, c.obstacle)
				return
			}
			require.Nil(t, obstacle)
			var instanceType string
			if scene.WorkerPool != nil {
				instanceType = scene.WorkerPool.Spec.Platform.AWS.InstanceType
			}
			assert.Equal(t, c.instanceType, instanceType)
		})
	}
}
