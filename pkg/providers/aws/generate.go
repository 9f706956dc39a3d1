package aws

import (
	"cmp"
	"errors"
	"slices"

	machinev1 "github.com/openshift/api/machine/v1beta1"
	"github.com/tidwall/gjson"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"poolkeeper.io/poolkeeper/pkg/annotations"
	hivev1 "poolkeeper.io/poolkeeper/pkg/apis/hive/v1"
	"poolkeeper.io/poolkeeper/pkg/model"
	"poolkeeper.io/poolkeeper/pkg/problem"
	"poolkeeper.io/poolkeeper/pkg/provider/stated"
	"poolkeeper.io/poolkeeper/pkg/providers/aws/subnet"
)

// generator makes and compares the providerSpecs of one pool.
type generator struct {
	*builder

	spec *hivev1.AWSPool
	// extraGroup is the Name tag from Hive's annotation. vpc is known whenever a set has yet to get that group.
	extraGroup, vpc string
	// wantedSubnets holds the placements' subnets by zone.
	wantedSubnets map[string]string
}

func newGenerator(s *builder, of *hivev1.MachinePool) *generator {
	return &generator{
		builder: s, spec: of.Spec.Platform.AWS, extraGroup: of.Annotations[annotations.ExtraSecurityGroup],
	}
}

// addTo leaves the layout in doubt if no providerSpec can be made.
func (g *generator) addTo(layout *model.Layout) {
	g.wantedSubnets = map[string]string{}
	for _, placement := range layout.Placements {
		g.wantedSubnets[placement.Zone] = placement.Subnet
	}
	if _, reserved := g.userTags()[g.clusterTag()]; reserved {
		layout.Doubt = true
		layout.Problems = append(layout.Problems,
			problem.New(problem.GenerationFailed, "The user tag %s is reserved.", g.clusterTag()).
				Fix("Remove it from the userTags of the pool and the ClusterDeployment."))
		return
	}
	if g.extraGroup != "" && slices.ContainsFunc(layout.Placements, g.lacksExtraGroup) {
		g.vpc = g.vpcOf(layout.Placements)
		if g.vpc == "" && !g.ec2.Incomplete() {
			layout.Doubt = true
			layout.Problems = append(layout.Problems, noSubnet(
				"EC2 knows none of the pool's subnets, so there is no VPC in which to find its extra security group."))
		}
	}
	if g.extraGroup == "" || (!g.ec2.Incomplete() && !layout.Doubt) {
		generator := stated.Generator{Name: "aws", MachineRole: g.Pool.Spec.Name, Scene: g.Scene, Platform: g}
		generator.Patch = readPatch(g.Pool)
		if workers := g.WorkerPool; workers != nil && workers.Spec.Platform.AWS != nil {
			generator.Workers = newGenerator(g.builder, workers)
		}
		layout.Generator, layout.Preflight = generator, g.preflight
	}
}

func (g *generator) lacksExtraGroup(placement model.Placement) bool {
	set := g.ownedIn(placement.Zone)
	return set == nil || !hasNamedGroup(set.ProviderSpec, g.extraGroup)
}

func (s *builder) vpcOf(placements []model.Placement) string {
	for _, placement := range placements {
		if placement.Subnet == "" {
			continue
		}
		if answer, answered := s.ec2.Require(subnet.ByID(placement.Subnet)); !answered {
			break
		} else if len(answer.Subnets) > 0 {
			return answer.Subnets[0].VPC
		}
	}
	return ""
}

// Read implements stated.Platform.
func (g *generator) Read(spec model.ProviderSpec) error {
	if g.config(spec) == nil {
		return errors.New("its providerSpec cannot be read")
	}
	return nil
}

