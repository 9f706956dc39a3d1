package stages

import (
	"cmp"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	hivev1 "poolkeeper.io/poolkeeper/pkg/apis/hive/v1"
	"poolkeeper.io/poolkeeper/pkg/model"
)

// Phase is how far a pool has come with its revision. Each is the reason of a condition.
type Phase string

// The first six are reasons of ObservedRevision, and the last three of RolloutTurn.
const (
	Applied Phase = "Applied"
	// Proven is Applied after a turn.
	Proven Phase = "Proven"

	Pending Phase = "Pending"
	// Found is Pending for a change of unknown age: it was there when the pool first reported, as after a restore.
	Found     Phase = "Found"
	Reverting Phase = "Reverting"
	Abandoned Phase = "Abandoned"

	Rolling Phase = "Rolling"
	Halted  Phase = "Halted"
	Soaking Phase = "Soaking"
)

// Waits tells whether the pool has a change that has not begun.
func (p Phase) Waits() bool { return p == Pending || p == Found || p == Reverting || p == Abandoned }

func (p Phase) hasBegun() bool { return p == Rolling || p == Halted || p == Soaking }

// Standing is what a pool's status says of its revision. It is zero if that says nothing.
type Standing struct {
	// Revision is what the Phase is about. Applied is the one that the sets follow meanwhile, if the pool waits.
	Revision, Applied string
	Phase             Phase
	// Since is when the phase began. It is cut to the second.
	Since time.Time
	// WaitingSince is earlier than Since if the pool was edited again while it waited.
	WaitingSince time.Time
}

// over stands between the two revisions that are the whole message of ObservedRevision.
const over = " over "

// StandingOf decodes a status. One of format 2 has a turn but no revision.
func StandingOf(status hivev1.MachinePoolStatus) Standing {
	observed := hivev1.FindCondition(status.Conditions, model.ObservedRevision)
	s := Standing{
		Phase: Phase(observed.Reason), Since: observed.LastProbeTime.Time,
		WaitingSince: observed.LastTransitionTime.Time,
	}
	s.Revision, s.Applied, _ = strings.Cut(observed.Message, over)
	if turn := hivev1.FindCondition(status.Conditions, model.RolloutTurn); turn.Status == corev1.ConditionTrue {
		s.Phase, s.Since = Phase(turn.Reason), turn.LastProbeTime.Time
	}
	return s
}

// StoreIn encodes the standing in a status whose conditions are the caller's own.
func (s Standing) StoreIn(status *hivev1.MachinePoolStatus) {
	observed := hivev1.Condition{
		Type: model.ObservedRevision, Status: corev1.ConditionTrue, Reason: string(s.Phase), Message: s.Revision,
		LastProbeTime: metav1.NewTime(s.Since), LastTransitionTime: metav1.NewTime(s.Since),
	}
	turn := observed
	turn.Type, turn.Message = model.RolloutTurn, map[Phase]string{
		Rolling: "The pool may make its change, and replace its outdated Machines.",
		Halted:  "The pool keeps its turn while it is in trouble, so that the change spreads no further.",
		Soaking: "The pool keeps its turn until it has been up to date and Ready for its stage's soak.",
	}[s.Phase]
	switch {
	case s.Phase.Waits():
		observed.Status, observed.LastTransitionTime = corev1.ConditionFalse, metav1.NewTime(s.WaitingSince)
		observed.Message = strings.TrimSuffix(s.Revision+over+s.Applied, over)
	case s.Phase.hasBegun():
		observed.Reason = string(Applied)
	}
	status.Conditions = slices.DeleteFunc(status.Conditions, func(c hivev1.Condition) bool {
		return (c.Type == observed.Type && s.Revision == "") || (c.Type == turn.Type && !s.Phase.hasBegun())
	})
	for _, c := range []hivev1.Condition{observed, turn} {
		switch i := slices.IndexFunc(status.Conditions,
			func(had hivev1.Condition) bool { return had.Type == c.Type }); {
		case i >= 0:
			status.Conditions[i] = c
		case s.Revision != "" && c.Message != "":
			status.Conditions = append(status.Conditions, c)
		}
	}
}

