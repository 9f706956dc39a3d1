package pools_test

import (
	"testing"

	machinev1 "github.com/openshift/api/machine/v1beta1"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	hivev1 "poolkeeper.io/poolkeeper/pkg/apis/hive/v1"
	"poolkeeper.io/poolkeeper/test/lab"
	"poolkeeper.io/poolkeeper/test/lab/fakeaws"
)

// createsOnly checks that the spoke's webhooks let the sets and their Machines in, and that what the webhooks
// made of each set called for no second write.
func (p pool) createsOnly(sets ...string) {
	p.t.Helper()
	p.reports(nodesReady)
	p.reports(upToDate)
	p.settle()
	var want []string
	for _, set := range sets {
		want = append(want, "create machinesets "+set)
	}
	assert.ElementsMatch(p.t, want, p.spokeWrites())
}

func nameFilter(names ...string) machinev1.Filter {
	return machinev1.Filter{Name: "tag:Name", Values: names}
}

func filtered(filters ...machinev1.Filter) machinev1.AWSResourceReference {
	return machinev1.AWSResourceReference{Filters: filters}
}

func taint(key string) corev1.Taint {
	return corev1.Taint{Key: key, Effect: corev1.TaintEffectNoSchedule}
}

func taints(all ...corev1.Taint) change {
	return func(p *hivev1.MachinePool) { p.Spec.Taints = all }
}

func TestEveryAWSFieldReachesTheSet(t *testing.T) {
	const key, image = "arn:aws:kms:us-west-2:123456789012:key/disks", "ami-0aaaabbbbccccdddd"
	w := newWorld(t)
	c := w.installAWS(inOneZone())
	w.editCluster(c.Cluster, func(cluster *hivev1.ClusterDeployment) {
		cluster.Spec.Platform.AWS.UserTags = map[string]string{"owner": "cluster", "billing": "research"}
	})
	w.start()

	p := w.add(c.Pool("render", 2), nodeLabels(map[string]string{"tier": "render"}),
		taints(taint("render")), func(p *hivev1.MachinePool) {
			p.Spec.MachineLabels = map[string]string{"budget": "7", setLabel: "generated-keys-win"}
			p.Spec.Platform.AWS = &hivev1.AWSPool{
				Zones: c.Zones, Subnets: c.SubnetIDs(), InstanceType: "g5.2xlarge", AMIID: image,
				RootVolume:                 hivev1.AWSRootVolume{Size: 250, Type: "io2", IOPS: 5000, KMSKeyARN: key},
				SpotMarketOptions:          &hivev1.AWSSpotMarketOptions{MaxPrice: new("1.25")},
				MetadataService:            &hivev1.AWSMetadataService{Authentication: "Required"},
				AdditionalSecurityGroupIDs: []string{"sg-02", "sg-01"},
				UserTags:                   map[string]string{"owner": "pool"},
			}
		})
	name := c.SetName("render", lab.ZoneA)
	p.createsOnly(name)

	want := c.ProviderSpec(lab.ZoneA, lab.ByID)
	want.InstanceType, want.AMI.ID = "g5.2xlarge", new(image)
	disk := want.BlockDevices[0].EBS
	disk.VolumeSize = new(int64(250))
	disk.VolumeType = new("io2")
	disk.Iops = new(int64(5000))
	disk.KMSKey.ARN = new(key)
	want.SpotMarketOptions = &machinev1.SpotMarketOptions{MaxPrice: new("1.25")}
	want.MetadataServiceOptions.Authentication = "Required"
	want.SecurityGroups = append(want.SecurityGroups,
		machinev1.AWSResourceReference{ID: new("sg-01")}, machinev1.AWSResourceReference{ID: new("sg-02")})
	want.Tags = append(want.Tags, machinev1.TagSpecification{Name: "billing", Value: "research"},
		machinev1.TagSpecification{Name: "owner", Value: "pool"})
	assert.Equal(t, want, w.awsConfig(t, name))

	const prefix = "machine.openshift.io/cluster-api-"
	set := w.set(t, name)
	assert.Equal(t, map[string]string{
		prefix + "cluster": c.InfraID, poolLabel: "render", managedLabel: "true", subnetLabel: c.Subnets[lab.ZoneA],
	}, set.Labels)
	assert.Equal(t, map[string]string{prefix + "cluster": c.InfraID, setLabel: name}, set.Spec.Selector.MatchLabels)
	assert.Equal(t, map[string]string{
		prefix + "cluster": c.InfraID, setLabel: name, prefix + "machine-role": "render",
		prefix + "machine-type": "render", "budget": "7",
	}, set.Spec.Template.Labels)
	assert.Equal(t, map[string]string{"tier": "render"}, set.Spec.Template.Spec.Labels)
	assert.Equal(t, []corev1.Taint{taint("render")}, set.Spec.Template.Spec.Taints)

	lab.Eventually(t, func(t *assert.CollectT) {
		status := p.get(t).Status
		status.Conditions = nil
		assert.Equal(t, hivev1.MachinePoolStatus{
			Replicas: 2,
			MachineSets: []hivev1.MachineSetStatus{
				{Name: name, Replicas: 2, ReadyReplicas: 2, MinReplicas: 2, MaxReplicas: 2},
			},
			OwnedLabels: []string{"tier"}, OwnedMachineLabels: []string{"budget"},
			OwnedTaints:         []hivev1.TaintIdentifier{{Key: "render", Effect: corev1.TaintEffectNoSchedule}},
			ControlledByReplica: new(int64(0)),
		}, status)
	})
}

