package spoke

import (
	"cmp"
	"context"
	"maps"
	"reflect"
	"slices"

	"poolkeeper.io/poolkeeper/pkg/model"
	"poolkeeper.io/poolkeeper/pkg/spoke/wake"
	"poolkeeper.io/poolkeeper/pkg/util/order"
)

// mirror is the in-memory copy of one spoke. The answers to our own writes go straight into it,
// so a watch that lags cannot cause a second write. It is not safe for concurrent use.
type mirror map[model.Kind]*collection

// collection is the copy of one kind.
type collection struct {
	// put and remove keep bytes and byNode in step with objects.
	objects map[string]model.Object
	bytes   int64
	// byNode names the Machines of each Node.
	byNode map[string][]string
	// listed is false until the first list has arrived; the objects mean nothing before.
	listed bool
	// unreadable says why an optional kind cannot be listed.
	unreadable string
	// watched is the last version that came through the watch.
	watched string
	// written names the objects of which only a write's answer has told.
	written map[string]bool
}

// isAnswered tells whether the spoke has either listed the kind or failed to.
func (c *collection) isAnswered() bool { return c.listed || c.unreadable != "" }

func (c *collection) put(object model.Object) {
	name := object.Metadata().Name
	c.uncount(c.objects[name])
	c.objects[name] = object
	c.bytes += sizeOf(object)
	if machine, is := object.(*model.Machine); is && machine.Node != "" {
		c.byNode[machine.Node] = append(c.byNode[machine.Node], name)
	}
}

func (c *collection) remove(name string) {
	c.uncount(c.objects[name])
	delete(c.objects, name)
	delete(c.written, name)
}

func (c *collection) uncount(object model.Object) {
	c.bytes -= sizeOf(object)
	if machine, is := object.(*model.Machine); is {
		c.byNode[machine.Node] = slices.DeleteFunc(c.byNode[machine.Node],
			func(name string) bool { return name == machine.Name })
		if len(c.byNode[machine.Node]) == 0 {
			delete(c.byNode, machine.Node)
		}
	}
}

// event is one object before and after. Either may be nil.
type event struct{ before, after model.Object }

func newMirror() mirror {
	m := mirror{}
	for _, kind := range slices.Concat(requiredKinds(), optionalKinds()) {
		m[kind] = &collection{
			objects: map[string]model.Object{}, byNode: map[string][]string{}, written: map[string]bool{},
		}
	}
	return m
}

// observe takes in a watch event. It returns the event if anything but the version changed.
func (c *collection) observe(object model.Object, gone bool) []event {
	meta := object.Metadata()
	c.watched = meta.ResourceVersion
	before := c.objects[meta.Name]
	if before != nil && c.written[meta.Name] {
		if known := before.Metadata().ResourceVersion; order.OlderVersion(meta.ResourceVersion, known) ||
			(meta.ResourceVersion == known && !gone) {
			return nil
		}
	}
	delete(c.written, meta.Name)
	if gone {
		c.remove(meta.Name)
		return []event{{before: cmp.Or(before, object)}}
	}
	if before != nil {
		meta = before.Metadata()
		meta.ResourceVersion = object.Metadata().ResourceVersion
		if same := before.WithMetadata(meta); reflect.DeepEqual(same, object) {
			c.objects[meta.Name] = same // Its strings are the ones that other objects share.
			c.bytes += int64(len(meta.ResourceVersion) - len(before.Metadata().ResourceVersion))
			return nil
		}
	}
	shareStrings(object)
	c.put(object)
	return []event{{before: before, after: object}}
}

// replace takes in a whole list, as of a version.
func (c *collection) replace(objects map[string]model.Object, version string) []event {
	var events []event
	for _, object := range objects {
		events = append(events, c.observe(object, false)...)
	}
	shareMachineLabels(events)
	for name, object := range c.objects {
		if objects[name] == nil &&
			(!c.written[name] || !order.OlderVersion(version, object.Metadata().ResourceVersion)) {
			c.remove(name)
			events = append(events, event{before: object})
		}
	}
	c.watched, c.listed, c.unreadable = version, true, ""
	return events
}

