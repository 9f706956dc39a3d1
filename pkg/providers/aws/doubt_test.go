package aws_test

import (
	"context"
	"errors"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	hivev1 "poolkeeper.io/poolkeeper/pkg/apis/hive/v1"
	"poolkeeper.io/poolkeeper/pkg/model"
	"poolkeeper.io/poolkeeper/pkg/providers/aws/subnet"
	"poolkeeper.io/poolkeeper/test/pooltest"
)

func TestInDoubtSetsInStatusAreScaledAndNoneIsMadeOrDeleted(t *testing.T) {
	const lookupFailed = "False/CloudLookupFailed"
	for name, tc := range map[string]struct {
		arrange   func(w *cluster)
		want      sizes
		generated string
	}{
		"over zones, of which a new one keeps its share": {
			func(w *cluster) { w.spec.Zones = []string{a, b, c, d}; w.deny("Describe") },
			sizes{a: 3, b: 3, c: 3}, lookupFailed,
		},
		"an excluded zone waits": {
			func(w *cluster) { w.spec.Zones = []string{a, b, d}; w.deny("Describe") },
			sizes{a: 4, b: 4, c: 2}, lookupFailed,
		},
		"over the owned sets' zones": {
			func(w *cluster) { w.spec.Zones = nil; w.deny("DescribeAvailabilityZones") },
			sizes{a: 4, b: 4, c: 4}, lookupFailed,
		},
		"only the route tables are denied": {
			func(w *cluster) {
				w.spec.Zones, w.spec.Subnets = nil, []string{private(a), public(a)}
				w.deny("DescribeRouteTables")
			}, sizes{a: 4, b: 4, c: 4}, lookupFailed,
		},
		"the credentials are refused": {
			func(w *cluster) {
				w.spec.Zones = nil
				w.platform.Account = func(context.Context, *hivev1.ClusterDeployment) (subnet.Account, error) {
					return subnet.Account{}, errors.New("there is no Secret tenant/aws")
				}
			}, sizes{a: 4, b: 4, c: 4}, lookupFailed,
		},
		"an unknown ID without zones": {
			func(w *cluster) { w.spec.Zones, w.spec.Subnets = nil, []string{private(a), "subnet-typo"} },
			sizes{a: 4, b: 4, c: 4}, "False/MachineSetGenerationFailed",
		},
		"a set that is not in status keeps its size": {
			func(w *cluster) {
				w.spec.Zones, w.Pool.Status.MachineSets = nil, w.Pool.Status.MachineSets[:2]
				w.deny("Describe")
			}, sizes{a: 4, b: 4, c: 2}, lookupFailed,
		},
	} {
		t.Run(name, func(t *testing.T) {
			w := newInstalled(t)
			w.pass()
			w.restart()
			w.Scale(12)
			tc.arrange(w)
			listed := w.Listed()

			planned := w.pass()

			assert.Empty(t, pooltest.Sets(planned, model.Create, model.Adopt, model.Delete))
			assert.Equal(t, tc.want, w.Sizes())
			assert.Equal(t, tc.generated, w.Condition(model.MachineSetsGenerated))
			assert.Equal(t, listed, w.Listed())
		})
	}
}

func TestDoubtResizesNoPoolThatIsAsItAsks(t *testing.T) {
	w := newInstalled(t)
	w.spec.Zones, w.spec.Subnets = nil, []string{private(a), private(b)}
	w.AddAutoscaler("foreign", prefix+c, "", 1, 9)
	w.pass()
	require.Equal(t, sizes{a: 3, b: 3, c: 2}, w.Sizes())

	w.restart()
	w.deny("Describe")
	assert.Empty(t, w.pass().Changes)
	assert.Equal(t, "False/CloudLookupFailed", w.Condition(model.MachineSetsGenerated))
}

func TestDoubtResizesNoPoolThatWillBeRefused(t *testing.T) {
	w := newInstalled(t)
	w.pass()
	w.spec.Zones = []string{a, b, c, localZone + strings.Repeat("x", 40)}
	w.deny("Describe")

	assert.Empty(t, w.pass().Changes)
	assert.Equal(t, "True/NameTooLong", w.Condition(model.UnsupportedConfiguration))
}

func TestASetThatNamesNoZoneIsScaledWithoutEC2(t *testing.T) {
	for _, reference := range []string{byID(private(c)), byName(clusterAPIName(c))} {
		w := newInstalled(t)
		w.set(c).ProviderSpec = installed("", reference)
		w.pass()
		require.Equal(t, c, w.set(c).Annotations["poolkeeper.io/subnet-zone"])
		require.NotContains(t, w.set(a).Annotations, "poolkeeper.io/subnet-zone")

		w.restart()
		w.deny("Describe")
		w.Scale(9)
		w.pass()
		assert.Equal(t, sizes{a: 3, b: 3, c: 3}, w.Sizes(), reference)
	}
}

func TestScalingDoesNotWaitForAnAnswer(t *testing.T) {
	w := newInstalled(t)
	for _, set := range w.Owned() {
		w.PutInStatus(set)
	}
	w.Scale(9)

	planned, _ := w.planNow()
	w.Apply(planned)

	assert.True(t, planned.Pending)
	assert.Equal(t, sizes{a: 3, b: 3, c: 3}, w.Sizes())
	assert.Equal(t, "Unknown/Initialized", w.Condition(model.Synced))
	w.pass()
	assert.Equal(t, synced, w.Condition(model.Synced))
	assert.Equal(t, 1, w.callCount(), "one call places all three sets")
}

