// Package providers is the one list of the platforms, each of which has a directory here.
package providers

import (
	"slices"

	"k8s.io/apimachinery/pkg/util/validation/field"

	hivev1 "poolkeeper.io/poolkeeper/pkg/apis/hive/v1"
	"poolkeeper.io/poolkeeper/pkg/problem"
	"poolkeeper.io/poolkeeper/pkg/problem/invalid"
	"poolkeeper.io/poolkeeper/pkg/provider"
)

// Of returns a pool's platform. It is false unless the pool names exactly one.
func (c Clouds) Of(p *hivev1.MachinePool) (provider.Platform, bool) {
	named := slices.DeleteFunc(c.list(p.Spec.Platform), func(e entry) bool { return !e.named })
	if len(named) != 1 {
		return provider.Platform{}, false
	}
	return named[0].platform(), true
}

// CapabilitiesOf returns those of a pool's platform, or none if it has no one platform.
func CapabilitiesOf(p *hivev1.MachinePool) provider.Capabilities {
	own, _ := Clouds{}.Of(p)
	return own.Can
}

// Validate returns the reasons for which a pool's platform, or its lack of one, refuses it.
func Validate(p *hivev1.MachinePool, cluster *hivev1.ClusterDeployment) []*problem.Problem {
	path := field.NewPath("spec", "platform")
	own, ok := Clouds{}.Of(p)
	switch {
	case !ok:
		return invalid.Problems(field.ErrorList{field.Forbidden(path, "set exactly one platform")})
	case !own.HasCluster(cluster.Spec.Platform):
		return invalid.Problems(
			field.ErrorList{field.Forbidden(path, "the platform is not that of the ClusterDeployment")})
	}
	problems := own.Validate(p, path.Child(own.Name))
	if bounds := p.Spec.Autoscaling; bounds != nil && bounds.MinReplicas == 0 && !own.Can.ScalesFromZero {
		problems = append(invalid.Problems(
			invalid.IfBelow(field.NewPath("spec", "autoscaling", "minReplicas"), bounds.MinReplicas, 1)), problems...)
	}
	return problems
}
