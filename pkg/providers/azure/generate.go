package azure

import (
	"cmp"
	"strings"

	machinev1 "github.com/openshift/api/machine/v1beta1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	hivev1 "poolkeeper.io/poolkeeper/pkg/apis/hive/v1"
	"poolkeeper.io/poolkeeper/pkg/model"
	"poolkeeper.io/poolkeeper/pkg/provider/providerspec"
	"poolkeeper.io/poolkeeper/pkg/provider/stated"
	"poolkeeper.io/poolkeeper/pkg/provider/zonal"
)

const (
	kind            = "AzureMachineProviderSpec"
	defaultDiskType = "Premium_LRS"
)

type spec = machinev1.AzureMachineProviderSpec

type generator struct {
	zonal.Images[hivev1.AzureFields, spec]
}

func newGenerator(scene zonal.Scene, fields *hivev1.AzureFields) stated.Platform {
	return generator{zonal.Images[hivev1.AzureFields, spec]{
		Base: zonal.NewBase[spec](scene, fields, kind),
		Size: func(s *spec) string { return s.VMSize }, OfSize: architectureOfSize,
		Image: func(s *spec) string { return imageName(s.Image) }, OfName: architectureOfImage,
		Pinned: pinned(scene.Pool, fields), PinnedBy: "osImageID and osImage",
		Remedy: "Set spec.platform.azure.osImageID or osImage to an image of that architecture, " +
			"or choose another type.",
	}}
}

func (g generator) Skeleton(at model.Placement) (model.ProviderSpec, error) {
	image := pinnedImage(g.Fields)
	if image == nil {
		source := g.ImageFor(g.Fields.InstanceType)
		if source == nil {
			return "", zonal.Unknown(at.Zone, "a boot image", "Set spec.platform.azure.osImageID.")
		}
		image = &source.Image
	}
	vnet, networkGroup := g.network()
	subnet := g.subnet(at.Zone, vnet)
	if subnet == "" {
		return "", zonal.Unknown(at.Zone, "the workers' subnet in "+vnet, "Set spec.platform.azure.computeSubnet.")
	}
	disk := machinev1.OSDiskManagedDiskParameters{StorageAccountType: defaultDiskType}
	return model.Encode(&spec{
		TypeMeta:              metav1.TypeMeta{APIVersion: machinev1.GroupVersion.String(), Kind: kind},
		UserDataSecret:        &corev1.SecretReference{Name: zonal.UserDataSecret},
		CredentialsSecret:     &corev1.SecretReference{Name: "azure-cloud-credentials", Namespace: model.Namespace},
		Location:              g.Zones.Region,
		Zone:                  providerspec.Spelled(at.Zone),
		ResourceGroup:         g.resourceGroup(),
		ManagedIdentity:       g.Sources().Nodes().First(func(s *spec) string { return s.ManagedIdentity }),
		Image:                 *image,
		OSDisk:                machinev1.OSDisk{OSType: "Linux", ManagedDisk: disk},
		Vnet:                  vnet,
		NetworkResourceGroup:  networkGroup,
		Subnet:                subnet,
		PublicLoadBalancer:    g.loadBalancer(),
		AcceleratedNetworking: g.isAccelerated(),
	})
}

func (g generator) resourceGroup() string {
	return cmp.Or(g.Sources().All().First(func(s *spec) string { return s.ResourceGroup }),
		g.Cluster.Spec.ClusterMetadata.Platform.Azure.ResourceGroupName, g.InfraID()+"-rg")
}

const noSubscription = "/subscriptions//"

// encryptionSet returns the ID of the pool's key, if it has one. It starts with noSubscription if that is not known.
func (g generator) encryptionSet(current string) string {
	key := g.Fields.OSDisk.DiskEncryptionSet
	if key == nil {
		return ""
	}
	rest := "/resourceGroups/" + key.ResourceGroup + "/providers/Microsoft.Compute/diskEncryptionSets/" + key.Name
	if key.SubscriptionID != "" {
		return "/subscriptions/" + key.SubscriptionID + rest
	}
	isSame := func(id string) bool {
		return strings.HasSuffix(strings.ToLower(id), strings.ToLower(rest)) && !strings.HasPrefix(id, noSubscription)
	}
	if isSame(current) {
		return current
	}
	if same := g.Sources().Nodes().Where(func(s *spec) bool { return isSame(keyOf(s)) }); len(same) > 0 {
		return keyOf(same[0])
	}
	machines := g.Spoke.Machines.Select(func(m *model.Machine) bool { return m.Subscription != "" })
	if len(machines) > 0 {
		return "/subscriptions/" + machines[0].Subscription + rest
	}
	return "/subscriptions/" + rest
}

func keyOf(s *spec) string {
	if key := s.OSDisk.ManagedDisk.DiskEncryptionSet; key != nil {
		return key.ID
	}
	return ""
}

func (g generator) Preflight(at model.Placement, current, proposed model.ProviderSpec) model.Preflight {
	if want, err := providerspec.Decode[spec](proposed); err == nil && strings.HasPrefix(keyOf(want), noSubscription) {
		return model.Preflight{Problem: zonal.Unknown(at.Zone, "its subscription",
			"Set spec.platform.azure.osDisk.diskEncryptionSet.subscriptionId.")}
	}
	return g.CheckImage(at, current, proposed)
}
