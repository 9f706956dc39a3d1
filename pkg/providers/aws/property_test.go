package aws_test

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	hivev1 "poolkeeper.io/poolkeeper/pkg/apis/hive/v1"
	"poolkeeper.io/poolkeeper/pkg/model"
	"poolkeeper.io/poolkeeper/pkg/plan"
	"poolkeeper.io/poolkeeper/pkg/problem"
	"poolkeeper.io/poolkeeper/pkg/util/order"
	"poolkeeper.io/poolkeeper/test/pooltest"
)

// drawCluster returns a pool on a spoke that has seen clones, renames, other pools and broken references.
// It also returns the subnet that each set is really in, if one.
func drawCluster(t *rapid.T) (*cluster, map[string]string) {
	w, truth := newCluster(t), map[string]string{}
	oneIn := func(n int, label string) bool { return pooltest.OneIn(t, n, label) }
	listsZones, listsSubnets := rapid.Bool().Draw(t, "lists zones"), rapid.Bool().Draw(t, "lists subnets")
	for _, zone := range []string{a, b, c} {
		if !oneIn(4, "zone is left out") {
			if listsZones {
				w.spec.Zones = append(w.spec.Zones, zone)
			}
			if listsSubnets {
				w.spec.Subnets = append(w.spec.Subnets, rapid.SampledFrom([][]string{
					{private(zone)}, {private(zone)}, {private(zone), public(zone)}, {spare(zone)}, {"subnet-typo"},
					{private(zone), spare(zone)},
				}).Draw(t, "listed")...)
			}
		}
		for i := range rapid.SampledFrom([]int{1, 1, 0, 2, 3}).Draw(t, "sets") {
			name := prefix + zone
			if i > 0 || oneIn(5, "renamed") {
				name = fmt.Sprintf("copy-%d-%s", i, zone)
			}
			place := rapid.SampledFrom([][2]string{
				{byID(private(zone)), private(zone)}, {byName(clusterAPIName(zone)), private(zone)},
				{byARN(private(zone)), private(zone)},
				{byID(spare(zone)), spare(zone)}, {byName("spare-" + zone), spare(zone)}, {byName("nothing"), ""},
			}).Draw(t, "place")
			set := w.AddOwned(name, rapid.Int32Range(0, 5).Draw(t, "replicas"), installed(zone, place[0]))
			truth[name], set.ClusterAPI = place[1], oneIn(12, "Cluster API")
			if owner := rapid.SampledFrom([]string{"worker", "worker", "worker", "", "infra"}).
				Draw(t, "owner"); owner != "worker" {
				set.Labels = map[string]string{model.LabelPool: owner}
			} else if oneIn(2, "in status") {
				w.PutInStatus(set)
			}
		}
	}
	if least := rapid.Int32Range(0, 12).Draw(t, "size"); oneIn(3, "autoscales") {
		w.Autoscale(least, least+rapid.Int32Range(0, 7).Draw(t, "range"))
	} else {
		w.Scale(int64(least))
	}
	if oneIn(4, "override") {
		w.override()
	}
	if oneIn(4, "another type") {
		w.spec.InstanceType = "c6i.large"
	}
	return w, truth
}

func TestPairingIsOneToOneBySubnet(t *testing.T) {
	pooltest.Check(t, func(t *rapid.T) {
		w, truth := drawCluster(t)
		before := maps.Clone(w.Spoke.Sets)
		planned := w.Apply(w.plan())

		var names, zones []string
		for _, set := range planned.Sets {
			if names = append(names, set.Name); set.Role != plan.Paired {
				continue
			}
			zones = append(zones, set.Site.Zone)
			if old := before[set.Name]; old != nil && set.Site.Subnet != truth[set.Name] {
				require.NotEqual(t, old.ProviderSpec, w.Spoke.Sets[set.Name].ProviderSpec,
					"%s is taken to be where it is not", set.Name)
			}
			if len(w.spec.Subnets) > 0 && len(planned.Problems) == 0 {
				require.Contains(t, w.spec.Subnets, set.Site.Subnet)
			}
		}
		require.Equal(t, order.Distinct(names), names)
		require.Equal(t, order.Distinct(zones), zones)
		for name, old := range before {
			if old.ClusterAPI || old.Pool() == "infra" || (old.Pool() == "" && !strings.HasPrefix(name, prefix)) {
				require.Same(t, old, w.Spoke.Sets[name], "%s is not the pool's to change", name)
			}
		}
		for _, change := range planned.Changes {
			if change.Verb == model.Create && change.Object().Kind() == model.KindMachineSet {
				require.NotContains(t, before, change.Serves)
			}
		}
	})
}

