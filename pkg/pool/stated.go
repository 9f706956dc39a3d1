package pool

import "encoding/json"

// AnnotationStated holds a MachineSet's StatedRecord as JSON.
const AnnotationStated = AnnotationPrefix + "stated"

// StatedRecord says which optional fields of a set's providerSpec are its pool's, and so go when the pool drops them.
// A set without one has none that are.
type StatedRecord struct {
	// Fields are those that the pool has stated, and the template has had as stated.
	Fields []string `json:"fields,omitempty"`
	// Dropped are those that the template has lost, and some of the set's Machines may still have.
	Dropped []string `json:"dropped,omitempty"`
}

// Stated is empty for nil, and for a record that makes no sense.
func (s *MachineSet) Stated() StatedRecord {
	var record StatedRecord
	if s == nil || s.Annotations[AnnotationStated] == "" ||
		json.Unmarshal([]byte(s.Annotations[AnnotationStated]), &record) != nil {
		return StatedRecord{}
	}
	return record
}

// String is the annotation's value, and empty for an empty record.
func (r StatedRecord) String() string {
	if len(r.Fields)+len(r.Dropped) == 0 {
		return ""
	}
	text, _ := json.Marshal(r) // Strings always marshal.
	return string(text)
}

// Applied is a providerSpec that has what its pool states.
type Applied struct {
	// Spec is the very same text as before if nothing had to change.
	Spec ProviderSpec
	// Stated names the optional fields that the pool states. Differing names those, stated or dropped, that were changed.
	Stated, Differing []string
}

// Traits is what the spoke's other controllers go by in a providerSpec. What a platform cannot tell is empty.
type Traits struct {
	// Size changes whenever the CPUs, memory or GPUs do.
	Size  string
	Image string
	// Architecture is spelled as in the label kubernetes.io/arch.
	Architecture string
}

// Architectures.
const (
	AMD64 = "amd64"
	ARM64 = "arm64"
	S390X = "s390x"
)
