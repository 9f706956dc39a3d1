package view

import (
	"cmp"
	"slices"
	"strings"

	"poolkeeper.io/poolkeeper/pkg/annotations"
	"poolkeeper.io/poolkeeper/pkg/model"
	"poolkeeper.io/poolkeeper/pkg/problem"
	"poolkeeper.io/poolkeeper/pkg/util/phrase"
)

// Controller is who gets the pools.
type Controller string

// The directions of a handover.
const (
	Poolkeeper Controller = "poolkeeper"
	Hive       Controller = "hive"
)

// Verdict is the worst that a handover holds.
type Verdict string

// The verdicts, which have the exit codes 0, 1 and 2.
const (
	VerdictLabelsOnly Verdict = "LabelsOnly"
	VerdictChanges    Verdict = "Changes"
	VerdictProblems   Verdict = "Problems"
)

// The states of Hive's controller.
const (
	HiveStopped    = "Stopped"
	HiveNotStopped = "NotStopped"
	HiveUnknown    = "Unknown"
)

// HiveState says whether Hive's controller has been stopped for good, and else why not.
type HiveState struct {
	// State is Stopped, NotStopped or Unknown.
	State   string `json:"state"`
	Message string `json:"message,omitempty"`
}

// Handover is the output of `poolkeeper handover`.
type Handover struct {
	FormatVersion int        `json:"formatVersion"`
	To            Controller `json:"to"`
	Verdict       Verdict    `json:"verdict"`
	// Summary counts each pool once: one with changes and problems counts under problems.
	Summary HandoverSummary `json:"summary"`
	// Pools leaves out those of which there is nothing to say.
	Pools []HandoverPool `json:"pools"`
	// Unchecked has the clusters that were not read.
	Unchecked []UncheckedCluster `json:"unchecked"`
	Hive      HiveState          `json:"hive"`
	NextStep  string             `json:"nextStep"`
}

// HandoverSummary counts each pool in one of its last four fields.
type HandoverSummary struct {
	Clusters     int `json:"clusters"`
	Pools        int `json:"pools"`
	LabelsOnly   int `json:"labelsOnly"`
	WithChanges  int `json:"withChanges"`
	WithProblems int `json:"withProblems"`
	Unchecked    int `json:"unchecked"`
}

// HandoverPool is a pool's plan without poolkeeper's own labels and annotations.
type HandoverPool struct {
	Identity

	// Changes leaves out the updates to poolkeeper's own labels and annotations.
	Changes []Change `json:"changes"`
	// Later says what changes only in a later pass.
	Later    string    `json:"later,omitempty"`
	Problems []Problem `json:"problems"`
	Warnings []Problem `json:"warnings"`
}

func (p HandoverPool) changes() bool { return len(p.Changes) > 0 || p.Later != "" }

// UncheckedCluster is one whose spoke was not read. That is a problem unless the cluster is Inactive.
type UncheckedCluster struct {
	Namespace string `json:"namespace"`
	Name      string `json:"name"`
	Pools     int    `json:"pools"`
	// Inactive is true if that is no problem, as for a cluster that hibernates.
	Inactive bool `json:"inactive"`
	Problem
}

// NewHandover sums up the plan of the controller that is to get the pools.
// Partial is true if that covers only some clusters.
func NewHandover(to Controller, planned Plan, hive HiveState, partial bool) Handover {
	h := Handover{
		FormatVersion: formatVersion, To: to, Hive: hive, Pools: []HandoverPool{}, Unchecked: []UncheckedCluster{},
	}
	clusters := map[[2]string]bool{}
	for _, p := range planned.Pools {
		clusters[[2]string{p.Namespace, p.Cluster}] = true
		if cluster, ok := uncheckedCluster(p); ok {
			h.addUnchecked(cluster)
		} else {
			h.add(HandoverPool{Identity: p.Identity, Changes: realChanges(p.Changes), Later: later(p),
				Problems: p.Problems, Warnings: p.Warnings})
		}
	}
	h.Summary.Clusters, h.Summary.Pools = len(clusters), len(planned.Pools)
	switch {
	case h.Summary.WithProblems > 0, slices.ContainsFunc(h.Unchecked,
		func(c UncheckedCluster) bool { return !c.Inactive }):
		h.Verdict = VerdictProblems
	case h.Summary.WithChanges > 0:
		h.Verdict = VerdictChanges
	default:
		h.Verdict = VerdictLabelsOnly
	}
	h.NextStep = h.nextStep(partial)
	return h
}

func (h *Handover) add(p HandoverPool) {
	switch {
	case len(p.Problems) > 0:
		h.Summary.WithProblems++
	case p.changes():
		h.Summary.WithChanges++
	default:
		h.Summary.LabelsOnly++
	}
	if p.changes() || len(p.Problems)+len(p.Warnings) > 0 {
		h.Pools = append(h.Pools, p)
	}
}

func (h *Handover) addUnchecked(cluster UncheckedCluster) {
	h.Summary.Unchecked++
	i := slices.IndexFunc(h.Unchecked,
		func(c UncheckedCluster) bool { return c.Namespace == cluster.Namespace && c.Name == cluster.Name })
	if i < 0 {
		i, h.Unchecked = len(h.Unchecked), append(h.Unchecked, cluster)
	}
	h.Unchecked[i].Pools++
}

// uncheckedCluster is false unless the pool's plan stopped short of its spoke because of its cluster.
func uncheckedCluster(p PoolPlan) (UncheckedCluster, bool) {
	if len(p.Problems) != 1 {
		return UncheckedCluster{}, false
	}
	fault := p.Problems[0]
	cluster := UncheckedCluster{
		Namespace: p.Namespace, Name: p.Cluster, Inactive: isInactive(fault.Reason), Problem: fault,
	}
	unreached := []problem.Reason{problem.ClusterUnreachable, problem.InvalidKubeconfig, problem.SecretUnreadable,
		problem.WrongCluster, problem.ClusterTooLarge}
	return cluster, cluster.Inactive || slices.Contains(unreached, fault.Reason)
}

// realChanges drops the edits by which poolkeeper only keeps its records on a set,
// and the updates that consist of them.
func realChanges(changes []Change) []Change {
	kept := []Change{}
	for _, change := range changes {
		if change.Action == model.Update && change.Kind == model.KindMachineSet && len(change.Edits) > 0 {
			change.Edits = slices.DeleteFunc(slices.Clone(change.Edits), isOwnRecord)
			if len(change.Edits) == 0 {
				continue
			}
		}
		kept = append(kept, change)
	}
	return kept
}

func isOwnRecord(edit Edit) bool {
	return edit.Field == "labels["+model.LabelSubnet+"]" || edit.Field == "labels["+model.LabelManaged+"]" ||
		strings.HasPrefix(edit.Field, "annotations["+annotations.Prefix)
}

func later(p PoolPlan) string {
	var replaced string
	if p.Machines.Replaced > 0 {
		replaced = "In the end, poolkeeper replaces " + phrase.Count(p.Machines.Replaced, "Machine") + "."
	}
	return cmp.Or(p.Waits, replaced)
}