func TestLabelsAreBelievedWithoutACall(t *testing.T) {
	ids := []string{private(a), private(b), private(c)}
	for name, lists := range map[string][2][]string{
		"zones": {{a, b, c}, nil}, "subnets": {nil, ids}, "both": {{a, b, c}, ids},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				w := newInstalled(t)
				w.spec.Zones, w.spec.Subnets = lists[0], lists[1]
				w.pass()
				w.restart()
				w.deny("Describe")
				w.Scale(9)

				w.pass()
				synctest.Wait()

				assert.Zero(t, w.callCount())
				assert.Equal(t, sizes{a: 3, b: 3, c: 3}, w.Sizes())
				assert.Equal(t, synced, w.Condition(model.Synced))
			})
		})
	}
}

func TestHourlyCheck(t *testing.T) {
	for name, tc := range map[string]struct {
		happen        func(w *cluster)
		label, synced string
	}{
		"finds nothing new": {func(*cluster) {}, private(c), synced},
		"fails":             {func(w *cluster) { w.deny("Describe") }, private(c), synced},
		"notices a moved tag": {
			func(w *cluster) { w.tag(c, "retired"); w.addSubnet(spare(c), c, clusterVPC, clusterAPIName(c)) },
			spare(c), "False/SubnetMismatch",
		},
		"notices a tag that is gone": {
			func(w *cluster) { w.tag(c, "retired") }, private(c), "Unknown/NoSubnetForAvailabilityZone",
		},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				w := newInstalled(t)
				w.spec.Subnets = []string{private(a), private(b), private(c)}
				w.pass()
				w.restart()
				tc.happen(w)
				require.Empty(t, w.pass().Changes)
				require.Equal(t, time.Hour, time.Until(w.again))

				time.Sleep(time.Hour)
				checking, awaits := w.planNow()
				require.False(t, awaits, "the check holds nothing up")
				require.Empty(t, checking.Problems)
				synctest.Wait()
				planned := w.pass()

				assert.Positive(t, w.callCount())
				assert.Empty(t, pooltest.Sets(planned, model.Create, model.Delete))
				assert.Equal(t, tc.label, w.set(c).Labels[model.LabelSubnet])
				assert.Equal(t, tc.synced, w.Condition(model.Synced))
			})
		})
	}
}

func TestARefutedLabelIsNotBelievedAgain(t *testing.T) {
	for name, tc := range map[string]struct {
		reference, refusal string
		subnets            []string
	}{
		"by filter": {byName(clusterAPIName(a)), "True/NoSubnetForAvailabilityZone", nil},
		"by ID":     {byID(private(a)), "True/SubnetsNotFound", []string{private(a), private(b)}},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				w := newCluster(t)
				w.own(a, tc.reference)
				w.own(b, byID(private(b)))
				w.spec.Zones, w.spec.Subnets = []string{a, b}, tc.subnets
				w.pass()
				w.removeSubnet(private(a))
				time.Sleep(time.Hour)
				w.planNow()
				synctest.Wait()
				w.pass()
				require.Equal(t, tc.refusal, w.Condition(model.InvalidSubnets))

				w.restart()
				w.spec.Zones = []string{a}
				assert.Empty(t, pooltest.Sets(w.pass(), model.Delete), "the zone that stays cannot launch a machine")
				assert.Equal(t, tc.refusal, w.Condition(model.InvalidSubnets))
			})
		})
	}
}

func TestLabelWhoseDigestNoLongerHoldsIsNotBelieved(t *testing.T) {
	for name, tc := range map[string]struct {
		edit  func(set *model.MachineSet)
		label string
	}{
		"the reference was edited": {
			func(set *model.MachineSet) { set.ProviderSpec = installed(c, byName("spare-"+c)) }, spare(c),
		},
		"the label was edited": {
			func(set *model.MachineSet) { set.Labels[model.LabelSubnet] = spare(c) }, private(c),
		},
		"the digest is gone": {func(set *model.MachineSet) {
			clear(set.Annotations)
			set.Labels[model.LabelSubnet] = spare(c)
		}, private(c)},
		"the zone was edited": {
			func(set *model.MachineSet) { set.ProviderSpec = installed(d, byName(clusterAPIName(c))) }, "",
		},
		"the new filter fits nothing": {
			func(set *model.MachineSet) { set.ProviderSpec = installed(c, byName("nothing")) }, "",
		},
	} {
		t.Run(name, func(t *testing.T) {
			w := newInstalled(t)
			w.spec.Zones = nil
			w.pass()
			w.restart()
			tc.edit(w.set(c))

			w.pass()

			assert.Equal(t, tc.label, w.set(c).Labels[model.LabelSubnet])
			assert.Equal(t, tc.label != "", w.set(c).Annotations[subnetRef] != "")
		})
	}
}

// Spokes store the digest, so a release that computed another would distrust every label in the fleet at once.
func TestDigestKeepsItsValue(t *testing.T) {
	w := newInstalled(t)
	w.pass()
	assert.Equal(t, "a8e9d4037de9a0208cacd54c32af34e9", w.set(a).Annotations[subnetRef])
}
