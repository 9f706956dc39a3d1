// Package pin keeps a pool from fighting the spoke's boot image controller over a pinned image.
package pin

import (
	"poolkeeper.io/poolkeeper/pkg/annotations"
	"poolkeeper.io/poolkeeper/pkg/model"
	"poolkeeper.io/poolkeeper/pkg/problem"
)

// maxWrites stays short of the repeats after which the spoke's boot image controller reports itself degraded.
// That controller cannot tell a pin's first write from a later one, so the first counts too.
const maxWrites = 2

// Image is the image that a pool pins, or empty.
type Image string

// Writes is zero unless the set's record is of this pin.
func (i Image) Writes(set *model.MachineSet) int {
	if set == nil {
		return 0
	}
	if stored := annotations.Decode[annotations.PinRecord](
		set.Annotations[annotations.PinnedImageWrites]); stored.Image == string(i) {
		return max(stored.Writes, 0)
	}
	return 0
}

// Exhausted tells whether the image is no longer put back into the set.
func (i Image) Exhausted(set *model.MachineSet) bool { return i.Writes(set) >= maxWrites }

// Count returns the annotation that goes in the same patch as the image.
func (i Image) Count(set *model.MachineSet) map[string]string {
	record := annotations.PinRecord{Image: string(i), Writes: i.Writes(set) + 1}
	return map[string]string{annotations.PinnedImageWrites: annotations.Encode(record)}
}

// Replaced is the problem of an exhausted set. The fields are those by which a pool pins an image.
func (i Image) Replaced(set *model.MachineSet, fields string) *problem.Problem {
	return problem.New(problem.PinnedImageReplaced,
		"The cluster keeps replacing the pinned image %.200s of MachineSet %s, so it is no longer put back.",
		i, set.Name).
		Fix("Exclude the set in spec.managedBootImages of the cluster's MachineConfiguration, " +
			"then remove the set's annotation " +
			annotations.PinnedImageWrites + ". Or remove the pool's " + fields + ".")
}
