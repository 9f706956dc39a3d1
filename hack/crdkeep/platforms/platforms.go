// Package platforms is input for controller-gen. The API's Go types hold five platforms as text,
// so crdkeep takes their schemas from the CRD that this yields, which is never installed.
//
// +groupName=platforms.poolkeeper.io
// +versionName=v1
package platforms

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	hivev1 "poolkeeper.io/poolkeeper/pkg/apis/hive/v1"
)

// Schema has each platform's fields under its name in spec.platform.
type Schema struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata"`

	Azure     hivev1.AzureFields     `json:"azure"`
	GCP       hivev1.GCPFields       `json:"gcp"`
	OpenStack hivev1.OpenStackFields `json:"openstack"`
	IBMCloud  hivev1.IBMCloudFields  `json:"ibmcloud"`
	Nutanix   hivev1.NutanixFields   `json:"nutanix"`
}
