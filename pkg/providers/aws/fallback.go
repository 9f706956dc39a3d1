package aws

import (
	"strings"

	"poolkeeper.io/poolkeeper/pkg/annotations"
	"poolkeeper.io/poolkeeper/pkg/model"
	"poolkeeper.io/poolkeeper/pkg/problem"
	"poolkeeper.io/poolkeeper/pkg/util/phrase"
)

// Fallback types are judged by their names:
// a shortage must be met while EC2 is in trouble, and a restart asks it nothing more.

// CheckFallbackTypes returns a problem for each that could not boot the image of the pool's own type.
func CheckFallbackTypes(own string, fallbacks []string) []*problem.Problem {
	var problems []*problem.Problem
	for _, name := range fallbacks {
		switch {
		case !strings.Contains(name, ".") || name != strings.ToLower(name):
			problems = append(problems, problem.New(problem.InvalidPool,
				"Annotation %s lists %.80q, which is no instance type.", annotations.FallbackTypes, name).
				Fix("Spell it as EC2 does, such as m6a.xlarge."))
		case armType.MatchString(name) != armType.MatchString(own):
			problems = append(problems, problem.New(problem.InvalidPool,
				"Annotation %s lists %.80s, which has another architecture than %.80s.",
				annotations.FallbackTypes, name, own).Fix("List only types that can boot the pool's image."))
		}
	}
	return problems
}

// fallbackWarnings is for autoscaled pools: the autoscaler takes one Node as the pattern for all of its set.
func fallbackWarnings(scene model.Scene) []*problem.Problem {
	own := scene.Pool.Spec.Platform.AWS.InstanceType
	var others []string
	for _, name := range annotations.ReadOptions(scene.Pool.Annotations).FallbackTypes {
		if sizeOf(name) != sizeOf(own) {
			others = append(others, name)
		}
	}
	if len(others) == 0 || scene.Pool.Spec.Autoscaling == nil {
		return nil
	}
	return []*problem.Problem{problem.New(problem.FallbackSizeDiffers,
		"The pool autoscales, but falls back on %s, of another size than %s.", phrase.List(others), own).
		Fix("List types with the same vCPUs and memory, or the autoscaler will misjudge what a new Node can hold.")}
}

// sizeOf joins a type's series, which sets the memory for each vCPU, and its size: "m.xlarge" for m6i.xlarge.
func sizeOf(instanceType string) string {
	family, size, _ := strings.Cut(instanceType, ".")
	if generation := strings.IndexAny(family, "0123456789"); generation >= 0 {
		family = family[:generation]
	}
	return family + "." + size
}
