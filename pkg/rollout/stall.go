package rollout

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"poolkeeper.io/poolkeeper/pkg/annotations"
	"poolkeeper.io/poolkeeper/pkg/health"
	"poolkeeper.io/poolkeeper/pkg/model"
	"poolkeeper.io/poolkeeper/pkg/util/phrase"
)

// Stall is why no step may begin. The zero value lets them.
type Stall struct {
	// Reason is that of the condition Progressing. It is empty for a pool that asks for no rollout.
	Reason, Message string
}

// stall gives the weightiest reason why no step may begin.
func (r *Rollout) stall() Stall {
	outdated := slices.ContainsFunc(r.sets, func(s *Set) bool { return len(s.Outdated) > 0 })
	switch {
	case r.Surge != nil && !outdated && len(r.protected) > 0:
		return Protected(r.protected)
	case r.Surge == nil, r.Implied && !outdated:
		return Stall{Message: r.howToReplace()}
	}
	hold := r.Hold
	if !slices.ContainsFunc(r.sets, func(s *Set) bool { return len(r.due(s)) > 0 }) || hold != (Stall{}) {
		hold = cmp.Or(r.Wait, hold)
	}
	open, opens := r.Options.Window.At(r.Now)
	switch trouble := cmp.Or(r.trouble(), r.overdue()); {
	case trouble != "":
		return Stall{health.RolloutHalted, trouble}
	case hold.Reason == model.RolloutPaused:
		return hold
	case r.SparesWorkers:
		return Stall{model.RolloutPaused, "The rollout waits until the cluster has another worker; see Synced."}
	case r.Surge.Pauses():
		return Stall{
			model.RolloutPaused, "The rollout is paused; raise " + annotations.MaxSurge + " above 0 to go on.",
		}
	case !open:
		return Stall{model.OutsideWindow,
			"The rollout waits for its window, which next opens at " + opens.UTC().Format(time.RFC3339) + "."}
	default:
		return hold
	}
}

// Protected is the stall of a pool in which only Machines that are not to be disrupted are left to go.
func Protected(machines []string) Stall {
	return Stall{health.DoNotDisrupt, "Only protected Machines are left to go: " + phrase.List(machines) +
		". Remove " + annotations.DoNotDisrupt +
		", or the autoscaler's scale-down-disabled, from them and their Nodes."}
}

func (r *Rollout) howToReplace() string {
	replace := "Annotate the pool " + annotations.MaxSurge + "=1 to replace them, or delete them one by one."
	switch {
	case len(r.grounds) == 0:
		return "Annotate the pool " + annotations.SyncMachines + "=true to update them in place."
	case slices.ContainsFunc(r.sets, func(s *Set) bool { return len(s.LackTaint) > 0 }):
		return "A new NoExecute taint is not synced, since it would evict past every disruption budget. " + replace
	default:
		return replace
	}
}

// trouble says what halts the rollout, and needs a person. It is empty if nothing does.
func (r *Rollout) trouble() string {
	if halt := r.halt(); halt != nil {
		return describeHalt(*halt)
	}
	for _, s := range r.sets {
		if failed := s.failed(); failed != nil {
			return "The rollout is halted, because Machine " + failed.Name +
				" has failed; remove the cause and delete it, or revert the pool."
		}
	}
	switch why, blind := r.Spoke.Unreadable[model.KindRule]; {
	case r.isIll() && !r.isResuming():
		return "The rollout is halted until the pool is Ready; see that condition, or revert the pool."
	case r.Guessed:
		return "The rollout waits until it is known where the sets should be; see MachineSetsGenerated and Synced."
	case blind:
		return "The rollout is halted, because the cluster's NodeReadinessRules cannot be listed: " + why + "."
	case !slices.ContainsFunc(r.sets, func(s *Set) bool { return len(s.Released)+len(r.replaceable(s)) > 0 }):
		return "The rollout is halted, because the outdated Machines are in a zone that is left alone, " +
			"under Cluster API, or would be taken up by another set's selector; delete them one by one."
	default:
		return ""
	}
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

// describe counts a rollout, and names the ready Machines that it does not trust yet.
func (r *Rollout) describe(stall Stall, outdated int) health.Rollout {
	var total int
	var unproven []string
	var underWay bool
	for _, s := range r.sets {
		total += int(s.Target)
		underWay = underWay || (!s.Held && (s.Surge > 0 || len(s.Released) > 0))
		for _, m := range s.Unproven {
			if !s.isOutdated(m) {
				unproven = append(unproven, m.Name)
			}
		}
	}
	progress := fmt.Sprintf("%d of %d replaced.", max(0, total-outdated), total)
	if len(unproven) > 0 {
		progress += " Waiting for " + phrase.List(unproven) + " to be uncordoned and to meet every NodeReadinessRule."
	}
	_, windowChanges := r.Options.Window.At(r.Now)
	r.writes.AgainAt(windowChanges)
	finishing := underWay && r.Surge != nil && stall.Reason != health.RolloutHalted && !r.SparesWorkers
	return health.Rollout{
		RollingOut: stall == Stall{} || finishing, Progress: progress, Stall: stall.Reason, Stalled: stall.Message,
	}
}
