package v1

// AWSPool describes EC2 instances.
//
// +kubebuilder:object:generate=true
type AWSPool struct {
	// Availability or Local Zones. The default is the zones of the subnets, else every zone where the cluster has one.
	// +kubebuilder:validation:items:MinLength=1
	Zones []string `json:"zones,omitempty"`

	// Subnet IDs: one in each zone, or a private and a public one.
	Subnets []string `json:"subnets,omitempty"`

	// The instance type, such as m6i.xlarge.
	// +kubebuilder:validation:MinLength=1
	InstanceType string `json:"type"`

	RootVolume AWSRootVolume `json:"rootVolume"`

	// Asks for spot instances, even when empty.
	SpotMarketOptions *AWSSpotMarketOptions `json:"spotMarketOptions,omitempty"`

	MetadataService *AWSMetadataService `json:"metadataService,omitempty"`

	// Security groups to attach beside those that a set has or inherits.
	AdditionalSecurityGroupIDs []string `json:"additionalSecurityGroupIDs,omitempty"`

	// Instance tags. They win over the ClusterDeployment's, and a set's other tags stay.
	UserTags map[string]string `json:"userTags,omitempty"`

	// Pins the boot image. The default is that of the cluster's workers.
	AMIID string `json:"amiID,omitempty"`
}

// AWSRootVolume describes an instance's root EBS volume, which is always encrypted.
type AWSRootVolume struct {
	// For gp3, io1 and io2. Without it, the pool's sets keep theirs.
	// +kubebuilder:validation:Minimum=0
	IOPS int64 `json:"iops,omitempty"`
	// In GiB.
	// +kubebuilder:validation:Minimum=0
	Size int64 `json:"size"`
	// One of gp3, gp2, io1, io2 and standard.
	// +kubebuilder:validation:MinLength=1
	Type string `json:"type"`
	// The default is the key of the pool's own sets, at first that of the workers, else the account's.
	KMSKeyARN string `json:"kmsKeyARN,omitempty"`
}

// AWSSpotMarketOptions asks for spot instances.
//
// +kubebuilder:object:generate=true
type AWSSpotMarketOptions struct {
	// The hourly limit. The default is the on-demand price.
	MaxPrice *string `json:"maxPrice,omitempty"`
}

// AWSMetadataService configures the instance metadata service.
type AWSMetadataService struct {
	// Required (IMDSv2 only) or Optional. The default is that of the pool's own sets, at first that of the workers.
	Authentication string `json:"authentication,omitempty"`
}

// VSpherePool describes vSphere virtual machines.
//
// +kubebuilder:object:generate=true
type VSpherePool struct {
	// Names of failure domains. The default is all of the cluster's.
	Zones []string `json:"zones,omitempty"`

	// For every failure domain. The default is that of the domain's sets, else of the domain.
	ResourcePool string `json:"resourcePool,omitempty"`

	// +kubebuilder:validation:Minimum=1
	CPUs int32 `json:"cpus"`
	// +kubebuilder:validation:Minimum=1
	CoresPerSocket int32 `json:"coresPerSocket"`
	// +kubebuilder:validation:Minimum=1
	MemoryMB int64 `json:"memoryMB"`

	OSDisk VSphereOSDisk `json:"osDisk"`

	// +kubebuilder:validation:MaxItems=29
	DataDisks []VSphereDataDisk `json:"dataDisks,omitempty"`

	// Tags to attach beside those that a set has or inherits.
	// +kubebuilder:validation:MaxItems=10
	TagIDs []string `json:"tagIDs,omitempty"`
}

// VSphereOSDisk describes a virtual machine's boot disk.
type VSphereOSDisk struct {
	// +kubebuilder:validation:Minimum=1
	DiskSizeGB int32 `json:"diskSizeGB"`
}

// VSphereDataDisk describes one more disk.
type VSphereDataDisk struct {
	Name    string `json:"name"`
	SizeGiB int32  `json:"sizeGiB"`
	// +kubebuilder:validation:Enum=Thin;Thick;EagerlyZeroed
	ProvisioningMode string `json:"provisioningMode,omitempty"`
}
