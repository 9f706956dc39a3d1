package simulation

import (
	"fmt"
	"slices"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"

	hivev1 "poolkeeper.io/poolkeeper/pkg/apis/hive/v1"
	policyv1 "poolkeeper.io/poolkeeper/pkg/apis/poolkeeper/v1alpha1"
	"poolkeeper.io/poolkeeper/pkg/model"
	"poolkeeper.io/poolkeeper/pkg/stages"
)

const (
	stageCount, stageSize = 3, 2
	settle                = 20 * time.Second
	// lag is how long the controller gets to learn of something, its spaced status included.
	lag = 3 * time.Second
)

// stagedFleet is a fleet under a policy of three stages. Only the second has room for both its pools,
// and the last needs approval.
type stagedFleet struct {
	*fleet

	members  []*member
	pausedAt time.Time
}

// member is the oracle's own account of one pool, from the edits and the spoke alone.
type member struct {
	*machinePool

	stage int
	// wanted is the size that the pool has asked for since editedAt, and given the one that its sets may have.
	wanted, given int
	editedAt      time.Time
	// open is true from the first write of a change until it has soaked. soundSince is when it was complete.
	open       bool
	soundSince time.Time
	// troubled is true once it has been ill with an open change.
	troubled bool
	// unproven is true if another pool has given up its change while this one's waited.
	unproven, approved bool
	// awakeSince is zero while the cluster hibernates.
	awakeSince time.Time
}

func newStagedFleet(t *testing.T, seed uint64, seen tally, planted plantedFault) *stagedFleet {
	f := &stagedFleet{fleet: &fleet{t: t, history: newHistory(t.Context(), 2*seed, seen), planted: planted}}
	f.policy = &policyv1.RolloutPolicy{Spec: policyv1.PolicySpec{Settle: policyv1.Duration(settle.String())}}
	for stage := range stageCount {
		env := map[string]string{"env": fmt.Sprint("stage", stage)}
		f.policy.Spec.Stages = append(f.policy.Spec.Stages, policyv1.Stage{
			Name: env["env"], ClusterSelector: &metav1.LabelSelector{MatchLabels: env},
			Soak: policyv1.Duration(soak.String()), MaxConcurrency: new(intstr.FromInt(roomIn(stage))),
		})
		for n := range stageSize {
			c := newCluster(f.history, fmt.Sprintf("fleet%d%d", stage, n), onAWS())
			c.deployment.Labels = env
			c.install(workerPool, false)
			c.addPool(workerPool, 3, "a", "b", "c")
			c.pools[0].edit(func(p *hivev1.MachinePool, _ *shape) {
				p.Annotations[override], p.Annotations[maxSurge] = "true", "3"
			})
			f.others, f.ranked = append(f.others, c), append(f.ranked, c.pools[0])
			f.members = append(f.members,
				&member{
					machinePool: c.pools[0], stage: stage, wanted: firstSize, given: firstSize, awakeSince: time.Now(),
				})
		}
	}
	f.policy.Spec.Stages[stageCount-1].Approval = policyv1.Manual
	f.onWrite, f.onTick = f.checkTurn, f.follow
	t.Cleanup(func() { f.controller.stop() })
	f.restart()
	f.runFor(lag)
	return f
}

func roomIn(stage int) int { return 1 + stage%2 }

func (m *member) counts() bool {
	return m.live != nil && m.live.DeletionTimestamp == nil && !m.awakeSince.IsZero() && time.Since(m.awakeSince) > lag
}

func (m *member) waits() bool { return m.wanted != m.given }

// hasOnly tells whether every Machine of the pool is ready and of that size.
func (m *member) hasOnly(size int) bool {
	return len(list(m.spoke.objects, func(machine *model.Machine) bool {
		return machine.MachineLabels[roleLabel] != "master" && !machine.Deleting &&
			(m.instanceOf(machine.ProviderSpec).size != size || (m.soundSince.IsZero() && !m.spoke.ready(machine)))
	})) == 0
}

// follow keeps each pool's account, once a second.
func (f *stagedFleet) follow() {
	for _, m := range f.members {
		switch {
		case !m.open || m.live == nil:
		case len(m.failedMachines()) > 0 || m.condition("Ready").Status != "True":
			m.troubled, m.soundSince = true, time.Time{}
		case !m.hasOnly(m.given):
			m.soundSince = time.Time{}
		case m.soundSince.IsZero():
			m.soundSince = time.Now()
		case time.Since(m.soundSince) >= soak-lag:
			m.open = false
		}
	}
}

