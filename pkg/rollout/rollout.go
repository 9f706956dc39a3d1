// Package rollout replaces a pool's outdated Machines. It is pure, and all its state is on the spoke, so a restart
// loses nothing. Observe gives each Machine its Cause, and Next takes a step: a surge, or under autoscaling a release.
package rollout

import (
	"slices"
	"time"

	"poolkeeper.io/poolkeeper/pkg/annotations"
	"poolkeeper.io/poolkeeper/pkg/capacity"
	"poolkeeper.io/poolkeeper/pkg/health"
	"poolkeeper.io/poolkeeper/pkg/model"
)

// Policy is what a pool's rollout may do.
type Policy struct {
	// Surge is nil if no Machine is to be replaced.
	Surge *annotations.SurgeLimit
	// Hold, unless it is zero, is why no step may begin. Those under way finish.
	Hold Stall
	// Wait is the same for a change that lacks its turn. Upkeep needs none.
	Wait Stall
	// Implied is true if the Surge only follows from a request, and so is not for Drift.
	Implied bool
}

// Input is a pool, with what planning has found out about it.
type Input struct {
	model.Scene
	Policy

	// InDoubt is true when it is not known where the sets should be, and Guessed when no answer is on its way either.
	InDoubt, Guessed bool
	// SparesWorkers is true when no ready Machine may go, for the sake of the cluster's last workers.
	SparesWorkers bool
	// Options say which Machines are to be replaced and when, and whether a fallback deals with failed launches.
	Options annotations.Options
	// InstanceType tells the pool's own type from a fallback type.
	InstanceType model.InstanceType
}

// Step is how far one set gets in a pass.
type Step struct {
	// Target is the size that the set is headed for. Its Replicas include the Surge and any surplus.
	Target, Replicas, Surge int32
}

// Surplus counts the replicas that wait to be removed.
func (s Step) Surplus() int32 { return s.Replicas - s.Surge - s.Target }

// Set is the set of one wanted zone.
type Set struct {
	// Object is nil if the pool has no set there.
	Object *model.MachineSet
	// Held sets are left alone. Foreign ones are held because someone else is in charge, and take no record either.
	Held, Foreign bool
	// HidesMachines is true when the set may have Machines that the snapshot lacks.
	HidesMachines bool
	// Reshaped is true when the pool changes the set's providerSpec in this pass. HasTemplate is true when nothing
	// changes its template: else the spoke's controller may see that a Machine is missing before it sees the template.
	Reshaped, HasTemplate bool
	// Min is the set's lower autoscaling bound.
	Min int32
	// Drifted holds the fields that a Machine would need and cannot be given. One in another subnet may need none.
	Drifted map[*model.Machine]model.Fields
	// LackTaint Machines lack a NoExecute taint. Unpatched ones could be brought up to date in place, but are not.
	// Stuck ones cannot launch, and are deleted so that the set Tries another type.
	LackTaint, Unpatched, Stuck []*model.Machine
	Tries                       string

	// OnDemand Machines are of a fallback that is over.
	OnDemand []*model.Machine

	// Observe fills in these. Released Machines are out of the set, and still serve. Unproven ones are ready, but
	// their Node is cordoned or has yet to meet a rule.
	Outdated, Released, Unproven []*model.Machine
	// Sick ones are not ready, and someone has asked to have them replaced.
	Sick []*model.Machine
	// Step is filled in by the caller before Next, which changes its Surge and Replicas.
	Step

	// record is what the set is to carry, and stored what it has.
	record, stored annotations.RolloutRecord
	// deadline is when a step that still waits is overdue, or zero.
	deadline time.Time
	// machines are in the set, and all includes the released. Unusable ones are outdated, and of no use.
	machines, all, unusable []*model.Machine
	// renewed ones are outdated by their age or by name, which can befall any Machine at any time.
	renewed []*model.Machine
	// releasing is true when Machines leave the set in this pass, serving when released ones outlast the pass,
	// and returning when those are being given back.
	releasing, serving, returning bool
}

func (s *Set) isOutdated(m *model.Machine) bool { return slices.Contains(s.Outdated, m) }

func (s *Set) isUnproven(m *model.Machine) bool { return slices.Contains(s.Unproven, m) }

// isReplacement tells whether the Machine was made since the edit that is being rolled out.
func (s *Set) isReplacement(m *model.Machine) bool {
	return s.record.Edit != "" && m.Created.After(s.record.Since) && !slices.Contains(s.renewed, m)
}

