package aws_test

import (
	"context"
	"encoding/json"
	"fmt"
	"path"
	"sync/atomic"
	"testing"

	machinev1 "github.com/openshift/api/machine/v1beta1"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"poolkeeper.io/poolkeeper/pkg/annotations"
	"poolkeeper.io/poolkeeper/pkg/model"
	"poolkeeper.io/poolkeeper/pkg/plan"
	"poolkeeper.io/poolkeeper/pkg/problem"
	"poolkeeper.io/poolkeeper/test/lab/fakeaws"
	"poolkeeper.io/poolkeeper/test/pooltest"
)

// release is what the spoke says of its release: objects by name, or an error.
type release struct {
	objects map[string]string
	err     error
	reads   atomic.Int32
}

func (r *release) read(_ context.Context, at string) ([]byte, error) {
	r.reads.Add(1)
	object, exists := r.objects[path.Base(at)]
	if !exists && r.err == nil {
		return nil, apierrors.NewNotFound(schema.GroupResource{}, at)
	}
	return []byte(object), r.err
}

const multi = `{"status":{"desired":{"architecture":"Multi"}}}`

func (w *cluster) releases(clusterVersion, inRegion string) {
	stream, err := json.Marshal(
		fmt.Sprintf(`{"architectures":{"aarch64":{"images":{"aws":{"regions":{%q:{"image":"ami-0arm"}}}}}}}`, inRegion))
	require.NoError(w.t, err)
	w.release.objects = map[string]string{
		"version": clusterVersion, "coreos-bootimages": `{"data":{"stream":` + string(stream) + `}}`,
	}
}

// becomes gives the pool another name, so that the worker pool's sets are not its own.
func (w *cluster) becomes(name string) { w.Pool.Name, w.Pool.Spec.Name = "demo-"+name, name }

// lender adds a set of a pool, or of none, in zone a's spare subnet.
func (w *cluster) lender(name, owner string, fields model.Fields) *model.MachineSet {
	set := w.AddSet(name, 1, w.edited(installed(a, byID(spare(a))), fields))
	if owner != "" {
		set.Labels[model.LabelPool], set.MachineLabels[model.LabelRole] = owner, owner
	}
	return set
}

func marked(mark string) model.Fields {
	return model.Fields{"ami": model.Fields{"id": "ami-" + mark}, "iamInstanceProfile": model.Fields{"id": mark}}
}

func machine(instanceType, image string) model.Fields {
	return model.Fields{"instanceType": instanceType, "ami": model.Fields{"id": image}}
}

// created returns the one set that a plan creates, and why.
func created(t *testing.T, planned plan.Plan) (*machinev1.AWSMachineProviderConfig, string) {
	t.Helper()
	require.Len(t, pooltest.Sets(planned, model.Create), 1, "problems: %v", planned.Problems)
	for _, change := range planned.Changes {
		if set, ok := change.After.(*model.MachineSet); ok && change.Verb == model.Create {
			config, err := model.Decode[machinev1.AWSMachineProviderConfig](set.ProviderSpec)
			require.NoError(t, err)
			return config, change.Why
		}
	}
	return nil, ""
}

func TestANewSetInheritsFromTheFirstSourceThatHasAValue(t *testing.T) {
	sources := []struct{ name, owner, image, profile, from string }{
		{infra + "-big-" + a, "big", "ami-own", "own", "the pool's own sets"},
		{"of-the-worker-pool", "worker", "ami-workers", "workers", "the worker sets"},
		{"storage", "storage", "ami-other", "other", "the cluster's other sets"},
		{"", "", "ami-master", infra + "-worker-profile", "the masters"},
	}
	for i, first := range sources {
		t.Run(first.from, func(t *testing.T) {
			w := newCluster(t)
			w.becomes("big")
			w.spec.Zones = []string{b}
			for _, source := range sources[i:3] {
				w.lender(source.name, source.owner, marked(source.profile))
			}
			if i == 0 {
				w.spec.Zones = []string{a, b}
			}
			for _, name := range []string{"windows-1", "windows-2"} {
				w.lender(name, "worker", marked("windows")).MachineLabels["machine.openshift.io/os-id"] = "Windows"
			}

			config, why := created(t, w.pass())

			assert.Equal(t, []string{first.image, first.profile},
				[]string{*config.AMI.ID, *config.IAMInstanceProfile.ID})
			assert.Contains(t, why, "image "+first.image+" from "+first.from)
			assert.Contains(t, why, "instance profile "+first.profile+" from ")
			assert.Contains(t, why, "subnet "+private(b)+" from filter tag:Name=")
		})
	}
}

