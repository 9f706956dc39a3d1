package gate

import (
	"errors"
	"slices"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"poolkeeper.io/poolkeeper/pkg/gate"
	"poolkeeper.io/poolkeeper/pkg/util/fence"
)

// metricPrefix, and the names and labels that follow it, are node-readiness-controller's, so its dashboards carry over.
const metricPrefix = "node_readiness_"

// metrics counts what the controllers do.
type metrics struct {
	lastReconciled                                    *prometheus.GaugeVec
	operations, failures, unmetConditions, bootstraps *prometheus.CounterVec
	evaluationTime, bootstrapTime, latency            *prometheus.HistogramVec
	droppedEvents                                     prometheus.Counter
}

func newMetrics(registry prometheus.Registerer) *metrics {
	factory := promauto.With(registry)
	counter := func(name, help string, labels ...string) *prometheus.CounterVec {
		return factory.NewCounterVec(prometheus.CounterOpts{Name: metricPrefix + name, Help: help}, labels)
	}
	histogram := func(name, help string, buckets []float64, labels ...string) *prometheus.HistogramVec {
		return factory.NewHistogramVec(
			prometheus.HistogramOpts{Name: metricPrefix + name, Help: help, Buckets: buckets}, labels)
	}
	return &metrics{
		lastReconciled: factory.NewGaugeVec(prometheus.GaugeOpts{
			Name: metricPrefix + "rule_last_reconciliation_timestamp_seconds",
			Help: "When the rule was last looked at.",
		}, []string{"rule"}),
		operations: counter("taint_operations_total", "Taints added and removed.", "rule", "operation"),
		failures:   counter("failures_total", "Writes to Nodes that failed.", "rule", "reason"),
		unmetConditions: counter("condition_failures_total",
			"Evaluations that found the condition unmet.", "rule", "condition"),
		bootstraps: counter("bootstrap_completed_total", "Nodes that passed a bootstrap-only rule.", "rule"),
		evaluationTime: histogram("evaluation_duration_seconds", "Time to decide on a Node and write it.",
			prometheus.DefBuckets, "rule"),
		bootstrapTime: histogram("bootstrap_duration_seconds",
			"Time from a Node's creation to its meeting a bootstrap-only rule.",
			[]float64{1, 5, 10, 30, 60, 120, 300, 600, 1200}, "rule"),
		latency: histogram("reconciliation_latency_seconds",
			"Time from a condition's transition to the write of the taint.",
			[]float64{.01, .05, .1, .5, 1, 2, 5, 10, 30, 60, 120, 300}, "rule", "operation"),
		droppedEvents: factory.NewCounter(prometheus.CounterOpts{
			Name: "poolkeeper_gate_events_dropped_total",
			Help: "Node events that were refused, or found the backlog full.",
		}),
	}
}

func (m *metrics) forget(rule string) {
	for _, vector := range []*prometheus.MetricVec{
		m.lastReconciled.MetricVec, m.operations.MetricVec, m.failures.MetricVec, m.unmetConditions.MetricVec,
		m.bootstraps.MetricVec, m.evaluationTime.MetricVec, m.bootstrapTime.MetricVec, m.latency.MetricVec,
	} {
		vector.DeletePartialMatch(prometheus.Labels{"rule": rule})
	}
}

// observePass counts one decision on a Node, and how its write went.
func (m *metrics) observePass(rules gate.Rules, node *corev1.Node, change *gate.Change, start time.Time, err error) {
	if apierrors.IsConflict(err) || apierrors.IsNotFound(err) || errors.Is(err, fence.ErrNotLeader) {
		return // the Node that was decided on is no more, or nothing was sent
	}
	for _, rule := range rules {
		if rule.Phase == gate.Enforcing && rule.Selects(node) {
			m.evaluationTime.WithLabelValues(rule.Name).Observe(time.Since(start).Seconds())
			for _, condition := range rule.Unmet(node) {
				m.unmetConditions.WithLabelValues(rule.Name, string(condition)).Inc()
			}
		}
		steps := slices.DeleteFunc(slices.Clone(change.Steps),
			func(step gate.Step) bool { return step.Rule != rule.Name })
		if err != nil && len(steps) > 0 {
			m.failures.WithLabelValues(rule.Name, failureReason(steps)).Inc()
			continue
		}
		for _, step := range steps {
			m.observeStep(rule, node, step.Action)
		}
	}
}

func failureReason(steps []gate.Step) string {
	for _, step := range steps {
		if step.Action == gate.AddTaint || step.Action == gate.RemoveTaint {
			return string(step.Action) + "Error"
		}
	}
	return gate.EvaluationError
}

func (m *metrics) observeStep(rule *gate.Rule, node *corev1.Node, action gate.Action) {
	transition := rule.LastTransition(node)
	switch action {
	case gate.AddTaint, gate.RemoveTaint:
		operation := "add"
		if action == gate.RemoveTaint {
			operation = "remove"
		}
		m.operations.WithLabelValues(rule.Name, operation).Inc()
		// A transition from before the rule, or a rule's cleanup, says nothing of how fast the controller is.
		if rule.Phase == gate.Enforcing && rule.Selects(node) && !transition.Before(rule.CreationTimestamp.Time) {
			m.latency.WithLabelValues(rule.Name, operation+"_taint").Observe(max(0, time.Since(transition).Seconds()))
		}
	case gate.Complete:
		m.bootstraps.WithLabelValues(rule.Name).Inc()
		if created := node.CreationTimestamp.Time; !created.Before(rule.CreationTimestamp.Time) &&
			!transition.Before(created) {
			m.bootstrapTime.WithLabelValues(rule.Name).Observe(transition.Sub(created).Seconds())
		}
	case gate.AdoptTaint, gate.Annotate:
	}
}
