package plan_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"poolkeeper.io/poolkeeper/pkg/annotations"
	"poolkeeper.io/poolkeeper/pkg/model"
	"poolkeeper.io/poolkeeper/pkg/plan"
	"poolkeeper.io/poolkeeper/test/pooltest"
)

const misspelt = "poolkeeper.io/rollout-windows"

func TestAnnotationThatIsNotUnderstoodIsNamed(t *testing.T) {
	for mention, tc := range map[string]struct{ onPool, onCluster labels }{
		"nearest is poolkeeper.io/rollout-window": {onPool: labels{misspelt: "* 2 * * *"}},
		"nearest is poolkeeper.io/max-surge":      {onPool: labels{"poolkeeper.io/maxSurge": "0"}},
		"nearest is poolkeeper.io/avoid-zones":    {onCluster: labels{"poolkeeper.io/avoid-zone": "a"}},
		`max-surge is "pause"`:                    {onPool: labels{annotations.MaxSurge: "pause"}},
		`take-over is "yes"`:                      {onCluster: labels{annotations.TakeOver: "yes"}},
		"belongs on a MachinePool":                {onCluster: labels{annotations.MaxSurge: "0"}},
		"belongs on the ClusterDeployment":        {onPool: labels{annotations.TakeOver: "true"}},
	} {
		t.Run(mention, func(t *testing.T) {
			w := newRunning(t, 1)
			w.Pool.Annotations, w.Cluster.Annotations = tc.onPool, tc.onCluster
			w.Scale(2)

			assert.Empty(t, plan.Check(w.Pool, w.Cluster))
			w.pass()

			assert.Equal(t, "True/InvalidPool", w.Condition(model.UnsupportedConfiguration))
			assert.Contains(t, w.Message(model.UnsupportedConfiguration), mention)
			assert.Equal(t, sizes{"a": 2}, w.Sizes())
			assert.Empty(t, plan.Removal(w.Scene).Changes)
		})
	}
}

func TestBrakeHoldsAnEditUntilTheAnnotationIsCorrected(t *testing.T) {
	for name, edit := range map[string]func(*world){
		"a smaller size":  func(w *world) { w.Scale(1) },
		"another zone":    func(w *world) { w.spec.Zones = []string{"a"} },
		"an avoided zone": func(w *world) { w.Pool.Annotations[annotations.AvoidZones] = "a" },
		"another type":    func(w *world) { w.spec.InstanceType = "large" },
		"a tag":           func(w *world) { w.tag = "new" },
		"marks":           (*world).mark,
	} {
		t.Run(name, func(t *testing.T) {
			w := newRunning(t, 2, 2)
			w.Pool.Annotations = labels{
				annotations.Override: "true", annotations.MaxSurge: "1", annotations.SyncMachines: "true", misspelt: "",
			}
			edit(w)
			assert.Empty(t, pooltest.Changes(w.pass()))

			delete(w.Pool.Annotations, misspelt)
			assert.NotEmpty(t, w.plan().Changes)
		})
	}
}

func TestBrakeRaisesBoundsAndLowersNone(t *testing.T) {
	w := newRunning(t, 2, 2)
	w.Autoscale(4, 6)
	w.pass()
	w.Pool.Annotations[misspelt] = ""
	w.Autoscale(0, 10)
	w.pass()
	assert.Equal(t, bounds{"a": {Min: 2, Max: 5}, "b": {Min: 2, Max: 5}}, w.bounds())
}

func TestBrakeLetsAStepFinishAndBeginsNoOther(t *testing.T) {
	for name, begin := range map[string]func() *world{
		"a release": func() *world { return newReleased(t) },
		"a surge": func() *world {
			w := newRollout(t, 1, 2, 1)
			w.Apply(w.plan())
			w.Apply(w.plan())
			w.followReplicas()
			return w
		},
	} {
		for key, value := range (labels{misspelt: "", annotations.MaxSurge: "stop"}) {
			t.Run(name+", "+key, func(t *testing.T) {
				w := begin()
				w.Pool.Annotations[key] = value
				w.converge(3)
				assert.Len(t, w.Spoke.Machines, 3)
				assert.Len(t, w.machines(w.ofType("large")), 1)
			})
		}
	}
}
