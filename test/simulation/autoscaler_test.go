package simulation

import (
	"time"

	"poolkeeper.io/poolkeeper/pkg/model"
)

// How long the cluster autoscaler bears with a Machine that has failed, and with one that has no Node.
const failedFor, nodelessFor = 2 * time.Minute, 15 * time.Minute

// autoscaler stands in for the cluster autoscaler.
type autoscaler struct {
	// next is a write that it has decided on. It is sent later and with no precondition, so it can overwrite another's.
	next *scaling
}

type scaling struct {
	set      string
	replicas int32
	// victim names the Machine that is to go, if any.
	victim, what string
}

// boundsOf returns nil for a set that is not autoscaled.
func (c *cluster) boundsOf(set *model.MachineSet) *model.Autoscaler {
	found := list(c.spoke.objects, func(a *model.Autoscaler) bool { return a.Target == set.Name })
	if len(found) == 0 || len(c.spoke.objects[model.KindClusterAutoscaler]) == 0 {
		return nil
	}
	return found[0]
}

// decide reads a set, and means to change it by one if that ends within its bounds.
func (c *cluster) decide(set *model.MachineSet, by int32, victim, what string) {
	bounds, replicas := c.boundsOf(set), set.Replicas+by
	if c.autoscaler.next == nil && bounds != nil && bounds.Min <= replicas && replicas <= bounds.Max {
		c.autoscaler.next = &scaling{set.Name, replicas, victim, what}
	}
}

// changeLoad has the autoscaler add a Node to a set, or take one that is spare.
func (c *cluster) changeLoad(set *model.MachineSet) {
	// It goes from a Node to its set by the Machine's owner, and from a set to its Machines by the selector.
	spare := list(c.spoke.objects,
		func(m *model.Machine) bool { return m.Set == set.Name && !m.Deleting && c.spoke.ready(m) })
	if len(spare) == 0 || set.Annotations[scaleDownNote] != "" || c.h.chance(60) {
		c.decide(set, 1, "", "added")
	} else {
		c.decide(set, -1, pick(c.h, spare...).Name, "removed a spare Node")
	}
}

func (c *cluster) runAutoscaler() {
	if next := c.autoscaler.next; next != nil {
		c.autoscaler.next = nil
		c.scale(*next)
		return
	}
	for _, bounds := range all[*model.Autoscaler](c.spoke.objects) {
		set := get[*model.MachineSet](c.spoke.objects, bounds.Target)
		if set == nil {
			continue
		}
		for _, m := range c.spoke.machinesOf(set) {
			overdue := time.Since(m.Created) > nodelessFor ||
				(m.Phase == "Failed" && time.Since(m.FailedAt) > failedFor)
			if m.Node == "" && overdue && !m.MarkedByOther {
				c.decide(set, -1, m.Name, "gave up on a Machine")
			}
		}
	}
	if c.autoscaler.next != nil && !c.h.rough {
		c.runAutoscaler()
	}
}

func (c *cluster) scale(s scaling) {
	set := get[*model.MachineSet](c.spoke.objects, s.set)
	victim := get[*model.Machine](c.spoke.objects, s.victim)
	if set == nil || (s.victim != "" && (victim == nil || victim.Deleting || victim.Set != s.set)) {
		return
	}
	c.h.count("autoscaler " + s.what)
	c.notef("the autoscaler %s: %s from %d to %d %s", s.what, s.set, set.Replicas, s.replicas, s.victim)
	if s.victim != "" {
		c.editMachine(victim, func(m *model.Machine) { m.Marked, m.MarkedByOther = false, true })
	}
	c.resize(set, s.replicas)
}

// resize is another writer's.
func (c *cluster) resize(set *model.MachineSet, replicas int32) {
	c.noteInterference(set, replicas)
	c.editSet(set, func(s *model.MachineSet) { s.Replicas = replicas })
}