func TestTheInstallersSetsLendTheirSubnetBeforeAnyOther(t *testing.T) {
	w := newCluster(t)
	w.becomes("big")
	w.untagAll()
	w.lender(prefix+a, "", nil)
	w.AddSet("other", 1, installed(a, byID(private(a))))

	config, why := created(t, w.pass())

	assert.Equal(t, spare(a), *config.Subnet.ID)
	assert.Contains(t, why, spare(a)+" from the worker sets")
}

func TestPublicIP(t *testing.T) {
	for name, tc := range map[string]struct {
		// The lender is in zone a, with a public address.
		owner, lenderIn, listed string
		denied                  bool
		want                    bool
	}{
		"comes with the workers' public subnet": {owner: "worker", lenderIn: public(a), want: true},
		"and with another public subnet": {
			owner: "worker", lenderIn: public(a), listed: public(b), want: true,
		},
		"not with a private one":                    {owner: "worker", lenderIn: public(a), listed: private(b)},
		"not from workers that have it in vain":     {owner: "worker", lenderIn: spare(a)},
		"not from a gateway":                        {owner: "gateway", lenderIn: public(a), listed: public(a)},
		"without routes, with the very same subnet": {owner: "worker", lenderIn: public(a), denied: true, want: true},
		"without routes, not with a subnet unlike it": {
			owner: "worker", lenderIn: public(a), listed: public(b), denied: true,
		},
	} {
		t.Run(name, func(t *testing.T) {
			w := newCluster(t)
			w.becomes("big")
			w.untagAll()
			w.lender("lender", tc.owner, model.Fields{"publicIp": true, "subnet": model.Fields{"id": tc.lenderIn}})
			if tc.listed != "" {
				w.spec.Subnets = []string{tc.listed}
			}
			if tc.denied {
				w.deny("DescribeRouteTables")
			}
			config, _ := created(t, w.pass())
			assert.Equal(t, tc.want, config.PublicIP != nil && *config.PublicIP)
		})
	}
}

func TestTheImageOfANewSetHasItsTypesArchitecture(t *testing.T) {
	const graviton = "m7g.large"
	for name, tc := range map[string]struct {
		instanceType string
		arrange      func(w *cluster)
		// Without an image, the pool is refused with the mention.
		image, mention string
		reads          int32
	}{
		"x86 under an Arm control plane": {
			instanceType: "m6i.large", image: "ami-x86",
			arrange: func(w *cluster) {
				w.Spoke.Machines = nil
				w.AddMaster(w.edited(installed(a, byID(private(a))), machine("m6g.xlarge", "ami-arm")))
				w.lender("arm", "worker", machine(graviton, "ami-arm"))
				w.lender("x86", "other", machine("c5.large", "ami-x86"))
			},
		},
		"EC2 is believed over the type's name": {
			instanceType: "z9.large", image: "ami-arm",
			arrange: func(w *cluster) {
				w.ec2.AddInstanceType(fakeaws.InstanceType{Name: "z9.large", Architecture: fakeaws.ARM})
				w.lender("arm", "other", machine(graviton, "ami-arm"))
			},
		},
		"the name serves when EC2 denies the call": {
			instanceType: "im4gn.large", image: "ami-arm",
			arrange: func(w *cluster) { w.denyChecks(); w.lender("arm", "other", machine(graviton, "ami-arm")) },
		},
		"a set that names the masters' image in vain lends nothing": {
			instanceType: graviton, mention: "has no ClusterVersion", reads: 1,
			arrange: func(w *cluster) { w.lender("broken", "worker", machine(graviton, "ami-master")) },
		},
		"nor does one whose image EC2 shows to be x86": {
			instanceType: graviton, mention: "has no ClusterVersion", reads: 1,
			arrange: func(w *cluster) {
				w.ec2.AddImage("ami-x86", fakeaws.X86)
				w.lender("broken", "worker", machine(graviton, "ami-x86"))
			},
		},
		"a multi-architecture release": {
			instanceType: graviton, image: "ami-0arm", reads: 2,
			arrange: func(w *cluster) { w.releases(multi, region) },
		},
		"one from before 4.21": {
			instanceType: graviton, image: "ami-0arm", reads: 2,
			arrange: func(w *cluster) {
				w.releases(
					`{"status":{"conditions":[{"type":"ReleaseAccepted","status":"True",`+
						`"message":"loaded architecture=\"Multi\""}]}}`, region)
			},
		},
		"a release of one architecture": {
			instanceType: graviton, mention: "multi-architecture", reads: 1,
			arrange: func(w *cluster) { w.releases(`{"status":{}}`, region) },
		},
		"a region without images": {
			instanceType: graviton, mention: "names none in " + region, reads: 2,
			arrange: func(w *cluster) { w.releases(multi, "eu-west-1") },
		},
		"a garbled ClusterVersion": {
			instanceType: graviton, mention: "cannot be decoded", reads: 1,
			arrange: func(w *cluster) { w.releases(`{"status":7}`, region) },
		},
		"a kubeconfig that may not look": {
			instanceType: graviton, mention: "may not get", reads: 1,
			arrange: func(w *cluster) {
				w.release.err = apierrors.NewForbidden(schema.GroupResource{}, "version", assert.AnError)
			},
		},
		"a pin that EC2 shows to be x86": {
			instanceType: graviton, mention: "ami-pin is x86_64",
			arrange: func(w *cluster) { w.spec.AMIID = "ami-pin"; w.ec2.AddImage("ami-pin", fakeaws.X86) },
		},
		"a pin that x86 Machines use": {
			instanceType: graviton, mention: "ami-master is x86_64",
			arrange: func(w *cluster) { w.spec.AMIID = "ami-master"; w.denyChecks() },
		},
	} {
		t.Run(name, func(t *testing.T) {
			w := newCluster(t)
			w.becomes("new")
			w.spec.Zones, w.spec.InstanceType = []string{b}, tc.instanceType
			tc.arrange(w)

			planned := w.pass()

			assert.Equal(t, tc.reads, w.release.reads.Load(), "reads of the spoke")
			if tc.image != "" {
				config, why := created(t, planned)
				assert.Equal(t, tc.image, *config.AMI.ID)
				assert.Equal(t, tc.reads > 0, containsAll(why, "coreos-bootimages"))
				return
			}
			assert.Empty(t, planned.Changes)
			w.reports(t, model.MachineSetsGenerated, "False/ArchitectureMismatch", tc.instanceType, "amiID", tc.mention)
		})
	}
}

