package view

import (
	"cmp"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"

	hivev1 "poolkeeper.io/poolkeeper/pkg/apis/hive/v1"
	"poolkeeper.io/poolkeeper/pkg/health"
	"poolkeeper.io/poolkeeper/pkg/model"
	"poolkeeper.io/poolkeeper/pkg/plan"
	"poolkeeper.io/poolkeeper/pkg/problem"
	"poolkeeper.io/poolkeeper/pkg/util/order"
)

// Spoke is what the pool's cluster adds, or the problem that kept it from being read.
type Spoke struct {
	// Problem says why the spoke was not read.
	Problem *Problem `json:"problem,omitempty"`
	// Ready is the condition as the cluster bears it out now.
	Ready            *Condition `json:"ready,omitempty"`
	MachinesNotReady []Machine  `json:"machinesNotReady"`
	// MachinesReleased are out of their sets, and go once their replacements are ready.
	MachinesReleased []Machine `json:"machinesReleased,omitempty"`
}

// Machine is one that is worth a look.
type Machine struct {
	Name    string    `json:"name"`
	Set     string    `json:"set"`
	Created time.Time `json:"created,omitzero"`
	Why     string    `json:"why"`
}

func machineOf(m *model.Machine, why string) Machine {
	set := m.Set
	if set == "" && m.Released != nil {
		set = m.Released.Set
	}
	return Machine{Name: m.Name, Set: set, Created: m.Created.UTC(), Why: why}
}

// Count is of Machines, as the Ready condition counts them.
type Count struct {
	Ready  int `json:"ready"`
	Wanted int `json:"wanted"`
}

// WithoutSpoke adds why the pool's cluster could not be read.
func (s PoolStatus) WithoutSpoke(obstacle *problem.Problem) PoolStatus {
	s.Spoke = &Spoke{Problem: new(problemOf(obstacle)), MachinesNotReady: []Machine{}}
	return s
}

// WithSpoke puts the sets as they are now in place of those in the stored status, and adds what the Machines show.
func (s PoolStatus) WithSpoke(scene model.Scene, planned plan.Plan) PoolStatus {
	stored := s.Sets
	s.Spoke, s.Replicas, s.ReadyReplicas = &Spoke{MachinesNotReady: []Machine{}}, 0, 0
	s.Sets = order.Map(scene.Owned(), func(set *model.MachineSet) SetStatus {
		status := SetStatus{Name: set.Name}
		if i := slices.IndexFunc(stored, func(other SetStatus) bool { return other.Name == set.Name }); i >= 0 {
			status = stored[i]
		}
		if i := slices.IndexFunc(planned.Sets, func(other plan.Set) bool { return other.Name == set.Name }); i >= 0 {
			status.Site, status.Role = siteOf(planned.Sets[i].Site), planned.Sets[i].Role
			status.Machines = countSet(scene.Spoke, planned.Sets[i])
		}
		if label := set.Labels[model.LabelSubnet]; status.Subnet == "" && label != "" {
			status.Subnet, status.FoundBy = label, "label"
		}
		status.Replicas, status.ReadyReplicas = set.Replicas, 0
		for _, machine := range scene.Spoke.MachinesOf(set.Name) {
			if why := health.Describe(scene.Spoke, machine); why != "" {
				s.Spoke.MachinesNotReady = append(s.Spoke.MachinesNotReady, machineOf(machine, why))
			} else {
				status.ReadyReplicas++
			}
		}
		for _, machine := range scene.Spoke.ReleasedFrom(set) {
			s.Spoke.MachinesReleased = append(s.Spoke.MachinesReleased,
				machineOf(machine, cmp.Or(health.Describe(scene.Spoke, machine), "ready")))
		}
		s.Replicas, s.ReadyReplicas = s.Replicas+status.Replicas, s.ReadyReplicas+status.ReadyReplicas
		return status
	})
	for _, machine := range scene.Draining() {
		s.Spoke.MachinesNotReady = append(s.Spoke.MachinesNotReady,
			machineOf(machine, health.Describe(scene.Spoke, machine)))
	}

	verdict, agrees := judge(scene, planned)
	s.Machines, s.Stale = &Count{Ready: verdict.ReadyMachines, Wanted: planned.Wanted(scene)}, !agrees
	s.Spoke.Ready = new(conditionOf(verdict.Ready))
	return s
}

// countSet returns nil for a set whose Machines do not count.
func countSet(spoke model.Snapshot, planned plan.Set) *Count {
	members := plan.Plan{Sets: []plan.Set{planned}}.Members(spoke)
	if len(members) == 0 {
		return nil
	}
	verdict, _ := health.Judge(health.Input{Spoke: spoke, Sets: members}, health.Memory{})
	return &Count{Ready: verdict.ReadyMachines, Wanted: int(max(0, members[0].Size()-planned.Surplus))}
}

// judge returns the verdict that a controller would give if it started now, and whether the stored Ready, if any,
// agrees. A stored False may rest on a shorter grace than the scene's, since the controller's flags cannot be seen.
func judge(scene model.Scene, planned plan.Plan) (verdict health.Verdict, agrees bool) {
	stored := hivev1.FindCondition(scene.Pool.Status.Conditions, model.Ready)
	matches := func(v health.Verdict) bool { return v.Ready.Status == stored.Status && v.Ready.Reason == stored.Reason }
	verdict, _ = health.Judge(planned.Health(scene), health.Memory{})
	for stored.Status == corev1.ConditionFalse && !matches(verdict) && scene.RegistrationGrace > time.Second {
		scene.RegistrationGrace /= 2
		if stricter, _ := health.Judge(planned.Health(scene), health.Memory{}); matches(stricter) {
			verdict = stricter
		}
	}
	return verdict, stored.Status == "" || matches(verdict)
}
