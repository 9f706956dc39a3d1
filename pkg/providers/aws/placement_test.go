package aws_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"poolkeeper.io/poolkeeper/pkg/model"
	"poolkeeper.io/poolkeeper/pkg/problem"
	"poolkeeper.io/poolkeeper/test/pooltest"
)

func TestWhereSetsShouldBe(t *testing.T) {
	type subnets = map[string]string
	hint := func(w *cluster, name, id string) *model.MachineSet { return w.AddSet(name, 1, installed(a, byID(id))) }
	for name, tc := range map[string]struct {
		zones, subnets []string
		arrange        func(w *cluster)
		want           subnets
		problem        problem.Reason
	}{
		"subnets give their zones": {
			subnets: []string{spare(b), private(a)}, want: subnets{a: private(a), b: spare(b)},
		},
		"zones pick among the subnets": {
			zones: []string{b}, subnets: []string{spare(b), private(a)}, want: subnets{b: spare(b)},
		},
		"repeats count once": {
			zones: []string{a, a}, subnets: []string{spare(a), spare(a)}, want: subnets{a: spare(a)},
		},
		"a lone public subnet is used": {subnets: []string{public(a)}, want: subnets{a: public(a)}},
		"of two, the private one": {
			subnets: []string{public(a), spare(a), private(b)}, want: subnets{a: spare(a), b: private(b)},
		},
		"of three, none": {
			subnets: []string{public(a), spare(a), private(a)}, problem: problem.MoreThanOneSubnetForZone,
		},
		"a public subnet whose twin is mistyped is not used": {
			zones: []string{a}, subnets: []string{public(a), "subnet-typo"}, problem: problem.SubnetsNotFound,
		},
		"a listed ID is no pattern": {
			zones: []string{a}, subnets: []string{"subnet-*"}, problem: problem.SubnetsNotFound,
		},
		"the Name tag of either era": {
			zones: []string{a, b}, arrange: func(w *cluster) { w.tag(b, terraformName(b)) },
			want: subnets{a: private(a), b: private(b)},
		},
		"the pool's own set beats the tag": {
			zones: []string{a}, arrange: func(w *cluster) { w.own(a, byID(spare(a))) }, want: subnets{a: spare(a)},
		},
		"an adoptable set beats the tag": {
			zones: []string{a}, arrange: func(w *cluster) { hint(w, prefix+a, spare(a)) }, want: subnets{a: spare(a)},
		},
		"the tag beats the worker sets": {
			zones: []string{a}, arrange: func(w *cluster) { hint(w, "other", spare(a)) }, want: subnets{a: private(a)},
		},
		"the worker sets, however they spell it, and skipping broken ones": {
			zones: []string{a}, want: subnets{a: spare(a)},
			arrange: func(w *cluster) {
				w.tag(a, "renamed")
				hint(w, "by-id", spare(a))
				w.AddSet("by-name", 1, installed(a, byName("spare-"+a)))
				w.AddSet("lost", 1, installed(a, byName("nothing")))
				w.AddSet("garbled", 1, `{"subnet":7}`)
			},
		},
		"worker sets that disagree": {
			zones: []string{a}, problem: problem.MoreThanOneSubnetForZone,
			arrange: func(w *cluster) { w.tag(a, "renamed"); hint(w, "one", spare(a)); hint(w, "two", private(a)) },
		},
		"Windows and the control plane lend nothing": {
			zones: []string{a}, problem: problem.NoSubnetForAvailabilityZone,
			arrange: func(w *cluster) {
				w.tag(a, "renamed")
				hint(w, "masters", spare(a)).MachineLabels[model.LabelRole] = "master"
				hint(w, "windows", spare(a)).MachineLabels["machine.openshift.io/os-id"] = "Windows"
			},
		},
		"any role and architecture lends": {
			zones: []string{a}, want: subnets{a: spare(a)},
			arrange: func(w *cluster) {
				w.tag(a, "renamed")
				graviton := w.AddSet("graviton", 1,
					w.edited(installed(a, byID(spare(a))), model.Fields{"instanceType": "c7g.large"}))
				graviton.MachineLabels[model.LabelRole] = "infra"
			},
		},
		"a gateway lends no public subnet, with a public address or without": {
			zones: []string{a}, want: subnets{a: spare(a)},
			arrange: func(w *cluster) {
				w.tag(a, "renamed")
				hint(w, "gateway", public(a))
				w.AddSet("carrier", 1, w.edited(installed(a, byID(private(a))), model.Fields{"publicIp": true}))
				hint(w, "other", spare(a))
			},
		},
		"other sets give a pool its first zones": {
			want: subnets{a: spare(a)}, arrange: func(w *cluster) { w.untagAll(); hint(w, "other", spare(a)) },
		},
		"but add none to a pool that has sets": {
			want:    subnets{b: private(b)},
			arrange: func(w *cluster) { w.untagAll(); hint(w, "other", spare(a)); w.own(b, byID(private(b))) },
		},
		"or is about to adopt some": {
			want: subnets{b: private(b)},
			arrange: func(w *cluster) {
				w.untagAll()
				hint(w, "other", spare(a))
				w.AddSet(prefix+b, 1, installed(b, byID(private(b))))
			},
		},
		"a tag in two VPCs is narrowed to the control plane's": {
			zones: []string{a, b}, want: subnets{a: private(a), b: private(b)},
			arrange: func(w *cluster) {
				w.own(a, byName(clusterAPIName(a)))
				w.addSubnet("subnet-0a", a, otherVPC, clusterAPIName(a))
				w.addSubnet("subnet-0b", b, otherVPC, terraformName(b))
			},
		},
		"masters that use filters tell the VPC too": {
			zones: []string{a}, want: subnets{a: private(a)},
			arrange: func(w *cluster) {
				w.Spoke.Machines = nil
				w.AddMaster(installed(a, byName(clusterAPIName(a))))
				w.AddMaster(installed(b, byName(clusterAPIName(b))))
				w.addSubnet("subnet-0a", a, otherVPC, clusterAPIName(a))
			},
		},
		"without a master, two VPCs stay two": {
			zones: []string{a}, problem: problem.MoreThanOneSubnetForZone,
			arrange: func(w *cluster) {
				w.Spoke.Machines = nil
				w.addSubnet("subnet-0a", a, otherVPC, clusterAPIName(a))
			},
		},
		"neither list: every ordinary zone with a subnet": {
			arrange: func(w *cluster) { w.addSubnet("subnet-edge", localZone, clusterVPC, clusterAPIName(localZone)) },
			want:    subnets{a: private(a), b: private(b), c: private(c)},
		},
		"neither list: and the zones of its own sets": {
			arrange: func(w *cluster) { w.own(localZone, byID("subnet-edge")); w.tag(c, "renamed") },
			want:    subnets{a: private(a), b: private(b), localZone: "subnet-edge"},
		},
		"neither list, and no subnet anywhere": {
			arrange: func(w *cluster) { w.removeSubnets() }, problem: problem.NoSubnetForAvailabilityZone,
		},
		"a Local Zone that is listed": {
			zones: []string{localZone}, want: subnets{localZone: "subnet-edge"},
			arrange: func(w *cluster) { w.addSubnet("subnet-edge", localZone, clusterVPC, terraformName(localZone)) },
		},
	} {
		t.Run(name, func(t *testing.T) {
			w := newCluster(t)
			w.spec.Zones, w.spec.Subnets = tc.zones, tc.subnets
			if tc.arrange != nil {
				tc.arrange(w)
			}

			planned := w.pass()

			assert.Len(t, w.Owned(), len(tc.want))
			for zone, id := range tc.want {
				assert.Equal(t, id, w.set(zone).Labels[model.LabelSubnet])
				assert.EqualValues(t, 6/len(tc.want), w.set(zone).Replicas)
			}
			for _, zone := range pooltest.Sets(planned, model.Create) {
				assert.Equal(t, new(tc.want[zone]), w.config(zone).Subnet.ID)
			}
			if tc.problem == "" {
				assert.Empty(t, planned.Problems)
			} else {
				assert.Equal(t, "True/"+string(tc.problem), w.Condition(model.InvalidSubnets))
			}
		})
	}
}

