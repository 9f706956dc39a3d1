package v1

import "cmp"

// MachinePoolPlatform describes a pool's machines on exactly one platform.
//
// +kubebuilder:validation:XValidation:rule="[has(self.aws), has(self.vsphere), has(self.azure), has(self.gcp), has(self.openstack), has(self.ibmcloud), has(self.nutanix)].filter(set, set).size() == 1",message="set exactly one platform"
type MachinePoolPlatform struct {
	AWS       *AWSPool       `json:"aws,omitempty"`
	VSphere   *VSpherePool   `json:"vsphere,omitempty"`
	Azure     *ZonalPool     `json:"azure,omitempty"`
	GCP       *ZonalPool     `json:"gcp,omitempty"`
	OpenStack *OpenStackPool `json:"openstack,omitempty"`
	IBMCloud  *ZonalPool     `json:"ibmcloud,omitempty"`
	Nutanix   *NutanixPool   `json:"nutanix,omitempty"`
}

// Zones returns the failure domains that the pool lists, whatever its platform calls them.
func (p MachinePoolPlatform) Zones() []string {
	switch {
	case p.AWS != nil:
		return p.AWS.Zones
	case p.VSphere != nil:
		return p.VSphere.Zones
	case p.Nutanix != nil:
		return p.Nutanix.FailureDomains
	}
	if zonal := cmp.Or(p.Azure, p.GCP, p.IBMCloud); zonal != nil {
		return zonal.Zones
	}
	return nil
}

// Subnets returns the subnet IDs that the pool lists.
func (p MachinePoolPlatform) Subnets() []string {
	if p.AWS == nil {
		return nil
	}
	return p.AWS.Subnets
}

// Platform returns the spec.platform of a pool with these fields.
func (f AzureFields) Platform() MachinePoolPlatform {
	return MachinePoolPlatform{Azure: convert[ZonalPool](f)}
}

// Platform returns the spec.platform of a pool with these fields.
func (f GCPFields) Platform() MachinePoolPlatform {
	return MachinePoolPlatform{GCP: convert[ZonalPool](f)}
}

// Platform returns the spec.platform of a pool with these fields.
func (f OpenStackFields) Platform() MachinePoolPlatform {
	return MachinePoolPlatform{OpenStack: convert[OpenStackPool](f)}
}

// Platform returns the spec.platform of a pool with these fields.
func (f IBMCloudFields) Platform() MachinePoolPlatform {
	return MachinePoolPlatform{IBMCloud: convert[ZonalPool](f)}
}

// Platform returns the spec.platform of a pool with these fields.
func (f NutanixFields) Platform() MachinePoolPlatform {
	return MachinePoolPlatform{Nutanix: convert[NutanixPool](f)}
}
