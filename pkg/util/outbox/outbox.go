// Package outbox sends Kubernetes events behind the work that they tell of. An event costs the API server about
// as much as the write that it describes, so events wait in a bounded backlog, give way, and leave at a modest rate.
package outbox

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"strings"
	"time"

	"github.com/go-logr/logr"
	"github.com/prometheus/client_golang/prometheus"
	"golang.org/x/time/rate"
	corev1 "k8s.io/api/core/v1"
	eventsv1 "k8s.io/api/events/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"poolkeeper.io/poolkeeper/pkg/util/activity"
	"poolkeeper.io/poolkeeper/pkg/util/backoff"
	"poolkeeper.io/poolkeeper/pkg/util/fence"
)

// MaxNoteBytes is the API server's limit on an event's note.
const MaxNoteBytes = 1024

const (
	// maxYield is the age at which an event stops giving way.
	maxYield        = 10 * time.Second
	eventsPerSecond = 20
	// drainTime is about how long a backlog may take that is too large for that rate, as after a fleet's first start.
	drainTime   = 2 * time.Minute
	sendTimeout = 10 * time.Second
	leasePoll   = 250 * time.Millisecond
)

// Options say whose events an Outbox sends.
type Options struct {
	Client client.Client
	// Source is the reporting controller.
	Source  string
	Backlog int
	// Passes is the work to give way to.
	Passes *activity.Passes
	// Dropped counts the events that were refused, or found the backlog full.
	Dropped prometheus.Counter
}

// Outbox is a runnable for a manager. It is safe for concurrent use.
type Outbox struct {
	options  Options
	instance string
	backlog  chan *eventsv1.Event
}

// New returns an Outbox that sends nothing from its backlog until it is started.
func New(options Options) (*Outbox, error) {
	host, err := os.Hostname()
	if err != nil {
		return nil, fmt.Errorf("naming the source of events: %w", err)
	}
	return &Outbox{
		options: options, instance: "poolkeeper-" + host, backlog: make(chan *eventsv1.Event, options.Backlog),
	}, nil
}

// Event returns an event of now, in the namespace of the object that it is about.
func (o *Outbox) Event(about corev1.ObjectReference, eventType, reason, action, note string) *eventsv1.Event {
	return &eventsv1.Event{
		ObjectMeta: metav1.ObjectMeta{
			Namespace: cmp.Or(about.Namespace, metav1.NamespaceDefault), GenerateName: string(about.UID) + "-",
		},
		EventTime:           metav1.NowMicro(),
		ReportingController: o.options.Source,
		ReportingInstance:   o.instance,
		Regarding:           about,
		Type:                eventType,
		Reason:              reason,
		Action:              action,
		Note:                strings.ToValidUTF8(note[:min(len(note), MaxNoteBytes)], ""),
	}
}

// Post adds an event to the backlog, and never blocks.
func (o *Outbox) Post(event *eventsv1.Event) {
	select {
	case o.backlog <- event:
	default:
		o.options.Dropped.Inc()
	}
}

// Send sends an event at once.
func (o *Outbox) Send(ctx context.Context, event *eventsv1.Event) error {
	ctx, cancel := context.WithTimeout(ctx, sendTimeout)
	defer cancel()
	return o.options.Client.Create(ctx, event)
}

// sendAsLeader keeps the event while the Lease is overdue: either that is renewed, or the context ends.
func (o *Outbox) sendAsLeader(ctx context.Context, event *eventsv1.Event) error {
	for {
		err := o.Send(ctx, event)
		if !errors.Is(err, fence.ErrNotLeader) || backoff.Sleep(ctx, leasePoll) != nil {
			return err
		}
	}
}

// Start sends the backlog until the context ends.
func (o *Outbox) Start(ctx context.Context) error {
	limiter := rate.NewLimiter(eventsPerSecond, eventsPerSecond)
	for limiter.Wait(ctx) == nil {
		select {
		case event := <-o.backlog:
			if waiting := len(o.backlog); waiting == 0 {
				limiter.SetLimit(eventsPerSecond)
			} else {
				limiter.SetLimit(max(limiter.Limit(), rate.Limit(float64(waiting)/drainTime.Seconds())))
			}
			o.options.Passes.Yield(ctx, time.Until(event.EventTime.Add(maxYield)))
			if err := o.sendAsLeader(ctx, event); err != nil && ctx.Err() == nil {
				o.options.Dropped.Inc()
				logr.FromContextOrDiscard(ctx).Error(err, "Dropped an event", "about", event.Regarding.Name)
			}
		case <-ctx.Done():
		}
	}
	return nil
}