func TestAmbiguousZoneThatNobodyAskedForTakesNoMachines(t *testing.T) {
	w := newInstalled(t)
	w.spec.Zones = nil
	w.pass()
	w.addSubnet("subnet-d1", d, clusterVPC, clusterAPIName(d))
	w.addSubnet("subnet-d2", d, clusterVPC, terraformName(d))
	w.restart()

	w.pass()

	assert.Equal(t, sizes{a: 2, b: 2, c: 2}, w.Sizes())
}

func TestWhenAnOwnedSetIsDeleted(t *testing.T) {
	rename := func(w *cluster) *model.MachineSet {
		delete(w.Spoke.Sets, prefix+c)
		return w.AddOwned("legacy", 2, installed(c, byID(private(c))))
	}
	for name, tc := range map[string]struct {
		arrange func(w *cluster)
		deleted []string
		synced  string
	}{
		"zones exclude it": {func(*cluster) {}, []string{c}, synced},
		"subnets exclude it": {
			func(w *cluster) {
				w.spec.Zones = nil
				w.spec.Subnets = []string{private(a), private(b)}
			}, []string{c}, synced,
		},
		"it has another name, and is in status": {
			func(w *cluster) { w.PutInStatus(rename(w)) }, []string{"legacy"}, synced,
		},
		"not a stray":        {func(w *cluster) { rename(w) }, nil, "False/DuplicateMachineSets"},
		"not without a list": {func(w *cluster) { w.spec.Zones = nil }, nil, synced},
		"not while a wanted zone has no subnet": {
			func(w *cluster) { w.spec.Zones = []string{a, d} }, nil, "Unknown/NoSubnetForAvailabilityZone",
		},
		"not while a wanted zone's set is in another subnet": {
			func(w *cluster) { w.spec.Subnets = []string{private(a), spare(b)} }, nil, "False/SubnetMismatch",
		},
		"not for a mistyped ID": {
			func(w *cluster) {
				w.spec.Zones = nil
				w.spec.Subnets = []string{private(a), private(b), "subnet-typo"}
			}, nil, "Unknown/SubnetsNotFound",
		},
		"not while EC2 cannot be asked": {
			func(w *cluster) { w.deny("Describe") }, nil, "Unknown/CloudLookupFailed",
		},
		"not while Cluster API is in charge": {
			func(w *cluster) { w.set(c).ClusterAPI = true }, nil, "False/ManagedElsewhere",
		},
		"not when its place cannot be read": {
			func(w *cluster) { w.set(c).ProviderSpec = `[]` }, nil, "False/DuplicateMachineSets",
		},
	} {
		t.Run(name, func(t *testing.T) {
			w := newInstalled(t)
			w.spec.Zones = []string{a, b}
			tc.arrange(w)
			assert.Equal(t, tc.deleted, pooltest.Sets(w.pass(), model.Delete))
			assert.Equal(t, tc.synced, w.Condition(model.Synced))
		})
	}
}

