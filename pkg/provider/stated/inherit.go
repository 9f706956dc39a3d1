package stated

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"poolkeeper.io/poolkeeper/pkg/annotations"
	"poolkeeper.io/poolkeeper/pkg/model"
	"poolkeeper.io/poolkeeper/pkg/problem"
	"poolkeeper.io/poolkeeper/pkg/util/order"
	"poolkeeper.io/poolkeeper/pkg/util/phrase"
)

// Rule says what a new set gets where its siblings differ.
type Rule int

const (
	// Commonest takes the value that most of them have.
	Commonest Rule = iota
	// Shared takes the entries of a list or a map that all of them have.
	Shared
	// SharedToo adds those entries to the ones that the installer's conventions give.
	SharedToo
	// Unanimous makes no set unless all have the same, since it would be a guess whose key protects the disk.
	Unanimous
)

// Inherited is a value that a new set takes from its siblings.
type Inherited struct {
	Path string
	Rule Rule
	// Read, if set, finds the value in a sibling that may have it elsewhere than at Path, or spell it otherwise.
	Read func(model.ProviderSpec) gjson.Result
	// Safest is JSON that wins if any sibling has it.
	Safest string
	// Field is set for the protections that a new pool gets even if the worker pool states them.
	// It is their name in a pool.
	Field string
	// OwnOnly is true for what describes one pool's machines, and so never passes to another pool.
	OwnOnly bool
}

// Secrets are inherited on every platform.
func Secrets() []Inherited { return []Inherited{{Path: "userDataSecret"}, {Path: "credentialsSecret"}} }

// Siblings are the sets that a new one takes after.
type Siblings struct {
	Sets []*model.MachineSet
	// Own is true if they are the pool's own.
	Own bool
	// Name is for people.
	Name string
}

// OwnElseWorkers picks the siblings of a new set.
func OwnElseWorkers(own, workers []*model.MachineSet) Siblings {
	if len(own) > 0 {
		return Siblings{Sets: own, Own: true, Name: "the pool's own sets"}
	}
	return Siblings{Sets: workers, Name: "the worker sets"}
}

// Originals leaves out the hand-made copies that have kept the label of a pool with sets that are known to be its own.
func Originals(sets []*model.MachineSet, isKnown func(*model.MachineSet) bool) []*model.MachineSet {
	if known := order.Keep(sets, isKnown); len(known) > 0 {
		return known
	}
	return sets
}

// inherit copies values from the siblings, but for those that their pool states: these are that pool's own.
func (g Generator) inherit(e *Editor, from Siblings, values []Inherited) error {
	var specs []model.ProviderSpec
	for _, set := range from.Sets {
		if g.Platform.Read(set.ProviderSpec) == nil {
			specs = append(specs, g.inheritable(set, from, e.Zone, values))
		}
	}
	if len(specs) == 0 {
		return nil
	}
	stated := namesStatedBy(g.Platform, e.Spec(), e.Zone)
	for _, value := range values {
		// What the pool's own sets had before it stated a field is displaced in the new one too.
		isStated := slices.Contains(stated, value.Field)
		if !from.Own && (value.OwnOnly || isStated) {
			continue
		}
		found := order.Map(specs, value.in)
		switch value.Rule {
		case Commonest:
			value.putCommonest(e, found)
		case Unanimous:
			if distinct := order.Distinct(order.Map(found, canonical)); len(distinct) > 1 && !isStated {
				return g.differentKeys(e.Zone, from, value.Field)
			}
			value.putCommonest(e, found)
		default:
			value.putShared(e, found)
		}
	}
	return nil
}

// inheritable returns a sibling's providerSpec without what must not pass to the new set.
func (g Generator) inheritable(
	set *model.MachineSet, from Siblings, zone string, values []Inherited,
) model.ProviderSpec {
	record := set.Stated()
	names := record.Fields
	switch {
	case from.Own && !annotations.IsTrue(g.Scene.Pool.Annotations[annotations.Override]):
		// The set keeps even what the pool has dropped.
		names = slices.DeleteFunc(namesStatedBy(g.Platform, set.ProviderSpec, zone),
			func(name string) bool { return record.Displaced[name] == nil })
		if len(names) == 0 {
			return set.ProviderSpec
		}
	case !from.Own:
		if g.Workers != nil { // Its sets may have yet to get their record.
			names = slices.Concat(names, namesStatedBy(g.Workers, set.ProviderSpec, zone))
		}
		names = slices.DeleteFunc(names, func(name string) bool {
			return slices.ContainsFunc(values, func(value Inherited) bool {
				return value.Field != "" && strings.HasPrefix(name, value.Field)
			})
		})
	}
	e := &Editor{
		Zone: zone, Original: set.ProviderSpec, spec: string(set.ProviderSpec), removeOnly: true,
		earlier: annotations.StatedRecord{Fields: names, Displaced: record.Displaced},
	}
	g.Platform.State(e)
	g.Patch.state(e)
	return e.Spec()
}

func namesStatedBy(platform Platform, spec model.ProviderSpec, zone string) []string {
	e := &Editor{Zone: zone, Original: spec, spec: string(spec)}
	platform.State(e)
	return e.stated
}

func (g Generator) differentKeys(zone string, from Siblings, field string) *problem.Problem {
	names := order.Map(from.Sets, func(set *model.MachineSet) string { return set.Name })
	return problem.New(problem.GenerationFailed,
		"The MachineSet for %s is not made, because %s (%s) do not all have the same disk key.",
		zone, from.Name, phrase.List(names)).
		Fix("Set spec.platform." + g.Name + "." + field + " to the key that the pool is to have.")
}

func (i Inherited) in(spec model.ProviderSpec) gjson.Result {
	if i.Read != nil {
		return i.Read(spec)
	}
	return gjson.Get(string(spec), i.Path)
}

// putCommonest prefers any value to none: a protection that only some siblings have is still wanted.
func (i Inherited) putCommonest(e *Editor, found []gjson.Result) {
	texts, counts, safest := order.Map(found, canonical), map[string]int{}, canonical(gjson.Parse(i.Safest))
	for _, text := range texts {
		if text != "" {
			counts[text]++
		}
	}
	if len(counts) == 0 {
		return
	}
	best := slices.MaxFunc(texts, func(a, b string) int { return cmp.Compare(counts[a], counts[b]) })
	if counts[safest] > 0 {
		best = safest
	}
	e.Put(i.Path, found[slices.Index(texts, best)].Raw)
}

func (i Inherited) putShared(e *Editor, found []gjson.Result) {
	if found[0].IsObject() {
		members := map[string]string{}
		for key, value := range found[0].Map() {
			members[key] = value.String()
		}
		for _, other := range found[1:] {
			theirs := other.Map()
			maps.DeleteFunc(members,
				func(key, value string) bool { return !theirs[key].Exists() || theirs[key].String() != value })
		}
		if len(members) > 0 {
			e.Put(i.Path, encoded(members))
		}
		return
	}
	shared := found[0].Array()
	for _, other := range found[1:] {
		theirs := order.Map(other.Array(), canonical)
		shared = slices.DeleteFunc(shared,
			func(item gjson.Result) bool { return !slices.Contains(theirs, canonical(item)) })
	}
	if len(shared) == 0 {
		return
	}
	if i.Rule == SharedToo {
		shared = slices.Concat(e.Get(i.Path).Array(), shared)
	}
	var items []string
	texts := order.Map(shared, canonical)
	for n, item := range shared {
		if slices.Index(texts, texts[n]) == n {
			items = append(items, item.Raw)
		}
	}
	e.PutList(i.Path, items)
}
