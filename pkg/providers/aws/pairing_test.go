package aws_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"poolkeeper.io/poolkeeper/pkg/annotations"
	"poolkeeper.io/poolkeeper/pkg/model"
	"poolkeeper.io/poolkeeper/test/pooltest"
)

const synced = "True/SyncSucceeded"

func TestEverySpellingOfASubnetMatchesEveryKindOfPool(t *testing.T) {
	zones := []string{a, b, c}
	day0 := map[string]struct{ tag, reference func(zone string) string }{
		"ID":                 {terraformName, func(zone string) string { return byID(private(zone)) }},
		"ARN":                {terraformName, func(zone string) string { return byARN(private(zone)) }},
		"Terraform filter":   {terraformName, func(zone string) string { return byName(terraformName(zone)) }},
		"Cluster API filter": {clusterAPIName, func(zone string) string { return byName(clusterAPIName(zone)) }},
	}
	for spelling, installer := range day0 {
		for _, subnets := range [][]string{nil, {private(c), private(a), private(b)}} {
			for _, listed := range [][]string{nil, zones} {
				for verb, owned := range map[model.Verb]bool{model.Update: true, model.Adopt: false} {
					t.Run(fmt.Sprintf("%s, %d subnets, %d zones, %s",
						spelling, len(subnets), len(listed), verb), func(t *testing.T) {
						w := newCluster(t)
						w.spec.Zones, w.spec.Subnets = listed, subnets
						for _, zone := range zones {
							w.tag(zone, installer.tag(zone))
							if set := w.own(zone, installer.reference(zone)); !owned {
								clear(set.Labels)
							}
						}
						w.Scale(9)

						planned := w.pass()

						assert.Equal(t, zones, pooltest.Sets(planned, verb))
						assert.Len(t, planned.Changes, len(zones))
						assert.Equal(t, sizes{a: 3, b: 3, c: 3}, w.Sizes())
						for _, zone := range zones {
							assert.Equal(t, private(zone), w.set(zone).Labels["hive.openshift.io/subnet-id"])
							assert.Equal(t, installed(zone, installer.reference(zone)), w.set(zone).ProviderSpec)
						}
						assert.Equal(t, zones, w.Listed())
						assert.Equal(t, synced, w.Condition(model.Synced))
						assert.Equal(t, "True/UpToDate", w.Condition(model.UpToDate))
						assert.Equal(t, spelling == "ARN", len(w.plan().Warnings) > 0)
					})
				}
			}
		}
	}
}

