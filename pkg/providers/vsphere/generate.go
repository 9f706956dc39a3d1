package vsphere

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	machinev1 "github.com/openshift/api/machine/v1beta1"
	"github.com/tidwall/gjson"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	hivev1 "poolkeeper.io/poolkeeper/pkg/apis/hive/v1"
	"poolkeeper.io/poolkeeper/pkg/model"
	"poolkeeper.io/poolkeeper/pkg/util/order"
)

// Read implements stated.Platform.
func (*builder) Read(spec model.ProviderSpec) error {
	_, err := model.Decode[machinev1.VSphereMachineProviderSpec](spec)
	return err
}

// Traits implements stated.Platform.
func (*builder) Traits(spec model.ProviderSpec) model.Traits {
	have := gjson.Parse(string(spec))
	size := have.Get("numCPUs").Raw + " " + have.Get("memoryMiB").Raw
	return model.Traits{Size: size, Image: have.Get("template").Str, Architecture: model.AMD64}
}

// Skeleton implements stated.Platform.
func (s *builder) Skeleton(placement model.Placement) (model.ProviderSpec, error) {
	d, _ := s.domain(placement.Zone)
	if infrastructure := s.Cluster.Spec.Platform.VSphere.Infrastructure; infrastructure != nil &&
		d.name != onlyDomain &&
		!slices.Contains(infrastructure.VCenters, hivev1.VSphereVCenter{Server: d.workspace.Server}) {
		return "", fmt.Errorf("its server %s is not among the ClusterDeployment's vcenters; add it there",
			d.workspace.Server)
	}
	var tags []string
	if len(s.Pool.Spec.Platform.VSphere.TagIDs) == 0 {
		tags = d.topology.TagIDs
	}
	return model.Encode(&machinev1.VSphereMachineProviderSpec{
		TypeMeta: metav1.TypeMeta{
			APIVersion: machinev1.GroupVersion.String(), Kind: "VSphereMachineProviderSpec",
		},
		Template:          s.template(d),
		Workspace:         &d.workspace,
		Network:           s.network(d),
		TagIDs:            tags,
		UserDataSecret:    &corev1.LocalObjectReference{Name: "worker-user-data"},
		CredentialsSecret: &corev1.LocalObjectReference{Name: "vsphere-cloud-credentials"},
	})
}

// template prefers the boot image of the domain's workers, which the spoke keeps current.
func (s *builder) template(d domain) string {
	workers := model.Select(s.Spoke.Sets, (*model.MachineSet).IsLinuxWorker)
	// Every pool's sets have the worker role here, so the worker pool's own go first.
	isInstallers := func(set *model.MachineSet) bool {
		return strings.HasPrefix(set.Name, s.InfraID()+"-"+model.RoleWorker)
	}
	slices.SortStableFunc(workers,
		func(a, b *model.MachineSet) int { return order.TrueFirst(isInstallers(a), isInstallers(b)) })
	for _, set := range workers {
		if config := decode(set.ProviderSpec); config != nil && config.Template != "" && s.locate(set).Zone == d.name {
			return config.Template
		}
	}
	if master := firstMaster(s.Spoke); master != nil && d.name == onlyDomain && d.topology.Template == "" {
		return master.Template
	}
	return cmp.Or(d.topology.Template, s.InfraID()+"-rhcos-"+d.name)
}

func (s *builder) network(d domain) machinev1.NetworkSpec {
	var hosts []hivev1.VSphereHost
	if infrastructure := s.Cluster.Spec.Platform.VSphere.Infrastructure; infrastructure != nil {
		hosts = infrastructure.Hosts
	}
	var network machinev1.NetworkSpec
	for i, name := range d.topology.Networks {
		device := machinev1.NetworkDeviceSpec{NetworkName: name}
		if len(hosts) > 0 {
			compute := max(0, slices.IndexFunc(hosts, func(h hivev1.VSphereHost) bool { return h.Role == "compute" }))
			device.Nameservers = hosts[compute].NetworkDevice.Nameservers
			device.AddressesFromPools = []machinev1.AddressesFromPool{
				{Group: "installer.openshift.io", Resource: "IPPool", Name: "default-" + strconv.Itoa(i)},
			}
		}
		network.Devices = append(network.Devices, device)
	}
	return network
}
