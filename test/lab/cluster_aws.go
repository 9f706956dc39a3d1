package lab

import (
	"context"
	"errors"
	"strings"

	configv1 "github.com/openshift/api/config/v1"
	machinev1 "github.com/openshift/api/machine/v1beta1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	hivev1 "poolkeeper.io/poolkeeper/pkg/apis/hive/v1"
	"poolkeeper.io/poolkeeper/test/lab/fakeaws"
)

// The zones that a cluster has by default, and one more that the region has.
const (
	ZoneA = fakeaws.Region + "a"
	ZoneB = fakeaws.Region + "b"
	ZoneC = fakeaws.Region + "c"
	ZoneD = fakeaws.Region + "d"
)

// What an installed cluster's machines and credentials are.
const (
	InstanceType = "m6i.xlarge"
	// AWSSecret is in the cluster's namespace on the hub.
	AWSSecret = "aws-credentials"

	ami         = "ami-0123456789abcdef0"
	cloudSecret = "aws-cloud-credentials"
	volumeSize  = 120
	volumeType  = "gp3"
)

// Naming is who made a cluster's subnets, and so what their Name tags are.
type Naming int

// The installer in its two eras, or the user.
const (
	ClusterAPINames Naming = iota
	TerraformNames
	UserNames
)

// Spelling is how a providerSpec refers to its subnet.
type Spelling int

// A tag:Name filter, the ID or the ARN.
const (
	ByFilter Spelling = iota
	ByID
	ByARN
)

// AWSOptions describes a cluster. The zero value is what today's installer and Hive make in three zones.
type AWSOptions struct {
	// Name and Spoke default as in NewCluster.
	Name  string
	Spoke *Spoke
	// Zones each get a private subnet and a set of one worker.
	Zones  []string
	Naming Naming
	// Spelling is the workers'. The master goes by ID in the user's subnets, and otherwise by filter.
	Spelling Spelling
	// Unlabelled leaves the pool label off the workers' sets, as on a cluster that Hive did not install.
	Unlabelled bool
	NoWorkers  bool
	// KMSKey encrypts the root volumes. The cluster's pools do not name it.
	KMSKey string
}

// AWSCluster is a Cluster in the lab's AWS account.
type AWSCluster struct {
	*Cluster
	// AccessKey is the one in AWSSecret, for fakeaws.Server.SetFault.
	AccessKey string
	VPC       string
	Zones     []string
	// Subnets has the ID of each zone's private subnet.
	Subnets map[string]string
	KMSKey  string

	naming Naming
}

// InstallAWS makes a VPC and installs a cluster in it. See Cluster.Install.
func (l *Lab) InstallAWS(ctx context.Context, options AWSOptions) (*AWSCluster, error) {
	c := &AWSCluster{KMSKey: options.KMSKey,
		Cluster: l.NewCluster(options.Name, options.Spoke),
		VPC:     l.AWS.AddVPC(), Zones: options.Zones, Subnets: map[string]string{}, naming: options.Naming,
	}
	c.AccessKey = "KEY-" + strings.ToUpper(c.Name)
	if len(c.Zones) == 0 {
		c.Zones = []string{ZoneA, ZoneB, ZoneC}
	}
	for _, zone := range c.Zones {
		c.Subnets[zone] = l.AWS.AddSubnet(fakeaws.Subnet{VPC: c.VPC, Zone: zone, Name: c.SubnetName(zone)})
	}
	if c.hub != nil {
		keys := map[string]string{"aws_access_key_id": c.AccessKey, "aws_secret_access_key": "secret-of-" + c.AccessKey}
		if err := errors.Join(c.hub.EnsureNamespace(ctx, c.Name),
			c.hub.createAll(ctx, secret(c.Name, AWSSecret, keys))); err != nil {
			return nil, err
		}
	}
	if err := c.Install(ctx, c.installation(options)); err != nil {
		return nil, err
	}
	// The webhooks warn of every set whose credentials are missing.
	return c, c.Spoke.createAll(ctx, secret(MachineNamespace, cloudSecret, nil))
}

