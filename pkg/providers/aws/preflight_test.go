package aws_test

import (
	"context"
	"errors"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	hivev1 "poolkeeper.io/poolkeeper/pkg/apis/hive/v1"
	"poolkeeper.io/poolkeeper/pkg/model"
	"poolkeeper.io/poolkeeper/pkg/problem"
	"poolkeeper.io/poolkeeper/pkg/providers/aws/subnet"
	"poolkeeper.io/poolkeeper/test/lab/fakeaws"
	"poolkeeper.io/poolkeeper/test/pooltest"
)

func (w *cluster) failChecks(fault fakeaws.Fault) {
	w.ec2.SetFault(accessKey, fault, "DescribeInstanceTypeOfferings", "DescribeInstanceTypes", "DescribeImages")
}

// denyChecks is an IAM policy that allows only the calls about subnets.
func (w *cluster) denyChecks() { w.failChecks(fakeaws.Denied) }

func (w *cluster) offerOnlyIn(zones ...string) {
	w.ec2.AddInstanceType(fakeaws.InstanceType{Name: "g5.xlarge", Architecture: fakeaws.X86, Zones: zones})
	w.spec.InstanceType = "g5.xlarge"
}

func containsAll(text string, parts ...string) bool {
	return !slices.ContainsFunc(parts, func(part string) bool { return !strings.Contains(text, part) })
}

func (w *cluster) reports(t *testing.T, conditionType, want string, mentions ...string) {
	t.Helper()
	assert.Equal(t, want, w.Condition(conditionType))
	assert.True(t, containsAll(w.Message(conditionType), mentions...), "%q lacks one of %q",
		w.Message(conditionType), mentions)
}

// Zone a has a set that is to change, and zone b is to get one.
func TestADefiniteNoStopsTheChangeButNotTheScaling(t *testing.T) {
	for name, tc := range map[string]struct {
		edit              func(w *cluster)
		condition, reason string
		mentions          []string
	}{
		"subnets of another VPC": {
			func(w *cluster) {
				w.addSubnet("subnet-0a", a, otherVPC, "")
				w.addSubnet("subnet-0b", b, otherVPC, "")
				w.spec.Subnets = []string{"subnet-0a", "subnet-0b"}
			}, model.InvalidSubnets, "True/SubnetInAnotherVPC",
			[]string{"subnet-0a", "subnet-0b", clusterVPC, otherVPC},
		},
		"the same, where only the workers tell the VPC": {
			func(w *cluster) {
				for _, master := range w.Spoke.Machines.Select((*model.Machine).IsControlPlane) {
					master.ProviderSpec = installed(a, byName("renamed since"))
				}
				w.addSubnet("subnet-0a", a, otherVPC, "")
				w.addSubnet("subnet-0b", b, otherVPC, "")
				w.spec.Subnets = []string{"subnet-0a", "subnet-0b"}
			}, model.InvalidSubnets, "True/SubnetInAnotherVPC", nil,
		},
		"a type of other zones": {
			func(w *cluster) { w.offerOnlyIn(c, d) }, model.MachineSetsGenerated, "False/InstanceTypeNotOffered",
			[]string{"g5.xlarge", c + ", " + d},
		},
		"swapped letters": {
			func(w *cluster) { w.spec.InstanceType = "g5.xlrage" }, model.MachineSetsGenerated,
			"False/InstanceTypeNotOffered", []string{"mean g5.xlarge?"},
		},
		"capitals": {
			func(w *cluster) { w.spec.InstanceType = "M6I.LARGE" }, model.MachineSetsGenerated,
			"False/InstanceTypeNotOffered", []string{"mean m6i.large?"},
		},
		"a mistyped Arm type": {
			func(w *cluster) { w.spec.InstanceType = "m7g.larg" }, model.MachineSetsGenerated,
			"False/InstanceTypeNotOffered", []string{"mean m7g.large?"},
		},
		"a pattern": {
			func(w *cluster) { w.spec.InstanceType = "*" }, model.MachineSetsGenerated, "False/InstanceTypeNotOffered",
			[]string{"Correct the pool's type."},
		},
		"an unknown type, where offerings are denied": {
			func(w *cluster) { w.spec.InstanceType = "g5.xlrage"; w.deny("DescribeInstanceTypeOfferings") },
			model.MachineSetsGenerated, "False/InstanceTypeNotOffered", nil,
		},
		"an Arm image": {
			func(w *cluster) { w.spec.AMIID = "ami-arm"; w.ec2.AddImage("ami-arm", fakeaws.ARM) },
			model.MachineSetsGenerated, "False/ArchitectureMismatch", []string{"m6i.xlarge", "amiID"},
		},
		"a price with a drift": {
			func(w *cluster) { w.spec.SpotMarketOptions = &hivev1.AWSSpotMarketOptions{MaxPrice: new("$0.25")} },
			model.UnsupportedConfiguration, "True/InvalidPool", []string{"maxPrice"},
		},
		"a price that only a program takes for a number": {
			func(w *cluster) { w.spec.SpotMarketOptions = &hivev1.AWSSpotMarketOptions{MaxPrice: new("NaN")} },
			model.UnsupportedConfiguration, "True/InvalidPool", []string{"maxPrice"},
		},
		"a throttled check": {
			func(w *cluster) { w.spec.InstanceType = "c6i.large"; w.failChecks(fakeaws.Throttle) },
			model.MachineSetsGenerated, "False/CloudLookupFailed", []string{"RequestLimitExceeded"},
		},
	} {
		t.Run(name, func(t *testing.T) {
			w := newCluster(t)
			before := w.own(a, byID(private(a))).ProviderSpec
			w.Populate()
			w.spec.Zones = []string{a, b}
			w.override()
			tc.edit(w)

			w.pass()

			w.reports(t, tc.condition, tc.reason, tc.mentions...)
			assert.Equal(t, sizes{a: 3}, w.Sizes())
			assert.Equal(t, before, w.set(a).ProviderSpec)
			assert.Equal(t, private(a), w.set(a).Labels[model.LabelSubnet])
			assert.Equal(t, "False/ProviderSpecDiffers", w.Condition(model.UpToDate))
		})
	}
}

