package model

import (
	"cmp"
	"encoding/json"
	"fmt"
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

func (f fields) edits(after fields) []Edit {
	var edits []Edit
	for path, value := range f {
		if after[path] != value {
			edits = append(edits, Edit{Field: path, Before: value, After: after[path]})
		}
	}
	for path, value := range after {
		if f[path] == "" {
			edits = append(edits, Edit{Field: path, After: value})
		}
	}
	slices.SortFunc(edits, func(a, b Edit) int { return strings.Compare(a.Field, b.Field) })
	return edits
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
