package plan_test

import (
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	"pgregory.net/rapid"

	"poolkeeper.io/poolkeeper/pkg/annotations"
	"poolkeeper.io/poolkeeper/pkg/health"
	"poolkeeper.io/poolkeeper/pkg/model"
	"poolkeeper.io/poolkeeper/pkg/plan"
	"poolkeeper.io/poolkeeper/pkg/problem"
	"poolkeeper.io/poolkeeper/test/pooltest"
)

// newRunning is a pool whose Machines are all ready.
func newRunning(t require.TestingT, replicas ...int32) *world {
	w := newWorld(t, replicas...)
	w.Populate()
	w.pass()
	return w
}

// converge lets every Machine join and drain, and requires that at least floor stay ready meanwhile.
func (w *world) converge(floor int) {
	for range 2*len(w.Spoke.Machines) + 4 {
		w.Apply(w.plan())
		w.followReplicas()
		require.GreaterOrEqual(w.t, w.ready(), floor)
		w.joinAll()
		for _, m := range w.machines(isDraining) {
			w.Remove(m)
		}
	}
	require.Empty(w.t, w.plan().Changes)
}

func (w *world) reboot(zone string, count int) {
	for _, m := range w.Spoke.MachinesOf(prefix + zone)[:count] {
		w.Spoke.Nodes[m.Node].Ready = false
	}
}

func TestEditsMakeBeforeTheyBreak(t *testing.T) {
	zones := func(names ...string) func(*world) { return func(w *world) { w.spec.Zones = names } }
	for name, tc := range map[string]struct {
		edit        func(*world)
		first, last sizes
		machines    plan.Machines
	}{
		"a zone is replaced": {zones("a", "c"), sizes{"a": 3, "b": 3, "c": 3}, sizes{"a": 3, "c": 3}, plan.Machines{
			Before: 6, After: 6, Replaced: 3,
		}},
		"a zone is added": {zones("a", "b", "c"), sizes{"a": 3, "b": 3, "c": 2}, sizes{
			"a": 2, "b": 2, "c": 2,
		}, plan.Machines{Before: 6, After: 6, Replaced: 2}},
		"a zone is dropped": {
			zones("a"), sizes{"a": 6, "b": 3}, sizes{"a": 6}, plan.Machines{Before: 6, After: 6, Replaced: 3},
		},
		"a zone is mistyped": {
			func(w *world) { w.spec.Zones, w.faulty = []string{"a", "b", "v"}, []string{"v"} },
			sizes{"a": 3, "b": 3}, sizes{"a": 3, "b": 3}, plan.Machines{Before: 6, After: 6},
		},
		"a zone is added while the cloud is down": {
			func(w *world) { w.spec.Zones, w.doubt = []string{"a", "b", "c"}, true },
			sizes{"a": 3, "b": 3}, sizes{"a": 3, "b": 3}, plan.Machines{Before: 6, After: 6},
		},
		"a zone is avoided while the cloud is down": {
			func(w *world) { w.Pool.Annotations[annotations.AvoidZones], w.doubt = " a,", true },
			sizes{"a": 3, "b": 6}, sizes{"a": 0, "b": 6}, plan.Machines{Before: 6, After: 6, Replaced: 3},
		},
		"the cluster avoids a zone": {
			func(w *world) { w.Cluster.Annotations = labels{annotations.AvoidZones: "b,z"} },
			sizes{"a": 6, "b": 3}, sizes{"a": 6, "b": 0}, plan.Machines{Before: 6, After: 6, Replaced: 3},
		},
	} {
		for mode, size := range map[string]func(*world){
			"fixed": func(*world) {}, "autoscaled": func(w *world) { w.Autoscale(2, 6) },
		} {
			t.Run(name+", "+mode, func(t *testing.T) {
				w := newRunning(t, 3, 3)
				size(w)
				w.pass()
				tc.edit(w)

				assert.Equal(t, tc.machines, w.pass().Machines)
				assert.Equal(t, tc.first, w.Sizes())
				assert.Equal(t, "True/Rebalancing", w.Condition(model.Progressing))
				assert.Contains(t, w.Message(model.Progressing), "lower the pool's size")
				assert.Equal(t, "True/NodesReady", w.Condition(model.Ready), "the surplus is not wanted")

				w.converge(6)
				assert.Equal(t, tc.last, w.Sizes())
			})
		}
	}
}

