package poolfile

import (
	"reflect"
	"slices"

	"github.com/tidwall/gjson"
	corev1 "k8s.io/api/core/v1"
)

// differsIn tells whether any of the parts that a file can give a pool differs. The parts stay unstructured,
// since the hub's CRD may have fields that poolkeeper's types lack.
func differsIn(a, b []byte, same func(a, b any) bool) bool {
	part := func(pool []byte, path string) any {
		value := gjson.GetBytes(pool, path).Value()
		if fields, isMap := value.(map[string]any); isMap {
			delete(fields, corev1.LastAppliedConfigAnnotation)
		} else if value == nil {
			return map[string]any{}
		}
		return value
	}
	return slices.ContainsFunc([]string{"spec", "metadata.labels", "metadata.annotations"},
		func(path string) bool { return !same(part(a, path), part(b, path)) })
}

func asksForTheSame(before, after []byte) bool { return !differsIn(before, after, reflect.DeepEqual) }

// addsNothing is true only if a merge would leave the stored pool as it is: that has all that the file says,
// and the file all that the last apply said.
func addsNothing(file, stored []byte) bool {
	last := annotation(stored, corev1.LastAppliedConfigAnnotation)
	return (last == "" || gjson.Valid(last)) && gjson.GetBytes(file, "spec").IsObject() &&
		!differsIn(file, stored, isWithin) && !differsIn([]byte(last), file, isWithin)
}

func isWithin(part, whole any) bool {
	fields, isMap := part.(map[string]any)
	others, otherIsMap := whole.(map[string]any)
	if !isMap || !otherIsMap {
		return reflect.DeepEqual(part, whole)
	}
	for name, value := range fields {
		if !isWithin(value, others[name]) {
			return false
		}
	}
	return true
}
