package annotations

import (
	"encoding/json"
	"reflect"
	"time"

	corev1 "k8s.io/api/core/v1"

	"poolkeeper.io/poolkeeper/pkg/util/phrase"
)

// Decode reads a record. It is zero if the annotation is absent, or makes no sense.
func Decode[T any](value string) T {
	var record, zero T
	if value == "" || json.Unmarshal([]byte(value), &record) != nil {
		return zero
	}
	return record
}

// Encode returns a record as JSON, or nothing for the zero record.
func Encode[T any](record T) string {
	text, _ := json.Marshal(record) // Records hold only numbers, strings and times.
	if reflect.ValueOf(record).IsZero() || string(text) == "{}" {
		return ""
	}
	return string(text)
}

// RebalanceRecord is on a pool's sets while Machines move between them. It is written together with
// each set's replicas, so that no order of writes makes the grown pool look like the size to keep.
type RebalanceRecord struct {
	// Total is the number of ready Machines that the pool needs.
	Total int32 `json:"total"`
	// Surplus is how many of this set's replicas wait to be removed.
	Surplus int32 `json:"surplus,omitempty"`
	// Shares identifies the division of the pool for which the set has been given its extra Machines.
	Shares string `json:"shares,omitempty"`
}

// RolloutRecord is on a set that has had outdated Machines, from then until the pool is next edited.
type RolloutRecord struct {
	// Edit is the EditDigest of the pool that is being rolled out.
	Edit string `json:"edit"`
	// Since is when the newest Machine from before that version was created, by the spoke's clock.
	Since time.Time `json:"since"`
	// Outdated names the first replacement that came up outdated. It may be gone before the second comes.
	Outdated string `json:"outdated,omitempty"`
	// Halt is set once a replacement has gone wrong, and Detail then tells people how.
	Halt   HaltCause `json:"halt,omitempty"`
	Detail string    `json:"detail,omitempty"`
	// Raised is when the set's replicas were put back, to make room for its released Machines.
	Raised time.Time `json:"raised,omitzero"`
	// Step is zero unless one is under way.
	Step StepRecord `json:"step,omitzero"`
}

// StepRecord is a step's clock. It also repeats what Surge and Released say, in case those are lost.
type StepRecord struct {
	// At is when the step began, or last got any further.
	At time.Time `json:"at"`
	// Replicas is what the set had then, Surge included.
	Replicas int32 `json:"replicas"`
	Surge    int32 `json:"surge,omitempty"`
}

// HaltCause is why a rollout stays halted until its pool is edited.
type HaltCause string

// The causes.
const (
	ReplacementOutdated HaltCause = "ReplacementOutdated"
	ReplacementFailed   HaltCause = "ReplacementFailed"
	ReplacementLate     HaltCause = "ReplacementLate"
	ReplacementRemoved  HaltCause = "ReplacementRemoved"
)

// FallbackRecord is on a set whose zone has lacked capacity.
// The clock is the set's, since a health check replaces waiting Machines.
type FallbackRecord struct {
	// Original is the type that the set had.
	Original string `json:"original"`
	// Since is when the type last changed, or a Machine last waited.
	Since time.Time `json:"since"`
	// Exhausted is true while the last type has failed too.
	Exhausted bool `json:"exhausted,omitempty"`
	// Type is the one that the set was given, in the providerSpec's Field. With any other, the record is void.
	// Format 2 has neither, and is from AWS.
	Type  string `json:"type,omitempty"`
	Field string `json:"field,omitempty"`
	// Spot is the merge patch that makes the template spot again, while the Type is OnDemand.
	Spot string `json:"spot,omitempty"`
}

// RetryRecord is on a set whose failed Machines were deleted for being of an earlier template, while it has this one.
// A webhook can make every Machine differ from its template, and their successors must not be deleted in turn.
type RetryRecord struct {
	Template string `json:"template"`
	// Since is when the set's newest Machine had been created by then, by the spoke's clock.
	Since time.Time `json:"since"`
}

// MaxDetailBytes bounds a RolloutRecord's Detail.
const MaxDetailBytes = 400

// Halted returns the record with a halt, unless it has one already.
func (r RolloutRecord) Halted(cause HaltCause, detail string) RolloutRecord {
	if r.Halt == "" {
		r.Halt, r.Detail = cause, phrase.Clip(detail, MaxDetailBytes)
	}
	return r
}

// ReleaseRecord is on a Machine that a rollout has taken out of its set, so that the set makes a replacement.
type ReleaseRecord struct {
	// Pool is a spec.name.
	Pool string    `json:"pool"`
	Set  string    `json:"set"`
	At   time.Time `json:"at"`
	// Replicas is what the set had then.
	Replicas int32 `json:"replicas"`
}

// StatedRecord says which optional fields of a set's providerSpec are its pool's, and so go when the pool drops them.
// A set without one has none that are.
type StatedRecord struct {
	// Fields are those that the pool has stated, and the template has had as stated.
	Fields []string `json:"fields,omitempty"`
	// Dropped are those that the template has lost, and some of the set's Machines may still have.
	Dropped []string `json:"dropped,omitempty"`
	// Displaced holds what the template had in some of both before the pool stated them. It comes back on a drop.
	Displaced map[string]json.RawMessage `json:"displaced,omitempty"`
}

// OfMachines returns the record by which the set's Machines are judged: they may have what the template has lost.
func (r StatedRecord) OfMachines() StatedRecord {
	return StatedRecord{Fields: r.Dropped, Displaced: r.Displaced}
}

// PinRecord counts how often a pool's pinned image was written over another.
type PinRecord struct {
	Image  string `json:"image"`
	Writes int    `json:"writes"`
}

// PoolSetsRecord is on each set of a pool that lists no zones, and holds the zones of all its sets, by name.
// That is how a set comes back that was deleted, or whose creation was cut short.
type PoolSetsRecord map[string]string

// GateRecord says that a rule holds a taint on a Node. It names the taint, which can so outlive the rule.
type GateRecord struct {
	Rule   string             `json:"rule"`
	Key    string             `json:"key"`
	Effect corev1.TaintEffect `json:"effect"`
}
