package ibmcloud

import (
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

const (
	apiVersion = "ibmcloudproviderconfig.openshift.io/v1beta1"
	kind       = "IBMCloudMachineProviderSpec"
)

// spec is the providerSpec. The provider's own type is in a module that needs IBM's SDKs.
type spec struct {
	metav1.TypeMeta `json:",inline"`

	Region               string           `json:"region"`
	Zone                 string           `json:"zone"`
	ResourceGroup        string           `json:"resourceGroup"`
	NetworkResourceGroup string           `json:"networkResourceGroup,omitempty"`
	VPC                  string           `json:"vpc"`
	Interface            networkInterface `json:"primaryNetworkInterface"`
	Profile              string           `json:"profile"`
	Image                string           `json:"image"`
	BootVolume           bootVolume       `json:"bootVolume"`
	DedicatedHost        string           `json:"dedicatedHost,omitempty"`
	Tags                 []tag            `json:"tags,omitempty"`

	UserDataSecret    corev1.LocalObjectReference `json:"userDataSecret"`
	CredentialsSecret corev1.LocalObjectReference `json:"credentialsSecret"`
}

type networkInterface struct {
	Subnet         string   `json:"subnet"`
	SecurityGroups []string `json:"securityGroups"`
}

type bootVolume struct {
	EncryptionKey string `json:"encryptionKey"`
}

type tag struct {
	Name  string `json:"name"`
	Value string `json:"value"`
}