// checkTurn is the eighth promise, at each write to a spoke.
func (f *stagedFleet) checkTurn(p *machinePool, change model.Change) {
	set, isSet := change.After.(*model.MachineSet)
	i := slices.IndexFunc(f.members, func(m *member) bool { return m.machinePool == p })
	if !isSet || i < 0 {
		return
	}
	m, size := f.members[i], p.instanceOf(set.ProviderSpec).size
	if size == m.given {
		if m.waits() && change.Verb == model.Create {
			f.count("zone added while a change waited")
		}
		return
	}
	if why := f.whyNot(m); size != m.wanted {
		f.failf("%s got the size %d, which its pool has not asked for", set.Name, size)
	} else if m.troubled && why != "" {
		f.count("failing pool edited")
	} else if why != "" {
		f.failf("%s got the size %d although %s", set.Name, size, why)
	}
	f.count(fmt.Sprint("turn in stage ", m.stage))
	m.given, m.open, m.soundSince, m.unproven = size, true, time.Time{}, false
	m.troubled = m.troubled && m.condition("Ready").Status != "True"
}

// whyNot says why a pool's turn cannot have come.
func (f *stagedFleet) whyNot(m *member) string {
	switch {
	case !f.pausedAt.IsZero() && time.Since(f.pausedAt) > lag:
		return "the policy is paused"
	case m.unproven:
		return "a pool has given that change up"
	case m.stage == stageCount-1 && !m.approved:
		return "nobody has approved"
	case m.stage > 0 && time.Since(m.editedAt) < settle:
		return "the rest of its commit may be on its way"
	}
	var underWay int
	for _, other := range f.members {
		switch {
		case other == m, !other.counts(), other.stage > m.stage, time.Since(other.editedAt) <= lag:
		case other.stage < m.stage && (other.waits() || other.open):
			return other.name + " has not finished"
		case other.open && !other.waits() && other.given == brokenSize && time.Since(other.editedAt) > 0 &&
			other.condition("Ready").Status == "False" &&
			time.Since(other.condition("Ready").LastTransitionTime.Time) > lag:
			return other.name + " is failing"
		case other.open && !other.waits():
			underWay++
		}
	}
	if underWay >= roomIn(m.stage) {
		return "its stage has no room"
	}
	return ""
}

// ask edits pools one after another, in any order, as a commit arrives.
func (f *stagedFleet) ask(size int, members ...*member) {
	members = slices.Clone(members)
	f.rand.Shuffle(len(members), func(i, j int) { members[i], members[j] = members[j], members[i] })
	for _, m := range members {
		if m.live == nil || m.live.DeletionTimestamp != nil || m.wanted == size {
			continue
		}
		f.notef("%s asks for the size %d", m.name, size)
		f.giveUp(m, members)
		m.wanted, m.editedAt, m.approved, m.unproven = size, time.Now(), false, false
		m.openLedger()
		m.edit(func(_ *hivev1.MachinePool, s *shape) { s.size = size })
		f.runFor(time.Second)
	}
}

// giveUp notes the changes that a pool leaves unproven: those that are older than the commit that ends its turn.
func (f *stagedFleet) giveUp(m *member, commit []*member) {
	if !m.open || m.waits() || !m.counts() {
		return
	}
	for _, other := range f.members {
		if other.waits() && !other.open && !slices.Contains(commit, other) && time.Since(other.editedAt) > settle+lag {
			other.unproven = true
			f.count("change abandoned")
		}
	}
}

func (f *stagedFleet) hibernate(m *member, sleeps bool) {
	if sleeps == m.awakeSince.IsZero() {
		return
	}
	f.notef("%s sleeps: %v", m.name, sleeps)
	m.awakeSince = map[bool]time.Time{false: time.Now()}[sleeps]
	m.editDeployment(func(d *hivev1.ClusterDeployment) {
		d.Spec.PowerState = map[bool]string{true: "Hibernating"}[sleeps]
	})
}

// resume and approve do what the commands of those names do.
func (f *stagedFleet) resume() {
	f.notef("resume")
	f.policy.Spec.Paused, f.pausedAt = false, time.Time{}
	f.ledger, _ = f.survey().Resume(f.ledger, f.read())
	for _, m := range f.members {
		m.unproven = false
	}
	f.decide()
}

func (f *stagedFleet) approve() {
	f.notef("approve")
	f.ledger, _, _ = f.survey().Approve(f.ledger, fmt.Sprint("stage", stageCount-1))
	for _, m := range f.members {
		m.approved = m.approved || m.waits() || m.open
	}
	f.decide()
}

func (f *stagedFleet) survey() stages.Decision {
	return stages.Survey(stages.NewPolicy(f.policy, f.flags), f.ledger, f.read(), time.Now())
}

