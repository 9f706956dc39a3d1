package v1

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"poolkeeper.io/poolkeeper/pkg/util/tolerant"
)

// ClusterDeployment is one spoke cluster. Poolkeeper only reads it.
//
// +kubebuilder:object:root=true
// +kubebuilder:resource:shortName=cd
// +kubebuilder:subresource:status
// +kubebuilder:printcolumn:name="InfraID",type=string,JSONPath=`.spec.clusterMetadata.infraID`
// +kubebuilder:printcolumn:name="Region",type=string,JSONPath=`.spec.platform.aws.region`
// +kubebuilder:printcolumn:name="Installed",type=boolean,JSONPath=`.spec.installed`
// +kubebuilder:printcolumn:name="Age",type=date,JSONPath=`.metadata.creationTimestamp`
type ClusterDeployment struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitzero"`

	Spec ClusterDeploymentSpec `json:"spec"`
	// +optional
	Status ClusterDeploymentStatus `json:"status,omitzero"`

	// Undecodable names the stored fields that this type cannot hold. It is never stored.
	Undecodable string `json:"-"`
}

// ClusterDeploymentList is a list of ClusterDeployments.
type ClusterDeploymentList = tolerant.List[ClusterDeployment]

// ClusterDeploymentSpec says where a cluster is and how to reach it. Hive's other fields are stored but not read.
//
// +kubebuilder:pruning:PreserveUnknownFields
// +kubebuilder:object:generate=true
type ClusterDeploymentSpec struct {
	// Pools wait until this is true.
	Installed bool `json:"installed,omitempty"`

	ClusterMetadata *ClusterMetadata `json:"clusterMetadata,omitempty"`

	Platform ClusterPlatform `json:"platform"`

	// +optional
	ControlPlaneConfig ControlPlaneConfig `json:"controlPlaneConfig,omitzero"`

	// While this is Hibernating, the cluster is left alone.
	PowerState string `json:"powerState,omitempty"`
}

// ClusterMetadata identifies an installed cluster.
//
// +kubebuilder:pruning:PreserveUnknownFields
type ClusterMetadata struct {
	// The status.infrastructureName of the cluster's Infrastructure object.
	InfraID string `json:"infraID"`

	// A Secret whose key "kubeconfig" reaches the cluster.
	AdminKubeconfigSecretRef Reference `json:"adminKubeconfigSecretRef"`

	// +optional
	Platform PlatformMetadata `json:"platform,omitzero"`
}

// PlatformMetadata is what the installer recorded of a cluster's cloud.
//
// +kubebuilder:pruning:PreserveUnknownFields
type PlatformMetadata struct {
	// +optional
	Azure AzureMetadata `json:"azure,omitzero"`
	// +optional
	GCP GCPMetadata `json:"gcp,omitzero"`
}

// AzureMetadata names a cluster's resource group.
//
// +kubebuilder:pruning:PreserveUnknownFields
type AzureMetadata struct {
	ResourceGroupName string `json:"resourceGroupName,omitempty"`
}

// GCPMetadata names the host project of a cluster's shared VPC.
//
// +kubebuilder:pruning:PreserveUnknownFields
type GCPMetadata struct {
	NetworkProjectID string `json:"networkProjectID,omitempty"`
}

// ControlPlaneConfig changes how the cluster's API server is reached.
//
// +kubebuilder:pruning:PreserveUnknownFields
type ControlPlaneConfig struct {
	// Replaces the kubeconfig's URL while the condition ActiveAPIURLOverride is True.
	APIURLOverride string `json:"apiURLOverride,omitempty"`

	// An address to dial in place of the URL's host.
	APIServerIPOverride string `json:"apiServerIPOverride,omitempty"`
}

// ClusterDeploymentStatus is what Hive last saw of a cluster.
//
// +kubebuilder:object:generate=true
type ClusterDeploymentStatus struct {
	Conditions []Condition `json:"conditions,omitempty"`
}

// ClusterPlatform is where a cluster runs. Other platforms are stored but not read.
//
// +kubebuilder:pruning:PreserveUnknownFields
// +kubebuilder:object:generate=true
type ClusterPlatform struct {
	AWS       *AWSCluster          `json:"aws,omitempty"`
	VSphere   *VSphereCluster      `json:"vsphere,omitempty"`
	Azure     *RegionalCluster     `json:"azure,omitempty"`
	GCP       *RegionalCluster     `json:"gcp,omitempty"`
	OpenStack *PrivateCloudCluster `json:"openstack,omitempty"`
	IBMCloud  *RegionalCluster     `json:"ibmcloud,omitempty"`
	Nutanix   *PrivateCloudCluster `json:"nutanix,omitempty"`
}

