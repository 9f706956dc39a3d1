package gate

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	readiness "poolkeeper.io/poolkeeper/pkg/apis/readiness/v1alpha1"
)

// The most JSON that each list in a status may take. The API server's managedFields repeat the lists at a
// little more than their own size, and the whole must stay under etcd's default limit of 1.5 MiB.
const (
	appliedBytes     = 256 << 10
	evaluationsBytes = 256 << 10
	failuresBytes    = 64 << 10
)

// EvaluationError is the reason of every failure in a status.
const EvaluationError = "EvaluationError"

// Report builds the rule's status afresh from the Nodes that exist. failures holds, by Node name, why a write
// for this rule failed. An entry that says what the stored one does keeps its time, so that it needs no write.
func (r *Rule) Report(nodes []corev1.Node, failures map[string]string, now time.Time) readiness.RuleStatus {
	stamp := metav1.NewTime(now).Rfc3339Copy()
	status := readiness.RuleStatus{ObservedGeneration: r.Generation, FailedNodes: r.failures(failures, stamp)}
	if r.Spec.DryRun && r.Fault == nil {
		status.DryRunResults = r.dryRun(nodes)
		return status
	}
	applied := r.applied(nodes, failures)
	status.AppliedNodes = fill(applied, appliedBytes, func(node *corev1.Node) string { return node.Name })
	status.NodeEvaluations = r.evaluations(applied, stamp)
	return status
}

// applied lists the selected Nodes that have not failed: first the held ones, each part by name.
func (r *Rule) applied(nodes []corev1.Node, failures map[string]string) []*corev1.Node {
	var held, released []*corev1.Node
	for i := range nodes {
		node := &nodes[i]
		switch _, failed := failures[node.Name]; {
		case failed || !r.Selects(node):
		case r.Taint().isOn(node):
			held = append(held, node)
		default:
			released = append(released, node)
		}
	}
	byName := func(a, b *corev1.Node) int { return cmp.Compare(a.Name, b.Name) }
	slices.SortFunc(held, byName)
	slices.SortFunc(released, byName)
	return append(held, released...)
}

func (r *Rule) evaluations(nodes []*corev1.Node, now metav1.Time) []readiness.NodeEvaluation {
	stored := map[string]readiness.NodeEvaluation{}
	for _, entry := range r.Status.NodeEvaluations {
		stored[entry.NodeName] = entry
	}
	return fill(nodes, evaluationsBytes, func(node *corev1.Node) readiness.NodeEvaluation {
		entry := readiness.NodeEvaluation{
			NodeName: node.Name, ConditionResults: r.results(node), TaintStatus: readiness.TaintAbsent,
			LastEvaluationTime: now,
		}
		if r.Taint().isOn(node) {
			entry.TaintStatus = readiness.TaintPresent
		}
		if old := stored[node.Name]; old.TaintStatus == entry.TaintStatus &&
			slices.EqualFunc(old.ConditionResults, entry.ConditionResults, sameResult) {
			return old
		}
		return entry
	})
}

// sameResult overlooks defaultStatus, which CRDs older than that field drop from every write.
func sameResult(a, b readiness.ConditionResult) bool {
	return a.Type == b.Type && a.CurrentStatus == b.CurrentStatus && a.RequiredStatus == b.RequiredStatus
}

func (r *Rule) failures(messages map[string]string, now metav1.Time) []readiness.NodeFailure {
	stored := map[string]readiness.NodeFailure{}
	for _, entry := range r.Status.FailedNodes {
		stored[entry.NodeName] = entry
	}
	return fill(slices.Sorted(maps.Keys(messages)), failuresBytes, func(node string) readiness.NodeFailure {
		message := fmt.Sprintf("%.1024s", messages[node])
		if old, found := stored[node]; found && old.Message == message {
			return old
		}
		return readiness.NodeFailure{NodeName: node, Reason: EvaluationError, Message: message, LastEvaluationTime: now}
	})
}

// fill makes an entry of each source in turn, until the list is as long or as large as it may be.
func fill[Source, Entry any](sources []Source, budget int, entryOf func(Source) Entry) []Entry {
	var entries []Entry
	for _, source := range sources[:min(len(sources), readiness.MaxListedNodes)] {
		entry := entryOf(source)
		encoded, err := json.Marshal(entry)
		if budget -= len(encoded) + len(","); err != nil || budget < 0 {
			break
		}
		entries = append(entries, entry)
	}
	return entries
}
