package model

import (
	"slices"
	"strings"
)

// Machines are in name order. They are a list and no map, because every pass goes through them dozens of times.
type Machines []*Machine

// SortMachines takes over its argument.
func SortMachines(machines []*Machine) Machines {
	slices.SortFunc(machines, func(a, b *Machine) int { return strings.Compare(a.Name, b.Name) })
	return machines
}

// Select returns those that fit, in a list that is the caller's own.
func (m Machines) Select(fits func(*Machine) bool) (selected []*Machine) {
	for _, machine := range m {
		if fits(machine) {
			selected = append(selected, machine)
		}
	}
	return selected
}

func (m Machines) after(changes []Change) Machines {
	byName := map[string]Change{}
	for _, change := range changes {
		if machine, is := change.Object().(*Machine); is {
			byName[machine.Name] = change
		}
	}
	if len(byName) == 0 {
		return m
	}
	result := m.Select(func(machine *Machine) bool { _, changes := byName[machine.Name]; return !changes })
	for _, change := range byName {
		if change.Verb != Delete {
			result = append(result, change.After.(*Machine))
		}
	}
	return SortMachines(result)
}
