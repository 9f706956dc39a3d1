package fakecloud

import (
	"context"
	"maps"
	"slices"
	"strconv"
	"strings"

	machinev1 "github.com/openshift/api/machine/v1beta1"
	"k8s.io/apimachinery/pkg/labels"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"poolkeeper.io/poolkeeper/test/lab/fakeaws"
)

const annotationCapacityLabels = "capacity.cluster-autoscaler.kubernetes.io/labels"

// annotator tells the autoscaler what a set's Machines have, as the AWS provider does for the types that it knows.
// It rewrites the sizes, but an architecture that is there already wins.
type annotator struct {
	client.Client
	types []fakeaws.InstanceType
}

func (a *annotator) Reconcile(ctx context.Context, set *machinev1.MachineSet) (reconcile.Result, error) {
	spec, err := instanceOf(set.Spec.Template.Spec)
	known := slices.IndexFunc(a.types, func(t fakeaws.InstanceType) bool { return t.Name == spec.Type })
	if err != nil || known < 0 || !set.DeletionTimestamp.IsZero() {
		return reconcile.Result{}, err
	}
	has, pairs := a.types[known], set.Annotations[annotationCapacityLabels]
	if !strings.Contains(pairs, "kubernetes.io/arch=") {
		arch := map[string]string{fakeaws.X86: "amd64", fakeaws.ARM: "arm64"}[has.Architecture]
		pairs = strings.TrimSuffix("kubernetes.io/arch="+arch+","+pairs, ",")
	}
	want := labels.Merge(set.Annotations, labels.Set{
		"machine.openshift.io/vCPU":     strconv.Itoa(has.VCPUs),
		"machine.openshift.io/memoryMb": strconv.Itoa(has.MemoryMiB),
		"machine.openshift.io/GPU":      strconv.Itoa(has.GPUs),
		annotationCapacityLabels:        pairs,
	})
	if maps.Equal(want, set.Annotations) {
		return reconcile.Result{}, nil
	}
	patch := ifUnchanged(set)
	set.Annotations = want
	return reconcile.Result{}, client.IgnoreNotFound(a.Patch(ctx, set, patch))
}
