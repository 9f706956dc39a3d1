package simulation

import (
	"context"
	"fmt"
	"hash/fnv"
	"maps"
	"slices"
	"strconv"
	"strings"

	"k8s.io/apimachinery/pkg/types"

	"poolkeeper.io/poolkeeper/pkg/model"
	"poolkeeper.io/poolkeeper/pkg/problem"
	"poolkeeper.io/poolkeeper/pkg/spoke"
	"poolkeeper.io/poolkeeper/pkg/spoke/wake"
)

// link is the controller's connection to a spoke. Each kind has a watch of its own, and lags by itself.
type link struct {
	members map[types.NamespacedName]spoke.Member
	// With neither a mirror nor a fault, the link is connecting.
	mirror objects
	broken bool

	undelivered map[model.Kind][]event
	// written holds the events of the pass under way, whose writes land in no set order.
	written []event
	writing bool
}

type event struct {
	object model.Object
	gone   bool
}

func newLink() link {
	return link{members: map[types.NamespacedName]spoke.Member{}, undelivered: map[model.Kind][]event{}}
}

func (l *link) send(e event) {
	switch {
	case l.writing:
		l.written = append(l.written, e)
	case l.mirror != nil:
		l.undelivered[e.object.Kind()] = append(l.undelivered[e.object.Kind()], e)
	}
}

// publishWrites hands a pass's writes to the watches, in an order that is the same in each run.
func (c *cluster) publishWrites() {
	written := c.link.written
	c.link.written, c.link.writing = nil, false
	slices.SortStableFunc(written,
		func(a, b event) int { return strings.Compare(a.object.Metadata().Name, b.object.Metadata().Name) })
	for _, e := range written {
		c.link.send(e)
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
	if len(l.members) == 0 || (c.unreachable && l.broken) || (!c.unreachable && l.mirror != nil) {
		return
	}
	l.mirror, l.broken = nil, c.unreachable
	clear(l.undelivered)
	if !c.unreachable {
		l.mirror = objects{}
		for kind, byName := range c.spoke.objects {
			l.mirror[kind] = maps.Clone(byName)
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
		// The reply to a write may have overtaken the watch.
		if known := c.link.mirror[kind][e.object.Metadata().
			Name]; known == nil || versionOf(known) < versionOf(e.object) {
			c.observe(e)
		}
	}
}

func versionOf(object model.Object) int {
	version, _ := strconv.Atoi(object.Metadata().ResourceVersion)
	return version
}

// observe changes the mirror, and wakes the pools that the product holds to be concerned.
func (c *cluster) observe(e event) {
	mirror, name := c.link.mirror, e.object.Metadata().Name
	byName := mirror[e.object.Kind()]
	before, after := byName[name], e.object
	byName[name] = after
	if e.gone {
		before, after = e.object, nil
		delete(byName, name)
	}
	ofKind := func(kind model.Kind) map[string]model.Object { return mirror[kind] }
	for key, member := range c.link.members {
		if wake.Concerns(ofKind, before, after,
			wake.Pool{InfraID: c.name, Name: member.Name, Autoscales: member.Autoscales}) {
			c.h.controller.wake(key)
		}
	}
}

// Observe implements pass.Spokes.
func (h *history) Observe(member spoke.Member, _ spoke.Target) spoke.View {
	p := h.pool(member.Pool)
	l := &p.link
	l.members[member.Pool] = member
	switch {
	case l.broken:
		return spoke.View{Problem: problem.New(problem.ClusterUnreachable, "No answer.").Fix("Wait.")}
	case l.mirror == nil:
		return spoke.View{Connecting: true}
	}
	snapshot := model.Snapshot{
		Sets: byName[*model.MachineSet](l.mirror), Machines: byName[*model.Machine](l.mirror),
		Nodes: byName[*model.Node](l.mirror), Autoscalers: byName[*model.Autoscaler](l.mirror),
		LacksClusterAutoscaler: len(l.mirror[model.KindClusterAutoscaler]) == 0,
	}
	return spoke.View{Snapshot: snapshot, Writer: p}
}

func byName[T model.Object](o objects) map[string]T {
	var zero T
	typed := make(map[string]T, len(o[zero.Kind()]))
	for name, object := range o[zero.Kind()] {
		typed[name] = object.(T)
	}
	return typed
}

// Leave implements pass.Spokes.
func (h *history) Leave(key types.NamespacedName) { delete(h.cluster(key.Namespace).link.members, key) }

// Reserve implements spoke.Writer. Passes run one at a time.
func (*machinePool) Reserve() (func(), bool) { return func() {}, true }

// Write implements spoke.Writer, with an API server's preconditions.
func (p *machinePool) Write(_ context.Context, change model.Change) (model.Object, error) {
	return change.After, p.write(change)
}

func (p *machinePool) write(change model.Change) error {
	p.mu.Lock()
	defer p.mu.Unlock()
	kind, name := change.Object().Kind(), change.Object().Metadata().Name
	stored := p.spoke.objects[kind][name]
	switch {
	case p.unreachable:
		return spoke.ErrDisconnected
	case name == p.frozen && kind == model.KindMachineSet, p.h.rough && p.isUnlucky(change):
		return problem.New(model.SyncFailure(kind), "%s is refused.", change.Subject()).Fix("Wait.")
	case change.Verb == model.Create && stored != nil,
		change.Verb != model.Create && (stored == nil || versionOf(stored) != versionOf(change.Before)):
		p.h.count("stale write")
		return spoke.ErrStale
	}

	if p.cluster == p.h.main {
		p.h.notef("    %s", change)
	}
	p.h.count(string(change.Verb) + " " + string(kind))
	p.checkWrite(change)
	p.writes++
	p.link.writing = true
	switch {
	case change.Verb != model.Delete:
		p.observe(event{object: p.put(change.After)})
	case kind == model.KindMachine:
		p.observe(event{object: p.deleteMachine(stored.(*model.Machine))})
	default:
		p.remove(stored)
		meta := stored.Metadata()
		meta.Deleting = true
		p.observe(event{object: stored.WithMetadata(meta)})
	}
	return nil
}

// isUnlucky does not draw from the history's sequence, since writes come in no set order.
func (p *machinePool) isUnlucky(change model.Change) bool {
	luck := fnv.New32()
	fmt.Fprint(luck, p.h.seed, p.cached.Generation, change.Subject())
	return luck.Sum32()%7 == 0
}
