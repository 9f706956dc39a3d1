package annotations

import (
	"cmp"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/agnivade/levenshtein"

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
	AutoRepair     bool
	AvoidZones     []string
	FallbackTypes  []string
	// MaxSurge is nil and Grace zero when they are not set.
	MaxSurge     *SurgeLimit
	Grace        time.Duration
	Window       Window
	RolloutOrder int32
	// NeverReplaces is true for the MaxSurge "never", which also outranks a default.
	NeverReplaces bool
	// ReplaceBefore is cut to the second, as the time of a Machine's creation is. It is zero when it is not set.
	ReplaceBefore time.Time

	// MaxAge is zero when it is not set.
	MaxAge time.Duration

	// Invalid holds a Problem for each annotation of ours with a bad value or a bad key.
	Invalid []*problem.Problem
}

// IsTrue reads a Hive annotation: whatever is not a spelling of true is false.
func IsTrue(value string) bool {
	on, err := strconv.ParseBool(cmp.Or(value, "false")) // Its error for an absent one is not free.
	return on && err == nil
}

// A reader takes one annotation's value. Of a bad one, it returns what the value must be.
type reader func(value string) (want string)

// ReadOptions reads a pool's annotations.
func ReadOptions(annotations map[string]string) Options {
	options := read(annotations, (*Options).ofPool)
	options.Override = IsTrue(annotations[Override])
	return options
}

// ReadClusterOptions reads a ClusterDeployment's annotations.
func ReadClusterOptions(annotations map[string]string) Options {
	return read(annotations, (*Options).ofCluster)
}

// ofPool lists the annotations that a pool may have.
func (o *Options) ofPool() map[string]reader {
	return map[string]reader{
		AllowNoWorkers: boolean(&o.AllowNoWorkers), SyncMachines: boolean(&o.SyncMachines),
		AvoidZones: o.readAvoidZones, AutoRepair: boolean(&o.AutoRepair),
		SpecPatch: func(string) string { return "" }, // Only the pool's platform can judge it.
		DeletionPolicy: func(value string) string {
			o.Orphan = value == "Orphan"
			return unless(o.Orphan || value == "Delete", "Delete or Orphan")
		},
		MaxSurge: func(value string) string {
			o.MaxSurge, o.NeverReplaces = ReadSurge(value), value == "never"
			return unless(o.MaxSurge != nil || o.NeverReplaces,
				"a whole number from 0 to "+strconv.Itoa(MaxReplicas)+", a percentage such as 25%, or never")
		},
		ReplaceBefore: func(value string) string {
			at, err := time.Parse(time.RFC3339, value)
			o.ReplaceBefore = at.Truncate(time.Second)
			return unless(err == nil, "an RFC 3339 time such as 2026-01-31T09:00:00Z")
		},
		MaxAge: func(value string) string {
			o.MaxAge = readAge(value)
			return unless(o.MaxAge > 0, "a positive duration such as 720h, or whole days such as 30d")
		},
		RolloutWindow: func(value string) string {
			var err error
			o.Window.schedule, err = parseWindow(value)
			return unless(err == nil,
				fmt.Sprint(`a cron expression of five fields, such as "CRON_TZ=Europe/Berlin * 1-4 * * MON-THU": `,
					err))
		},
		RolloutOrder: func(value string) string {
			order, err := strconv.ParseInt(value, 10, 32)
			o.RolloutOrder = int32(order)
			return unless(err == nil, "a whole number")
		},
		FallbackTypes: func(value string) string {
			var ok bool
			o.FallbackTypes, ok = readList(value)
			return unless(ok && len(o.FallbackTypes) <= maxFallbackTypes,
				"up to "+strconv.Itoa(maxFallbackTypes)+" instance types with commas between them")
		},
		Grace: func(value string) string {
			grace, _ := time.ParseDuration(value) // A bad one is 0.
			o.Grace = max(0, grace)
			return unless(grace > 0, "a positive duration such as 25m")
		},
	}
}

func (o *Options) ofCluster() map[string]reader {
	return map[string]reader{AvoidZones: o.readAvoidZones, TakeOver: boolean(new(bool))}
}

func read(annotations map[string]string, known func(*Options) map[string]reader) Options {
	var ours []string
	for key := range annotations {
		if strings.HasPrefix(key, Prefix) {
			ours = append(ours, key)
		}
	}
	if ours == nil { // That is so of most objects, and each pass asks often.
		return Options{}
	}
	slices.Sort(ours)
	o := &Options{}
	readers := known(o)
	for _, key := range ours {
		if take := readers[key]; take == nil {
			o.Invalid = append(o.Invalid, unknownKey(key, slices.Sorted(maps.Keys(readers))))
		} else if want := take(annotations[key]); want != "" {
			o.Invalid = append(o.Invalid, problem.New(problem.InvalidPool, "Annotation %s is %.80q, but must be %s.",
				key, annotations[key], want).Fix(correctAnnotation))
		}
	}
	return *o
}

const correctAnnotation = "Correct or remove the annotation; until then the pool only grows."

// unknownKey describes an annotation that is none of those which are known on its object.
func unknownKey(key string, known []string) *problem.Problem {
	switch {
	case new(Options).ofPool()[key] != nil:
		return problem.New(problem.InvalidPool, "Annotation %s belongs on a MachinePool.", key).Fix("Move it there.")
	case key == Replace, key == DoNotDisrupt:
		return problem.New(problem.InvalidPool, "Annotation %s belongs on a Machine or its Node.", key).
			Fix("Move it there.")
	case new(Options).ofCluster()[key] != nil:
		return problem.New(problem.InvalidPool, "Annotation %s belongs on the ClusterDeployment.", key).
			Fix("Move it there.")
	}
	distance := func(other string) int { return levenshtein.ComputeDistance(strings.ToLower(key), other) }
	nearest := slices.MinFunc(known, func(a, b string) int { return cmp.Compare(distance(a), distance(b)) })
	return problem.New(problem.InvalidPool, "Annotation %s is not one that poolkeeper knows; the nearest is %s.",
		key, nearest).Fix(correctAnnotation)
}

func unless(ok bool, want string) string {
	if ok {
		return ""
	}
	return want
}

func boolean(into *bool) reader {
	return func(value string) string {
		on, err := strconv.ParseBool(value)
		*into = on
		return unless(err == nil, "true or false")
	}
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

// readAvoidZones keeps of a bad value whatever may be a zone's name.
func (o *Options) readAvoidZones(value string) string {
	_, ok := readList(value)
	o.AvoidZones = zoneName.FindAllString(value, -1)
	return unless(ok, "zones with commas between them")
}
