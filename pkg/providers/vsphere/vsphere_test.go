package vsphere_test

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"poolkeeper.io/poolkeeper/pkg/annotations"
	hivev1 "poolkeeper.io/poolkeeper/pkg/apis/hive/v1"
	"poolkeeper.io/poolkeeper/pkg/model"
	"poolkeeper.io/poolkeeper/pkg/plan"
	"poolkeeper.io/poolkeeper/pkg/problem"
	"poolkeeper.io/poolkeeper/pkg/providers/vsphere"
	"poolkeeper.io/poolkeeper/test/pooltest"
)

const (
	prefix = pooltest.Prefix
	// unindexed is the name that installers gave a cluster's one set up to 4.12.
	unindexed = pooltest.Infra + "-worker"
)

type sizes = pooltest.Sizes

type cluster struct {
	*pooltest.World

	t       *testing.T
	spec    *hivev1.VSpherePool
	vsphere *hivev1.VSphereCluster
}

// newCluster is a pool of six. Each failure domain has a compute cluster and a datastore of its own name.
func newCluster(t *testing.T, domains ...string) *cluster {
	w := &cluster{
		t: t, spec: &hivev1.VSpherePool{
			CPUs: 4, CoresPerSocket: 2, MemoryMB: 16384, OSDisk: hivev1.VSphereOSDisk{DiskSizeGB: 120},
		},
		vsphere: &hivev1.VSphereCluster{
			Infrastructure: &hivev1.VSphereInfrastructure{VCenters: []hivev1.VSphereVCenter{{Server: "vcenter"}}},
		},
	}
	for _, name := range domains {
		w.vsphere.Infrastructure.FailureDomains = append(w.vsphere.Infrastructure.FailureDomains,
			hivev1.VSphereFailureDomain{
				Name: name, Server: "vcenter", Topology: hivev1.VSphereTopology{
					Datacenter: "dc", ComputeCluster: "/dc/host/" + name, Datastore: "/dc/datastore/" + name,
					Networks: []string{"vlan"},
				},
			})
	}
	w.World = pooltest.New(hivev1.MachinePoolPlatform{VSphere: w.spec}, hivev1.ClusterPlatform{VSphere: w.vsphere})
	w.Scale(6)
	return w
}

func (w *cluster) domain(i int) *hivev1.VSphereFailureDomain {
	return &w.vsphere.Infrastructure.FailureDomains[i]
}

// in is the providerSpec of the machine that the pool describes, in a domain of newCluster.
func in(domain string) model.ProviderSpec {
	return at("/dc/datastore/"+domain, "/dc/host/"+domain+"/Resources", "")
}

func at(datastore, resourcePool, vmGroup string) model.ProviderSpec {
	return model.ProviderSpec(
		fmt.Sprintf(`{"template":"current-image","numCPUs":4,"numCoresPerSocket":2,"memoryMiB":16384,"diskGiB":120,`+
			`"network":{"devices":[{"networkName":"vlan"}]},"futureField":1,`+
			`"workspace":{"server":"vcenter","datacenter":"dc","datastore":%q,"resourcePool":%q,"vmGroup":%q}}`,
			datastore, resourcePool, vmGroup))
}

func (w *cluster) pass() plan.Plan {
	return w.Pass(w.t, func() plan.Plan { return plan.Make(w.Scene, vsphere.Layout(w.Scene)) })
}

func pairs(planned plan.Plan) map[string]string {
	paired := map[string]string{}
	for _, set := range planned.Sets {
		if set.Role == plan.Paired {
			paired[set.Site.Zone] = set.Name
		}
	}
	return paired
}

func TestOneDomainHoldsEverySet(t *testing.T) {
	for kind, arrange := range map[string]func(w *cluster){
		"listed": func(*cluster) {},
		"in the flat fields": func(w *cluster) {
			*w.vsphere = hivev1.VSphereCluster{
				VCenter: "vcenter", Datacenter: "dc", DefaultDatastore: "a", Cluster: "a", Network: "vlan",
			}
		},
		"known only from a master": func(w *cluster) { *w.vsphere = hivev1.VSphereCluster{}; w.AddMaster(in("a")) },
	} {
		for _, name := range []string{unindexed, prefix + "0", prefix + "3"} {
			for _, owner := range []string{"worker", ""} {
				t.Run(fmt.Sprintf("%s, %s, owner %q", kind, name, owner), func(t *testing.T) {
					w := newCluster(t, "a")
					arrange(w)
					w.AddSet(name, 2, at("moved-by-hand", "", "")).Labels[model.LabelPool] = owner

					assert.Empty(t, w.pass().Problems)

					require.Len(t, w.Spoke.Sets, 1)
					assert.EqualValues(t, 6, w.Spoke.Sets[name].Replicas)
					assert.Equal(t, "worker", w.Spoke.Sets[name].Pool())
				})
			}
		}
	}
}

