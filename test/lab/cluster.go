package lab

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"os"

	configv1 "github.com/openshift/api/config/v1"
	machinev1 "github.com/openshift/api/machine/v1beta1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	hivev1 "poolkeeper.io/poolkeeper/pkg/apis/hive/v1"
)

// KubeconfigSecret is the Secret, in a Cluster's namespace on the hub, that holds its spoke's OperatorKubeconfig.
const KubeconfigSecret = "admin-kubeconfig"

// The lab spells out the labels of Hive and the installer, so that a slip in poolkeeper's own spelling fails a test.
const (
	poolLabel       = "hive.openshift.io/machine-pool"
	managedLabel    = "hive.openshift.io/managed"
	clusterLabel    = "machine.openshift.io/cluster-api-cluster"
	machineSetLabel = "machine.openshift.io/cluster-api-machineset"
	roleLabel       = "machine.openshift.io/cluster-api-machine-role"
	typeLabel       = "machine.openshift.io/cluster-api-machine-type"

	masterRole = "master"
	workerRole = "worker"
)

// Cluster is an OpenShift cluster on any platform: objects on a spoke, and its ClusterDeployment on the hub.
type Cluster struct {
	// Name is the ClusterDeployment's name and its namespace.
	Name    string
	InfraID string
	Spoke   *Spoke

	hub *Server
}

// Installation is what differs between platforms.
type Installation struct {
	Platform       hivev1.ClusterPlatform
	PlatformSpec   configv1.PlatformSpec
	PlatformStatus configv1.PlatformStatus
	// Master is the providerSpec of the one control plane Machine.
	Master  runtime.Object
	Workers []*machinev1.MachineSet
}

// NewCluster names a cluster, ready for Install. The name defaults to a new one, and the spoke to the lab's first.
func (l *Lab) NewCluster(name string, spoke *Spoke) *Cluster {
	name = cmp.Or(name, fmt.Sprint("cluster", l.clusters.Add(1)))
	return &Cluster{Name: name, InfraID: name + "-q4w8z", Spoke: cmp.Or(spoke, l.Spoke), hub: l.Hub}
}

// Install does what the installer and Hive would, and waits until every Machine runs: so steer the Cloud afterwards.
// A spoke holds one cluster until Reset. In a lab without a hub, only the spoke's part is done.
func (c *Cluster) Install(ctx context.Context, installation Installation) error {
	if c.Spoke == nil || c.Spoke.installed {
		return errors.New("a cluster needs a spoke of its own: call Reset or AddSpoke")
	}
	if err := c.describeInfrastructure(ctx, installation); err != nil {
		return fmt.Errorf("describing the infrastructure of %s: %w", c.Name, err)
	}
	c.Spoke.installed = true
	if err := errors.Join(c.Spoke.webhooks.Configure(c.Spoke.Client, c.Spoke.Kubeconfig),
		c.Spoke.runControllers()); err != nil {
		return err
	}
	if err := c.launchMachines(ctx, installation); err != nil {
		return fmt.Errorf("launching the machines of %s: %w", c.Name, err)
	}
	if c.hub == nil {
		return nil
	}
	return c.register(ctx, installation.Platform)
}

func (c *Cluster) describeInfrastructure(ctx context.Context, installation Installation) error {
	singleton := metav1.ObjectMeta{Name: "cluster"}
	infrastructure := &configv1.Infrastructure{
		ObjectMeta: singleton, Spec: configv1.InfrastructureSpec{PlatformSpec: installation.PlatformSpec},
	}
	if err := c.Spoke.createAll(ctx, infrastructure, &configv1.DNS{ObjectMeta: singleton}); err != nil {
		return err
	}
	infrastructure.Status = configv1.InfrastructureStatus{
		InfrastructureName:     c.InfraID,
		PlatformStatus:         &installation.PlatformStatus,
		ControlPlaneTopology:   configv1.HighlyAvailableTopologyMode,
		InfrastructureTopology: configv1.HighlyAvailableTopologyMode,
	}
	return c.Spoke.Client.Status().Update(ctx, infrastructure)
}

