package simulation

import (
	"context"
	"reflect"
	"sync"
	"testing/synctest"
	"time"

	"golang.org/x/time/rate"
	"k8s.io/apimachinery/pkg/types"

	hivev1 "poolkeeper.io/poolkeeper/pkg/apis/hive/v1"
	"poolkeeper.io/poolkeeper/pkg/problem"
	"poolkeeper.io/poolkeeper/pkg/reconcile"
	"poolkeeper.io/poolkeeper/pkg/stages"
)

const (
	grace            = 25 * time.Minute
	unreachableGrace = 2 * time.Minute

	// How long a spoke has to stand still before it is judged: past a late report, the longest back-off, and grace.
	briefWait   = 15 * time.Second
	pastBackOff = 6 * time.Minute
	pastGrace   = grace + time.Minute

	// The spoke's own controllers take a step this often, while they have work and while they have none.
	busyTick, idleTick = time.Second, time.Minute
)

// controller is one life of the process: its queue, and all that it holds in memory.
type controller struct {
	h      *history
	ctx    context.Context
	stop   context.CancelFunc
	runner *reconcile.Runner

	memories map[types.NamespacedName]*reconcile.Memory
	// timers holds the time that each pool's last pass asked for. As in the real queue, the next pass replaces it.
	timers   map[types.NamespacedName]time.Time
	failures map[types.NamespacedName]int

	mu sync.Mutex // Look-ups wake pools from the background.
	// A pool that is queued but not woken is only resumed.
	queued, woken map[types.NamespacedName]bool
	signal        chan struct{}
}

// restart loses all that the controller holds in memory.
func (h *history) restart() {
	if h.controller != nil {
		h.controller.stop()
	}
	c := &controller{
		h: h, memories: map[types.NamespacedName]*reconcile.Memory{}, timers: map[types.NamespacedName]time.Time{},
		failures: map[types.NamespacedName]int{}, woken: map[types.NamespacedName]bool{},
		queued: map[types.NamespacedName]bool{}, signal: make(chan struct{}, 1),
	}
	c.ctx, c.stop = context.WithCancel(h.ctx)
	clouds := h.clouds()
	c.runner = &reconcile.Runner{
		Planner: reconcile.Planner{
			Secrets: anySecret, Reader: hubReader{h: h}, Clouds: clouds, PoolsOf: h.cachedPools,
			RegistrationGrace: grace, ProtectLastWorkers: true,
		},
		Hub: h, Live: hubReader{h: h, live: true}, Spokes: h, UnreachableGrace: unreachableGrace,
		Wake: c.wake, Requeue: c.requeue,
		Contested: func(context.Context, *hivev1.ClusterDeployment) *problem.Problem { return nil },
		Permit: func(context.Context, *hivev1.MachinePool, *hivev1.ClusterDeployment) stages.Permit {
			return stages.Permit{}
		},
		Urgent:        func(types.NamespacedName) bool { return false },
		PromptReports: rate.NewLimiter(rate.Inf, 0),
	}
	if h.seed%3 == 0 {
		c.runner.PromptReports = rate.NewLimiter(0, 0) // As in a change to the whole fleet.
	}
	h.controller = c
	for _, each := range h.clusters() {
		each.link = newLink()
		each.cachedDeployment = each.deployment
		for _, p := range each.pools {
			p.cached, p.undelivered, p.readLive = p.live, nil, nil
			c.wake(p.key)
		}
	}
}

func anySecret(context.Context, types.NamespacedName) (map[string]string, error) { return nil, nil }

func (c *controller) wake(key types.NamespacedName) {
	c.mu.Lock()
	c.woken[key] = true
	c.mu.Unlock()
	c.requeue(key)
}

func (c *controller) requeue(key types.NamespacedName) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.queued[key] = true
	select {
	case c.signal <- struct{}{}:
	default:
	}
}