func TestPoolWithoutASizeKeepsItsTotalWhenAZoneGoes(t *testing.T) {
	w := newRunning(t, 3, 1, 2)
	w.Pool.Spec.Replicas, w.spec.Zones = nil, []string{"a", "b"}
	w.converge(6)
	assert.Equal(t, sizes{"a": 3, "b": 3}, w.Sizes())
}

func TestWhichMachinesThatAreNotReadyMayGo(t *testing.T) {
	for name, tc := range map[string]struct {
		edit func(*world)
		want sizes
	}{
		"none, for a new zone": {
			func(w *world) { w.spec.Zones = []string{"a", "b", "c"} }, sizes{"a": 3, "b": 3, "c": 2},
		},
		"none, for a dropped zone": {func(w *world) { w.spec.Zones = []string{"b"} }, sizes{"a": 3, "b": 6}},
		"all, in an avoided zone": {
			func(w *world) { w.Pool.Annotations[annotations.AvoidZones] = "a" }, sizes{"a": 0, "b": 6},
		},
		"as many as a smaller size asks": {func(w *world) { w.Scale(4) }, sizes{"a": 2, "b": 3}},
		"any, once there are enough":     {func(w *world) { w.Scale(2) }, sizes{"a": 1, "b": 2}},
	} {
		t.Run(name, func(t *testing.T) {
			w := newRunning(t, 3, 3)
			w.reboot("a", 3)
			tc.edit(w)
			w.pass()
			w.followReplicas()
			w.pass()
			assert.Equal(t, tc.want, w.Sizes())
		})
	}
}

func TestVictimsAreMarkedOnlyWhereTheChoiceMatters(t *testing.T) {
	for name, tc := range map[string]struct {
		arrange func(w *world, last *model.Machine)
		want    []string
	}{
		"all are ready": {func(*world, *model.Machine) {}, []string{"Update MachineSet a"}},
		"one is not ready": {func(w *world, m *model.Machine) {
			w.Spoke.Nodes[m.Node].Ready = false
		}, []string{"Update Machine a-m0003", "Update MachineSet a"}},
		"a user's mark would take a ready one that is needed": {
			func(w *world, m *model.Machine) { w.reboot("a", 1); m.MarkedByOther = true }, nil,
		},
		"the one that is not ready cannot be marked": {
			func(w *world, m *model.Machine) { w.Spoke.Nodes[m.Node].Ready, m.ClusterAPI = false, true }, nil,
		},
		"one cannot be decoded": {func(w *world, m *model.Machine) {
			w.Drop(m)
			w.Spoke.Undecodable = []model.Undecodable{{Kind: model.KindMachine, Name: m.Name, Set: m.Set}}
		}, nil},
	} {
		t.Run(name, func(t *testing.T) {
			w := newRunning(t, 3)
			tc.arrange(w, w.Machine(prefix+"a-m0003"))
			w.Scale(2)
			planned := w.plan()
			if tc.want == nil {
				assert.False(t, slices.ContainsFunc(planned.Changes, model.Change.RemovesMachines))
			} else {
				assert.Equal(t, tc.want, pooltest.Changes(planned))
			}
		})
	}
}

func TestLoweringAndRaisingTheSizeGetsPastAQuota(t *testing.T) {
	w := newRunning(t, 2, 2)
	w.spec.Zones = []string{"a", "c"}
	w.pass()
	w.followReplicas()
	w.Scale(2)
	w.pass()
	assert.Equal(t, sizes{"a": 2, "c": 1}, w.Sizes())
	w.Scale(4)
	w.converge(2)
	assert.Equal(t, sizes{"a": 2, "c": 2}, w.Sizes())
}

