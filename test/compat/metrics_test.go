package compat_test

import (
	"regexp"
	"strings"
	"testing"

	"github.com/go-logr/logr"
	"github.com/prometheus/client_golang/prometheus"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/labels"
	"sigs.k8s.io/controller-runtime/pkg/config"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	metricsserver "sigs.k8s.io/controller-runtime/pkg/metrics/server"

	"poolkeeper.io/poolkeeper/pkg/controllers/gate"
	"poolkeeper.io/poolkeeper/pkg/controllers/machinepool"
	"poolkeeper.io/poolkeeper/pkg/operator"
	"poolkeeper.io/poolkeeper/pkg/reporter"
	"poolkeeper.io/poolkeeper/test/lab"
)

// TestReleasedMetrics looks at what the controllers register, since a scrape lacks every metric that has no series yet.
func TestReleasedMetrics(t *testing.T) {
	l, err := lab.Start(t.Context(), lab.Options{NoSpoke: true})
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, l.Close()) })
	require.NoError(t, l.Hub.InstallCRDs(lab.ReadinessCRDs))

	run, gated, report := &recorder{command: "run"}, &recorder{command: "gate"}, &recorder{command: "report"}
	setUp(t, l, machinepool.Operator(&machinepool.Options{Shard: labels.Everything(), Workers: 1}), run)
	setUp(t, l, gate.Operator(), gated)
	reporter.New(reporter.Config{}, nil, report, logr.Discard())
	scrapeWhileWaiting(t, l, run)
	scrapeWhileWaiting(t, l, gated)

	assertNoneGone(t, "metrics.txt", append(append(run.lines, gated.lines...), report.lines...))
}

func setUp(t *testing.T, l *lab.Lab, o operator.Operator, registry prometheus.Registerer) {
	options, err := o.Configure()
	require.NoError(t, err)
	mgr, err := manager.New(l.Hub.Config, manager.Options{
		Scheme: options.Scheme, Cache: options.Cache, Client: options.Client,
		Metrics: metricsserver.Options{BindAddress: "0"}, Controller: config.Controller{SkipNameValidation: new(true)},
	})
	require.NoError(t, err)
	require.NoError(t, o.Setup(t.Context(), mgr, registry))
}

// scrapeWhileWaiting records the metrics of the process itself, which it serves before any controller starts.
func scrapeWhileWaiting(t *testing.T, l *lab.Lab, into *recorder) {
	process, err := l.Launch(t.Context(),
		lab.Command{Args: []string{into.command, "--config", t.TempDir() + "/awaited.yaml"}})
	require.NoError(t, err)
	defer process.Kill()
	families, err := process.Metrics(t.Context())
	require.NoError(t, err)
	for name, family := range families {
		if strings.HasPrefix(name, "poolkeeper_") {
			var names []string
			for _, label := range family.GetMetric()[0].GetLabel() {
				names = append(names, label.GetName())
			}
			into.add(name, names)
		}
	}
}

// recorder is a registry that keeps a line for each metric, and one for each of its labels.
type recorder struct {
	prometheus.Registerer

	command string
	lines   []string
}

func (r *recorder) add(metric string, labels []string) {
	r.lines = append(r.lines, r.command+" "+metric)
	for _, label := range labels {
		r.lines = append(r.lines, r.command+" "+metric+"{"+label+"}")
	}
}

func (r *recorder) MustRegister(collectors ...prometheus.Collector) {
	// A description shows its parts only as text.
	parts := regexp.MustCompile(`fqName: "(\w+)".*constLabels: \{(.*)\}, variableLabels: \{(.*)\}\}$`)
	values, names := regexp.MustCompile(`="[^"]*"`), regexp.MustCompile(`\w+`)
	descriptions := make(chan *prometheus.Desc)
	go func() {
		defer close(descriptions)
		for _, collector := range collectors {
			collector.Describe(descriptions)
		}
	}()
	for description := range descriptions {
		match := parts.FindStringSubmatch(description.String())
		r.add(match[1], names.FindAllString(values.ReplaceAllString(match[2], "")+","+match[3], -1))
	}
}

func (r *recorder) Register(collector prometheus.Collector) error {
	r.MustRegister(collector)
	return nil
}
