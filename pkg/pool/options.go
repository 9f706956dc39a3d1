package pool

import (
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"
)

// Annotations on a MachinePool.
const (
	AnnotationOverride           = "hive.openshift.io/override-machinepool-platform"
	AnnotationImage              = "hive.openshift.io/image-id-override"
	AnnotationExtraSecurityGroup = "hive.openshift.io/extra-worker-security-group"

	AnnotationDeletionPolicy = AnnotationPrefix + "deletion-policy"
	AnnotationSyncMachines   = AnnotationPrefix + "sync-machines"
	AnnotationMaxSurge       = AnnotationPrefix + "max-surge"
	AnnotationGrace          = AnnotationPrefix + "registration-grace"
)

// MaxReplicas is the most machines that one pool may ask for.
const MaxReplicas = 10_000

// Options is what a pool's annotations ask for.
type Options struct {
	Override     bool
	Orphan       bool
	SyncMachines bool
	// MaxSurge and Grace are zero when they are not set.
	MaxSurge int32
	Grace    time.Duration

	// Invalid and Unknown hold a Problem for each annotation of ours with a bad value or a bad key.
	Invalid, Unknown []*Problem
	// BadDeletionPolicy is also in Invalid.
	BadDeletionPolicy *Problem
}

// IsTrue reads a Hive annotation: whatever is not a spelling of true is false.
func IsTrue(value string) bool {
	on, err := strconv.ParseBool(value)
	return on && err == nil
}

// ReadOptions reads a pool's annotations.
func ReadOptions(annotations map[string]string) Options {
	options := Options{Override: IsTrue(annotations[AnnotationOverride])}
	for _, key := range slices.Sorted(maps.Keys(annotations)) {
		if strings.HasPrefix(key, AnnotationPrefix) {
			options.read(key, annotations[key])
		}
	}
	return options
}

func (o *Options) read(key, value string) {
	invalid := func(want string) {
		o.Invalid = append(o.Invalid, Problemf(InvalidPool, "Annotation %s is %.80q, but must be %s.", key, value, want).
			Fix("Correct or remove the annotation."))
	}
	switch key {
	case AnnotationDeletionPolicy:
		if o.Orphan = value == "Orphan"; !o.Orphan && value != "Delete" {
			invalid("Delete or Orphan")
			o.BadDeletionPolicy = o.Invalid[len(o.Invalid)-1]
		}
	case AnnotationSyncMachines:
		var err error
		if o.SyncMachines, err = strconv.ParseBool(value); err != nil {
			invalid("true or false")
		}
	case AnnotationMaxSurge:
		if surge, err := strconv.ParseInt(value, 10, 32); err == nil && surge >= 1 && surge <= MaxReplicas {
			o.MaxSurge = int32(surge)
		} else {
			invalid("a whole number from 1 to " + strconv.Itoa(MaxReplicas))
		}
	case AnnotationGrace:
		if grace, err := time.ParseDuration(value); err == nil && grace > 0 {
			o.Grace = grace
		} else {
			invalid("a positive duration such as 25m")
		}
	default:
		o.Unknown = append(o.Unknown, Problemf(UnknownAnnotation, "Annotation %s is not one that poolkeeper knows.", key).
			Fix("Correct or remove it: it may be a misspelled deletion policy, so the pool cannot be deleted with it."))
	}
}
