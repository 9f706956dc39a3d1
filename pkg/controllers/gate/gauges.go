package gate

import (
	"context"
	"errors"
	"strconv"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	corev1 "k8s.io/api/core/v1"

	readiness "poolkeeper.io/poolkeeper/pkg/apis/readiness/v1alpha1"
	"poolkeeper.io/poolkeeper/pkg/gate"
	"poolkeeper.io/poolkeeper/pkg/version"
)

// syncTimeout is how long a scrape waits for the informers to fill.
const syncTimeout = 2 * time.Second

// gauges are read from the informers at each scrape, so they are never stale and never outlive a rule.
type gauges struct {
	read func() (gate.Rules, []corev1.Node, error)

	build, total, rules, ruleNodes, nodesByState, invalid, overlaps *prometheus.Desc
}

func (s *shared) gauges(ctx context.Context) *gauges {
	describe := func(name, help string, labels ...string) *prometheus.Desc {
		return prometheus.NewDesc(name, help, labels, nil)
	}
	return &gauges{
		read: func() (gate.Rules, []corev1.Node, error) {
			ctx, cancel := context.WithTimeout(ctx, syncTimeout)
			defer cancel()
			rules, rulesErr := s.rules(ctx)
			nodes, nodesErr := s.nodes(ctx)
			return rules, nodes, errors.Join(rulesErr, nodesErr)
		},
		build: describe(metricPrefix+"build_info",
			"Always 1; the label gives the controller's version.", "version"),
		total:     describe(metricPrefix+"rules_total", "Rules in the cluster."),
		rules:     describe(metricPrefix+"rules", "Rules of each kind.", "enforcement_mode", "dry_run"),
		ruleNodes: describe(metricPrefix+"rule_nodes", "Selected Nodes that are held or released.", "rule", "state"),
		nodesByState: describe(metricPrefix+"nodes_by_state",
			"Selected Nodes that are ready, not_ready or bootstrapping.", "rule", "state"),
		invalid: describe("poolkeeper_gate_rule_invalid",
			"1 for a rule that is not enforced because it is invalid.", "rule"),
		overlaps: describe("poolkeeper_gate_rule_overlaps",
			"Other rules that could keep the same taint on the same Node.", "rule"),
	}
}

func (g *gauges) Describe(out chan<- *prometheus.Desc) {
	for _, desc := range []*prometheus.Desc{
		g.build, g.total, g.rules, g.ruleNodes, g.nodesByState, g.invalid, g.overlaps,
	} {
		out <- desc
	}
}

func (g *gauges) Collect(out chan<- prometheus.Metric) {
	emit := func(desc *prometheus.Desc, value int, labels ...string) {
		out <- prometheus.MustNewConstMetric(desc, prometheus.GaugeValue, float64(value), labels...)
	}
	emit(g.build, 1, version.String())
	rules, nodes, err := g.read()
	if err != nil {
		return // not known yet, which is neither zero nor a reason to fail the scrape
	}
	emit(g.total, len(rules))

	kinds := map[[2]string]int{}
	for _, rule := range rules {
		kinds[[2]string{string(rule.Spec.EnforcementMode), strconv.FormatBool(rule.Spec.DryRun)}]++
		if rule.Phase == gate.Invalid {
			emit(g.invalid, 1, rule.Name)
		}
		if rule.Phase != gate.Enforcing {
			continue
		}
		count := rule.Count(nodes)
		notReady, bootstrapping := count.Held, 0
		if rule.Spec.EnforcementMode == readiness.BootstrapOnly {
			notReady, bootstrapping = 0, count.Held
		}
		emit(g.overlaps, len(rules.Overlapping(rule)), rule.Name)
		emit(g.ruleNodes, count.Held, rule.Name, "held")
		emit(g.ruleNodes, count.Released, rule.Name, "released")
		emit(g.nodesByState, count.Released, rule.Name, "ready")
		emit(g.nodesByState, notReady, rule.Name, "not_ready")
		emit(g.nodesByState, bootstrapping, rule.Name, "bootstrapping")
	}
	for kind, count := range kinds {
		emit(g.rules, count, kind[:]...)
	}
}