func TestAChangeThatCannotBeCheckedGoesAheadWithOneWarning(t *testing.T) {
	for mention, arrange := range map[string]func(w *cluster){
		"UnauthorizedOperation": (*cluster).denyChecks,
		"does not show":         func(w *cluster) { w.spec.AMIID = "ami-private" },
		"there is no Secret": func(w *cluster) {
			w.platform.Account = func(context.Context, *hivev1.ClusterDeployment) (subnet.Account, error) {
				return subnet.Account{}, errors.New("there is no Secret")
			}
		},
	} {
		w := newInstalled(t)
		require.Empty(t, w.pass().Warnings)
		w.override()
		w.spec.InstanceType = "c6i.large"
		arrange(w)

		planned := w.pass()

		assert.Equal(t, "c6i.large", w.config(b).InstanceType)
		assert.Equal(t, synced, w.Condition(model.Synced))
		require.Len(t, planned.Warnings, 1)
		assert.Equal(t, problem.NotChecked, planned.Warnings[0].Reason)
		assert.True(t, containsAll(planned.Warnings[0].Message, "not checked", mention), planned.Warnings[0].Message)
	}
}

func TestACheckThatHangsDelaysOnlyItsChange(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		w := newInstalled(t)
		w.pass()
		w.failChecks(fakeaws.Hang)
		w.override()
		w.spec.InstanceType = "c6i.large"
		w.Scale(9)

		planned, _ := w.planNow()
		w.Apply(planned)

		assert.True(t, planned.AwaitsPreflight && !planned.Pending)
		assert.Equal(t, sizes{a: 3, b: 3, c: 3}, w.Sizes())
		w.pass()
		w.reports(t, model.MachineSetsGenerated, "False/CloudLookupFailed", "no answer within 10s")
		assert.Equal(t, "m6i.xlarge", w.config(a).InstanceType)

		w.failChecks(fakeaws.Healthy)
		time.Sleep(time.Until(w.again))
		w.planNow()
		synctest.Wait()
		w.pass()
		assert.Equal(t, "c6i.large", w.config(a).InstanceType)
	})
}

