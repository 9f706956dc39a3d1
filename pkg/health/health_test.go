package health_test

import (
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	hivev1 "poolkeeper.io/poolkeeper/pkg/apis/hive/v1"
	"poolkeeper.io/poolkeeper/pkg/health"
	"poolkeeper.io/poolkeeper/pkg/model"
	"poolkeeper.io/poolkeeper/pkg/plan"
	"poolkeeper.io/poolkeeper/test/pooltest"
)

const (
	grace      = pooltest.Grace
	toleration = 5 * time.Minute

	ready, joining = "True/NodesReady", "True/NodesJoining"
)

// world is a pool of one set.
type world struct {
	*pooltest.World

	t require.TestingT
}

// newWorld returns a pool that has been in order for an hour.
func newWorld(t require.TestingT, replicas int32) world {
	w := world{
		t: t, World: pooltest.New(hivev1.MachinePoolPlatform{GCP: &hivev1.ZonalPool{}}, hivev1.ClusterPlatform{}),
	}
	w.AddOwned("set", replicas, `{}`)
	w.Scale(int64(replicas))
	w.Populate()
	w.pass()
	return w
}

func (w world) judge() health.Verdict {
	w.Apply(plan.Make(w.Scene, pooltest.ScaleOnly(w.Scene)))
	return w.Verdict
}

// pass returns Ready. It also requires that a controller which was restarted just then would agree.
func (w world) pass() string {
	verdict, restarted := w.judge(), *w.World
	restarted.Pool, restarted.Memory = w.Pool.DeepCopy(), health.Memory{}
	require.Equal(w.t, verdict.Ready.Reason, world{World: &restarted}.judge().Ready.Reason, "after a restart")
	return w.Condition(model.Ready)
}

func (w world) after(d time.Duration) string {
	w.Now = w.Now.Add(d)
	return w.pass()
}

func (w world) first() *model.Machine  { return w.Spoke.MachinesOf("set")[0] }
func (w world) node() *model.Node      { return w.Spoke.Nodes[w.first().Node] }
func (w world) launch() *model.Machine { return w.Launch(w.Spoke.Sets["set"]) }

func (w world) replace(m *model.Machine) *model.Machine {
	w.Remove(m)
	return w.launch()
}

func gate(effect corev1.TaintEffect) []corev1.Taint {
	return []corev1.Taint{{Key: "readiness.k8s.io/network", Effect: effect}}
}

func TestVerdictsThatNeedNoTime(t *testing.T) {
	for name, tc := range map[string]struct {
		happen             func(w world)
		ready, progressing string
	}{
		"all are ready":    {func(world) {}, ready, "False/Steady"},
		"just scaled up":   {func(w world) { w.Scale(4) }, joining, "True/MachinesJoining"},
		"just scaled down": {func(w world) { w.Scale(1) }, ready, "False/Steady"},
		"zero beats a failure": {func(w world) {
			w.Scale(0)
			w.first().Phase = "Failed"
			w.first().ErrorReason = "Bad"
		}, "True/ScaledToZero", "False/Steady"},
		"autoscaled to zero": {
			func(w world) { w.Autoscale(0, 9); w.Spoke.Sets["set"].Replicas = 0 }, "True/ScaledToZero", "False/Steady",
		},
		"autoscaled up": {
			func(w world) { w.Autoscale(0, 9); w.Spoke.Sets["set"].Replicas = 5 }, joining, "True/MachinesJoining",
		},
		"a gate that bars nothing": {
			func(w world) { w.node().Taints = gate(corev1.TaintEffectPreferNoSchedule) }, ready, "False/Steady",
		},
		"another taint": {
			func(w world) { w.node().Taints = []corev1.Taint{{Key: "cordon", Effect: corev1.TaintEffectNoSchedule}} },
			ready, "False/Steady",
		},
		"a Machine that is being deleted": {
			func(w world) { w.first().Deleting = true }, joining, "True/MachinesJoining",
		},
		"a failure that is being deleted": {
			func(w world) {
				m := w.launch()
				m.Phase = "Failed"
				m.ErrorReason = "Bad"
				m.Deleting = true
			}, ready, "False/Steady",
		},
		"another set's failure": {
			func(w world) {
				m := w.Launch(w.AddSet("other", 1, ""))
				m.Phase = "Failed"
				m.ErrorReason = "Bad"
			}, ready, "False/Steady",
		},
		"a server in error": {
			func(w world) { w.launch().InstanceFault = "ERROR" }, "False/MachineFailed", "False/Steady",
		},
		"a server in error whose Node is fine": {
			func(w world) { w.first().InstanceFault = "ERROR" }, ready, "False/Steady",
		},
		"a server in error whose Node is not": {
			func(w world) {
				w.first().InstanceFault = "ERROR"
				w.node().Ready = false
			}, "False/MachineFailed", "True/MachinesJoining",
		},
		"a failure with a reason": {
			func(w world) {
				w.first().Phase = "Failed"
				w.first().ErrorReason = "Bad"
			}, "False/MachineFailed", "True/MachinesJoining",
		},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t, 3)
			tc.happen(w)
			assert.Equal(t, tc.ready, w.pass())
			assert.Equal(t, tc.progressing, w.Condition(model.Progressing))
		})
	}
}

