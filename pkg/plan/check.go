package plan

import (
	"slices"

	corev1 "k8s.io/api/core/v1"
	metavalidation "k8s.io/apimachinery/pkg/apis/meta/v1/validation"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/apimachinery/pkg/util/validation/field"

	hivev1 "poolkeeper.io/poolkeeper/pkg/apis/hive/v1"
	"poolkeeper.io/poolkeeper/pkg/internal/order"
	"poolkeeper.io/poolkeeper/pkg/pool"
)

const maxPlacements = 100

// Check returns the reasons for which a pool may not change its spoke at all. It repeats the admission rules,
// because neither a webhook nor CEL sees every write, and a stored pool may be older than both.
func Check(p *hivev1.MachinePool, cluster *hivev1.ClusterDeployment) []*pool.Problem {
	spec := field.NewPath("spec")
	problems := slices.Concat(
		CheckIdentity(p),
		invalid(slices.Concat(
			checkSize(p.Spec, spec),
			checkMarks(p.Spec, spec),
			checkPlatform(p.Spec.Platform, cluster.Spec.Platform, spec.Child("platform")))),
		pool.ReadOptions(p.Annotations).Invalid,
		checkLimits(p.Spec))

	if _, extra := p.Annotations[pool.AnnotationExtraSecurityGroup]; extra &&
		p.Spec.Platform.AWS != nil && len(p.Spec.Platform.AWS.AdditionalSecurityGroupIDs) > 0 {
		problems = append(problems, pool.Problemf(pool.SecurityGroupOptionConflict,
			"The pool has both annotation %s and additionalSecurityGroupIDs.", pool.AnnotationExtraSecurityGroup).
			Fix("Keep only one of the two."))
	}
	return problems
}

// CheckIdentity returns the reasons for which a pool owns nothing. Its name is what keeps
// a second pool from claiming, and then deleting, the sets of the first.
func CheckIdentity(p *hivev1.MachinePool) []*pool.Problem {
	var errs field.ErrorList
	name := field.NewPath("spec", "name")
	switch p.Spec.Name {
	case "":
		errs = append(errs, field.Required(name, ""))
	case pool.RoleMaster, "w":
		errs = append(errs, field.Invalid(name, p.Spec.Name, "the name is reserved"))
	}
	if want := p.Spec.ClusterDeploymentRef.Name + "-" + p.Spec.Name; p.Name != want {
		errs = append(errs, field.Invalid(field.NewPath("metadata", "name"), p.Name, "must be "+want))
	}
	return invalid(errs)
}

func invalid(errs field.ErrorList) []*pool.Problem {
	var texts []string
	for _, err := range errs {
		texts = append(texts, err.Error())
	}
	slices.Sort(texts) // Errors about maps come in no set order.
	var problems []*pool.Problem
	for _, text := range texts {
		problems = append(problems, pool.Problemf(pool.InvalidPool, "%s.", text).Fix("Correct the MachinePool."))
	}
	return problems
}

func atLeast[T int32 | int64](path *field.Path, value, least T) field.ErrorList {
	if value >= least {
		return nil
	}
	return field.ErrorList{field.Invalid(path, value, validation.InclusiveRangeError(int(least), 1<<31-1))}
}

func required(path *field.Path, value string) field.ErrorList {
	if value != "" {
		return nil
	}
	return field.ErrorList{field.Required(path, "")}
}

