package plan

import "poolkeeper.io/poolkeeper/pkg/model"

// Marked returns the labels and taints that a set's template gets from the pool. Hive's controller merges them alike.
func Marked(scene model.Scene, set *model.MachineSet) model.LabelsAndTaints {
	return newPlanner(scene).marked(set.LabelsAndTaints)
}
