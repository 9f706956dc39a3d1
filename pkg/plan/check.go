package plan

import (
	"encoding/json"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metavalidation "k8s.io/apimachinery/pkg/apis/meta/v1/validation"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"poolkeeper.io/poolkeeper/pkg/annotations"
	hivev1 "poolkeeper.io/poolkeeper/pkg/apis/hive/v1"
	"poolkeeper.io/poolkeeper/pkg/model"
	"poolkeeper.io/poolkeeper/pkg/problem"
	"poolkeeper.io/poolkeeper/pkg/problem/invalid"
	"poolkeeper.io/poolkeeper/pkg/providers"
	"poolkeeper.io/poolkeeper/pkg/util/order"
)

const maxPlacements = 100

// Check returns the reasons for which a pool may not change its spoke at all. It repeats the admission rules,
// because neither a webhook nor CEL sees every write, and a stored pool may be older than both.
func Check(p *hivev1.MachinePool, cluster *hivev1.ClusterDeployment) []*problem.Problem {
	spec := field.NewPath("spec")
	problems := slices.Concat(
		CheckIdentity(p),
		invalid.Problems(slices.Concat(checkSize(p.Spec, spec), checkEmptySize(p, spec),
			checkLabelsAndTaints(p.Spec, spec))),
		providers.Validate(p, cluster),
		checkLimits(p.Spec))
	if len(problems) == 0 {
		return nil // A bad annotation alone only brakes the pool.
	}
	return append(problems, CheckAnnotations(p, cluster)...)
}

// CheckIdentity returns the reasons for which a pool owns nothing. Its name is what keeps
// a second pool from claiming, and then deleting, the sets of the first.
func CheckIdentity(p *hivev1.MachinePool) []*problem.Problem {
	var errs field.ErrorList
	name := field.NewPath("spec", "name")
	switch p.Spec.Name {
	case "":
		errs = append(errs, field.Required(name, ""))
	case model.RoleMaster, "w":
		errs = append(errs, field.Invalid(name, p.Spec.Name, "the name is reserved"))
	}
	if want := p.Spec.ClusterDeploymentRef.Name + "-" + p.Spec.Name; p.Name != want {
		errs = append(errs, field.Invalid(field.NewPath("metadata", "name"), p.Name, "must be "+want))
	}
	problems := invalid.Problems(errs)
	for _, fault := range problems {
		fault.Remedy = "A pool's names cannot be edited: make a new pool, and delete this one, which owns nothing."
	}
	return problems
}

func checkSize(spec hivev1.MachinePoolSpec, path *field.Path) field.ErrorList {
	var errs field.ErrorList
	if spec.Replicas != nil {
		errs = invalid.IfBelow(path.Child("replicas"), *spec.Replicas, 0)
	}
	bounds := spec.Autoscaling
	if bounds == nil {
		return errs
	}
	if spec.Replicas != nil {
		errs = append(errs, field.Forbidden(path.Child("replicas"), "set replicas or autoscaling, not both"))
	}
	minimum := path.Child("autoscaling", "minReplicas")
	if bounds.MinReplicas > bounds.MaxReplicas {
		errs = append(errs, field.Invalid(minimum, bounds.MinReplicas, "must not exceed maxReplicas"))
	}
	return append(errs, invalid.IfBelow(minimum, bounds.MinReplicas, 0)...)
}

// checkEmptySize finds a size that was left empty, as by a template's missing value. The API server drops the null,
// so only the record of the apply tells it from a size that was omitted.
func checkEmptySize(p *hivev1.MachinePool, path *field.Path) field.ErrorList {
	var applied struct{ Spec map[string]json.RawMessage }
	if p.Spec.Replicas != nil || p.Spec.Autoscaling != nil ||
		json.Unmarshal([]byte(p.Annotations[corev1.LastAppliedConfigAnnotation]), &applied) != nil {
		return nil
	}
	var errs field.ErrorList
	for _, name := range []string{"replicas", "autoscaling"} {
		if string(applied.Spec[name]) == "null" {
			errs = append(errs, field.Required(path.Child(name), "it is empty in the applied file"))
		}
	}
	return errs
}

// checkLabelsAndTaints goes further than Hive:
// the spoke stores a bad Machine label or taint, and then gets no new Node.
func checkLabelsAndTaints(spec hivev1.MachinePoolSpec, path *field.Path) field.ErrorList {
	errs := slices.Concat(
		metavalidation.ValidateLabels(spec.Labels, path.Child("labels")),
		metavalidation.ValidateLabels(spec.MachineLabels, path.Child("machineLabels")))
	effects := []corev1.TaintEffect{
		corev1.TaintEffectNoSchedule, corev1.TaintEffectPreferNoSchedule, corev1.TaintEffectNoExecute,
	}
	for i, taint := range spec.Taints {
		at := path.Child("taints").Index(i)
		errs = append(errs, metavalidation.ValidateLabels(map[string]string{taint.Key: taint.Value}, at)...)
		if !slices.Contains(effects, taint.Effect) {
			errs = append(errs, field.NotSupported(at.Child("effect"), taint.Effect, effects))
		}
	}
	return errs
}

func checkLimits(spec hivev1.MachinePoolSpec) []*problem.Problem {
	var problems []*problem.Problem
	var most int64
	if spec.Replicas != nil {
		most = *spec.Replicas
	} else if spec.Autoscaling != nil {
		most = int64(spec.Autoscaling.MaxReplicas)
	}
	if most > annotations.MaxReplicas {
		problems = append(problems, problem.New(problem.TooManyReplicas,
			"The pool asks for up to %d replicas; the limit is %d.", most, annotations.MaxReplicas).
			Fix("Ask for fewer."))
	}
	listed := max(len(order.Distinct(spec.Platform.Zones())), len(order.Distinct(spec.Platform.Subnets())))
	if listed > maxPlacements {
		problems = append(problems, problem.New(problem.TooManyPlacements,
			"The pool lists %d zones or subnets; the limit is %d.", listed, maxPlacements).Fix("List fewer."))
	}
	return problems
}
