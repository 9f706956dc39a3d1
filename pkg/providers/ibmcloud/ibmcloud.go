// Package ibmcloud makes and compares the providerSpecs of pools on IBM Cloud. It needs no credentials.
package ibmcloud

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/validation/field"

	hivev1 "poolkeeper.io/poolkeeper/pkg/apis/hive/v1"
	"poolkeeper.io/poolkeeper/pkg/model"
	"poolkeeper.io/poolkeeper/pkg/provider"
	"poolkeeper.io/poolkeeper/pkg/provider/stated"
	"poolkeeper.io/poolkeeper/pkg/provider/zonal"
)

var (
	shortZone = regexp.MustCompile(`^[1-9]$`)
	// A profile's second letter is its architecture.
	x86Profile  = regexp.MustCompile(`^[a-z]x`)
	s390Profile = regexp.MustCompile(`^[a-z]z\d`)
)

// Platform returns IBM Cloud's entry in the list of platforms.
func Platform() provider.Platform {
	return zonal.Entry(zonal.Platform[hivev1.IBMCloudFields, spec]{
		Field: "ibmcloud", ZonesField: "zones",
		Raw:  func(p hivev1.MachinePoolPlatform) (hivev1.RawFields, bool) { return zonal.RawOf(p.IBMCloud) },
		Hive: underHive,
		PatchRules: stated.PatchRules{Reserved: []string{
			"region", "zone", "vpc", "primaryNetworkInterface.subnet", "profile", "dedicatedHost", fieldKey,
		}},
		InCluster: func(c hivev1.ClusterPlatform) bool { return c.IBMCloud != nil },
		Zones: func(scene model.Scene) zonal.Zones {
			region := zonal.RegionOf(scene, scene.Cluster.Spec.Platform.IBMCloud)
			return zonal.Zones{Region: region, ZonePrefix: region + "-", Short: shortZone, Example: "1"}
		},
		Faults: faults, NewGenerator: newGenerator,
	})
}

func faults(f *hivev1.IBMCloudFields, zones []string, path *field.Path) field.ErrorList {
	if hosts := len(f.DedicatedHosts); hosts > 0 && hosts != len(zones) {
		return field.ErrorList{field.Invalid(path.Child("dedicatedHosts"), field.OmitValueType{},
			fmt.Sprintf("must have one entry for each of zones, but has %d for %d", hosts, len(zones)))}
	}
	return nil
}

func architectureOf(profile string) string {
	switch {
	case x86Profile.MatchString(profile):
		return model.AMD64
	case s390Profile.MatchString(profile):
		return model.S390X
	default:
		return ""
	}
}

type generator struct {
	zonal.Images[hivev1.IBMCloudFields, spec]
}

func newGenerator(scene zonal.Scene, fields *hivev1.IBMCloudFields) stated.Platform {
	return generator{zonal.Images[hivev1.IBMCloudFields, spec]{
		Base: zonal.NewBase[spec](scene, fields, kind),
		Size: profileOf, OfSize: architectureOf,
		Image: func(s *spec) string { return s.Image }, OfName: func(string) string { return "" },
		Remedy: "Choose a type of the image's architecture.",
	}}
}

func profileOf(s *spec) string { return s.Profile }

func (g generator) profile() string {
	if g.Fields.InstanceType != "" {
		return g.Fields.InstanceType
	}
	return cmp.Or(g.Sources().Nodes().First(profileOf), "bx2-4x16")
}