func TestEachDeadlineIsAnnouncedAndExact(t *testing.T) {
	for name, tc := range map[string]struct {
		happen          func(w world)
		deadline        time.Duration
		reason, mention string
	}{
		"an instance vanishes": {
			func(w world) {
				w.first().Phase = "Failed"
				w.first().ErrorMessage = "instance not found"
			}, toleration, health.MachineFailed, "instance not found",
		},
		"an instance vanished a minute ago": {
			func(w world) { w.first().Phase, w.first().FailedAt = "Failed", w.Now.Add(-time.Minute) },
			toleration - time.Minute, health.MachineFailed, "set-m0001",
		},
		"a Machine never joins": {
			func(w world) { w.replace(w.first()).LaunchError = "no capacity" }, grace, health.MachineStuck,
			"set-m0004 (Provisioning: no capacity)",
		},
		"a Node is not Ready": {func(w world) {
			w.node().Ready, w.node().ReadyChanged = false, w.Now
		}, toleration, health.NodeNotReady, "is not Ready"},
		"a Node's clock is ahead": {
			func(w world) { w.node().Ready, w.node().ReadyChanged = false, w.Now.Add(time.Hour) }, toleration,
			health.NodeNotReady, "is not Ready",
		},
		"a Node is gone": {
			func(w world) { delete(w.Spoke.Nodes, w.first().Node) }, toleration, health.NodeNotReady, "is gone",
		},
		"a Node is gated": {func(w world) {
			w.node().Taints = gate(corev1.TaintEffectNoSchedule)
		}, toleration, health.NodeGated, "readiness.k8s.io/network"},
		"a Node was gated a minute ago": {
			func(w world) {
				w.node().Taints = gate(corev1.TaintEffectNoExecute)
				w.node().Taints[0].TimeAdded = &metav1.Time{Time: w.Now.Add(-time.Minute)}
			}, toleration - time.Minute, health.NodeGated, "set-m0001",
		},
		"a new Node stays gated: the toleration runs alongside grace": {
			func(w world) { w.Join(w.replace(w.first())).Taints = gate(corev1.TaintEffectNoSchedule) }, grace,
			health.NodeGated, "set-m0004",
		},
		"no Machine is made": {func(w world) { w.Scale(4) }, grace, health.NoProgress, "3 of 4"},
		"every Node goes down": {
			func(w world) {
				for _, node := range w.Spoke.Nodes {
					node.Ready, node.ReadyChanged = false, w.Now
				}
			}, 3 * time.Second, health.NoReadyNodes, "0 of 3",
		},
		"rising from zero": {
			func(w world) {
				w.Scale(0)
				w.Spoke.Machines = nil
				w.pass()
				w.Now = w.Now.Add(time.Hour)
				w.Scale(1)
			}, grace, health.NoProgress, "0 of 1",
		},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t, 3)
			tc.happen(w)

			require.Equal(t, joining, w.pass())
			require.Equal(t, tc.deadline, w.Verdict.Expires.Sub(w.Now))
			require.Equal(t, joining, w.after(tc.deadline-time.Nanosecond))
			require.Equal(t, "False/"+tc.reason, w.after(time.Nanosecond))
			assert.Contains(t, w.Message(model.Ready), tc.mention)

			status := w.Pool.Status
			w.Memory = health.Memory{}
			w.after(time.Second)
			assert.Equal(t, status, w.Pool.Status, "a restart writes nothing")

			w.Spoke.Machines = nil
			w.Populate()
			assert.Equal(t, ready, w.pass())
			assert.Zero(t, w.Verdict.Expires)
		})
	}
}

func TestFirstRowThatFitsWins(t *testing.T) {
	w := newWorld(t, 5)
	m := w.Spoke.MachinesOf("set")
	m[3].Phase, m[2].Node, w.Spoke.Nodes[m[1].Node].Ready, w.Spoke.Nodes[m[0].Node].Taints = "Failed", "", false,
		gate(corev1.TaintEffectNoSchedule)
	w.pass()
	w.after(grace)
	for i, reason := range []string{health.MachineFailed, health.MachineStuck, health.NodeNotReady, health.NodeGated} {
		assert.Equal(t, "False/"+reason, w.pass())
		assert.NotEmpty(t, health.Describe(w.Spoke, m[3-i]))
		w.Remove(m[3-i])
	}
	assert.Equal(t, "False/NoProgress", w.pass())
	assert.Empty(t, health.Describe(w.Spoke, m[4]))
}

func TestNewPoolIsNotReadyUntilItsFirstNodeIs(t *testing.T) {
	w := newWorld(t, 2)
	w.Spoke.Machines = nil
	w.Pool.Status, w.Memory = hivev1.MachinePoolStatus{}, health.Memory{}
	m := w.launch()
	assert.Equal(t, "False/NoReadyNodes", w.pass())
	w.Join(m)
	assert.Equal(t, joining, w.after(time.Minute))
}

func TestTolerationIsNoLongerThanGrace(t *testing.T) {
	w := newWorld(t, 2)
	w.node().Ready, w.node().ReadyChanged = false, w.Now
	verdict, _ := health.Judge(health.Input{Now: w.Now, Grace: time.Minute, Spoke: w.Spoke, Sets: w.Owned(), Wanted: 1},
		health.Memory{})
	assert.Equal(t, w.Now.Add(time.Minute), verdict.Expires)
}

func TestMessageNamesAFewMachinesAndCountsTheRest(t *testing.T) {
	w := newWorld(t, 50)
	for _, m := range w.Spoke.Machines {
		m.Phase, m.ErrorReason, m.ErrorMessage = "Failed", "InvalidConfiguration", strings.Repeat("long\n", 1000)
	}
	w.pass()
	assert.Regexp(t, `^Failed: set-m0001 \(InvalidConfiguration: long .*and 47 more\. Remove the cause.*\.$`,
		w.Message(model.Ready))
}
