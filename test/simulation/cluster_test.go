package simulation

import (
	"maps"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	hivev1 "poolkeeper.io/poolkeeper/pkg/apis/hive/v1"
	"poolkeeper.io/poolkeeper/pkg/model"
)

// The checks spell names out, so that a slip in the product's spelling fails them.
const (
	poolLabel   = "hive.openshift.io/machine-pool"
	subnetLabel = "hive.openshift.io/subnet-id"
	setLabel    = "machine.openshift.io/cluster-api-machineset"
	roleLabel   = "machine.openshift.io/cluster-api-machine-role"
	typeLabel   = "machine.openshift.io/cluster-api-machine-type"

	override       = "hive.openshift.io/override-machinepool-platform"
	pause          = "hive.openshift.io/reconcile-pause"
	avoidZones     = "poolkeeper.io/avoid-zones"
	maxSurge       = "poolkeeper.io/max-surge"
	surgeNote      = "poolkeeper.io/surge"
	rolloutNote    = "poolkeeper.io/rollout"
	syncMachines   = "poolkeeper.io/sync-machines"
	deletionPolicy = "poolkeeper.io/deletion-policy"
)

// cluster is a ClusterDeployment with its pools, its spoke and its cloud.
type cluster struct {
	h        *history
	name     string
	platform platform
	cloud    *cloud
	specs    map[model.ProviderSpec]instance

	deployment, cachedDeployment *hivev1.ClusterDeployment
	pools                        []*machinePool
	hubVersion                   int

	mu    sync.Mutex // A pass writes side by side.
	spoke struct {
		objects
		version, launched int
	}
	link       link
	autoscaler autoscaler
	faults
	// faultsChanged is when a fault last began or ended.
	faultsChanged time.Time
	// markedByHand names a Machine that a person has marked to go, and has to see to.
	markedByHand string
	// writes counts those of the controller, to the hub and the spoke.
	writes int
}

// faults is what ails a spoke.
type faults struct {
	unreachable bool
	// frozen names a set that the spoke refuses to change.
	frozen string
	// In fullZone launches are retried for ever, in refusingZone they fail, and in downZone no Node is Ready.
	fullZone, refusingZone, downZone string
	// rebooting names Nodes that are not Ready for now.
	rebooting []string
	// drainsBlock keeps Machines that have a Node from going.
	drainsBlock bool
	// scarceSize is one that no zone has capacity for.
	scarceSize int
	// noSpot is true while no zone has spot capacity.
	noSpot bool
	// webhook gives each new Machine the first size, and cordons keeps each new Node cordoned.
	webhook, cordons bool
	// With slowBoot no Machine gets its Node, with noLaunches no set makes one, and while asleep nothing happens.
	slowBoot, noLaunches, asleep bool
	// overQuota fails the launches of the scarce size, and healthCheck deletes Machines that do not join.
	overQuota, healthCheck bool
	// dropped names the annotations that a webhook takes out of the controller's writes.
	dropped []string
	// noNetwork keeps each new Node from meeting the spoke's rule.
	noNetwork bool
}

func newCluster(h *history, name string, on platform) *cluster {
	c := &cluster{h: h, name: name, platform: on, cloud: newCloud(name),
		specs: map[model.ProviderSpec]instance{}, link: newLink()}
	c.spoke.objects = newObjects()
	c.deployment = &hivev1.ClusterDeployment{
		ObjectMeta: metav1.ObjectMeta{
			Namespace: name, Name: name, UID: types.UID(name), ResourceVersion: "0", Annotations: map[string]string{},
		},
		Spec: hivev1.ClusterDeploymentSpec{
			Installed: true, ClusterMetadata: &hivev1.ClusterMetadata{InfraID: name}, Platform: on.cluster(),
		},
	}
	return c
}

// install leaves a master and three workers, in sets with the owner's label if there is one.
func (c *cluster) install(owner string, oddNames bool) {
	master := c.platform.providerSpec(c.name, "a", "")
	if c.platform.master != nil {
		master = model.ProviderSpec(c.platform.master(c.name, c.platform.zoneName("a")))
	}
	c.put(&model.Machine{
		Meta: model.Meta{Name: "master-0"}, ProviderSpec: master,
		LabelsAndTaints: model.LabelsAndTaints{
			MachineLabels: map[string]string{typeLabel: "master", roleLabel: "master"},
		},
	})
	for _, zone := range []string{"a", "b", "c"} {
		name := c.platform.setName(c.name, workerPool, zone)
		if oddNames && owner != "" {
			name += "-odd"
		}
		c.addSet(name, owner, c.platform.providerSpec(c.name, zone, pick(c.h, "", mainSubnet(zone))))
	}
	c.tick()
	c.tick()
}

