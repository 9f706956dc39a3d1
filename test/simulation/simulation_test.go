// Package simulation runs the real passes through random histories of edits, drift and faults,
// on a model of the hub, a spoke and EC2, and checks the five promises after every step.
package simulation

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"runtime"
	"strconv"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"golang.org/x/time/rate"
	"k8s.io/apimachinery/pkg/types"

	hivev1 "poolkeeper.io/poolkeeper/pkg/apis/hive/v1"
	"poolkeeper.io/poolkeeper/pkg/pass"
	"poolkeeper.io/poolkeeper/pkg/platform/aws"
	"poolkeeper.io/poolkeeper/pkg/platform/aws/subnet"
	"poolkeeper.io/poolkeeper/pkg/pool"
)

var (
	histories = flag.Int("histories", 150, "how many histories to simulate")
	firstSeed = flag.Uint64("seed", 1, "the seed of the first history")
)

const stepsPerHistory = 12

func TestHistories(t *testing.T) {
	tallies := make([]tally, runtime.GOMAXPROCS(0))
	t.Run("lanes", func(t *testing.T) {
		for lane := range tallies {
			tallies[lane] = tally{}
			t.Run(strconv.Itoa(lane), func(t *testing.T) {
				t.Parallel()
				for n := lane; n < *histories && !t.Failed(); n += len(tallies) {
					synctest.Test(t, func(t *testing.T) { newHistory(t, *firstSeed+uint64(n), tallies[lane]).run() })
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
	if *histories < 100 || t.Failed() {
		return
	}
	// A simulation that never gets anywhere interesting proves nothing.
	for _, what := range []string{
		"Create MachineSet", "Adopt MachineSet", "Delete MachineSet", "Release MachineSet", "Create MachineAutoscaler", "Update Node",
		"stale write", "surge raised", "surge lowered", "rollout finished", "scaled while EC2 was down", "vSphere",
		"SubnetMismatch", "MachineSetNameConflict", "DuplicateMachineSets", "ManagedElsewhere", "MachineSetSyncFailed",
		"CloudLookupFailed", "SubnetsNotFound", "MoreThanOneSubnetForZone", "NoSubnetForAvailabilityZone", "ClusterUnreachable",
	} {
		if seen[what] == 0 {
			t.Errorf("no history had: %s", what)
		}
	}
}

type tally map[string]int

// history is one controller with two clusters: one that suffers, and a bystander.
type history struct {
	t    *testing.T
	seed uint64
	rand *rand.Rand
	seen tally
	log  []string

	main, bystander *cluster
	runner          *pass.Runner
	wakes           chan types.NamespacedName
	// rough is true while caches lag and writes fail at random.
	rough bool
}

func newHistory(t *testing.T, seed uint64, seen tally) *history {
	h := &history{t: t, seed: seed, rand: rand.New(rand.NewPCG(seed, 0)), seen: seen, wakes: make(chan types.NamespacedName, 10_000)}
	h.main, h.bystander = newCluster(h, "main", h.chance(25)), newCluster(h, "bystander", false)
	h.restart()
	return h
}

func (h *history) run() {
	defer time.Sleep(time.Hour) // Lets look-ups that hang run out.
	h.settle()
	for step := 0; step < stepsPerHistory && h.main.pool != nil; step++ {
		h.step()
		h.settle()
		h.checkPromises()
	}
	h.checkEnding()
}

func (h *history) chance(percent int) bool { return h.rand.IntN(100) < percent }

func pick[T any](h *history, items ...T) T { return items[h.rand.IntN(len(items))] }

func (h *history) notef(format string, args ...any) {
	h.log = append(h.log, fmt.Sprintf(format, args...))
}

func (h *history) failf(format string, args ...any) {
	h.t.Helper()
	h.t.Errorf("%s\nRun it again with -seed %d -histories 1. The history:\n%s", fmt.Sprintf(format, args...), h.seed, strings.Join(h.log, "\n"))
}

// restart loses all that the controller holds in memory.
func (h *history) restart() {
	h.runner = &pass.Runner{
		Planner: pass.Planner{Secrets: anySecret, AWS: aws.Platform{Account: h.account, Resolver: subnet.NewResolver(nil)}},
		Hub:     h, Spokes: h, Wake: func(key types.NamespacedName) { h.wakes <- key },

		RegistrationGrace: 25 * time.Minute, UnreachableGrace: 2 * time.Minute,
	}
	if h.seed%4 == 0 {
		h.runner.PromptReports = rate.NewLimiter(0, 0) // As in a change to the whole fleet.
	}
	for _, c := range []*cluster{h.main, h.bystander} {
		c.memory = &pass.Memory{}
		c.catchUp()
	}
}

// step makes a few things happen at once, with passes in between that see only some of them.
func (h *history) step() {
	h.rough = true
	defer func() { h.rough = false }()
	for range 1 + h.rand.IntN(3) {
		if h.main.pool == nil {
			return
		}
		h.act()
		for range h.rand.IntN(4) {
			if h.chance(70) {
				h.main.cachedPool = h.main.pool
			}
			if h.chance(50) {
				h.main.cachedSpoke = h.main.spoke
			}
			h.main.pass()
			if h.chance(50) {
				h.main.runMachineAPI()
			}
		}
	}
}

// settle gives the controller current caches and time to back off, until it has nothing left to do.
func (h *history) settle() {
	for _, wait := range []time.Duration{0, 11 * time.Second, 6 * time.Minute, 11 * time.Second} {
		time.Sleep(wait)
		synctest.Wait()
		h.main.passUntilQuiet()
		if h.main.pool == nil || (wait > 0 && h.main.condition(pool.Synced).Status == "True" && !h.main.cloud.isDown()) {
			return
		}
	}
}

func (c *cluster) passUntilQuiet() {
	for range 30 {
		c.catchUp()
		if !c.pass() {
			return
		}
	}
	c.h.failf("the controller spins on %s", c.name)
}

// pass runs the controller once, and tells whether that wrote something or calls for another pass.
func (c *cluster) pass() (busy bool) {
	if c.cachedPool == nil || c.pool == nil {
		return false
	}
	writes := c.spokeWrites + c.hubWrites
	again, err := c.h.runner.Run(c.h.t.Context(), c.memory, c.cachedPool.DeepCopy(), c.deployment)
	synctest.Wait()
	for ; len(c.h.wakes) > 0; busy = true {
		<-c.h.wakes
	}
	return busy || err != nil || c.spokeWrites+c.hubWrites != writes || (!again.IsZero() && !again.After(time.Now()))
}

func (c *cluster) condition(conditionType string) hivev1.Condition {
	return hivev1.FindCondition(c.pool.Status.Conditions, conditionType)
}
