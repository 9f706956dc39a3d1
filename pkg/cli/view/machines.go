package view

import (
	"cmp"
	"slices"
	"time"

	hivev1 "poolkeeper.io/poolkeeper/pkg/apis/hive/v1"
	"poolkeeper.io/poolkeeper/pkg/health"
	"poolkeeper.io/poolkeeper/pkg/model"
	"poolkeeper.io/poolkeeper/pkg/plan"
	"poolkeeper.io/poolkeeper/pkg/problem"
	"poolkeeper.io/poolkeeper/pkg/providers"
	"poolkeeper.io/poolkeeper/pkg/rollout"
	"poolkeeper.io/poolkeeper/pkg/util/order"
)

// Inventory is the output of `poolkeeper machines`.
type Inventory struct {
	FormatVersion int `json:"formatVersion"`
	// Machines has the same fields as the columns of -o csv.
	Machines []ListedMachine `json:"machines"`
	// Unread has the pools whose Machines are missing, or that may lack their causes.
	Unread []UnreadMachines `json:"unread"`
}

// ListedMachine is one Machine. Namespace and Pool name the MachinePool.
type ListedMachine struct {
	Namespace string `json:"namespace"`
	Cluster   string `json:"cluster"`
	Pool      string `json:"pool"`
	Name      string `json:"name"`
	Set       string `json:"set"`
	Node      string `json:"node,omitempty"`
	Zone      string `json:"zone,omitempty"`
	// Type is the size on vSphere and Nutanix, such as 4cpu-16Gi.
	Type    string    `json:"type,omitempty"`
	Spot    bool      `json:"spot"`
	Image   string    `json:"image,omitempty"`
	Created time.Time `json:"created,omitzero"`
	// State is Ready, Joining (it has no Node yet), Gated, NotReady, Failed or Deleting.
	State string `json:"state"`
	Why   string `json:"why,omitempty"`
	// Cause is why it is to be replaced, also while that waits for a turn.
	Cause rollout.Cause `json:"cause,omitempty"`
}

// UnreadMachines is why a pool's Machines are not known in full.
type UnreadMachines struct {
	Identity
	Problem

	// Incomplete is true if that leaves Machines out which the list should have: an inactive cluster runs none.
	Incomplete bool `json:"incomplete"`
}

// MachineFilter takes every Machine if it is zero.
type MachineFilter struct {
	OlderThan time.Duration
	Outdated  bool
}

// UnreadPool stands for a pool whose spoke was not read.
func UnreadPool(p *hivev1.MachinePool, obstacle *problem.Problem) Inventory {
	return Inventory{Unread: []UnreadMachines{
		{Identity: identify(p), Problem: problemOf(obstacle), Incomplete: !isInactive(obstacle.Reason)},
	}}
}

// MachinesOf lists one pool's Machines, with those that a rollout has released or that are being deleted.
func MachinesOf(scene model.Scene, planned plan.Plan, filter MachineFilter) (inventory Inventory) {
	pool, machines := identify(scene.Pool), scene.Draining()
	for _, set := range slices.Concat(planned.Members(scene.Spoke), scene.Owned()) {
		if !scene.HasOtherOwner(set) {
			machines = append(machines, scene.Spoke.WithReleased(set)...)
		}
	}
	causes := cmp.Or(planned.Drift, &plan.Drift{}).Causes
	for _, m := range order.Distinct(machines) {
		if (filter.Outdated && causes[m.Name] == "") ||
			(filter.OlderThan > 0 && scene.Now.Sub(m.Created) <= filter.OlderThan) {
			continue
		}
		brief, spec := machineOf(m, health.Describe(scene.Spoke, m)), providers.Describe(m.ProviderSpec)
		if i := slices.IndexFunc(planned.Sets, func(set plan.Set) bool { return set.Name == brief.Set }); i >= 0 {
			spec.Zone = cmp.Or(spec.Zone, planned.Sets[i].Site.Zone)
		}
		inventory.Machines = append(inventory.Machines, ListedMachine{
			Namespace: pool.Namespace, Cluster: pool.Cluster, Pool: pool.Name, Name: m.Name, Set: brief.Set,
			Node: m.Node, Zone: spec.Zone, Type: spec.Type, Spot: spec.Spot, Image: spec.Image, Created: brief.Created,
			State: machineState(scene.Spoke, m), Why: brief.Why, Cause: causes[m.Name],
		})
	}
	if planned.Drift == nil && len(planned.Problems) > 0 {
		inventory.Unread = []UnreadMachines{
			{Identity: pool, Problem: problemOf(planned.Problems[0]), Incomplete: filter.Outdated},
		}
	}
	return inventory
}

func machineState(spoke model.Snapshot, m *model.Machine) string {
	switch node := spoke.Nodes[m.Node]; {
	case m.Deleting:
		return "Deleting"
	case m.Failed():
		return "Failed"
	case m.Node == "":
		return "Joining"
	case spoke.IsReady(m):
		return "Ready"
	case node != nil && node.Ready:
		return "Gated"
	default:
		return "NotReady"
	}
}

// NewInventory joins those of single pools, and sorts them.
func NewInventory(parts []Inventory) Inventory {
	all := Inventory{FormatVersion: formatVersion, Machines: []ListedMachine{}, Unread: []UnreadMachines{}}
	for _, part := range parts {
		all.Machines, all.Unread = append(all.Machines, part.Machines...), append(all.Unread, part.Unread...)
	}
	slices.SortFunc(all.Machines, func(a, b ListedMachine) int {
		return cmp.Or(cmp.Compare(a.Namespace, b.Namespace), cmp.Compare(a.Pool, b.Pool), cmp.Compare(a.Name, b.Name))
	})
	slices.SortFunc(all.Unread, func(a, b UnreadMachines) int { return a.compare(b.Identity) })
	return all
}

// Incomplete tells whether Machines may be missing.
func (i Inventory) Incomplete() bool {
	return slices.ContainsFunc(i.Unread, func(u UnreadMachines) bool { return u.Incomplete })
}