func TestNothingIsCheckedUnlessAMachineWouldLaunchDifferently(t *testing.T) {
	for name, edit := range map[string]func(w *cluster){
		"a type that may not be applied": func(w *cluster) { w.spec.InstanceType = "m7g.large" },
		"outdated Machines": func(w *cluster) {
			w.override()
			w.spec.InstanceType = "m7g.large"
			w.releases(multi, region)
			w.pass()
		},
		"a pin that is in place": func(w *cluster) { w.override(); w.spec.AMIID = "ami-worker" },
		"tags": func(w *cluster) {
			w.override()
			w.spec.UserTags = map[string]string{"team": "a"}
		},
		"a set that is left alone": func(w *cluster) {
			w.override()
			w.spec.InstanceType = "m7g.large"
			w.spec.Zones = []string{a}
			w.set(a).ClusterAPI = true
		},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				w := newInstalled(t)
				w.Populate()
				w.pass()
				edit(w)
				w.restart()
				reads := w.release.reads.Load()
				w.Scale(9)

				w.pass()
				synctest.Wait()

				assert.Zero(t, w.callCount())
				assert.Equal(t, reads, w.release.reads.Load())
			})
		})
	}
}

func TestPoolsOfOneAccountShareTheirChecks(t *testing.T) {
	w := newCluster(t)
	w.spec.Zones = []string{a, b, c}
	for _, name := range []string{"one", "two"} {
		w.becomes(name)
		require.Len(t, pooltest.Sets(w.pass(), model.Create), 3)
	}
	assert.Equal(t, 1, w.ec2.Count("DescribeInstanceTypeOfferings"))
	assert.Equal(t, 1, w.ec2.Count("DescribeInstanceTypes"))
}

func TestASettingThatIsIgnoredGivesAWarning(t *testing.T) {
	w := newInstalled(t)
	accountOf := w.platform.Account
	w.platform.Account = func(ctx context.Context, cluster *hivev1.ClusterDeployment) (subnet.Account, error) {
		found, err := accountOf(ctx, cluster)
		found.Ignored = []string{"ca_bundle"}
		return found, err
	}
	warnings := w.pass().Warnings
	require.Equal(t, []problem.Reason{problem.CredentialsSettingIgnored}, pooltest.Reasons(warnings))
	assert.Contains(t, warnings[0].Message, "ca_bundle")
}

func TestAPinnedImageIsPutBackAtMostTwice(t *testing.T) {
	w := newInstalled(t)
	w.spec.AMIID = "ami-worker"
	w.override()
	replace := func() {
		w.set(a).ProviderSpec = w.edited(w.set(a).ProviderSpec, model.Fields{"ami": model.Fields{"id": "ami-newer"}})
		w.restart()
		w.pass()
	}
	for range 2 {
		replace()
		require.Equal(t, "ami-worker", *w.config(a).AMI.ID)
		require.Equal(t, synced, w.Condition(model.Synced))
	}

	replace()
	assert.Equal(t, "ami-newer", *w.config(a).AMI.ID)
	w.reports(t, model.Synced, "False/PinnedImageReplaced", prefix+a, "managedBootImages")
	assert.Equal(t, "False/ProviderSpecDiffers", w.Condition(model.UpToDate))

	w.spec.InstanceType = "c6i.large"
	w.Scale(9)
	w.pass()
	assert.Equal(t, []string{"c6i.large", "ami-newer"},
		[]string{w.config(a).InstanceType, *w.config(a).AMI.ID}, "other changes go on")
	assert.Equal(t, sizes{a: 3, b: 3, c: 3}, w.Sizes())

	w.spec.AMIID = "ami-another"
	w.pass()
	assert.Equal(t, "ami-another", *w.config(a).AMI.ID, "a new pin starts afresh")

	w.spec.AMIID = ""
	w.pass()
	assert.NotContains(t, w.set(a).Annotations, "poolkeeper.io/pinned-image-writes")
}

func TestNoSetIsDeletedWhileAnotherCannotMove(t *testing.T) {
	w := newInstalled(t)
	w.Scale(0)
	w.pass()
	w.override()
	w.addSubnet("subnet-0b", b, otherVPC, "")
	w.spec.Zones, w.spec.Subnets = nil, []string{private(a), "subnet-0b"}
	assert.Empty(t, pooltest.Sets(w.pass(), model.Delete))

	w.spec.Subnets = []string{private(a), spare(b)}
	assert.Equal(t, []string{c}, pooltest.Sets(w.pass(), model.Delete))
}
