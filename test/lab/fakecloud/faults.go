package fakecloud

import (
	"context"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// FaultsName is the ConfigMap in the spoke's default namespace by which a person, or a test, breaks things.
const FaultsName = "faults"

// The keys of that ConfigMap. Each value is a list with commas: of instance types for FailingTypes, else of zones.
const (
	// NoCapacity leaves new Machines Provisioning, with EC2's answer in their provider status.
	NoCapacity = "no-capacity"
	// FailingTypes makes new Machines Failed.
	FailingTypes = "failing-types"
	// NeverJoin leaves new Machines Provisioned.
	NeverJoin = "never-join"
	// BlockedDrains keeps deleted Machines that have a Node, as a PodDisruptionBudget would.
	BlockedDrains = "blocked-drains"
)

// FaultKeys lists the keys that have an effect.
func FaultKeys() []string { return []string{NoCapacity, FailingTypes, NeverJoin, BlockedDrains} }

// Faults is the ConfigMap's data.
type Faults map[string]string

// ReadFaults returns none if there is no ConfigMap.
func ReadFaults(ctx context.Context, spoke client.Reader) (Faults, error) {
	stored := Faults{}.ConfigMap()
	err := spoke.Get(ctx, client.ObjectKeyFromObject(stored), stored)
	return stored.Data, client.IgnoreNotFound(err)
}

// ConfigMap starts the faults when it is created, and ends them when it is deleted.
func (f Faults) ConfigMap() *corev1.ConfigMap {
	return &corev1.ConfigMap{
		ObjectMeta: metav1.ObjectMeta{Namespace: metav1.NamespaceDefault, Name: FaultsName}, Data: maps.Clone(f),
	}
}

func (f Faults) has(key, item string) bool {
	return slices.Contains(strings.FieldsFunc(f[key], func(r rune) bool { return r == ',' || r == ' ' }), item)
}
