package gate

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"poolkeeper.io/poolkeeper/pkg/annotations"
	readiness "poolkeeper.io/poolkeeper/pkg/apis/readiness/v1alpha1"
)

// TaintID is what tells one taint from another. The value plays no part.
type TaintID struct {
	Key    string
	Effect corev1.TaintEffect
}

func (id TaintID) String() string { return id.Key + ":" + string(id.Effect) }

func (id TaintID) is(taint corev1.Taint) bool {
	return taint.Key == id.Key && taint.Effect == id.Effect
}

func (id TaintID) isOn(node *corev1.Node) bool { return slices.ContainsFunc(node.Spec.Taints, id.is) }

// record is an ownership annotation. It names the taint, so the taint can be taken back when the rule is no more.
type record struct {
	annotation string
	rule       string
	// taint is zero if the annotation cannot be read.
	taint TaintID
}

func recordsOn(node *corev1.Node) []record {
	var records []record
	for key, value := range node.Annotations {
		if strings.HasPrefix(key, annotations.HeldByPrefix) {
			records = append(records, parseRecord(key, value))
		}
	}
	slices.SortFunc(records, func(a, b record) int { return cmp.Compare(a.annotation, b.annotation) })
	return records
}

func parseRecord(annotation, value string) record {
	stored := annotations.Decode[annotations.GateRecord](value)
	// A kubelet may annotate its Node but not untaint it, so a record must not reach taints that are no gate's.
	if !strings.HasPrefix(stored.Key, readiness.TaintPrefix) {
		return record{annotation: annotation}
	}
	return record{annotation: annotation, rule: stored.Rule, taint: TaintID{Key: stored.Key, Effect: stored.Effect}}
}

func (r *Rule) recordKey() string { return annotations.HeldByPrefix + string(r.UID) }

func (r *Rule) recordValue() string {
	return annotations.Encode(annotations.GateRecord{Rule: r.Name, Key: r.Spec.Taint.Key, Effect: r.Spec.Taint.Effect})
}

// completionValue can use %q for JSON because names are plain ASCII.
func (r *Rule) completionValue() string { return fmt.Sprintf(`{"rule-name":%q}`, r.Name) }

func (r *Rule) completionKey() string { return annotations.CompletedPrefix + string(r.UID) }

// completionsOn lists the forms of the rule's completion annotation that the Node has. Their values play no part.
func (r *Rule) completionsOn(node *corev1.Node) []string {
	return slices.DeleteFunc([]string{r.completionKey(), annotations.CompletedPrefix + r.Name}, func(key string) bool {
		_, found := node.Annotations[key]
		return !found
	})
}

func (r *Rule) isDoneWith(node *corev1.Node) bool {
	return r.Spec.EnforcementMode == readiness.BootstrapOnly && len(r.completionsOn(node)) > 0
}
