package view

import (
	"cmp"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"

	"poolkeeper.io/poolkeeper/pkg/annotations"
	hivev1 "poolkeeper.io/poolkeeper/pkg/apis/hive/v1"
	"poolkeeper.io/poolkeeper/pkg/cli/terminal"
	"poolkeeper.io/poolkeeper/pkg/health"
	"poolkeeper.io/poolkeeper/pkg/model"
	"poolkeeper.io/poolkeeper/pkg/problem"
	"poolkeeper.io/poolkeeper/pkg/util/order"
	"poolkeeper.io/poolkeeper/pkg/util/phrase"
)

// WaitResult is how a wait would end now.
type WaitResult string

// The results, which have the exit codes 0, 1 and 2.
const (
	WaitDone     WaitResult = "Done"
	WaitTimedOut WaitResult = "TimedOut"
	WaitFailing  WaitResult = "Failing"
)

// Wait is the output of `poolkeeper wait`.
type Wait struct {
	FormatVersion int         `json:"formatVersion"`
	Result        WaitResult  `json:"result"`
	Summary       WaitSummary `json:"summary"`
	// Pools leaves out those that are done, and has the failing ones first.
	Pools []AwaitedPool `json:"pools"`
}

// WaitSummary counts each pool in one of its last four fields.
type WaitSummary struct {
	Pools   int `json:"pools"`
	Done    int `json:"done"`
	Pending int `json:"pending"`
	Failing int `json:"failing"`
	Skipped int `json:"skipped"`
}

// The states of an AwaitedPool, in their order.
const (
	awaitedFailing = "Failing"
	awaitedPending = "Pending"
	awaitedSkipped = "Skipped"
)

// AwaitedPool is a pool that is not done, and the condition that says so.
type AwaitedPool struct {
	Identity

	// State is Failing, Pending or Skipped.
	State   string `json:"state"`
	Reason  string `json:"reason"`
	Message string `json:"message"`
}

// NewWait judges pools by their stored status.
func NewWait(pools []*hivev1.MachinePool, skipInactive bool, now time.Time) Wait {
	w, counts := Wait{FormatVersion: formatVersion, Result: WaitDone, Pools: []AwaitedPool{}}, map[string]int{}
	for _, p := range pools {
		state, cause := await(p, now)
		if reason := problem.Reason(cause.Reason); skipInactive && isInactive(reason) && state == awaitedPending {
			state = awaitedSkipped
		}
		if counts[state]++; state != "" {
			w.Pools = append(w.Pools,
				AwaitedPool{Identity: identify(p), State: state, Reason: cause.Reason, Message: cause.Message})
		}
	}
	slices.SortFunc(w.Pools,
		func(a, b AwaitedPool) int { return cmp.Or(cmp.Compare(a.State, b.State), a.compare(b.Identity)) })
	w.Summary = WaitSummary{
		Pools: len(pools), Done: counts[""],
		Pending: counts[awaitedPending], Failing: counts[awaitedFailing], Skipped: counts[awaitedSkipped],
	}
	if w.Summary.Failing > 0 {
		w.Result = WaitFailing
	} else if w.Summary.Pending > 0 {
		w.Result = WaitTimedOut
	}
	return w
}

// await returns no state for a pool that is done.
func await(p *hivev1.MachinePool, now time.Time) (string, hivev1.Condition) {
	find := func(conditionType string) hivev1.Condition {
		return hivev1.FindCondition(p.Status.Conditions, conditionType)
	}
	// A new pool has no ready Node yet. If none comes, the reason changes.
	starting := find(model.Ready).Reason == health.NoReadyNodes
	switch state, cause := stateOf(p); {
	case model.ReportedIn(p.Status).Generation != p.Generation, isRestartUnseen(p, now):
		return awaitedPending, notObserved()
	case state == notReady && !starting, state == unreachable, state == notSynced, state == halted,
		cause.Reason == string(problem.ClusterNotFound):
		return awaitedFailing, cause
	case find(model.Synced).Status == corev1.ConditionFalse:
		return awaitedFailing, find(model.Synced)
	case find(model.MachineSetsGenerated).Status == corev1.ConditionFalse:
		return awaitedFailing, find(model.MachineSetsGenerated)
	case cause.Reason == model.RolloutAbandoned:
		return awaitedFailing, cause
	case state != healthy:
		return awaitedPending, cause
	case find(model.Synced).Status != corev1.ConditionTrue:
		return awaitedPending, find(model.Synced)
	case find(model.UpToDate).Status != corev1.ConditionTrue &&
		find(model.UpToDate).Reason != string(problem.UnsupportedPlatform):
		return awaitedPending, find(model.UpToDate)
	default:
		return "", cause
	}
}

// isRestartUnseen tells a pool whose Machines were asked to go a moment ago, and which has not stirred since.
// An annotation has no generation to go by.
func isRestartUnseen(p *hivev1.MachinePool, now time.Time) bool {
	const patience = time.Minute
	options := annotations.ReadOptions(p.Annotations)
	upToDate := hivev1.FindCondition(p.Status.Conditions, model.UpToDate)
	return p.Status.Replicas > 0 && upToDate.Status == corev1.ConditionTrue &&
		options.Requests(upToDate.LastTransitionTime.Time, now) && now.Sub(options.ReplaceBefore) < patience
}

// Print names each failing pool, and together those that wait for the same.
func (w Wait) Print(page *terminal.Page) {
	for _, group := range groupBy(w.Pools, func(p AwaitedPool) [2]string {
		if p.State == awaitedFailing {
			return [2]string{p.key()}
		}
		return [2]string{p.State, p.Reason}
	}) {
		first, style := group[0], terminal.Yellow
		if first.State == awaitedFailing {
			style = terminal.Red
		}
		page.Linef(0, style, "%s (%s): %s", first.State, first.Reason, phrase.List(order.Map(group, AwaitedPool.key)))
		if !slices.ContainsFunc(group, func(p AwaitedPool) bool { return p.Message != first.Message }) {
			page.Linef(entry, terminal.Plain, "%s", first.Message)
		}
	}
	lead, style := "Done", terminal.Green
	if w.Result != WaitDone {
		lead, style = map[WaitResult]string{WaitTimedOut: "Timed out", WaitFailing: "Failed"}[w.Result], terminal.Alarm
	}
	page.Linef(0, style, "%s: %d of %s synced, up to date and Ready.",
		lead, w.Summary.Done, phrase.Count(w.Summary.Pools, "pool"))
	if w.Result != WaitDone && len(w.Pools) > 0 {
		page.Linef(0, terminal.Plain, "Next: poolkeeper status %s", w.Pools[0].key())
	}
}