func (c *AWSCluster) installation(options AWSOptions) Installation {
	masterSpelling := ByFilter
	if c.naming == UserNames {
		masterSpelling = ByID
	}
	installation := Installation{
		Platform: hivev1.ClusterPlatform{AWS: &hivev1.AWSCluster{
			Region: fakeaws.Region, CredentialsSecretRef: hivev1.OptionalReference{Name: AWSSecret},
		}},
		PlatformSpec: configv1.PlatformSpec{Type: configv1.AWSPlatformType, AWS: &configv1.AWSPlatformSpec{}},
		PlatformStatus: configv1.PlatformStatus{
			Type: configv1.AWSPlatformType, AWS: &configv1.AWSPlatformStatus{Region: fakeaws.Region},
		},
		Master: c.providerSpec(masterRole, c.Zones[0], masterSpelling),
	}
	if options.NoWorkers {
		return installation
	}
	pool := workerRole
	if options.Unlabelled {
		pool = ""
	}
	for _, zone := range c.Zones {
		set := c.MachineSet(c.SetName(workerRole, zone), pool, c.ProviderSpec(zone, options.Spelling))
		installation.Workers = append(installation.Workers, set)
	}
	return installation
}

// SetName is the usual name of a pool's set in a zone.
func (c *AWSCluster) SetName(pool, zone string) string {
	return c.InfraID + "-" + pool + "-" + zone
}

// SubnetName is the Name tag of the zone's private subnet.
func (c *AWSCluster) SubnetName(zone string) string {
	return map[Naming]string{
		ClusterAPINames: c.InfraID + "-subnet-private-",
		TerraformNames:  c.InfraID + "-private-",
		UserNames:       "apps-" + c.Name + "-",
	}[c.naming] + zone
}

// SubnetIDs lists the private subnets in the order of Zones.
func (c *AWSCluster) SubnetIDs() []string {
	var ids []string
	for _, zone := range c.Zones {
		ids = append(ids, c.Subnets[zone])
	}
	return ids
}

// Pool returns a MachinePool, not yet created, that lists no zones or subnets and agrees with ProviderSpec.
func (c *AWSCluster) Pool(name string, replicas int64) *hivev1.MachinePool {
	aws := &hivev1.AWSPool{
		InstanceType: InstanceType, RootVolume: hivev1.AWSRootVolume{Size: volumeSize, Type: volumeType},
	}
	return c.PoolOn(hivev1.MachinePoolPlatform{AWS: aws}, name, replicas)
}

// ProviderSpec is a worker's in the zone's private subnet, as the installer writes it.
func (c *AWSCluster) ProviderSpec(zone string, spelling Spelling) *machinev1.AWSMachineProviderConfig {
	return c.providerSpec(workerRole, zone, spelling)
}

func (c *AWSCluster) providerSpec(role, zone string, spelling Spelling) *machinev1.AWSMachineProviderConfig {
	return &machinev1.AWSMachineProviderConfig{
		TypeMeta:     metav1.TypeMeta{APIVersion: machinev1.GroupVersion.String(), Kind: "AWSMachineProviderConfig"},
		AMI:          machinev1.AWSResourceReference{ID: new(ami)},
		InstanceType: InstanceType,
		BlockDevices: []machinev1.BlockDeviceMappingSpec{{EBS: &machinev1.EBSBlockDeviceSpec{
			Encrypted: new(true), Iops: new(int64(0)), KMSKey: machinev1.AWSResourceReference{ARN: new(c.KMSKey)},
			VolumeSize: new(int64(volumeSize)), VolumeType: new(volumeType),
		}}},
		CredentialsSecret:  &corev1.LocalObjectReference{Name: cloudSecret},
		UserDataSecret:     &corev1.LocalObjectReference{Name: role + "-user-data"},
		IAMInstanceProfile: &machinev1.AWSResourceReference{ID: new(c.InfraID + "-" + role + "-profile")},
		Placement:          machinev1.Placement{Region: fakeaws.Region, AvailabilityZone: zone},
		SecurityGroups:     c.securityGroups(role),
		Tags:               []machinev1.TagSpecification{{Name: "kubernetes.io/cluster/" + c.InfraID, Value: "owned"}},
		Subnet: map[Spelling]machinev1.AWSResourceReference{
			ByFilter: named(c.SubnetName(zone)),
			ByID:     {ID: new(c.Subnets[zone])},
			ByARN:    {ARN: new(fakeaws.SubnetARN(c.Subnets[zone]))},
		}[spelling],
	}
}

func (c *AWSCluster) securityGroups(role string) []machinev1.AWSResourceReference {
	if c.naming == TerraformNames {
		return []machinev1.AWSResourceReference{named(c.InfraID + "-" + role + "-sg")}
	}
	groups := []machinev1.AWSResourceReference{named(c.InfraID + "-node"), named(c.InfraID + "-lb")}
	if role == masterRole {
		groups = append(groups, named(c.InfraID+"-controlplane"))
	}
	return groups
}

func named(name string) machinev1.AWSResourceReference {
	return machinev1.AWSResourceReference{Filters: []machinev1.Filter{{Name: "tag:Name", Values: []string{name}}}}
}
