package v1

// IBMCloudFields describes virtual servers in an IBM Cloud VPC.
//
// +kubebuilder:pruning:PreserveUnknownFields
type IBMCloudFields struct {
	// Zones in full, such as us-south-1. The default is the pool's own, at first those of the workers.
	Zones []string `json:"zones,omitempty"`

	// The instance profile, such as bx2-4x16. The default is that of the cluster's workers.
	InstanceType string `json:"type,omitempty"`

	// +optional
	BootVolume IBMCloudBootVolume `json:"bootVolume,omitzero"`

	// One host for each of zones, in the same order.
	DedicatedHosts []IBMCloudDedicatedHost `json:"dedicatedHosts,omitempty"`
}

// IBMCloudBootVolume describes a server's boot volume.
//
// +kubebuilder:pruning:PreserveUnknownFields
type IBMCloudBootVolume struct {
	// The CRN of a root key. The default is that of the pool's own sets, at first that of the workers,
	// else a key that IBM manages.
	EncryptionKey string `json:"encryptionKey,omitempty"`
}

// IBMCloudDedicatedHost is a host that already exists.
//
// +kubebuilder:pruning:PreserveUnknownFields
type IBMCloudDedicatedHost struct {
	// The default is the host that the installer made for the zone's workers.
	Name string `json:"name,omitempty"`
	// Only the installer reads this.
	Profile string `json:"profile,omitempty"`
}
