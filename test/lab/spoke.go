package lab

import (
	"context"
	"errors"
	"fmt"

	machinev1 "github.com/openshift/api/machine/v1beta1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"poolkeeper.io/poolkeeper/test/lab/fakecloud"
	"poolkeeper.io/poolkeeper/test/lab/internal/machineapi"
)

// MachineNamespace holds a spoke's MachineSets and Machines.
const MachineNamespace = "openshift-machine-api"

// Spoke is a Server with OpenShift's CRDs. Its controllers and webhooks run while a Cluster is installed on it.
type Spoke struct {
	*Server
	// Cloud steers how Machines become Nodes.
	Cloud *fakecloud.Cloud

	webhooks        *machineapi.Webhooks
	installed       bool
	stopControllers func() error
}

// AddSpoke starts one more spoke, which shares nothing with the others.
func (l *Lab) AddSpoke(ctx context.Context) (*Spoke, error) {
	crds, err := l.checkout.openShiftCRDs(ctx)
	if err != nil {
		return nil, err
	}
	if !l.options.NoCRDs {
		crds = append(crds, ReadinessCRDs)
	}
	server, err := l.startServer(ctx, "spoke")
	if err != nil {
		return nil, err
	}
	s := &Spoke{Server: server, Cloud: &fakecloud.Cloud{}, webhooks: machineapi.StartWebhooks()}
	l.mu.Lock()
	l.spokes = append(l.spokes, s)
	l.mu.Unlock()

	if err := errors.Join(s.InstallCRDs(crds...), s.EnsureNamespace(ctx, MachineNamespace),
		s.webhooks.Register(ctx, s.Client)); err != nil {
		return nil, err
	}
	return s, Await(ctx, s.webhooksReached)
}

func (s *Spoke) webhooksReached(ctx context.Context) error {
	probe := &machinev1.MachineSet{ObjectMeta: metav1.ObjectMeta{Namespace: MachineNamespace, Name: "probe"}}
	if err := s.Client.Create(ctx, probe, client.DryRunAll); err != nil || s.webhooks.Reached() {
		return err
	}
	return errors.New("the spoke does not call its webhooks")
}

// WithoutWebhooks runs store while the webhooks admit everything unchanged, as OpenShift does when they are down.
func (s *Spoke) WithoutWebhooks(store func() error) error {
	defer s.webhooks.Suspend()()
	return store()
}

// Stop kills the API server, so that connections to it are refused. Its data stays.
func (s *Spoke) Stop() error {
	// Left running, the controllers would back off and be slow to notice the return.
	return errors.Join(s.haltControllers(), s.Server.Stop())
}

// Resume undoes Stop or Hang. The controllers carry on from the stored objects.
func (s *Spoke) Resume(ctx context.Context) error {
	if err := s.Server.Resume(ctx); err != nil {
		return err
	}
	return s.runControllers()
}

func (s *Spoke) runControllers() (err error) {
	if s.installed && s.stopControllers == nil {
		s.stopControllers, err = machineapi.StartControllers(s.Config, s.Cloud.AddTo)
	}
	return err
}

func (s *Spoke) haltControllers() error {
	stop := s.stopControllers
	if stop == nil {
		return nil
	}
	s.stopControllers = nil
	return errors.Join(s.wake(), stop())
}

func (s *Spoke) reset(ctx context.Context) error {
	err := s.haltControllers()
	s.installed = false
	s.webhooks.Suspend()
	s.Cloud.Reset()
	return errors.Join(err, s.Server.reset(ctx))
}

func (s *Spoke) close() error {
	defer s.webhooks.Close()
	return s.Stop()
}

// MachineSets lists the spoke's MachineSets by name.
func (s *Spoke) MachineSets(ctx context.Context, options ...client.ListOption) ([]machinev1.MachineSet, error) {
	var list machinev1.MachineSetList
	err := s.Client.List(ctx, &list, options...)
	return list.Items, err
}

// Workers lists the Machines other than the control plane's by name, those being deleted too.
func (s *Spoke) Workers(ctx context.Context) ([]machinev1.Machine, error) {
	var list machinev1.MachineList
	err := s.Client.List(ctx, &list, client.HasLabels{machineSetLabel})
	return list.Items, err
}

// AwaitWorkers waits until there are exactly that many Workers, each Running and counted as ready by its set.
func (s *Spoke) AwaitWorkers(ctx context.Context, want int) error {
	return Await(ctx, func(ctx context.Context) error {
		machines, err := s.Workers(ctx)
		if err != nil {
			return err
		}
		running := 0
		for _, machine := range machines {
			if isRunning(&machine) {
				running++
			}
		}
		if len(machines) != want || running != want {
			return fmt.Errorf("want %d workers; there are %d, with %d running", want, len(machines), running)
		}
		sets, err := s.MachineSets(ctx)
		ready := 0
		for _, set := range sets {
			ready += int(set.Status.ReadyReplicas)
		}
		if err == nil && ready != want {
			return fmt.Errorf("%d workers run, but their sets count %d as ready", want, ready)
		}
		return err
	})
}

func isRunning(machine *machinev1.Machine) bool {
	return ptr.Deref(machine.Status.Phase, "") == machinev1.PhaseRunning && machine.DeletionTimestamp.IsZero()
}

// Interrupt announces the end of a Node's spot instance, as the termination handler does.
func (s *Spoke) Interrupt(ctx context.Context, node string) error {
	return s.SetNodeCondition(ctx, node, fakecloud.Terminating, corev1.ConditionTrue)
}

// SetNodeCondition reports one condition of a Node, as its kubelet or an agent would.
func (s *Server) SetNodeCondition(
	ctx context.Context, name string, condition corev1.NodeConditionType, status corev1.ConditionStatus,
) error {
	node := &corev1.Node{ObjectMeta: metav1.ObjectMeta{Name: name}}
	patch := client.StrategicMergeFrom(node.DeepCopy())
	now := metav1.Now()
	node.Status.Conditions = []corev1.NodeCondition{
		{Type: condition, Status: status, LastHeartbeatTime: now, LastTransitionTime: now},
	}
	return s.Client.Status().Patch(ctx, node, patch)
}
