package gate

import (
	"context"
	"crypto/sha256"
	"fmt"
	"os"
	"strings"
	"sync"
	"time"

	"golang.org/x/time/rate"
	corev1 "k8s.io/api/core/v1"
	eventsv1 "k8s.io/api/events/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/log"

	readiness "poolkeeper.io/poolkeeper/pkg/apis/readiness/v1alpha1"
	"poolkeeper.io/poolkeeper/pkg/gate"
)

const (
	// eventSource is node-readiness-controller's, so that whatever selects its events goes on working.
	eventSource = "node-readiness-controller"
	// maxNoteBytes is the API server's limit.
	maxNoteBytes = 1024

	// An event costs the API server about what a taint does. So Node events wait in a bounded
	// backlog, give way to work on Nodes, and leave at a modest rate.
	eventBacklog    = 2048
	eventPatience   = time.Second
	eventsPerSecond = 20
	eventTimeout    = 10 * time.Second
)

// notice is what an event says.
type notice struct{ reason, action, note string }

// events tells of changes to Nodes and of faults in rules.
type events struct {
	*shared

	instance string
	backlog  chan *eventsv1.Event

	mutex sync.Mutex
	// warned holds, for each rule, the name of its last warning.
	warned map[string]string
}

func newEvents(s *shared) (*events, error) {
	host, err := os.Hostname()
	if err != nil {
		return nil, fmt.Errorf("naming the source of events: %w", err)
	}
	return &events{
		shared: s, instance: "poolkeeper-gate-" + host,
		backlog: make(chan *eventsv1.Event, eventBacklog), warned: map[string]string{},
	}, nil
}

func (e *events) newEvent(kind string, about corev1.ObjectReference, n notice) *eventsv1.Event {
	return &eventsv1.Event{
		ObjectMeta:          metav1.ObjectMeta{Namespace: metav1.NamespaceDefault},
		EventTime:           metav1.NowMicro(),
		ReportingController: eventSource,
		ReportingInstance:   e.instance,
		Regarding:           about,
		Type:                kind,
		Reason:              n.reason,
		Action:              n.action,
		Note:                strings.ToValidUTF8(n.note[:min(len(n.note), maxNoteBytes)], ""),
	}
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
		event := e.newEvent(corev1.EventTypeNormal, corev1.ObjectReference{APIVersion: "v1", Kind: "Node", Name: node.Name, UID: node.UID},
			notice{reason, string(step.Action), fmt.Sprintf("%s taint %s for rule %s", verb, step.Taint, step.Rule)})
		event.GenerateName = string(node.UID) + "-"
		select {
		case e.backlog <- event:
		default:
			e.metrics.droppedEvents.Inc()
		}
	}
}

func (e *events) sendBacklog(ctx context.Context) error {
	limiter := rate.NewLimiter(eventsPerSecond, eventsPerSecond)
	for limiter.Wait(ctx) == nil {
		select {
		case event := <-e.backlog:
			e.passes.yield(ctx, eventPatience)
			if err := e.send(ctx, event); err != nil && ctx.Err() == nil {
				e.metrics.droppedEvents.Inc()
				log.FromContext(ctx).Error(err, "Dropped an event", "node", event.Regarding.Name)
			}
		case <-ctx.Done():
		}
	}
	return nil
}

func (e *events) send(ctx context.Context, event *eventsv1.Event) error {
	ctx, cancel := context.WithTimeout(ctx, eventTimeout)
	defer cancel()
	return e.client.Create(ctx, event)
}

// warn reports a rule's fault once; a zero notice says that it has none. The event's name
// follows from what it says, so a restart repeats it only after the API server has let it expire.
func (e *events) warn(ctx context.Context, rule *gate.Rule, n notice) error {
	if n == (notice{}) {
		e.forget(rule.Name)
		return nil
	}
	name := fmt.Sprintf("%s-%.6x", rule.UID, sha256.Sum256([]byte(n.note)))
	if e.lastWarning(rule.Name) == name {
		return nil
	}
	event := e.newEvent(corev1.EventTypeWarning,
		corev1.ObjectReference{APIVersion: ruleAPIVersion, Kind: readiness.Kind, Name: rule.Name, UID: rule.UID}, n)
	event.Name = name
	if err := client.IgnoreAlreadyExists(e.send(ctx, event)); err != nil {
		return fmt.Errorf("reporting %q: %w", n.note, err)
	}
	log.FromContext(ctx).Info(n.note, "reason", n.reason)
	e.mutex.Lock()
	defer e.mutex.Unlock()
	e.warned[rule.Name] = name
	return nil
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
