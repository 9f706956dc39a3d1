// Package handback predicts what Hive's MachinePool controller would do to a pool that it got back.
// What Hive would create, resize or overwrite is a change; what it would delete or refuse is a problem.
package handback

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strings"

	"poolkeeper.io/poolkeeper/pkg/annotations"
	"poolkeeper.io/poolkeeper/pkg/model"
	"poolkeeper.io/poolkeeper/pkg/plan"
	"poolkeeper.io/poolkeeper/pkg/problem"
	"poolkeeper.io/poolkeeper/pkg/provider"
	"poolkeeper.io/poolkeeper/pkg/providers"
	"poolkeeper.io/poolkeeper/pkg/reconcile"
	"poolkeeper.io/poolkeeper/pkg/util/phrase"
)

const (
	// HiveWouldDelete and WorkUnfinished are problems, and HiveIgnores is a warning.
	HiveWouldDelete problem.Reason = "HiveWouldDelete"
	WorkUnfinished  problem.Reason = "WorkUnfinished"
	HiveIgnores     problem.Reason = "HiveIgnores"
)

// prediction is what every step reads.
type prediction struct {
	model.Scene

	layout provider.HiveLayout
	// ours is what poolkeeper would do instead.
	ours plan.Plan
}

// predict is for a pool that is not being deleted. Ours is poolkeeper's own plan for the scene.
func predict(scene model.Scene, layout provider.HiveLayout, ours plan.Plan) plan.Plan {
	p := prediction{Scene: scene, layout: layout, ours: ours}
	predicted := plan.Plan{
		Problems: slices.Concat(layout.Problems, p.obstacles()), Warnings: slices.Concat(layout.Warnings, p.ignored()),
	}
	if len(predicted.Problems) == 0 {
		predicted.Changes, predicted.Problems = p.sync()
	}
	predicted.Problems = append(predicted.Problems, unfinished(scene)...)
	return predicted
}

// predictRemoval is for a pool that is being deleted.
func predictRemoval(scene model.Scene) plan.Plan {
	why := "the pool is being deleted"
	if annotations.ReadOptions(scene.Pool.Annotations).Orphan {
		why += ", and Hive ignores the policy Orphan"
	}
	predicted := plan.Plan{Problems: unfinished(scene)}
	for _, set := range scene.Owned() {
		predicted.Problems = append(predicted.Problems,
			deletion(scene, set, why).Fix("Let poolkeeper finish the deletion."))
	}
	return predicted
}

func deletion(scene model.Scene, set *model.MachineSet, why string) *problem.Problem {
	machines := max(len(scene.Spoke.MachinesOf(set.Name)), int(set.Replicas))
	return problem.New(HiveWouldDelete, "Hive would delete MachineSet %s and its %s: %s.",
		set.Name, phrase.Count(machines, "Machine"), why)
}

func refusal(format string, args ...any) *problem.Problem {
	return problem.New(provider.HiveWouldRefuse, "Hive would stop managing the pool: "+format+".", args...)
}

// obstacles are, on every platform, what stops Hive or leaves it open what Hive would do.
func (p prediction) obstacles() []*problem.Problem {
	var problems []*problem.Problem
	if len(p.Spoke.Machines.Select((*model.Machine).IsControlPlane)) == 0 {
		problems = append(problems, refusal("the cluster has no Machine labelled %s=%s",
			model.LabelType, model.RoleMaster).
			Fix("Stay on poolkeeper, or restore the control plane's Machines."))
	}
	if bounds := p.Pool.Spec.Autoscaling; bounds != nil && !providers.CapabilitiesOf(p.Pool).
		ScalesFromZero && int(bounds.MinReplicas) < len(p.layout.Wanted) {
		problems = append(problems,
			refusal("minReplicas is below its %s", phrase.Count(len(p.layout.Wanted), "set")).Fix("Raise minReplicas."))
	}
	if why, unreadable := p.Spoke.Unreadable[model.KindAutoscaler]; unreadable {
		problems = append(problems,
			refusal("MachineAutoscalers cannot be listed (%s)", why).Fix("Let the cluster's kubeconfig list them."))
	}
	for _, object := range p.Spoke.Undecodable {
		if object.Kind == model.KindMachineSet || object.Pool == p.Pool.Spec.Name {
			problems = append(problems, refusal("%s %s cannot be decoded (%s)", object.Kind, object.Name, object.Why).
				Fix("Correct that field on the cluster."))
		}
	}
	for _, owner := range p.OtherOwners {
		problems = append(problems, problem.New(problem.ManagedElsewhere,
			"Hive would let this pool and MachinePool %s both write to the same sets.", owner).
			Fix("Delete this pool while poolkeeper runs, which leaves the other's sets alone."))
	}
	return problems
}

// unfinished returns what poolkeeper has begun and Hive would never end.
func unfinished(scene model.Scene) []*problem.Problem {
	const endRollout = "Let the rollout finish, or remove the pool's annotation " +
		annotations.MaxSurge + " and wait for Progressing=False."
	var problems []*problem.Problem
	for _, m := range scene.Released() {
		problems = append(problems, problem.New(WorkUnfinished,
			"A rollout has released Machine %s from MachineSet %s. Hive would leave it running, in no set.",
			m.Name, m.Released.Set).
			Fix(endRollout))
	}
	for _, set := range scene.Owned() {
		if _, held := set.Annotations[annotations.ScaleDownWas]; held {
			problems = append(problems, problem.New(WorkUnfinished,
				"A rollout holds off the scale-down of MachineSet %s, which Hive would never undo.", set.Name).
				Fix(endRollout))
		}
		if set.Annotations[annotations.Fallback] != "" {
			problems = append(problems, problem.New(WorkUnfinished,
				"MachineSet %s is on a fallback type, from which Hive would never return.", set.Name).
				Fix("Wait for it to return, or remove the pool's annotation "+annotations.FallbackTypes+"."))
		}
	}
	return problems
}

// ignored names the pool's and the cluster's annotations that would lose their effect.
func (p prediction) ignored() []*problem.Problem {
	keys := slices.DeleteFunc(slices.Sorted(maps.Keys(p.Pool.Annotations)),
		func(key string) bool { return !strings.HasPrefix(key, annotations.Prefix) })
	if p.Cluster.Annotations[annotations.AvoidZones] != "" && !slices.Contains(keys, annotations.AvoidZones) {
		keys = append(keys, annotations.AvoidZones)
	}
	var warnings []*problem.Problem
	for _, key := range keys {
		warning := problem.New(HiveIgnores, "Hive ignores annotation %s.", key)
		if key == annotations.DeletionPolicy {
			warning.Remedy = "Deleting the pool then always deletes its sets."
		}
		warnings = append(warnings, warning)
	}
	return warnings
}

func place(domain string) string { return cmp.Or(domain, "no failure domain") }

// Plan says what Hive's controller would do with a scene. It may wait for a cloud.
func Plan(ctx context.Context, planner reconcile.Planner, scene model.Scene) plan.Plan {
	scene.ProtectLastWorkers = false // Hive has no such guard.
	if scene.Pool.DeletionTimestamp != nil {
		return predictRemoval(scene)
	}
	if problems := providers.Validate(scene.Pool, scene.Cluster); len(problems) > 0 {
		return plan.Refuse(scene, problems)
	}
	own, _ := planner.Clouds.Of(scene.Pool) // Validate has made sure of it.
	return predict(scene, own.UnderHive(ctx, scene), planner.Plan(ctx, scene))
}
