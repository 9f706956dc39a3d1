package simulation

import (
	"cmp"
	"slices"
	"time"

	"poolkeeper.io/poolkeeper/pkg/pool"
)

func all[T pool.Object](objects map[string]T) []T {
	return pool.Select(objects, func(T) bool { return true })
}

// runMachineAPI lets the spoke's own controllers take one step: Machines drain, boot, and come and go with the replicas.
func (c *cluster) runMachineAPI() {
	for _, machine := range all(c.spoke.Machines) {
		next := *machine
		switch {
		case machine.IsControlPlane(), c.h.rough && c.h.chance(30):
		case machine.Deleting || c.spoke.Sets[machine.Set] == nil:
			c.remove(machine)
			c.remove(&pool.Node{Meta: pool.Meta{Name: machine.Node}})
		case machine.Phase == "" && sizeOf(machine.ProviderSpec) == brokenSize:
			next.Phase, next.ErrorReason = "Failed", "InvalidConfiguration"
			c.put(&next)
		case machine.Phase == "":
			next.Phase, next.Node = "Running", machine.Name
			c.put(&next)
			c.put(&pool.Node{
				Meta: pool.Meta{Name: machine.Name}, Ready: true, ReadyChanged: time.Now(),
				Marks: pool.Marks{NodeLabels: machine.NodeLabels, Taints: machine.Taints},
			})
		}
	}
	for _, set := range all(c.spoke.Sets) {
		for range int(set.Replicas) - len(c.spoke.MachinesOf(set.Name)) {
			c.put(&pool.Machine{Meta: pool.Meta{Name: set.Name + "-m" + c.nextVersion()}, Marks: set.Marks, Set: set.Name, ProviderSpec: set.ProviderSpec})
		}
		for _, machine := range surplus(c.spoke, set) {
			going := *machine
			going.Deleting = true
			c.put(&going)
		}
	}
}

// surplus returns the Machines that a set would delete. Beyond the marks it takes the worst choice that a delete policy allows.
func surplus(spoke pool.Snapshot, set *pool.MachineSet) []*pool.Machine {
	machines := spoke.MachinesOf(set.Name)
	slices.SortStableFunc(machines, func(a, b *pool.Machine) int {
		return cmp.Compare(claimToStay(spoke, a), claimToStay(spoke, b))
	})
	return machines[:max(0, len(machines)-int(set.Replicas))]
}

// readyAfterShrinking counts the ready Machines that a set keeps.
func readyAfterShrinking(spoke pool.Snapshot, set *pool.MachineSet) (ready int32) {
	going := surplus(spoke, set)
	for _, machine := range spoke.MachinesOf(set.Name) {
		if spoke.IsReady(machine) && !slices.Contains(going, machine) {
			ready++
		}
	}
	return ready
}

// claimToStay is lowest for the Machine that goes first. Of the unmarked, that is a ready one: the worst case for a pool.
func claimToStay(spoke pool.Snapshot, m *pool.Machine) (claim int) {
	if !m.Marked && !m.Failed() {
		claim += 2
	}
	if !spoke.IsReady(m) {
		claim++
	}
	return claim
}