// take removes a pool from the queue, and tells whether it was due.
func (c *controller) take(key types.NamespacedName) bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	at, timed := c.timers[key]
	if !c.queued[key] {
		if !timed || at.After(time.Now()) {
			return false
		}
		c.h.count("timer")
	}
	delete(c.queued, key)
	return true
}

// takeWoken tells whether a pool was woken since its last pass.
func (c *controller) takeWoken(key types.NamespacedName) bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	defer delete(c.woken, key)
	return c.woken[key]
}

// runSome gives some of the pools that are due a pass.
func (c *controller) runSome() {
	for _, p := range c.h.main.pools {
		if c.h.chance(75) && c.take(p.key) {
			c.reconcile(p)
		}
	}
}

// runDue keeps the caches current and runs passes, until no pool is due.
func (c *controller) runDue() {
	for range 50 {
		busy := false
		for _, each := range c.h.clusters() {
			each.deliverAll()
			for _, p := range each.pools {
				if c.take(p.key) {
					c.reconcile(p)
					busy = true
				}
			}
		}
		if !busy {
			return
		}
	}
	c.h.failf("the controller spins")
}

func (c *controller) reconcile(p *machinePool) {
	delete(c.timers, p.key)
	if p.cached == nil {
		c.h.Leave(p.key)
		delete(c.memories, p.key)
		p.readLive = nil
		return
	}
	if c.memories[p.key] == nil {
		c.memories[p.key] = &reconcile.Memory{}
	}
	if p.live == nil || p.cached.Generation != p.live.Generation {
		c.h.count("stale pool")
	}
	judge, judgePreview := p.beginPass(), c.guardPreview(p)
	pass := c.runner.Resume
	if c.takeWoken(p.key) {
		pass = c.runner.Run
	}
	given, cached := p.cached.DeepCopy(), p.cached
	again, err := pass(c.ctx, c.memories[p.key], given, p.cachedDeployment)
	synctest.Wait()
	if !reflect.DeepEqual(given, cached) {
		c.h.failf("a pass has changed the cache's own copy of %s", p.poolName)
	}
	judge()
	judgePreview(err)

	if err != nil {
		again = time.Now().Add(min(100*time.Millisecond<<min(c.failures[p.key], 10), time.Minute))
		c.failures[p.key]++
	} else {
		delete(c.failures, p.key)
	}
	if !again.IsZero() {
		c.timers[p.key] = again
	}
}

// sleepUntil returns early for a wake or a timer.
func (c *controller) sleepUntil(end time.Time) {
	for _, at := range c.timers {
		if at.Before(end) {
			end = at
		}
	}
	select {
	case <-c.signal:
	case <-time.After(time.Until(end)):
	}
	synctest.Wait()
}

// runUntilQuiet lets time pass until no spoke has changed for that long.
func (h *history) runUntilQuiet(wait time.Duration) {
	const never, endless = 4 * time.Hour, 5000
	began, firstVersion := time.Now(), h.main.spoke.version
	changed, ticked, version := began, began.Add(-busyTick), -1
	for h.failure == "" {
		h.controller.runDue()
		now := time.Now()
		if latest := h.main.spoke.version + h.bystander.spoke.version; latest != version {
			changed, version = now, latest
		}
		if now.Sub(began) > wait+pastBackOff && h.main.mayTryTypesForEver() {
			wait = briefWait
		}
		nextTick := ticked.Add(idleTick)
		if !changed.Before(ticked) {
			nextTick = ticked.Add(busyTick)
		}
		switch end := changed.Add(wait); {
		case now.Sub(began) > never, h.main.spoke.version-firstVersion > endless:
			h.failf("the spoke never comes to rest")
		case !now.Before(nextTick):
			ticked = now
			h.main.tick()
			h.bystander.tick()
		case !now.Before(end):
			return
		case end.Before(nextTick):
			h.controller.sleepUntil(end)
		default:
			h.controller.sleepUntil(nextTick)
		}
	}
}
