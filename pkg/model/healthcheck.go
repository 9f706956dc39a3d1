package model

import (
	"encoding/json"

	machinev1 "github.com/openshift/api/machine/v1beta1"

	"poolkeeper.io/poolkeeper/pkg/annotations"
)

// KindHealthCheck is read only from a spoke with a pool that asks for one, or has had one.
const KindHealthCheck Kind = "MachineHealthCheck"

// HealthCheck is a MachineHealthCheck.
type HealthCheck struct {
	Meta

	Labels, Annotations map[string]string
	Spec                machinev1.MachineHealthCheckSpec
}

func (*HealthCheck) Kind() Kind { return KindHealthCheck }

func (h *HealthCheck) WithMetadata(m Meta) Object { c := *h; c.Meta = m; return &c }

// Pool is the spec.name of the pool that owns the check, if any.
func (h *HealthCheck) Pool() string { return h.Labels[LabelPool] }

func (h *HealthCheck) fields() fields {
	f := fields{}
	f.addMap("labels", h.Labels)
	f.addMap("annotations", h.Annotations)
	spec, _ := json.Marshal(h.Spec) // It holds only strings and numbers.
	f.addJSON("spec", string(spec))
	return f
}

// HasHealthCheck tells whether the set's pool may have one.
func (s *MachineSet) HasHealthCheck() bool { return s.Annotations[annotations.HealthCheck] != "" }
