package v1

import "cmp"

// MachinePoolPlatform describes a pool's machines on exactly one platform.
//
// +kubebuilder:validation:XValidation:rule="[has(self.aws), has(self.vsphere), has(self.azure), has(self.gcp), has(self.openstack), has(self.ibmcloud), has(self.nutanix)].filter(set, set).size() == 1",message="set exactly one platform"
// +kubebuilder:object:generate=true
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
