package lab

import (
	"context"
	"fmt"
	"net/http"
	"slices"
	"strings"

	dto "github.com/prometheus/client_model/go"
	"github.com/prometheus/common/expfmt"
	"github.com/prometheus/common/model"
)

// Metrics is one scrape, by the name of each family. A family is absent until it has a series.
type Metrics map[string]*dto.MetricFamily

// Metrics scrapes the process.
func (p *Process) Metrics(ctx context.Context) (Metrics, error) {
	status, text, err := Get(ctx, p.MetricsURL)
	if err != nil {
		return nil, err
	}
	if status != http.StatusOK {
		return nil, fmt.Errorf("%s answers %d: %.200s", p.MetricsURL, status, text)
	}
	parser := expfmt.NewTextParser(model.LegacyValidation)
	return parser.TextToMetricFamilies(strings.NewReader(text))
}

// Metric scrapes the process for one Sum.
func (p *Process) Metric(ctx context.Context, family string, labels ...string) (float64, error) {
	metrics, err := p.Metrics(ctx)
	if err != nil {
		return 0, err
	}
	return metrics.Sum(family, labels...)
}

// Sum adds up the series of a gauge or counter that have all the labels, each written as name=value.
// An absent family is an error, so that a misspelt name does not read as zero.
func (m Metrics) Sum(family string, labels ...string) (sum float64, err error) {
	if m[family] == nil {
		return 0, fmt.Errorf("there is no metric %s", family)
	}
	for _, series := range m[family].GetMetric() {
		lacks := func(label string) bool {
			return !slices.ContainsFunc(series.GetLabel(),
				func(pair *dto.LabelPair) bool { return pair.GetName()+"="+pair.GetValue() == label })
		}
		if !slices.ContainsFunc(labels, lacks) {
			sum += series.GetGauge().GetValue() + series.GetCounter().GetValue()
		}
	}
	return sum, nil
}
