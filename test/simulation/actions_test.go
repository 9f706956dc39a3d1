package simulation

import (
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	hivev1 "poolkeeper.io/poolkeeper/pkg/apis/hive/v1"
	"poolkeeper.io/poolkeeper/pkg/model"
	"poolkeeper.io/poolkeeper/test/lab/fakeaws"
)

// act makes one thing happen: a user's edit, drift on the spoke, a change of load, or a fault that starts or ends.
func (h *history) act() {
	c := h.main
	// Most happens to one pool, so that things pile up.
	p := pick(h, c.pools[0], c.pools[0], pick(h, c.pools...))
	autoscaled := list(c.spoke.objects, func(s *model.MachineSet) bool { return c.boundsOf(s) != nil })
	switch roll := h.rand.IntN(100); {
	case len(autoscaled) > 0 && h.chance(15):
		c.changeLoad(pick(h, autoscaled...))
	case p.live != nil && h.chance(8):
		p.edit(func(next *hivev1.MachinePool, _ *shape) { h.steer(next) })
	case p.live != nil && p.live.Annotations[maxSurge] != "" && h.chance(10):
		p.edit(func(_ *hivev1.MachinePool, s *shape) { s.size = pick(h, sizes()...) })
	case roll < 55 && p.live == nil:
		h.notef("pool %s is made again", p.poolName)
		p.create(2, []string{"a", "b"})
	case roll < 55:
		p.edit(h.edit)
	case roll < 60 && p.live != nil:
		p.undo()
	case roll < 63:
		c.editDeployment(func(d *hivev1.ClusterDeployment) { h.avoid(d.Annotations) })
	case roll < 72:
		p.drift()
	case roll < 78:
		h.notef("restart")
		h.restart()
	case roll < 88:
		c.breakMachines()
	case roll < 95:
		c.breakAccess()
	default:
		c.heal()
	}
}

// undo takes an edit back after the controller's cache has got it, and lets a pass act on that cache.
func (p *machinePool) undo() {
	before, s := p.live, p.shapeOf(p.live)
	p.edit(p.h.edit)
	p.deliverPool(len(p.undelivered))
	if p.live == nil {
		return
	}
	p.edit(func(next *hivev1.MachinePool, nextShape *shape) {
		next.Spec, *nextShape = *before.Spec.DeepCopy(), s
		next.Annotations[deletionPolicy] = "Orphan" // A deletion cannot be taken back.
	})
	if p.h.controller.take(p.key) {
		p.h.controller.reconcile(p)
	}
}

func toggle(annotations map[string]string, key, value string) {
	if _, on := annotations[key]; on {
		delete(annotations, key)
	} else {
		annotations[key] = value
	}
}

func (h *history) edit(p *hivev1.MachinePool, s *shape) {
	switch roll := h.rand.IntN(100); {
	case roll < 18:
		p.Spec.Replicas, p.Spec.Autoscaling = new(h.rand.Int64N(9)), nil
	case roll < 32:
		least := h.rand.Int32N(5)
		p.Spec.Replicas, p.Spec.Autoscaling = nil,
			&hivev1.Autoscaling{MinReplicas: least, MaxReplicas: least + h.rand.Int32N(7)}
	case roll < 34:
		p.Spec.Replicas, p.Spec.Autoscaling = nil, nil
	case roll < 58:
		s.zones, s.subnets = h.somePlaces()
	case roll < 67:
		h.avoid(p.Annotations)
	case roll < 79:
		s.size = pick(h, sizes()...)
		if h.chance(85) {
			p.Annotations[override], p.Annotations[maxSurge] = "true", strconv.Itoa(1+h.rand.IntN(3))
		}
	case roll < 83:
		toggle(p.Annotations, pick(h, override, maxSurge), "1")
	case roll < 88:
		toggle(p.Annotations, syncMachines, "true")
	case roll < 96:
		key := pick(h, "x", "y")
		p.Spec.Labels, p.Spec.Taints = map[string]string{key: ""},
			[]corev1.Taint{{Key: key, Effect: corev1.TaintEffectNoSchedule}}
	default:
		p.Annotations[deletionPolicy] = pick(h, "Delete", "Orphan", "orphan")
		p.DeletionTimestamp = new(metav1.Now())
	}
}

func (h *history) someZones() []string {
	zones := realZones()
	h.rand.Shuffle(len(zones), func(i, j int) { zones[i], zones[j] = zones[j], zones[i] })
	return zones[:1+h.rand.IntN(len(zones))]
}

// avoid names a zone or two to keep out of, or takes that back.
func (h *history) avoid(annotations map[string]string) {
	zones := h.someZones()
	toggle(annotations, avoidZones,
		strings.Join(zoneNames(h.main.platform.zoneName, zones[:min(len(zones), pick(h, 1, 1, 2))]), ","))
}

func (h *history) somePlaces() (zones, subnets []string) {
	zones = h.someZones()
	if h.chance(15) {
		zones[0] = typoZone
	}
	if h.main.platform.hasSubnets && h.chance(50) {
		for _, zone := range zones {
			subnets = append(subnets, pick(h, mainSubnet, mainSubnet, mainSubnet, mainSubnet, spareSubnet)(zone))
		}
	}
	if h.chance(25) {
		zones = nil
	}
	return zones, subnets
}

