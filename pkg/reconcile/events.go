package reconcile

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/go-logr/logr"
	corev1 "k8s.io/api/core/v1"

	"poolkeeper.io/poolkeeper/pkg/annotations"
	hivev1 "poolkeeper.io/poolkeeper/pkg/apis/hive/v1"
	"poolkeeper.io/poolkeeper/pkg/model"
	"poolkeeper.io/poolkeeper/pkg/problem"
	"poolkeeper.io/poolkeeper/pkg/util/order"
	"poolkeeper.io/poolkeeper/pkg/util/outbox"
	"poolkeeper.io/poolkeeper/pkg/util/phrase"
)

// Event is a Kubernetes event on a pool.
type Event struct {
	Type, Reason, Note string
}

// announceChanges logs each change, and tells of them in as few events as hold them all.
func (r *Runner) announceChanges(ctx context.Context, pool *hivev1.MachinePool, changes []model.Change) {
	var events []Event
	for _, change := range changes {
		note := phrase.Clip(change.String(), outbox.MaxNoteBytes)
		logr.FromContextOrDiscard(ctx).Info("Changed the spoke", "change", note)

		reason := strings.TrimSuffix(string(change.Verb), "e") + "ed"
		i := slices.IndexFunc(events,
			func(e Event) bool { return e.Reason == reason && len(e.Note)+len(note) < outbox.MaxNoteBytes })
		if i < 0 {
			events = append(events, Event{Type: corev1.EventTypeNormal, Reason: reason, Note: note})
		} else {
			events[i].Note += " " + note
		}
	}
	for _, event := range events {
		r.Hub.Announce(pool, event)
	}
}

// announceProblems tells of the problems that are new, in one event for each reason.
func (r *Runner) announceProblems(
	ctx context.Context, m *Memory, pool *hivev1.MachinePool, problems []*problem.Problem,
) {
	current := map[problem.Problem]bool{}
	var reasons []problem.Reason
	messages, remedies := map[problem.Reason][]string{}, map[problem.Reason]string{}
	for _, fault := range problems {
		stored := slices.ContainsFunc(pool.Status.Conditions,
			func(c hivev1.Condition) bool { return strings.Contains(c.Message, fault.Message) })
		if !stored && !m.announced[*fault] && !current[*fault] {
			reasons = append(reasons, fault.Reason)
			messages[fault.Reason], remedies[fault.Reason] = append(messages[fault.Reason], fault.Message), fault.Remedy
		}
		current[*fault] = true
	}
	m.announced = current
	for _, reason := range order.Distinct(reasons) {
		note := phrase.Clip(strings.Join(append(messages[reason], remedies[reason]), " "), outbox.MaxNoteBytes)
		logr.FromContextOrDiscard(ctx).Info("Found a problem", "reason", reason, "message", note)
		r.Hub.Announce(pool, Event{Type: corev1.EventTypeWarning, Reason: string(reason), Note: note})
	}
}

// announceReady follows a status write, so that each change of Ready's status is told once, also over a restart.
func (r *Runner) announceReady(ctx context.Context, pool *hivev1.MachinePool, before hivev1.MachinePoolStatus) {
	was := cmp.Or(model.ReportedIn(before).Ready, corev1.ConditionUnknown)
	ready := hivev1.FindCondition(pool.Status.Conditions, model.Ready)
	if ready.Status == was {
		return
	}
	logr.FromContextOrDiscard(ctx).Info("Ready changed", "from", was, "to", ready.Status, "reason", ready.Reason,
		"message", ready.Message)
	event := Event{
		Type: corev1.EventTypeWarning, Reason: ready.Reason,
		Note: phrase.Clip(fmt.Sprintf("Ready changed from %s to %s. %s", was, ready.Status, ready.Message),
			outbox.MaxNoteBytes),
	}
	if ready.Status == corev1.ConditionTrue {
		event.Type = corev1.EventTypeNormal
	}
	r.Hub.Announce(pool, event)
}

// withLogFields adds the fields that a cluster asks for. They go under one key, so that none can pose as one of ours.
func withLogFields(ctx context.Context, cluster *hivev1.ClusterDeployment) context.Context {
	var fields map[string]string
	if cluster == nil || json.Unmarshal([]byte(cluster.Annotations[annotations.LogFields]), &fields) != nil {
		return ctx
	}
	return logr.NewContext(ctx, logr.FromContextOrDiscard(ctx).WithValues("fields", fields))
}
