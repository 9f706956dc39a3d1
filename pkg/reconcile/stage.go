package reconcile

import (
	"context"

	"poolkeeper.io/poolkeeper/pkg/annotations"
	"poolkeeper.io/poolkeeper/pkg/stages"
	"poolkeeper.io/poolkeeper/pkg/util/order"
)

// stage puts in place of a pool whose change has to wait the pool as its sets follow it.
func (r *Runner) stage(ctx context.Context, m *Memory, seen observation) observation {
	edited := seen.scene
	var asEdited *Resolved
	schedule := m.Lookups
	seen.scene = stages.Admit(edited, r.Permit(ctx, edited.Pool, edited.Cluster), func() stages.Effect {
		// The pool's own schedule of look-ups stays as it is, unless the edit goes ahead.
		if asEdited = new(r.Resolve(ctx, edited, &schedule)); asEdited.isPremature(edited) {
			return stages.Effect{Unknown: true}
		}
		planned, _ := asEdited.Plan(edited)
		return planned.Effect
	})
	if asEdited != nil && (!seen.scene.Turn.Held || asEdited.isPremature(edited)) {
		seen.resolved, m.Lookups = asEdited, schedule
	}

	options := annotations.ReadOptions(seen.scene.Pool.Annotations)
	if _, changes := options.Window.At(edited.Now); seen.scene.Turn.Held {
		seen.again = order.Earliest(seen.again, changes)
	}
	replaces := options.MayReplace() || edited.HasUnwanted()
	if !m.replaces && replaces && seen.scene.Spoke.AwaitsRules {
		seen.again = edited.Now // The next pass asks for them.
	}
	m.replaces = replaces
	return seen
}

// resolve asks the pool's platform, unless staging has just done that.
func (r *Runner) resolve(ctx context.Context, m *Memory, seen observation) Resolved {
	if seen.resolved != nil {
		return *seen.resolved
	}
	return r.Resolve(ctx, seen.scene, &m.Lookups)
}
