package annotations

import (
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"poolkeeper.io/poolkeeper/pkg/problem"
)

// MaxReplicas is the most machines that one pool may ask for.
const MaxReplicas = 10_000

// Options is what a pool's annotations ask for.
type Options struct {
	Override       bool
	Orphan         bool
	SyncMachines   bool
	AllowNoWorkers bool
	AvoidZones     []string
	FallbackTypes  []string
	// MaxSurge is nil and Grace zero when they are not set.
	MaxSurge     *SurgeLimit
	Grace        time.Duration
	Window       Window
	RolloutOrder int32

	// Invalid holds a Problem for each annotation of ours with a bad value or a bad key.
	Invalid []*problem.Problem
}

// IsTrue reads a Hive annotation: whatever is not a spelling of true is false.
func IsTrue(value string) bool {
	on, err := strconv.ParseBool(value)
	return on && err == nil
}

// ReadOptions reads a pool's annotations.
func ReadOptions(annotations map[string]string) Options {
	options := Options{Override: IsTrue(annotations[Override])}
	for _, key := range slices.Sorted(maps.Keys(annotations)) {
		if strings.HasPrefix(key, Prefix) {
			options.read(key, annotations[key])
		}
	}
	return options
}

// CheckCluster returns a Problem for each annotation of ours that a ClusterDeployment should not have.
func CheckCluster(annotations map[string]string) []*problem.Problem {
	var options Options
	for _, key := range slices.Sorted(maps.Keys(annotations)) {
		switch value := annotations[key]; {
		case key == AvoidZones:
			options.read(key, value)
		case key == TakeOver:
			if _, err := strconv.ParseBool(value); err != nil {
				options.Invalid = append(options.Invalid, badValue(key, value, "true or false"))
			}
		case strings.HasPrefix(key, Prefix):
			options.Invalid = append(options.Invalid, unknownKey(key, clusterAnnotations()))
		}
	}
	return options.Invalid
}

const correctAnnotation = "Correct or remove the annotation; until then the pool only grows."

func badValue(key, value, want string) *problem.Problem {
	return problem.New(problem.InvalidPool, "Annotation %s is %.80q, but must be %s.", key, value, want).
		Fix(correctAnnotation)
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

// ReadAvoidZones reads the value of AvoidZones. Of a bad one, it returns whatever may be a zone's name.
func ReadAvoidZones(value string) ([]string, *problem.Problem) {
	zones, ok := readList(value)
	if !ok {
		return zoneName.FindAllString(value, -1), badValue(AvoidZones, value, "zones with commas between them")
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
	case DeletionPolicy:
		o.Orphan = value == "Orphan"
		if !o.Orphan && value != "Delete" {
			invalid("Delete or Orphan")
		}
	case SyncMachines:
		o.SyncMachines = boolean()
	case AllowNoWorkers:
		o.AllowNoWorkers = boolean()
	case AvoidZones:
		zones, problem := ReadAvoidZones(value)
		o.AvoidZones = zones
		if problem != nil {
			o.Invalid = append(o.Invalid, problem)
		}
	case MaxSurge:
		if o.MaxSurge = ReadSurge(value); o.MaxSurge == nil {
			invalid("a whole number from 0 to " + strconv.Itoa(MaxReplicas) + ", or a percentage such as 25%")
		}
	case RolloutWindow:
		var err error
		if o.Window.schedule, err = parseWindow(value); err != nil {
			invalid(
				`a cron expression of five fields, such as "CRON_TZ=Europe/Berlin * 1-4 * * MON-THU": ` + err.Error())
		}
	case RolloutOrder:
		order, err := strconv.ParseInt(value, 10, 32)
		o.RolloutOrder = int32(order)
		if err != nil {
			invalid("a whole number")
		}
	case FallbackTypes:
		types, ok := readList(value)
		o.FallbackTypes = types
		if !ok || len(types) > maxFallbackTypes {
			invalid("up to " + strconv.Itoa(maxFallbackTypes) + " instance types with commas between them")
		}
	case Grace:
		if grace, err := time.ParseDuration(value); err == nil && grace > 0 {
			o.Grace = grace
		} else {
			invalid("a positive duration such as 25m")
		}
	default:
		o.Invalid = append(o.Invalid, unknownKey(key, poolAnnotations()))
	}
}
