package handback

import (
	"cmp"
	"math"
	"slices"

	"k8s.io/utils/ptr"

	"poolkeeper.io/poolkeeper/pkg/annotations"
	"poolkeeper.io/poolkeeper/pkg/model"
	"poolkeeper.io/poolkeeper/pkg/plan"
	"poolkeeper.io/poolkeeper/pkg/problem"
	"poolkeeper.io/poolkeeper/pkg/provider"
)

// wanted is a set that Hive would generate, with its share. Without autoscaling, both bounds are the replicas.
type wanted struct {
	name, domain string
	bounds       plan.Bounds
	// set is the first that the pool owns in the domain, or nil.
	set *model.MachineSet
}

// spread gives the remainder to the first sets, whatever the sets have now.
func (p prediction) spread() []wanted {
	least := int32(min(max(ptr.Deref(p.Pool.Spec.Replicas, 0), 0), math.MaxInt32))
	most := least
	if bounds := p.Pool.Spec.Autoscaling; bounds != nil {
		least, most = bounds.MinReplicas, bounds.MaxReplicas
	}
	share := func(total int32, i int) int32 {
		count := int32(len(p.layout.Wanted))
		if int32(i) < total%count {
			return total/count + 1
		}
		return total / count
	}
	owned := p.Owned()
	var all []wanted
	for i, generated := range p.layout.Wanted {
		w := wanted{name: generated.Name, domain: generated.Domain, bounds: plan.Bounds{
			Min: share(least, i), Max: max(share(least, i), share(most, i)),
		}}
		if at := slices.IndexFunc(owned,
			func(set *model.MachineSet) bool { return p.layout.Domain(set.ProviderSpec) == w.domain }); at >= 0 {
			w.name, w.set = owned[at].Name, owned[at]
		}
		if w.bounds.Max > 0 || !p.layout.SkipsEmpty {
			all = append(all, w)
		}
	}
	return all
}

// sync follows Hive's order: create, update, delete. A create that fails ends the pass, every time.
func (p prediction) sync() (changes []model.Change, problems []*problem.Problem) {
	all := p.spread()
	for _, w := range all {
		if holder := p.Spoke.Sets[w.name]; w.set == nil && holder != nil {
			problems = append(problems, p.nameTaken(w, holder))
		}
	}
	if len(problems) > 0 {
		return nil, problems
	}

	for i, w := range all {
		if w.name != "" && slices.ContainsFunc(all[:i], func(earlier wanted) bool { return earlier.name == w.name }) {
			problems = append(problems, problem.New(provider.HiveWouldRefuse,
				"Hive would take MachineSet %s for more than one of the pool's zones.", w.name).
				Fix(cmp.Or(p.layout.Remedy, "List each zone once."+provider.EditHint)))
			continue
		}
		changes = slices.Concat(changes, p.syncSet(w), p.syncAutoscaler(w))
	}
	for _, set := range p.Owned() {
		if !slices.ContainsFunc(all, func(w wanted) bool { return w.set == set }) {
			problems = append(problems, p.unmatched(set, all))
		}
	}
	for _, a := range model.Select(p.Spoke.Autoscalers,
		func(a *model.Autoscaler) bool { return a.Pool() == p.Pool.Spec.Name && !a.Deleting }) {
		if !slices.ContainsFunc(all, func(w wanted) bool { return w.name == a.Name && p.autoscales(w) }) {
			problems = append(problems, problem.New(HiveWouldDelete,
				"Hive would delete MachineAutoscaler %s: it wants none of that name.", a.Name).
				Fix("To keep it, remove its label "+model.LabelPool+"; or raise maxReplicas, if its set's share is 0."))
		}
	}
	if p.Pool.Spec.Autoscaling != nil && p.Spoke.LacksClusterAutoscaler {
		changes = append(changes, model.Change{
			Verb: model.Create, After: &model.ClusterAutoscaler{Meta: model.Meta{Name: model.ClusterAutoscalerName}},
			Why: "the pool autoscales",
		})
	}
	return changes, problems
}

func (p prediction) nameTaken(w wanted, holder *model.MachineSet) *problem.Problem {
	if holder.Pool() != p.Pool.Spec.Name {
		return refusal("it would fail to create MachineSet %s, which exists without the pool's label", w.name).
			Fix("If that set is the pool's, give it the label " +
				model.LabelPool + "=" + p.Pool.Spec.Name + "; if not, remove it.")
	}
	return refusal("it would fail to create MachineSet %s in %s, since that name is taken by the pool's set in %s",
		w.name, place(w.domain), place(p.layout.Domain(holder.ProviderSpec))).
		Fix(cmp.Or(p.layout.Remedy, "List the pool's zones in the order of its sets' names."+provider.EditHint))
}

