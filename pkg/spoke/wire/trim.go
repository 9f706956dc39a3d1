package wire

import (
	"cmp"
	"encoding/json"
	"slices"
	"strings"
	"unique"

	machinev1 "github.com/openshift/api/machine/v1beta1"
	autoscalingv1beta1 "github.com/openshift/cluster-autoscaler-operator/pkg/apis/autoscaling/v1beta1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/utils/ptr"

	"poolkeeper.io/poolkeeper/pkg/annotations"
	readiness "poolkeeper.io/poolkeeper/pkg/apis/readiness/v1alpha1"
	"poolkeeper.io/poolkeeper/pkg/model"
	"poolkeeper.io/poolkeeper/pkg/spoke/mirror"
	"poolkeeper.io/poolkeeper/pkg/util/phrase"
)

// nodeTerminating is set by the termination handler on a spot instance's Node.
const nodeTerminating corev1.NodeConditionType = "Terminating"

// maxWordBytes bounds a phase, a reason or a name that the spoke does not validate.
const maxWordBytes = 100

// Trim keeps what poolkeeper reads of an API object, and takes over its maps. It returns nil for any other kind.
func Trim(object APIObject) model.Object {
	switch o := object.(type) {
	case *machinev1.MachineSet:
		return trimSet(o)
	case *machinev1.Machine:
		return trimMachine(o)
	case *corev1.Node:
		return trimNode(o)
	case *autoscalingv1beta1.MachineAutoscaler:
		return &model.Autoscaler{
			Meta: metaOf(o), Labels: o.Labels, Target: phrase.Clip(o.Spec.ScaleTargetRef.Name, maxNameBytes),
			Min: o.Spec.MinReplicas, Max: o.Spec.MaxReplicas,
		}
	case *machinev1.MachineHealthCheck:
		return &model.HealthCheck{Meta: metaOf(o), Labels: o.Labels, Annotations: o.Annotations, Spec: o.Spec}
	case *clusterAutoscaler:
		return &model.ClusterAutoscaler{Meta: metaOf(o)}
	case *readinessRule:
		return &model.Rule{Meta: metaOf(o), Spec: o.Spec}
	case *clusterAPISet:
		return &model.ClusterAPISet{
			Name: o.Name, Pool: phrase.Clip(o.Labels[model.LabelPool], maxNameBytes),
			ResourceVersion: o.ResourceVersion,
		}
	}
	return nil
}

func metaOf(o metav1.Object) model.Meta {
	return model.Meta{
		Name: o.GetName(), UID: o.GetUID(), ResourceVersion: o.GetResourceVersion(),
		Created: o.GetCreationTimestamp().Time, Deleting: o.GetDeletionTimestamp() != nil,
	}
}

// providerSpecOf copies no text that has just come with another object.
func providerSpecOf(spec machinev1.MachineSpec) model.ProviderSpec {
	raw := ptr.Deref(spec.ProviderSpec.Value, runtime.RawExtension{}).Raw
	return model.ProviderSpec(unique.Make(string(raw)).Value())
}

// underClusterAPI is also true while authority is being handed over, in either direction.
func underClusterAPI(conditions []machinev1.Condition, authorities ...machinev1.MachineAuthority) bool {
	paused := func(c machinev1.Condition) bool { return c.Type == "Paused" && c.Status == corev1.ConditionTrue }
	elsewhere := func(a machinev1.MachineAuthority) bool { return a != "" && a != machinev1.MachineAuthorityMachineAPI }
	return slices.ContainsFunc(conditions, paused) || slices.ContainsFunc(authorities, elsewhere)
}

func trimSet(set *machinev1.MachineSet) *model.MachineSet {
	template := set.Spec.Template
	return &model.MachineSet{
		Meta: metaOf(set), Labels: set.Labels, Annotations: set.Annotations,
		LabelsAndTaints: model.LabelsAndTaints{
			MachineLabels: template.Labels, NodeLabels: template.Spec.Labels, Taints: template.Spec.Taints,
		},
		Replicas: ptr.Deref(set.Spec.Replicas, 1), ReadyReplicas: set.Status.ReadyReplicas,
		ProviderSpec:  providerSpecOf(template.Spec),
		ClusterAPI:    underClusterAPI(set.Status.Conditions, set.Spec.AuthoritativeAPI, set.Status.AuthoritativeAPI),
		OldestFirst:   set.Spec.DeletePolicy == string(machinev1.OldestMachineSetDeletePolicy),
		LooseSelector: looseSelector(set.Spec.Selector),
	}
}

// looseSelector is nil for the usual selector, which names its set, and for an empty one, which selects nothing.
func looseSelector(selector metav1.LabelSelector) *metav1.LabelSelector {
	if _, named := selector.MatchLabels[model.LabelMachineSet]; named ||
		len(selector.MatchLabels)+len(selector.MatchExpressions) == 0 {
		return nil
	}
	return &selector
}

