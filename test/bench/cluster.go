package main

import (
	"context"
	"fmt"
	"time"

	machinev1 "github.com/openshift/api/machine/v1beta1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/wait"
	"sigs.k8s.io/controller-runtime/pkg/client"

	hivev1 "poolkeeper.io/poolkeeper/pkg/apis/hive/v1"
	"poolkeeper.io/poolkeeper/test/lab"
	"poolkeeper.io/poolkeeper/test/lab/fakeaws"
	"poolkeeper.io/poolkeeper/test/lab/fakespoke"
)

// Each zone has a master, and a set of each pool.
const (
	zonesPerCluster = 3
	poolsPerCluster = 3
	machinesPerSet  = 3
	setsPerCluster  = poolsPerCluster * zonesPerCluster
	nodesPerCluster = zonesPerCluster + setsPerCluster*machinesPerSet
)

// nameLabel lets a stage select one cluster.
const nameLabel = "example.com/name"

func poolNames() [poolsPerCluster]string { return [...]string{"worker", "infra", "batch"} }

// cluster is one that has run for a while: its sets name subnets by filter, and its pools list them by ID.
type cluster struct {
	*lab.AWSCluster

	server *fakespoke.Server
	sets   []string
}

// accessKey is every cluster's, and all are in one region, so that they share one budget for EC2.
const accessKey, region = "KEY-FLEET", fakeaws.Region

func startCluster(l *lab.Lab, number int) (_ *cluster, err error) {
	name := fmt.Sprintf("cluster%04d", number)
	c := &cluster{AWSCluster: &lab.AWSCluster{
		Cluster: l.NewCluster(name, nil), AccessKey: accessKey, VPC: l.AWS.AddVPC(),
		Zones: []string{region + "a", region + "b", region + "c"}, Subnets: map[string]string{},
	}}
	// A history of one heartbeat for each Node shares its bytes with the Nodes themselves.
	if c.server, err = fakespoke.Start(fakespoke.Options{InfraID: c.InfraID, History: nodesPerCluster}); err != nil {
		return nil, err
	}
	nodes := 0
	add := func(machine *machinev1.Machine, zone string) {
		host := host{cluster: c.InfraID, zone: zone, number: nodes}
		c.server.Put(host.running(machine))
		c.server.Put(host.node(machine))
		nodes++
	}
	for i, zone := range c.Zones {
		c.Subnets[zone] = l.AWS.AddSubnet(fakeaws.Subnet{VPC: c.VPC, Zone: zone, Name: c.SubnetName(zone)})
		providerSpec := c.ProviderSpec(zone, lab.ByFilter)
		add(master(fmt.Sprint(c.InfraID, "-master-", i), c.InfraID, providerSpec), zone)
		for _, pool := range poolNames() {
			set := established(c.MachineSet(c.SetName(pool, zone), pool, providerSpec))
			c.server.Put(set)
			c.sets = append(c.sets, set.Name)
			for n := range machinesPerSet {
				add(machineOf(set, n), zone)
			}
		}
	}
	return c, nil
}

func (c *cluster) hubObjects() []client.Object {
	objects := []client.Object{
		&corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: c.Name}},
		secret(c.Name, lab.KubeconfigSecret,
			map[string]string{"kubeconfig": c.server.Kubeconfig(), "raw-kubeconfig": c.server.Kubeconfig()}),
		secret(c.Name, lab.AWSSecret,
			map[string]string{"aws_access_key_id": c.AccessKey, "aws_secret_access_key": "secret-of-" + c.AccessKey}),
		&hivev1.ClusterDeployment{
			ObjectMeta: metav1.ObjectMeta{
				Namespace: c.Name, Name: c.Name, Labels: map[string]string{nameLabel: c.Name},
			},
			Spec: hivev1.ClusterDeploymentSpec{
				Installed: true,
				ClusterMetadata: &hivev1.ClusterMetadata{
					InfraID: c.InfraID, AdminKubeconfigSecretRef: hivev1.Reference{Name: lab.KubeconfigSecret},
				},
				Platform: hivev1.ClusterPlatform{
					AWS: &hivev1.AWSCluster{
						Region: region, CredentialsSecretRef: hivev1.OptionalReference{Name: lab.AWSSecret},
					},
				},
			},
		},
	}
	for _, name := range poolNames() {
		p := c.Pool(name, zonesPerCluster*machinesPerSet)
		p.Spec.Platform.AWS.Subnets = c.SubnetIDs()
		objects = append(objects, p)
	}
	return objects
}

func secret(namespace, name string, data map[string]string) *corev1.Secret {
	return &corev1.Secret{ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: name}, StringData: data}
}

// drift is a set that someone has scaled behind its pool's back.
type drift struct {
	server *fakespoke.Server
	set    string
	at     time.Time
}

func (c *cluster) drift(setIndex int) (drift, error) {
	var set machinev1.MachineSet
	if err := c.server.Get(c.sets[setIndex], &set); err != nil {
		return drift{}, err
	}
	set.Spec.Replicas = new(int32(machinesPerSet + 2))
	d := drift{server: c.server, set: set.Name, at: time.Now()}
	c.server.Put(&set)
	return d, nil
}

// awaitRepair returns how long after the drift the write that undid it reached the spoke.
func (d drift) awaitRepair(ctx context.Context) (time.Duration, error) {
	return d.awaitReplicas(ctx, machinesPerSet)
}

func (d drift) awaitReplicas(ctx context.Context, replicas int32) (time.Duration, error) {
	err := wait.PollUntilContextCancel(ctx, 25*time.Millisecond, true, func(context.Context) (bool, error) {
		var set machinev1.MachineSet
		err := d.server.Get(d.set, &set)
		return err == nil && *set.Spec.Replicas == replicas, err
	})
	if err != nil {
		return 0, fmt.Errorf("MachineSet %s does not get %d replicas: %w", d.set, replicas, err)
	}
	writes := d.server.Requests(func(r fakespoke.Request) bool { return r.Name == d.set })
	return writes[len(writes)-1].At.Sub(d.at), nil
}

// grow adds a Machine to each set of the first pool, and returns how long that takes to reach the spoke.
func (c *cluster) grow(ctx context.Context, hub client.Client) (time.Duration, error) {
	behind := drift{server: c.server, set: c.sets[0], at: time.Now()}
	patch := fmt.Appendf(nil, `{"spec":{"replicas":%d}}`, zonesPerCluster*(machinesPerSet+1))
	if err := hub.Patch(ctx, c.Pool(poolNames()[0], 0), client.RawPatch(types.MergePatchType, patch)); err != nil {
		return 0, err
	}
	return behind.awaitReplicas(ctx, machinesPerSet+1)
}