// In each case zone c is special, and the pool grows from six to nine.
func TestPairingTable(t *testing.T) {
	right, wrong := installed(c, byID(private(c))), installed(c, byID(spare(c)))
	for name, tc := range map[string]struct {
		arrange          func(w *cluster)
		sizes            sizes
		paired           string
		created, adopted []string
		synced, subnets  string
		mentions         []string
	}{
		"an owned set of any name is kept in step": {
			arrange: func(w *cluster) { w.AddOwned("legacy", 2, right) },
			sizes:   sizes{"legacy": 3}, paired: "legacy", synced: synced,
		},
		"an unlabelled set with the usual name is adopted": {
			arrange: func(w *cluster) { w.AddSet(prefix+c, 2, right) },
			sizes:   sizes{c: 3}, paired: c, adopted: []string{c}, synced: synced,
		},
		"an unlabelled set with another name is not": {
			arrange: func(w *cluster) { w.AddSet("theirs", 2, right) },
			sizes:   sizes{c: 3}, paired: c, created: []string{c}, synced: synced,
		},
		"an owned set in another subnet is left": {
			arrange: func(w *cluster) { w.AddOwned(prefix+c, 2, wrong) },
			sizes:   sizes{c: 2}, synced: "False/SubnetMismatch",
			mentions: []string{prefix + c, spare(c), private(c), annotations.Override},
		},
		"the usual name is held in another subnet": {
			arrange: func(w *cluster) { w.AddSet(prefix+c, 2, wrong) },
			synced:  "False/MachineSetNameConflict", mentions: []string{prefix + c, spare(c)},
		},
		"the override adopts nothing in another subnet": {
			arrange: func(w *cluster) { w.AddSet(prefix+c, 2, wrong); w.override() },
			synced:  "False/MachineSetNameConflict",
		},
		"the usual name is another pool's": {
			arrange: func(w *cluster) { w.AddSet(prefix+c, 2, right).Labels[model.LabelPool] = "infra" },
			synced:  "False/MachineSetNameConflict", mentions: []string{"pool infra"},
		},
		"the usual name is held by a set whose filter finds nothing": {
			arrange: func(w *cluster) { w.AddSet(prefix+c, 2, installed(c, byName("nothing"))) },
			synced:  "False/MachineSetNameConflict",
		},
		"the usual name is held by a set that is being deleted": {
			arrange: func(w *cluster) { w.AddOwned(prefix+c, 2, right).Deleting = true },
			synced:  "False/MachineSetNameConflict", mentions: []string{"being deleted"},
		},
		"of clones, the one in status": {
			arrange: func(w *cluster) { w.AddOwned(prefix+c, 2, right); w.PutInStatus(w.AddOwned("clone", 2, right)) },
			sizes:   sizes{c: 2, "clone": 3}, paired: "clone", synced: "False/DuplicateMachineSets",
			mentions: []string{"clone", prefix + c},
		},
		"of clones, else the usual name": {
			arrange: func(w *cluster) { w.AddOwned("clone", 2, right); w.AddOwned(prefix+c, 2, right) },
			sizes:   sizes{c: 3, "clone": 2}, paired: c, synced: "False/DuplicateMachineSets",
		},
		"of clones, else the oldest": {
			arrange: func(w *cluster) { w.AddOwned("older", 2, right); w.AddOwned("new", 2, right) },
			sizes:   sizes{"older": 3, "new": 2}, paired: "older", synced: "False/DuplicateMachineSets",
		},
		"Cluster API is in charge": {
			arrange: func(w *cluster) { w.AddOwned(prefix+c, 2, right).ClusterAPI = true },
			sizes:   sizes{c: 2}, synced: "False/ManagedElsewhere", mentions: []string{"Cluster API", prefix + c},
		},
		"a foreign autoscaler is in charge": {
			arrange: func(w *cluster) { w.AddAutoscaler("by-hand", w.AddOwned(prefix+c, 2, right).Name, "", 1, 4) },
			sizes:   sizes{c: 2}, synced: "False/ManagedElsewhere", mentions: []string{"by-hand"},
		},
		"a foreign autoscaler prevents adoption": {
			arrange: func(w *cluster) { w.AddAutoscaler("by-hand", w.AddSet(prefix+c, 2, right).Name, "", 1, 4) },
			synced:  "False/ManagedElsewhere",
		},
		"EC2 lacks a listed ID": {
			arrange: func(w *cluster) { w.AddOwned(prefix+c, 2, right); w.spec.Subnets[2] = "subnet-gone" },
			sizes:   sizes{c: 2}, subnets: "SubnetsNotFound", mentions: []string{"subnet-gone"},
		},
		"no listed subnet is in the zone": {
			arrange: func(w *cluster) { w.spec.Subnets = w.spec.Subnets[:2] },
			subnets: "NoSubnetForAvailabilityZone", mentions: []string{c},
		},
		"two private subnets are listed in the zone": {
			arrange: func(w *cluster) { w.spec.Subnets = append(w.spec.Subnets, spare(c)) },
			subnets: "MoreThanOneSubnetForZone", mentions: []string{private(c), spare(c)},
		},
		"the owned set's filter finds nothing": {
			arrange: func(w *cluster) { w.own(c, byName("nothing")); w.override() },
			sizes:   sizes{c: 2}, subnets: "NoSubnetForAvailabilityZone", mentions: []string{prefix + c, "nothing"},
		},
		"the owned set's filter finds several": {
			arrange: func(w *cluster) {
				w.own(c, byName(clusterAPIName(c)))
				w.addSubnet("subnet-twin", c, clusterVPC, clusterAPIName(c))
			},
			sizes: sizes{c: 2}, subnets: "MoreThanOneSubnetForZone", mentions: []string{private(c), "subnet-twin"},
		},
		"EC2 rejects the owned set's filter": {
			arrange: func(w *cluster) { w.own(c, `{"filters":[{"name":"colour","values":["red"]}]}`) },
			sizes:   sizes{c: 2}, subnets: "NoSubnetForAvailabilityZone", mentions: []string{"InvalidParameterValue"},
		},
		"an empty subnet.id beats the filters, as on the spoke": {
			arrange: func(w *cluster) { w.own(c, `{"id":"",`+byName(clusterAPIName(c))[1:]) },
			sizes:   sizes{c: 2}, subnets: "NoSubnetForAvailabilityZone",
		},
		"the owned set names no subnet": {
			arrange: func(w *cluster) { w.own(c, `{}`) },
			sizes:   sizes{c: 2}, subnets: "NoSubnetForAvailabilityZone",
		},
		"the owned set misstates its zone": {
			arrange: func(w *cluster) { w.AddOwned("muddled", 2, installed(d, byID(private(c)))) },
			sizes:   sizes{"muddled": 3}, paired: "muddled", synced: synced,
		},
		"the owned set states no zone": {
			arrange: func(w *cluster) { w.AddOwned("bare", 2, installed("", byID(private(c)))) },
			sizes:   sizes{"bare": 3}, paired: "bare", synced: synced,
		},
	} {
		t.Run(name, func(t *testing.T) {
			w := newInstalled(t)
			delete(w.Spoke.Sets, prefix+c)
			w.spec.Subnets = []string{private(a), private(b), private(c)}
			w.Scale(9)
			tc.arrange(w)

			planned := w.pass()

			wantSizes := sizes{a: 3, b: 3}
			for set, size := range tc.sizes {
				wantSizes[set] = size
			}
			assert.Equal(t, wantSizes, w.Sizes())
			assert.Equal(t, tc.created, pooltest.Sets(planned, model.Create))
			assert.Equal(t, tc.adopted, pooltest.Sets(planned, model.Adopt))
			assert.Empty(t, pooltest.Sets(planned, model.Delete))
			assert.ElementsMatch(t, strings.Fields(a+" "+b+" "+tc.paired), w.Listed())
			for _, change := range planned.Changes {
				if before, ok := change.Before.(*model.MachineSet); ok {
					assert.Equal(t, before.ProviderSpec, w.Spoke.Sets[before.Name].ProviderSpec)
					assert.True(t, change.Verb == model.Adopt || before.Pool() == "worker",
						"a foreign set is written: %s", change)
				}
			}
			if tc.subnets == "" {
				assert.Equal(t, "False/ValidSubnets", w.Condition(model.InvalidSubnets))
				assert.Equal(t, tc.synced, w.Condition(model.Synced))
			} else {
				assert.Equal(t, "True/"+tc.subnets, w.Condition(model.InvalidSubnets))
				assert.Equal(t, "Unknown/"+tc.subnets, w.Condition(model.Synced))
			}
			for _, text := range tc.mentions {
				assert.Contains(t, w.Message(model.Synced), text)
			}
		})
	}
}

