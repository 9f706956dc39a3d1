package v1

// OpenStackFields describes Nova servers.
//
// +kubebuilder:pruning:PreserveUnknownFields
type OpenStackFields struct {
	// +kubebuilder:validation:MinLength=1
	Flavor string `json:"flavor"`

	// Boots from a Cinder volume. The default is what the pool's sets have, at first the flavor's own disk.
	RootVolume *OpenStackRootVolume `json:"rootVolume,omitempty"`

	// Security groups to attach beside those that a set has or inherits.
	AdditionalSecurityGroupIDs []string `json:"additionalSecurityGroupIDs,omitempty"`
}

// OpenStackRootVolume describes a server's boot volume.
//
// +kubebuilder:pruning:PreserveUnknownFields
type OpenStackRootVolume struct {
	// In GiB.
	Size int    `json:"size"`
	Type string `json:"type"`
}
