// Package reporter keeps one condition of one Node in step with an HTTP health endpoint.
package reporter

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"sync/atomic"
	"time"

	"github.com/go-logr/logr"
	"github.com/prometheus/client_golang/prometheus"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/wait"
	corev1client "k8s.io/client-go/kubernetes/typed/core/v1"
	"k8s.io/client-go/util/retry"
)

// apiTimeout bounds the calls of one tick, so that a hung API server does not end the checks.
const apiTimeout = 30 * time.Second

// Config says what to check and where to report it.
type Config struct {
	NodeName      string
	ConditionType corev1.NodeConditionType
	Endpoint      *url.URL
	// Interval is the time between checks, and Heartbeat that between writes of an unchanged condition.
	Interval, Heartbeat time.Duration
	// The thresholds are how many checks in a row turn the condition to True, and from True to False.
	SuccessThreshold, FailureThreshold int
}

// Reporter keeps the condition.
type Reporter struct {
	Config

	nodes   corev1client.NodeInterface
	client  *http.Client
	metrics metrics
	log     logr.Logger
	seen    streak
	// outcome is that of the latest report, and nil before the first.
	outcome atomic.Pointer[error]
}

// New makes a reporter and registers its metrics.
func New(config Config, nodes corev1client.NodeInterface, registry prometheus.Registerer, log logr.Logger) *Reporter {
	return &Reporter{
		Config: config, nodes: nodes, client: newEndpointClient(), metrics: newMetrics(registry),
		log: log.WithValues("node", config.NodeName, "condition", config.ConditionType),
	}
}

// ready says why the Node may not show what the endpoint does. An unhealthy endpoint is no such reason.
func (r *Reporter) ready() error {
	if outcome := r.outcome.Load(); outcome != nil {
		return *outcome
	}
	return errors.New("the first check has not ended")
}

// Run checks at once and then at each interval, until ctx ends. The condition is left in place.
func (r *Reporter) Run(ctx context.Context) {
	r.log.Info("Reporting", "endpoint", redact(r.Endpoint), "interval", r.Interval.String(),
		"heartbeat", r.Heartbeat.String())
	wait.NonSlidingUntilWithContext(ctx, r.tick, r.Interval)
}

func (r *Reporter) tick(ctx context.Context) {
	start := time.Now()
	found := check(ctx, r.client, r.Endpoint)
	if ctx.Err() != nil {
		return // a check that shutdown cut short says nothing of the endpoint
	}
	r.metrics.checked(found, time.Since(start))
	r.seen = r.seen.extend(found)

	wrote, err := r.report(ctx)
	r.outcome.Store(&err)
	r.metrics.reported(wrote, err)
	if err != nil && ctx.Err() == nil {
		r.log.Error(err, "Cannot report the condition; trying again after the next check")
	}
}

// report reads the Node every time, so that a condition which someone else changed or removed is put right.
func (r *Reporter) report(ctx context.Context) (wrote bool, err error) {
	ctx, cancel := context.WithTimeout(ctx, apiTimeout)
	defer cancel()
	err = retry.RetryOnConflict(retry.DefaultRetry, func() error {
		node, err := r.nodes.Get(ctx, r.NodeName, metav1.GetOptions{})
		if err != nil {
			return fmt.Errorf("reading the Node: %w", err)
		}
		stored := r.conditionIn(node)
		condition, due := r.next(*stored, r.seen, time.Now())
		if !due {
			return nil
		}
		changed := condition.Status != stored.Status || condition.Message != stored.Message
		*stored = condition
		if err := r.write(ctx, node, condition); err != nil {
			return fmt.Errorf("writing the Node's status: %w", err)
		}
		if wrote = true; changed {
			r.log.Info("Condition changed", "status", condition.Status, "reason", condition.Reason,
				"message", condition.Message)
		}
		return nil
	})
	return wrote, err
}

// conditionIn returns the place of the condition in the Node, making an empty one if need be.
func (r *Reporter) conditionIn(node *corev1.Node) *corev1.NodeCondition {
	i := slices.IndexFunc(node.Status.Conditions,
		func(c corev1.NodeCondition) bool { return c.Type == r.ConditionType })
	if i < 0 {
		i = len(node.Status.Conditions)
		node.Status.Conditions = append(node.Status.Conditions, corev1.NodeCondition{})
	}
	return &node.Status.Conditions[i]
}

// write patches the one condition, which cannot conflict with the kubelet. Roles written for
// node-readiness-controller's reporter grant only update, and then the Node, which holds the condition, is sent whole.
func (r *Reporter) write(ctx context.Context, node *corev1.Node, condition corev1.NodeCondition) error {
	encoded, err := json.Marshal(condition)
	if err != nil {
		return err
	}
	stored, err := r.nodes.PatchStatus(ctx, r.NodeName, fmt.Appendf(nil, `{"status":{"conditions":[%s]}}`, encoded))
	if apierrors.IsForbidden(err) {
		stored, err = r.nodes.UpdateStatus(ctx, node, metav1.UpdateOptions{})
	}
	if err == nil && r.conditionIn(stored).Status != condition.Status {
		return errors.New(
			"the condition was accepted but not kept: look for an admission webhook or policy that undoes it")
	}
	return err
}
