package simulation

import (
	"maps"
	"strconv"
	"sync"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	hivev1 "poolkeeper.io/poolkeeper/pkg/apis/hive/v1"
	"poolkeeper.io/poolkeeper/pkg/pass"
	"poolkeeper.io/poolkeeper/pkg/pool"
)

const poolName = "worker"

// cluster is one pool on the hub with its spoke, each as it is and as the controller's caches show it.
type cluster struct {
	h       *history
	name    string
	vSphere bool
	cloud   *cloud
	memory  *pass.Memory

	deployment       *hivev1.ClusterDeployment
	pool, cachedPool *hivev1.MachinePool

	mu                 sync.Mutex // A pass writes side by side.
	spoke, cachedSpoke pool.Snapshot
	version            int
	// unreachable is the whole spoke's fault, and frozen names a set that it refuses to change.
	unreachable bool
	frozen      string

	spokeWrites, hubWrites int
}

func newCluster(h *history, name string, vSphere bool) *cluster {
	c := &cluster{h: h, name: name, vSphere: vSphere, cloud: &cloud{infraID: name}}
	c.spoke = pool.Snapshot{LacksClusterAutoscaler: true}
	c.deployment = &hivev1.ClusterDeployment{
		ObjectMeta: metav1.ObjectMeta{Namespace: name, Name: name},
		Spec:       hivev1.ClusterDeploymentSpec{Installed: true, ClusterMetadata: &hivev1.ClusterMetadata{InfraID: name}},
	}
	c.pool = &hivev1.MachinePool{
		ObjectMeta: metav1.ObjectMeta{Namespace: name, Name: name + "-" + poolName, UID: "uid", Annotations: map[string]string{}},
		Spec:       hivev1.MachinePoolSpec{ClusterDeploymentRef: hivev1.Reference{Name: name}, Name: poolName, Replicas: new(int64(3))},
	}
	c.setUpPlatform()
	c.put(&pool.Machine{
		Meta: pool.Meta{Name: "master-0"}, ProviderSpec: c.providerSpec("a", ""),
		Marks: pool.Marks{MachineLabels: map[string]string{pool.LabelType: pool.RoleMaster}},
	})

	owner, oddNames := poolName, false
	if name == "main" {
		owner, oddNames = pick(h, poolName, poolName, ""), h.chance(20)
	}
	for i, zone := range []string{"a", "b", "c"} {
		setName := c.usualName(zone, i)
		if oddNames && owner != "" {
			setName += "-odd"
		}
		c.addSet(setName, owner, c.providerSpec(zone, pick(h, "", mainSubnet(zone))))
	}
	c.runMachineAPI()
	c.editPool(func(*hivev1.MachinePool) {})
	return c
}

func (c *cluster) nextVersion() string { c.version++; return strconv.Itoa(c.version) }

// put stores an object on the spoke as a new version.
func (c *cluster) put(object pool.Object) pool.Object {
	meta := object.Metadata()
	if meta.ResourceVersion = c.nextVersion(); meta.UID == "" {
		meta.UID, meta.Created = types.UID(meta.ResourceVersion), time.Now()
	}
	object = object.WithMetadata(meta)
	c.spoke = c.spoke.After([]pool.Change{{Verb: pool.Update, After: object}})
	return object
}

func (c *cluster) remove(object pool.Object) {
	c.spoke = c.spoke.After([]pool.Change{{Verb: pool.Delete, Before: object}})
}

func (c *cluster) addSet(name, owner string, spec pool.ProviderSpec) {
	set := &pool.MachineSet{
		Meta: pool.Meta{Name: name}, Labels: map[string]string{}, Replicas: 1, ProviderSpec: spec,
		Marks: pool.Marks{MachineLabels: map[string]string{pool.LabelRole: pool.RoleWorker}},
	}
	if owner != "" {
		set.Labels[pool.LabelPool] = owner
	}
	c.put(set)
}

func (c *cluster) editSet(set *pool.MachineSet, edit func(*pool.MachineSet)) {
	edited := *set
	edited.Labels, edited.NodeLabels = maps.Clone(set.Labels), maps.Clone(set.NodeLabels)
	edit(&edited)
	c.put(&edited)
}

func (c *cluster) editPool(edit func(*hivev1.MachinePool)) {
	c.pool = c.pool.DeepCopy()
	edit(c.pool)
	c.pool.Generation++
	c.pool.ResourceVersion = c.nextVersion()
}

func (c *cluster) catchUp() { c.cachedPool, c.cachedSpoke = c.pool, c.spoke }

func (c *cluster) find(like pool.Object) (pool.Meta, bool) {
	name := like.Metadata().Name
	switch like.Kind() {
	case pool.KindMachineSet:
		return metaIn(c.spoke.Sets, name)
	case pool.KindMachine:
		return metaIn(c.spoke.Machines, name)
	case pool.KindNode:
		return metaIn(c.spoke.Nodes, name)
	case pool.KindAutoscaler:
		return metaIn(c.spoke.Autoscalers, name)
	default:
		return pool.Meta{}, !c.spoke.LacksClusterAutoscaler
	}
}

func metaIn[T pool.Object](objects map[string]T, name string) (pool.Meta, bool) {
	if object, ok := objects[name]; ok {
		return object.Metadata(), true
	}
	return pool.Meta{}, false
}
