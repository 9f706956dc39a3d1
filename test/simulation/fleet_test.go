package simulation

import (
	"context"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"k8s.io/apimachinery/pkg/types"

	"poolkeeper.io/poolkeeper/pkg/annotations"
	hivev1 "poolkeeper.io/poolkeeper/pkg/apis/hive/v1"
	policyv1 "poolkeeper.io/poolkeeper/pkg/apis/poolkeeper/v1alpha1"
	"poolkeeper.io/poolkeeper/pkg/stages"
)

const soak = 30 * time.Second

// fleet is many clusters of one pool each, whose changes are staged by a policy or by the flags.
type fleet struct {
	*history

	t      *testing.T
	ranked []*machinePool
	// onTick is called once a second.
	onTick func()

	policy  *policyv1.RolloutPolicy
	flags   stages.Flags
	planted plantedFault
	// ledger outlasts a restart only if there is a policy to hold it.
	ledger    annotations.LedgerRecord
	decision  stages.Decision
	decidedAt time.Time
	// versions sums up the hub that the decision was made from.
	versions int
}

func (f *fleet) restart() {
	f.history.restart()
	if f.decision = (stages.Decision{}); f.policy == nil {
		f.ledger = annotations.LedgerRecord{}
	}
	f.decide()
	f.controller.runner.Permit = func(
		_ context.Context, p *hivev1.MachinePool, c *hivev1.ClusterDeployment,
	) stages.Permit {
		permit := f.decision.PermitFor(p, c, time.Now())
		if f.planted.permit != nil {
			f.planted.permit(&permit)
		}
		return permit
	}
}

func (f *fleet) read() (all stages.Fleet) {
	for _, p := range f.ranked {
		if all.Clusters = append(all.Clusters, p.cachedDeployment.Labels); p.cached == nil {
			continue
		}
		if read, takesPart := stages.ReadPool(p.cached, p.cachedDeployment, time.Now()); takesPart {
			all.Pools = append(all.Pools, &read)
		}
	}
	if f.planted.fleet != nil {
		f.planted.fleet(&all)
	}
	return all
}

func (f *fleet) decide() {
	all, now, before := f.read(), time.Now(), f.decision
	if f.decision = stages.Decide(stages.NewPolicy(f.policy, f.flags), f.ledger, all, now); f.planted.decision != nil {
		f.planted.decision(&f.decision)
	}
	f.ledger = annotations.Decode[annotations.LedgerRecord](annotations.Encode(f.decision.Ledger))
	for _, p := range f.decision.Concerns(before, all, f.decidedAt, now) {
		namespace, name, _ := strings.Cut(p.Key, "/")
		f.controller.wake(types.NamespacedName{Namespace: namespace, Name: name})
	}
	f.decidedAt = now
}

// runFor decides only when the hub has changed or the last decision asks for it, so a lost wake shows.
func (f *fleet) runFor(d time.Duration) {
	for end := time.Now().Add(d); time.Now().Before(end) && f.failure == ""; time.Sleep(time.Second) {
		synctest.Wait()
		f.controller.runDue()
		var versions int
		for _, p := range f.ranked {
			if versions += p.hubVersion; p.deployment.Spec.PowerState == "" {
				p.tick()
			}
		}
		if again := f.decision.Again; versions != f.versions || (!again.IsZero() && !time.Now().Before(again)) {
			f.decide()
		}
		f.versions = versions
		f.onTick()
	}
}
