package main

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"maps"
	"strings"
	"time"

	machinev1 "github.com/openshift/api/machine/v1beta1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"

	"poolkeeper.io/poolkeeper/pkg/model"
	"poolkeeper.io/poolkeeper/test/lab"
)

// imagesPerNode is the most that a kubelet reports by default.
const imagesPerNode = 50

func lastWeek() metav1.Time { return metav1.NewTime(time.Now().AddDate(0, 0, -7)) }

// established makes a set look as the spoke's controllers leave it.
func established(set *machinev1.MachineSet) *machinev1.MachineSet {
	set.CreationTimestamp, set.Spec.Replicas = lastWeek(), new(int32(machinesPerSet))
	set.Annotations = map[string]string{
		"machine.openshift.io/GPU": "0", "machine.openshift.io/memoryMb": "16384", "machine.openshift.io/vCPU": "4",
		"capacity.cluster-autoscaler.kubernetes.io/labels": "kubernetes.io/arch=amd64",
	}
	set.Status = machinev1.MachineSetStatus{
		Replicas: machinesPerSet, FullyLabeledReplicas: machinesPerSet, ReadyReplicas: machinesPerSet,
		AvailableReplicas: machinesPerSet,
	}
	set.ManagedFields = managedFields(set, 30, "cluster-bootstrap", "machine-controller-manager",
		"machineset-controller")
	return set
}

func machineOf(set *machinev1.MachineSet, n int) *machinev1.Machine {
	return &machinev1.Machine{Spec: set.Spec.Template.Spec, ObjectMeta: metav1.ObjectMeta{
		Name: fmt.Sprintf("%s-%05d",
			set.Name, n), GenerateName: set.Name + "-", Labels: maps.Clone(set.Spec.Template.Labels),
		OwnerReferences: []metav1.OwnerReference{*metav1.NewControllerRef(set, set.GroupVersionKind())},
	}}
}

func master(name, infraID string, providerSpec runtime.Object) *machinev1.Machine {
	return &machinev1.Machine{
		ObjectMeta: metav1.ObjectMeta{Name: name, Labels: map[string]string{
			model.LabelCluster: infraID, model.LabelRole: model.RoleMaster, model.LabelType: model.RoleMaster,
		}},
		Spec: machinev1.MachineSpec{
			ProviderSpec: machinev1.ProviderSpec{Value: &runtime.RawExtension{Object: providerSpec}},
		},
	}
}

// host is an instance, which has a Machine and a Node. Both are given the bulk that they have on OpenShift.
type host struct {
	cluster, zone string
	number        int
}

func nodeName(number int) string {
	return fmt.Sprintf("ip-10-0-0-%d.lab-west.compute.internal", number)
}

func (h host) instanceID() string {
	return fmt.Sprintf("i-0%.8x", sha256.Sum256(fmt.Append(nil, h.cluster, h.number)))
}

func (h host) providerID() string { return "aws:///" + h.zone + "/" + h.instanceID() }

func (h host) addresses() []corev1.NodeAddress {
	return []corev1.NodeAddress{
		{Type: corev1.NodeInternalIP, Address: fmt.Sprint("10.0.0.", h.number)},
		{Type: corev1.NodeInternalDNS, Address: nodeName(h.number)},
		{Type: corev1.NodeHostName, Address: nodeName(h.number)},
	}
}

