package simulation

import (
	"context"
	"errors"
	"fmt"
	"hash/fnv"
	"strconv"
	"time"

	"k8s.io/apimachinery/pkg/types"

	"poolkeeper.io/poolkeeper/pkg/model"
	"poolkeeper.io/poolkeeper/pkg/problem"
	"poolkeeper.io/poolkeeper/pkg/spoke"
	"poolkeeper.io/poolkeeper/pkg/spoke/mirror"
)

// link is the controller's connection to a spoke. Each kind has a watch of its own, and lags by itself.
type link struct {
	members map[types.NamespacedName]spoke.Member
	// cache is the real mirror, and mirror its objects for the checks to read.
	// With neither a cache nor a fault, the link is connecting.
	cache  mirror.Mirror
	mirror objects
	broken bool
	// events counts what has been put into the cache.
	events int

	undelivered map[model.Kind][]event
}

type event struct {
	object model.Object
	gone   bool
}

func newLink() link {
	return link{members: map[types.NamespacedName]spoke.Member{}, undelivered: map[model.Kind][]event{}}
}

func (l *link) send(e event) {
	if l.cache != nil {
		l.undelivered[e.object.Kind()] = append(l.undelivered[e.object.Kind()], e)
	}
}

// deliverSome lets each watch, on the hub and the spoke, catch up wholly, partly or not at all.
func (c *cluster) deliverSome() {
	some := func(waiting int) int { return pick(c.h, 0, waiting/2, waiting, waiting) }
	if c.h.chance(70) {
		c.deliverDeployment()
		c.reconnect()
	}
	for _, p := range c.pools {
		p.deliverPool(some(len(p.undelivered)))
	}
	for _, kind := range kinds() {
		c.deliver(kind, some(len(c.link.undelivered[kind])))
	}
}

func (c *cluster) deliverAll() {
	c.deliverDeployment()
	c.reconnect()
	for _, p := range c.pools {
		p.deliverPool(len(p.undelivered))
	}
	for _, kind := range kinds() {
		c.deliver(kind, len(c.link.undelivered[kind]))
	}
}

// reconnect notices that the spoke has come or gone, which concerns all its pools.
func (c *cluster) reconnect() {
	l := &c.link
	if len(l.members) == 0 || (c.unreachable && l.broken) || (!c.unreachable && l.cache != nil) {
		return
	}
	l.cache, l.mirror, l.broken = nil, nil, c.unreachable
	l.events++
	clear(l.undelivered)
	if !c.unreachable {
		l.cache, l.mirror = mirror.New(), objects{}
		for kind, collection := range l.cache {
			listed := map[string]model.Object{}
			for name, object := range c.spoke.objects[kind] {
				listed[name] = asWatched(object)
			}
			collection.Replace(listed, strconv.Itoa(c.spoke.version))
			l.mirror[kind] = collection.Objects
		}
	}
	for key := range l.members {
		c.h.controller.wake(key)
	}
}

func (c *cluster) deliver(kind model.Kind, count int) {
	if count == 0 {
		return
	}
	events := c.link.undelivered[kind]
	c.link.undelivered[kind] = events[count:]
	for _, e := range events[:count] {
		c.wakeConcerned(c.link.cache[kind].Observe(asWatched(e.object), e.gone))
	}
}

func (c *cluster) wakeConcerned(events []mirror.Event) {
	c.link.events++
	for key, member := range c.link.members {
		if member.IsConcerned(c.link.cache, c.name, events) {
			c.h.controller.wake(key)
		}
	}
}

func noAnswer() *problem.Problem {
	return problem.New(problem.ClusterUnreachable, "No answer.").Fix("Wait.")
}

// Observe implements reconcile.Spokes.
func (h *history) Observe(member spoke.Member, _ spoke.Target) spoke.View {
	p := h.pool(member.Pool)
	l := &p.link
	l.members[member.Pool] = member
	switch {
	case l.broken:
		return spoke.View{Problem: noAnswer()}
	case l.cache == nil:
		return spoke.View{Connecting: true}
	}
	return spoke.View{Snapshot: l.cache.Snapshot(), Writer: p}
}

// Leave implements reconcile.Spokes.
func (h *history) Leave(key types.NamespacedName) { delete(h.cluster(key.Namespace).link.members, key) }

// Reserve implements spoke.Writer. Passes run one at a time.
func (*machinePool) Reserve() (func(), bool) { return func() {}, true }

// Write implements spoke.Writer. Each write takes a time of its own, so those of one pass land in the seed's order.
func (p *machinePool) Write(_ context.Context, change model.Change) (model.Object, error) {
	time.Sleep(time.Duration(p.luck(change)) % time.Millisecond)
	p.mu.Lock()
	defer p.mu.Unlock()
	p.attempts.inPass = append(p.attempts.inPass, change)
	stored, err := p.write(change)
	if subject := change.Subject(); err != nil {
		p.attempts.failed[subject] = time.Now()
	} else {
		p.attempts.made[subject] = append(p.attempts.made[subject], time.Now())
		p.wakeConcerned(p.link.cache[change.Object().Kind()].Record(change, stored))
	}
	return stored, err
}

func (p *machinePool) write(change model.Change) (model.Object, error) {
	kind, name := change.Object().Kind(), change.Object().Metadata().Name
	switch {
	case p.unreachable:
		return nil, spoke.ErrDisconnected
	case name == p.frozen && kind == model.KindMachineSet, p.h.rough && p.luck(change)%7 == 0:
		p.notef("    refused: %s", change)
		return nil, problem.New(model.SyncFailure(kind), "%s is refused.", change.Subject()).Fix("Wait.")
	}
	before := p.spoke.objects[kind][name]
	after, err := p.h.serve(change, before)
	if errors.Is(err, spoke.ErrStale) {
		p.h.count("stale write")
		return nil, err
	} else if err != nil {
		p.h.failf("the request for %s is malformed: %v", change.Subject(), err)
		return nil, err
	}

	if len(p.dropped) > 0 && after != nil {
		p.admit(after)
		if len(model.Change{Before: change.After, After: after}.Edits()) > 0 {
			p.attempts.failed[change.Subject()] = time.Now()
		}
		if before != nil && len(model.Change{Before: before, After: after}.Edits()) == 0 {
			return asWatched(before), nil // The API server stores no new version.
		}
	}
	p.notef("    %s", change)
	p.h.count(string(change.Verb) + " " + string(kind))
	p.checkWrite(change)
	if p.h.onWrite != nil {
		p.h.onWrite(p, change)
	}
	p.writes++
	switch {
	case after != nil:
		return asWatched(p.put(after)), nil
	case kind == model.KindMachine:
		p.deleteMachine(before.(*model.Machine))
	default:
		p.remove(before)
	}
	return nil, nil
}

// luck does not draw from the history's sequence, since writes begin in no set order.
func (p *machinePool) luck(change model.Change) uint32 {
	luck := fnv.New32a()
	fmt.Fprint(luck, p.h.seed, p.cached.Generation, change.Subject())
	return luck.Sum32()
}
