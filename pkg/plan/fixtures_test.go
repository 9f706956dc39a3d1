package plan_test

import (
	"slices"

	"github.com/stretchr/testify/require"

	hivev1 "poolkeeper.io/poolkeeper/pkg/apis/hive/v1"
	"poolkeeper.io/poolkeeper/pkg/internal/pooltest"
	"poolkeeper.io/poolkeeper/pkg/plan"
	"poolkeeper.io/poolkeeper/pkg/pool"
)

const prefix = pooltest.Prefix

type (
	sizes  = pooltest.Sizes
	bounds = map[string]plan.Bounds
)

// machine is the providerSpec of the simplest platform, which has zones and one field that a pool controls.
type machine struct{ Zone, Type, Tag string }

// world is a pool on that platform, and its Generator.
type world struct {
	*pooltest.World

	t    require.TestingT
	spec *hivev1.AWSPool
	// faulty zones cannot be placed.
	faulty    []string
	tag       string
	doubt     bool
	preflight func(at pool.Placement, current, proposed pool.ProviderSpec) pool.Preflight
}

// newWorld has a set of each size, in zones a, b and so on, and asks for just those machines.
func newWorld(t require.TestingT, replicas ...int32) *world {
	spec := &hivev1.AWSPool{InstanceType: "small", RootVolume: hivev1.AWSRootVolume{Type: "gp3"}}
	w := &world{t: t, spec: spec, World: pooltest.New(hivev1.MachinePoolPlatform{AWS: spec}, hivev1.ClusterPlatform{AWS: &hivev1.AWSCluster{}})}
	var total int64
	for i, size := range replicas {
		zone := string(rune('a' + i))
		made, err := w.New(pool.Placement{Site: pool.Site{Zone: zone}})
		require.NoError(t, err)
		set := w.AddOwned(prefix+zone, size, made.Spec)
		set.Annotations[pool.AnnotationOwner] = "tenant/demo-worker"
		w.PutInStatus(set)
		spec.Zones, total = append(spec.Zones, zone), total+int64(size)
	}
	w.Scale(total)
	return w
}

func (*world) Role() string { return pool.RoleWorker }

func (w *world) New(at pool.Placement) (pool.Applied, error) {
	spec, err := pool.Encode(&machine{Zone: at.Zone, Type: w.spec.InstanceType, Tag: w.tag})
	return pool.Applied{Spec: spec}, err
}

// generator has the method that World has too.
type generator struct{ *world }

func (g generator) Apply(spec pool.ProviderSpec, _ string, _ []string) (pool.Applied, error) {
	fields, have := pool.Fields{}, g.decode(spec)
	if have.Type != g.spec.InstanceType {
		fields["Type"] = g.spec.InstanceType
	}
	if have.Tag != g.tag {
		fields["Tag"] = g.tag
	}
	spec, err := spec.With(fields)
	return pool.Applied{Spec: spec}, err
}

func (generator) Traits(pool.ProviderSpec) pool.Traits { return pool.Traits{} }

func (w *world) decode(spec pool.ProviderSpec) *machine {
	decoded, err := pool.Decode[machine](spec)
	require.NoError(w.t, err)
	return decoded
}

func (w *world) plan() plan.Plan {
	layout := pool.Layout{Locations: map[string]pool.Location{}, Generator: generator{w}, Exclusive: true, Doubt: w.doubt, Preflight: w.preflight}
	layout.InPlace, layout.InstanceType = []string{"Tag"}, pool.InstanceType{Field: "Type", Wanted: w.spec.InstanceType}
	for name, set := range w.Spoke.Sets {
		zone := w.decode(set.ProviderSpec).Zone
		layout.Locations[name] = pool.Location{Site: pool.Site{Zone: zone}, UsualName: name == prefix+zone}
	}
	for _, zone := range w.spec.Zones {
		placement := pool.Placement{Site: pool.Site{Zone: zone}, Name: prefix + zone}
		if slices.Contains(w.faulty, zone) {
			placement.Problem = pool.Problemf(pool.NoSubnetForAvailabilityZone, "Nothing in %s.", zone)
		}
		layout.Placements = append(layout.Placements, placement)
	}
	return plan.Make(w.Scene, layout)
}

func (w *world) pass() plan.Plan { return w.Pass(w.t, w.plan) }

func (w *world) set(zone string) *pool.MachineSet { return w.Spoke.Sets[prefix+zone] }

// bounds returns the autoscalers by their target's zone.
func (w *world) bounds() bounds {
	found := bounds{}
	for _, a := range w.Spoke.Autoscalers {
		found[a.Target[len(prefix):]] = plan.Bounds{Min: a.Min, Max: a.Max}
	}
	return found
}
