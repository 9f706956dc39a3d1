package lab

import (
	"context"
	"errors"
	"fmt"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/metadata"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// wipe deletes the objects that tests make, whatever their finalizers. Nothing else may be writing.
func (s *Server) wipe(ctx context.Context) error {
	// This client needs no discovery, which would be done again for each resource that the server lacks.
	api, err := metadata.NewForConfig(s.Config)
	if err != nil {
		return err
	}
	for _, resource := range []schema.GroupVersionResource{
		{Group: "hive.openshift.io", Version: "v1", Resource: "machinepools"},
		{Group: "hive.openshift.io", Version: "v1", Resource: "clusterdeployments"},
		{Group: "poolkeeper.io", Version: "v1alpha1", Resource: "rolloutpolicies"},
		{Group: "machine.openshift.io", Version: "v1beta1", Resource: "machinehealthchecks"},
		{Group: "machine.openshift.io", Version: "v1beta1", Resource: "machinesets"},
		{Group: "machine.openshift.io", Version: "v1beta1", Resource: "machines"},
		{Group: "autoscaling.openshift.io", Version: "v1beta1", Resource: "machineautoscalers"},
		{Group: "autoscaling.openshift.io", Version: "v1", Resource: "clusterautoscalers"},
		{Group: "config.openshift.io", Version: "v1", Resource: "infrastructures"},
		{Group: "config.openshift.io", Version: "v1", Resource: "dnses"},
		{Group: "readiness.node.x-k8s.io", Version: "v1alpha1", Resource: "nodereadinessrules"},
		{Group: "apps", Version: "v1", Resource: "statefulsets"},
		{Group: "coordination.k8s.io", Version: "v1", Resource: "leases"},
		{Version: "v1", Resource: "nodes"},
		{Version: "v1", Resource: "secrets"},
		{Version: "v1", Resource: "events"},
	} {
		if err := deleteAll(ctx, api.Resource(resource)); err != nil {
			return fmt.Errorf("deleting all %s: %w", resource.Resource, err)
		}
	}
	return nil
}

func deleteAll(ctx context.Context, resource metadata.Getter) error {
	list, err := resource.List(ctx, metav1.ListOptions{})
	if err != nil {
		return client.IgnoreNotFound(err)
	}
	noFinalizers := []byte(`{"metadata":{"finalizers":null}}`)
	var errs []error
	for _, object := range list.Items {
		if strings.HasPrefix(object.Namespace, "kube-") {
			continue
		}
		objects := resource.Namespace(object.Namespace)
		if len(object.Finalizers) > 0 {
			_, err := objects.Patch(ctx, object.Name, types.MergePatchType, noFinalizers, metav1.PatchOptions{})
			errs = append(errs, client.IgnoreNotFound(err))
		}
		errs = append(errs, client.IgnoreNotFound(objects.Delete(ctx, object.Name, metav1.DeleteOptions{})))
	}
	return errors.Join(errs...)
}
