package v1

// AzureFields describes Azure virtual machines.
//
// +kubebuilder:pruning:PreserveUnknownFields
type AzureFields struct {
	// Availability zones, such as "1". The default is the pool's own, at first those of the workers.
	// +kubebuilder:validation:items:MinLength=1
	Zones []string `json:"zones,omitempty"`

	// The VM size, such as Standard_D4s_v5.
	// +kubebuilder:validation:MinLength=1
	InstanceType string `json:"type"`

	OSDisk AzureOSDisk `json:"osDisk"`

	// Pins the boot image: a resource ID, or publisher:offer:sku:version. It wins over osImage.
	OSImageID string `json:"osImageID,omitempty"`

	// Pins a marketplace image. The default is the image of the cluster's workers.
	OSImage *AzureOSImage `json:"osImage,omitempty"`

	// The default is that of the cluster's workers.
	VirtualNetwork string `json:"virtualNetwork,omitempty"`

	// The resource group of virtualNetwork. It counts only together with that.
	NetworkResourceGroupName string `json:"networkResourceGroupName,omitempty"`

	// The default is the subnet of the workers in each zone.
	ComputeSubnet string `json:"computeSubnet,omitempty"`

	// The default is Accelerated only if a worker of the same size has that.
	// +kubebuilder:validation:Enum=Accelerated;Basic
	VMNetworkingType string `json:"vmNetworkingType,omitempty"`

	// UserDefinedRouting keeps the machines out of the public load balancer. The default is to do as the workers do.
	OutboundType string `json:"outboundType,omitempty"`
}

// AzureOSDisk describes a virtual machine's boot disk.
//
// +kubebuilder:pruning:PreserveUnknownFields
type AzureOSDisk struct {
	// +kubebuilder:validation:Minimum=1
	DiskSizeGB int32 `json:"diskSizeGB"`

	// The default is what the pool's sets have, at first Premium_LRS.
	// +kubebuilder:validation:Enum=Standard_LRS;Premium_LRS;StandardSSD_LRS
	DiskType string `json:"diskType,omitempty"`

	// The default is that of the pool's own sets, at first that of the workers.
	DiskEncryptionSet *AzureDiskEncryptionSet `json:"diskEncryptionSet,omitempty"`
}

// AzureDiskEncryptionSet names the key of a disk.
//
// +kubebuilder:pruning:PreserveUnknownFields
type AzureDiskEncryptionSet struct {
	// The default is the subscription of the cluster's Machines.
	SubscriptionID string `json:"subscriptionId,omitempty"`
	ResourceGroup  string `json:"resourceGroup"`
	Name           string `json:"name"`
}

// AzureOSImage is a marketplace image. It is ignored if its publisher is empty.
//
// +kubebuilder:pruning:PreserveUnknownFields
type AzureOSImage struct {
	Publisher string `json:"publisher"`
	Offer     string `json:"offer"`
	SKU       string `json:"sku"`
	Version   string `json:"version"`

	// The default is WithPurchasePlan.
	// +kubebuilder:validation:Enum=WithPurchasePlan;NoPurchasePlan
	Plan string `json:"plan,omitempty"`
}