func (g generator) Skeleton(at model.Placement) (model.ProviderSpec, error) {
	infra, all := g.InfraID(), g.Sources().All()
	vpc := cmp.Or(all.First(func(s *spec) string { return s.VPC }), infra+"-vpc")
	inVPC := func(s *spec) bool { return s.VPC == vpc }
	nodes := g.Sources().Nodes().Where(inVPC)

	// A subnet lies in one zone, and only the installer's have names that can be guessed.
	nic := networkInterface{
		Subnet: nodes.Where(func(s *spec) bool { return s.Zone == at.Zone }).
			First(func(s *spec) string { return s.Interface.Subnet }),
		SecurityGroups: []string{infra + "-sg-cluster-wide", infra + "-sg-openshift-net"},
	}
	if nic.Subnet == "" && vpc != infra+"-vpc" {
		return "", zonal.Unknown(at.Zone, "the workers' primaryNetworkInterface.subnet there, in the VPC "+vpc,
			g.MakeOneByHand())
	}
	nic.Subnet = cmp.Or(nic.Subnet, infra+"-subnet-compute-"+at.Zone)
	return model.Encode(&spec{
		TypeMeta:             metav1.TypeMeta{APIVersion: apiVersion, Kind: kind},
		UserDataSecret:       corev1.LocalObjectReference{Name: zonal.UserDataSecret},
		CredentialsSecret:    corev1.LocalObjectReference{Name: "ibmcloud-credentials"},
		Region:               g.Zones.Region,
		Zone:                 at.Zone,
		ResourceGroup:        cmp.Or(all.First(func(s *spec) string { return s.ResourceGroup }), infra),
		NetworkResourceGroup: all.Where(inVPC).First(func(s *spec) string { return s.NetworkResourceGroup }),
		VPC:                  vpc,
		Interface:            nic,
		Profile:              g.profile(),
		Image:                cmp.Or(g.ImageFor(g.profile()), &spec{Image: infra + "-rhcos"}).Image,
	})
}

// host returns a zone's dedicated host, and the index of its entry. That is negative if the pool has none for the zone.
func (g generator) host(zone string) (name string, index int) {
	index = slices.Index(g.Pool.Spec.Platform.Zones(), zone)
	if index < 0 || len(g.Fields.DedicatedHosts) == 0 {
		return "", -1
	}
	return cmp.Or(g.Fields.DedicatedHosts[index].Name, g.InfraID()+"-dhost-compute-"+zone), index
}

// Preflight refuses a host without a name that is not in use: only the installer makes one.
func (g generator) Preflight(at model.Placement, current, proposed model.ProviderSpec) model.Preflight {
	if host, i := g.host(at.Zone); i >= 0 && g.Fields.DedicatedHosts[i].Name == "" &&
		!slices.ContainsFunc(g.Sources().Nodes(), func(s *spec) bool { return s.DedicatedHost == host }) {
		return model.Preflight{Problem: zonal.Unknown(at.Zone, "that the dedicated host "+host+" exists",
			fmt.Sprintf("Create a host there, and set spec.platform.ibmcloud.dedicatedHosts[%d].name.", i))}
	}
	return g.CheckImage(at, current, proposed)
}

const fieldKey = "bootVolume.encryptionKey"

func (g generator) Inheritance(string) []stated.Inheritance {
	return []stated.Inheritance{{From: g.Sources().Siblings, Values: append(stated.Secrets(), []stated.Inherited{
		{Path: fieldKey, Rule: stated.Unanimous, Field: fieldKey},
		{Path: "primaryNetworkInterface.securityGroups", Rule: stated.Shared},
		{Path: "tags", Rule: stated.Shared},
	}...)}}
}

func (g generator) State(e *stated.Editor) {
	// Hive leaves the profile empty if the pool omits its type.
	if g.Fields.InstanceType != "" || e.Get("profile").Str == "" {
		stated.Set(e, "profile", g.profile())
	}
	e.ProtectedValue(fieldKey, fieldKey, g.Fields.BootVolume.EncryptionKey, "")
	e.ProtectedField("dedicatedHosts", "dedicatedHost", len(g.Fields.DedicatedHosts) > 0, func() {
		if host, i := g.host(e.Zone); i >= 0 {
			stated.Set(e, "dedicatedHost", host)
		}
	})
}

func (generator) Adjust(*stated.Editor) {}
