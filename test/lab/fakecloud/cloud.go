// Package fakecloud stands in for a spoke's cloud provider, kubelets and garbage collector.
//
// A new Machine becomes Provisioned, then gets a Ready Node of its own name, and is Running once nodelink has
// paired them. After that the Node is the test's: one that is deleted or made unready stays so. A deleted
// Machine loses its Node once it has no lifecycle hooks, and a deleted MachineSet its Machines. A Failed Machine is
// left alone. As on a real spoke, sets are annotated with their type's capacity, and an interrupted spot Machine is
// deleted only if it has an owner.
package fakecloud

import (
	"cmp"
	"errors"
	"slices"
	"strings"
	"sync"
	"time"

	machinev1 "github.com/openshift/api/machine/v1beta1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/controller"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"poolkeeper.io/poolkeeper/test/lab/fakeaws"
)

// Cloud steers what happens to Machines that have not joined yet. The zero value lets them all join at once.
type Cloud struct {
	mu sync.Mutex
	steering
}

type steering struct {
	joinDelay     time.Duration
	held          []string
	launchErrors  map[string]string
	instanceState string
	taints        []corev1.Taint
	bootedAt      map[types.UID]time.Time
}

// AddTo runs the stand-in with the manager.
func (c *Cloud) AddTo(mgr manager.Manager) error {
	return errors.Join(
		builder.ControllerManagedBy(mgr).Named("cloud").For(&machinev1.Machine{}).
			Watches(&corev1.Node{}, handler.EnqueueRequestsFromMapFunc(machineOfSpotNode)).
			WithOptions(controller.Options{MaxConcurrentReconciles: 4}).
			Complete(reconcile.AsReconciler(mgr.GetClient(), &provider{mgr.GetClient(), c})),
		builder.ControllerManagedBy(mgr).Named("collector").For(&machinev1.MachineSet{}).Owns(&machinev1.Machine{}).
			Complete(&collector{mgr.GetClient()}),
		builder.ControllerManagedBy(mgr).Named("capacity").For(&machinev1.MachineSet{}).
			Complete(reconcile.AsReconciler(mgr.GetClient(), &annotator{mgr.GetClient(), fakeaws.InstanceTypes()})),
		addDrainReporter(mgr),
	)
}

func (c *Cloud) steer(change func()) {
	c.mu.Lock()
	defer c.mu.Unlock()
	change()
}

// Reset undoes all steering.
func (c *Cloud) Reset() {
	c.steer(func() { c.steering = steering{} })
}

// SetJoinDelay is how long a Machine stays Provisioned before its Node appears.
func (c *Cloud) SetJoinDelay(delay time.Duration) {
	c.steer(func() { c.joinDelay = delay })
}

// Hold keeps the Machines whose names start with the prefix Provisioned, without a Node.
// A MachineSet's name holds its Machines, and "" holds all.
func (c *Cloud) Hold(prefix string) {
	c.steer(func() { c.held = append(c.held, prefix) })
}

// Release undoes the Hold of the same prefix.
func (c *Cloud) Release(prefix string) {
	c.steer(func() { c.held = slices.DeleteFunc(c.held, func(held string) bool { return held == prefix }) })
}

// FailLaunches makes new Machines of an instance type Failed, with InvalidConfiguration and the message.
// An empty message lets them launch again.
func (c *Cloud) FailLaunches(instanceType, message string) {
	c.steer(func() {
		if c.launchErrors == nil {
			c.launchErrors = map[string]string{}
		}
		c.launchErrors[instanceType] = message
	})
}

// BreakInstances leaves new Machines Provisioned with an instance in that state: ERROR as on OpenStack,
// or Failed as on Azure. An empty state lets later ones run again.
func (c *Cloud) BreakInstances(state string) {
	c.steer(func() { c.instanceState = state })
}

// RegisterWithTaints gives new Nodes these taints from their first moment, as the kubelet's flag does.
func (c *Cloud) RegisterWithTaints(taints ...corev1.Taint) {
	c.steer(func() { c.taints = slices.Clone(taints) })
}

func (c *Cloud) launchError(instanceType string) string {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.launchErrors[instanceType]
}

func (c *Cloud) stateOfNewInstance() string {
	c.mu.Lock()
	defer c.mu.Unlock()
	return cmp.Or(c.instanceState, instanceRunning)
}

// mayJoin says whether the Machine's Node is due, and with which taints. The delay runs from the first call.
func (c *Cloud) mayJoin(machine *machinev1.Machine) (bool, []corev1.Taint) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.bootedAt == nil {
		c.bootedAt = map[types.UID]time.Time{}
	}
	if c.bootedAt[machine.UID].IsZero() {
		c.bootedAt[machine.UID] = time.Now()
	}
	held := slices.ContainsFunc(c.held, func(prefix string) bool { return strings.HasPrefix(machine.Name, prefix) })
	return !held && time.Since(c.bootedAt[machine.UID]) >= c.joinDelay, slices.Clone(c.taints)
}
