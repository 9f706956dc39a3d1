package v1

// GCPFields describes Compute Engine instances.
//
// +kubebuilder:pruning:PreserveUnknownFields
type GCPFields struct {
	// Zones in full, such as us-east1-b. The default is the pool's own, at first those of the workers.
	// +kubebuilder:validation:items:MinLength=1
	Zones []string `json:"zones,omitempty"`

	// The machine type, such as n2-standard-4.
	// +kubebuilder:validation:MinLength=1
	InstanceType string `json:"type"`

	// +optional
	OSDisk GCPOSDisk `json:"osDisk,omitzero"`

	// The host project of a shared VPC. The default is that of the cluster's workers.
	NetworkProjectID string `json:"networkProjectID,omitempty"`

	// The e-mail address of the instances' account. The default is that of the cluster's workers.
	ServiceAccount string `json:"serviceAccount,omitempty"`

	// +kubebuilder:validation:Enum=Enabled;Disabled
	SecureBoot string `json:"secureBoot,omitempty"`

	// +kubebuilder:validation:Enum=Migrate;Terminate
	OnHostMaintenance string `json:"onHostMaintenance,omitempty"`

	// Network tags to attach beside those that a set has or inherits.
	Tags []string `json:"tags,omitempty"`

	// Resource Manager tags.
	UserTags []GCPUserTag `json:"userTags,omitempty"`
}

// GCPOSDisk describes an instance's boot disk.
//
// +kubebuilder:pruning:PreserveUnknownFields
type GCPOSDisk struct {
	// The default is what the pool's sets have, if the machine type can boot from it. Else it is pd-ssd,
	// or hyperdisk-balanced for the families that need it, such as C4 and N4.
	DiskType string `json:"diskType,omitempty"`

	// The default is what the pool's sets have, at first 128.
	// +kubebuilder:validation:Minimum=16
	// +kubebuilder:validation:Maximum=65536
	DiskSizeGB int64 `json:"diskSizeGB,omitempty"`

	// The default is the key of the pool's own sets, at first that of the workers.
	// +optional
	EncryptionKey GCPEncryptionKey `json:"encryptionKey,omitzero"`
}

// GCPEncryptionKey is the key of a disk, and the account that may use it.
//
// +kubebuilder:pruning:PreserveUnknownFields
type GCPEncryptionKey struct {
	// +optional
	KMSKey               GCPKMSKey `json:"kmsKey,omitzero"`
	KMSKeyServiceAccount string    `json:"kmsKeyServiceAccount,omitempty"`
}

// GCPKMSKey names a key in Cloud KMS.
//
// +kubebuilder:pruning:PreserveUnknownFields
type GCPKMSKey struct {
	Name    string `json:"name"`
	KeyRing string `json:"keyRing"`
	// The default is the cluster's project.
	ProjectID string `json:"projectID,omitempty"`
	Location  string `json:"location"`
}

// GCPUserTag is a Resource Manager tag.
//
// +kubebuilder:pruning:PreserveUnknownFields
type GCPUserTag struct {
	// The organization or project in which the tag is defined.
	ParentID string `json:"parentID"`
	Key      string `json:"key"`
	Value    string `json:"value"`
}
