// Package stages decides whose change may go on, across a whole hub. It is pure.
//
// Each pool says in its conditions which revision it has and how its turn goes (pool.go). Decide reads those and the
// policy, and gives out turns (decide.go). A pass then asks for its pool's Permit (permit.go), and Admit has it plan
// either the pool as it is, or the pool as its sets last recorded it (admit.go).
package stages

import (
	"cmp"
	"slices"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"poolkeeper.io/poolkeeper/pkg/annotations"
	policyv1 "poolkeeper.io/poolkeeper/pkg/apis/poolkeeper/v1alpha1"
)

const (
	defaultSettle = 3 * time.Minute
	defaultSoak   = 10 * time.Minute
	// gathering is the longest that a change in the first stage waits for the rest of its commit.
	gathering = 10 * time.Second
	// restStage has the clusters that no stage selects, and flagStage is the one that the controller's flags describe.
	restStage, flagStage = "rest", "default"
)

// Flags describe one stage, of one shard's pools that have max-surge. MaxConcurrent is 0 for none.
type Flags struct {
	MaxConcurrent int
	Soak          time.Duration
}

// Policy is a RolloutPolicy and the controller's flags, checked and with defaults. The zero value stages nothing.
type Policy struct {
	// Fault says why the policy cannot be followed. Every change then waits.
	Fault  string
	Paused bool
	// ByFlags is true if the stage is that of the flags. Its turns are not stored, since they are one shard's.
	ByFlags bool

	exists   bool
	maxSurge string
	settle   time.Duration
	stages   []stage
}

type stage struct {
	name        string
	clusters    labels.Selector
	concurrency intstr.IntOrString
	soak        time.Duration
	manual      bool
	// implied is true if the policy does not list the stage, which may then be empty.
	implied bool
}

// InForce tells whether changes are staged, or could be held at a moment's notice.
func (p Policy) InForce() bool { return p.exists || len(p.stages) > 0 }

// Unreadable stands for a policy that may exist.
func Unreadable(why string) Policy { return Policy{exists: true, Fault: why} }

// NewPolicy takes nil for a hub without a RolloutPolicy.
func NewPolicy(stored *policyv1.RolloutPolicy, flags Flags) Policy {
	p := Policy{exists: stored != nil, settle: defaultSettle}
	if stored != nil {
		var faults []string
		if stored.Undecodable != "" {
			faults = append(faults, "it cannot be decoded at "+stored.Undecodable)
		}
		for _, err := range p.read(stored.Spec, field.NewPath("spec")) {
			faults = append(faults, err.Error())
		}
		p.Fault = strings.Join(faults, "; ")
	}
	if len(p.stages) == 0 && flags.MaxConcurrent > 0 {
		p.ByFlags, p.stages = true, []stage{{
			name: flagStage, clusters: labels.Everything(), implied: true,
			concurrency: intstr.FromInt(flags.MaxConcurrent), soak: flags.Soak,
		}}
	}
	return p
}

func (p *Policy) read(spec policyv1.PolicySpec, path *field.Path) field.ErrorList {
	var errs field.ErrorList
	p.Paused = spec.Paused
	p.settle = readDuration(spec.Settle, defaultSettle, path.Child("settle"), &errs)
	surge := cmp.Or(spec.MaxSurge, new(intstr.FromInt32(1))).String()
	if len(annotations.ReadOptions(map[string]string{annotations.MaxSurge: surge}).Invalid) > 0 {
		errs = append(errs,
			field.Invalid(path.Child("maxSurge"), surge, "must be a whole number, a percentage or never"))
	} else if len(spec.Stages) > 0 {
		p.maxSurge = surge
	}
	for i, given := range spec.Stages {
		at := path.Child("stages").Index(i)
		if slices.ContainsFunc(p.stages, func(s stage) bool { return s.name == given.Name }) {
			errs = append(errs, field.Duplicate(at.Child("name"), given.Name))
		}
		if given.Name == restStage && given.ClusterSelector != nil {
			errs = append(errs,
				field.Invalid(at.Child("name"), given.Name, "is for the clusters that no stage selects"))
		}
		p.stages = append(p.stages, readStage(given, at, &errs))
	}
	if len(p.stages) > 0 && !slices.ContainsFunc(p.stages, func(s stage) bool { return s.clusters.Empty() }) {
		rest := readStage(policyv1.Stage{Name: restStage}, path, &errs)
		rest.implied = true
		p.stages = append(p.stages, rest)
	}
	return errs
}

