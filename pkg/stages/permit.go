package stages

import (
	"cmp"
	"time"

	"poolkeeper.io/poolkeeper/pkg/annotations"
	hivev1 "poolkeeper.io/poolkeeper/pkg/apis/hive/v1"
	"poolkeeper.io/poolkeeper/pkg/model"
	"poolkeeper.io/poolkeeper/pkg/util/phrase"
)

// Permit is what a decision says to one pool. The zero value is for a hub on which nothing is staged.
type Permit struct {
	// InForce has the pool's sets keep a record of its revision.
	InForce bool
	Paused  bool
	// Stage is empty for a pool whose changes need no turn.
	Stage string
	Soak  time.Duration
	// MaxSurge is for a pool without one of its own.
	MaxSurge string
	// Granted is the revision whose turn has come, if any.
	Granted string
	// Wait is why the turn of any other has not. It is zero if changes need not wait.
	Wait model.Wait
}

// PermitFor also answers for a pool that has been edited since the decision. The cluster may be nil.
func (d Decision) PermitFor(p *hivev1.MachinePool, cluster *hivev1.ClusterDeployment, now time.Time) Permit {
	if !d.Policy.InForce() {
		return Permit{}
	}
	pool, _ := ReadPool(p, cluster, now) // The spoke of one that does not count gets no change anyway.
	return d.Permit(&pool, now)
}

// Concerns returns this shard's pools that need a pass, because an earlier decision told them something else.
func (d Decision) Concerns(before Decision, fleet Fleet, then, now time.Time) (pools []*Pool) {
	for _, p := range fleet.Pools {
		was, is := before.Permit(p, then), d.Permit(p, now)
		if p.State == Done || p.State.hasBegun() { // It has nothing to wait for.
			was.Wait, is.Wait = model.Wait{}, model.Wait{}
			was.Granted, is.Granted = "", ""
		}
		if was != is && !p.OfOtherShard {
			pools = append(pools, p)
		}
	}
	return pools
}

// Permit is what the decision says to one of the fleet's pools.
func (d Decision) Permit(p *Pool, now time.Time) Permit {
	permit := Permit{InForce: d.Policy.InForce(), Paused: d.Policy.Paused, MaxSurge: d.Policy.maxSurge}
	stage := d.Policy.stageOf(p)
	if stage < 0 {
		permit.Wait = d.Policy.stop("The change waits")
		return permit
	}
	s := &d.stages[stage]
	permit.Stage, permit.Soak = s.name, s.soak
	own, _ := d.ownWait(stage, p, now)
	if permit.Wait = cmp.Or(own, s.blocked); permit.Wait == (model.Wait{}) {
		permit.Granted = d.turns[p.Key]
	}
	if own == (model.Wait{}) || own == s.queued || d.Policy.Paused || d.Policy.Fault != "" {
		permit.Wait = cmp.Or(s.blocked, s.queued)
	}
	return permit
}

// ownWait is what keeps one pool from beginning whatever the others do, and when that ends by itself, or zero.
func (d Decision) ownWait(stage int, p *Pool, now time.Time) (model.Wait, time.Time) {
	s := &d.stages[stage]
	open, opens := p.options.Window.At(now)
	switch settles := after(p.waitingSince(now), d.Policy.settleIn(stage)); {
	case d.Ledger.Abandoned[p.Change]:
		return s.abandoned, time.Time{}
	case len(p.options.Invalid) > 0:
		return s.waitFor(model.RolloutPaused, "until the annotation that UnsupportedConfiguration names is corrected"),
			time.Time{}
	case p.isPaused():
		return s.waitFor(model.RolloutPaused, "until you raise "+annotations.MaxSurge+" above 0"), time.Time{}
	case !open:
		return s.waitFor(model.OutsideWindow,
			"for its window, which next opens at "+opens.UTC().Format(time.RFC3339)), opens
	case now.Before(settles):
		return s.queued, settles
	case !s.manual || d.Ledger.Approved[p.Change]:
		return model.Wait{}, time.Time{}
	case s.behind || len(s.failing) > 0:
		return s.queued, time.Time{}
	default:
		return s.unapproved, time.Time{}
	}
}

func (s *stageState) waitFor(reason, what string) model.Wait {
	return model.Wait{Reason: reason, Message: "The change waits in stage " + s.name + " " + what + "."}
}

// stop is what holds every change of the hub, if anything does.
func (p Policy) stop(lead string) model.Wait {
	switch {
	case p.Paused:
		return model.Wait{
			Reason:  model.RolloutPaused,
			Message: lead + ", because the RolloutPolicy is paused. Run `poolkeeper rollout resume`.",
		}
	case p.Fault != "":
		return model.Wait{
			Reason:  model.AwaitingTurn,
			Message: lead + ", because the RolloutPolicy cannot be followed: " + p.Fault + ".",
		}
	default:
		return model.Wait{}
	}
}

// findWaits words a healthy queue so that nothing in it changes as the queue moves:
// that would be a write to every pool.
func (d *Decision) findWaits() {
	var earlier []string
	var behind bool
	var trouble string
	for i := range d.stages {
		s := &d.stages[i]
		if len(s.failing) > 0 {
			trouble = cmp.Or(trouble, "while pool "+s.failing[0].Key+" of stage "+s.name+
				" is failing. Revert the change, or see `poolkeeper rollout status`")
		}
		s.behind, s.blocked = behind, d.Policy.stop("The change waits in stage "+s.name)
		if trouble != "" {
			s.blocked = cmp.Or(s.blocked, s.waitFor(model.AwaitingTurn, trouble))
		}
		turn := "for its turn"
		if len(earlier) > 0 {
			turn += ", after " + phrase.List(earlier)
		}
		s.queued = s.waitFor(model.AwaitingTurn, turn+". `poolkeeper rollout status` shows how far it has come")
		s.unapproved = s.waitFor(model.AwaitingApproval, "for `poolkeeper rollout approve "+s.name+"`")
		s.abandoned = s.waitFor(model.RolloutAbandoned, "because it is not proven: a pool gave up its own change "+
			"before its turn had ended. Revert or edit this pool, or run `poolkeeper rollout resume`")

		if s.isUntried() {
			trouble = cmp.Or(trouble, "because no pool of stage "+s.name+" has tried it. Wake the cluster of "+
				s.passedOver[0].Key+", or see `poolkeeper rollout status`")
		}
		earlier, behind = append(earlier, s.name), behind || s.isBusy()
	}
}
