package gate

import (
	"encoding/json"
	"slices"

	corev1 "k8s.io/api/core/v1"
)

// Action is one kind of thing that a change does. The first three are also the actions of Node events.
type Action string

// The actions.
const (
	AddTaint    Action = "AddTaint"
	RemoveTaint Action = "RemoveTaint"
	// AdoptTaint takes charge of a taint that someone else set.
	AdoptTaint Action = "AdoptTaint"
	// Complete marks a Node as having passed a bootstrap-only rule.
	Complete Action = "Complete"
	// Annotate only keeps the books: it writes or drops a record, or drops a completion.
	Annotate Action = "Annotate"
)

// Step is one thing that a change does, and for which rule. The rule may no longer exist.
type Step struct {
	Action Action
	Rule   string
	Taint  TaintID
}

// Change is all that must be written to one version of a Node. Without steps there is nothing to write.
type Change struct {
	Steps []Step

	node   *corev1.Node
	taints []corev1.Taint
	// annotations holds nil for those to remove.
	annotations map[string]*string
}

// Concerns reports whether any step is on behalf of the rule.
func (c *Change) Concerns(rule string) bool {
	return slices.ContainsFunc(c.Steps, func(step Step) bool { return step.Rule == rule })
}

// MergePatch is the whole change as one JSON merge patch, so that a taint and its annotations never part.
// It replaces the list of taints, and so applies only to the version of the Node that was decided on.
func (c *Change) MergePatch() ([]byte, error) {
	var patch struct {
		Metadata struct {
			ResourceVersion string             `json:"resourceVersion"`
			Annotations     map[string]*string `json:"annotations,omitempty"`
		} `json:"metadata"`
		Spec struct {
			Taints []corev1.Taint `json:"taints"`
		} `json:"spec"`
	}
	patch.Metadata.ResourceVersion = c.node.ResourceVersion
	patch.Metadata.Annotations = c.annotations
	patch.Spec.Taints = c.taints
	return json.Marshal(patch)
}

// KeptBy reports whether the Node, as the API server stored it, has the whole change.
func (c *Change) KeptBy(stored *corev1.Node) bool {
	for key, want := range c.annotations {
		if value, found := stored.Annotations[key]; found != (want != nil) || found && value != *want {
			return false
		}
	}
	return !slices.ContainsFunc(c.Steps, func(step Step) bool {
		return step.Action == AddTaint && !step.Taint.isOn(stored) ||
			step.Action == RemoveTaint && step.Taint.isOn(stored)
	})
}

func (c *Change) annotate(key string, value *string, step Step) {
	if c.annotations == nil {
		c.annotations = map[string]*string{}
	}
	c.annotations[key] = value
	c.Steps = append(c.Steps, step)
}

func (c *Change) addTaint(rule *Rule) {
	c.taints = append(slices.Clip(c.taints), corev1.Taint(rule.Spec.Taint))
	c.Steps = append(c.Steps, Step{AddTaint, rule.Name, rule.Taint()})
}

func (c *Change) removeTaint(taint TaintID, rule string) {
	c.taints = slices.DeleteFunc(slices.Clone(c.taints), taint.is)
	c.Steps = append(c.Steps, Step{RemoveTaint, rule, taint})
}

func (c *Change) writeRecord(rule *Rule, action Action) {
	if key, value := rule.recordKey(), rule.recordValue(); c.node.Annotations[key] != value {
		c.annotate(key, &value, Step{action, rule.Name, rule.Taint()})
	}
}

func (c *Change) dropRecords(records []record) {
	for _, r := range records {
		// Older CRDs let a rule change its taint, and then this change may already have rewritten the record.
		if c.annotations[r.annotation] == nil {
			c.annotate(r.annotation, nil, Step{Annotate, r.rule, r.taint})
		}
	}
}
