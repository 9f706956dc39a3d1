package model

import (
	"cmp"
	"encoding/json"
	"fmt"
	"iter"
	"slices"
	"strconv"
	"strings"

	"poolkeeper.io/poolkeeper/pkg/annotations"
)

// Edit is one value before and after a Change. A value that is absent is empty; an empty one is a pair of quotes.
type Edit struct {
	Field, Before, After string
}

func (e Edit) String() string {
	return fmt.Sprintf("%s %s -> %s", e.Field, cmp.Or(e.Before, "none"), cmp.Or(e.After, "none"))
}

// fields is an object flattened to its values, by path.
type fields map[string]string

func (f fields) add(path, value string) { f[path] = cmp.Or(value, `""`) }

func (f fields) addMap(name string, values map[string]string) {
	for key, value := range values {
		f.add(name+"["+key+"]", value)
	}
}

// addJSON takes text that is no JSON as one value.
func (f fields) addJSON(path, text string) {
	decoder := json.NewDecoder(strings.NewReader(text))
	decoder.UseNumber()
	var value any
	if decoder.Decode(&value) == nil {
		f.addValue(path, value)
	} else if text != "" {
		f.add(path, text)
	}
}

func (f fields) addValue(path string, value any) {
	switch v := value.(type) {
	case map[string]any:
		// The spoke's defaulting adds empty objects. Only that for spot instances asks for anything.
		if len(v) == 0 && (strings.HasSuffix(path, ".spotMarketOptions") || strings.HasSuffix(path, ".spotVMOptions")) {
			f.add(path, "{}")
		}
		for key, item := range v {
			f.addValue(path+"."+key, item)
		}
	case []any:
		for i, item := range v {
			f.addValue(path+"["+strconv.Itoa(i)+"]", item)
		}
	case string:
		f.add(path, v)
	case json.Number:
		f.add(path, v.String())
	case bool:
		f.add(path, strconv.FormatBool(v))
	}
}

func (f fields) edits(after fields) []Edit { return sorted(appendEdits(nil, "", f, after)) }

// appendEdits compares the entries of two maps. Without a name, their keys are whole paths.
func appendEdits(edits []Edit, name string, before, after map[string]string) []Edit {
	for key := range differingKeys(before, after) {
		edit := Edit{Field: key, Before: shown(before, key), After: shown(after, key)}
		if name != "" {
			edit.Field = name + "[" + key + "]"
		}
		if edit.Before != edit.After {
			edits = append(edits, edit)
		}
	}
	return edits
}

func shown(values map[string]string, key string) string {
	if value, present := values[key]; present {
		return cmp.Or(value, `""`)
	}
	return ""
}

func sorted(edits []Edit) []Edit {
	slices.SortFunc(edits, func(a, b Edit) int { return strings.Compare(a.Field, b.Field) })
	return edits
}

// MapPatch is the merge patch between two maps. It has null for a key that goes.
func MapPatch(before, after map[string]string) map[string]*string {
	patch := map[string]*string{}
	for key := range differingKeys(before, after) {
		patch[key] = nil
		if value, stays := after[key]; stays {
			patch[key] = &value
		}
	}
	return patch
}

// differingKeys are those that only one of two maps has, or that have two values.
func differingKeys(a, b map[string]string) iter.Seq[string] {
	return func(yield func(string) bool) {
		for key, value := range a {
			if other, present := b[key]; (!present || other != value) && !yield(key) {
				return
			}
		}
		for key := range b {
			if _, present := a[key]; !present && !yield(key) {
				return
			}
		}
	}
}

func (m LabelsAndTaints) fields() fields {
	f := fields{}
	f.addMap("machineLabels", m.MachineLabels)
	f.addMap("nodeLabels", m.NodeLabels)
	for _, taint := range m.Taints {
		f.add("taints["+taint.Key+":"+string(taint.Effect)+"]", taint.Value)
	}
	return f
}

func (s *MachineSet) fields() fields {
	f := s.LabelsAndTaints.fields()
	f.addMap("labels", s.Labels)
	f.addMap("annotations", s.Annotations)
	f.add("replicas", strconv.Itoa(int(s.Replicas)))
	return f
}

// edits gives what comparing the fields would. It flattens nothing, since every pass compares each set.
func (s *MachineSet) edits(after *MachineSet) (edits []Edit) {
	edits = appendEdits(edits, "labels", s.Labels, after.Labels)
	edits = appendEdits(edits, "annotations", s.Annotations, after.Annotations)
	edits = appendEdits(edits, "machineLabels", s.MachineLabels, after.MachineLabels)
	edits = appendEdits(edits, "nodeLabels", s.NodeLabels, after.NodeLabels)
	if !slices.Equal(s.Taints, after.Taints) {
		edits = appendEdits(edits, "",
			LabelsAndTaints{Taints: s.Taints}.fields(), LabelsAndTaints{Taints: after.Taints}.fields())
	}
	if s.Replicas != after.Replicas {
		edits = append(edits,
			Edit{Field: "replicas", Before: strconv.Itoa(int(s.Replicas)), After: strconv.Itoa(int(after.Replicas))})
	}
	return sorted(edits)
}

func (m *Machine) fields() fields {
	f := m.LabelsAndTaints.fields()
	f.add("deleteFirst", strconv.FormatBool(m.Marked || m.MarkedByOther))
	if m.Released != nil {
		f.add("releasedFrom", m.Released.Set)
	}
	return f
}

func (a *Autoscaler) fields() fields {
	f := fields{}
	f.addMap("labels", a.Labels)
	f.add("target", a.Target)
	f.add("minReplicas", strconv.Itoa(int(a.Min)))
	f.add("maxReplicas", strconv.Itoa(int(a.Max)))
	return f
}

func (*ClusterAutoscaler) fields() fields { return nil }

// isRecord tells whether the edit is to state that poolkeeper keeps for itself, and that would only clutter a sentence.
func (e Edit) isRecord() bool {
	return strings.Contains(e.Field, "["+annotations.LabelPrefix) || slices.ContainsFunc([]string{
		annotations.Rebalance, annotations.Rollout, annotations.Fallback, annotations.ScaleDownWas,
		annotations.Stated, annotations.Revision,
		annotations.Retried, annotations.Stray,
	}, func(key string) bool { return e.Field == "annotations["+key+"]" })
}