func (h host) running(machine *machinev1.Machine) *machinev1.Machine {
	machine.CreationTimestamp, machine.Finalizers = lastWeek(), []string{machinev1.MachineFinalizer}
	machine.Annotations = map[string]string{"machine.openshift.io/instance-state": "running"}
	maps.Copy(machine.Labels, map[string]string{
		"machine.openshift.io/instance-type": lab.InstanceType, "machine.openshift.io/region": region,
		"machine.openshift.io/zone": h.zone,
	})
	machine.Spec.ProviderID = new(h.providerID())
	machine.Status = machinev1.MachineStatus{
		Phase: new(machinev1.PhaseRunning), LastUpdated: new(lastWeek()), Addresses: h.addresses(),
		NodeRef: &corev1.ObjectReference{Kind: "Node", Name: nodeName(h.number)},
		ProviderStatus: &runtime.RawExtension{Raw: jsonOf(machinev1.AWSMachineProviderStatus{
			InstanceID: new(h.instanceID()), InstanceState: new("running"),
			Conditions: []metav1.Condition{{
				Type: "MachineCreation", Status: metav1.ConditionTrue, LastTransitionTime: lastWeek(),
				Reason: "MachineCreationSucceeded", Message: "Machine successfully created",
			}},
		})},
	}
	for _, kind := range []machinev1.ConditionType{
		machinev1.MachineDrainable, machinev1.InstanceExistsCondition, machinev1.MachineTerminable,
	} {
		machine.Status.Conditions = append(machine.Status.Conditions,
			machinev1.Condition{Type: kind, Status: corev1.ConditionTrue, LastTransitionTime: lastWeek()})
	}
	machine.ManagedFields = managedFields(machine, 25, "machineset-controller",
		"machine-controller-manager", "nodelink-controller")
	return machine
}

func (h host) node(machine *machinev1.Machine) *corev1.Node {
	name, role := nodeName(h.number), machine.Labels[model.LabelRole]
	rendered := fmt.Sprintf("rendered-%s-%.16x", role, sha256.Sum256([]byte(h.cluster)))
	node := &corev1.Node{
		Spec: corev1.NodeSpec{ProviderID: h.providerID()}, Status: h.nodeStatus(), ObjectMeta: metav1.ObjectMeta{
			Name: name, CreationTimestamp: lastWeek(),
			Labels: map[string]string{
				corev1.LabelHostname: name, "node-role.kubernetes.io/" + role: "", "node.openshift.io/os_id": "rhcos",
				corev1.LabelArchStable: "amd64", "beta.kubernetes.io/arch": "amd64", corev1.LabelOSStable: "linux",
				"beta.kubernetes.io/os":        "linux",
				corev1.LabelInstanceTypeStable: lab.InstanceType, corev1.LabelInstanceType: lab.InstanceType,
				corev1.LabelTopologyRegion: region, corev1.LabelFailureDomainBetaRegion: region,
				corev1.LabelTopologyZone: h.zone, corev1.LabelFailureDomainBetaZone: h.zone,
				"topology.ebs.csi.aws.com/zone": h.zone, "topology.k8s.aws/zone-id": "usw2-az1",
			},
			Annotations: map[string]string{
				"machine.openshift.io/machine":                       model.Namespace + "/" + machine.Name,
				"machineconfiguration.openshift.io/currentConfig":    rendered,
				"machineconfiguration.openshift.io/desiredConfig":    rendered,
				"machineconfiguration.openshift.io/desiredDrain":     "uncordon-" + rendered,
				"machineconfiguration.openshift.io/lastAppliedDrain": "uncordon-" + rendered,
				"machineconfiguration.openshift.io/state":            "Done",
				"csi.volume.kubernetes.io/nodeid": fmt.Sprintf(`{"ebs.csi.aws.com":%q}`,
					h.instanceID()),
				"volumes.kubernetes.io/controller-managed-attach-detach": "true",
			},
		},
	}
	for _, key := range strings.Fields(`host-cidrs l3-gateway-config network-ids node-chassis-id node-encap-ips node-id
		node-gateway-router-lrp-ifaddrs node-masquerade-subnet node-primary-ifaddr node-subnets
		node-transit-switch-port-ifaddr zone-name`) {
		node.Annotations["k8s.ovn.org/"+key] = fmt.Sprintf(
			`{"default":{"ipv4":"10.128.%d.0/23","interface-id":"br-ex_%s"}}`, h.number, name)
	}
	node.ManagedFields = managedFields(node, 25,
		"kubelet", "aws-cloud-controller-manager", "nodelink-controller", "ovnkube", "machine-config-daemon",
		"kube-controller-manager")
	return node
}

