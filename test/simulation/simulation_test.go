// Package simulation runs the real passes through random histories of edits, drift and faults, on a model of the hub,
// spokes and EC2. A pass runs only when something wakes its pool or at the time that it asked for, so a lost wake
// fails a history. The checks use the product's types as plain data, and none of its judgement.
package simulation

import (
	"context"
	"flag"
	"fmt"
	"math/rand/v2"
	"runtime"
	"runtime/debug"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/require"

	hivev1 "poolkeeper.io/poolkeeper/pkg/apis/hive/v1"
	"poolkeeper.io/poolkeeper/pkg/model"
	"poolkeeper.io/poolkeeper/pkg/spoke/wire"
)

var (
	histories = flag.Int("histories", 150, "how many histories to simulate")
	firstSeed = flag.Uint64("seed", 1, "the seed of the first history")
	keepGoing = flag.Bool("keep-going", false, "go on after a history has failed")
	showSteps = flag.Bool("show-steps", false, "put the cluster as each step leaves it into a failed history")
)

const stepsPerHistory = 8

func TestHistories(t *testing.T) {
	interesting := []string{
		"Create MachineSet", "Adopt MachineSet", "Delete MachineSet", "Release MachineSet",
		"Create MachineAutoscaler", "Update Node",
		"stale write", "stale pool", "timer", "surge raised", "ready Machine given up", "Rebalancing",
		"DrainBlocked", "zone left",
		"rollout finished", "scaled while EC2 was down",
		"Machine released", "released Machine replaced", "released Machine returned",
		"autoscaled rollout finished", "step in percent",
		"RolloutPaused", "RolloutHalted", "halted beside a webhook", "FallbackInUse",
		"autoscaler added", "autoscaler removed a spare Node", "autoscaler gave up on a Machine",
		"SubnetMismatch", "MachineSetNameConflict", "DuplicateMachineSets", "ManagedElsewhere", "MachineSetSyncFailed",
		"LastWorkers", "braked", "rollout held by a rule", "step ended under a rule", "written as planned",
		"CloudLookupFailed", "SubnetsNotFound", "NoSubnetForAvailabilityZone", "ClusterUnreachable",
	}
	for _, p := range platforms() {
		interesting = append(interesting, p.name)
	}
	simulateMany(t, (*history).steps, interesting)
}

// simulateMany plays a story with each seed.
func simulateMany(t *testing.T, story func(*history), interesting []string) {
	defer debug.SetGCPercent(debug.SetGCPercent(800)) // The heap is tiny, so the default collects all the time.
	tallies := make([]tally, runtime.GOMAXPROCS(0))
	var begun atomic.Int64
	next := func() int { return int(begun.Add(1)) - 1 }
	t.Run("lanes", func(t *testing.T) {
		for lane := range tallies {
			tallies[lane] = tally{}
			t.Run(strconv.Itoa(lane), func(t *testing.T) {
				t.Parallel()
				for n := next(); n < *histories && (*keepGoing || !t.Failed()); n = next() {
					simulate(t, story, *firstSeed+uint64(n), tallies[lane])
				}
			})
		}
	})
	seen := tally{}
	for _, lane := range tallies {
		for what, count := range lane {
			seen[what] += count
		}
	}
	t.Logf("%d histories: %v", *histories, seen)
	if *histories < 150 || t.Failed() {
		return
	}
	// A simulation that never gets anywhere interesting proves nothing.
	for _, what := range interesting {
		if seen[what] == 0 {
			t.Errorf("no history had: %s", what)
		}
	}
}

// TestHistoriesThatOnceFailed keeps seeds that only a soak would reach.
func TestHistoriesThatOnceFailed(t *testing.T) {
	t.Parallel()
	for _, seed := range []uint64{
		408, 919, 1119, 1761, 2166, 3783, 5466, 6330, 7990, 8578, 8992, 9008, 9262, 9321,
	} {
		simulate(t, (*history).steps, seed, tally{})
	}
}

func TestASeedGivesTheSameTraceTwice(t *testing.T) {
	t.Parallel()
	for n := range uint64(*histories/50 + 1) {
		first := simulate(t, (*history).steps, *firstSeed+n, tally{})
		second := simulate(t, (*history).steps, *firstSeed+n, tally{})
		require.Greater(t, len(first.log), stepsPerHistory)
		require.Equal(t, first.trace(time.Nanosecond), second.trace(time.Nanosecond), "seed %d", first.seed)
		require.Equal(t, first.seen, second.seen, "seed %d", first.seed)
	}
}

func simulate(t *testing.T, story func(*history), seed uint64, seen tally) *history {
	var h *history
	synctest.Test(t, func(t *testing.T) {
		h = newHistory(t.Context(), seed, seen)
		h.run(story)
	})
	if h.failure != "" {
		t.Error(h.failure)
	}
	return h
}

type tally map[string]int

// history is one controller with two clusters: one that suffers, and a bystander.
type history struct {
	ctx   context.Context
	seed  uint64
	rand  *rand.Rand
	began time.Time
	codec *wire.Codec

	main, bystander *cluster
	// others are there only in tests of a whole fleet.
	others     []*cluster
	controller *controller
	// onWrite, if set, is told of each write to a spoke.
	onWrite func(*machinePool, model.Change)
	// rough is true while watches and the spoke's controllers lag, and writes fail at random.
	rough bool

	mu      sync.Mutex // A pass writes side by side.
	seen    tally
	log     []note
	failure string
}