func TestAutoscaledSetsAreGivenALeavingZonesMachinesOnce(t *testing.T) {
	for name, written := range map[string][]string{"all": {"a", "b", "c"}, "the giver": {"c"}, "a receiver": {"a"}} {
		t.Run("the first pass wrote "+name, func(t *testing.T) {
			w := newRunning(t, 2, 2, 2)
			w.Autoscale(0, 30)
			w.pass()
			w.spec.Zones = []string{"a", "b"}
			w.Spoke = w.Spoke.After(slices.DeleteFunc(w.plan().Changes, func(c model.Change) bool {
				return !slices.Contains(written, c.Serves[len(prefix):])
			}))
			w.pass()
			require.Equal(t, sizes{"a": 3, "b": 3, "c": 2}, w.Sizes())

			w.set("a").Replicas = 2 // The autoscaler has removed a Machine that failed.
			assert.Empty(t, w.pass().Changes)

			w.spec.Zones = []string{"b"}
			w.converge(6)
			assert.Equal(t, sizes{"b": 6}, w.Sizes())
		})
	}
}

func TestAvoidZonesThatCannotBeFollowed(t *testing.T) {
	for name, tc := range map[string]struct {
		onPool, onCluster string
		problem, warning  []problem.Reason
	}{
		"every zone": {
			onPool: "a", onCluster: "b", warning: []problem.Reason{problem.AvoidZonesIgnored},
		},
		"a typo":                     {onPool: "aa", warning: []problem.Reason{problem.AvoidZonesIgnored}},
		"another pool's zone":        {onCluster: "z"},
		"a bad value on the cluster": {onCluster: "a c", problem: []problem.Reason{problem.InvalidPool}},
	} {
		t.Run(name, func(t *testing.T) {
			w := newRunning(t, 2, 2)
			w.Pool.Annotations[annotations.AvoidZones] = tc.onPool
			w.Cluster.Annotations = labels{annotations.AvoidZones: tc.onCluster}
			planned := w.pass()
			assert.Empty(t, planned.Changes)
			assert.Equal(t, tc.problem, pooltest.Reasons(planned.Problems))
			assert.Equal(t, tc.warning, pooltest.Reasons(planned.Warnings))
		})
	}
}

func TestBlockedDrainIsNamedEvenAfterItsSetHasGone(t *testing.T) {
	w := newRunning(t, 1, 1)
	w.spec.Zones = []string{"a"}
	w.Scale(1)
	w.pass()
	w.followReplicas()
	w.pass()
	require.Equal(t, "False/Steady", w.Condition(model.Progressing))

	w.Now = w.Verdict.Expires
	w.pass()
	assert.Equal(t, "True/DrainBlocked", w.Condition(model.Progressing))
	assert.Regexp(t, "b-m0002.*DrainRequeued", w.Message(model.Progressing))

	w.machines(isDraining)[0].Drain.Hooks = []string{"backup"}
	w.pass()
	assert.Contains(t, w.Message(model.Progressing), "lifecycle hook backup")
}

func (w *world) addBareNode() *model.Node {
	w.Spoke.Nodes["bare"] = &model.Node{Meta: model.Meta{Name: "bare"}, Ready: true}
	return w.Spoke.Nodes["bare"]
}

