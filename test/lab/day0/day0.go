// Package day0 describes clusters on Azure, GCP, OpenStack, IBM Cloud and Nutanix as their installers leave them.
// It spells providerSpecs out as text, so that tests share no mistake with the product.
package day0

import (
	"encoding/json"
	"fmt"
	"slices"
	"strconv"
	"strings"

	configv1 "github.com/openshift/api/config/v1"

	hivev1 "poolkeeper.io/poolkeeper/pkg/apis/hive/v1"
)

// WorkerSize is the number of cores of the installer's workers.
const WorkerSize = 4

// Cloud is one platform. Its clusters have four zones.
type Cloud struct {
	// Name is the platform's field in Hive's objects.
	Name    string
	Zones   []string
	Cluster hivev1.ClusterPlatform
	// Infrastructure is the platformSpec of the spoke's object of that kind.
	Infrastructure configv1.PlatformSpec
	// Pool describes machines like the workers, with that many cores. OpenStack has no use for the zones.
	Pool func(size int, zones ...string) hivev1.MachinePoolPlatform

	suffix   func(zone string) string
	template string
}

// Clouds lists all five.
func Clouds() []Cloud { return []Cloud{Azure(), GCP(), OpenStack(), IBMCloud(), Nutanix()} }

// SetName is the usual name of a pool's set.
func (c Cloud) SetName(infraID, poolName, zone string) string {
	if c.suffix == nil {
		return fmt.Sprintf("%s-%s-%d", infraID, poolName, slices.Index(c.Zones, zone))
	}
	return infraID + "-" + poolName + "-" + c.suffix(zone)
}

// Worker returns a worker's providerSpec.
func (c Cloud) Worker(infraID, zone string) string { return c.spec(infraID, zone, "worker", "compute") }

// Master returns a master's providerSpec. All that is a master's own has "master" or "control-plane" in it.
func (c Cloud) Master(infraID, zone string) string {
	return c.spec(infraID, zone, "master", "control-plane")
}

func (c Cloud) spec(infraID, zone, role, tier string) string {
	account := map[string]string{"worker": "w", "master": "m"}[role]
	return strings.Join(strings.Fields(strings.NewReplacer(
		"INFRA", infraID, "ZONE", zone, "INDEX", strconv.Itoa(slices.Index(c.Zones, zone)), "ROLE", role, "TIER",
		tier, "ACCOUNT", account,
	).Replace(c.template)), "")
}

// ReadInfrastructure returns the JSON of the spoke's Infrastructure.
func (c Cloud) ReadInfrastructure() ([]byte, error) {
	return json.Marshal(configv1.Infrastructure{Spec: configv1.InfrastructureSpec{PlatformSpec: c.Infrastructure}})
}

// Azure is in the region westeurope.
func Azure() Cloud {
	return Cloud{
		Name: "azure", Zones: []string{"1", "2", "3", "4"},
		suffix:         func(zone string) string { return "westeurope" + zone },
		Cluster:        hivev1.ClusterPlatform{Azure: &hivev1.RegionalCluster{Region: "westeurope"}},
		Infrastructure: configv1.PlatformSpec{Type: configv1.AzurePlatformType},
		Pool: func(size int, zones ...string) hivev1.MachinePoolPlatform {
			return Platform("azure", hivev1.AzureFields{
				Zones: zones, InstanceType: fmt.Sprintf("Standard_D%ds_v5",
					size), OSDisk: hivev1.AzureOSDisk{DiskSizeGB: 128},
			})
		},
		template: `{"apiVersion":"machine.openshift.io/v1beta1","kind":"AzureMachineProviderSpec",
			"userDataSecret":{"name":"ROLE-user-data"},
			"credentialsSecret":{"name":"azure-cloud-credentials","namespace":"openshift-machine-api"},
			"location":"westeurope","zone":"ZONE","resourceGroup":"INFRA-rg","managedIdentity":"INFRA-ROLE-identity",
			"vmSize":"Standard_D4s_v5","acceleratedNetworking":true,
			"image":{"resourceID":"/resourceGroups/INFRA-rg/providers/Microsoft.Compute/images/INFRA-gen2"},
			"osDisk":{"osType":"Linux","diskSizeGB":128,"managedDisk":{"storageAccountType":"Premium_LRS"}},
			"networkResourceGroup":"INFRA-rg","vnet":"INFRA-vnet","subnet":"INFRA-ROLE-subnet",
				"publicLoadBalancer":"INFRA"}`,
	}
}

// GCP is in the region europe-west4.
func GCP() Cloud {
	const region = "europe-west4"
	return Cloud{
		Name: "gcp", Zones: []string{region + "-a", region + "-b", region + "-c", region + "-d"},
		suffix:         func(zone string) string { return strings.TrimPrefix(zone, region+"-") },
		Cluster:        hivev1.ClusterPlatform{GCP: &hivev1.RegionalCluster{Region: region}},
		Infrastructure: configv1.PlatformSpec{Type: configv1.GCPPlatformType},
		Pool: func(size int, zones ...string) hivev1.MachinePoolPlatform {
			return Platform("gcp", hivev1.GCPFields{Zones: zones, InstanceType: fmt.Sprint("n2-standard-", size)})
		},
		template: `{"apiVersion":"machine.openshift.io/v1beta1","kind":"GCPMachineProviderSpec",
			"userDataSecret":{"name":"ROLE-user-data"},
			"credentialsSecret":{"name":"gcp-cloud-credentials"},"projectID":"lab","region":"europe-west4",
				"zone":"ZONE",
			"machineType":"n2-standard-4","tags":["INFRA-ROLE"],
			"disks":[{"autoDelete":true,"boot":true,"image":"projects/rhcos-cloud/global/images/rhcos-9-gcp-x86-64",
				"sizeGb":128,"type":"pd-ssd"}],
			"networkInterfaces":[{"network":"INFRA-network","subnetwork":"INFRA-ROLE-subnet"}],
			"serviceAccounts":[{"email":"INFRA-ACCOUNT@lab.iam.gserviceaccount.com",
				"scopes":["https://www.googleapis.com/auth/cloud-platform"]}]}`,
	}
}

