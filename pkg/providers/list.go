package providers

import (
	"github.com/prometheus/client_golang/prometheus"

	hivev1 "poolkeeper.io/poolkeeper/pkg/apis/hive/v1"
	"poolkeeper.io/poolkeeper/pkg/provider"
	"poolkeeper.io/poolkeeper/pkg/providers/aws"
	"poolkeeper.io/poolkeeper/pkg/providers/azure"
	"poolkeeper.io/poolkeeper/pkg/providers/gcp"
	"poolkeeper.io/poolkeeper/pkg/providers/ibmcloud"
	"poolkeeper.io/poolkeeper/pkg/providers/nutanix"
	"poolkeeper.io/poolkeeper/pkg/providers/openstack"
	"poolkeeper.io/poolkeeper/pkg/providers/vsphere"
	"poolkeeper.io/poolkeeper/pkg/util/order"
)

// Clouds holds what the platforms need for their look-ups. The zero value will do for validation and capabilities.
type Clouds struct {
	AWS     aws.Platform
	Nutanix nutanix.Infrastructures
}

// NewClouds returns empty caches. The registerer may be nil.
func NewClouds(accounts aws.Accounts, readSpoke provider.SpokeReader, registerer prometheus.Registerer) Clouds {
	return Clouds{AWS: aws.NewPlatform(accounts, readSpoke, registerer), Nutanix: nutanix.NewInfrastructures(readSpoke)}
}

// Close ends the look-ups that are under way.
func (c Clouds) Close() {
	c.AWS.Close()
	c.Nutanix.Close()
}

// entry is a platform in the list. It is made only when it is wanted, since each pass asks for its own several times.
type entry struct {
	named    bool
	platform func() provider.Platform
}

// list has every platform, and tells those that a pool names.
func (c Clouds) list(in hivev1.MachinePoolPlatform) []entry {
	return []entry{
		{in.AWS != nil, c.AWS.Entry},
		{in.VSphere != nil, vsphere.Platform},
		{in.Azure != nil, azure.Platform},
		{in.GCP != nil, gcp.Platform},
		{in.OpenStack != nil, openstack.Platform},
		{in.IBMCloud != nil, ibmcloud.Platform},
		{in.Nutanix != nil, func() provider.Platform { return nutanix.Platform(c.Nutanix) }},
	}
}

// Platforms returns them all.
func (c Clouds) Platforms() []provider.Platform {
	return order.Map(c.list(hivev1.MachinePoolPlatform{}), func(e entry) provider.Platform { return e.platform() })
}