func (c *cluster) addSet(name, owner string, spec model.ProviderSpec) {
	set := &model.MachineSet{
		Meta: model.Meta{Name: name}, Labels: map[string]string{}, Replicas: 1, ProviderSpec: spec,
		OldestFirst: c.h.seed%5 < 3,
		LabelsAndTaints: model.LabelsAndTaints{
			MachineLabels: map[string]string{roleLabel: "worker", typeLabel: "worker", setLabel: name},
		},
	}
	if owner != "" {
		set.Labels[poolLabel] = owner
	}
	c.put(set)
}

// put stores an object on the spoke as a new version.
func (c *cluster) put(object model.Object) model.Object {
	c.spoke.version++
	meta := object.Metadata()
	meta.ResourceVersion = strconv.Itoa(c.spoke.version)
	if meta.UID == "" {
		meta.UID, meta.Created = types.UID(meta.ResourceVersion), inSeconds(time.Now()).Time
	}
	object = object.WithMetadata(meta)
	c.spoke.objects[object.Kind()][meta.Name] = object
	c.link.send(event{object: object})
	return object
}

// remove takes an object away, and with a set begins to delete its Machines.
func (c *cluster) remove(object model.Object) {
	c.spoke.version++
	meta := object.Metadata()
	meta.ResourceVersion = strconv.Itoa(c.spoke.version)
	delete(c.spoke.objects[object.Kind()], meta.Name)
	c.link.send(event{object: object.WithMetadata(meta), gone: true})
	if object.Kind() == model.KindMachineSet {
		for _, machine := range list(c.spoke.objects,
			func(m *model.Machine) bool { return m.Set == meta.Name && !m.Deleting }) {
			c.deleteMachine(machine)
		}
	}
}

func (c *cluster) editSet(set *model.MachineSet, edit func(*model.MachineSet)) {
	edited := *set
	edited.Labels, edited.NodeLabels = maps.Clone(set.Labels), maps.Clone(set.NodeLabels)
	edit(&edited)
	c.put(&edited)
}

func (c *cluster) editMachine(machine *model.Machine, edit func(*model.Machine)) {
	edited := *machine
	edit(&edited)
	c.put(&edited)
}

func (c *cluster) isPaused() bool { return c.deployment.Annotations[pause] != "" }

// isOutOfReach tells whether the controller cannot, or must not, touch the spoke.
func (c *cluster) isOutOfReach() bool { return c.unreachable || c.isPaused() }

// mayBeBackingOff tells whether the controller may be right to have left something undone so far.
func (c *cluster) mayBeBackingOff() bool {
	return time.Since(c.faultsChanged) < pastBackOff || slices.ContainsFunc(c.pools, func(p *machinePool) bool {
		return p.live != nil && strings.HasSuffix(p.condition("Synced").Reason, "SyncFailed")
	})
}

// objects is a spoke at one moment, by kind and name. An object in it is never edited.
type objects map[model.Kind]map[string]model.Object

func kinds() []model.Kind {
	return []model.Kind{
		model.KindMachineSet, model.KindMachine, model.KindNode, model.KindAutoscaler, model.KindClusterAutoscaler,
		model.KindRule,
	}
}

func newObjects() objects {
	o := objects{}
	for _, kind := range kinds() {
		o[kind] = map[string]model.Object{}
	}
	return o
}

// get returns nil if there is no such object.
func get[T model.Object](o objects, name string) (object T) {
	object, _ = o[object.Kind()][name].(T)
	return object
}

// list returns the objects that fit, in name order.
func list[T model.Object](o objects, fits func(T) bool) []T {
	var zero T
	var names []string
	byName := o[zero.Kind()]
	for name, object := range byName {
		if fits(object.(T)) {
			names = append(names, name)
		}
	}
	slices.Sort(names)
	found := make([]T, len(names))
	for i, name := range names {
		found[i] = byName[name].(T)
	}
	return found
}

func all[T model.Object](o objects) []T { return list(o, func(T) bool { return true }) }

func (o objects) setsOf(poolName string) []*model.MachineSet {
	return list(o, func(s *model.MachineSet) bool { return s.Labels[poolLabel] == poolName && !s.Deleting })
}

// machinesOf returns what a set counts: the Machines that its selector finds and that are not being deleted.
func (o objects) machinesOf(set *model.MachineSet) []*model.Machine {
	return list(o, func(m *model.Machine) bool {
		return (m.Set == set.Name || m.Set == "") && !m.Deleting && m.MachineLabels[setLabel] == set.Name
	})
}

func (o objects) ready(m *model.Machine) bool {
	node := get[*model.Node](o, m.Node)
	return node != nil && node.Ready && m.Phase != "Failed"
}

func surgeOf(set *model.MachineSet) int32 {
	surge, _ := strconv.Atoi(set.Annotations[surgeNote])
	if int32(surge) > set.Replicas/2 { // No rollout more than doubles a set.
		return 0
	}
	return int32(surge)
}

// sizeOf is a set's replicas without those of a rollout.
func sizeOf(set *model.MachineSet) int32 { return set.Replicas - surgeOf(set) }
