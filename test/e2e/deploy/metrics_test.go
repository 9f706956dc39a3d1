package deploy_test

import (
	"maps"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"poolkeeper.io/poolkeeper/test/lab"
)

// assertSeriesExist checks that a query names only series and labels that were scraped, or that Prometheus adds.
func assertSeriesExist(t *testing.T, query rule, metrics lab.Metrics) {
	known := []string{"job", "instance", "namespace", "exported_namespace", "shard"}
	for _, made := range regexp.MustCompile(`"(\w+)", "\$1"`).FindAllStringSubmatch(query.Expr, -1) {
		known = append(known, made[1]) // By label_replace.
	}
	// What is left without these is the names of series.
	syntax := regexp.MustCompile(
		`"[^"]*"|\{[^}]*}|\[[^]]*]|\b(by|on) \([^)]*\)|\w+\(|\b(sum|max|count|and|or|unless|up|\d+)\b`)
	names := regexp.MustCompile(`\w+`).FindAllString(syntax.ReplaceAllString(query.Expr, " "), -1)
	require.NotEmpty(t, names, query.Alert)
	for _, name := range names {
		require.NotEmpty(t, metrics[name].GetMetric(), "%s needs the series %q", query.Alert, name)
		for _, label := range metrics[name].GetMetric()[0].GetLabel() {
			known = append(known, label.GetName())
		}
	}
	for _, match := range regexp.MustCompile(`(\w+)(?:=|!=|=~|!~)"|(?:by|on) \(([^)]*)\)`).
		FindAllStringSubmatch(query.Expr, -1) {
		assert.Subset(t, known, strings.Split(match[1]+match[2], ", "), "the labels that %s needs", query.Alert)
	}
}

func TestMetricsDoNotGrowWithTheFleetUnlessAskedAndServeTheAlertsAndTheDashboard(t *testing.T) {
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
					assert.False(t, slices.ContainsFunc(particulars, names), "%s has the label %s=%q",
						name, label.GetName(), label.GetValue())
				}
			}
		}
	})

	r.terminate()
	r = w.launch(w.deployment, "--pool-metrics")
	lab.Eventually(t, func(t *assert.CollectT) { assert.Equal(t, 4.0, r.metric(t, "poolkeeper_pool_machines_ready")) })
	maps.Copy(metrics, r.scrape(t))

	w.kubectl("apply", "-f", examplePolicy)
	lab.Eventually(t, func(t *assert.CollectT) { assert.Zero(t, r.metric(t, "poolkeeper_rollout_policy_valid")) })
	w.patch(fleet[0].pool, `{"spec":{"labels":{"tier":"web"}}}`)
	lab.Eventually(t, func(t *assert.CollectT) {
		assert.Equal(t, 1.0, r.metric(t, "poolkeeper_stage_pools", "stage=production", "state=Waiting"))
		assert.Positive(t, r.metric(t, "poolkeeper_stage_oldest_change_timestamp_seconds", "stage=production"))
	})
	maps.Copy(metrics, r.scrape(t))
	for _, query := range slices.Concat(alerts(t), dashboardQueries(t)) {
		assertSeriesExist(t, query, metrics)
	}
}
