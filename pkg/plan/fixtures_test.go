package plan_test

import (
	"slices"
	"strings"

	"github.com/stretchr/testify/require"

	"poolkeeper.io/poolkeeper/pkg/annotations"
	hivev1 "poolkeeper.io/poolkeeper/pkg/apis/hive/v1"
	"poolkeeper.io/poolkeeper/pkg/model"
	"poolkeeper.io/poolkeeper/pkg/plan"
	"poolkeeper.io/poolkeeper/pkg/problem"
	"poolkeeper.io/poolkeeper/test/pooltest"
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
	preflight func(at model.Placement, current, proposed model.ProviderSpec) model.Preflight
}

// newWorld has a set of each size, in zones a, b and so on, and asks for just those machines.
func newWorld(t require.TestingT, replicas ...int32) *world {
	spec := &hivev1.AWSPool{InstanceType: "small", RootVolume: hivev1.AWSRootVolume{Type: "gp3"}}
	w := &world{t: t, spec: spec, World: pooltest.New(hivev1.MachinePoolPlatform{AWS: spec},
		hivev1.ClusterPlatform{AWS: &hivev1.AWSCluster{}})}
	var total int64
	for i, size := range replicas {
		zone := string(rune('a' + i))
		made, err := w.New(model.Placement{Site: model.Site{Zone: zone}})
		require.NoError(t, err)
		set := w.AddOwned(prefix+zone, size, made.Spec)
		set.Annotations[annotations.Owner] = "tenant/demo-worker"
		w.PutInStatus(set)
		spec.Zones, total = append(spec.Zones, zone), total+int64(size)
	}
	w.Scale(total)
	return w
}

func (*world) Role() string { return model.RoleWorker }

func (w *world) New(at model.Placement) (model.Applied, error) {
	spec, err := model.Encode(&machine{Zone: at.Zone, Type: w.spec.InstanceType, Tag: w.tag})
	return model.Applied{Spec: spec}, err
}

// generator has the method that World has too.
type generator struct{ *world }

func (g generator) Apply(spec model.ProviderSpec, _ string, _ annotations.StatedRecord) (model.Applied, error) {
	fields, have := model.Fields{}, g.decode(spec)
	if have.Type != g.spec.InstanceType {
		fields["Type"] = g.spec.InstanceType
	}
	if have.Tag != g.tag {
		fields["Tag"] = g.tag
	}
	spec, err := spec.With(fields)
	return model.Applied{Spec: spec}, err
}

func (g generator) Traits(spec model.ProviderSpec) (traits model.Traits) {
	if strings.HasPrefix(g.decode(spec).Type, "arm") {
		traits.Architecture = model.ARM64
	}
	return traits
}

func (w *world) decode(spec model.ProviderSpec) *machine {
	decoded, err := model.Decode[machine](spec)
	require.NoError(w.t, err)
	return decoded
}

func (w *world) plan() plan.Plan {
	layout := model.Layout{Locations: map[string]model.Location{}, Generator: generator{
		w,
	}, Exclusive: true, Doubt: w.doubt, Preflight: w.preflight}
	layout.InPlace = []string{"Tag"}
	layout.InstanceType = model.InstanceType{Field: "Type", Wanted: w.spec.InstanceType, Spot: spotOf}
	for name, set := range w.Spoke.Sets {
		zone := w.decode(set.ProviderSpec).Zone
		layout.Locations[name] = model.Location{Site: model.Site{Zone: zone}, UsualName: name == prefix+zone}
	}
	for _, zone := range w.spec.Zones {
		placement := model.Placement{Site: model.Site{Zone: zone}, Name: prefix + zone}
		if slices.Contains(w.faulty, zone) {
			placement.Problem = problem.New(problem.NoSubnetForAvailabilityZone, "Nothing in %s.", zone)
		}
		layout.Placements = append(layout.Placements, placement)
	}
	return plan.Make(w.Scene, layout)
}

func (w *world) pass() plan.Plan { return w.Pass(w.t, w.plan) }

func (w *world) set(zone string) *model.MachineSet { return w.Spoke.Sets[prefix+zone] }

// bounds returns the autoscalers by their target's zone.
func (w *world) bounds() bounds {
	found := bounds{}
	for _, a := range w.Spoke.Autoscalers {
		found[a.Target[len(prefix):]] = plan.Bounds{Min: a.Min, Max: a.Max}
	}
	return found
}
