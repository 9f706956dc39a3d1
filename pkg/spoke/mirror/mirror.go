// Package mirror is the in-memory copy of a spoke, and tells which pools a change to it concerns. It makes no call.
package mirror

import (
	"cmp"
	"iter"
	"maps"
	"reflect"
	"slices"

	"poolkeeper.io/poolkeeper/pkg/model"
	"poolkeeper.io/poolkeeper/pkg/util/order"
)

// RequiredKinds are those without which no snapshot is given out.
func RequiredKinds() []model.Kind {
	return []model.Kind{model.KindMachineSet, model.KindMachine, model.KindNode}
}

// OptionalKinds can fail in any way. They are then unreadable, which costs only the pools that need them.
func OptionalKinds() []model.Kind {
	return []model.Kind{
		model.KindAutoscaler, model.KindClusterAutoscaler, model.KindRule,
		model.KindClusterAPISet, model.KindHealthCheck,
	}
}

// IsOptional tells whether a kind is among OptionalKinds.
func IsOptional(kind model.Kind) bool { return slices.Contains(OptionalKinds(), kind) }

// NoAnswer is why a kind is unreadable while the spoke has said nothing of it.
const NoAnswer = "it does not answer in time"

// Mirror is the in-memory copy of one spoke. The answers to our own writes go straight into it,
// so a watch that lags cannot cause a second write. It is not safe for concurrent use.
type Mirror map[model.Kind]*Collection

// Collection is the copy of one kind.
type Collection struct {
	// put and remove keep Bytes and byNode in step with Objects.
	Objects map[string]model.Object
	Bytes   int64
	// byNode names the Machines of each Node.
	byNode map[string][]string
	// Listed is false until the first list has arrived; the objects mean nothing before.
	Listed bool
	// Unreadable says why an optional kind cannot be listed.
	Unreadable string
	// Watched is the last version that came through the watch.
	Watched string
	// written names the objects of which only a write's answer has told.
	written map[string]bool
}

// IsAnswered tells whether the spoke has either listed the kind or failed to.
func (c *Collection) IsAnswered() bool { return c.Listed || c.Unreadable != "" }

func (c *Collection) put(object model.Object) {
	name := object.Metadata().Name
	c.share(object)
	c.uncount(c.Objects[name])
	c.Objects[name] = object
	c.Bytes += SizeOf(object)
	if machine, is := object.(*model.Machine); is && machine.Node != "" {
		c.byNode[machine.Node] = append(c.byNode[machine.Node], name)
	}
}

func (c *Collection) remove(name string) {
	c.uncount(c.Objects[name])
	delete(c.Objects, name)
	delete(c.written, name)
}

func (c *Collection) uncount(object model.Object) {
	c.Bytes -= SizeOf(object)
	if machine, is := object.(*model.Machine); is {
		c.byNode[machine.Node] = slices.DeleteFunc(c.byNode[machine.Node],
			func(name string) bool { return name == machine.Name })
		if len(c.byNode[machine.Node]) == 0 {
			delete(c.byNode, machine.Node)
		}
	}
}

// Event is one object before and after. Either may be nil.
type Event struct{ Before, After model.Object }

// New returns a Mirror in which no kind is listed yet.
func New() Mirror {
	m := Mirror{}
	for _, kind := range slices.Concat(RequiredKinds(), OptionalKinds()) {
		m[kind] = &Collection{
			Objects: map[string]model.Object{}, byNode: map[string][]string{}, written: map[string]bool{},
		}
	}
	return m
}

// Observe takes in a watch event. It returns the event if anything but the version changed.
func (c *Collection) Observe(object model.Object, gone bool) []Event {
	meta := object.Metadata()
	c.Watched = meta.ResourceVersion
	before := c.Objects[meta.Name]
	if before != nil && c.written[meta.Name] {
		if known := before.Metadata().ResourceVersion; order.OlderVersion(meta.ResourceVersion, known) ||
			(meta.ResourceVersion == known && !gone) {
			return nil
		}
	}
	delete(c.written, meta.Name)
	if gone {
		c.remove(meta.Name)
		return []Event{{Before: cmp.Or(before, object)}}
	}
	if before != nil {
		meta = before.Metadata()
		meta.ResourceVersion = object.Metadata().ResourceVersion
		if reflect.DeepEqual(before.WithMetadata(meta), object) {
			shareWith(object, before)
			c.Objects[meta.Name] = object
			c.Bytes += int64(len(meta.ResourceVersion) - len(before.Metadata().ResourceVersion))
			return nil
		}
	}
	c.put(object)
	return []Event{{Before: before, After: object}}
}

// Replace takes in a whole list, as of a version.
func (c *Collection) Replace(objects map[string]model.Object, version string) []Event {
	var events []Event
	for _, object := range objects {
		events = append(events, c.Observe(object, false)...)
	}
	for name, object := range c.Objects {
		if objects[name] == nil &&
			(!c.written[name] || !order.OlderVersion(version, object.Metadata().ResourceVersion)) {
			c.remove(name)
			events = append(events, Event{Before: object})
		}
	}
	c.Watched, c.Listed, c.Unreadable = version, true, ""
	return events
}

