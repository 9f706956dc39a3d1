package annotations

import (
	"encoding/json"
	"time"
)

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
}

// String is the annotation's value, and empty for an empty record.
func (r StatedRecord) String() string {
	if len(r.Fields)+len(r.Dropped) == 0 {
		return ""
	}
	text, _ := json.Marshal(r) // Strings always marshal.
	return string(text)
}
