package deploy_test

import (
	"encoding/json"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"sigs.k8s.io/yaml"
)

// ruleFile is Prometheus's format, and the spec of a PrometheusRule.
type ruleFile struct {
	Groups []ruleGroup `json:"groups"`
}

type ruleGroup struct {
	Name  string `json:"name"`
	Rules []rule `json:"rules"`
}

type rule struct {
	Alert       string            `json:"alert"`
	Expr        string            `json:"expr"`
	For         string            `json:"for,omitempty"`
	Labels      map[string]string `json:"labels,omitempty"`
	Annotations map[string]string `json:"annotations,omitempty"`
}

func alerts(t *testing.T) (rules []rule) {
	for _, group := range readYAML[struct{ Spec ruleFile }](t, "config/monitoring/alerts.yaml").Spec.Groups {
		rules = append(rules, group.Rules...)
	}
	require.NotEmpty(t, rules)
	return rules
}

// dashboardQueries returns the PromQL of each panel and variable, under its title.
func dashboardQueries(t *testing.T) (queries []rule) {
	text, err := fs.ReadFile(checkout(), "config/monitoring/dashboard.json")
	require.NoError(t, err)
	var dashboard struct {
		Templating struct {
			List []struct{ Name, Type, Query string }
		}
		Panels []struct {
			Type, Title string
			Targets     []struct{ Expr string }
		}
	}
	require.NoError(t, json.Unmarshal(text, &dashboard))
	require.NotEmpty(t, dashboard.Panels)
	for _, panel := range dashboard.Panels {
		require.Equal(t, panel.Type == "row", len(panel.Targets) == 0, panel.Title)
		for _, target := range panel.Targets {
			queries = append(queries,
				rule{Alert: panel.Title, Expr: strings.ReplaceAll(target.Expr, "$__rate_interval", "5m")})
		}
	}
	for _, variable := range dashboard.Templating.List {
		if variable.Type == "query" {
			expression := regexp.MustCompile(`^label_values\((.*), (\w+)\)$`).
				ReplaceAllString(variable.Query, "count by ($2) ($1)")
			queries = append(queries, rule{Alert: variable.Name, Expr: expression})
		}
	}
	return queries
}

func writeRules(t *testing.T, rules []rule) string {
	text, err := yaml.Marshal(ruleFile{Groups: []ruleGroup{{Name: "poolkeeper", Rules: rules}}})
	require.NoError(t, err)
	path := filepath.Join(t.TempDir(), "rules.yaml")
	require.NoError(t, os.WriteFile(path, text, 0o600))
	return path
}

func TestAlertsFireWhenTheyShould(t *testing.T) {
	t.Parallel()
	rules := alerts(t)
	cases, err := os.ReadFile("testdata/alert-cases.yaml")
	require.NoError(t, err)
	for _, alert := range rules {
		assert.Contains(t, string(cases), "alertname: "+alert.Alert+"\n", "an alert has no case")
		// promtool compares every annotation, and these have their own test.
		delete(alert.Annotations, "runbook")
		delete(alert.Annotations, "runbook_url")
	}
	path := filepath.Join(filepath.Dir(writeRules(t, rules)), "cases.yaml")
	require.NoError(t, os.WriteFile(path, cases, 0o600))
	run(t, tool(t, "promtool"), "test", "rules", path)
}

func TestDashboardQueriesAreValidPromQL(t *testing.T) {
	t.Parallel()
	run(t, tool(t, "promtool"), "check", "rules", writeRules(t, dashboardQueries(t)))
}

func TestEachRunbookURLLeadsToTheAlertsHeading(t *testing.T) {
	t.Parallel()
	for _, alert := range alerts(t) {
		page, anchor, _ := strings.Cut(alert.Annotations["runbook_url"], "#")
		require.Regexp(t, "^docs/", page, "the chart replaces this prefix in %s", alert.Alert)
		text, err := fs.ReadFile(checkout(), page)
		require.NoError(t, err)
		assert.Equal(t, strings.ToLower(alert.Alert), anchor)
		assert.True(t, strings.Contains(string(text), "# "+alert.Alert+"\n"), "%s has no heading %s", page, alert.Alert)
	}
}