// Discard makes an optional kind unreadable.
func (c *Collection) Discard(why string) []Event {
	events := c.Replace(nil, "")
	c.Listed, c.Unreadable = false, why
	return events
}

// Record takes in the outcome of a write, unless the watch has already gone past it.
func (c *Collection) Record(change model.Change, stored model.Object) []Event {
	name := change.Object().Metadata().Name
	before := c.Objects[name]
	switch {
	case change.Verb == model.Delete:
		if before == nil || before.Metadata().UID != change.Before.Metadata().UID {
			return nil
		}
		meta := before.Metadata()
		meta.Deleting = true
		stored = before.WithMetadata(meta)
	case stored == nil || !order.OlderVersion(c.Watched, stored.Metadata().ResourceVersion):
		return nil
	}
	c.put(stored)
	c.written[name] = true
	return []Event{{Before: before, After: stored}}
}

// ForgetWrites lets the coming list overrule all earlier writes, whose versions mean nothing after a restore of etcd.
func (c *Collection) ForgetWrites() { clear(c.written) }

// Undecodable holds an object's place in the mirror, so that its versions are followed like any other's.
// The embedded Object has only the name, UID and version.
type Undecodable struct {
	model.Object

	Facts model.Undecodable
}

// WithMetadata implements model.Object.
func (u *Undecodable) WithMetadata(meta model.Meta) model.Object {
	return &Undecodable{Object: u.Object.WithMetadata(meta), Facts: u.Facts}
}

// decoded yields a collection's objects by name, and adds those that could not be decoded to the snapshot's list.
func decoded[T model.Object](c *Collection, snapshot *model.Snapshot) iter.Seq2[string, T] {
	return func(yield func(string, T) bool) {
		for name, object := range c.Objects {
			if bad, is := object.(*Undecodable); is {
				snapshot.Undecodable = append(snapshot.Undecodable, bad.Facts)
			} else if !yield(name, object.(T)) {
				return
			}
		}
	}
}

func objectsOf[T model.Object](c *Collection, snapshot *model.Snapshot) map[string]T {
	objects := make(map[string]T, len(c.Objects))
	maps.Insert(objects, decoded[T](c, snapshot))
	return objects
}

// Snapshot shares its objects with the Mirror, which never edits one.
func (m Mirror) Snapshot() model.Snapshot {
	clusterAutoscalers := m[model.KindClusterAutoscaler]
	s := model.Snapshot{
		LacksClusterAutoscaler: clusterAutoscalers.Listed &&
			clusterAutoscalers.Objects[model.ClusterAutoscalerName] == nil,
		AwaitsClusterAutoscaler: !clusterAutoscalers.IsAnswered(),
		AwaitsRules:             !m[model.KindRule].IsAnswered(),
		Unreadable:              map[model.Kind]string{},
	}
	s.Sets = objectsOf[*model.MachineSet](m[model.KindMachineSet], &s)
	machines := make([]*model.Machine, 0, len(m[model.KindMachine].Objects))
	for _, machine := range decoded[*model.Machine](m[model.KindMachine], &s) {
		machines = append(machines, machine)
	}
	s.Machines = model.SortMachines(machines)
	s.Nodes = objectsOf[*model.Node](m[model.KindNode], &s)
	s.Autoscalers = objectsOf[*model.Autoscaler](m[model.KindAutoscaler], &s)
	s.HealthChecks = objectsOf[*model.HealthCheck](m[model.KindHealthCheck], &s)
	s.Rules = objectsOf[*model.Rule](m[model.KindRule], &s)
	maps.DeleteFunc(s.Rules, func(_ string, rule *model.Rule) bool { return rule.Deleting || rule.Spec.DryRun })
	s.ClusterAPISets = m.ClusterAPISets()
	slices.SortFunc(s.Undecodable, func(a, b model.Undecodable) int {
		return cmp.Or(cmp.Compare(a.Kind, b.Kind), cmp.Compare(a.Name, b.Name))
	})

	for kind, c := range m {
		if c.Unreadable != "" {
			s.Unreadable[kind] = c.Unreadable
		}
	}
	if !m[model.KindAutoscaler].IsAnswered() {
		s.Unreadable[model.KindAutoscaler] = NoAnswer
	}
	return s
}

// ClusterAPISets leaves out the twins that a migration keeps of Machine API sets,
// which say themselves who is in charge.
func (m Mirror) ClusterAPISets() []model.ClusterAPISet {
	var sets []model.ClusterAPISet
	lacksTwin := func(o model.Object) bool { return m[model.KindMachineSet].Objects[o.Metadata().Name] == nil }
	for _, object := range model.Select(m[model.KindClusterAPISet].Objects, lacksTwin) {
		if bad, is := object.(*Undecodable); is {
			object = &model.ClusterAPISet{Name: bad.Facts.Name, Pool: bad.Facts.Pool}
		}
		sets = append(sets, *object.(*model.ClusterAPISet))
	}
	return sets
}
