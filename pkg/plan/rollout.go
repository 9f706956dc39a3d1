package plan

import (
	"cmp"
	"slices"

	"poolkeeper.io/poolkeeper/pkg/annotations"
	"poolkeeper.io/poolkeeper/pkg/model"
	"poolkeeper.io/poolkeeper/pkg/problem"
	"poolkeeper.io/poolkeeper/pkg/rollout"
)

// rolloutPolicy says what the pool's rollout may do.
func (p *planner) rolloutPolicy() rollout.Policy {
	policy := rollout.Policy{Surge: p.options.MaxSurge}
	if policy.Surge == nil && !p.options.NeverReplaces &&
		(p.HasUnwanted() || (p.options.MayReplace() && slices.ContainsFunc(p.Owned(), p.hasRequested))) {
		policy.Surge, policy.Implied = &annotations.SurgeLimit{Count: 1}, true
	}
	if !p.braked() {
		policy.Wait = rollout.Stall(p.Turn.Wait)
	}
	switch {
	case p.braked():
		policy.Hold.Reason = model.RolloutPaused
		policy.Hold.Message = "The rollout waits until the annotation that UnsupportedConfiguration names is corrected."
		surging := slices.ContainsFunc(p.Owned(), func(set *model.MachineSet) bool { return set.Surge() > 0 })
		if surging || len(p.Released()) > 0 { // The steps end even if max-surge is what cannot be read.
			policy.Surge, policy.Implied = &annotations.SurgeLimit{}, false
		}
	case p.Turn.Paused:
		policy.Hold.Reason = model.RolloutPaused
		policy.Hold.Message = "The RolloutPolicy is paused; run `poolkeeper rollout resume` to go on."
	}
	return policy
}

func (p *planner) hasRequested(set *model.MachineSet) bool {
	return slices.ContainsFunc(p.Spoke.WithReleased(set), func(m *model.Machine) bool {
		return p.options.Requests(m.Created, p.Now) ||
			(p.options.MaxAge > 0 && !p.Now.Before(m.Created.Add(p.options.MaxAge)))
	})
}

// checkMaxAge refuses an age at which a Machine could expire before its forerunner has gone.
func (p *planner) checkMaxAge() []*problem.Problem {
	if p.options.MaxAge == 0 || p.options.MaxAge/2 >= p.Grace() {
		return nil
	}
	return []*problem.Problem{problem.New(problem.InvalidPool,
		"Annotation %s is %s, but must be at least twice the registration grace of %s, such as 720h or 30d.",
		annotations.MaxAge, p.Pool.Annotations[annotations.MaxAge], p.Grace()).
		Fix("Correct or remove the annotation; until then the pool only grows.")}
}

// observeRollout hands the zones to the package rollout. A set that is not the pool's, and stays so, takes no part.
func (p *planner) observeRollout(shaped []shapedZone, writes *model.Writes) (zones []budgetedZone, _ *rollout.Rollout) {
	var sets []*rollout.Set
	zones = slices.Grow(zones, len(shaped))
	for i, z := range shaped {
		s := &rollout.Set{Held: z.held()}
		zones = append(zones, budgetedZone{shapedZone: &shaped[i], Set: s})
		if z.held() && !p.owns(z.set) {
			continue
		}
		if sets = append(sets, s); z.set == nil {
			continue
		}
		s.Object, s.Foreign, s.HidesMachines = z.set, p.managedElsewhere(z.set) != nil, p.hidesMachines(z.set)
		s.Reshaped, s.Drifted, s.LackTaint, s.Stuck = z.reshaped, z.drifted, p.lackingNoExecute(z.set), z.stuck
		if p.isSpot(z.spec) {
			s.OnDemand = z.onDemand
		}
		// Going to or from on-demand begins the rollout's record anew, so that those Machines are no replacements.
		s.Reshaped = s.Reshaped || (p.listsOnDemand() && p.isSpot(z.spec) != p.isSpot(z.set.ProviderSpec))
		if len(z.stuck) > 0 {
			s.Tries = cmp.Or(z.fallback, p.typeOf(z.spec))
		}
		s.HasTemplate = z.spec == z.set.ProviderSpec &&
			sameLabelsAndTaints(p.templateLabelsAndTaints(z.set), z.set.LabelsAndTaints)
		if z.bounds != nil {
			s.Min = z.bounds.Min
		}
		for m := range z.patched {
			if !p.patchesMachines() || z.held() || m.ClusterAPI {
				s.Unpatched = append(s.Unpatched, m)
			}
		}
	}
	return zones, rollout.Observe(rollout.Input{
		Scene: p.Scene, Policy: p.policy, InDoubt: p.layout.inDoubt(), Guessed: p.layout.certainty == guessed,
		SparesWorkers: p.sparesWorkers, Options: p.options, InstanceType: p.layout.InstanceType,
	}, sets, writes)
}

// extraIn counts the steps that are still running in sets that are on their way out.
func (p *planner) extraIn(left []leftover) (extra int32) {
	for _, l := range left {
		if p.isKnown(l.set) {
			extra += l.set.Surge() + int32(len(p.Spoke.ReleasedFrom(l.set)))
		}
	}
	return extra
}
