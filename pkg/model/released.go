package model

import (
	_ "time/tzdata" // The image has no time zone files.
)

// ReleasedBy tells whether a rollout of that pool has taken the Machine out of its set.
func (m *Machine) ReleasedBy(pool string) bool {
	return m.Released != nil && m.Released.Pool == pool && m.Set == ""
}

// ReleasedFrom returns the Machines that are out of a set, in name order, without those being deleted.
func (s Snapshot) ReleasedFrom(set *MachineSet) []*Machine {
	return Select(s.Machines,
		func(m *Machine) bool { return m.ReleasedBy(set.Pool()) && m.Released.Set == set.Name && !m.Deleting })
}

// IsInterrupted tells whether the cloud is taking back the Machine's spot instance.
func (s Snapshot) IsInterrupted(m *Machine) bool {
	node := s.Nodes[m.Node]
	return node != nil && node.Terminating
}
