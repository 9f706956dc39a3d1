package health_test

import (
	"math/rand/v2"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	"pgregory.net/rapid"

	"poolkeeper.io/poolkeeper/pkg/health"
	"poolkeeper.io/poolkeeper/pkg/model"
	"poolkeeper.io/poolkeeper/test/pooltest"
)

func TestADayOfHealthyChurnNeverDropsReady(t *testing.T) {
	w, random := newWorld(t, 100), rand.New(rand.NewPCG(1, 1))
	const day = 24 * 60
	due, short := map[int][]func(){}, 0
	for minute := range day {
		later := func(minutes int, event func()) { due[minute+minutes] = append(due[minute+minutes], event) }
		settled := w.Spoke.Machines.Select(func(m *model.Machine) bool { return !m.Deleting && w.Spoke.IsReady(m) })
		for _, event := range due[minute] {
			event()
		}
		switch m := settled[random.IntN(len(settled))]; random.IntN(4) {
		case 0, 1: // It is replaced by one that registers gated.
			m.Deleting = true
			next, registers := w.launch(), 3+random.IntN(12)
			later(5, func() { w.Remove(m) })
			later(registers, func() { w.Join(next).Taints = gate(corev1.TaintEffectNoSchedule) })
			later(registers+1+random.IntN(9), func() { w.Spoke.Nodes[next.Node].Taints = nil })
		case 2: // It reboots.
			node := w.Spoke.Nodes[m.Node]
			node.Ready, node.ReadyChanged = false, w.Now
			later(1+random.IntN(4), func() { node.Ready, node.ReadyChanged = true, w.Now })
		}
		verdict := w.pass()
		require.Contains(t, []string{ready, joining}, verdict, "in minute %d: %s", minute, w.Message(model.Ready))
		if verdict == joining {
			short++
		}
		w.Now = w.Now.Add(time.Minute)
	}
	assert.Greater(t, short, day*9/10, "the pool is meant to be short nearly all day")
}

func TestMachinesReplacedAgainAndAgainWithoutJoiningGiveNoProgress(t *testing.T) {
	for restartAt := range 40 {
		w := newWorld(t, 3)
		m := w.first()
		for minute := range 40 {
			if minute%10 == 0 {
				m = w.replace(m)
			}
			if minute == restartAt {
				w.Memory = health.Memory{}
			}
			want := joining
			if time.Duration(minute)*time.Minute >= grace {
				want = "False/NoProgress"
			}
			require.Equal(t, want, w.pass(), "in minute %d, restarted in %d", minute, restartAt)
			w.Now = w.Now.Add(time.Minute)
		}
		w.Scale(4)
		w.Join(m)
		require.Equal(t, joining, w.pass(), "one that joins is progress")
	}
}

// Between events, neither a restart nor the passing of time before Expires changes the verdict.
func TestRestartAtAnyPointFlipsNothing(t *testing.T) {
	pooltest.Check(t, func(t *rapid.T) {
		w := newWorld(t, rapid.Int32Range(0, 3).Draw(t, "replicas"))
		for range 20 {
			w.Now = w.Now.Add(rapid.SampledFrom(
				[]time.Duration{time.Second, time.Minute, 4 * time.Minute, 13 * time.Minute}).Draw(t, "wait"))
			w.drawEvent(t)
			verdict := w.judge()
			if rapid.Bool().Draw(t, "restart") {
				w.Memory = health.Memory{}
				require.Equal(t, verdict.Ready.Reason, w.judge().Ready.Reason)
				require.Equal(t, verdict.Progressing, w.Verdict.Progressing)
			} else if !verdict.Expires.IsZero() && rapid.Bool().Draw(t, "wait for the deadline") {
				w.Now = verdict.Expires.Add(-time.Nanosecond)
				require.Equal(t, verdict, w.judge())
				w.Now = verdict.Expires
				w.judge()
			}
		}
	})
}

func (w world) drawEvent(t *rapid.T) {
	machines := w.Spoke.MachinesOf("set")
	switch event := rapid.SampledFrom([]string{"launch", "join", "flip", "gate", "lose", "fail", "remove", "scale"}).
		Draw(t, "event"); {
	case event == "scale":
		w.Scale(rapid.Int64Range(0, 4).Draw(t, "replicas"))
	case event == "launch" || len(machines) == 0:
		w.launch()
	default:
		m := machines[rapid.IntRange(0, len(machines)-1).Draw(t, "machine")]
		switch node := w.Spoke.Nodes[m.Node]; {
		case event == "remove":
			w.Remove(m)
		case event == "fail" || m.Failed():
			m.Phase = "Failed"
		case node == nil:
			w.Join(m)
		case event == "flip":
			node.Ready, node.ReadyChanged = !node.Ready, w.Now
		case event == "gate":
			node.Taints = gate(corev1.TaintEffectNoSchedule)[min(1, len(node.Taints)):]
		case event == "lose":
			delete(w.Spoke.Nodes, m.Node)
		}
	}
}