const (
	// foreignLabel is another writer's, and must outlive all that a pool does.
	foreignLabel = "theirs"
	// foreignAutoscaler is no pool's.
	foreignAutoscaler = "foreign"
)

func (p *machinePool) drift() {
	h, zone := p.h, pick(p.h, realZones()...)
	sets := p.spoke.setsOf(p.poolName)
	if name := p.platform.setName(p.name, p.poolName, zone); get[*model.MachineSet](p.spoke.objects, name) == nil &&
		(len(sets) == 0 || h.chance(50)) {
		owner, subnetID := pick(h, "", "other"), pick(h, "", spareSubnet(zone))
		h.notef("drift: %s appears, of pool %q in %q", name, owner, subnetID)
		p.addSet(name, owner, p.platform.providerSpec(p.name, zone, subnetID))
		return
	}
	if len(sets) == 0 {
		return
	}
	set := pick(h, sets...)
	kind := pick(h, "resized", "resized", "deleted", "deleted", "cloned", "disowned", "unlabelled", "labelled",
		"migrated", "partly migrated", "autoscaled")
	h.notef("drift: %s is %s", set.Name, kind)
	switch kind {
	case "resized":
		p.resize(set, h.rand.Int32N(5))
	case "deleted":
		p.noteInterference(set, 0)
		p.remove(set)
	case "cloned":
		clone := *set
		clone.Meta, clone.MachineLabels = model.Meta{Name: set.Name + "-clone"}, maps.Clone(set.MachineLabels)
		clone.MachineLabels[setLabel] = clone.Name
		if get[*model.MachineSet](p.spoke.objects, clone.Name) == nil {
			p.put(&clone)
		}
	case "disowned":
		p.noteInterference(set, 0)
		delete(p.ownLabels, set.UID)
		p.editSet(set, func(s *model.MachineSet) { delete(s.Labels, poolLabel) })
	case "unlabelled":
		p.editSet(set, func(s *model.MachineSet) { delete(s.Labels, subnetLabel) })
	case "labelled":
		p.editSet(set, func(s *model.MachineSet) { s.NodeLabels = map[string]string{foreignLabel: "1"} })
	case "migrated":
		p.editSet(set, func(s *model.MachineSet) { s.ClusterAPI = !s.ClusterAPI })
	case "partly migrated":
		if machines := p.spoke.machinesOf(set); len(machines) > 0 {
			p.editMachine(pick(h, machines...), func(m *model.Machine) { m.ClusterAPI = true })
		}
	case "autoscaled":
		if earlier := get[*model.Autoscaler](p.spoke.objects, foreignAutoscaler); earlier != nil {
			p.remove(earlier)
		}
		p.put(&model.Autoscaler{Meta: model.Meta{Name: foreignAutoscaler}, Target: set.Name, Max: 3})
	}
}

// breakMachines starts a fault that keeps Machines from being ready, or from going.
func (c *cluster) breakMachines() {
	h, zone := c.h, pick(c.h, realZones()...)
	switch roll := h.rand.IntN(100); {
	case roll%2 == 0 && c.spoke.hasRule() && !c.noNetwork:
		c.noNetwork = true
	case roll < 18:
		c.fullZone = zone
	case roll < 28:
		c.refusingZone = zone
	case roll < 38:
		c.downZone = zone
	case roll < 46:
		c.drainsBlock = !c.drainsBlock
	case roll < 58:
		c.scarceSize = pick(h, firstSize, 8, 16)
	case roll < 68:
		c.webhook = true
	case roll < 78:
		c.cordons = true
	default:
		// As in an upgrade: those that were rebooting come back, and others go.
		nodes := slices.Sorted(maps.Keys(c.spoke.objects[model.KindNode]))
		c.rebooting = slices.DeleteFunc(nodes, func(string) bool { return h.chance(70) })
	}
	h.notef("faults: %+v", c.faults)
}

// breakAccess starts a fault between the controller and the spoke or EC2.
func (c *cluster) breakAccess() {
	h, sets := c.h, all[*model.MachineSet](c.spoke.objects)
	c.faultsChanged = time.Now()
	switch roll := h.rand.IntN(100); {
	case roll < 45 && c.platform.hasSubnets:
		c.cloud.setFault(pick(h, fakeaws.Denied, fakeaws.Throttle, fakeaws.Hang))
		h.notef("EC2: fault %d", c.cloud.fault)
	case roll < 60 && c.platform.hasSubnets:
		c.cloud.setTwin(pick(h, realZones()...))
		h.notef("EC2: a twin tag in %s", c.cloud.twin)
	case h.chance(60) && len(sets) > 0:
		c.frozen = pick(h, sets...).Name
		h.notef("%s is frozen", c.frozen)
	case h.chance(40):
		c.editDeployment(func(d *hivev1.ClusterDeployment) { d.Annotations[pause] = "true" })
	default:
		c.unreachable = true
		h.notef("the spoke is unreachable")
	}
}

func (c *cluster) heal() {
	c.h.notef("all faults end")
	c.cloud.setFault(fakeaws.Healthy)
	c.cloud.setTwin("")
	if c.isPaused() {
		c.editDeployment(func(d *hivev1.ClusterDeployment) { delete(d.Annotations, pause) })
	}
	c.faults, c.faultsChanged = faults{}, time.Now()
}