func TestMisstatedZoneJustifiesNoDeleteAfterARestart(t *testing.T) {
	w := newCluster(t)
	w.spec.Subnets = []string{private(a)}
	w.AddOwned("muddled", 2, installed(c, byID(private(a))))
	w.own(a, byID(spare(a)))
	w.pass()
	w.restart()

	assert.Empty(t, pooltest.Sets(w.pass(), model.Delete))
}

func TestNamesPastTheLimitStopEveryWrite(t *testing.T) {
	longest := 63 - len(infra+"--"+a)
	for length, want := range map[int]string{longest: "False/ConfigurationSupported", longest + 1: "True/NameTooLong"} {
		w := newCluster(t)
		w.Pool.Spec.Name = strings.Repeat("n", length)
		w.Pool.Name, w.spec.Zones = "demo-"+w.Pool.Spec.Name, []string{a, b}
		w.AddOwned("short", 1, installed(b, byID(private(b))))

		planned := w.pass()

		assert.Equal(t, want, w.Condition(model.UnsupportedConfiguration))
		assert.Equal(t, length == longest, len(planned.Changes) > 0)

		w.restart()
		w.deny("Describe")
		w.Apply(w.plan())
		assert.Equal(t, want, w.Condition(model.UnsupportedConfiguration), "an outage says nothing about the name")
	}
}
