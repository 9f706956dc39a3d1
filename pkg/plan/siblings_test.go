package plan_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"poolkeeper.io/poolkeeper/pkg/model"
	"poolkeeper.io/poolkeeper/pkg/plan"
)

// addSibling edits the pool now, along with a new one of that size. It returns what makes one of its Machines ready.
func (w *world) addSibling(size int64) (join func()) {
	sibling := w.Pool.DeepCopy()
	sibling.Name, sibling.Spec.Name = sibling.Spec.ClusterDeploymentRef.Name+"-batch", "batch"
	sibling.Spec.Replicas, sibling.Spec.Autoscaling = &size, nil
	w.Siblings, w.Edited = append(w.Siblings, sibling), w.Now
	set := w.AddSet("batch", int32(size), w.set("a").ProviderSpec)
	set.Labels = map[string]string{model.LabelPool: "batch"}
	return func() { w.Join(w.Launch(set)) }
}

func TestAShrinkKeepsAsManyMachinesAsOtherPoolsLack(t *testing.T) {
	for name, resize := range map[string]func(*world){
		"fixed": func(w *world) { w.Scale(1) }, "autoscaled": func(w *world) { w.Autoscale(1, 1) },
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t, 5)
			w.Populate()
			join := w.addSibling(3)
			resize(w)
			require.Equal(t, w.Now.Add(2*time.Second), w.plan().NotBefore)

			w.Now = w.Now.Add(2 * time.Second)
			for _, want := range []int32{4, 3} {
				planned := w.Apply(w.plan())
				assert.Zero(t, planned.NotBefore)
				assert.Contains(t, planned.Rebalancing, "batch")
				assert.True(t, planned.Again.After(w.Now))
				w.Apply(w.plan())
				require.Equal(t, want, w.set("a").Replicas)
				join()
			}

			w.Now = w.Edited.Add(w.Grace())
			assert.Empty(t, w.Apply(w.plan()).Rebalancing)
			assert.EqualValues(t, 1, w.set("a").Replicas)
		})
	}
}

func TestADeletionWaitsForOtherPools(t *testing.T) {
	w := newWorld(t, 2)
	w.Populate()
	join := w.addSibling(2)
	w.Pool.DeletionTimestamp, w.Now = new(metav1.Now()), w.Now.Add(time.Minute)
	for range 2 {
		planned := plan.Removal(w.Scene)
		assert.Empty(t, planned.Changes)
		assert.NotEmpty(t, planned.Problems, "without one, the pool would go")
		assert.Contains(t, planned.Rebalancing, "batch")
		join()
	}
	assert.NotContains(t, w.Spoke.After(plan.Removal(w.Scene).Changes).Sets, prefix+"a")
}
