// Package health judges whether a pool is Ready. It is pure: the time and what was seen earlier come in as values,
// and the next deadline goes out as one.
package health

import (
	"cmp"
	"fmt"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"

	hivev1 "poolkeeper.io/poolkeeper/pkg/apis/hive/v1"
	"poolkeeper.io/poolkeeper/pkg/model"
	"poolkeeper.io/poolkeeper/pkg/util/order"
	"poolkeeper.io/poolkeeper/pkg/util/phrase"
)

// The reasons of Ready.
const (
	ScaledToZero  = "ScaledToZero"
	MachineFailed = "MachineFailed"
	MachineStuck  = "MachineStuck"
	NodeNotReady  = "NodeNotReady"
	NodeGated     = "NodeGated"
	NoProgress    = "NoProgress"
	NoReadyNodes  = "NoReadyNodes"
	NodesJoining  = "NodesJoining"
	NodesReady    = "NodesReady"
)

// The reasons of Progressing.
const (
	DrainBlocked    = "DrainBlocked"
	Rebalancing     = "Rebalancing"
	DoNotDisrupt    = "DoNotDisrupt"
	MachinesJoining = "MachinesJoining"
	RollingOut      = "RollingOut"
	RolloutHalted   = "RolloutHalted"
	Steady          = "Steady"
)

const (
	// longestToleration is how long a Node may be not ready, as in a reboot, unless grace is shorter.
	longestToleration = 5 * time.Minute
	// watchLag covers the moment in which one watch shows a Machine gone and another has yet to show its successor
	// ready.
	watchLag = 3 * time.Second
)

// Input is a pool at one moment.
type Input struct {
	Now   time.Time
	Grace time.Duration

	Spoke model.Snapshot
	// Sets are those whose Machines count, and Wanted is how many should be ready.
	Sets    []*model.MachineSet
	Wanted  int
	Rollout Rollout
	// Rebalancing says which sets wait to shrink, if any do.
	Rebalancing string
	// Draining holds the pool's Machines that are being deleted.
	Draining []*model.Machine

	// Reported is where the first verdict after a restart carries on.
	Reported model.Reported
}

// Rollout is what there is to say of a pool's outdated Machines.
type Rollout struct {
	// RollingOut is true while they are being replaced, and Progress says how many are done.
	RollingOut bool
	Progress   string
	// Stall is the reason of Progressing while no step may begin, and Stalled its message.
	Stall, Stalled string
}

// Verdict is the Ready and Progressing conditions, without their times.
type Verdict struct {
	Ready, Progressing hivev1.Condition
	// ReadyMachines is the count behind Ready.
	ReadyMachines int
	// ScalingFromZero is true from when the pool wanted no Machines until its first is ready.
	ScalingFromZero bool
	// Expires is when the verdict may change with no event at all, or zero.
	Expires time.Time
}

// judge works out one Verdict.
type judge struct {
	Input

	memory  Memory
	ready   int
	waiting []string
	// overdue holds a phrase for each Machine that is in trouble for too long, by reason.
	overdue map[string][]string
	expires time.Time
	// launchHint is the remedy for a Machine that the cloud has no room for, if there is one.
	launchHint string
}

// Judge returns the verdict, and the Memory to pass in next time.
func Judge(in Input, before Memory) (Verdict, Memory) {
	if !before.started {
		before = restore(in.Reported)
	}
	j := &judge{Input: in, memory: before, overdue: map[string][]string{}}
	j.memory.started, j.memory.standing, j.memory.troubles = true, "", map[string]trouble{} // These are gathered anew.
	for _, set := range in.Sets {
		for _, machine := range in.Spoke.MachinesOf(set.Name) {
			j.examine(machine, before)
		}
		j.ready += int(in.Spoke.CountReady(in.Spoke.ReleasedFrom(set)...))
	}
	j.trackPool()
	verdict := Verdict{Ready: j.readiness(), Progressing: j.progress(), ReadyMachines: j.ready,
		ScalingFromZero: j.memory.fromZero && j.short()}
	verdict.Expires, j.memory.lastReason = j.expires, verdict.Ready.Reason
	return verdict, j.memory
}