func TestLastWorkers(t *testing.T) {
	other := func(edit func(*model.MachineSet, *model.Node)) func(*world) {
		return func(w *world) {
			set := w.AddSet("other", 1, w.set("a").ProviderSpec)
			edit(set, w.Join(w.Launch(set)))
		}
	}
	for name, tc := range map[string]struct {
		arrange func(*world)
		held    bool
	}{
		"there is no other":       {func(*world) {}, true},
		"the pool allows it":      {func(w *world) { w.Pool.Annotations[annotations.AllowNoWorkers] = "true" }, false},
		"nobody asked to protect": {func(w *world) { w.ProtectLastWorkers = false }, false},
		"another is ready":        {other(func(*model.MachineSet, *model.Node) {}), false},
		"another is about to go":  {other(func(s *model.MachineSet, _ *model.Node) { s.Replicas = 0 }), true},
		"another is cordoned":     {other(func(_ *model.MachineSet, n *model.Node) { n.Cordoned = true }), true},
		"another runs Windows": {
			other(func(s *model.MachineSet, _ *model.Node) { s.MachineLabels[model.LabelOS] = "Windows" }), true,
		},
		"another is interrupted": {other(func(_ *model.MachineSet, n *model.Node) { n.Terminating = true }), true},
		"a Node has no Machine":  {func(w *world) { w.addBareNode() }, false},
		"that Node is not ready": {func(w *world) { w.addBareNode().Ready = false }, true},
		"its Machine has gone":   {func(w *world) { w.addBareNode().HadMachine = true }, true},
		"the cluster is compact": {func(w *world) {
			w.AddMaster("")
			w.Join(w.machines((*model.Machine).IsControlPlane)[0]).
				NodeLabels = labels{"node-role.kubernetes.io/master": ""}
		}, false},
		"another is tainted": {other(func(_ *model.MachineSet, n *model.Node) {
			n.Taints = []corev1.Taint{{Key: "infra", Effect: corev1.TaintEffectNoSchedule}}
		}), true},
	} {
		t.Run(name, func(t *testing.T) {
			w := newRunning(t, 2, 1)
			w.ProtectLastWorkers = true
			tc.arrange(w)
			assert.Equal(t, tc.held, len(plan.Removal(w.Scene).Changes) == 0)

			w.Scale(0)
			w.pass()
			if tc.held {
				assert.Equal(t, sizes{"a": 2, "b": 1}, w.Sizes())
				assert.Equal(t, "False/LastWorkers", w.Condition(model.Synced))
			} else {
				assert.Equal(t, sizes{"a": 0, "b": 0}, w.Sizes())
			}
		})
	}
}

func TestNoEditButASmallerSizeCostsAReadyMachine(t *testing.T) {
	pooltest.Check(t, func(t *rapid.T) {
		w := newRunning(t, rapid.SliceOfN(rapid.Int32Range(1, 3), 1, 3).Draw(t, "sizes")...)
		total := w.ready()
		if rapid.Bool().Draw(t, "autoscales") {
			w.Autoscale(rapid.Int32Range(0, int32(total)).Draw(t, "min"),
				int32(total)+rapid.Int32Range(0, 4).Draw(t, "room"))
		}
		someZones := rapid.SliceOfNDistinct(rapid.SampledFrom([]string{"a", "b", "c", "d"}), 1, 3, rapid.ID)
		for range 60 {
			w.Now = w.Now.Add(time.Second)
			switch rapid.SampledFrom([]string{"pass", "follow", "join", "crash", "zones", "avoid", "fault"}).
				Draw(t, "event") {
			case "pass":
				w.Apply(w.plan())
			case "follow":
				w.followReplicas()
			case "join":
				if joining := w.machines(isJoining); len(joining) > 0 {
					w.Join(rapid.SampledFrom(joining).Draw(t, "machine"))
				}
			case "crash":
				changes := w.plan().Changes
				w.Spoke, w.Memory = w.Spoke.After(changes[:rapid.IntRange(0, len(changes)).Draw(t, "written")]),
					health.Memory{}
			case "zones":
				w.spec.Zones = someZones.Draw(t, "zones")
			case "avoid":
				w.Pool.Annotations[annotations.AvoidZones] = rapid.SampledFrom([]string{"", "a", "b,c"}).
					Draw(t, "avoided")
			case "fault":
				w.faulty = someZones.Draw(t, "faulty")[1:]
			}
			require.GreaterOrEqual(t, w.ready(), total)
		}
		w.faulty = nil
		w.converge(total)
		require.Equal(t, "False/Steady", w.Condition(model.Progressing))
	})
}
