package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"time"

	machinev1 "github.com/openshift/api/machine/v1beta1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/watch"
	watchtools "k8s.io/client-go/tools/watch"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	hivev1 "poolkeeper.io/poolkeeper/pkg/apis/hive/v1"
	"poolkeeper.io/poolkeeper/test/lab"
)

const subnetLabel = "hive.openshift.io/subnet-id"

// workerSet is a MachineSet as the spoke has it now.
type workerSet struct {
	machinev1.MachineSet

	subnet            machinev1.AWSResourceReference
	instanceType, key string
}

func (w *world) setIn(ctx context.Context, zone string) (set workerSet, err error) {
	key := client.ObjectKey{Namespace: lab.MachineNamespace, Name: w.cluster.SetName(w.pool.Spec.Name, zone)}
	if err := w.lab.Spoke.Client.Get(ctx, key, &set.MachineSet); err != nil {
		return set, err
	}
	var spec machinev1.AWSMachineProviderConfig
	err = json.Unmarshal(set.Spec.Template.Spec.ProviderSpec.Value.Raw, &spec)
	set.subnet, set.instanceType = spec.Subnet, spec.InstanceType
	if len(spec.BlockDevices) > 0 && spec.BlockDevices[0].EBS != nil {
		set.key = ptr.Deref(spec.BlockDevices[0].EBS.KMSKey.ARN, "")
	}
	return set, err
}

// nameFilter returns the set's subnet filter, and fails if the set goes by anything but a Name tag.
func (s workerSet) nameFilter() (string, error) {
	filters := s.subnet.Filters
	if s.subnet.ID != nil || len(filters) != 1 || filters[0].Name != "tag:Name" || len(filters[0].Values) != 1 {
		return "", fmt.Errorf("MachineSet %s does not name its subnet by one tag:Name filter", s.Name)
	}
	return filters[0].Name + "=" + filters[0].Values[0], nil
}

// census holds the UIDs of the spoke's workers, which tell an object from a new one of the same name.
type census struct {
	sets, machines []types.UID
}

func (w *world) takeCensus(ctx context.Context) (c census, err error) {
	sets, setsErr := w.lab.Spoke.MachineSets(ctx)
	machines, machinesErr := w.lab.Spoke.Workers(ctx)
	for _, set := range sets {
		c.sets = append(c.sets, set.UID)
	}
	for _, machine := range machines {
		c.machines = append(c.machines, machine.UID)
	}
	return c, errors.Join(setsErr, machinesErr)
}

// checkKept fails if a MachineSet has come or gone since the census, or a Machine has gone.
func (w *world) checkKept(ctx context.Context, before census) error {
	now, err := w.takeCensus(ctx)
	switch {
	case err != nil:
		return err
	case !slices.Equal(before.sets, now.sets):
		return fmt.Errorf("the MachineSets were %s and are now %s", before.sets, now.sets)
	case slices.ContainsFunc(before.machines, func(uid types.UID) bool { return !slices.Contains(now.machines, uid) }):
		return fmt.Errorf("the Machines were %s and are now %s", before.machines, now.machines)
	}
	return nil
}

// checkReadyHeld replays every version of the pool after the given one,
// up to the first in which all the nodes are ready.
func (w *world) checkReadyHeld(ctx context.Context, since string, nodes int32) error {
	ctx, cancel := context.WithTimeout(ctx, time.Minute)
	defer cancel()
	versions, err := w.lab.Hub.Client.Watch(ctx, &hivev1.MachinePoolList{},
		&client.ListOptions{Raw: &metav1.ListOptions{ResourceVersion: since}})
	if err != nil {
		return err
	}
	_, err = watchtools.UntilWithoutRetry(ctx, versions, func(event watch.Event) (bool, error) {
		pool, ok := event.Object.(*hivev1.MachinePool)
		if !ok {
			return false, fmt.Errorf("watching the pool: %v", event.Object)
		}
		ready := hivev1.FindCondition(pool.Status.Conditions, "Ready")
		if ready.Status != corev1.ConditionTrue {
			return false, fmt.Errorf("the pool dropped to Ready=%s %s: %s", ready.Status, ready.Reason, ready.Message)
		}
		return ready.Reason == "NodesReady" && pool.Status.Replicas == nodes, nil
	})
	return err
}

// awaitNodeless returns the name of a Machine that is new since the census and has no Node.
func (w *world) awaitNodeless(ctx context.Context, before census) (name string, err error) {
	err = w.during("waiting for a new Machine", func() error {
		return lab.Await(ctx, func(ctx context.Context) error {
			machines, err := w.lab.Spoke.Workers(ctx)
			for _, machine := range machines {
				if machine.Status.NodeRef == nil && !slices.Contains(before.machines, machine.UID) {
					name = machine.Name
					return nil
				}
			}
			return errors.Join(err, errors.New("there is none"))
		})
	})
	return name, err
}
