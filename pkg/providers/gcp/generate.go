package gcp

import (
	"cmp"
	"slices"
	"strings"

	machinev1 "github.com/openshift/api/machine/v1beta1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"poolkeeper.io/poolkeeper/pkg/annotations"
	hivev1 "poolkeeper.io/poolkeeper/pkg/apis/hive/v1"
	"poolkeeper.io/poolkeeper/pkg/model"
	"poolkeeper.io/poolkeeper/pkg/problem"
	"poolkeeper.io/poolkeeper/pkg/provider/stated"
	"poolkeeper.io/poolkeeper/pkg/provider/zonal"
)

const (
	kind  = "GCPMachineProviderSpec"
	scope = "https://www.googleapis.com/auth/cloud-platform"
)

type spec = machinev1.GCPMachineProviderSpec

type generator struct {
	zonal.Images[hivev1.GCPFields, spec]
}

func newGenerator(scene zonal.Scene, fields *hivev1.GCPFields) stated.Platform {
	return generator{zonal.Images[hivev1.GCPFields, spec]{
		Base: zonal.NewBase[spec](scene, fields, kind),
		Size: func(s *spec) string { return s.MachineType }, OfSize: architectureOfType,
		Image: imageOf, OfName: architectureOfImage,
		Pinned: pinned(scene.Pool, fields), PinnedBy: "annotation " + annotations.Image,
		Remedy: "Annotate the pool " + annotations.Image +
			" with an image of that architecture, or choose another type.",
	}}
}

func imageOf(s *spec) string {
	i := max(0, slices.IndexFunc(s.Disks, func(disk *machinev1.GCPDisk) bool { return disk != nil && disk.Boot }))
	if i < len(s.Disks) && s.Disks[i] != nil {
		return s.Disks[i].Image
	}
	return ""
}

func interfaceOf(s *spec) machinev1.GCPNetworkInterface {
	if len(s.NetworkInterfaces) == 0 || s.NetworkInterfaces[0] == nil {
		return machinev1.GCPNetworkInterface{}
	}
	return *s.NetworkInterfaces[0]
}

func accountOf(s *spec) string {
	if len(s.ServiceAccounts) == 0 {
		return ""
	}
	return s.ServiceAccounts[0].Email
}

func (g generator) Skeleton(at model.Placement) (model.ProviderSpec, error) {
	f := g.Fields
	project := g.Sources().All().First(func(s *spec) string { return s.ProjectID })
	if project == "" {
		return "", zonal.Unknown(at.Zone, "its projectID", g.MakeOneByHand())
	}
	image := string(g.Pinned)
	if image == "" {
		source := g.ImageFor(f.InstanceType)
		if source == nil {
			return "", zonal.Unknown(at.Zone, "a boot image", "Annotate the pool "+annotations.Image+" with one.")
		}
		image = imageOf(source)
	}
	nic := g.networkInterface()
	if nic.Subnetwork == "" {
		return "", zonal.Unknown(at.Zone, "the workers' subnetwork in "+nic.Network, g.MakeOneByHand())
	}
	accounts, known := g.serviceAccounts(project)
	if !known {
		return "", zonal.Unknown(at.Zone, "the workers' service account", "Set spec.platform.gcp.serviceAccount.")
	}
	return model.Encode(&spec{
		TypeMeta:          metav1.TypeMeta{APIVersion: machinev1.GroupVersion.String(), Kind: kind},
		UserDataSecret:    &corev1.LocalObjectReference{Name: zonal.UserDataSecret},
		CredentialsSecret: &corev1.LocalObjectReference{Name: "gcp-cloud-credentials"},
		ProjectID:         project,
		Region:            g.Zones.Region,
		Zone:              at.Zone,
		Disks: []*machinev1.GCPDisk{{
			Boot: true, AutoDelete: true, Image: image, Type: defaultDiskType(f.InstanceType), SizeGB: defaultDiskGB,
		}},
		NetworkInterfaces: []*machinev1.GCPNetworkInterface{&nic},
		ServiceAccounts:   accounts,
		Tags:              []string{g.workerTag()},
	})
}

// networkInterface has no subnetwork if the network is the user's own and only masters are in it.
func (g generator) networkInterface() machinev1.GCPNetworkInterface {
	sources, installers := g.Sources(), g.InfraID()+"-network"
	nic := machinev1.GCPNetworkInterface{
		Network: cmp.Or(sources.All().First(func(s *spec) string { return interfaceOf(s).Network }), installers),
	}
	inNetwork := func(s *spec) bool { return interfaceOf(s).Network == nic.Network }
	nic.Subnetwork = sources.Nodes().Where(inNetwork).First(func(s *spec) string { return interfaceOf(s).Subnetwork })
	if nic.Subnetwork == "" && nic.Network == installers {
		nic.Subnetwork = g.InfraID() + "-worker-subnet"
	}
	nic.ProjectID = cmp.Or(g.Fields.NetworkProjectID,
		sources.All().Where(inNetwork).First(func(s *spec) string { return interfaceOf(s).ProjectID }),
		g.Cluster.Spec.ClusterMetadata.Platform.GCP.NetworkProjectID)
	return nic
}

// serviceAccounts takes the installer's account for granted only if the masters have the installer's too.
func (g generator) serviceAccounts(project string) (accounts []machinev1.GCPServiceAccount, known bool) {
	sources, email := g.Sources(), g.Fields.ServiceAccount
	if email == "" {
		if with := sources.Nodes().Where(func(s *spec) bool { return accountOf(s) != "" }); len(with) > 0 {
			return with[0].ServiceAccounts[:1], true
		}
		if masters := sources.Masters.First(accountOf); masters != "" &&
			!strings.HasPrefix(masters, g.InfraID()+"-m@") {
			return nil, len(sources.Nodes()) > 0
		}
		if domain, name, scoped := strings.Cut(project, ":"); scoped {
			project = name + "." + domain
		}
		email = g.InfraID() + "-w@" + project + ".iam.gserviceaccount.com"
	}
	return []machinev1.GCPServiceAccount{{Email: email, Scopes: []string{scope}}}, true
}

func (g generator) workerTag() string { return g.InfraID() + "-worker" }

func (g generator) Preflight(at model.Placement, current, proposed model.ProviderSpec) model.Preflight {
	if g.Fields.OnHostMaintenance == migrate && mustTerminate(proposed) {
		return model.Preflight{Problem: problem.New(problem.InvalidPool,
			"The MachineSet for %s would have GPUs, spot or confidential instances, which cannot migrate.", at.Zone).
			Fix("Set spec.platform.gcp.onHostMaintenance to Terminate.")}
	}
	return g.CheckImage(at, current, proposed)
}
