package lab

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// wipe deletes the objects that tests make, whatever their finalizers. Nothing else may be writing.
func (s *Server) wipe(ctx context.Context) error {
	for _, kind := range []schema.GroupVersionKind{
		{Group: "hive.openshift.io", Version: "v1", Kind: "MachinePool"},
		{Group: "hive.openshift.io", Version: "v1", Kind: "ClusterDeployment"},
		{Group: "machine.openshift.io", Version: "v1beta1", Kind: "MachineSet"},
		{Group: "machine.openshift.io", Version: "v1beta1", Kind: "Machine"},
		{Group: "autoscaling.openshift.io", Version: "v1beta1", Kind: "MachineAutoscaler"},
		{Group: "autoscaling.openshift.io", Version: "v1", Kind: "ClusterAutoscaler"},
		{Group: "config.openshift.io", Version: "v1", Kind: "Infrastructure"},
		{Group: "config.openshift.io", Version: "v1", Kind: "DNS"},
		{Group: "readiness.node.x-k8s.io", Version: "v1alpha1", Kind: "NodeReadinessRule"},
		{Group: "apps", Version: "v1", Kind: "StatefulSet"},
		{Group: "coordination.k8s.io", Version: "v1", Kind: "Lease"},
		{Version: "v1", Kind: "Node"},
		{Version: "v1", Kind: "Secret"},
		{Version: "v1", Kind: "Event"},
	} {
		if err := s.wipeKind(ctx, kind); err != nil && !meta.IsNoMatchError(err) {
			return fmt.Errorf("deleting every %s: %w", kind.Kind, err)
		}
	}
	return nil
}

func (s *Server) wipeKind(ctx context.Context, kind schema.GroupVersionKind) error {
	var list metav1.PartialObjectMetadataList
	list.SetGroupVersionKind(kind.GroupVersion().WithKind(kind.Kind + "List"))
	if err := s.Client.List(ctx, &list); err != nil {
		return client.IgnoreNotFound(err)
	}
	noFinalizers := client.RawPatch(types.MergePatchType, []byte(`{"metadata":{"finalizers":null}}`))
	var errs []error
	for i := range list.Items {
		object := &list.Items[i]
		if strings.HasPrefix(object.Namespace, "kube-") {
			continue
		}
		object.SetGroupVersionKind(kind)
		if len(object.Finalizers) > 0 {
			errs = append(errs, client.IgnoreNotFound(s.Client.Patch(ctx, object, noFinalizers)))
		}
		errs = append(errs, client.IgnoreNotFound(s.Client.Delete(ctx, object)))
	}
	return errors.Join(errs...)
}
