package zonal

import (
	"slices"
	"strings"
	"sync"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"poolkeeper.io/poolkeeper/pkg/model"
	"poolkeeper.io/poolkeeper/pkg/provider/providerspec"
	"poolkeeper.io/poolkeeper/pkg/provider/stated"
	"poolkeeper.io/poolkeeper/pkg/util/order"
)

// Specs are providerSpecs of the type T, the most telling first.
type Specs[T any] []*T

// Where returns those that fit.
func (specs Specs[T]) Where(fits func(*T) bool) Specs[T] { return order.Keep(specs, fits) }

// First returns the first value of a field that is not empty.
func (specs Specs[T]) First(get func(*T) string) string {
	for _, spec := range specs {
		if value := get(spec); value != "" {
			return value
		}
	}
	return ""
}

// Sources are all the providerSpecs from which a pool may take the cluster's facts. No other pool's is among them.
type Sources[T any] struct {
	// Own are the pool's sets, and the Machines that a deleted one has left.
	// Workers are the worker pool's or the installer's sets.
	Own, Workers Specs[T]
	// Running are the pool's Machines that have a Node, which may be older than their set's template.
	Running Specs[T]
	// Masters hold much that is a master's own.
	Masters Specs[T]
	// Siblings are the sets of Own, or failing that of Workers.
	Siblings stated.Siblings
}

// Nodes returns the pool's own, and then the workers'.
func (s Sources[T]) Nodes() Specs[T] { return slices.Concat(s.Own, s.Workers) }

// All also has the masters'.
func (s Sources[T]) All() Specs[T] { return slices.Concat(s.Own, s.Workers, s.Masters) }

func sourcesOf[T any](s Scene, kind string) Sources[T] {
	own := inheritable(s.sets,
		func(set *model.MachineSet) bool { return s.InStatus(set) || s.locations[set.Name].UsualName })
	workers, _ := s.workers()
	recorded := s.recorded()
	left := s.Spoke.MachineSpecs(func(m *model.Machine) bool {
		set := s.Spoke.Sets[m.Set]
		_, was := recorded[m.Set]
		return was && (set == nil || set.Deleting)
	})
	running := s.Spoke.MachineSpecs(func(m *model.Machine) bool {
		set := s.Spoke.Sets[m.Set]
		return m.Node != "" && slices.Contains(own, set)
	})
	ownOrLeft := own
	if len(own) == 0 {
		for _, spec := range order.Distinct(left) {
			ownOrLeft = append(ownOrLeft,
				&model.MachineSet{Meta: model.Meta{Name: "a deleted set"}, ProviderSpec: spec})
		}
	}
	readable := func(set *model.MachineSet) bool {
		return len(decodeAll[T]([]model.ProviderSpec{set.ProviderSpec}, kind)) > 0
	}
	return Sources[T]{
		Siblings: stated.OwnElseWorkers(order.Keep(ownOrLeft, readable), order.Keep(workers, readable)),
		Own:      decodeAll[T](slices.Concat(templates(own), left), kind),
		Workers:  decodeAll[T](templates(workers), kind),
		Running:  decodeAll[T](running, kind),
		Masters:  decodeAll[T](s.Spoke.MachineSpecs((*model.Machine).IsControlPlane), kind),
	}
}

// Base is what the platforms' generators share. F is the type of a pool's fields, and T that of a providerSpec.
type Base[F, T any] struct {
	Scene
	Fields *F
	// Sources finds them when they are first needed, which they are not for scaling.
	Sources func() Sources[T]

	kind string
}

// NewBase is for providerSpecs of that kind.
func NewBase[T, F any](s Scene, fields *F, kind string) Base[F, T] {
	sources := sync.OnceValue(func() Sources[T] { return sourcesOf[T](s, kind) })
	return Base[F, T]{Scene: s, Fields: fields, Sources: sources, kind: kind}
}

// Read implements stated.Platform.
func (Base[F, T]) Read(spec model.ProviderSpec) error {
	_, err := providerspec.Decode[T](spec)
	return err
}

// workers returns the sets of the worker pool or the installer.
// Every pool's sets have the role worker, so that tells nothing.
func (s Scene) workers() ([]*model.MachineSet, map[string]model.Site) {
	sets, sites := s.setsOf(model.RoleWorker)
	return inheritable(sets, func(set *model.MachineSet) bool {
		return s.isUsual(set.Name, model.RoleWorker, sites[set.Name].Zone)
	}), sites
}

// inheritable leaves out Windows sets, and hand-made copies that have kept the label of a pool with sets of its own.
func inheritable(sets []*model.MachineSet, isKnown func(*model.MachineSet) bool) []*model.MachineSet {
	sets = stated.Originals(order.Keep(sets, func(set *model.MachineSet) bool {
		return !strings.EqualFold(set.MachineLabels[model.LabelOS], "windows")
	}), isKnown)
	slices.SortStableFunc(sets,
		func(a, b *model.MachineSet) int { return order.TrueFirst(a.Pool() != "", b.Pool() != "") })
	return sets
}

func templates(sets []*model.MachineSet) []model.ProviderSpec {
	return order.Map(sets, func(set *model.MachineSet) model.ProviderSpec { return set.ProviderSpec })
}

// decodeAll skips what is broken or of another kind.
func decodeAll[T any](texts []model.ProviderSpec, kind string) Specs[T] {
	var specs Specs[T]
	for _, text := range order.Distinct(texts) {
		if named, err := model.Decode[metav1.TypeMeta](text); err != nil || (named.Kind != kind && named.Kind != "") {
			continue
		}
		if spec, err := providerspec.Decode[T](text); err == nil {
			specs = append(specs, spec)
		}
	}
	return specs
}
