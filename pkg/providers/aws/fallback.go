package aws

import (
	"encoding/json"
	"strings"

	"github.com/tidwall/gjson"

	"poolkeeper.io/poolkeeper/pkg/annotations"
	hivev1 "poolkeeper.io/poolkeeper/pkg/apis/hive/v1"
	"poolkeeper.io/poolkeeper/pkg/model"
	"poolkeeper.io/poolkeeper/pkg/problem"
	"poolkeeper.io/poolkeeper/pkg/util/phrase"
)

// Fallback types are judged by their names:
// a shortage must be met while EC2 is in trouble, and a restart asks it nothing more.

// CheckFallbackTypes returns a problem for each that could not boot the image of the pool's own type.
func CheckFallbackTypes(spec *hivev1.AWSPool, fallbacks []string) []*problem.Problem {
	own := spec.InstanceType
	var problems []*problem.Problem
	for i, name := range fallbacks {
		switch {
		case name == annotations.OnDemand:
			if spec.SpotMarketOptions == nil || i < len(fallbacks)-1 {
				problems = append(problems, problem.New(problem.InvalidPool,
					"Annotation %s may list %s only last, and only in a pool with spotMarketOptions.",
					annotations.FallbackTypes, name).Fix("Move or remove that entry."))
			}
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
		if name != annotations.OnDemand && sizeOf(name) != sizeOf(own) {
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

// spotFields knows both ways in which a providerSpec asks for spot instances.
func spotFields(spec model.ProviderSpec) model.Fields {
	fields := model.Fields{}
	if options := gjson.Get(string(spec), "spotMarketOptions"); options.IsObject() {
		fields["spotMarketOptions"] = json.RawMessage(options.Raw)
	}
	if market := gjson.Get(string(spec), "marketType").Str; market == "Spot" {
		fields["marketType"] = market
	}
	return fields
}
