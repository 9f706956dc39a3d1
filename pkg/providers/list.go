package providers

import (
	"poolkeeper.io/poolkeeper/pkg/provider"
	"poolkeeper.io/poolkeeper/pkg/providers/aws"
	"poolkeeper.io/poolkeeper/pkg/providers/aws/account"
	"poolkeeper.io/poolkeeper/pkg/providers/azure"
	"poolkeeper.io/poolkeeper/pkg/providers/gcp"
	"poolkeeper.io/poolkeeper/pkg/providers/ibmcloud"
	"poolkeeper.io/poolkeeper/pkg/providers/nutanix"
	"poolkeeper.io/poolkeeper/pkg/providers/openstack"
	"poolkeeper.io/poolkeeper/pkg/providers/vsphere"
)

// Clouds holds what the platforms need for their look-ups. The zero value will do for validation and capabilities.
type Clouds struct {
	// AWS is needed for layouts, and Credentials for naming Secrets.
	AWS         aws.Platform
	Credentials account.Policy
	Nutanix     nutanix.Infrastructures
}

// NewClouds returns caches for the platforms that need no credentials.
func NewClouds() Clouds { return Clouds{Nutanix: nutanix.NewInfrastructures()} }

// Close ends the look-ups that are under way.
func (c Clouds) Close() {
	c.AWS.Close()
	c.Nutanix.Close()
}

// Platforms is the list of platforms.
func (c Clouds) Platforms() []provider.Platform {
	return []provider.Platform{
		aws.Driver{Platform: c.AWS, Credentials: c.Credentials},
		vsphere.Platform(),
		azure.Platform(),
		gcp.Platform(),
		openstack.Platform(),
		ibmcloud.Platform(),
		nutanix.Platform(c.Nutanix),
	}
}