// Traits implements stated.Platform. It goes by a type's name unless EC2 has told its architecture already.
func (g *generator) Traits(spec model.ProviderSpec) model.Traits {
	config := g.config(spec)
	if config == nil {
		return model.Traits{}
	}
	traits := model.Traits{Size: config.InstanceType, Image: imageOf(config), Architecture: model.AMD64}
	if (&checker{generator: g, passive: true}).typeArchitecture(config.InstanceType) == subnet.ARM {
		traits.Architecture = model.ARM64
	}
	return traits
}

// Inheritance implements stated.Platform.
func (g *generator) Inheritance(string) []stated.Inheritance {
	const volume = "blockDevices.0.ebs."
	ofVolume := func(field string) stated.Inherited {
		return stated.Inherited{
			Path: volume + field, OwnOnly: true,
			Read: func(spec model.ProviderSpec) gjson.Result { return rootVolumeOf(spec).Get(field) },
		}
	}
	return []stated.Inheritance{{From: g.siblings(), Values: append(stated.Secrets(),
		stated.Inherited{
			Path: volume + "kmsKey.arn", Rule: stated.Unanimous, Field: fieldKey,
			Read: func(spec model.ProviderSpec) gjson.Result { return keyOf(rootVolumeOf(spec)) },
		},
		stated.Inherited{Path: pathIMDS, Safest: `"Required"`, Field: fieldIMDS},
		stated.Inherited{Path: "placement.tenancy"},
		stated.Inherited{Path: "securityGroups", Rule: stated.Shared},
		stated.Inherited{Path: "tags", Rule: stated.SharedToo},
		ofVolume("iops"), ofVolume("throughputMib"),
	)}}
}

// Skeleton implements stated.Platform. It follows Hive, except that the subnet is always an ID, and that the image,
// the instance profile and publicIp are inherited. While advice is lacking, preflight holds the result back.
func (g *generator) Skeleton(placement model.Placement) (model.ProviderSpec, error) {
	c := &checker{generator: g}
	image := g.pinnedImage()
	if image == "" {
		// Preflight refuses an image of another architecture, unless it has a better reason.
		image = cmp.Or(c.chooseImage(nil).value, g.anyImage())
	}
	if image == "" && c.sure() {
		return "", problem.New(problem.GenerationFailed,
			"No set or master Machine names an AMI by its ID, and the cluster refuses a new set without one.").
			Fix("Set the pool's amiID.")
	}
	profile := g.instanceProfile().value

	config := &machinev1.AWSMachineProviderConfig{
		TypeMeta: metav1.TypeMeta{
			APIVersion: machinev1.GroupVersion.String(), Kind: "AWSMachineProviderConfig",
		},
		AMI:                machinev1.AWSResourceReference{ID: &image},
		IAMInstanceProfile: &machinev1.AWSResourceReference{ID: &profile},
		Placement: machinev1.Placement{
			Region: g.Cluster.Spec.Platform.AWS.Region, AvailabilityZone: placement.Zone,
		},
		Subnet:            machinev1.AWSResourceReference{ID: &placement.Subnet},
		Tags:              []machinev1.TagSpecification{{Name: g.clusterTag(), Value: "owned"}},
		UserDataSecret:    &corev1.LocalObjectReference{Name: "worker-user-data"},
		CredentialsSecret: &corev1.LocalObjectReference{Name: "aws-cloud-credentials"},
		BlockDevices: []machinev1.BlockDeviceMappingSpec{{EBS: &machinev1.EBSBlockDeviceSpec{
			Iops: new(int64(0)), Encrypted: new(true), KMSKey: machinev1.AWSResourceReference{ARN: new("")},
		}}},
	}
	// These are the groups of both installer eras; the spoke skips those that do not exist.
	for _, suffix := range []string{"-node", "-lb", "-worker-sg"} {
		filters := []machinev1.Filter{subnet.NameFilter(g.InfraID() + suffix)}
		config.SecurityGroups = append(config.SecurityGroups, securityGroup{Filters: filters})
	}
	if c.publicIPSource(placement) != "" {
		config.PublicIP = new(true)
	}
	return model.Encode(config)
}