func TestPlanningAgainChangesNothing(t *testing.T) {
	pooltest.Check(t, func(t *rapid.T) {
		w, _ := drawCluster(t)
		w.pass()
		w.pass()
		status := w.Pool.Status
		w.restart()
		require.Empty(t, w.pass().Changes, "after a restart")
		require.Equal(t, status, w.Pool.Status)
	})
}

func TestOrderOfInputsChangesNothing(t *testing.T) {
	pooltest.Check(t, func(t *rapid.T) {
		w, _ := drawCluster(t)
		first := w.plan()
		w.spec.Subnets = rapid.Permutation(w.spec.Subnets).Draw(t, "subnets")
		w.Pool.Status.MachineSets = rapid.Permutation(w.Pool.Status.MachineSets).Draw(t, "status")
		for _, s := range slices.Backward(w.ec2.Subnets()) {
			w.addSubnet(s.ID, s.Zone, s.VPC, s.Name)
		}
		w.restart()
		second := w.plan()
		require.Equal(t, first.Changes, second.Changes)
		require.Equal(t, first.Problems, second.Problems)
	})
}

// The order of zones decides who gets a remainder at first, but never takes it away again.
func TestReorderingZonesMovesNoMachine(t *testing.T) {
	pooltest.Check(t, func(t *rapid.T) {
		w, _ := drawCluster(t)
		w.pass()
		w.spec.Zones = rapid.Permutation(w.spec.Zones).Draw(t, "zones")
		require.Empty(t, w.plan().Changes)
	})
}

func TestNoFailedLookUpLeadsToADelete(t *testing.T) {
	pooltest.Check(t, func(t *rapid.T) {
		w, _ := drawCluster(t)
		justified := pooltest.Sets(w.plan(), model.Delete)
		w.restart()
		w.deny(rapid.SampledFrom([]string{
			"Describe", "DescribeSubnets", "DescribeRouteTables", "DescribeAvailabilityZones",
		}).Draw(t, "denied"))

		planned := w.plan()

		require.Subset(t, justified, pooltest.Sets(planned, model.Delete))
		if slices.Contains(pooltest.Reasons(planned.Problems), problem.CloudLookupFailed) {
			require.Empty(t, pooltest.Sets(planned, model.Create, model.Adopt, model.Delete))
		}
	})
}

func TestNoEmptyAnswerLeadsToADeleteInAWantedZone(t *testing.T) {
	pooltest.Check(t, func(t *rapid.T) {
		w, _ := drawCluster(t)
		wanted := slices.Clone(w.spec.Zones)
		for _, n := range w.ec2.Subnets() {
			if len(w.spec.Zones) == 0 && (len(w.spec.Subnets) == 0 || slices.Contains(w.spec.Subnets, n.ID)) {
				wanted = append(wanted, n.Zone)
			}
			if pooltest.OneIn(t, 4, "missing from the reply") {
				w.removeSubnet(n.ID)
			}
		}

		for _, name := range pooltest.Sets(w.plan(), model.Delete) {
			require.NotContains(t, wanted, name[len(name)-len(a):])
		}
	})
}

// The fuzzed text is the providerSpec of an owned set, of its Machine, of a foreign worker set and of a master.
func FuzzProviderSpec(f *testing.F) {
	for i, seed := range []model.ProviderSpec{
		installed(a, byID(spare(a))), installed(a, byARN(private(a))), installed(a, byName(clusterAPIName(a))),
		installed("", byName("spare-"+a)),
		``, `null`, `[]`,
		`{"subnet":{"filters":[null]},"blockDevices":[null],"placement":{"availabilityZone":"us-east-1a"}}`,
		`{"subnet":{"id":"subnet-private-us-east-1a"},"marketType":"Spot","securityGroups":[{"id":"sg-9"}],` +
			`"blockDevices":[{"deviceName":"x"}]}`,
	} {
		f.Add(string(seed), i%2 == 0)
	}
	f.Fuzz(func(t *testing.T, text string, listsSubnets bool) {
		spec, w := pooltest.AsServed(t, text), newInstalled(t)
		if listsSubnets {
			w.spec.Subnets = []string{private(a), private(b), private(c)}
		}
		w.spec.SpotMarketOptions, w.spec.AdditionalSecurityGroupIDs = &hivev1.AWSSpotMarketOptions{}, []string{"sg-1"}
		w.override()
		delete(w.Spoke.Sets, prefix+c)
		w.set(a).ProviderSpec = spec
		w.Launch(w.set(a))
		w.AddSet("foreign", 1, spec)
		w.AddMaster(spec)

		planned := w.pass()

		assert.Empty(t, pooltest.Sets(planned, model.Delete))
		assert.Contains(t, w.Listed(), b, "one bad set holds up no other zone")
	})
}