func TestSetsArePairedByDomainAndReorderingMovesNothing(t *testing.T) {
	shareDatastore := func(w *cluster) { w.domain(1).Topology.Datastore = w.domain(0).Topology.Datastore }
	const own = "/dc/host/a/Resources/own"
	for name, tc := range map[string]struct {
		arrange  func(w *cluster)
		inA, inB model.ProviderSpec
	}{
		"full paths":              {func(*cluster) {}, in("a"), in("b")},
		"short names on the sets": {func(*cluster) {}, at("a", "", ""), at("b", "", "")},
		"short names on the cluster": {func(w *cluster) {
			w.domain(0).Topology.Datastore = "a"
			w.domain(1).Topology.Datastore = "b"
		}, in("a"), in("b")},
		"the pool's own resource pool": {
			func(w *cluster) { w.spec.ResourcePool = own }, at("a", own, ""), at("b", own, ""),
		},
		"the resource pool breaks a tie": {shareDatastore, in("a"), at("a", "/dc/host/b//Resources/", "")},
		"the VM group breaks a tie": {
			func(w *cluster) {
				w.domain(1).Topology = w.domain(0).Topology
				w.domain(0).ZoneType, w.domain(1).ZoneType = "HostGroup", "HostGroup"
			},
			at("a", "", "demo-x1-a"), at("a", "", "demo-x1-b"),
		},
	} {
		t.Run(name, func(t *testing.T) {
			w := newCluster(t, "a", "b")
			tc.arrange(w)
			w.AddOwned(prefix+"1", 2, tc.inA)
			w.AddOwned(prefix+"0", 3, tc.inB)
			w.Scale(5)

			assert.Equal(t, map[string]string{"a": prefix + "1", "b": prefix + "0"}, pairs(w.pass()))
			assert.Equal(t, sizes{"1": 2, "0": 3}, w.Sizes())
			assert.Equal(t, "True/UpToDate", w.Condition(model.UpToDate))

			w.spec.Zones = []string{"b", "a"}
			assert.Empty(t, w.pass().Changes)
		})
	}
}

func TestSetsThatLookAlikeKeepTheirDomains(t *testing.T) {
	w := newCluster(t, "a", "b", "c")
	w.domain(1).Topology.Datastore, w.domain(2).Topology.Datastore = "a", "a"
	w.spec.ResourcePool = "/dc/host/a/Resources"
	first := pairs(w.pass())
	require.Len(t, first, 3)

	w.spec.Zones = []string{"c", "a", "b"}
	assert.Equal(t, first, pairs(w.pass()))

	for _, resourcePool := range []string{"/dc/host/a/Resources/other", ""} {
		w.spec.ResourcePool = resourcePool
		assert.Equal(t, first, pairs(w.pass()), "with resource pool %q", resourcePool)
	}

	w.spec.Zones = []string{"c", "b"}
	assert.Equal(t, []string{"0"}, pooltest.Sets(w.pass(), model.Delete))
}

func TestChangingTheDomains(t *testing.T) {
	for name, tc := range map[string]struct {
		arrange          func(w *cluster)
		created, deleted []string
		problem          []problem.Reason
	}{
		"a domain put first takes a free index": {
			arrange: func(w *cluster) { w.spec.Zones = []string{"c", "a", "b"} }, created: []string{"2"},
		},
		"a domain is replaced": {arrange: func(w *cluster) {
			w.spec.Zones = []string{"c", "b"}
		}, created: []string{"2"}, deleted: []string{"0"}},
		"an unknown domain deletes nothing": {
			arrange: func(w *cluster) { w.spec.Zones = []string{"a", "typo"} },
			problem: []problem.Reason{problem.GenerationFailed},
		},
		"an unknown vCenter deletes nothing": {
			arrange: func(w *cluster) {
				w.spec.Zones = []string{"a", "c"}
				w.domain(2).Server = "other"
			}, problem: []problem.Reason{problem.GenerationFailed},
		},
		"no domain at all": {
			arrange: func(w *cluster) { w.spec.Zones, w.vsphere.Infrastructure = nil, nil },
			problem: []problem.Reason{problem.GenerationFailed, problem.DuplicateMachineSets},
		},
		"a set in no domain is neither deleted nor repeated": {
			arrange: func(w *cluster) { w.Spoke.Sets[prefix+"1"].ProviderSpec = in("elsewhere") },
			problem: []problem.Reason{problem.DuplicateMachineSets},
		},
		"another pool holds the name": {
			arrange: func(w *cluster) { w.Spoke.Sets[prefix+"1"].Labels[model.LabelPool] = "infra" },
			problem: []problem.Reason{problem.NameConflict},
		},
	} {
		t.Run(name, func(t *testing.T) {
			w := newCluster(t, "a", "b", "c")
			w.spec.Zones = []string{"a", "b"}
			require.Equal(t, []string{"0", "1"}, pooltest.Sets(w.pass(), model.Create))
			tc.arrange(w)

			planned := w.pass()

			assert.Equal(t, tc.created, pooltest.Sets(planned, model.Create))
			assert.Equal(t, tc.deleted, pooltest.Sets(planned, model.Delete))
			assert.Equal(t, tc.problem, pooltest.Reasons(planned.Problems))
		})
	}
}

func TestNewSetsGetDistinctNamesBesideOneThatIsBeingDeleted(t *testing.T) {
	w := newCluster(t, "a", "b")
	w.AddOwned(prefix+"0", 3, in("a")).Deleting = true
	created := pooltest.Sets(w.pass(), model.Create)
	assert.Equal(t, []string{"1", "2"}, created)
}

func FuzzProviderSpec(f *testing.F) {
	for _, seed := range []model.ProviderSpec{
		in("a"), in("b"), at("a", "..", "x"), ``, `null`, `{"workspace":{}}`, `{"dataDisks":[null]}`,
	} {
		f.Add(string(seed), uint8(len(seed)))
	}
	f.Fuzz(func(t *testing.T, text string, domains uint8) {
		w, spec := newCluster(t, []string{"a", "b"}[:domains%3]...), pooltest.AsServed(t, text)
		w.Pool.Annotations[annotations.Override], w.spec.ResourcePool = "true", "/own"
		w.Launch(w.AddOwned(prefix+"0", 3, spec))
		w.AddSet("foreign", 1, spec)
		w.AddMaster(spec)

		planned := w.pass()

		assert.Empty(t, pooltest.Sets(planned, model.Delete))
		assert.True(t, len(planned.Problems) > 0 || len(w.Listed()) == len(w.Owned()),
			"a set is passed over in silence")
	})
}
