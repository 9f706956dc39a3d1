package providers

import (
	"github.com/prometheus/client_golang/prometheus"

	"poolkeeper.io/poolkeeper/pkg/provider"
	"poolkeeper.io/poolkeeper/pkg/providers/aws"
	"poolkeeper.io/poolkeeper/pkg/providers/azure"
	"poolkeeper.io/poolkeeper/pkg/providers/gcp"
	"poolkeeper.io/poolkeeper/pkg/providers/ibmcloud"
	"poolkeeper.io/poolkeeper/pkg/providers/nutanix"
	"poolkeeper.io/poolkeeper/pkg/providers/openstack"
	"poolkeeper.io/poolkeeper/pkg/providers/vsphere"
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

// Platforms is the list of platforms.
func (c Clouds) Platforms() []provider.Platform {
	return []provider.Platform{
		c.AWS.Entry(),
		vsphere.Platform(),
		azure.Platform(),
		gcp.Platform(),
		openstack.Platform(),
		ibmcloud.Platform(),
		nutanix.Platform(c.Nutanix),
	}
}
