package machinepool

import (
	"context"
	"strings"
	"testing"

	"github.com/prometheus/client_golang/prometheus/testutil"
	"github.com/stretchr/testify/assert"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	hivev1 "poolkeeper.io/poolkeeper/pkg/apis/hive/v1"
	"poolkeeper.io/poolkeeper/pkg/reconcile"
	"poolkeeper.io/poolkeeper/pkg/rollout"
)

func TestPoolMetrics(t *testing.T) {
	var p hivev1.MachinePool
	p.Namespace, p.Name, p.Spec.ClusterDeploymentRef.Name = "n", "c-w", "c"
	turn := hivev1.Condition{Type: "RolloutTurn", Status: "True", Reason: "Halted"}
	p.Status.Conditions = []hivev1.Condition{turn, turn, {Type: "Foreign", Status: "True"}}
	pools := func(context.Context) []*hivev1.MachinePool { return []*hivev1.MachinePool{&p} }
	counts := &reconcile.MachineCounts{
		Wanted: 3, Ready: 2, Outdated: new(1), ByCause: map[rollout.Cause]int{rollout.Expired: 2},
	}
	states := poolStates{byPool: map[types.NamespacedName]poolState{client.ObjectKeyFromObject(&p): {machines: counts}}}

	assert.Equal(t, 1+len(rollout.Causes()), testutil.CollectAndCount(newPoolCollector(pools, &states, false)))
	collector := newPoolCollector(pools, &states, true)
	assert.NoError(t, testutil.CollectAndCompare(collector, strings.NewReader(`
		# HELP poolkeeper_pools Pools by condition.
		# TYPE poolkeeper_pools gauge
		poolkeeper_pools{condition="RolloutTurn",reason="Halted",status="True"} 1
		# HELP poolkeeper_pool_condition 1 for each condition that a pool has now.
		# TYPE poolkeeper_pool_condition gauge
		poolkeeper_pool_condition{cluster="c",condition="RolloutTurn",`+
		`namespace="n",pool="c-w",reason="Halted",status="True"} 1
		# HELP poolkeeper_pool_machines_wanted Machines that a pool should have ready.
		# TYPE poolkeeper_pool_machines_wanted gauge
		poolkeeper_pool_machines_wanted{cluster="c",namespace="n",pool="c-w"} 3
		# HELP poolkeeper_pool_machines_ready Machines that a pool's Ready condition counts as ready.
		# TYPE poolkeeper_pool_machines_ready gauge
		poolkeeper_pool_machines_ready{cluster="c",namespace="n",pool="c-w"} 2
		# HELP poolkeeper_pool_machines_outdated Machines that depart from their pool although their set does not.
		# TYPE poolkeeper_pool_machines_outdated gauge
		poolkeeper_pool_machines_outdated{cluster="c",namespace="n",pool="c-w"} 1
		# HELP poolkeeper_machines_to_replace Machines that have a cause for replacement.
		# TYPE poolkeeper_machines_to_replace gauge
		poolkeeper_machines_to_replace{cause="Drift"} 0
		poolkeeper_machines_to_replace{cause="Expired"} 2
		poolkeeper_machines_to_replace{cause="Requested"} 0
		poolkeeper_machines_to_replace{cause="SpotReturn"} 0
	`)))

	states.update(client.ObjectKeyFromObject(&p), func(s *poolState) { s.machines = nil })
	assert.Equal(t, 2+len(rollout.Causes()), testutil.CollectAndCount(collector))
}