// OpenStack was installed in named zones.
func OpenStack() Cloud {
	return Cloud{
		Name: "openstack", Zones: []string{"az-a", "az-b", "az-c", "az-d"},
		Cluster:        hivev1.ClusterPlatform{OpenStack: &hivev1.PrivateCloudCluster{}},
		Infrastructure: configv1.PlatformSpec{Type: configv1.OpenStackPlatformType},
		Pool: func(size int, _ ...string) hivev1.MachinePoolPlatform {
			return Platform("openstack", hivev1.OpenStackFields{Flavor: fmt.Sprint("cores-", size)})
		},
		template: `{"apiVersion":"machine.openshift.io/v1alpha1","kind":"OpenstackProviderSpec",
			"userDataSecret":{"name":"ROLE-user-data"},
			"cloudName":"openstack","cloudsSecret":{"name":"openstack-cloud-credentials",
				"namespace":"openshift-machine-api"},
			"availabilityZone":"ZONE","flavor":"cores-4","image":"INFRA-rhcos","tags":["openshiftClusterID=INFRA"],
			"networks":[{"subnets":[{"filter":{"tags":"openshiftClusterID=INFRA"}}]}],
				"securityGroups":[{"name":"INFRA-ROLE"}],
			"serverMetadata":{"Name":"INFRA-ROLE","openshiftClusterID":"INFRA"},"serverGroupName":"INFRA-ROLE-ZONE"}`,
	}
}

// IBMCloud is in the region eu-de, in the installer's VPC.
func IBMCloud() Cloud {
	return Cloud{
		Name: "ibmcloud", Zones: []string{"eu-de-1", "eu-de-2", "eu-de-3", "eu-de-4"},
		suffix:         func(zone string) string { return strings.TrimPrefix(zone, "eu-de-") },
		Cluster:        hivev1.ClusterPlatform{IBMCloud: &hivev1.RegionalCluster{Region: "eu-de"}},
		Infrastructure: configv1.PlatformSpec{Type: configv1.IBMCloudPlatformType},
		Pool: func(size int, zones ...string) hivev1.MachinePoolPlatform {
			return Platform("ibmcloud",
				hivev1.IBMCloudFields{Zones: zones, InstanceType: fmt.Sprintf("bx2-%dx%d", size, 4*size)})
		},
		template: `{"apiVersion":"ibmcloudproviderconfig.openshift.io/v1beta1","kind":"IBMCloudMachineProviderSpec",
			"userDataSecret":{"name":"ROLE-user-data"},"credentialsSecret":{"name":"ibmcloud-credentials"},
			"region":"eu-de","zone":"ZONE","resourceGroup":"INFRA","vpc":"INFRA-vpc","profile":"bx2-4x16",
				"image":"INFRA-rhcos",
			"primaryNetworkInterface":{"subnet":"INFRA-subnet-TIER-ZONE","securityGroups":["INFRA-sg-cluster-wide",
				"INFRA-sg-openshift-net"]}}`,
	}
}

// Nutanix has a Prism Element and a subnet for each failure domain.
func Nutanix() Cloud {
	zones := []string{"pe-a", "pe-b", "pe-c", "pe-d"}
	endpoint := configv1.NutanixPrismEndpoint{Address: "prism.example.com", Port: 9440}
	spec := &configv1.NutanixPlatformSpec{
		PrismCentral: endpoint, PrismElements: []configv1.NutanixPrismElementEndpoint{{Name: "pe", Endpoint: endpoint}},
	}
	for i, zone := range zones {
		spec.FailureDomains = append(spec.FailureDomains, configv1.NutanixFailureDomain{
			Name:    zone,
			Cluster: configv1.NutanixResourceIdentifier{Type: "UUID", UUID: new(fmt.Sprint("element-", i))},
			Subnets: []configv1.NutanixResourceIdentifier{{Type: "UUID", UUID: new(fmt.Sprint("vlan-", i))}},
		})
	}
	return Cloud{
		Name: "nutanix", Zones: zones,
		Cluster:        hivev1.ClusterPlatform{Nutanix: &hivev1.PrivateCloudCluster{}},
		Infrastructure: configv1.PlatformSpec{Type: configv1.NutanixPlatformType, Nutanix: spec},
		Pool: func(size int, zones ...string) hivev1.MachinePoolPlatform {
			return Platform("nutanix", hivev1.NutanixFields{
				FailureDomains: zones, CPUs: int32(size), CoresPerSocket: 1, MemoryMiB: 16384,
			})
		},
		template: `{"apiVersion":"machine.openshift.io/v1","kind":"NutanixMachineProviderConfig",
			"userDataSecret":{"name":"ROLE-user-data"},
			"credentialsSecret":{"name":"nutanix-credentials"},"image":{"type":"name","name":"INFRA-rhcos"},
				"failureDomain":{"name":"ZONE"},
			"cluster":{"type":"uuid","uuid":"element-INDEX"},"subnets":[{"type":"uuid","uuid":"vlan-INDEX"}],
			"vcpuSockets":4,"vcpusPerSocket":1,"memorySize":"16Gi","systemDiskSize":"120Gi"}`,
	}
}
