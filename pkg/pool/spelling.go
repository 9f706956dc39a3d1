package pool

import (
	"cmp"
	"slices"
	"strings"

	"github.com/agnivade/levenshtein"
)

func poolAnnotations() []string {
	return []string{
		AnnotationAllowNoWorkers, AnnotationAvoidZones, AnnotationDeletionPolicy, AnnotationFallbackTypes,
		AnnotationGrace, AnnotationMaxSurge, AnnotationRolloutOrder, AnnotationRolloutWindow, AnnotationSyncMachines,
	}
}

func clusterAnnotations() []string { return []string{AnnotationAvoidZones, AnnotationTakeOver} }

// unknownKey describes an annotation that is none of those which are known on its object.
func unknownKey(key string, known []string) *Problem {
	switch {
	case slices.Contains(poolAnnotations(), key):
		return Problemf(InvalidPool, "Annotation %s belongs on a MachinePool.", key).Fix("Move it there.")
	case slices.Contains(clusterAnnotations(), key):
		return Problemf(InvalidPool, "Annotation %s belongs on the ClusterDeployment.", key).Fix("Move it there.")
	}
	distance := func(other string) int { return levenshtein.ComputeDistance(strings.ToLower(key), other) }
	nearest := slices.MinFunc(known, func(a, b string) int { return cmp.Compare(distance(a), distance(b)) })
	return Problemf(InvalidPool, "Annotation %s is not one that poolkeeper knows; the nearest is %s.", key, nearest).
		Fix(correctAnnotation)
}
