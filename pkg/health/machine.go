package health

import (
	"cmp"
	"fmt"
	"strings"
	"time"

	"poolkeeper.io/poolkeeper/pkg/annotations"
	"poolkeeper.io/poolkeeper/pkg/model"
	"poolkeeper.io/poolkeeper/pkg/util/order"
	"poolkeeper.io/poolkeeper/pkg/util/phrase"
)

// Describe says why a Machine is not ready. It is empty for one that is.
func Describe(spoke model.Snapshot, machine *model.Machine) string {
	if machine.Deleting {
		return describeDrain(machine)
	}
	_, detail := diagnose(spoke, machine)
	return detail
}

// diagnose returns the trouble that a Machine is in, if any, with its start if the spoke records one.
func diagnose(spoke model.Snapshot, m *model.Machine) (t trouble, detail string) {
	switch node := spoke.Nodes[m.Node]; {
	case spoke.IsReady(m):
		return trouble{}, ""
	case m.InstanceFault != "" && m.ErrorMessage == "" && (node == nil || !node.Ready):
		return trouble{MachineFailed, m.FailedAt}, "its instance is in the state " + m.InstanceFault
	case m.Failed():
		return trouble{MachineFailed, m.FailedAt}, join(cmp.Or(m.ErrorReason, m.Phase), m.ErrorMessage)
	case m.Node == "":
		return trouble{MachineStuck, m.Created}, join(cmp.Or(m.Phase, "Pending"), m.LaunchError)
	case node == nil:
		return trouble{reason: NodeNotReady}, "Node " + m.Node + " is gone"
	case !node.Ready:
		return trouble{NodeNotReady, node.ReadyChanged}, "Node " + m.Node + " is not Ready"
	default:
		t.reason = NodeGated
		var keys []string
		for _, gate := range node.Gates() {
			keys = append(keys, gate.Key)
			if gate.TimeAdded != nil {
				t.since = order.Earliest(t.since, gate.TimeAdded.Time)
			}
		}
		return t, "Node " + m.Node + " has the taint " + phrase.List(keys)
	}
}

func join(state, message string) string { return strings.TrimSuffix(state+": "+message, ": ") }

// examine counts one Machine as ready, waiting or overdue.
func (j *judge) examine(machine *model.Machine, before Memory) {
	t, detail := diagnose(j.Spoke, machine)
	earlier, wasInTrouble := before.troubles[machine.Name]
	if t.reason == "" {
		j.ready++
		j.memory.lastJoin = order.Latest(j.memory.lastJoin, j.Spoke.Nodes[machine.Node].ReadyChanged)
		if wasInTrouble {
			j.memory.lastJoin = order.Latest(j.memory.lastJoin, j.Now)
		}
		return
	}

	toleration := min(j.Grace, longestToleration)
	t.since = order.Earliest(t.since, j.Now)
	switch {
	case earlier.reason == t.reason:
		t.since = order.Earliest(t.since, earlier.since)
	case before.standing == t.reason:
		t.since = order.Earliest(t.since, j.Now.Add(-toleration))
	}
	j.memory.troubles[machine.Name] = t
	if machine.Node == "" && machine.LaunchFault.IsOfType() {
		j.launchHint = "The cloud cannot supply this type there: annotate the pool " + annotations.FallbackTypes +
			"=TYPE,TYPE to try others, or " + annotations.AvoidZones + "=ZONE to use its other zones."
	}

	var deadline time.Time
	switch endOfGrace := machine.Created.Add(j.Grace); {
	case t.reason == MachineFailed && (machine.ErrorReason != "" || machine.InstanceFault != ""):
	case t.reason == MachineFailed:
		deadline = t.since.Add(toleration)
	case t.reason == MachineStuck:
		deadline = endOfGrace
	default:
		deadline = order.Latest(endOfGrace, t.since.Add(toleration))
	}
	if j.due(deadline) {
		j.overdue[t.reason] = append(j.overdue[t.reason], mention(machine, detail))
	} else {
		j.waiting = append(j.waiting, mention(machine, detail))
	}
}

func mention(m *model.Machine, detail string) string {
	return phrase.Clip(fmt.Sprintf("%s (%s)", m.Name, detail), 450)
}