// due tells whether a deadline has come, and else notes it.
func (j *judge) due(deadline time.Time) bool {
	if !j.Now.Before(deadline) {
		return true
	}
	j.expires = order.Earliest(j.expires, deadline)
	return false
}

func (j *judge) short() bool { return j.ready < j.Wanted }

func (j *judge) trackPool() {
	m := &j.memory
	m.shortSince = cmp.Or(m.shortSince, j.Now)
	if !j.short() {
		m.shortSince = time.Time{}
	}
	m.fromZero = j.ready == 0 && (m.fromZero || m.lastReason == ScaledToZero)
	switch {
	case j.ready > 0:
		m.noneReadySince = time.Time{}
	case m.noneReadySince.IsZero() && m.hadReady:
		m.noneReadySince = j.Now
	}
	m.hadReady = j.ready > 0
}

func (j *judge) count() string { return fmt.Sprintf("%d of %d Machines are ready.", j.ready, j.Wanted) }

func condition(of string, status corev1.ConditionStatus, reason string, sentences ...string) hivev1.Condition {
	message := strings.TrimSpace(strings.Join(sentences, " "))
	return hivev1.Condition{Type: of, Status: status, Reason: reason, Message: message}
}

// readiness gives the first verdict that fits.
func (j *judge) readiness() hivev1.Condition {
	if j.Wanted == 0 {
		return condition(model.Ready, corev1.ConditionTrue, ScaledToZero, "The pool wants no machines.")
	}
	const deleteMachine = "`oc -n " + model.Namespace + " delete machines.machine.openshift.io NAME` on the cluster."
	for _, each := range []struct{ reason, lead, remedy string }{
		{MachineFailed, "Failed",
			"Remove the cause and delete each failed Machine, which its set does not replace: " + deleteMachine},
		{MachineStuck, "Still without a Node after " + j.Grace.String(),
			"Look for pending CSRs with `oc get csr` on the cluster, " +
				"and check the instance's console output and its route to the API server."},
		{NodeNotReady, "Without a ready Node",
			"Repair the Node, or have its Machine replaced: " + deleteMachine},
		{NodeGated, "Held by a readiness gate", "Compare the Node's conditions with those that " +
			"the NodeReadinessRule asks for: `oc describe node NAME` on the cluster."},
	} {
		if machines := j.overdue[each.reason]; len(machines) > 0 {
			return condition(model.Ready, corev1.ConditionFalse, each.reason, name(each.lead, machines),
				each.remedy, j.launchHint)
		}
	}
	waiting := strings.TrimSpace(name("Not ready yet", j.waiting) + " " + j.launchHint)
	switch m := j.memory; {
	case j.short() && j.due(order.Latest(m.shortSince, m.lastJoin).Add(j.Grace)):
		return condition(model.Ready, corev1.ConditionFalse, NoProgress, j.count(),
			fmt.Sprintf("None has become ready for %s.", j.Grace), waiting,
			"Check the pool's other conditions, "+
				"and whether a MachineHealthCheck replaces Machines before they can join.")
	case j.ready == 0 && !m.fromZero && j.due(m.noneReadySince.Add(watchLag)):
		return condition(model.Ready, corev1.ConditionFalse, NoReadyNodes, j.count(), waiting,
			"If the pool is not new, check its Nodes.")
	case j.short():
		return condition(model.Ready, corev1.ConditionTrue, NodesJoining, j.count(), waiting)
	default:
		return condition(model.Ready, corev1.ConditionTrue, NodesReady,
			"The pool has the "+phrase.Count(j.Wanted, "ready Machine")+" that it wants.")
	}
}

// name lists the first few Machines in one sentence.
func name(lead string, machines []string) string {
	const shown = 3
	if len(machines) == 0 {
		return ""
	}
	list := strings.Join(machines[:min(shown, len(machines))], "; ")
	if more := len(machines) - shown; more > 0 {
		list += fmt.Sprintf("; and %d more", more)
	}
	return lead + ": " + list + "."
}
