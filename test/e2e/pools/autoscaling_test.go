package pools_test

import (
	"testing"

	machinev1 "github.com/openshift/api/machine/v1beta1"
	autoscalingv1 "github.com/openshift/cluster-autoscaler-operator/pkg/apis/autoscaling/v1"
	autoscalingv1beta1 "github.com/openshift/cluster-autoscaler-operator/pkg/apis/autoscaling/v1beta1"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	hivev1 "poolkeeper.io/poolkeeper/pkg/apis/hive/v1"
	"poolkeeper.io/poolkeeper/test/lab"
)

type bounds struct{ least, most int32 }

// hasAutoscalers waits until the spoke's MachineAutoscalers, in order of name,
// have these bounds and each scales its namesake.
func (w *world) hasAutoscalers(want ...bounds) {
	w.t.Helper()
	lab.Eventually(w.t, func(t *assert.CollectT) {
		var list autoscalingv1beta1.MachineAutoscalerList
		require.NoError(t, w.spoke.List(w.ctx, &list))
		var have []bounds
		for _, autoscaler := range list.Items {
			have = append(have, bounds{autoscaler.Spec.MinReplicas, autoscaler.Spec.MaxReplicas})
			assert.Equal(t, targeting(autoscaler.Name), autoscaler.Spec.ScaleTargetRef)
		}
		assert.Equal(t, want, have)
	})
}

func targeting(set string) autoscalingv1beta1.CrossVersionObjectReference {
	return autoscalingv1beta1.CrossVersionObjectReference{
		APIVersion: "machine.openshift.io/v1beta1", Kind: "MachineSet", Name: set,
	}
}

func sized(count int32) func(*machinev1.MachineSet) {
	return func(set *machinev1.MachineSet) { set.Spec.Replicas = &count }
}

func TestAutoscalingIsSwitchedOnNarrowedAndSwitchedOff(t *testing.T) {
	w, c := onAWS(t, lab.AWSOptions{})
	clusterAutoscaler := &autoscalingv1.ClusterAutoscaler{ObjectMeta: metav1.ObjectMeta{Name: "default"}}
	read := func() error {
		return w.spoke.Get(w.ctx, client.ObjectKeyFromObject(clusterAutoscaler), clusterAutoscaler)
	}

	p := w.add(c.Pool("worker", 0), func(p *hivev1.MachinePool) { p.Spec.Replicas = nil })
	p.reports(synced)
	p.hasSets(1, 1, 1)
	require.ErrorContains(t, read(), "not found")

	p.edit(autoscaling(4, 8))
	w.hasAutoscalers(bounds{2, 3}, bounds{1, 3}, bounds{1, 2})
	p.hasSets(2, 1, 1)
	p.reports("NotEnoughReplicas=False EnoughReplicas")
	lab.Eventually(t, func(t *assert.CollectT) { assert.NoError(t, read()) })
	assert.True(t, clusterAutoscaler.Spec.ScaleDown.Enabled)
	assert.Equal(t, new(true), clusterAutoscaler.Spec.BalanceSimilarNodeGroups)

	// The cluster's owner tunes its autoscaler, and that scales a set within its bounds.
	require.NoError(t, tryEdit(w.ctx, w.spoke, clusterAutoscaler, func(a *autoscalingv1.ClusterAutoscaler) {
		a.Spec.ScaleDown.Enabled = false
	}))
	w.editSet(c.SetName("worker", lab.ZoneB), sized(3))
	lab.Eventually(t, func(t *assert.CollectT) { assert.EqualValues(t, 6, p.get(t).Status.Replicas) })
	p.hasSets(2, 3, 1)

	p.edit(autoscaling(0, 2))
	w.hasAutoscalers(bounds{0, 1}, bounds{0, 1})
	p.hasSets(1, 1, 0)

	p.edit(replicas(3))
	w.hasAutoscalers()
	p.hasSets(1, 1, 1)
	require.NoError(t, read())
	assert.False(t, clusterAutoscaler.Spec.ScaleDown.Enabled,
		"a ClusterAutoscaler that exists is neither updated nor deleted")
}

func TestASetUnderAForeignAutoscalerIsLeftToIt(t *testing.T) {
	w, c := onAWS(t, lab.AWSOptions{Zones: []string{lab.ZoneA, lab.ZoneB}})
	foreign := &autoscalingv1beta1.MachineAutoscaler{
		ObjectMeta: inMachineAPI("by-hand"),
		Spec: autoscalingv1beta1.MachineAutoscalerSpec{
			MinReplicas: 1, MaxReplicas: 5, ScaleTargetRef: targeting(c.SetName("worker", lab.ZoneA)),
		},
	}
	w.create(w.spoke, foreign)

	p := w.add(c.Pool("worker", 4))
	p.reports("Synced=False ManagedElsewhere", "by-hand", c.SetName("worker", lab.ZoneA))
	p.hasSets(1, 2)

	require.NoError(t, w.spoke.Delete(w.ctx, foreign))
	p.hasSets(2, 2)
	p.reports(synced)
}
