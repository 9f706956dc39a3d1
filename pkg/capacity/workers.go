package capacity

import (
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	readiness "poolkeeper.io/poolkeeper/pkg/apis/readiness/v1alpha1"
	"poolkeeper.io/poolkeeper/pkg/model"
)

// TakesLastWorker tells whether changes may leave a cluster that has workers without any.
func TakesLastWorker(spoke model.Snapshot, changes []model.Change) bool {
	// Those that are about to go count too: the change at hand may be what makes their loss the last.
	works := func(m *model.Machine) bool { return isWorker(spoke, m) }
	return slices.ContainsFunc(changes, model.Change.MayTakeWorkers) && !keepsWorker(spoke.After(changes)) &&
		len(spoke.Machines.Select(works)) > 0 && !hasWorkerWithoutMachine(spoke)
}

// hasWorkerWithoutMachine looks for a Node that no pool can take.
// Any might be that of a Machine which cannot be decoded.
func hasWorkerWithoutMachine(spoke model.Snapshot) bool {
	if slices.ContainsFunc(spoke.Undecodable, func(u model.Undecodable) bool { return u.Kind == model.KindMachine }) {
		return false
	}
	linked := map[string]bool{}
	for _, m := range spoke.Machines {
		// A Node shows a moment before its Machine names it, and often has that one's name.
		linked[m.Node], linked[m.Name] = true, true
	}
	for name, node := range spoke.Nodes {
		if !linked[name] && !node.HadMachine && takesOrdinaryPods(node) {
			return true
		}
	}
	return false
}

// keepsWorker tells whether a worker is left once every set has come down to its replicas, at the worst choice.
func keepsWorker(spoke model.Snapshot) bool {
	type count struct{ machines, workers, firstToGo int32 }
	counts := map[string]count{}
	for _, m := range spoke.Machines {
		if m.Deleting {
			continue
		}
		c := counts[m.Set]
		c.machines++
		if isWorker(spoke, m) {
			c.workers++
		} else if m.Marked || m.MarkedByOther || m.ErrorReason != "" {
			c.firstToGo++
		}
		counts[m.Set] = c
	}
	for name, c := range counts {
		switch set := spoke.Sets[name]; {
		case name == "" && c.workers > 0:
			return true
		case set != nil && !set.Deleting && c.workers > max(0, c.machines-set.Replicas-c.firstToGo):
			return true
		}
	}
	return false
}

// isWorker counts a Machine's own taints too, since the spoke copies them to its Node. Those of a gate are lifted.
func isWorker(spoke model.Snapshot, m *model.Machine) bool {
	repels := func(t corev1.Taint) bool { return model.Repels(t) && !strings.HasPrefix(t.Key, readiness.TaintPrefix) }
	return !m.Deleting && spoke.IsReady(m) && takesOrdinaryPods(spoke.Nodes[m.Node]) &&
		!slices.ContainsFunc(m.Taints, repels) && !strings.EqualFold(m.MachineLabels[model.LabelOS], "windows")
}

// takesOrdinaryPods goes by taints and not by roles, so the control plane of a compact cluster counts.
func takesOrdinaryPods(node *model.Node) bool {
	return node.Ready && !node.Cordoned && !node.Deleting && !node.Terminating &&
		node.NodeLabels[corev1.LabelOSStable] != "windows" && !slices.ContainsFunc(node.Taints, model.Repels)
}
