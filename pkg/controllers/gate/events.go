package gate

import (
	"context"
	"crypto/sha256"
	"fmt"
	"sync"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/log"

	readiness "poolkeeper.io/poolkeeper/pkg/apis/readiness/v1alpha1"
	"poolkeeper.io/poolkeeper/pkg/gate"
	"poolkeeper.io/poolkeeper/pkg/util/outbox"
	"poolkeeper.io/poolkeeper/pkg/util/phrase"
)

const (
	// eventSource is node-readiness-controller's, so that whatever selects its events goes on working.
	eventSource  = "node-readiness-controller"
	eventBacklog = 2048
)

// notice is what an event says.
type notice struct{ reason, action, note string }

// events tells of changes to Nodes and of faults in rules.
type events struct {
	outbox *outbox.Outbox

	mutex sync.Mutex
	// warned holds, for each rule, the name of its last warning.
	warned map[string]string
}

func newEvents(s *shared) (*events, error) {
	box, err := outbox.New(outbox.Options{
		Client: s.client, Source: eventSource, Backlog: eventBacklog, Passes: s.passes,
		Dropped: s.metrics.droppedEvents,
	})
	return &events{outbox: box, warned: map[string]string{}}, err
}

// announce logs what was done to a Node's taints and queues the events. It never blocks.
func (e *events) announce(ctx context.Context, node *corev1.Node, change *gate.Change) {
	for _, step := range change.Steps {
		var reason, verb string
		switch step.Action {
		case gate.AddTaint:
			reason, verb = "TaintAdded", "Added"
		case gate.RemoveTaint:
			reason, verb = "TaintRemoved", "Removed"
		case gate.AdoptTaint:
			reason, verb = "TaintAdopted", "Adopted"
		case gate.Complete, gate.Annotate:
			continue
		}
		log.FromContext(ctx).Info(verb+" a taint", "taint", step.Taint.String(), "rule", step.Rule)
		e.outbox.Post(
			e.outbox.Event(corev1.ObjectReference{APIVersion: "v1", Kind: "Node", Name: node.Name, UID: node.UID},
				corev1.EventTypeNormal, reason, string(step.Action), fmt.Sprintf("%s taint %s for rule %s",
					verb, step.Taint, step.Rule)))
	}
}

// warn reports a rule's fault once; a zero notice says that it has none. The event's name
// follows from what it says, so a restart repeats it only after the API server has let it expire.
func (e *events) warn(ctx context.Context, rule *gate.Rule, n notice) error {
	if n == (notice{}) {
		e.forget(rule.Name)
		return nil
	}
	n.note = phrase.Clip(n.note, outbox.MaxNoteBytes)
	name := fmt.Sprintf("%s-%.6x", rule.UID, sha256.Sum256([]byte(n.note)))
	if e.lastWarning(rule.Name) == name {
		return nil
	}
	event := e.outbox.Event(referenceTo(rule), corev1.EventTypeWarning, n.reason, n.action, n.note)
	event.Name, event.GenerateName = name, ""
	if err := client.IgnoreAlreadyExists(e.outbox.Send(ctx, event)); err != nil {
		return fmt.Errorf("reporting %q: %w", n.note, err)
	}
	log.FromContext(ctx).Info(n.note, "reason", n.reason)
	e.mutex.Lock()
	defer e.mutex.Unlock()
	e.warned[rule.Name] = name
	return nil
}

func (e *events) statusReplaced(rule *storedRule) {
	e.outbox.Post(e.outbox.Event(referenceTo(rule), corev1.EventTypeWarning, "StatusReplaced", "UpdateStatus",
		fmt.Sprintf("The status was written anew, since it could not be decoded: %s", rule.badStatus)))
}

func referenceTo(rule client.Object) corev1.ObjectReference {
	return corev1.ObjectReference{
		APIVersion: ruleAPIVersion, Kind: readiness.Kind, Name: rule.GetName(), UID: rule.GetUID(),
	}
}

func (e *events) lastWarning(rule string) string {
	e.mutex.Lock()
	defer e.mutex.Unlock()
	return e.warned[rule]
}

func (e *events) forget(rule string) {
	e.mutex.Lock()
	defer e.mutex.Unlock()
	delete(e.warned, rule)
}
