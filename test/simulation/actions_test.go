package simulation

import (
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	hivev1 "poolkeeper.io/poolkeeper/pkg/apis/hive/v1"
	"poolkeeper.io/poolkeeper/pkg/pool"
)

// act makes one thing happen: a user's edit, drift on the spoke, or a fault that starts or ends.
func (h *history) act() {
	switch c, roll := h.main, h.rand.IntN(100); {
	case roll < 50:
		c.editPool(h.edit)
		spec := c.pool.Spec
		h.notef("pool: zones %v, subnets %v, labels %v, %v, deleting %t", spec.Platform.Zones(), spec.Platform.Subnets(),
			spec.Labels, c.pool.Annotations, c.pool.DeletionTimestamp != nil)
	case roll < 70:
		h.drift()
	default:
		h.fault()
	}
}

func (h *history) edit(p *hivev1.MachinePool) {
	toggle := func(key, value string) {
		if _, on := p.Annotations[key]; on {
			delete(p.Annotations, key)
		} else {
			p.Annotations[key] = value
		}
	}
	switch roll := h.rand.IntN(100); {
	case roll < 22:
		p.Spec.Replicas, p.Spec.Autoscaling = new(h.rand.Int64N(9)), nil
		h.notef("replicas %d", *p.Spec.Replicas)
	case roll < 30:
		least := h.rand.Int32N(5)
		p.Spec.Replicas, p.Spec.Autoscaling = nil, &hivev1.Autoscaling{MinReplicas: least, MaxReplicas: least + h.rand.Int32N(5)}
		h.notef("autoscaling %v", *p.Spec.Autoscaling)
	case roll < 32:
		p.Spec.Replicas, p.Spec.Autoscaling = nil, nil
		h.notef("no size")
	case roll < 58:
		h.editPlaces(p)
	case roll < 76:
		size := pick(h, firstSize, 8, 16, brokenSize)
		setSize(p, size)
		p.Annotations[pool.AnnotationOverride], p.Annotations[pool.AnnotationMaxSurge] = "true", strconv.Itoa(1+h.rand.IntN(3))
		h.notef("size %d", size)
	case roll < 82:
		toggle(pick(h, pool.AnnotationOverride, pool.AnnotationMaxSurge), "1")
	case roll < 88:
		toggle(pool.AnnotationSyncMachines, "true")
	case roll < 96:
		key := pick(h, "x", "y")
		p.Spec.Labels, p.Spec.Taints = map[string]string{key: ""}, []corev1.Taint{{Key: key, Effect: corev1.TaintEffectNoSchedule}}
	case len(p.Finalizers) > 0:
		p.Annotations[pool.AnnotationDeletionPolicy] = pick(h, "Delete", "Orphan", "orphan")
		p.DeletionTimestamp = new(metav1.Now())
	}
}

func (h *history) editPlaces(p *hivev1.MachinePool) {
	zones := strings.Split(realZones, "")
	h.rand.Shuffle(len(zones), func(i, j int) { zones[i], zones[j] = zones[j], zones[i] })
	if zones = zones[:1+h.rand.IntN(len(zones))]; h.chance(15) {
		zones[0] = typoZone
	}
	var subnets []string
	for _, zone := range zones {
		subnets = append(subnets, pick(h, mainSubnet, mainSubnet, mainSubnet, mainSubnet, spareSubnet)(zone))
	}
	if h.chance(50) {
		subnets = nil
	}
	if h.chance(30) {
		zones = nil
	}
	setPlaces(p, zones, subnets)
}

// foreignLabel is another writer's, and must outlive all that the pool does.
const foreignLabel = "theirs"

func (h *history) drift() {
	c := h.main
	zone := pick(h, strings.Split(realZones, "")...)
	if name := c.usualName(zone, strings.Index(realZones, zone)); len(c.spoke.Sets) == 0 || (c.spoke.Sets[name] == nil && h.chance(50)) {
		owner, subnetID := pick(h, "", "other"), pick(h, "", spareSubnet(zone))
		h.notef("drift: %s appears, of pool %q in %q", name, owner, subnetID)
		c.addSet(name, owner, c.providerSpec(zone, subnetID))
		return
	}
	set := pick(h, all(c.spoke.Sets)...)
	kind := pick(h, "resized", "resized", "deleted", "deleted", "cloned", "unlabelled", "marked", "migrated", "autoscaled")
	h.notef("drift: %s is %s", set.Name, kind)
	switch kind {
	case "resized":
		c.editSet(set, func(s *pool.MachineSet) { s.Replicas = h.rand.Int32N(5) })
	case "deleted":
		c.remove(set)
	case "cloned":
		clone := *set
		clone.Meta = pool.Meta{Name: set.Name + "-clone"}
		c.put(&clone)
	case "unlabelled":
		c.editSet(set, func(s *pool.MachineSet) { delete(s.Labels, pick(h, pool.LabelPool, pool.LabelSubnet)) })
	case "marked":
		c.editSet(set, func(s *pool.MachineSet) { s.NodeLabels = map[string]string{foreignLabel: "1"} })
	case "migrated":
		c.editSet(set, func(s *pool.MachineSet) { s.ClusterAPI = !s.ClusterAPI })
	case "autoscaled":
		c.put(&pool.Autoscaler{Meta: pool.Meta{Name: "foreign"}, Target: set.Name, Max: 3})
	}
}

func (h *history) fault() {
	c := h.main
	switch roll := h.rand.IntN(100); {
	case roll < 25:
		c.cloud.change(func() { c.cloud.fault = pick(h, "UnauthorizedOperation", "RequestLimitExceeded", "hang") })
		h.notef("EC2: %s", c.cloud.fault)
	case roll < 33:
		c.cloud.change(func() { c.cloud.twin = pick(h, strings.Split(realZones, "")...) })
		h.notef("EC2: a twin tag in %s", c.cloud.twin)
	case roll < 39:
		c.unreachable = true
		h.notef("the spoke is unreachable")
	case roll < 47 && len(c.spoke.Sets) > 0:
		c.frozen = pick(h, all(c.spoke.Sets)...).Name
		h.notef("%s is frozen", c.frozen)
	case roll < 70:
		h.notef("restart")
		h.restart()
	default:
		h.heal()
	}
}

func (h *history) heal() {
	c := h.main
	h.notef("all faults end")
	c.cloud.change(func() { c.cloud.fault, c.cloud.twin = "", "" })
	c.unreachable, c.frozen = false, ""
}
