package annotations

import (
	"cmp"
	"slices"
	"strings"

	"github.com/agnivade/levenshtein"

	"poolkeeper.io/poolkeeper/pkg/problem"
)

func poolAnnotations() []string {
	return []string{
		AllowNoWorkers, AvoidZones, DeletionPolicy, FallbackTypes,
		Grace, MaxSurge, RolloutOrder, RolloutWindow, SyncMachines,
	}
}

func clusterAnnotations() []string { return []string{AvoidZones, TakeOver} }

// unknownKey describes an annotation that is none of those which are known on its object.
func unknownKey(key string, known []string) *problem.Problem {
	switch {
	case slices.Contains(poolAnnotations(), key):
		return problem.New(problem.InvalidPool, "Annotation %s belongs on a MachinePool.", key).Fix("Move it there.")
	case slices.Contains(clusterAnnotations(), key):
		return problem.New(problem.InvalidPool, "Annotation %s belongs on the ClusterDeployment.", key).
			Fix("Move it there.")
	}
	distance := func(other string) int { return levenshtein.ComputeDistance(strings.ToLower(key), other) }
	nearest := slices.MinFunc(known, func(a, b string) int { return cmp.Compare(distance(a), distance(b)) })
	return problem.New(problem.InvalidPool, "Annotation %s is not one that poolkeeper knows; the nearest is %s.",
		key, nearest).
		Fix(correctAnnotation)
}
