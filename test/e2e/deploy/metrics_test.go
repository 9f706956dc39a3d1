package deploy_test

import (
	"io/fs"
	"maps"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"sigs.k8s.io/yaml"
)

// alertExpressions returns the PromQL of each shipped alert, by name.
func alertExpressions(t *testing.T) map[string]string {
	text, err := fs.ReadFile(checkout(), "config/monitoring/alerts.yaml")
	require.NoError(t, err)
	var rule struct {
		Spec struct {
			Groups []struct {
				Rules []struct{ Alert, Expr string }
			}
		}
	}
	require.NoError(t, yaml.Unmarshal(text, &rule))
	expressions := map[string]string{}
	for _, group := range rule.Spec.Groups {
		for _, alert := range group.Rules {
			expressions[alert.Alert] = alert.Expr
		}
	}
	require.NotEmpty(t, expressions)
	return expressions
}

// labelsIn returns the labels that an expression selects or groups by, less those that Prometheus adds to a target.
func labelsIn(expression string) (labels []string) {
	for _, match := range regexp.MustCompile(`(\w+)(?:=|!=|=~|!~)"|by \(([^)]*)\)`).FindAllStringSubmatch(expression, -1) {
		labels = append(labels, strings.Split(match[1]+match[2], ", ")...)
	}
	return slices.DeleteFunc(labels, func(label string) bool { return label == "job" || label == "namespace" || label == "shard" })
}

func TestMetricsServeTheAlertsAndDoNotGrowWithTheFleet(t *testing.T) {
	w := newWorld(t)
	fleet := []*workers{w.addWorkers(w.Spoke), w.addWorkersOnSecondSpoke()}
	hive := w.addHive()
	r := w.launch(w.deployment, quickPoll)
	r.awaitWaitingFor(hive.Name)
	metrics := r.scrape(t)

	require.NoError(t, w.Hub.Client.Delete(w.ctx, hive))
	for _, c := range fleet {
		c.await(2)
	}
	r.awaitClusters(2)
	maps.Copy(metrics, r.scrape(t))

	t.Run("alerts", func(t *testing.T) {
		for alert, expression := range alertExpressions(t) {
			name := regexp.MustCompile(`poolkeeper_\w+`).FindString(expression)
			require.NotEmpty(t, metrics[name].GetMetric(), "%s needs the series %q", alert, name)
			var labels []string
			for _, label := range metrics[name].GetMetric()[0].GetLabel() {
				labels = append(labels, label.GetName())
			}
			assert.Subset(t, labels, labelsIn(expression), "the labels that %s needs of %s", alert, name)
		}
	})

	t.Run("labels", func(t *testing.T) {
		var particulars []string
		for _, c := range fleet {
			address, err := url.Parse(c.Spoke.Config.Host)
			require.NoError(t, err)
			// The names of a cluster's namespace, pools, sets and Machines all start with its own.
			particulars = append(particulars, c.Name, address.Host, c.AccessKey, c.VPC, c.SubnetIDs()[0])
		}
		for name, family := range metrics {
			for _, series := range family.GetMetric() {
				for _, label := range series.GetLabel() {
					names := func(particular string) bool { return strings.Contains(label.GetValue(), particular) }
					assert.False(t, slices.ContainsFunc(particulars, names), "%s has the label %s=%q", name, label.GetName(), label.GetValue())
				}
			}
		}
	})
}
