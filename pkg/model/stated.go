package model

import (
	"poolkeeper.io/poolkeeper/pkg/annotations"
)

// Stated is empty for nil.
func (s *MachineSet) Stated() annotations.StatedRecord {
	if s == nil {
		return annotations.StatedRecord{}
	}
	return annotations.Decode[annotations.StatedRecord](s.Annotations[annotations.Stated])
}

// Applied is a providerSpec that has what its pool states.
type Applied struct {
	// Spec is the very same text as before if nothing had to change.
	Spec ProviderSpec
	// Stated names the optional fields that the pool states.
	// Differing names those, stated or dropped, that were changed.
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
