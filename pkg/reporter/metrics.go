package reporter

import (
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"

	"poolkeeper.io/poolkeeper/pkg/version"
)

type metrics struct {
	duration       prometheus.Histogram
	checks, writes *prometheus.CounterVec
}

func newMetrics(registry prometheus.Registerer) metrics {
	factory := promauto.With(prometheus.WrapRegistererWithPrefix("node_readiness_reporter_", registry))
	factory.NewGauge(prometheus.GaugeOpts{
		Name: "build_info", Help: "Always 1; the label gives the reporter's version.",
		ConstLabels: prometheus.Labels{"version": version.String()},
	}).Set(1)
	return metrics{
		duration: factory.NewHistogram(
			prometheus.HistogramOpts{Name: "check_duration_seconds", Help: "How long checks of the endpoint take."}),
		checks: factory.NewCounterVec(prometheus.CounterOpts{
			Name: "checks_total", Help: "Checks of the endpoint: healthy, unhealthy, or error when it gave no answer.",
		}, []string{"result"}),
		writes: factory.NewCounterVec(prometheus.CounterOpts{
			Name: "condition_writes_total",
			Help: "Writes of the condition: success, error, or skipped when nothing had changed.",
		}, []string{"result"}),
	}
}

func (m metrics) checked(found finding, took time.Duration) {
	m.duration.Observe(took.Seconds())
	result := "error"
	switch found.reason {
	case reasonOK:
		result = "healthy"
	case reasonNotReady:
		result = "unhealthy"
	}
	m.checks.WithLabelValues(result).Inc()
}

func (m metrics) reported(wrote bool, err error) {
	result := "skipped"
	switch {
	case err != nil:
		result = "error"
	case wrote:
		result = "success"
	}
	m.writes.WithLabelValues(result).Inc()
}
