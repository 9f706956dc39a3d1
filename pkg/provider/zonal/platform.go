// Package zonal holds all that Azure, GCP, OpenStack, IBM Cloud and Nutanix share: which zones a pool has, how its
// sets are named, and where the cluster's facts come from. It is pure, and needs no cloud.
package zonal

import (
	"cmp"
	"context"
	"slices"

	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/apimachinery/pkg/util/validation/field"
	kjson "sigs.k8s.io/json"

	"poolkeeper.io/poolkeeper/pkg/annotations"
	hivev1 "poolkeeper.io/poolkeeper/pkg/apis/hive/v1"
	"poolkeeper.io/poolkeeper/pkg/lookup"
	"poolkeeper.io/poolkeeper/pkg/model"
	"poolkeeper.io/poolkeeper/pkg/problem"
	"poolkeeper.io/poolkeeper/pkg/problem/invalid"
	"poolkeeper.io/poolkeeper/pkg/provider"
	"poolkeeper.io/poolkeeper/pkg/provider/pin"
	"poolkeeper.io/poolkeeper/pkg/provider/providerspec"
	"poolkeeper.io/poolkeeper/pkg/provider/stated"
	"poolkeeper.io/poolkeeper/pkg/util/tolerant"
)

// UserDataSecret boots an ordinary node. A master's would boot one of the control plane.
const UserDataSecret = "worker-user-data"

// Preflighter is a stated.Platform that can tell that a providerSpec would not work.
type Preflighter interface {
	Preflight(at model.Placement, current, proposed model.ProviderSpec) model.Preflight
}

// Platform describes one platform. F is the type of its fields in a pool, and T that of its providerSpec.
type Platform[F, T any] struct {
	// Field is its name under spec.platform, and ZonesField that of its list of zones, if it has one.
	Field, ZonesField string
	// Raw returns a pool's fields, or false if the pool is on another platform.
	Raw            func(hivev1.MachinePoolPlatform) (hivev1.RawFields, bool)
	InCluster      func(hivev1.ClusterPlatform) bool
	ScalesFromZero bool

	// Faults returns the values from which no working machine can be made. They do not stop a pool's scaling.
	Faults func(fields *F, zones []string, path *field.Path) field.ErrorList
	// Zones says how the cluster's zones are spelled and its sets named.
	Zones func(model.Scene) Zones
	// Pinned, if set, returns the image that a pool pins.
	Pinned       func(*hivev1.MachinePool, *F) pin.Image
	NewGenerator func(Scene, *F) stated.Platform
	PatchRules   stated.PatchRules
	// Hive lays a pool out as Hive's controller would.
	Hive func(model.Scene, *F) provider.HiveLayout
}

// RawOf reads one of the platforms that share the type ZonalPool.
func RawOf(p *hivev1.ZonalPool) (hivev1.RawFields, bool) {
	if p == nil {
		return "", false
	}
	return p.Raw, true
}

// Entry returns the platform's entry in the list.
func Entry[F, T any](p Platform[F, T]) provider.Platform {
	return provider.Platform{
		Name: p.Field,
		// Without Hive, a ClusterDeployment need not say which of these platforms it is on.
		HasCluster: func(in hivev1.ClusterPlatform) bool { return p.InCluster(in) || in == hivev1.ClusterPlatform{} },
		Can:        provider.Capabilities{ScalesFromZero: p.ScalesFromZero},
		Validate:   p.validate, Patch: p.patch, Layout: p.layOut, UnderHive: p.underHive,
	}
}

func (p *Platform[F, T]) validate(pool *hivev1.MachinePool, path *field.Path) []*problem.Problem {
	_, errs := p.decode(pool.Spec.Platform, path)
	return invalid.Problems(append(errs, invalid.IfAnyEmpty(path.Child(p.ZonesField), pool.Spec.Platform.Zones())...))
}

func (p *Platform[F, T]) patch(pool *hivev1.MachinePool) stated.Patch {
	return stated.ReadPatch[T](pool, p.PatchRules)
}

func (p *Platform[F, T]) underHive(_ context.Context, scene model.Scene) provider.HiveLayout {
	fields, _ := p.decode(scene.Pool.Spec.Platform, field.NewPath(p.Field)) // validate has reported any fault.
	return p.Hive(scene, fields)
}

