package model

import (
	"strconv"

	"poolkeeper.io/poolkeeper/pkg/annotations"
)

// Wishes is what the annotations of a Machine or a Node ask of its pool.
type Wishes struct{ Replace, DoNotDisrupt bool }

// WishesIn errs on the side of keeping a Machine: a bad value replaces nothing, and protects.
func WishesIn(given map[string]string) Wishes {
	value, present := given[annotations.DoNotDisrupt]
	protects, err := strconv.ParseBool(value)
	return Wishes{
		Replace:      annotations.IsTrue(given[annotations.Replace]),
		DoNotDisrupt: protects || (present && err != nil) || annotations.IsTrue(given[annotations.ScaleDownDisabled]),
	}
}

// IsUnwanted tells whether someone has asked for this one Machine to be replaced.
func (s Snapshot) IsUnwanted(m *Machine) bool {
	return m.Replace || (s.Nodes[m.Node] != nil && s.Nodes[m.Node].Replace)
}

// IsProtected tells whether a Machine is not to be disrupted. One that can run nothing, or is marked to go, is not.
func (s Snapshot) IsProtected(m *Machine) bool {
	node := s.Nodes[m.Node]
	return node != nil && (m.DoNotDisrupt || node.DoNotDisrupt) && !m.Failed() && !m.GoesFirst()
}

// HasUnwanted tells whether any of the pool's Machines IsUnwanted.
func (s Scene) HasUnwanted() bool {
	for _, m := range s.Spoke.Machines {
		if m.Deleting || !s.Spoke.IsUnwanted(m) {
			continue
		}
		if set := s.Spoke.Sets[m.Set]; m.ReleasedBy(s.Pool.Spec.Name) ||
			(set != nil && set.Pool() == s.Pool.Spec.Name) {
			return true
		}
	}
	return false
}
