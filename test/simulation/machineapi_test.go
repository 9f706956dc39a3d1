package simulation

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"poolkeeper.io/poolkeeper/pkg/model"
)

// tick lets the spoke's own controllers take one step: Machines drain, boot, and come and go with the replicas.
func (c *cluster) tick() {
	if c.asleep {
		return
	}
	version := c.spoke.version
	lags := func() bool { return c.h.rough && c.h.chance(35) }
	for _, machine := range all[*model.Machine](c.spoke.objects) {
		if machine.MachineLabels[typeLabel] != "master" && !lags() {
			c.runMachine(machine)
		}
	}
	for _, set := range all[*model.MachineSet](c.spoke.objects) {
		if !lags() {
			c.runMachineSet(set)
		}
	}
	if c.healthCheck {
		c.runHealthCheck()
	}
	if !lags() {
		c.runAutoscaler()
	}
	if c.spoke.version != version {
		for _, p := range c.pools {
			p.track()
			p.checkMakeBeforeBreak()
		}
	}
}

func (c *cluster) runMachine(machine *model.Machine) {
	next, is := *machine, c.instanceOf(machine.ProviderSpec)
	node := get[*model.Node](c.spoke.objects, machine.Node)
	switch {
	case machine.Deleting && node != nil && c.drainsBlock:
		if !node.Cordoned { // A drain begins with that.
			cordoned := *node
			cordoned.Cordoned = true
			c.put(&cordoned)
		}
	case machine.Deleting:
		if node != nil {
			c.remove(node)
		}
		c.remove(machine)
	case node != nil:
		c.runKubelet(node, is.zone)
	case machine.Phase == "Failed":
	case is.size == brokenSize || is.zone == c.refusingZone:
		next.Phase, next.FailedAt, next.LaunchError = "Failed", time.Now(), ""
		next.ErrorReason, next.ErrorMessage = "InvalidConfiguration", "error launching instance: refused"
		c.put(&next)
	case is.size == c.scarceSize && c.overQuota:
		next.Phase, next.FailedAt, next.ErrorReason = "Failed", time.Now(), "InvalidConfiguration"
		next.ErrorMessage = "error launching instance: Your quota allows for 0 more running instance(s)."
		c.put(&next)
	case c.slowBoot && is.size != c.scarceSize:
	case is.zone != c.fullZone && is.zone != c.downZone && is.size != c.scarceSize && (!is.spot || !c.noSpot):
		c.notef("    %s joins", machine.Name)
		next.Phase, next.Node, next.LaunchError = "Running", machine.Name, ""
		c.put(&next)
		c.put(&model.Node{
			Meta: model.Meta{Name: machine.Name}, Ready: true, ReadyChanged: time.Now(), Cordoned: c.cordons,
			HadMachine:      true,
			Conditions:      networkConditions(!c.spoke.hasRule() || (!c.noNetwork && !c.h.rough)),
			LabelsAndTaints: model.LabelsAndTaints{NodeLabels: machine.NodeLabels, Taints: machine.Taints},
		})
	case machine.Phase == "":
		next.Phase, next.LaunchError = "Provisioning", "error creating EC2 instance: InsufficientInstanceCapacity"
		c.put(&next)
	}
}

func (c *cluster) runKubelet(node *model.Node, zone string) {
	if up := zone != c.downZone && !slices.Contains(c.rebooting, node.Name); up != node.Ready {
		next := *node
		next.Ready, next.ReadyChanged = up, time.Now()
		c.noteUnready(node.Name)
		c.put(&next)
	} else if node.Cordoned && !c.cordons {
		next := *node
		next.Cordoned = false
		c.put(&next)
	} else if !hasNetwork(node) && !c.noNetwork {
		next := *node
		next.Conditions = networkConditions(true)
		c.put(&next)
	}
}

func (c *cluster) runMachineSet(set *model.MachineSet) {
	machines := c.spoke.machinesOf(set)
	for _, machine := range machines {
		if machine.Set == "" {
			adopted := *machine
			adopted.Set = set.Name
			c.put(&adopted)
			return
		}
	}
	for range int(set.Replicas) - len(machines) {
		if c.noLaunches {
			break
		}
		c.spoke.launched++
		name := fmt.Sprintf("%s-m%03d", set.Name, c.spoke.launched)
		spec := set.ProviderSpec
		if c.webhook {
			spec = c.resized(spec, firstSize)
		}
		c.put(&model.Machine{
			Meta: model.Meta{Name: name}, LabelsAndTaints: set.LabelsAndTaints, Set: set.Name, ProviderSpec: spec,
		})
	}
	going, _ := c.spoke.shrink(set)
	for _, machine := range going {
		c.deleteMachine(machine)
	}
}

func (c *cluster) deleteMachine(machine *model.Machine) {
	c.notef("    %s is deleted (ready: %t)", machine.Name, c.spoke.ready(machine))
	going := *machine
	going.Deleting, going.Phase, going.Drain = true, "Deleting", &model.Drain{Since: time.Now()}
	c.put(&going)
}

// shrink splits a set's Machines as its controller may at worst. Marked and failed ones go first, and tie.
// Among equals it takes a ready one, then one that has had a Node. But only the policy Oldest
// prefers those to an unmarked Machine without a Node.
func (o objects) shrink(set *model.MachineSet) (going, staying []*model.Machine) {
	machines := o.machinesOf(set)
	surplus := len(machines) - int(set.Replicas)
	if surplus <= 0 {
		return nil, machines
	}
	claimToStay := func(m *model.Machine) (claim int) {
		if !m.Marked && m.Phase != "Failed" && !m.MarkedByOther {
			if m.Node == "" && !set.OldestFirst {
				return 3
			}
			claim += 4
		}
		if !o.ready(m) {
			claim++
		}
		if m.Node == "" {
			claim++
		}
		return claim
	}
	slices.SortStableFunc(machines,
		func(a, b *model.Machine) int { return cmp.Compare(claimToStay(a), claimToStay(b)) })
	return machines[:surplus], machines[surplus:]
}

// notef leaves the bystander out of the log.
func (c *cluster) notef(format string, args ...any) {
	if c == c.h.main {
		c.h.notef(format, args...)
	}
}
