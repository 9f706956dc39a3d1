package plan

import (
	"cmp"
	"slices"

	corev1 "k8s.io/api/core/v1"

	hivev1 "poolkeeper.io/poolkeeper/pkg/apis/hive/v1"
	"poolkeeper.io/poolkeeper/pkg/internal/order"
	"poolkeeper.io/poolkeeper/pkg/pool"
)

// outdatedMachines returns the set's Machines that depart from the pool in a field that it controls.
func (p *planner) outdatedMachines(s *slot) []*pool.Machine {
	departs := map[pool.ProviderSpec]bool{}
	return slices.DeleteFunc(p.Spoke.MachinesOf(s.set.Name), func(m *pool.Machine) bool {
		subnet, own := p.layout.MachineSubnets[m.Name]
		if !own {
			subnet = s.site.Subnet
		}
		if subnet != "" && s.Subnet != "" && subnet != s.Subnet {
			return false
		}
		if _, known := departs[m.ProviderSpec]; !known {
			differences, err := p.layout.Generator.Differences(m.ProviderSpec, s.Zone)
			departs[m.ProviderSpec] = err == nil && len(differences) > 0
		}
		return !departs[m.ProviderSpec]
	})
}

// census is the state of a rollout. All of it is read from the spoke, so a restart loses nothing.
type census struct {
	// spare is the number of ready Machines beyond those that the pool wants.
	spare int32
	// extra is the number of Machines beyond the sets' sizes: asked for, running or still draining.
	extra int32
	// halted is true while the pool is in trouble.
	halted bool
}

// rollOut takes the next step in replacing outdated Machines: it lowers the surge where replacements
// are ready, and else raises it as far as the budget goes.
func (p *planner) rollOut(slots []*slot, others []*pool.MachineSet) {
	currency := p.plan.Currency
	if currency == nil {
		return
	}
	paired := slices.DeleteFunc(slices.Clone(slots), func(s *slot) bool { return s.leftAlone() || s.set == nil })
	for _, s := range paired {
		currency.Outdated += len(s.outdated)
	}

	c := p.takeCensus(slots)
	for _, set := range others {
		if p.isKnown(set) { // It is on its way out, but its surge is still running.
			c.extra += set.Surge()
		}
	}
	for _, s := range paired {
		// A step is safe only from a set that has the very Machines that it asks for.
		if p.layout.Doubt || s.size != s.set.Size() || len(p.Spoke.MachinesOf(s.set.Name)) != int(s.set.Replicas) {
			continue
		}
		if p.lowerSurge(s, &c); len(s.victims) == 0 && !c.halted && c.spare >= 0 {
			raise := max(0, min(p.maxSurge()-c.extra, int32(len(s.outdated))-s.surge))
			s.surge, c.extra = s.surge+raise, c.extra+raise
		}
	}

	switch {
	case p.Pool.Spec.Autoscaling != nil:
		currency.Stalled = "A rollout does not start while the pool autoscales; delete them one by one, or use fixed replicas."
	case p.options.MaxSurge == 0:
		currency.Stalled = "Annotate the pool " + pool.AnnotationMaxSurge + "=1 to replace them, or delete them one by one."
	case c.halted:
		currency.Stalled = "The rollout is halted until the pool is Ready; see that condition, or revert the pool."
	case p.layout.Doubt && !p.layout.Pending:
		currency.Stalled = "The rollout waits until it is known where the sets should be; see MachineSetsGenerated."
	default:
		currency.RollingOut = currency.Outdated > 0
	}
}

// maxSurge is zero under autoscaling, where a surge would be taken for spare capacity and removed.
func (p *planner) maxSurge() int32 {
	if p.Pool.Spec.Autoscaling != nil {
		return 0
	}
	return p.options.MaxSurge
}

func (p *planner) takeCensus(slots []*slot) census {
	c := census{halted: hivev1.FindCondition(p.Pool.Status.Conditions, pool.Ready).Status == corev1.ConditionFalse}
	for _, s := range slots {
		if s.set == nil {
			c.spare -= s.size
			continue
		}
		size := s.size
		if s.leftAlone() {
			size = s.set.Size()
		}
		var live, draining int32
		for _, m := range p.Spoke.Machines {
			switch {
			case m.Set != s.set.Name:
			case m.Deleting:
				draining++
			default:
				live++
				c.halted = c.halted || m.Failed()
			}
		}
		// Machines beyond the replicas are about to go, and may all be ready ones.
		asked := size + s.surge
		c.spare += p.countReady(s) - max(0, live-min(asked, s.set.Replicas)) - size
		c.extra += max(live, asked) + draining - size
	}
	return c
}

func (p *planner) countReady(s *slot) int32 {
	var ready int32
	for _, m := range p.Spoke.MachinesOf(s.set.Name) {
		if p.Spoke.IsReady(m) {
			ready++
		}
	}
	return ready
}

// lowerSurge picks the Machines that can go without costing the set or the pool a ready one that it needs.
func (p *planner) lowerSurge(s *slot, c *census) {
	if s.surge == 0 {
		return
	}
	needed := int32(0)
	if p.maxSurge() > 0 {
		needed = int32(len(s.outdated))
	}
	isOutdated := func(m *pool.Machine) bool { return slices.Contains(s.outdated, m) }
	machines := p.Spoke.MachinesOf(s.set.Name)
	slices.SortStableFunc(machines, func(a, b *pool.Machine) int {
		return cmp.Or(order.TrueFirst(!p.Spoke.IsReady(a), !p.Spoke.IsReady(b)), order.TrueFirst(a.Marked, b.Marked),
			order.TrueFirst(isOutdated(a), isOutdated(b)), a.Created.Compare(b.Created))
	})

	spareHere := p.countReady(s) - s.size
	for _, m := range machines {
		unneeded := s.surge > needed
		var goes bool
		if p.Spoke.IsReady(m) {
			goes = spareHere > 0 && (unneeded || (isOutdated(m) && !c.halted && c.spare > 0))
		} else {
			// This is how a reverted pool sheds the Machine that failed to launch, halted or not.
			goes = unneeded || (isOutdated(m) && m.Node == "")
		}
		if !goes || s.surge == 0 {
			continue
		}
		s.victims, s.surge = append(s.victims, m), s.surge-1
		if isOutdated(m) {
			needed = max(0, needed-1)
		}
		if p.Spoke.IsReady(m) {
			spareHere, c.spare = spareHere-1, c.spare-1
		}
	}
}