func TestASpokeThatCannotBeAskedForItsImageIsNoMismatch(t *testing.T) {
	w := newCluster(t)
	w.spec.Zones, w.spec.InstanceType = []string{b}, "m7g.large"
	w.release.err = problem.New(problem.ClusterUnreachable, "It does not answer.")
	assert.Empty(t, w.pass().Changes)
	w.reports(t, model.MachineSetsGenerated, "False/MachineSetGenerationFailed", "It does not answer.")
}

func TestAChangeOfArchitectureChangesTheImageInTheSamePatch(t *testing.T) {
	w := newInstalled(t)
	w.Populate()
	w.spec.InstanceType = "m7g.large"
	w.pass()
	require.Zero(t, w.release.reads.Load(), "without the override, nothing is to change")

	w.override()
	w.Scale(9)
	w.pass()
	w.reports(t, model.MachineSetsGenerated, "False/ArchitectureMismatch")
	assert.Equal(t, installed(a, byName(clusterAPIName(a))), w.set(a).ProviderSpec)
	assert.Equal(t, sizes{a: 3, b: 3, c: 3}, w.Sizes())

	w.releases(multi, region)
	w.restart()
	assert.Len(t, w.pass().Changes, 3)
	assert.Equal(t, []string{"m7g.large", "ami-0arm"}, []string{w.config(a).InstanceType, *w.config(a).AMI.ID})

	w.spec.InstanceType = "m6i.xlarge"
	w.pass()
	assert.Equal(t, "ami-master", *w.config(a).AMI.ID)
}

func TestAnImageFoundOnlyByAFilterMakesNoSet(t *testing.T) {
	w := newCluster(t)
	w.spec.Zones = []string{a}
	for _, master := range w.Spoke.Machines {
		master.ProviderSpec = w.edited(master.ProviderSpec, model.Fields{"ami": model.Fields{
			"id": nil, "filters": []model.Fields{{"name": "tag:Name", "values": []string{infra + "-ami"}}},
		}})
	}
	assert.Empty(t, w.pass().Changes)
	w.reports(t, model.MachineSetsGenerated, "False/MachineSetGenerationFailed", "by its ID", "amiID")
}

func TestASetThatHasFallenBackChangesItsImageWithItsArchitectureToo(t *testing.T) {
	w := newInstalled(t)
	w.pass()
	w.set(a).ProviderSpec = w.edited(w.set(a).ProviderSpec, model.Fields{"instanceType": "m6a.xlarge"})
	w.set(a).Annotations[annotations.Fallback] = `{"original":"m6i.xlarge","since":"2030-03-01T12:00:00Z"}`
	w.releases(multi, region)
	w.override()
	w.spec.InstanceType = "m7g.large"

	w.pass()

	assert.Equal(t, []string{"m7g.large", "ami-0arm"}, []string{w.config(a).InstanceType, *w.config(a).AMI.ID})
}