func (h host) nodeStatus() corev1.NodeStatus {
	capacity := corev1.ResourceList{
		corev1.ResourceCPU: resource.MustParse("4"), corev1.ResourceMemory: resource.MustParse("16073292Ki"),
		corev1.ResourceEphemeralStorage: resource.MustParse("125238252Ki"),
		corev1.ResourcePods:             resource.MustParse("250"),
		"hugepages-1Gi":                 {}, "hugepages-2Mi": {},
	}
	condition := func(
		kind corev1.NodeConditionType, status corev1.ConditionStatus, reason, message string,
	) corev1.NodeCondition {
		return corev1.NodeCondition{Type: kind, Status: status, Reason: reason, Message: message,
			LastHeartbeatTime: metav1.Now(), LastTransitionTime: lastWeek()}
	}
	status := corev1.NodeStatus{
		Capacity: capacity, Allocatable: capacity, Addresses: h.addresses(),
		Conditions: []corev1.NodeCondition{
			condition(corev1.NodeMemoryPressure, corev1.ConditionFalse, "KubeletHasSufficientMemory",
				"kubelet has sufficient memory available"),
			condition(corev1.NodeDiskPressure, corev1.ConditionFalse, "KubeletHasNoDiskPressure",
				"kubelet has no disk pressure"),
			condition(corev1.NodePIDPressure, corev1.ConditionFalse, "KubeletHasSufficientPID",
				"kubelet has sufficient PID available"),
			condition(corev1.NodeReady, corev1.ConditionTrue, "KubeletReady", "kubelet is posting ready status"),
		},
		NodeInfo: corev1.NodeSystemInfo{
			MachineID: h.instanceID(), SystemUUID: h.instanceID(), BootID: h.instanceID(), Architecture: "amd64",
			OperatingSystem: "linux",
			KernelVersion:   "5.14.0-570.el9_6.x86_64", OSImage: "Red Hat Enterprise Linux CoreOS 9.6 (Plow)",
			ContainerRuntimeVersion: "cri-o://1.33.4", KubeletVersion: "v1.33.4",
		},
	}
	for i := range imagesPerNode {
		const repository = "registry.example.com/openshift-release-dev/ocp-v4.0-art-dev"
		status.Images = append(status.Images, corev1.ContainerImage{SizeBytes: int64(400+i) << 20, Names: []string{
			fmt.Sprintf("%s@sha256:%x", repository, sha256.Sum256([]byte{byte(i)})), repository + ":<none>",
		}})
	}
	return status
}

// managedFields gives the first manager the object's labels and annotations, and each manager some other fields.
func managedFields(object metav1.Object, fieldsEach int, managers ...string) []metav1.ManagedFieldsEntry {
	fields := map[string]struct{}{}
	for i := range fieldsEach {
		fields[fmt.Sprint("f:field", i)] = struct{}{}
	}
	common := metav1.NewFieldsV1(string(jsonOf(fields)))
	for _, keys := range []map[string]string{object.GetLabels(), object.GetAnnotations()} {
		for key := range keys {
			fields["f:"+key] = struct{}{}
		}
	}
	entries := make([]metav1.ManagedFieldsEntry, len(managers))
	for i, manager := range managers {
		entries[i] = metav1.ManagedFieldsEntry{
			Manager: manager, Operation: metav1.ManagedFieldsOperationUpdate, APIVersion: "v1", Time: new(lastWeek()),
			FieldsType: "FieldsV1", FieldsV1: common,
		}
	}
	entries[0].FieldsV1 = metav1.NewFieldsV1(string(jsonOf(fields)))
	return entries
}

func jsonOf(value any) []byte {
	text, _ := json.Marshal(value) // API types and maps with string keys always encode.
	return text
}