func TestOverrideMovesASetAndOutdatesItsMachines(t *testing.T) {
	w := newInstalled(t)
	w.Populate()
	w.spec.Subnets = []string{private(a), private(b), spare(c)}
	w.override()

	planned := w.pass()

	assert.Empty(t, pooltest.Sets(planned, model.Create, model.Delete))
	assert.JSONEq(t, string(installed(c, byID(spare(c)))), string(w.set(c).ProviderSpec))
	assert.Equal(t, installed(a, byName(clusterAPIName(a))), w.set(a).ProviderSpec)
	assert.Equal(t, spare(c), w.set(c).Labels[model.LabelSubnet])
	assert.Equal(t, synced, w.Condition(model.Synced))
	assert.Equal(t, 2, planned.Drift.Outdated)
	assert.Equal(t, 2, w.plan().Drift.Outdated)

	w.spec.Subnets[2] = private(c)
	w.pass()
	assert.Zero(t, w.plan().Drift.Outdated, "the Machines' filter and the set's ID name one subnet")
}

func TestFaultDoesNotHandAZoneToAClone(t *testing.T) {
	w := newInstalled(t)
	original := w.AddOwned("original", 2, w.set(c).ProviderSpec)
	w.PutInStatus(original)
	w.set(c).Replicas, original.ClusterAPI = 0, true
	w.pass()
	w.pass()

	w.Spoke.Sets["original"].ClusterAPI = false
	w.pass()

	assert.Equal(t, sizes{a: 2, b: 2, c: 0, "original": 2}, w.Sizes())
	assert.Contains(t, w.Listed(), "original")
}

func TestSetManagedElsewhereIsNotEvenLabelled(t *testing.T) {
	w := newInstalled(t)
	w.set(c).ClusterAPI = true
	assert.Equal(t, []string{a, b}, pooltest.Sets(w.pass(), model.Update))
}

func TestSeveralProblemsGiveTheFirstReasonAndAreAllNamed(t *testing.T) {
	w := newInstalled(t)
	w.spec.Subnets = []string{private(a), private(b), spare(c)}
	w.set(a).ClusterAPI = true
	w.AddOwned("clone", 1, w.set(b).ProviderSpec)

	w.pass()

	require.Equal(t, "False/SubnetMismatch", w.Condition(model.Synced))
	for _, name := range []string{prefix + a, "clone", prefix + c} {
		assert.Contains(t, w.Message(model.Synced), name)
	}
}
