package machinepool

import (
	"context"
	"slices"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"sigs.k8s.io/controller-runtime/pkg/client"

	hivev1 "poolkeeper.io/poolkeeper/pkg/apis/hive/v1"
	"poolkeeper.io/poolkeeper/pkg/model"
	"poolkeeper.io/poolkeeper/pkg/rollout"
)

// poolCollector reads pools when it is scraped, so that no series outlives its pools.
type poolCollector struct {
	pools   func(context.Context) []*hivev1.MachinePool
	states  *poolStates
	perPool bool

	total, condition, wanted, ready, outdated, byCause *prometheus.Desc
}

func newPoolCollector(
	pools func(context.Context) []*hivev1.MachinePool, states *poolStates, perPool bool,
) poolCollector {
	ofPool, ofCondition := []string{"namespace", "pool", "cluster"}, []string{"condition", "status", "reason"}
	return poolCollector{
		pools: pools, states: states, perPool: perPool,
		total: prometheus.NewDesc("poolkeeper_pools", "Pools by condition.", ofCondition, nil),
		condition: prometheus.NewDesc("poolkeeper_pool_condition", "1 for each condition that a pool has now.",
			slices.Concat(ofPool, ofCondition), nil),
		wanted: prometheus.NewDesc("poolkeeper_pool_machines_wanted",
			"Machines that a pool should have ready.", ofPool, nil),
		ready: prometheus.NewDesc("poolkeeper_pool_machines_ready",
			"Machines that a pool's Ready condition counts as ready.", ofPool, nil),
		outdated: prometheus.NewDesc("poolkeeper_pool_machines_outdated",
			"Machines that depart from their pool although their set does not.", ofPool, nil),
		byCause: prometheus.NewDesc("poolkeeper_machines_to_replace",
			"Machines that have a cause for replacement.", []string{"cause"}, nil),
	}
}

func (c poolCollector) Describe(descriptions chan<- *prometheus.Desc) {
	for _, description := range []*prometheus.Desc{c.total, c.condition, c.wanted, c.ready, c.outdated, c.byCause} {
		descriptions <- description
	}
}

func (c poolCollector) Collect(metrics chan<- prometheus.Metric) {
	ctx, cancel := context.WithTimeout(context.Background(), 2*time.Second)
	defer cancel()
	gauge := func(description *prometheus.Desc, value int, labels ...string) {
		metrics <- prometheus.MustNewConstMetric(description, prometheus.GaugeValue, float64(value), labels...)
	}
	ours := append(model.ConditionTypes(), model.ScalingFromZero, model.RolloutTurn, model.FallbackInUse)
	totals, causes := map[[3]string]int{}, map[rollout.Cause]int{}
	for _, p := range c.pools(ctx) {
		name := []string{p.Namespace, p.Name, p.Spec.ClusterDeploymentRef.Name}
		// Going by type, a condition that another writer has stored twice cannot fail the whole scrape.
		for _, conditionType := range ours {
			condition := hivev1.FindCondition(p.Status.Conditions, conditionType)
			if condition.Status == "" {
				continue
			}
			state := [3]string{conditionType, string(condition.Status), condition.Reason}
			totals[state]++
			if c.perPool {
				gauge(c.condition, 1, slices.Concat(name, state[:])...)
			}
		}
		counts := c.states.get(client.ObjectKeyFromObject(p)).machines
		if counts == nil {
			continue
		}
		for cause, count := range counts.ByCause {
			causes[cause] += count
		}
		if c.perPool {
			gauge(c.wanted, counts.Wanted, name...)
			gauge(c.ready, counts.Ready, name...)
			if counts.Outdated != nil {
				gauge(c.outdated, *counts.Outdated, name...)
			}
		}
	}
	for _, cause := range rollout.Causes() {
		gauge(c.byCause, causes[cause], string(cause))
	}
	for state, total := range totals {
		gauge(c.total, total, state[:]...)
	}
}

// ownPools returns this shard's pools, or none while the cache has not synced.
func (r *reconciler) ownPools(ctx context.Context) (own []*hivev1.MachinePool) {
	for _, stored := range r.poolsByCluster.all() {
		if _, mine, _ := r.clusterOf(ctx, &stored.MachinePool); mine {
			own = append(own, &stored.MachinePool)
		}
	}
	return own
}
