// Package fakeautoscaler stands in for OpenShift's cluster autoscaler. Like the real one, it keeps within each
// MachineAutoscaler's bounds, writes replicas with no precondition, and removes spare Nodes and failed Machines.
package fakeautoscaler

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	machinev1 "github.com/openshift/api/machine/v1beta1"
	autoscalingv1beta1 "github.com/openshift/cluster-autoscaler-operator/pkg/apis/autoscaling/v1beta1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

const (
	scanInterval = 100 * time.Millisecond
	// unneededTime is how long a Node has to be spare, unless its set's annotation says otherwise.
	unneededTime = 300 * time.Millisecond
	// failedTime is how long a failed Machine stays.
	failedTime = 2 * time.Second

	annotationUnneededTime     = "machine.openshift.io/autoscaling-options-scaledownunneededtime"
	annotationDeleteMachine    = "machine.openshift.io/delete-machine"
	annotationOldDeleteMachine = "machine.openshift.io/cluster-api-delete-machine"
)

// Autoscaler scales the sets that have been given a load.
type Autoscaler struct {
	spoke client.Client

	mu         sync.Mutex
	load       map[string]int32
	spareSince map[string]time.Time
}

// New returns an Autoscaler that does nothing until it is run.
func New(spoke client.Client) *Autoscaler {
	return &Autoscaler{spoke: spoke, load: map[string]int32{}, spareSince: map[string]time.Time{}}
}

// SetLoad says how many Nodes the pods of a set fill.
func (a *Autoscaler) SetLoad(set string, nodes int32) {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.load[set] = nodes
}

// Run scans until the context ends or a request fails.
func (a *Autoscaler) Run(ctx context.Context) error {
	err := wait.PollUntilContextCancel(ctx, scanInterval, true, func(ctx context.Context) (bool, error) {
		return false, client.IgnoreNotFound(a.scan(ctx))
	})
	if ctx.Err() != nil {
		return nil //nolint:nilerr // Whatever was cut off is no failure.
	}
	return err
}

func (a *Autoscaler) scan(ctx context.Context) error {
	a.mu.Lock()
	defer a.mu.Unlock()
	var groups autoscalingv1beta1.MachineAutoscalerList
	if err := a.spoke.List(ctx, &groups); err != nil {
		return err
	}
	for _, group := range groups.Items {
		var set machinev1.MachineSet
		var machines machinev1.MachineList
		key := client.ObjectKey{Namespace: group.Namespace, Name: group.Spec.ScaleTargetRef.Name}
		if _, loaded := a.load[key.Name]; !loaded {
			continue
		}
		if err := errors.Join(a.spoke.Get(ctx, key, &set), a.spoke.List(ctx, &machines)); err != nil {
			return err
		}
		if err := a.recordBounds(ctx, &set, group.Spec); err != nil {
			return err
		}
		if err := a.scale(ctx, &set, machines.Items, group.Spec); err != nil {
			return err
		}
	}
	return nil
}

func (a *Autoscaler) scale(
	ctx context.Context, set *machinev1.MachineSet, machines []machinev1.Machine,
	bounds autoscalingv1beta1.MachineAutoscalerSpec,
) error {
	found := groupOf(set, machines)
	replicas, load := *set.Spec.Replicas, a.load[set.Name]
	if found.room <= load {
		delete(a.spareSince, set.Name)
	} else if a.spareSince[set.Name].IsZero() {
		a.spareSince[set.Name] = time.Now()
		return nil
	}
	unneeded := unneededTime
	if own, err := time.ParseDuration(set.Annotations[annotationUnneededTime]); err == nil {
		unneeded = own
	}

	switch mayShrink := bounds.MinReplicas < replicas && replicas-1 <= bounds.MaxReplicas; {
	case mayShrink && found.failed != nil:
		return a.remove(ctx, set, found.failed)
	case mayShrink && found.room > load && found.newest != nil && time.Since(a.spareSince[set.Name]) >= unneeded:
		return a.remove(ctx, set, found.newest)
	case max(found.room, replicas) < load && replicas < bounds.MaxReplicas:
		return a.resize(ctx, set, replicas+1)
	default:
		return nil
	}
}

// nodeGroup is what the autoscaler makes of a set's Machines.
type nodeGroup struct {
	// room counts the Nodes that can take its pods. One that has left the set counts, but is never removed.
	room           int32
	newest, failed *machinev1.Machine
}

func groupOf(set *machinev1.MachineSet, machines []machinev1.Machine) nodeGroup {
	slices.SortStableFunc(machines,
		func(a, b machinev1.Machine) int { return a.CreationTimestamp.Compare(b.CreationTimestamp.Time) })
	var found nodeGroup
	for _, m := range machines {
		owned := metav1.IsControlledBy(&m, set)
		switch {
		case !strings.HasPrefix(m.Name, set.Name+"-"), m.DeletionTimestamp != nil,
			m.Annotations[annotationDeleteMachine] != "":
		case m.Status.NodeRef != nil && owned:
			found.room, found.newest = found.room+1, &m
		case m.Status.NodeRef != nil:
			found.room++
		case owned && ptr.Deref(m.Status.Phase, "") == machinev1.PhaseFailed &&
			time.Since(m.Status.LastUpdated.Time) > failedTime:
			found.failed = &m
		}
	}
	return found
}

func (a *Autoscaler) remove(ctx context.Context, set *machinev1.MachineSet, m *machinev1.Machine) error {
	const marks = `{"metadata":{"annotations":{%q:%[3]q,%[2]q:%[3]q}}}`
	if err := a.patch(ctx, m, marks, annotationDeleteMachine, annotationOldDeleteMachine,
		time.Now().String()); err != nil {
		return err
	}
	return a.resize(ctx, set, *set.Spec.Replicas-1)
}

func (a *Autoscaler) resize(ctx context.Context, set *machinev1.MachineSet, replicas int32) error {
	return a.patch(ctx, set, `{"spec":{"replicas":%d}}`, replicas)
}

func (a *Autoscaler) patch(ctx context.Context, object client.Object, format string, args ...any) error {
	return a.spoke.Patch(ctx, object, client.RawPatch(types.MergePatchType, fmt.Appendf(nil, format, args...)))
}
