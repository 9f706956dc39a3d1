package status

import (
	"slices"

	hivev1 "poolkeeper.io/poolkeeper/pkg/apis/hive/v1"
	"poolkeeper.io/poolkeeper/pkg/model"
)

// HandedBack returns a status without the conditions that only poolkeeper keeps.
func HandedBack(status hivev1.MachinePoolStatus) hivev1.MachinePoolStatus {
	ours := []string{
		model.Ready, model.ClusterReachable, model.Progressing, model.UpToDate, model.ScalingFromZero,
		model.RolloutTurn, model.FallbackInUse, model.ObservedGeneration, model.ObservedRevision,
	}
	status.Conditions = slices.DeleteFunc(slices.Clone(status.Conditions),
		func(c hivev1.Condition) bool { return slices.Contains(ours, c.Type) })
	return status
}