// Rollout is one pool's rollout in one pass.
type Rollout struct {
	Input

	last    model.Reported
	grounds map[string]grounds
	// protected names the Machines that have a cause, and are not to be disrupted.
	protected []string
	sets      []*Set
	budget    *capacity.Budget
	writes    *model.Writes
}

// Report is what there is to say of a pool's outdated Machines.
type Report struct {
	health.Rollout

	// Outdated counts those that keep the pool from being up to date, as age and a fallback do not.
	// Changing counts those that its turn has yet to deal with.
	Outdated, Changing int
	// WantsTurn is true if only the lack of a turn keeps a change from going on.
	WantsTurn bool
	// Causes holds that of each one that has to be replaced, by name.
	Causes map[string]Cause
}

// Next takes the next step: it ends those whose replacements are ready, and begins as many as the surge has room for.
// The pool needs that many ready Machines, and has extra ones in sets that serve no wanted zone.
func (r *Rollout) Next(budget *capacity.Budget, need, extra int32) Report {
	r.budget = budget
	report := r.count()
	for _, s := range r.sets {
		r.endRelease(s)
	}
	if report.Outdated+len(report.Causes) > 0 {
		steps := r.Surge != nil && !r.InDoubt
		if steps {
			r.endSurges()
		}
		stall := r.stall()
		if steps && stall == (Stall{}) {
			r.begin(r.Surge.Of(need) - extra - r.extra())
		}
		report.Rollout = r.describe(stall, max(report.Outdated, len(report.Causes)))
		report.Progress += report.DescribeCauses()
		report.WantsTurn = r.Wait != Stall{} && (stall == r.Wait || stall == Stall{}) &&
			!r.Surge.Pauses() && r.hasChange()
	}
	for _, s := range r.sets {
		r.holdOffScaleDown(s)
		r.keepRecord(s)
		r.deleteUnusable(s)
		r.retryFailed(s)
	}
	// No set's count includes those whose set is gone, so they can go once the sets have what the pool needs.
	r.endStrayReleases(!r.SparesWorkers && !r.InDoubt && budget.Spare() >= 0,
		func(set *model.MachineSet, released []*model.Machine) { r.giveUpStrays(set, released, budget) })
	return report
}

func (r *Rollout) begin(room int32) {
	if r.isIll() || r.budget.Spare()+r.sick() < 0 || r.Spoke.AwaitsRules {
		return
	}
	for _, s := range r.byUrgency() {
		switch {
		case !s.standsStill(), len(s.unusable)+len(s.Stuck) > 0:
		case r.last.WriteFailed && s.stored.Edit == "":
			// The record goes first. If a webhook drops it, each step would be taken for drift, undone and begun again.
		case r.autoscales():
			room -= r.release(s, room)
		default:
			room -= r.raiseSurge(s, room)
		}
	}
}

// standsStill tells whether a set has the very Machines that it asks for. Only then is a step safe.
func (s *Set) standsStill() bool {
	return !s.Held && s.Object != nil && !s.HidesMachines && len(s.Released) == 0 &&
		s.Replicas == s.Object.Replicas && s.Surplus() == 0 && len(s.machines) == int(s.Replicas)
}

// extra is the number of Machines beyond the sets' targets: asked for, running, released or still draining.
func (r *Rollout) extra() int32 {
	extra := int32(len(r.Draining()))
	for _, s := range r.sets {
		extra += max(int32(len(s.machines)), s.Replicas) + int32(len(s.Released)) - s.Target
	}
	return extra
}

// standIns counts the other Machines that can be trusted with the work of one that is to go. If that one is unproven
// itself, outdated ones like it will do: else a rule that no old Node meets would stop the cure.
func (r *Rollout) standIns(s *Set, going *model.Machine, machines []*model.Machine) int32 {
	return int32(len(where(machines, func(m *model.Machine) bool {
		if m != going && slices.Contains(s.Sick, going) && slices.Contains(s.Sick, m) {
			return true // Or neither of two could go first.
		}
		return m != going && r.Spoke.IsReady(m) &&
			(!s.isUnproven(m) || (s.isUnproven(going) && s.isOutdated(m) && !s.isReplacement(m)))
	})))
}

func (r *Rollout) autoscales() bool { return r.Pool.Spec.Autoscaling != nil }

func hasNode(m *model.Machine) bool { return m.Node != "" }

func where(machines []*model.Machine, fits func(*model.Machine) bool) []*model.Machine {
	return slices.DeleteFunc(slices.Clone(machines), func(m *model.Machine) bool { return !fits(m) })
}
