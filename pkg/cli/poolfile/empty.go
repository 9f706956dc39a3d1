package poolfile

import (
	"maps"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
)

// emptyValues reports the keys without a value that change what a pool means. YAML reads them as null,
// and the hub drops them without a word. An empty list or map means the same either way, and passes.
func emptyValues(content map[string]any, origin Origin) (faults []error) {
	lookUp := func(path string) (value any, found bool) {
		// A wrong type is validate's.
		value, found, _ = unstructured.NestedFieldNoCopy(content, strings.Split(path, ".")...)
		return value, found
	}
	for _, field := range []struct{ path, replacedBy, remedy string }{
		// Beside the other kind of size, null is how kubectl is told to remove this one.
		{"spec.replicas", "spec.autoscaling", "give a number"},
		{"spec.autoscaling", "spec.replicas", "give minReplicas and maxReplicas"},
		{"spec.autoscaling.minReplicas", "", "give a number"},
		{"spec.autoscaling.maxReplicas", "", "give a number"},
		{"spec.platform.aws.spotMarketOptions", "", "write {} for spot instances, or remove the line"},
	} {
		other, _ := lookUp(field.replacedBy)
		if value, found := lookUp(field.path); found && value == nil && other == nil {
			faults = append(faults, origin.errorf(field.path, "is empty: %s", field.remedy))
		}
	}
	for _, path := range []string{"spec.labels", "spec.machineLabels", "spec.platform.aws.userTags"} {
		value, _ := lookUp(path)
		entries, _ := value.(map[string]any)
		for _, key := range slices.Sorted(maps.Keys(entries)) {
			if entries[key] == nil {
				faults = append(faults, origin.errorf(path+"."+key, `is empty: give a value or "", or remove the line`))
			}
		}
	}
	return faults
}
