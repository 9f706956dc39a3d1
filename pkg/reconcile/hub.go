package reconcile

import (
	"context"
	"encoding/json"
	"errors"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/go-logr/logr"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"

	"poolkeeper.io/poolkeeper/pkg/annotations"
	hivev1 "poolkeeper.io/poolkeeper/pkg/apis/hive/v1"
	"poolkeeper.io/poolkeeper/pkg/model"
	"poolkeeper.io/poolkeeper/pkg/plan"
	"poolkeeper.io/poolkeeper/pkg/problem"
	"poolkeeper.io/poolkeeper/pkg/util/order"
	"poolkeeper.io/poolkeeper/pkg/util/outbox"
	"poolkeeper.io/poolkeeper/pkg/util/phrase"
)

const hubTimeout = 30 * time.Second

// Hub is where a pass writes about its pool.
type Hub interface {
	// PatchMetadata and PatchStatus send the difference, provided that the pool is still
	// at the version before, and give after its new version.
	PatchMetadata(ctx context.Context, before, after *hivev1.MachinePool) error
	PatchStatus(ctx context.Context, before, after *hivev1.MachinePool) error
	// Announce must not block.
	Announce(*hivev1.MachinePool, Event)
}

// Event is a Kubernetes event on a pool.
type Event struct {
	Type, Reason, Note string
}

func hasFinalizer(p *hivev1.MachinePool) bool { return controllerutil.ContainsFinalizer(p, Finalizer) }

// isFinalized tells whether a pool is on its way out, with nothing left to do on its spoke.
func isFinalized(p *hivev1.MachinePool, checked prechecked) bool {
	return p.DeletionTimestamp != nil && (checked.finalizer == removeFinalizer || !hasFinalizer(p))
}

// updateFinalizer reports a refusal in the status, which Hive's webhook does not cover.
func (p *pass) updateFinalizer(ctx context.Context, action finalizerAction) error {
	after := *p.pool
	after.Finalizers = slices.Clone(after.Finalizers)
	switch {
	case action == removeFinalizer && hasFinalizer(p.pool):
		controllerutil.RemoveFinalizer(&after, Finalizer)
	case action == addFinalizer && !hasFinalizer(p.pool) && after.DeletionTimestamp == nil:
		controllerutil.AddFinalizer(&after, Finalizer)
	default:
		return nil
	}
	err := p.patch(ctx, p.Hub.PatchMetadata, &after)
	if err == nil || isOvertaken(err) || ctx.Err() != nil {
		return err
	}
	return errors.Join(err, p.reportObstacle(ctx, writeProblem("finalizer", err)))
}

func writeProblem(part string, err error) *problem.Problem {
	return problem.New(problem.HubWriteFailed, "The pool's %s cannot be changed: %s.",
		part, strings.TrimSuffix(phrase.Steady(err.Error()), ".")).
		Fix("The write is retried with back-off; check the hub's admission webhooks.")
}

// isOvertaken tells whether a write failed because the pool has changed or gone.
// The hub's watch is about to tell of that.
func isOvertaken(err error) bool { return apierrors.IsConflict(err) || apierrors.IsNotFound(err) }

// annotate keeps the pool's record of its zones, and as Hive does its copy of the cluster's log fields.
func (p *pass) annotate(ctx context.Context) error {
	if p.cluster == nil || p.pool.DeletionTimestamp != nil {
		return nil
	}
	after := *p.pool
	after.Annotations = maps.Clone(after.Annotations)
	delete(after.Annotations, annotations.LogFields)
	if fields, present := p.cluster.Annotations[annotations.LogFields]; present {
		metav1.SetMetaDataAnnotation(&after.ObjectMeta, annotations.LogFields, fields)
	}
	if p.zones != "" {
		metav1.SetMetaDataAnnotation(&after.ObjectMeta, annotations.Zones, p.zones)
	}
	if maps.Equal(after.Annotations, p.pool.Annotations) {
		return nil
	}
	return p.patch(ctx, p.Hub.PatchMetadata, &after)
}

// writeStatus writes the status if it has changed, or if the stored one needs repair.
func (p *pass) writeStatus(ctx context.Context, status hivev1.MachinePoolStatus) error {
	status.Undecodable = ""
	if !equality.Semantic.DeepEqual(status, p.pool.Status) {
		before, after := p.pool.Status, *p.pool
		after.Status = status
		p.memory.noteStatusWrite(p.pool, time.Now())
		if err := p.patch(ctx, p.Hub.PatchStatus, &after); err != nil {
			p.announceRefusedStatus(ctx, err)
			return err
		}
		p.announceReady(ctx, before, status)
	}
	p.memory.unsaved, p.memory.statusRefusal = plan.Ownership{}, ""
	return nil
}

// announceRefusedStatus tells of each refusal once, in an event, since no condition can.
func (p *pass) announceRefusedStatus(ctx context.Context, err error) {
	note := writeProblem("status", err).Error()
	if isOvertaken(err) || ctx.Err() != nil || note == p.memory.statusRefusal {
		return
	}
	p.memory.statusRefusal = note
	p.Hub.Announce(p.pool, Event{Type: corev1.EventTypeWarning, Reason: string(problem.HubWriteFailed), Note: note})
}

func (p *pass) patch(
	ctx context.Context, send func(context.Context, *hivev1.MachinePool, *hivev1.MachinePool) error,
	after *hivev1.MachinePool,
) error {
	ctx, cancel := context.WithTimeout(ctx, hubTimeout)
	defer cancel()
	if err := send(ctx, p.pool, after); err != nil {
		return err
	}
	p.pool, p.memory.written = after, after
	return nil
}

// announceChanges logs each change, and tells of them in as few events as hold them all.
func (p *pass) announceChanges(ctx context.Context, changes []model.Change) {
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
		p.Hub.Announce(p.pool, event)
	}
}

// announceProblems tells of the problems that are new, in one event for each reason.
func (p *pass) announceProblems(ctx context.Context, lists ...[]*problem.Problem) {
	current := map[problem.Problem]bool{}
	var reasons []problem.Reason
	messages, remedies := map[problem.Reason][]string{}, map[problem.Reason]string{}
	for _, fault := range slices.Concat(lists...) {
		stored := slices.ContainsFunc(p.pool.Status.Conditions,
			func(c hivev1.Condition) bool { return strings.Contains(c.Message, fault.Message) })
		if !stored && !p.memory.announced[*fault] && !current[*fault] {
			reasons = append(reasons, fault.Reason)
			messages[fault.Reason], remedies[fault.Reason] = append(messages[fault.Reason], fault.Message), fault.Remedy
		}
		current[*fault] = true
	}
	p.memory.announced = current
	for _, reason := range order.Distinct(reasons) {
		note := phrase.Clip(strings.Join(append(messages[reason], remedies[reason]), " "), outbox.MaxNoteBytes)
		logr.FromContextOrDiscard(ctx).Info("Found a problem", "reason", reason, "message", note)
		p.Hub.Announce(p.pool, Event{Type: corev1.EventTypeWarning, Reason: string(reason), Note: note})
	}
}

// withLogFields adds the fields that a cluster asks for. They go under one key, so that none can pose as one of ours.
func withLogFields(ctx context.Context, cluster *hivev1.ClusterDeployment) context.Context {
	var fields map[string]string
	if cluster == nil || json.Unmarshal([]byte(cluster.Annotations[annotations.LogFields]), &fields) != nil {
		return ctx
	}
	return logr.NewContext(ctx, logr.FromContextOrDiscard(ctx).WithValues("fields", fields))
}
