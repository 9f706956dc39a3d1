// Package predecessor tells whether Hive's own MachinePool controller may be writing, and to which clusters.
// That controller takes no lease, so its configuration is all that there is to go by.
package predecessor

import (
	"cmp"
	"fmt"
	"slices"

	"poolkeeper.io/poolkeeper/pkg/annotations"
	hivev1 "poolkeeper.io/poolkeeper/pkg/apis/hive/v1"
)

// StatefulSetName is that of Hive's controller.
const StatefulSetName = "hive-machinepool"

// StopInstruction says how Hive's controller is stopped for good.
const StopInstruction = "in HiveConfig, set the first entry named machinepool in spec.controllersConfig.controllers " +
	"to {name: machinepool, config: {replicas: 0}}, and add machinepool to spec.disabledControllers"

const (
	controllerName    = "machinepool"
	namespaceVariable = "HIVE_NS"
	secretVariable    = "HIVE_AWS_SERVICE_PROVIDER_CREDENTIALS_SECRET"
)

// IsTakenOver tells whether Hive has been paused for a cluster so that poolkeeper can have it. The cluster may be nil.
func IsTakenOver(cluster *hivev1.ClusterDeployment) bool {
	return cluster != nil && annotations.IsTrue(cluster.Annotations[annotations.SyncSetPause]) &&
		annotations.IsTrue(cluster.Annotations[annotations.TakeOver])
}

// MayWrite tells whether Hive's controller, while it runs, may write to a cluster's spoke.
func MayWrite(cluster *hivev1.ClusterDeployment) bool {
	return cluster.DeletionTimestamp == nil && !annotations.IsTrue(cluster.Annotations[annotations.SyncSetPause]) &&
		!annotations.IsTrue(cluster.Annotations[annotations.ReconcilePause])
}

// Config is the part of a HiveConfig's spec that is read.
type Config struct {
	TargetNamespace     string   `json:"targetNamespace"`
	MaintenanceMode     bool     `json:"maintenanceMode"`
	DisabledControllers []string `json:"disabledControllers"`
	ControllersConfig   struct {
		Controllers []controllerConfig `json:"controllers"`
	} `json:"controllersConfig"`
	ServiceProviderCredentialsConfig struct {
		AWS struct {
			CredentialsSecretRef hivev1.OptionalReference `json:"credentialsSecretRef"`
		} `json:"aws"`
	} `json:"serviceProviderCredentialsConfig"`
}

type controllerConfig struct {
	Name   string `json:"name"`
	Config struct {
		Replicas *int64 `json:"replicas"`
	} `json:"config"`
}

func (c *Config) namespace() string { return cmp.Or(c.TargetNamespace, "hive") }

// wantsNoPods goes by the first entry, as Hive's operator does.
func (c *Config) wantsNoPods() bool {
	for _, controller := range c.ControllersConfig.Controllers {
		if controller.Name == controllerName {
			return controller.Config.Replicas != nil && *controller.Config.Replicas == 0
		}
	}
	return false
}

// Environment fills in the variables that name the service provider's Secret, as Hive's operator does for its own pods.
// One that is set wins. The Config may be nil.
func (c *Config) Environment(getenv func(string) string) func(string) string {
	if c == nil {
		return getenv
	}
	fromHive := map[string]string{
		namespaceVariable: c.namespace(),
		secretVariable:    c.ServiceProviderCredentialsConfig.AWS.CredentialsSecretRef.Name,
	}
	return func(name string) string { return cmp.Or(getenv(name), fromHive[name]) }
}

// StatefulSet is one named StatefulSetName.
type StatefulSet struct {
	Namespace       string
	Wanted, Present int32
}

// State is what the hub says of Hive.
type State struct {
	// Config is nil if there is none.
	Config *Config
	// Namespace is where the StatefulSets were looked for.
	Namespace    string
	StatefulSets []StatefulSet
}

// InMaintenance tells whether Hive's administrator has asked that nothing act on Hive's objects.
func (s State) InMaintenance() bool { return s.Config != nil && s.Config.MaintenanceMode }

// Obstacle says why poolkeeper may not have every cluster, with the remedy.
// It is empty once Hive has been stopped for good.
func (s State) Obstacle() string {
	if s.InMaintenance() {
		return "HiveConfig has spec.maintenanceMode on, which stops " +
			StatefulSetName + " only for a while: work goes on when it is off"
	}
	for _, set := range s.StatefulSets {
		if set.Wanted == 0 && set.Present == 0 {
			continue
		}
		remedy := StopInstruction
		if s.Config != nil && s.Config.wantsNoPods() {
			remedy = "HiveConfig asks for none, so wait, and check Hive's operator if this lasts"
		}
		return fmt.Sprintf("Hive's controller, StatefulSet %s/%s, is not at zero replicas (spec %d, status %d): %s",
			set.Namespace, StatefulSetName, set.Wanted, set.Present, remedy)
	}
	switch {
	case s.Config == nil:
		return ""
	case !s.Config.wantsNoPods():
		return fmt.Sprintf("Hive's operator can start StatefulSet %s/%s at any time: %s",
			s.Namespace, StatefulSetName, StopInstruction)
	case len(s.StatefulSets) == 0 && !slices.Contains(s.Config.DisabledControllers, controllerName):
		return fmt.Sprintf("there is no StatefulSet %s/%s, so Hive is being upgraded, "+
			"or is older and runs the controller in hive-controllers: "+
			"in HiveConfig, add machinepool to spec.disabledControllers", s.Namespace, StatefulSetName)
	default:
		return ""
	}
}