func (p prediction) unmatched(set *model.MachineSet, all []wanted) *problem.Problem {
	domain := p.layout.Domain(set.ProviderSpec)
	why, remedy := "it wants no set in "+place(domain), "To keep it, remove its label "+model.LabelPool+"."
	if i := slices.IndexFunc(all, func(w wanted) bool { return w.domain == domain }); i >= 0 {
		why = "it takes " + all[i].name + " for the set in " + place(domain)
		if p.roleOf(all[i].name) == plan.Stray {
			return deletion(p.Scene, set, why).
				Fix("Remove the label " + model.LabelPool + " from " + all[i].name + ", which poolkeeper leaves alone.")
		}
	}
	switch p.roleOf(set.Name) {
	case plan.Retiring:
		remedy = "Wait until poolkeeper has moved its Machines and deleted it."
	case plan.Paired, plan.Held:
		remedy = cmp.Or(p.layout.Remedy, remedy)
	}
	return deletion(p.Scene, set, why).Fix(remedy)
}

// roleOf is empty for a set that poolkeeper's plan lacks.
func (p prediction) roleOf(name string) plan.Role {
	if i := slices.IndexFunc(p.ours.Sets, func(set plan.Set) bool { return set.Name == name }); i >= 0 {
		return p.ours.Sets[i].Role
	}
	return ""
}

func (p prediction) syncSet(w wanted) []model.Change {
	if w.set == nil {
		why := "Hive wants a set in " + place(w.domain)
		if len(p.Pool.Spec.Platform.Zones()) == 0 && len(p.layout.Wanted) > 1 {
			why += ", usable or not, since the pool lists no zones"
		}
		created := &model.MachineSet{
			Meta: model.Meta{Name: cmp.Or(w.name, p.NamePrefix()+"-N")}, Replicas: w.bounds.Min,
		}
		return []model.Change{{Verb: model.Create, After: created, Why: why}}
	}

	var changes []model.Change
	resized, marked := *w.set, *w.set
	resized.Replicas = min(max(w.set.Replicas, w.bounds.Min), w.bounds.Max)
	marked.LabelsAndTaints = plan.Merged(p.Pool, w.set.LabelsAndTaints)
	for _, change := range []model.Change{
		{Verb: model.Update, Before: w.set, After: &resized, Why: p.whyResized(w)},
		{Verb: model.Update, Before: w.set, After: &marked, Why: "it follows the pool's labels and taints"},
	} {
		if len(change.Edits()) > 0 {
			changes = append(changes, change)
		}
	}
	if annotations.IsTrue(p.Pool.Annotations[annotations.Override]) {
		changes = append(changes, model.Change{
			Verb: model.Update, Before: w.set, After: w.set,
			Why: "Hive overwrites its whole providerSpec, unless you remove the pool's annotation " +
				annotations.Override,
		})
	}
	return changes
}

func (p prediction) whyResized(w wanted) string {
	spec := p.Pool.Spec
	switch {
	case spec.Replicas == nil && spec.Autoscaling == nil:
		return "Hive takes a pool with neither replicas nor autoscaling for 0, so set one"
	case w.set.Surge() > 0:
		return "Hive takes away a rollout's extra Machines, so wait for Progressing=False"
	case p.ours.Rebalancing != "":
		return "Hive does not wait for Machines elsewhere, so wait for Progressing=False"
	case p.Pool.Annotations[annotations.AvoidZones]+p.Cluster.Annotations[annotations.AvoidZones] != "":
		return "Hive ignores " + annotations.AvoidZones + ", and spreads the pool over all its zones"
	default:
		return "Hive spreads the pool evenly, and gives any remainder to its first zones"
	}
}

func (p prediction) autoscales(w wanted) bool {
	return p.Pool.Spec.Autoscaling != nil && w.bounds.Max > 0
}

// syncAutoscaler finds an autoscaler by its name, whoever's it is.
func (p prediction) syncAutoscaler(w wanted) []model.Change {
	if !p.autoscales(w) {
		return nil
	}
	name, existing := cmp.Or(w.name, p.NamePrefix()+"-N"), p.Spoke.Autoscalers[w.name]
	want := &model.Autoscaler{Meta: model.Meta{Name: name}, Target: name, Min: w.bounds.Min, Max: w.bounds.Max}
	const why = "Hive spreads each bound evenly, and gives any remainder to its first zones"
	switch {
	case existing == nil:
		return []model.Change{{Verb: model.Create, After: want, Why: why}}
	case existing.Min == want.Min && existing.Max == want.Max:
		return nil
	default:
		want.Labels, want.Target = existing.Labels, existing.Target
		return []model.Change{{Verb: model.Update, Before: existing, After: want, Why: why}}
	}
}
