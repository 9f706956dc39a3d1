package v1

import "k8s.io/apimachinery/pkg/api/resource"

// NutanixFields describes Nutanix virtual machines.
//
// +kubebuilder:pruning:PreserveUnknownFields
type NutanixFields struct {
	// Names from the cluster's Infrastructure object. The default is the pool's own, at first those of the workers.
	// +listType=set
	FailureDomains []string `json:"failureDomains,omitempty"`

	// The number of sockets.
	// +kubebuilder:validation:Minimum=1
	CPUs int32 `json:"cpus"`
	// +kubebuilder:validation:Minimum=1
	CoresPerSocket int32 `json:"coresPerSocket"`
	// +kubebuilder:validation:Minimum=1
	MemoryMiB int32 `json:"memoryMiB"`

	// +optional
	OSDisk NutanixOSDisk `json:"osDisk,omitzero"`

	// The default is what the pool's sets have, at first Legacy.
	// +kubebuilder:validation:Enum="";Legacy;UEFI;SecureBoot
	BootType string `json:"bootType,omitempty"`

	// +optional
	Project NutanixIdentifier `json:"project,omitzero"`

	// +listType=map
	// +listMapKey=key
	Categories []NutanixCategory `json:"categories,omitempty"`

	GPUs []NutanixGPU `json:"gpus,omitempty"`

	DataDisks []NutanixDataDisk `json:"dataDisks,omitempty"`
}

// NutanixOSDisk describes a virtual machine's boot disk.
//
// +kubebuilder:pruning:PreserveUnknownFields
type NutanixOSDisk struct {
	// The default is what the pool's sets have, at first 120.
	DiskSizeGiB int32 `json:"diskSizeGiB,omitempty"`
}

// NutanixIdentifier refers to something in Prism.
//
// +kubebuilder:pruning:PreserveUnknownFields
type NutanixIdentifier struct {
	// Which of the two other fields counts.
	// +kubebuilder:validation:Enum=uuid;name
	Type string `json:"type"`
	UUID string `json:"uuid,omitempty"`
	Name string `json:"name,omitempty"`
}

// NutanixCategory is a Prism category.
//
// +kubebuilder:pruning:PreserveUnknownFields
type NutanixCategory struct {
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=64
	Key string `json:"key"`
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=64
	Value string `json:"value"`
}

// NutanixGPU is a GPU to attach.
//
// +kubebuilder:pruning:PreserveUnknownFields
// +kubebuilder:validation:XValidation:rule="(self.type == 'Name') == has(self.name) && (self.type == 'DeviceID') == has(self.deviceID)",message="set name for the type Name, or deviceID for the type DeviceID"
type NutanixGPU struct {
	// +kubebuilder:validation:Enum=Name;DeviceID
	Type     string `json:"type"`
	Name     string `json:"name,omitempty"`
	DeviceID *int32 `json:"deviceID,omitempty"`
}

// NutanixDataDisk describes one more disk.
//
// +kubebuilder:pruning:PreserveUnknownFields
type NutanixDataDisk struct {
	// At least 1Gi.
	DiskSize resource.Quantity `json:"diskSize"`

	DeviceProperties *NutanixDeviceProperties `json:"deviceProperties,omitempty"`

	StorageConfig *NutanixStorageConfig `json:"storageConfig,omitempty"`

	// An image to fill the disk from. The default is a blank disk.
	// +optional
	DataSource NutanixIdentifier `json:"dataSource,omitzero"`
}

// NutanixDeviceProperties says how a disk is attached.
//
// +kubebuilder:pruning:PreserveUnknownFields
type NutanixDeviceProperties struct {
	// The default is Disk.
	// +kubebuilder:validation:Enum=Disk;CDRom
	DeviceType string `json:"deviceType,omitempty"`
	// +kubebuilder:validation:Enum=SCSI;IDE;PCI;SATA;SPAPR
	AdapterType string `json:"adapterType"`
	// +kubebuilder:validation:Minimum=0
	DeviceIndex int32 `json:"deviceIndex,omitempty"`
}

// NutanixStorageConfig says where a disk is kept.
//
// +kubebuilder:pruning:PreserveUnknownFields
type NutanixStorageConfig struct {
	// The default is Standard.
	// +kubebuilder:validation:Enum=Standard;Flash
	DiskMode string `json:"diskMode,omitempty"`
	// +optional
	StorageContainer NutanixStorageContainer `json:"storageContainer,omitzero"`
}

// NutanixStorageContainer refers to a storage container.
//
// +kubebuilder:pruning:PreserveUnknownFields
type NutanixStorageContainer struct {
	// +kubebuilder:validation:Enum=uuid
	Type string `json:"type"`
	UUID string `json:"uuid"`
}
