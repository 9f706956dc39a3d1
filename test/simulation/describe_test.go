package simulation

import (
	"fmt"
	"strings"

	hivev1 "poolkeeper.io/poolkeeper/pkg/apis/hive/v1"
	"poolkeeper.io/poolkeeper/pkg/model"
)

// described is a version of a pool, for the log.
type described struct {
	pool  *hivev1.MachinePool
	shape shape
}

func (d described) String() string {
	size := "no size"
	if spec := d.pool.Spec; spec.Replicas != nil {
		size = fmt.Sprint(*spec.Replicas, " replicas")
	} else if spec.Autoscaling != nil {
		size = fmt.Sprintf("autoscaling %d to %d", spec.Autoscaling.MinReplicas, spec.Autoscaling.MaxReplicas)
	}
	if d.pool.DeletionTimestamp != nil {
		size = "DELETING, " + size
	}
	return fmt.Sprintf("%s, %+v, labels %v, taints %v, %v",
		size, d.shape, d.pool.Spec.Labels, d.pool.Spec.Taints, d.pool.Annotations)
}

// String shows the pools and the spoke, for a history that has failed.
func (c *cluster) String() string {
	var out strings.Builder
	fmt.Fprintf(&out, "faults %+v\n", c.faults)
	for _, p := range c.livePools() {
		fmt.Fprintf(&out, "pool %s: %s\n", p.poolName, described{p.live, p.shapeOf(p.live)})
		for _, conditionType := range []string{"Synced", "Ready", "Progressing", "UpToDate"} {
			condition := p.condition(conditionType)
			fmt.Fprintf(&out, "  %s=%s %s: %s\n", conditionType, condition.Status, condition.Reason, condition.Message)
		}
	}
	for _, set := range all[*model.MachineSet](c.spoke.objects) {
		fmt.Fprintf(&out, "set %s of %q: %d replicas, %v, %v\n",
			set.Name, set.Labels[poolLabel], set.Replicas, c.instanceOf(set.ProviderSpec), set.Annotations)
		for _, m := range c.spoke.machinesOf(set) {
			fmt.Fprintf(&out, "  %s: %s, ready %t, marked %t, %v\n",
				m.Name, m.Phase, c.spoke.ready(m), m.Marked, c.instanceOf(m.ProviderSpec))
		}
	}
	for _, m := range list(c.spoke.objects, func(m *model.Machine) bool { return m.Released != nil || m.ClusterAPI }) {
		fmt.Fprintf(&out, "%s: %s, released %v, under Cluster API %t\n", m.Name, m.Phase, m.Released, m.ClusterAPI)
	}
	for _, a := range all[*model.Autoscaler](c.spoke.objects) {
		fmt.Fprintf(&out, "autoscaler %s of %s: %d to %d\n", a.Name, a.Target, a.Min, a.Max)
	}
	return out.String()
}

// verdicts is pools as they were at one moment.
type verdicts []*hivev1.MachinePool

func (v verdicts) String() string {
	var out strings.Builder
	for _, p := range v {
		for _, c := range p.Status.Conditions {
			fmt.Fprintf(&out, "  %s %s=%s %s: %s\n", p.Spec.Name, c.Type, c.Status, c.Reason, c.Message)
		}
	}
	return out.String()
}

func (v verdicts) reasons() (reasons []string) {
	for _, p := range v {
		for _, c := range p.Status.Conditions {
			reasons = append(reasons, c.Reason)
		}
	}
	return reasons
}
