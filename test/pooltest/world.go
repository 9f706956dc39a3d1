// Package pooltest builds pools and spokes in memory, for the tests of the packages that lay out, plan and judge them.
package pooltest

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/stretchr/testify/require"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"poolkeeper.io/poolkeeper/pkg/annotations"
	hivev1 "poolkeeper.io/poolkeeper/pkg/apis/hive/v1"
	"poolkeeper.io/poolkeeper/pkg/health"
	"poolkeeper.io/poolkeeper/pkg/model"
	"poolkeeper.io/poolkeeper/pkg/plan"
	"poolkeeper.io/poolkeeper/pkg/problem"
	"poolkeeper.io/poolkeeper/pkg/status"
	"poolkeeper.io/poolkeeper/pkg/util/order"
)

// Every World has the pool "worker" of one cluster.
const (
	Infra = "demo-x1"
	// Prefix starts the usual names of the pool's sets. Summaries leave it out.
	Prefix = Infra + "-worker-"
	Grace  = 25 * time.Minute
)

// World is a scene that a test edits, with a clock and what a controller would remember of it.
type World struct {
	model.Scene

	Memory  health.Memory
	Verdict health.Verdict

	launched int
}

// New returns a pool without a size, on an empty spoke.
func New(platform hivev1.MachinePoolPlatform, cluster hivev1.ClusterPlatform) *World {
	return &World{Scene: model.Scene{
		Now: time.Date(2030, time.March, 1, 12, 0, 0, 0, time.UTC), RegistrationGrace: Grace,
		Pool: &hivev1.MachinePool{
			ObjectMeta: metav1.ObjectMeta{Namespace: "tenant", Name: "demo-worker", Annotations: map[string]string{}},
			Spec: hivev1.MachinePoolSpec{
				ClusterDeploymentRef: hivev1.Reference{Name: "demo"}, Name: "worker", Platform: platform,
			},
		},
		Cluster: &hivev1.ClusterDeployment{
			ObjectMeta: metav1.ObjectMeta{Namespace: "tenant", Name: "demo"},
			Spec: hivev1.ClusterDeploymentSpec{
				Installed: true, ClusterMetadata: &hivev1.ClusterMetadata{InfraID: Infra}, Platform: cluster,
			},
		},
		Spoke: model.Snapshot{
			Sets:  map[string]*model.MachineSet{},
			Nodes: map[string]*model.Node{}, Autoscalers: map[string]*model.Autoscaler{},
		},
	}}
}

// Scale gives the pool fixed replicas.
func (w *World) Scale(replicas int64) { w.Pool.Spec.Replicas, w.Pool.Spec.Autoscaling = &replicas, nil }

// Autoscale gives the pool a range.
func (w *World) Autoscale(least, most int32) {
	w.Pool.Spec.Replicas, w.Pool.Spec.Autoscaling = nil, &hivev1.Autoscaling{MinReplicas: least, MaxReplicas: most}
}

// AddSet adds a set of workers that no pool owns, and that is younger than those before it.
func (w *World) AddSet(name string, replicas int32, spec model.ProviderSpec) *model.MachineSet {
	set := &model.MachineSet{
		Meta:   model.Meta{Name: name, Created: w.Now.Add(time.Duration(len(w.Spoke.Sets))*time.Second - 24*time.Hour)},
		Labels: map[string]string{}, Annotations: map[string]string{}, Replicas: replicas, ProviderSpec: spec,
		LabelsAndTaints: model.LabelsAndTaints{
			MachineLabels: map[string]string{model.LabelMachineSet: name, model.LabelRole: model.RoleWorker},
		},
	}
	w.Spoke.Sets[name] = set
	return set
}

// AddOwned adds a set with the labels that Hive leaves.
func (w *World) AddOwned(name string, replicas int32, spec model.ProviderSpec) *model.MachineSet {
	set := w.AddSet(name, replicas, spec)
	set.Labels[model.LabelPool], set.Labels[model.LabelManaged] = w.Pool.Spec.Name, "true"
	return set
}

// PutInStatus records a set as paired by an earlier pass.
func (w *World) PutInStatus(set *model.MachineSet) {
	w.Pool.Status.MachineSets = append(w.Pool.Status.MachineSets, hivev1.MachineSetStatus{Name: set.Name})
}

// AddAutoscaler adds an autoscaler of the pool owner, or of no pool if that is empty.
func (w *World) AddAutoscaler(name, target, owner string, least, most int32) *model.Autoscaler {
	a := &model.Autoscaler{Meta: model.Meta{Name: name}, Labels: map[string]string{
		model.LabelPool: owner,
	}, Target: target, Min: least, Max: most}
	w.Spoke.Autoscalers[name] = a
	return a
}

// AddMaster adds a Machine of the control plane.
func (w *World) AddMaster(spec model.ProviderSpec) {
	name := fmt.Sprintf("%s-master-%d", Infra, len(w.Spoke.Machines))
	w.Put(&model.Machine{
		Meta: model.Meta{Name: name}, ProviderSpec: spec,
		LabelsAndTaints: model.LabelsAndTaints{MachineLabels: map[string]string{model.LabelType: model.RoleMaster}},
	})
}

// Machine is nil if there is none of that name.
func (w *World) Machine(name string) *model.Machine {
	for _, m := range w.Spoke.Machines {
		if m.Name == name {
			return m
		}
	}
	return nil
}

// Put adds a Machine, or replaces the one of its name.
func (w *World) Put(m *model.Machine) {
	w.Drop(m)
	w.Spoke.Machines = model.SortMachines(append(w.Spoke.Machines, m))
}

// Drop takes a Machine away, and leaves its Node.
func (w *World) Drop(m *model.Machine) {
	w.Spoke.Machines = w.Spoke.Machines.Select(func(other *model.Machine) bool { return other.Name != m.Name })
}