func (p *Platform[F, T]) decode(in hivev1.MachinePoolPlatform, path *field.Path) (*F, field.ErrorList) {
	raw, _ := p.Raw(in)
	fields := new(F)
	if name := providerspec.HugeQuantity(string(raw)); name != "" {
		return fields, field.ErrorList{field.Invalid(path, field.OmitValueType{}, "a "+name+" is out of range")}
	}
	undecodable, err := tolerant.Decode([]byte(cmp.Or(raw, "{}")), fields)
	if err != nil {
		return fields, field.ErrorList{field.Invalid(path, field.OmitValueType{}, "must be an object")}
	}
	var errs field.ErrorList
	for _, bad := range undecodable {
		errs = append(errs, field.TypeInvalid(path.Child(bad.Path), field.OmitValueType{},
			bad.Value+" is of the wrong type or out of range"))
	}
	return fields, errs
}

// layOut has no use for look-ups.
func (p *Platform[F, T]) layOut(
	_ context.Context, observed model.Scene, _ *lookup.Schedule,
) (model.Layout, lookup.Readers) {
	path, platform := field.NewPath("spec", "platform", p.Field), observed.Pool.Spec.Platform
	raw, _ := p.Raw(platform)
	fields, errs := p.decode(platform, path)
	faults := invalid.Problems(append(errs, p.Faults(fields, platform.Zones(), path)...))

	scene := newScene(observed, p.Zones(observed))
	layout := scene.layout(path.Child(p.ZonesField), faults)
	layout.NoScaleFromZero = !p.ScalesFromZero
	layout.Warnings = slices.Concat(layout.Warnings, unknownFields[F](raw, path))
	for _, set := range scene.sets {
		if p.Pinned != nil && p.Pinned(observed.Pool, fields).Writes(set) == 0 {
			// It was for a pin that the pool no longer has.
			layout.Locations[set.Name].Annotations[annotations.PinnedImageWrites] = ""
		}
	}
	switch {
	case len(faults) == 0:
		generator := p.NewGenerator(scene, fields)
		layout.Generator = stated.Generator{
			Name: p.Field, MachineRole: model.RoleWorker, Scene: observed, Platform: generator,
			Workers: p.workers(scene), Patch: p.patch(observed.Pool),
		}
		if checks, ok := generator.(Preflighter); ok {
			layout.Preflight = checks.Preflight
		}
	case raw != "": // A pool that describes no machine at all only asks for its sets to be scaled.
		layout.Problems = append(layout.Problems, faults...)
	}
	return scene.migrate(layout), nil
}

// workers is nil unless the scene has a worker pool that describes a machine on this platform.
func (p *Platform[F, T]) workers(scene Scene) stated.Platform {
	if scene.WorkerPool == nil {
		return nil
	}
	platform, path := scene.WorkerPool.Spec.Platform, field.NewPath(p.Field)
	fields, errs := p.decode(platform, path)
	if _, ours := p.Raw(platform); !ours || len(errs)+len(p.Faults(fields, platform.Zones(), path)) > 0 {
		return nil
	}
	scene.Pool = scene.WorkerPool
	return p.NewGenerator(scene, fields)
}

// unknownFields finds typos, which the standalone CRD stores.
func unknownFields[F any](raw hivev1.RawFields, path *field.Path) []*problem.Problem {
	if raw == "" || providerspec.HugeQuantity(string(raw)) != "" {
		return nil
	}
	unknown, _ := kjson.UnmarshalStrict([]byte(raw), new(F), kjson.DisallowUnknownFields) // Other errors are refusals.
	var warnings []*problem.Problem
	for _, err := range unknown {
		warnings = append(warnings,
			problem.New(problem.UnknownField, "In %s, the %v has no effect.", path, err).Fix("Correct or remove it."))
	}
	return warnings
}

// OneOf faults a value that is neither empty nor allowed.
func OneOf(path *field.Path, value string, allowed ...string) field.ErrorList {
	if value == "" || slices.Contains(allowed, value) {
		return nil
	}
	return field.ErrorList{field.NotSupported(path, value, allowed)}
}

// Between faults a number outside a range.
func Between[N int | int32 | int64](path *field.Path, value, least, most N) field.ErrorList {
	if least <= value && value <= most {
		return nil
	}
	return field.ErrorList{field.Invalid(path, value, validation.InclusiveRangeError(int(least), int(most)))}
}

// Unknown is the problem of a zone for which one of the cluster's facts cannot be found.
func Unknown(zone, fact, remedy string) *problem.Problem {
	return problem.New(problem.GenerationFailed,
		"The MachineSet for %s cannot be generated: nothing on the cluster shows %s.", zone, fact).
		Fix(remedy)
}

// MakeOneByHand is the remedy for a fact for which a pool has no field.
func (s Scene) MakeOneByHand() string {
	return "The pool has no field for that: create one set on the cluster yourself, with the label " +
		model.LabelPool + "=" + s.Pool.Spec.Name + "."
}