func TestHivesAnnotationsPickTheImageAndASecurityGroup(t *testing.T) {
	w, c := onAWS(t, inOneZone())
	p := w.add(c.Pool("infra", 1), subnets(c.SubnetIDs()...),
		annotation("hive.openshift.io/image-id-override", "ami-0eeeeffff00001111"),
		annotation("hive.openshift.io/extra-worker-security-group", "audited"))
	p.createsOnly(c.SetName("infra", lab.ZoneA))

	config := w.awsConfig(t, c.SetName("infra", lab.ZoneA))
	assert.Equal(t, new("ami-0eeeeffff00001111"), config.AMI.ID)
	assert.Equal(t, append(c.ProviderSpec(lab.ZoneA, lab.ByID).SecurityGroups,
		filtered(nameFilter("audited"), machinev1.Filter{Name: "vpc-id", Values: []string{c.VPC}}),
	), config.SecurityGroups)
}

func TestAnEdgePoolRunsInALocalZoneThatOtherPoolsKeepOutOf(t *testing.T) {
	const local = "us-west-2-lax-1a"
	w, c := onAWS(t, inOneZone())
	w.lab.AWS.AddZone(fakeaws.Zone{Name: local, Local: true})
	id := w.lab.AWS.AddSubnet(fakeaws.Subnet{VPC: c.VPC, Zone: local, Name: c.SubnetName(local)})

	w.add(c.Pool("edge", 1), zones(local)).createsOnly(c.SetName("edge", local))
	config := w.awsConfig(t, c.SetName("edge", local))
	assert.Equal(t, machinev1.Placement{Region: fakeaws.Region, AvailabilityZone: local}, config.Placement)
	assert.Equal(t, &id, config.Subnet.ID)

	w.add(c.Pool("infra", 2)).hasSets(2)
}

func TestTheWorkersBootImageOutlivesAnOverrideAndGoesToNewPools(t *testing.T) {
	w, c := onAWS(t, inOneZone())
	worker := c.SetName("worker", lab.ZoneA)
	require.NoError(t, w.lab.Spoke.WithoutWebhooks(func() error {
		return w.spoke.Patch(w.ctx, w.set(t, worker),
			client.RawPatch(types.MergePatchType, []byte(`{"spec":{"template":{"spec":{"providerSpec":{"value":{
			"ami":{"id":"ami-0222233334444aaaa"},"iamInstanceProfile":{"id":"own-profile"},
				"notInventedYet":true}}}}}}`)))
	}))

	p := w.add(c.Pool("worker", 1), instanceType("r7i.large"))
	p.reports("UpToDate=False ProviderSpecDiffers", worker, "r7i.large", override)
	assert.Equal(t, lab.InstanceType, w.awsConfig(t, worker).InstanceType)

	want := *decode[map[string]any](t, w.set(t, worker).Spec.Template.Spec)
	want["instanceType"] = "r7i.large"
	// This release's webhook would itself drop the field that it does not know.
	require.NoError(t, w.lab.Spoke.WithoutWebhooks(func() error {
		p.edit(overriding())
		p.reports("UpToDate=False MachinesOutdated", "max-surge")
		return nil
	}))
	assert.Equal(t, want, *decode[map[string]any](t, w.set(t, worker).Spec.Template.Spec))

	w.add(c.Pool("infra", 1)).hasSets(1)
	infra := w.awsConfig(t, c.SetName("infra", lab.ZoneA))
	assert.Equal(t, new("ami-0222233334444aaaa"), infra.AMI.ID)
	assert.Equal(t, new("own-profile"), infra.IAMInstanceProfile.ID)
}

func TestPoolsAsPeopleWriteThemReconcile(t *testing.T) {
	w, c := onAWS(t, lab.AWSOptions{Name: "shop", Naming: lab.TerraformNames})
	before := w.inventory()
	_, err := w.lab.Hub.Kubectl(w.ctx, "apply", "--filename=test/e2e/pools/testdata/terse-pools.yaml")
	require.NoError(t, err)
	worker, ingress := pool{w, c.Cluster, "worker"}, pool{w, c.Cluster, "ingress"}

	worker.reports(synced)
	worker.reports("UpToDate=False ProviderSpecDiffers")
	w.hasAutoscalers(bounds{1, 3}, bounds{1, 3}, bounds{1, 2})

	ingress.hasSets(1, 1, 0)
	ingress.reports(nodesReady)
	ingress.reports(upToDate)
	lab.Eventually(t, func(t *assert.CollectT) {
		var nodes corev1.NodeList
		require.NoError(t, w.spoke.List(w.ctx, &nodes, client.MatchingLabels{"node-role.kubernetes.io/ingress": ""}))
		require.Len(t, nodes.Items, 2)
		assert.Equal(t, []corev1.Taint{taint("node-role.kubernetes.io/ingress")}, nodes.Items[0].Spec.Taints)
	})
	assert.Subset(t, w.inventory(), before)
}
