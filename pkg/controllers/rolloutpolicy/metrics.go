package rolloutpolicy

import (
	"time"

	"github.com/prometheus/client_golang/prometheus"

	"poolkeeper.io/poolkeeper/pkg/stages"
	"poolkeeper.io/poolkeeper/pkg/util/order"
)

// collector reads the latest decision when it is scraped, so that no series outlives its stage.
type collector struct {
	of *Controller

	pools, waiting, valid *prometheus.Desc
}

func newCollector(of *Controller) collector {
	return collector{
		of: of,
		pools: prometheus.NewDesc("poolkeeper_stage_pools",
			"Pools of a stage by state. Under a RolloutPolicy every shard counts the whole hub.",
			[]string{"stage", "state"}, nil),
		waiting: prometheus.NewDesc("poolkeeper_stage_oldest_change_timestamp_seconds",
			"Since when the oldest of a stage's waiting changes has waited.", []string{"stage"}, nil),
		valid: prometheus.NewDesc("poolkeeper_rollout_policy_valid",
			"0 while changes wait because the RolloutPolicy cannot be followed.", nil, nil),
	}
}

func (c collector) Describe(descriptions chan<- *prometheus.Desc) {
	descriptions <- c.pools
	descriptions <- c.waiting
	descriptions <- c.valid
}

func (c collector) Collect(metrics chan<- prometheus.Metric) {
	d := c.of.latest.Load()
	if d == nil || !d.Policy.InForce() {
		return
	}
	gauge := func(description *prometheus.Desc, value int64, labels ...string) {
		metrics <- prometheus.MustNewConstMetric(description, prometheus.GaugeValue, float64(value), labels...)
	}
	gauge(c.valid, map[bool]int64{true: 1}[d.Policy.Fault == ""])
	if len(d.Stages()) == 0 && !d.waitingSince.IsZero() { // A pause needs no stages, and is as easily forgotten.
		gauge(c.waiting, d.waitingSince.Unix(), "")
	}
	reported := map[string]bool{}
	for _, stage := range d.Stages() {
		if reported[stage.Name] { // A policy that is not valid must not fail the whole scrape.
			continue
		}
		reported[stage.Name] = true
		n := stage.Counts()
		for state, count := range map[string]int32{
			"Done": n.Done, "Waiting": n.Waiting, "UnderWay": n.UnderWay, "Failing": n.Failing,
			"PassedOver": n.PassedOver,
		} {
			gauge(c.pools, int64(count), stage.Name, state)
		}
		if since := stage.WaitingSince(); !since.IsZero() {
			gauge(c.waiting, since.Unix(), stage.Name)
		}
	}
}

func oldestWait(fleet stages.Fleet) (oldest time.Time) {
	for _, p := range fleet.Pools {
		if p.State == stages.Waiting && !p.PassedOver {
			_, since := p.Phase()
			oldest = order.Earliest(oldest, since)
		}
	}
	return oldest
}