func checkSize(spec hivev1.MachinePoolSpec, path *field.Path) field.ErrorList {
	var errs field.ErrorList
	if spec.Replicas != nil {
		errs = atLeast(path.Child("replicas"), *spec.Replicas, 0)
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
	if spec.Platform.IBMCloud != nil || spec.Platform.Nutanix != nil {
		return append(errs, atLeast(minimum, bounds.MinReplicas, 1)...)
	}
	return append(errs, atLeast(minimum, bounds.MinReplicas, 0)...)
}

// checkMarks goes further than Hive: the spoke stores a bad Machine label or taint, and then gets no new Node.
func checkMarks(spec hivev1.MachinePoolSpec, path *field.Path) field.ErrorList {
	errs := slices.Concat(
		metavalidation.ValidateLabels(spec.Labels, path.Child("labels")),
		metavalidation.ValidateLabels(spec.MachineLabels, path.Child("machineLabels")))
	effects := []corev1.TaintEffect{corev1.TaintEffectNoSchedule, corev1.TaintEffectPreferNoSchedule, corev1.TaintEffectNoExecute}
	for i, taint := range spec.Taints {
		at := path.Child("taints").Index(i)
		errs = append(errs, metavalidation.ValidateLabels(map[string]string{taint.Key: taint.Value}, at)...)
		if !slices.Contains(effects, taint.Effect) {
			errs = append(errs, field.NotSupported(at.Child("effect"), taint.Effect, effects))
		}
	}
	return errs
}

func checkPlatform(p hivev1.MachinePoolPlatform, cluster hivev1.ClusterPlatform, path *field.Path) field.ErrorList {
	present := slices.DeleteFunc([]bool{
		p.AWS != nil, p.VSphere != nil, p.Azure != nil, p.GCP != nil, p.OpenStack != nil, p.IBMCloud != nil, p.Nutanix != nil,
	}, func(set bool) bool { return !set })
	switch {
	case len(present) != 1:
		return field.ErrorList{field.Forbidden(path, "set exactly one platform")}
	case (p.AWS != nil) != (cluster.AWS != nil), (p.VSphere != nil) != (cluster.VSphere != nil):
		return field.ErrorList{field.Forbidden(path, "the platform is not that of the ClusterDeployment")}
	case p.AWS != nil:
		path = path.Child("aws")
		return slices.Concat(
			required(path.Child("type"), p.AWS.InstanceType),
			required(path.Child("rootVolume", "type"), p.AWS.RootVolume.Type),
			atLeast(path.Child("rootVolume", "size"), p.AWS.RootVolume.Size, 0),
			atLeast(path.Child("rootVolume", "iops"), p.AWS.RootVolume.IOPS, 0),
			checkZones(path.Child("zones"), p.AWS.Zones))
	case p.VSphere != nil:
		path = path.Child("vsphere")
		return slices.Concat(
			atLeast(path.Child("cpus"), p.VSphere.CPUs, 1),
			atLeast(path.Child("coresPerSocket"), p.VSphere.CoresPerSocket, 1),
			atLeast(path.Child("memoryMB"), p.VSphere.MemoryMB, 1),
			atLeast(path.Child("osDisk", "diskSizeGB"), p.VSphere.OSDisk.DiskSizeGB, 1),
			checkZones(path.Child("zones"), p.VSphere.Zones))
	}
	return nil
}

func checkZones(path *field.Path, zones []string) field.ErrorList {
	if i := slices.Index(zones, ""); i >= 0 {
		return field.ErrorList{field.Required(path.Index(i), "")}
	}
	return nil
}

func checkLimits(spec hivev1.MachinePoolSpec) []*pool.Problem {
	var problems []*pool.Problem
	var most int64
	if spec.Replicas != nil {
		most = *spec.Replicas
	} else if spec.Autoscaling != nil {
		most = int64(spec.Autoscaling.MaxReplicas)
	}
	if most > pool.MaxReplicas {
		problems = append(problems, pool.Problemf(pool.TooManyReplicas,
			"The pool asks for up to %d replicas; the limit is %d.", most, pool.MaxReplicas).Fix("Ask for fewer."))
	}
	listed := max(len(order.Distinct(spec.Platform.Zones())), len(order.Distinct(spec.Platform.Subnets())))
	if listed > maxPlacements {
		problems = append(problems, pool.Problemf(pool.TooManyPlacements,
			"The pool lists %d zones or subnets; the limit is %d.", listed, maxPlacements).Fix("List fewer."))
	}
	return problems
}
