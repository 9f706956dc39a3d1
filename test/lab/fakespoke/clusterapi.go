package fakespoke

import (
	"net/http"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

const clusterAPIGroup = "cluster.x-k8s.io"

// ClusterAPIMachineSet is the metadata of a MachineSet of Cluster API.
type ClusterAPIMachineSet struct{ metav1.PartialObjectMetadata }

// DeepCopyObject implements runtime.Object.
func (s *ClusterAPIMachineSet) DeepCopyObject() runtime.Object {
	return &ClusterAPIMachineSet{*s.DeepCopy()}
}

type clusterAPIMachineSetList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata"`

	Items []ClusterAPIMachineSet `json:"items"`
}

func (l *clusterAPIMachineSetList) DeepCopyObject() runtime.Object {
	copied := &clusterAPIMachineSetList{TypeMeta: l.TypeMeta, ListMeta: *l.DeepCopy()}
	for _, item := range l.Items {
		copied.Items = append(copied.Items, ClusterAPIMachineSet{*item.DeepCopy()})
	}
	return copied
}

func clusterAPIKind(version string) schema.GroupVersionKind {
	return schema.GroupVersionKind{Group: clusterAPIGroup, Version: version, Kind: "MachineSet"}
}

func addClusterAPI(scheme *runtime.Scheme) error {
	for _, version := range []string{"v1beta1", "v1beta2"} {
		kind := clusterAPIKind(version)
		scheme.AddKnownTypeWithName(kind, &ClusterAPIMachineSet{})
		scheme.AddKnownTypeWithName(kind.GroupVersion().WithKind("MachineSetList"), &clusterAPIMachineSetList{})
	}
	return nil
}

// serveClusterAPIGroup names both versions, as a spoke does when other kinds of the group have them.
func (s *Server) serveClusterAPIGroup(e exchange) error {
	if s.options.ClusterAPIVersion == "" {
		return apierrors.NewNotFound(schema.GroupResource{Group: clusterAPIGroup}, "")
	}
	return e.sendJSON(http.StatusOK, metav1.APIGroup{
		Name: clusterAPIGroup, Versions: []metav1.GroupVersionForDiscovery{{Version: "v1beta2"}, {Version: "v1beta1"}},
	})
}
