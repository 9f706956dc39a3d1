package plan

import (
	"fmt"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"

	"poolkeeper.io/poolkeeper/pkg/annotations"
	hivev1 "poolkeeper.io/poolkeeper/pkg/apis/hive/v1"
	"poolkeeper.io/poolkeeper/pkg/health"
	"poolkeeper.io/poolkeeper/pkg/model"
	"poolkeeper.io/poolkeeper/pkg/util/phrase"
)

// Stall is why no step of a rollout may begin.
type Stall int

const (
	notStalled Stall = iota
	notAsked
	// halted rollouts need a person.
	halted
	paused
	outsideWindow
	awaitingTurn
)

// Reason is that of the condition Progressing. It is empty unless the pool asks for a rollout, and that stands still.
func (s Stall) Reason() string {
	switch s {
	case halted:
		return health.RolloutHalted
	case paused:
		return health.RolloutPaused
	case outsideWindow:
		return health.OutsideWindow
	case awaitingTurn:
		return health.AwaitingTurn
	default:
		return ""
	}
}

// stall gives the weightiest reason why no step may begin, and says that for people.
func (p planner) stall(zones []rollingZone) (Stall, string) {
	open, opens := p.options.Window(p.Now)
	replaces := slices.ContainsFunc(zones, func(z rollingZone) bool { return len(z.outdated) > 0 })
	lacksTaint := func(z rollingZone) bool { return len(p.lackingNoExecute(z)) > 0 }
	switch trouble := p.trouble(zones); {
	case !p.options.RollsOut() && !replaces:
		return notAsked, "Annotate the pool " + annotations.SyncMachines + "=true to update them in place."
	case !p.options.RollsOut() && slices.ContainsFunc(zones, lacksTaint):
		return notAsked, "A new NoExecute taint is not synced, since it would evict past every disruption budget. " +
			"Annotate the pool " + annotations.MaxSurge + "=1 to replace them, or delete them one by one."
	case !p.options.RollsOut():
		return notAsked, "Annotate the pool " + annotations.MaxSurge + "=1 to replace them, or delete them one by one."
	case trouble != "":
		return halted, trouble
	case p.braked():
		return paused, "The rollout waits until the annotation that UnsupportedConfiguration names is corrected."
	case p.sparesWorkers:
		return paused, "The rollout waits until the cluster has another worker; see Synced."
	case p.options.RolloutPaused:
		return paused, "The rollout is paused; raise " + annotations.MaxSurge + " above 0 to go on."
	case !open:
		return outsideWindow, "The rollout waits for its window, which next opens at " +
			opens.UTC().Format(time.RFC3339) + "."
	case p.LimitsRollouts && p.stored(model.RolloutTurn).Status != corev1.ConditionTrue:
		return awaitingTurn, "The rollout waits for a turn; `poolkeeper status -A` shows which pools hold one."
	default:
		return notStalled, ""
	}
}

func (p planner) stored(conditionType string) hivev1.Condition {
	return hivev1.FindCondition(p.Pool.Status.Conditions, conditionType)
}

// trouble says what halts the rollout. It is empty if nothing does.
func (p planner) trouble(zones []rollingZone) string {
	if !p.options.RollsOut() ||
		!slices.ContainsFunc(zones, func(z rollingZone) bool { return len(z.outdated)+len(z.patched) > 0 }) {
		return ""
	}
	if halt := haltOf(zones); halt.Halt != "" {
		return describeHalt(halt)
	}
	for _, z := range zones {
		if failed := p.failedIn(z); failed != nil {
			return "The rollout is halted, because Machine " +
				failed.Name + " has failed; remove the cause and delete it, or revert the pool."
		}
	}
	why, blind := p.Spoke.Unreadable[model.KindRule]
	switch {
	case p.stored(model.Ready).Status == corev1.ConditionFalse:
		return "The rollout is halted until the pool is Ready; see that condition, or revert the pool."
	case p.layout.certainty == guessed:
		return "The rollout waits until it is known where the sets should be; see MachineSetsGenerated and Synced."
	case blind:
		return "The rollout is halted, because the cluster's NodeReadinessRules cannot be listed: " + why + "."
	case !slices.ContainsFunc(zones, func(z rollingZone) bool { return len(z.released)+len(p.replaceable(z)) > 0 }):
		return "The rollout is halted, because the outdated Machines are in a zone that is left alone, " +
			"under Cluster API, or would be taken up by another set's selector; delete them one by one."
	default:
		return ""
	}
}

// failedIn returns a failed Machine that is not about to be deleted, or nil.
func (p planner) failedIn(z rollingZone) *model.Machine {
	if z.set == nil {
		return nil
	}
	for _, m := range p.Spoke.MachinesOf(z.set.Name) {
		if m.Failed() && !slices.Contains(z.stuck, m) && !slices.Contains(z.unusable, m) {
			return m
		}
	}
	return nil
}

// replaceable returns the outdated Machines that a step could still begin with.
func (p planner) replaceable(z rollingZone) []*model.Machine {
	if z.held() {
		return nil
	}
	return slices.DeleteFunc(slices.Clone(z.outdated), func(m *model.Machine) bool {
		return m.Set == "" || m.ClusterAPI || (p.Pool.Spec.Autoscaling != nil && p.wouldBeAdopted(m))
	})
}

func describeHalt(r annotations.RolloutRecord) string {
	what, remedy := "a replacement went wrong", "Remove the cause"
	switch r.Halt {
	case annotations.ReplacementOutdated:
		what, remedy = "replacements come up outdated too", "Look for an admission webhook that edits new Machines"
	case annotations.ReplacementFailed:
		what = "a replacement failed"
	case annotations.ReplacementLate:
		what = "a replacement was not ready in time"
	case annotations.ReplacementRemoved:
		what = "the autoscaler shrank the set during a step, as it does when a replacement fails"
	}
	return fmt.Sprintf(
		"The rollout is halted until the pool is edited, because %s: %s. %s; to try again, set %s to 0 and back.",
		what, phrase.Clip(r.Detail, annotations.MaxDetailBytes), remedy, annotations.MaxSurge)
}

// progress counts a rollout, and names the ready Machines that it does not trust yet.
func (p planner) progress(zones []budgetedZone, outdated int) string {
	var total int
	var unproven []string
	for _, z := range zones {
		if !z.held() || p.owns(z.set) {
			total += int(z.target)
		}
		for _, m := range z.unproven {
			if !z.isOutdated(m) {
				unproven = append(unproven, m.Name)
			}
		}
	}
	count := fmt.Sprintf("%d of %d replaced.", max(0, total-outdated), total)
	if len(unproven) == 0 {
		return count
	}
	return count + " Waiting for " + phrase.List(unproven) + " to be uncordoned and to meet every NodeReadinessRule."
}