// note is a line of the log, which is spelled out only if the history fails.
type note struct {
	at     time.Duration
	format string
	args   []any
}

func newHistory(ctx context.Context, seed uint64, seen tally) *history {
	time.Sleep(time.Duration(seed) % time.Second) // The clock seeds the product's jitter.
	h := &history{
		ctx: ctx, seed: seed, rand: rand.New(rand.NewPCG(seed, 0)), began: time.Now(),
		codec: wire.NewCodec(), seen: seen,
	}
	// Half of all histories are on AWS, where there is most to go wrong.
	all := platforms()
	on := all[0]
	if seed%2 == 1 {
		on = all[1+int(seed/2)%(len(all)-1)]
	}
	h.seen[on.name]++
	h.main, h.bystander = newCluster(h, "main", on), newCluster(h, "bystander", all[0])
	h.main.install(pick(h, workerPool, workerPool, ""), h.chance(20))
	if seed%5%2 == 1 {
		h.main.addRule()
	}
	h.main.addPool(workerPool, 3, "a", "b", "c")
	// Its name begins like the other's, and so do those of its sets.
	h.main.addPool(workerPool+"-gpu", 2, "a", "b")
	if h.chance(25) {
		h.main.addPool("infra", 1, "c")
	}
	h.bystander.install(workerPool, false)
	h.bystander.addPool(workerPool, 3, "a", "b", "c")
	if h.chance(40) { // So that most of what follows meets a rollout.
		h.main.pools[0].edit(func(p *hivev1.MachinePool, _ *shape) {
			p.Spec.Replicas, p.Spec.Autoscaling = nil,
				&hivev1.Autoscaling{MinReplicas: pick[int32](h, 0, 3, 4), MaxReplicas: pick[int32](h, 4, 9)}
			p.Annotations[override], p.Annotations[maxSurge] = "true", "1"
			h.steer(p)
		})
	}
	// A blocked drain shows only if a Node goes and grace passes while it lasts,
	// which chance alone seldom brings about.
	h.main.drainsBlock = seed%13 == 0
	h.restart()
	return h
}

func (h *history) run(story func(*history)) {
	defer func() {
		h.controller.stop()
		time.Sleep(time.Hour) // Lets look-ups that hang run out.
	}()
	h.runUntilQuiet(briefWait)
	story(h)
	if h.failure == "" {
		h.checkEnding()
	}
}

func (h *history) steps() {
	for step := uint64(1); step <= stepsPerHistory && h.failure == ""; step++ {
		// With a sequence for each step, a change to the product alters less of what follows.
		h.rand = rand.New(rand.NewPCG(h.seed, step))
		h.step()
	}
}

// step makes a few things happen at once, with passes in between that see only some of them.
func (h *history) step() {
	h.notef("---")
	h.main.openLedgers()
	h.rough = true
	for range 1 + h.rand.IntN(3) {
		if h.seed%7 < 3 && h.chance(30) {
			h.hazard()
		} else {
			h.act()
		}
		for range h.rand.IntN(5) {
			h.main.deliverSome()
			h.controller.runSome()
			if h.chance(50) {
				h.main.tick()
			}
		}
	}
	h.rough = false
	h.runUntilQuiet(pick(h, briefWait, briefWait, briefWait, briefWait, briefWait, briefWait, briefWait,
		briefWait, briefWait, pastGrace))
	if h.main.drainsBlock && h.chance(50) {
		h.runUntilQuiet(pastGrace)
	}
	if h.main.mayBeBackingOff() {
		h.runUntilQuiet(pastBackOff)
	}
	if *showSteps {
		h.notef("the cluster is now:\n%s", h.main.String())
	}
	h.checkPromises()
}

func (h *history) clusters() []*cluster { return append([]*cluster{h.main, h.bystander}, h.others...) }

func (h *history) chance(percent int) bool { return h.rand.IntN(100) < percent }

func pick[T any](h *history, items ...T) T { return items[h.rand.IntN(len(items))] }

func (h *history) count(what string) {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.seen[what]++
}

func (h *history) notef(format string, args ...any) {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.log = append(h.log, note{time.Since(h.began), format, args})
}

// failf reports a history's first failure. Later ones mostly follow from it.
func (h *history) failf(format string, args ...any) {
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.failure != "" {
		return
	}
	h.failure = fmt.Sprintf(
		"seed %d on %s: %s\nRun it again with -seed %[1]d -histories 1. The history:\n%[4]s\nThe end:\n%[5]s",
		h.seed, h.main.platform.name, fmt.Sprintf(format, args...), h.trace(time.Second), h.main)
}

// trace spells the log out, with its times rounded.
func (h *history) trace(precision time.Duration) string {
	var log strings.Builder
	for _, n := range h.log {
		fmt.Fprintf(&log, "%8s  %s\n", n.at.Round(precision), fmt.Sprintf(n.format, n.args...))
	}
	return log.String()
}
