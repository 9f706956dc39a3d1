package pool

import (
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/robfig/cron/v3"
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
	AnnotationAllowNoWorkers = AnnotationPrefix + "allow-no-workers"
	// AnnotationAvoidZones can be on the ClusterDeployment too.
	AnnotationAvoidZones = AnnotationPrefix + "avoid-zones"
)

// AnnotationZones is on a pool whose sets' names do not tell their zones, and outlives them. It has a prefix of its own,
// because the controller writes it and it is no edit.
const AnnotationZones = "status." + AnnotationPrefix + "zones"

// AnnotationTakeOver is on a ClusterDeployment for which only Hive is to be paused.
const AnnotationTakeOver = AnnotationPrefix + "take-over"

// MaxReplicas is the most machines that one pool may ask for.
const MaxReplicas = 10_000

// Options is what a pool's annotations ask for.
type Options struct {
	Override       bool
	Orphan         bool
	SyncMachines   bool
	AllowNoWorkers bool
	AvoidZones     []string
	// MaxSurge and Grace are zero when they are not set. So is a MaxSurge in percent, which Surge applies.
	MaxSurge int32
	Grace    time.Duration

	RolloutPaused bool
	RolloutOrder  int32
	FallbackTypes []string
	surgePercent  int32
	// window is nil if every minute will do.
	window cron.Schedule

	// Invalid holds a Problem for each annotation of ours with a bad value or a bad key.
	Invalid []*Problem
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

// CheckClusterAnnotations returns a Problem for each annotation of ours that a ClusterDeployment should not have.
func CheckClusterAnnotations(annotations map[string]string) []*Problem {
	var options Options
	for _, key := range slices.Sorted(maps.Keys(annotations)) {
		switch value := annotations[key]; {
		case key == AnnotationAvoidZones:
			options.read(key, value)
		case key == AnnotationTakeOver:
			if _, err := strconv.ParseBool(value); err != nil {
				options.Invalid = append(options.Invalid, badValue(key, value, "true or false"))
			}
		case strings.HasPrefix(key, AnnotationPrefix):
			options.Invalid = append(options.Invalid, unknownKey(key, clusterAnnotations()))
		}
	}
	return options.Invalid
}

const correctAnnotation = "Correct or remove the annotation; until then the pool only grows."

func badValue(key, value, want string) *Problem {
	return Problemf(InvalidPool, "Annotation %s is %.80q, but must be %s.", key, value, want).Fix(correctAnnotation)
}

var (
	zoneName = regexp.MustCompile(`[[:alnum:]][\w./-]*`)
	listItem = regexp.MustCompile("^" + zoneName.String() + "$")
)

// readList takes names between commas, with any spaces and a stray comma.
func readList(value string) (items []string, ok bool) {
	for item := range strings.SplitSeq(value, ",") {
		if item = strings.TrimSpace(item); listItem.MatchString(item) {
			items = append(items, item)
		} else if item != "" {
			return nil, false
		}
	}
	return items, true
}

// ReadAvoidZones reads the value of AnnotationAvoidZones. Of a bad one, it returns whatever may be a zone's name.
func ReadAvoidZones(value string) ([]string, *Problem) {
	zones, ok := readList(value)
	if !ok {
		return zoneName.FindAllString(value, -1), badValue(AnnotationAvoidZones, value, "zones with commas between them")
	}
	return zones, nil
}

func (o *Options) read(key, value string) {
	invalid := func(want string) { o.Invalid = append(o.Invalid, badValue(key, value, want)) }
	boolean := func() bool {
		on, err := strconv.ParseBool(value)
		if err != nil {
			invalid("true or false")
		}
		return on
	}
	switch key {
	case AnnotationDeletionPolicy:
		o.Orphan = value == "Orphan"
		if !o.Orphan && value != "Delete" {
			invalid("Delete or Orphan")
		}
	case AnnotationSyncMachines:
		o.SyncMachines = boolean()
	case AnnotationAllowNoWorkers:
		o.AllowNoWorkers = boolean()
	case AnnotationAvoidZones:
		zones, problem := ReadAvoidZones(value)
		o.AvoidZones = zones
		if problem != nil {
			o.Invalid = append(o.Invalid, problem)
		}
	case AnnotationMaxSurge:
		if !o.readSurge(value) {
			invalid("a whole number from 0 to " + strconv.Itoa(MaxReplicas) + ", or a percentage such as 25%")
		}
	case AnnotationRolloutWindow:
		window, err := parseWindow(value)
		o.window = window
		if err != nil {
			invalid(`a cron expression of five fields, such as "CRON_TZ=Europe/Berlin * 1-4 * * MON-THU": ` + err.Error())
		}
	case AnnotationRolloutOrder:
		order, err := strconv.ParseInt(value, 10, 32)
		o.RolloutOrder = int32(order)
		if err != nil {
			invalid("a whole number")
		}
	case AnnotationFallbackTypes:
		types, ok := readList(value)
		o.FallbackTypes = types
		if !ok || len(types) > maxFallbackTypes {
			invalid("up to " + strconv.Itoa(maxFallbackTypes) + " instance types with commas between them")
		}
	case AnnotationGrace:
		if grace, err := time.ParseDuration(value); err == nil && grace > 0 {
			o.Grace = grace
		} else {
			invalid("a positive duration such as 25m")
		}
	default:
		o.Invalid = append(o.Invalid, unknownKey(key, poolAnnotations()))
	}
}