// Launch makes a Machine from a set's template.
func (w *World) Launch(set *model.MachineSet) *model.Machine {
	w.launched++
	m := &model.Machine{
		Meta:            model.Meta{Name: fmt.Sprintf("%s-m%04d", set.Name, w.launched), Created: w.Now},
		LabelsAndTaints: set.LabelsAndTaints, Set: set.Name, Phase: "Provisioning", ProviderSpec: set.ProviderSpec,
	}
	w.Put(m)
	return m
}

// Join gives a Machine a Ready Node of the same name.
func (w *World) Join(m *model.Machine) *model.Node {
	m.Node, m.Phase = m.Name, "Running"
	node := &model.Node{
		Meta:            model.Meta{Name: m.Name, Created: w.Now},
		LabelsAndTaints: model.LabelsAndTaints{NodeLabels: m.NodeLabels, Taints: m.Taints},
		Ready:           true, ReadyChanged: w.Now,
	}
	w.Spoke.Nodes[node.Name] = node
	return node
}

// Populate gives each owned set its ready Machines, and lets an hour pass.
func (w *World) Populate() {
	for _, set := range w.Owned() {
		for range int(set.Replicas) - len(w.Spoke.MachinesOf(set.Name)) {
			w.Join(w.Launch(set))
		}
	}
	w.Now = w.Now.Add(time.Hour)
}

// Remove takes a Machine and its Node away.
func (w *World) Remove(m *model.Machine) {
	w.Drop(m)
	delete(w.Spoke.Nodes, m.Node)
}

// Apply ends a pass in which every write succeeds: it makes the changes, judges the pool and stores its status.
func (w *World) Apply(planned plan.Plan) plan.Plan {
	w.Spoke = w.Spoke.After(planned.Changes)
	if planned.Zones != "" {
		w.Pool.Annotations[annotations.Zones] = planned.Zones
	}
	w.Verdict, w.Memory = health.Judge(planned.Health(w.Scene), w.Memory)
	w.Pool.Status = status.Reached(status.Findings{
		After: w.Scene, Plan: planned, Ownership: planned.Ownership(w.Scene), Health: w.Verdict,
	}, w.Now)
	return planned
}

// Pass applies a plan. It requires that planning left the snapshot as it was, and that the next plan is empty.
func (w *World) Pass(t require.TestingT, makePlan func() plan.Plan) plan.Plan {
	before := w.dump()
	planned := makePlan()
	require.Equal(t, before, w.dump(), "snapshots are shared between pools")
	w.Apply(planned)
	next := makePlan()
	if len(next.Changes) > 0 && !slices.ContainsFunc(next.Changes, doesMoreThanEndRebalancing) {
		w.Apply(next)
		next = makePlan()
	}
	require.Empty(t, next.Changes, "a second pass has more to do")
	return planned
}

// The record of a rebalancing has to outlast the writes that it guards, so it goes one pass later.
func doesMoreThanEndRebalancing(change model.Change) bool {
	edits := change.Edits()
	return len(edits) != 1 || edits[0].Field != "annotations["+annotations.Rebalance+"]" || edits[0].After != ""
}

func (w *World) dump() string {
	machines := order.Map(w.Spoke.Machines, func(m *model.Machine) model.Machine { return *m })
	return fmt.Sprint(values(w.Spoke.Sets), machines, values(w.Spoke.Nodes),
		values(w.Spoke.Autoscalers), w.Pool.Status.OwnedLabels)
}

func values[T any](objects map[string]*T) map[string]T {
	copies := map[string]T{}
	for name, object := range objects {
		copies[name] = *object
	}
	return copies
}

// Condition returns a stored condition as "False/Reason".
func (w *World) Condition(conditionType string) string {
	c := hivev1.FindCondition(w.Pool.Status.Conditions, conditionType)
	return string(c.Status) + "/" + c.Reason
}

// Message returns a stored condition's message.
func (w *World) Message(conditionType string) string {
	return hivev1.FindCondition(w.Pool.Status.Conditions, conditionType).Message
}

func short(name string) string { return strings.TrimPrefix(name, Prefix) }

// Sizes holds replicas by the short name of their set.
type Sizes = map[string]int32

// Sizes returns the replicas of the owned sets.
func (w *World) Sizes() Sizes {
	sizes := Sizes{}
	for _, set := range w.Owned() {
		sizes[short(set.Name)] = set.Replicas
	}
	return sizes
}

// Listed returns the sets in the pool's status.
func (w *World) Listed() []string {
	var names []string
	for _, set := range w.Pool.Status.MachineSets {
		names = append(names, short(set.Name))
	}
	return names
}

// Sets returns the MachineSets that a plan changes with one of the verbs.
func Sets(planned plan.Plan, verbs ...model.Verb) []string {
	var names []string
	for _, verb := range verbs {
		for _, change := range planned.Changes {
			if object := change.Object(); change.Verb == verb && object.Kind() == model.KindMachineSet {
				names = append(names, short(object.Metadata().Name))
			}
		}
	}
	return names
}

// Changes returns a plan's changes in order, each as "Verb Kind name".
func Changes(planned plan.Plan) []string {
	var changes []string
	for _, change := range planned.Changes {
		changes = append(changes,
			fmt.Sprint(change.Verb, " ", change.Object().Kind(), " ", short(change.Object().Metadata().Name)))
	}
	return changes
}

// Reasons returns the distinct reasons of the problems.
func Reasons(problems []*problem.Problem) []problem.Reason {
	var reasons []problem.Reason
	for _, fault := range problems {
		reasons = append(reasons, fault.Reason)
	}
	return order.Distinct(reasons)
}