func (f *stagedFleet) act() {
	m := pick(f.history, f.members...)
	if i := slices.IndexFunc(f.members, func(m *member) bool { return m.open }); i >= 0 && f.chance(60) {
		m = f.members[i]
	}
	switch roll := f.rand.IntN(100); {
	case roll < 22:
		f.ask(pick(f.history, brokenSize, brokenSize, firstSize, 8, 16), f.members...)
	case roll < 42:
		f.ask(pick(f.history, firstSize, firstSize, 8), m)
	case roll < 52 && m.live != nil:
		m = pick(f.history, f.members[stageSize:]...)
		f.grow(m)
	case roll < 55 && m.counts():
		f.notef("%s is deleted", m.name)
		f.giveUp(m, nil)
		m.edit(func(p *hivev1.MachinePool, _ *shape) {
			p.Annotations[deletionPolicy], p.DeletionTimestamp = "Orphan", new(metav1.Now())
		})
	case roll < 65:
		f.hibernate(m, !m.awakeSince.IsZero())
	case roll < 72 && f.pausedAt.IsZero():
		f.notef("pause")
		f.policy.Spec.Paused, f.pausedAt = true, time.Now()
		f.decide()
	case roll < 80:
		f.resume()
	case roll < 88:
		f.approve()
	case roll < 94:
		f.notef("kill")
		f.restart()
	default:
		f.restore()
	}
}

func (f *stagedFleet) grow(m *member) {
	if m.live != nil {
		f.notef("%s grows into another zone", m.name)
		m.openLedger()
		m.edit(func(p *hivev1.MachinePool, s *shape) {
			p.Spec.Replicas, s.zones = new(min(*p.Spec.Replicas+1, 5)), realZones()
		})
	}
}

// restore is from a backup that has no status.
func (f *stagedFleet) restore() {
	f.notef("the hub is restored")
	for _, m := range f.members {
		if m.live != nil {
			restored := m.live.DeepCopy()
			restored.Status = hivev1.MachinePoolStatus{}
			m.store(restored)
		}
	}
	f.restart()
}

// run ends with a good change, which has to reach every cluster.
func (f *stagedFleet) run() {
	f.ask(pick(f.history, brokenSize, 8), f.members...)
	for range 2 * stepsPerHistory {
		f.runFor(pick(f.history, 2*time.Second, 15*time.Second, soak, 2*soak))
		f.act()
	}
	for _, m := range f.members {
		f.hibernate(m, false)
	}
	f.runFor(lag)
	f.ask(mendedSize, f.members...)
	lags := func(m *member) bool { return m.live != nil && (m.waits() || m.open) }
	for round := 0; slices.ContainsFunc(f.members, lags) && f.failure == ""; round++ {
		if round == 30 {
			f.failf("a good change does not reach every cluster: %v", f.decision.Next(time.Now()))
		}
		f.resume()
		f.approve()
		f.runFor(soak)
	}
}

func simulateStages(t *testing.T, seed uint64, seen tally, planted plantedFault) (failure string) {
	synctest.Test(t, func(t *testing.T) {
		f := newStagedFleet(t, seed, seen, planted)
		f.run()
		failure = f.failure
	})
	return failure
}

func TestStagedHistories(t *testing.T) {
	t.Parallel()
	seen := tally{}
	for n := range uint64(*histories/25 + 1) {
		if failure := simulateStages(t, *firstSeed+n, seen, plantedFault{}); failure != "" {
			t.Errorf("Run this test with -seed %d. Of its clusters, %s", *firstSeed+n, failure)
		}
	}
	for _, what := range []string{
		"turn in stage 2", "failing pool edited", "change abandoned", "zone added while a change waited",
	} {
		assert.True(t, seen[what] > 0 || *histories < 150, "no history had: %s", what)
	}
}

func TestAChangeIsAbandonedAlsoJustAfterARestore(t *testing.T) {
	t.Parallel()
	synctest.Test(t, func(t *testing.T) {
		f := newStagedFleet(t, 1, tally{}, plantedFault{})
		f.ask(brokenSize, f.members...)
		f.runFor(2 * settle)
		f.restore()
		f.runFor(lag)
		f.ask(firstSize, f.members[slices.IndexFunc(f.members, func(m *member) bool { return m.open })])
		f.runFor(4 * soak)
		assert.Empty(t, f.failure)
		assert.Equal(t, "RolloutAbandoned", f.decision.Next(time.Now()).Reason)
	})
}

// plantedFault spoils one input or output of the stages. The zero value spoils none.
type plantedFault struct {
	fleet    func(*stages.Fleet)
	decision func(*stages.Decision)
	permit   func(*stages.Permit)
}

func TestTheOracleCatchesFaultsInTheStages(t *testing.T) {
	t.Parallel()
	for mention, planted := range map[string]plantedFault{
		"although fleet": {fleet: func(f *stages.Fleet) { // Failing pools are overlooked.
			f.Pools = slices.DeleteFunc(f.Pools, func(p *stages.Pool) bool { return p.State == stages.Failing })
			f.Pools = slices.DeleteFunc(f.Pools, func(p *stages.Pool) bool { return p.State == stages.UnderWay })
		}},
		"has given that change up": {decision: func(d *stages.Decision) { d.Ledger.Abandoned = nil }},
		"has not finished":         {permit: func(p *stages.Permit) { p.Soak = 0 }},
	} {
		var failure string
		for seed := uint64(1); seed <= 20 && failure == ""; seed++ {
			failure = simulateStages(t, seed, tally{}, planted)
		}
		assert.Regexp(t, "got the size .*("+mention+"|has no room)", failure)
	}
}