func trimMachine(machine *machinev1.Machine) *model.Machine {
	status := machine.Status
	trimmed := &model.Machine{
		Meta: metaOf(machine), Wishes: model.WishesIn(machine.Annotations),
		LabelsAndTaints: model.LabelsAndTaints{
			MachineLabels: machine.Labels, NodeLabels: machine.Spec.Labels, Taints: machine.Spec.Taints,
		},
		Set:          setOf(machine),
		Node:         phrase.Clip(ptr.Deref(status.NodeRef, corev1.ObjectReference{}).Name, maxNameBytes),
		Phase:        phrase.Clip(ptr.Deref(status.Phase, ""), maxWordBytes),
		ErrorReason:  phrase.Clip(string(ptr.Deref(status.ErrorReason, "")), maxWordBytes),
		ErrorMessage: phrase.Steady(ptr.Deref(status.ErrorMessage, "")),
		ProviderSpec: providerSpecOf(machine.Spec),
		ClusterAPI:   underClusterAPI(status.Conditions, machine.Spec.AuthoritativeAPI, status.AuthoritativeAPI),
		Drain:        drainOf(machine),
	}
	for _, owner := range machine.OwnerReferences {
		if owner.Kind != string(model.KindMachineSet) || !ptr.Deref(owner.Controller, false) {
			trimmed.OtherOwners = append(trimmed.OtherOwners, owner)
		}
	}
	trimmed.Released = model.ReleaseOf(machine.Labels, machine.Annotations[annotations.Released])
	// The first is OpenStack's word, and the second Azure's.
	if state := machine.Annotations[annotations.InstanceState]; state == "ERROR" || state == "Failed" {
		trimmed.InstanceFault = state
	}
	if trimmed.Failed() && status.LastUpdated != nil {
		trimmed.FailedAt = status.LastUpdated.Time
	}
	if _, rest, named := strings.Cut(ptr.Deref(machine.Spec.ProviderID, ""), "/subscriptions/"); named {
		subscription, _, _ := strings.Cut(rest, "/")
		trimmed.Subscription = mirror.Shared(phrase.Clip(subscription, maxWordBytes))
	}
	mark, oldMark := machine.Annotations[annotations.DeleteMachine], machine.Annotations[annotations.OldDeleteMachine]
	trimmed.Marked = mark == FieldManager && oldMark == ""
	trimmed.MarkedByOther = !trimmed.Marked && mark+oldMark != ""
	if trimmed.Node == "" {
		answer := launchError(ptr.Deref(status.ProviderStatus, runtime.RawExtension{}).Raw)
		trimmed.LaunchError = phrase.Steady(answer)
		if ptr.Deref(machine.Spec.ProviderID, "") == "" { // With an instance, an earlier refusal has been overcome.
			trimmed.LaunchFault = model.ClassifyLaunch(cmp.Or(ptr.Deref(status.ErrorMessage, ""), answer))
		}
	}
	return trimmed
}

// setOf prefers a Machine's owner to its label.
func setOf(machine metav1.Object) string {
	set := machine.GetLabels()[model.LabelMachineSet]
	if owner := metav1.GetControllerOfNoCopy(machine); owner != nil && owner.Kind == string(model.KindMachineSet) {
		set = owner.Name
	}
	return phrase.Clip(set, maxNameBytes)
}

func drainOf(machine *machinev1.Machine) *model.Drain {
	if machine.DeletionTimestamp == nil {
		return nil
	}
	drain := &model.Drain{Since: machine.DeletionTimestamp.Time}
	for _, hook := range slices.Concat(machine.Spec.LifecycleHooks.PreDrain, machine.Spec.LifecycleHooks.PreTerminate) {
		drain.Hooks = append(drain.Hooks, phrase.Clip(hook.Name, maxWordBytes))
	}
	for _, c := range machine.Status.Conditions {
		if c.Type == machinev1.MachineDrained && c.Status == corev1.ConditionFalse {
			drain.Message = phrase.Steady(c.Message)
		}
	}
	return drain
}

// launchError finds the cloud's answer to a launch that is being retried, which sets no error field.
func launchError(providerStatus []byte) string {
	var status struct {
		Conditions []struct{ Type, Status, Message string }
	}
	if json.Unmarshal(providerStatus, &status) != nil {
		return ""
	}
	var message string
	for _, c := range status.Conditions {
		if (c.Type == "MachineCreation" || c.Type == "MachineCreated") && c.Status == string(corev1.ConditionFalse) {
			message = cmp.Or(message, c.Message)
		}
	}
	return message
}

func trimNode(node *corev1.Node) *model.Node {
	trimmed := &model.Node{Meta: metaOf(node), LabelsAndTaints: model.LabelsAndTaints{
		NodeLabels: node.Labels, Taints: node.Spec.Taints,
	}, Cordoned: node.Spec.Unschedulable, Wishes: model.WishesIn(node.Annotations)}
	if trimmed.Hostname = node.Labels[corev1.LabelHostname]; trimmed.Hostname != "" {
		delete(trimmed.NodeLabels, corev1.LabelHostname)
	}
	if trimmed.Hostname == node.Name {
		trimmed.Hostname = node.Name // One copy will do.
	}
	_, trimmed.HadMachine = node.Annotations[annotations.Machine]
	for key := range node.Annotations {
		if strings.HasPrefix(key, readiness.TaintPrefix) {
			trimmed.Completions = append(trimmed.Completions, key)
		}
	}
	slices.Sort(trimmed.Completions)
	trimmed.Conditions = slices.Grow(trimmed.Conditions, len(node.Status.Conditions))
	for _, condition := range node.Status.Conditions {
		trimmed.Conditions = append(trimmed.Conditions,
			model.NodeCondition{Type: condition.Type, Status: condition.Status})
		if condition.Type == corev1.NodeReady {
			trimmed.Ready, trimmed.ReadyChanged = condition.Status == corev1.ConditionTrue,
				condition.LastTransitionTime.Time
		}
		if condition.Type == nodeTerminating {
			trimmed.Terminating = condition.Status == corev1.ConditionTrue
		}
	}
	return trimmed
}