func (c *Cluster) launchMachines(ctx context.Context, installation Installation) error {
	master := &machinev1.Machine{
		ObjectMeta: metav1.ObjectMeta{
			Namespace: MachineNamespace, Name: c.InfraID + "-master-0", Labels: c.machineLabels(masterRole),
		},
		Spec: machineSpec(installation.Master),
	}
	objects, workers := []client.Object{master}, 0
	for _, set := range installation.Workers {
		objects, workers = append(objects, set), workers+int(*set.Spec.Replicas)
	}
	if err := c.Spoke.createAll(ctx, objects...); err != nil {
		return err
	}
	if err := c.Spoke.AwaitWorkers(ctx, workers); err != nil {
		return err
	}
	return Await(ctx, func(ctx context.Context) error {
		if err := c.Spoke.Client.Get(ctx, client.ObjectKeyFromObject(master), master); err != nil || isRunning(master) {
			return err
		}
		return errors.New("the master is not running")
	})
}

func (c *Cluster) register(ctx context.Context, platform hivev1.ClusterPlatform) error {
	kubeconfig, err := os.ReadFile(c.Spoke.OperatorKubeconfig)
	if err := errors.Join(err, c.hub.EnsureNamespace(ctx, c.Name)); err != nil {
		return err
	}
	return c.hub.createAll(ctx,
		secret(c.Name, KubeconfigSecret, map[string]string{"kubeconfig": string(kubeconfig)}),
		&hivev1.ClusterDeployment{
			ObjectMeta: metav1.ObjectMeta{Namespace: c.Name, Name: c.Name},
			Spec: hivev1.ClusterDeploymentSpec{
				Installed: true,
				Platform:  platform,
				ClusterMetadata: &hivev1.ClusterMetadata{
					InfraID: c.InfraID, AdminKubeconfigSecretRef: hivev1.Reference{Name: KubeconfigSecret},
				},
			},
		})
}

// MachineSet returns a set of one worker, not yet created. It has the pool's label unless pool is empty.
func (c *Cluster) MachineSet(name, pool string, providerSpec runtime.Object) *machinev1.MachineSet {
	labels := map[string]string{clusterLabel: c.InfraID}
	if pool != "" {
		labels[poolLabel], labels[managedLabel] = pool, "true"
	}
	selector := map[string]string{clusterLabel: c.InfraID, machineSetLabel: name}
	machineLabels := c.machineLabels(workerRole)
	maps.Copy(machineLabels, selector)
	return &machinev1.MachineSet{
		ObjectMeta: metav1.ObjectMeta{Namespace: MachineNamespace, Name: name, Labels: labels},
		Spec: machinev1.MachineSetSpec{
			Replicas: new(int32(1)),
			Selector: metav1.LabelSelector{MatchLabels: selector},
			Template: machinev1.MachineTemplateSpec{
				ObjectMeta: machinev1.ObjectMeta{Labels: machineLabels},
				Spec:       machineSpec(providerSpec),
			},
		},
	}
}

// PoolOn returns a MachinePool of the cluster, not yet created.
func (c *Cluster) PoolOn(platform hivev1.MachinePoolPlatform, name string, replicas int64) *hivev1.MachinePool {
	return &hivev1.MachinePool{
		ObjectMeta: metav1.ObjectMeta{Namespace: c.Name, Name: c.Name + "-" + name},
		Spec: hivev1.MachinePoolSpec{
			ClusterDeploymentRef: hivev1.Reference{Name: c.Name}, Name: name, Replicas: &replicas, Platform: platform,
		},
	}
}

func (c *Cluster) machineLabels(role string) map[string]string {
	return map[string]string{clusterLabel: c.InfraID, roleLabel: role, typeLabel: role}
}

func machineSpec(providerSpec runtime.Object) machinev1.MachineSpec {
	return machinev1.MachineSpec{
		ProviderSpec: machinev1.ProviderSpec{Value: &runtime.RawExtension{Object: providerSpec}},
	}
}

func secret(namespace, name string, data map[string]string) *corev1.Secret {
	return &corev1.Secret{ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: name}, StringData: data}
}

func (s *Server) createAll(ctx context.Context, objects ...client.Object) error {
	for _, object := range objects {
		if err := s.Client.Create(ctx, object); err != nil {
			return err
		}
	}
	return nil
}