// moveTo keeps the times for as long as they hold, so that a steady pool is never written.
func (s Standing) moveTo(phase Phase, revision, applied string, now time.Time) Standing {
	now = now.Truncate(time.Second)
	next := Standing{Revision: revision, Applied: applied, Phase: phase, Since: now, WaitingSince: now}
	stillWaits := s.Phase.Waits() && phase.Waits()
	if s.isOf(revision) && (s.Phase == phase || stillWaits) {
		next.Since = s.Since
	}
	if stillWaits {
		next.WaitingSince = s.WaitingSince
	}
	return next
}

func (s Standing) isOf(revision string) bool {
	return s.Revision == revision || (s.Revision == "" && s.Phase.hasBegun())
}

// SoakEnds is zero unless the pool is soaking.
func (s Standing) SoakEnds(soak time.Duration) time.Time {
	if s.Phase != Soaking {
		return time.Time{}
	}
	return after(s.Since, soak)
}

// after is never early, although a stored time is cut to the second.
func after(stored time.Time, wait time.Duration) time.Time {
	return stored.Add(wait + min(wait, time.Second))
}

// Outcome is what a pass has found of its pool, once its writes were made.
type Outcome struct {
	// Unsure is true while a look-up is under way.
	Unsure bool
	// WantsTurn is true if only the lack of a turn keeps outdated Machines from being replaced.
	WantsTurn bool
	// Failing is true if the pool is halted or not Ready, or its change is refused.
	Failing bool
	// Complete is true if nothing is left to write or to replace, and AtRest if no Machine is joining or draining.
	Complete, AtRest bool
}

// After returns the standing after a pass that saw its spoke.
func (s Standing) After(turn model.Turn, o Outcome, now time.Time) Standing {
	same := s.isOf(turn.Revision)
	var phase Phase
	switch waits := turn.Held || o.WantsTurn; {
	case turn.Revision == "":
		return Standing{}
	case turn.Undecided:
		return s
	case waits && turn.Wait.Reason == model.RolloutAbandoned:
		phase = Abandoned
	case waits && (s.Phase == "" || (same && s.Phase == Found)):
		phase = Found
	case waits && turn.Reverts:
		phase = Reverting
	case waits:
		phase = Pending
	case !turn.Begun && same && s.Phase == Proven:
		phase = Proven
	case !turn.Begun:
		phase = Applied
	case o.Failing:
		phase = Halted
	case o.Unsure && same && s.Phase.hasBegun():
		phase = s.Phase
	case o.Unsure, !o.Complete, !o.AtRest && (!same || s.Phase != Soaking):
		phase = Rolling
	case same && s.Phase == Soaking && !now.Before(s.SoakEnds(turn.Soak)), turn.Soak == 0:
		phase = Proven
	default:
		phase = Soaking
	}
	return s.moveTo(phase, turn.Revision, turn.Applied, now)
}

// Unseen returns the standing of a pool whose spoke is not looked at, and whose intent has that digest.
// A turn is kept through an outage, which the change may have caused, but not while the cluster is passed over.
// Unedited is true if the pool's status is about its present spec.
func (s Standing) Unseen(digest string, unedited, passedOver bool, now time.Time) Standing {
	same := strings.HasPrefix(s.Revision, digest) || s.isOf(digest)
	switch {
	case digest == "":
		return Standing{}
	case s.Phase.hasBegun() && !passedOver:
		return s.moveTo(Halted, cmp.Or(s.Revision, digest), "", now)
	case s.Phase.hasBegun() && same:
		return s.moveTo(Pending, cmp.Or(s.Revision, digest), "", now)
	case same:
		return s
	case s.Phase == "" && unedited:
		return s.moveTo(Applied, digest, "", now)
	case strings.HasPrefix(s.Applied, digest):
		return s.moveTo(Applied, s.Applied, "", now)
	case s.Phase.Waits(), s.Phase.hasBegun():
		return s.moveTo(Pending, digest, s.Applied, now)
	default:
		return s.moveTo(Pending, digest, s.Revision, now)
	}
}