func readStage(given policyv1.Stage, path *field.Path, errs *field.ErrorList) stage {
	s := stage{
		name: given.Name, manual: given.Approval == policyv1.Manual, concurrency: intstr.FromInt32(1),
		soak: readDuration(given.Soak, defaultSoak, path.Child("soak"), errs),
	}
	for _, fault := range validation.IsDNS1123Label(given.Name) {
		*errs = append(*errs, field.Invalid(path.Child("name"), given.Name, fault))
	}
	if !s.manual && given.Approval != "" && given.Approval != policyv1.Automatic {
		*errs = append(*errs,
			field.NotSupported(path.Child("approval"), given.Approval, []string{policyv1.Automatic, policyv1.Manual}))
	}
	if limit := given.MaxConcurrency; limit != nil {
		if s.concurrency = *limit; !strings.HasSuffix(limit.String(), "%") {
			s.concurrency = intstr.Parse(limit.String())
		}
		if s.room(100) < 1 {
			*errs = append(*errs,
				field.Invalid(path.Child("maxConcurrency"), limit.String(), "must be at least 1, or a percentage"))
		}
	}
	var err error
	selector := cmp.Or(given.ClusterSelector, &metav1.LabelSelector{})
	if s.clusters, err = metav1.LabelSelectorAsSelector(selector); err != nil {
		s.clusters = labels.Nothing()
		*errs = append(*errs, field.Invalid(path.Child("clusterSelector"), field.OmitValueType{}, err.Error()))
	}
	return s
}

func readDuration(
	given policyv1.Duration, byDefault time.Duration, path *field.Path, errs *field.ErrorList,
) time.Duration {
	duration, err := time.ParseDuration(cmp.Or(string(given), byDefault.String()))
	if err != nil || duration < 0 {
		*errs = append(*errs, field.Invalid(path, string(given), "must be a duration such as 10m"))
		return byDefault
	}
	return duration
}

// room is how many turns a stage of that many pools has. It is 0 for a limit that cannot be read.
func (s stage) room(pools int) int {
	room, _ := intstr.GetScaledValueFromIntOrPercent(&s.concurrency, pools, true)
	return room
}

func (p Policy) stageOfCluster(cluster labels.Set) int {
	return slices.IndexFunc(p.stages, func(s stage) bool { return s.clusters.Matches(cluster) })
}

// stageOf is negative for a pool whose changes are not staged.
func (p Policy) stageOf(pool *Pool) int {
	if p.ByFlags && (pool.OfOtherShard || (!pool.options.MayReplace() && !pool.State.hasBegun())) {
		return -1
	}
	return p.stageOfCluster(pool.cluster)
}

// settleIn is how long a change in that stage waits for the rest of its commit.
func (p Policy) settleIn(stage int) time.Duration {
	if stage == 0 {
		return min(gathering, p.settle)
	}
	return p.settle
}

// emptyStage finds a selector that is likely mistyped, and would let a change skip its canaries.
func (p Policy) emptyStage(clusters []labels.Set) string {
	selects := make([]bool, len(p.stages))
	for _, cluster := range clusters {
		if i := p.stageOfCluster(cluster); i >= 0 {
			selects[i] = true
		}
	}
	for i, s := range p.stages {
		if !selects[i] && !s.implied {
			return "stage " + s.name + " selects no ClusterDeployment that an earlier stage has not"
		}
	}
	return ""
}