// RegionalCluster is a cluster on Azure, GCP or IBM Cloud.
//
// +kubebuilder:pruning:PreserveUnknownFields
type RegionalCluster struct {
	// The default is the region of the cluster's Machines.
	Region string `json:"region,omitempty"`
}

// PrivateCloudCluster is a cluster on OpenStack or Nutanix. Its fields are stored but not read.
//
// +kubebuilder:pruning:PreserveUnknownFields
type PrivateCloudCluster struct{}

// AWSCluster is a cluster's AWS account and region.
//
// +kubebuilder:pruning:PreserveUnknownFields
// +kubebuilder:object:generate=true
type AWSCluster struct {
	Region string `json:"region"`

	// A Secret with AWS credentials. It wins over credentialsAssumeRole.
	// +optional
	CredentialsSecretRef OptionalReference `json:"credentialsSecretRef,omitzero"`

	CredentialsAssumeRole *AWSAssumeRole `json:"credentialsAssumeRole,omitempty"`

	// Tags for the instances of every pool.
	UserTags map[string]string `json:"userTags,omitempty"`
}

// OptionalReference names an object in the same namespace, or nothing.
type OptionalReference struct {
	Name string `json:"name,omitempty"`
}

// AWSAssumeRole is a role that the service provider's credentials may assume.
type AWSAssumeRole struct {
	RoleARN    string `json:"roleARN"`
	ExternalID string `json:"externalID,omitempty"`
}

// VSphereCluster is a cluster's place in vSphere: infrastructure, or else the older flat fields.
//
// +kubebuilder:pruning:PreserveUnknownFields
// +kubebuilder:object:generate=true
type VSphereCluster struct {
	Infrastructure *VSphereInfrastructure `json:"infrastructure,omitempty"`

	VCenter          string `json:"vCenter,omitempty"`
	Datacenter       string `json:"datacenter,omitempty"`
	DefaultDatastore string `json:"defaultDatastore,omitempty"`
	Folder           string `json:"folder,omitempty"`
	Cluster          string `json:"cluster,omitempty"`
	Network          string `json:"network,omitempty"`
}

// VSphereInfrastructure lists a cluster's vCenters and failure domains.
//
// +kubebuilder:pruning:PreserveUnknownFields
// +kubebuilder:object:generate=true
type VSphereInfrastructure struct {
	VCenters       []VSphereVCenter       `json:"vcenters,omitempty"`
	FailureDomains []VSphereFailureDomain `json:"failureDomains,omitempty"`

	// Present when the cluster uses static IP addresses.
	Hosts []VSphereHost `json:"hosts,omitempty"`
}

// VSphereVCenter is one vCenter.
//
// +kubebuilder:pruning:PreserveUnknownFields
type VSphereVCenter struct {
	Server string `json:"server"`
}

// VSphereFailureDomain is a part of vSphere that fails as one.
//
// +kubebuilder:pruning:PreserveUnknownFields
// +kubebuilder:object:generate=true
type VSphereFailureDomain struct {
	Name     string          `json:"name"`
	Server   string          `json:"server"`
	ZoneType string          `json:"zoneType,omitempty"`
	Topology VSphereTopology `json:"topology"`
}

// VSphereTopology is where a failure domain's virtual machines go.
//
// +kubebuilder:pruning:PreserveUnknownFields
// +kubebuilder:object:generate=true
type VSphereTopology struct {
	Datacenter     string   `json:"datacenter"`
	ComputeCluster string   `json:"computeCluster"`
	Datastore      string   `json:"datastore"`
	Networks       []string `json:"networks"`
	ResourcePool   string   `json:"resourcePool,omitempty"`
	Folder         string   `json:"folder,omitempty"`
	Template       string   `json:"template,omitempty"`
	TagIDs         []string `json:"tagIDs,omitempty"`
}

// VSphereHost is a machine with a static address.
//
// +kubebuilder:pruning:PreserveUnknownFields
// +kubebuilder:object:generate=true
type VSphereHost struct {
	Role          string               `json:"role"`
	NetworkDevice VSphereNetworkDevice `json:"networkDevice"`
}

// VSphereNetworkDevice is a host's network interface.
//
// +kubebuilder:pruning:PreserveUnknownFields
// +kubebuilder:object:generate=true
type VSphereNetworkDevice struct {
	Nameservers []string `json:"nameservers,omitempty"`
}
