// Package openstack makes and compares the providerSpecs of pools on OpenStack. It needs no credentials.
package openstack

import (
	"cmp"
	"slices"
	"strings"

	machinev1alpha1 "github.com/openshift/api/machine/v1alpha1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/validation/field"

	hivev1 "poolkeeper.io/poolkeeper/pkg/apis/hive/v1"
	"poolkeeper.io/poolkeeper/pkg/model"
	"poolkeeper.io/poolkeeper/pkg/problem/invalid"
	"poolkeeper.io/poolkeeper/pkg/provider"
	"poolkeeper.io/poolkeeper/pkg/provider/providerspec"
	"poolkeeper.io/poolkeeper/pkg/provider/stated"
	"poolkeeper.io/poolkeeper/pkg/provider/zonal"
)

const kind = "OpenstackProviderSpec"

type spec = machinev1alpha1.OpenstackProviderSpec

// Platform returns OpenStack's entry in the list of platforms.
func Platform() provider.Platform {
	return zonal.Entry(zonal.Platform[hivev1.OpenStackFields, spec]{
		Field: "openstack", ScalesFromZero: true,
		Raw: func(p hivev1.MachinePoolPlatform) (hivev1.RawFields, bool) {
			return cmp.Or(p.OpenStack, &hivev1.OpenStackPool{}).Raw, p.OpenStack != nil
		},
		Hive: underHive,
		PatchRules: stated.PatchRules{Reserved: []string{
			"availabilityZone", "networks", "primarySubnet", "flavor", volume, "securityGroups",
		}},
		InCluster: func(c hivev1.ClusterPlatform) bool { return c.OpenStack != nil },
		Zones:     func(model.Scene) zonal.Zones { return zonal.Zones{StartWithoutZone: true} },
		Faults:    faults,
		NewGenerator: func(scene zonal.Scene, fields *hivev1.OpenStackFields) stated.Platform {
			return generator{zonal.NewBase[spec](scene, fields, kind)}
		},
	})
}

func faults(f *hivev1.OpenStackFields, _ []string, path *field.Path) field.ErrorList {
	errs := slices.Concat(
		invalid.IfEmpty(path.Child("flavor"), f.Flavor),
		invalid.IfAnyEmpty(path.Child("additionalSecurityGroupIDs"), f.AdditionalSecurityGroupIDs))
	if f.RootVolume != nil {
		errs = append(errs, invalid.IfBelow(path.Child("rootVolume", "size"), f.RootVolume.Size, 1)...)
	}
	return errs
}

type generator struct {
	zonal.Base[hivev1.OpenStackFields, spec]
}

// imageOf reads the image's name. With a root volume, the spoke reads only that.
func imageOf(s *spec) string {
	if s.RootVolume != nil {
		return cmp.Or(s.RootVolume.SourceUUID, s.Image)
	}
	return s.Image
}

func (g generator) Skeleton(at model.Placement) (model.ProviderSpec, error) {
	image := g.Sources().All().First(imageOf)
	if image == "" {
		return "", zonal.Unknown(at.Zone, "a boot image", g.MakeOneByHand())
	}
	zone, _, _ := strings.Cut(at.Zone, "/")
	worker, tag := g.InfraID()+"-worker", "openshiftClusterID="+g.InfraID()
	made := &spec{
		TypeMeta:         metav1.TypeMeta{APIVersion: machinev1alpha1.GroupVersion.String(), Kind: kind},
		UserDataSecret:   &corev1.SecretReference{Name: zonal.UserDataSecret},
		CloudsSecret:     &corev1.SecretReference{Name: "openstack-cloud-credentials", Namespace: model.Namespace},
		CloudName:        "openstack",
		AvailabilityZone: providerspec.Spelled(zone),
		Image:            image,
		Networks: []machinev1alpha1.NetworkParam{
			{Subnets: []machinev1alpha1.SubnetParam{{Filter: machinev1alpha1.SubnetFilter{Tags: tag}}}},
		},
		SecurityGroups:  []machinev1alpha1.SecurityGroupParam{{Name: worker}},
		Tags:            []string{tag},
		ServerMetadata:  map[string]string{"Name": worker, "openshiftClusterID": g.InfraID()},
		ServerGroupName: worker,
	}
	if made.AvailabilityZone != "" {
		made.ServerGroupName += "-" + zone
	}
	if connected := g.Sources().All().Where(func(s *spec) bool { return len(s.Networks) > 0 }); len(connected) > 0 {
		source := connected[0]
		made.Networks = g.networks(source)
		made.PrimarySubnet = source.PrimarySubnet
		made.ConfigDrive = source.ConfigDrive
		made.Trunk = source.Trunk
	}
	return model.Encode(made)
}

// networks returns the cluster's network, and those that the install added to its workers.
func (g generator) networks(source *spec) []machinev1alpha1.NetworkParam {
	own, master := slices.Contains(g.Sources().Own, source), slices.Contains(g.Sources().Masters, source)
	var networks []machinev1alpha1.NetworkParam
	for i, network := range source.Networks {
		installers := network.UUID != "" && network.NoAllowedAddressPairs && network.VNICType == ""
		if i == 0 || own || (installers && !master) {
			network.FixedIp = "" // It belongs to one server.
			networks = append(networks, network)
		}
	}
	return networks
}

// Preflight refuses a set that would not be in its volume zone, for want of a volume.
func (g generator) Preflight(at model.Placement, current, proposed model.ProviderSpec) model.Preflight {
	if current == "" && providerspec.ZoneOf(proposed) != at.Zone {
		return model.Preflight{
			Problem: zonal.Unknown(at.Zone, "the size of its root volume", "Set spec.platform.openstack.rootVolume."),
		}
	}
	return model.Preflight{}
}

// Traits has no architecture, since only the cloud knows a flavor's.
func (generator) Traits(text model.ProviderSpec) model.Traits {
	have, err := providerspec.Decode[spec](text)
	if err != nil {
		return model.Traits{}
	}
	return model.Traits{Size: have.Flavor, Image: imageOf(have)}
}