// discard makes an optional kind unreadable.
func (c *collection) discard(why string) []event {
	events := c.replace(nil, "")
	c.listed, c.unreadable = false, why
	return events
}

// record takes in the outcome of a write, unless the watch has already gone past it.
func (c *collection) record(change model.Change, stored model.Object) []event {
	name := change.Object().Metadata().Name
	before := c.objects[name]
	switch {
	case change.Verb == model.Delete:
		if before == nil || before.Metadata().UID != change.Before.Metadata().UID {
			return nil
		}
		meta := before.Metadata()
		meta.Deleting = true
		stored = before.WithMetadata(meta)
	case stored == nil || !order.OlderVersion(c.watched, stored.Metadata().ResourceVersion):
		return nil
	}
	c.put(stored)
	c.written[name] = true
	return []event{{before: before, after: stored}}
}

// objectsOf adds those that could not be decoded to the snapshot's list instead.
func objectsOf[T model.Object](c *collection, snapshot *model.Snapshot) map[string]T {
	objects := make(map[string]T, len(c.objects))
	for name, object := range c.objects {
		if bad, is := object.(*undecodable); is {
			snapshot.Undecodable = append(snapshot.Undecodable, bad.facts)
		} else {
			objects[name] = object.(T)
		}
	}
	return objects
}

func (m mirror) snapshot() model.Snapshot {
	clusterAutoscalers := m[model.KindClusterAutoscaler]
	s := model.Snapshot{
		LacksClusterAutoscaler: clusterAutoscalers.listed &&
			clusterAutoscalers.objects[model.ClusterAutoscalerName] == nil,
		AwaitsClusterAutoscaler: !clusterAutoscalers.isAnswered(),
		AwaitsRules:             !m[model.KindRule].isAnswered(),
		Unreadable:              map[model.Kind]string{},
	}
	s.Sets = objectsOf[*model.MachineSet](m[model.KindMachineSet], &s)
	s.Machines = objectsOf[*model.Machine](m[model.KindMachine], &s)
	s.Nodes = objectsOf[*model.Node](m[model.KindNode], &s)
	s.Autoscalers = objectsOf[*model.Autoscaler](m[model.KindAutoscaler], &s)
	s.Rules = objectsOf[*model.Rule](m[model.KindRule], &s)
	maps.DeleteFunc(s.Rules, func(_ string, rule *model.Rule) bool { return rule.Deleting || rule.Spec.DryRun })
	s.ClusterAPISets = m.clusterAPISets()
	slices.SortFunc(s.Undecodable, func(a, b model.Undecodable) int {
		return cmp.Or(cmp.Compare(a.Kind, b.Kind), cmp.Compare(a.Name, b.Name))
	})

	for kind, c := range m {
		if c.unreadable != "" {
			s.Unreadable[kind] = c.unreadable
		}
	}
	if !m[model.KindAutoscaler].isAnswered() {
		s.Unreadable[model.KindAutoscaler] = describe(context.DeadlineExceeded)
	}
	return s
}

// concerns tells whether an event can change the plan or the health of a pool.
func (m mirror) concerns(e event, infraID string, member Member) bool {
	subject := cmp.Or(e.after, e.before)
	switch {
	case isUndecodable(e.before), isUndecodable(e.after):
		return true // Too little is known of it to rule a pool out.
	case subject.Kind() == model.KindRule:
		return member.ReadsRules
	}
	objects := func(kind model.Kind) map[string]model.Object {
		if kind == model.KindMachine && subject.Kind() == model.KindNode {
			return m.machinesOn(subject.Metadata().Name) // To search all for each Node would be quadratic.
		}
		return m[kind].objects
	}
	return wake.Concerns(objects, e.before, e.after,
		wake.Pool{InfraID: infraID, Name: member.Name, Autoscales: member.Autoscales})
}

func (m mirror) machinesOn(node string) map[string]model.Object {
	c, machines := m[model.KindMachine], map[string]model.Object{}
	for _, name := range c.byNode[node] {
		machines[name] = c.objects[name]
	}
	return machines
}
