// Package annotations holds the name of every annotation that poolkeeper reads or writes, and the format of those
// that it stores. What a release has written must stay readable: a golden test pins each format.
package annotations

// Prefix starts every annotation of poolkeeper's own.
const Prefix = "poolkeeper.io/"

// Users put these on a MachinePool.
const (
	Override           = "hive.openshift.io/override-machinepool-platform"
	Image              = "hive.openshift.io/image-id-override"
	ExtraSecurityGroup = "hive.openshift.io/extra-worker-security-group"

	AllowNoWorkers = Prefix + "allow-no-workers"
	AutoRepair     = Prefix + "auto-repair"
	AvoidZones     = Prefix + "avoid-zones" // It can be on the ClusterDeployment too.
	DeletionPolicy = Prefix + "deletion-policy"
	FallbackTypes  = Prefix + "fallback-types"
	Grace          = Prefix + "registration-grace"
	MaxAge         = Prefix + "max-age"
	MaxSurge       = Prefix + "max-surge"
	ReplaceBefore  = Prefix + "replace-before"
	SpecPatch      = Prefix + "provider-spec-patch"
	RolloutOrder   = Prefix + "rollout-order"
	RolloutWindow  = Prefix + "rollout-window"
	SyncMachines   = Prefix + "sync-machines"
)

// Users put these on a Machine or its Node.
const (
	Replace      = Prefix + "replace"
	DoNotDisrupt = Prefix + "do-not-disrupt"
	// ScaleDownDisabled is the autoscaler's, and counts as DoNotDisrupt.
	ScaleDownDisabled = "cluster-autoscaler.kubernetes.io/scale-down-disabled"
)

// OnDemand ends a spot pool's FallbackTypes, and stands for its own type without spot.
const OnDemand = "on-demand"

// Zones is a pool's copy of PoolSets, where the names of its sets do not tell their zones. It outlives them.
// It has a prefix of its own, because the controller writes it and it is no edit.
const Zones = "status." + Prefix + "zones"

// These are on a ClusterDeployment.
const (
	FakeCluster     = "hive.openshift.io/fake-cluster"
	LogFields       = "hive.openshift.io/additional-log-fields"
	PowerStatePause = "hive.openshift.io/powerstate-pause"
	ReconcilePause  = "hive.openshift.io/reconcile-pause"
	Relocate        = "hive.openshift.io/relocate"
	SyncSetPause    = "hive.openshift.io/syncset-pause"
	// TakeOver says that SyncSetPause is to pause only Hive.
	TakeOver = Prefix + "take-over"
)

// poolkeeper keeps these on a MachineSet.
const (
	// Owner names the set's pool on the hub, as namespace/name.
	Owner = Prefix + "owner"
	// Stray is "true" on a set that has a pool's label, and that the pool has reported as not its own.
	Stray = Prefix + "stray"
	// SubnetRef holds the SubnetDigest that ties the subnet label to the reference that it was found for.
	SubnetRef = Prefix + "subnet-ref"
	// SubnetZone is on a set that names no zone, so that it can be scaled while EC2 cannot be asked.
	SubnetZone = Prefix + "subnet-zone"
	// FailureDomain names that of a set whose providerSpec does not tell. On Nutanix " on " and the Prism Element
	// that it was found by follow, so that scaling does not need the spoke's Infrastructure.
	FailureDomain = Prefix + "failure-domain"
	// HealthCheck is "true" while the set's pool has a MachineHealthCheck, or is about to. Only then are those read.
	HealthCheck = Prefix + "health-check"
	// Surge counts the replicas that a rollout has added.
	Surge = Prefix + "surge"
	// ScaleDownWas holds the set's own ScaleDown, or "none", while a rollout has replaced that.
	ScaleDownWas = Prefix + "scale-down-was"

	// Each of these holds its record, as JSON.

	Fallback          = Prefix + "fallback"
	PinnedImageWrites = Prefix + "pinned-image-writes"
	PoolSets          = Prefix + "pool-sets"
	Rebalance         = Prefix + "rebalance"
	Retried           = Prefix + "retried"
	Rollout           = Prefix + "rollout"
	Stated            = Prefix + "stated"
)

// Released holds a Machine's ReleaseRecord.
const Released = Prefix + "released"

// These labels repeat what must be undone when a step ends, in case its annotations are lost.
const (
	LabelPrefix = "released." + Prefix
	// LabelReleasedPool and LabelReleasedSet say whose a released Machine is.
	LabelReleasedPool = LabelPrefix + "pool"
	LabelReleasedSet  = LabelPrefix + "set"
	// LabelHoldOff is "true" on a set whose ScaleDown is a rollout's.
	LabelHoldOff = LabelPrefix + "hold-off"
)

// A rule's UID follows these, on a Node.
const (
	// HeldByPrefix holds a GateRecord.
	HeldByPrefix = Prefix + "held-by-"
	// CompletedPrefix says that the Node has passed a bootstrap-only rule.
	// node-readiness-controller put the rule's name after it before v0.4.0.
	CompletedPrefix = "readiness.k8s.io/bootstrap-completed-"
)

// The spoke's own controllers read or write these.
const (
	// DeleteMachine and OldDeleteMachine both make a Machine the first to go as its set shrinks.
	DeleteMachine    = "machine.openshift.io/delete-machine"
	OldDeleteMachine = "machine.openshift.io/cluster-api-delete-machine"
	InstanceState    = "machine.openshift.io/instance-state"
	// Machine is on a Node, and names the Machine that it is or was linked to.
	Machine = "machine.openshift.io/machine"
	// Paused stops a MachineHealthCheck.
	Paused = "cluster.x-k8s.io/paused"
	// MachineAutoscaler is on a set that an autoscaler is in charge of.
	MachineAutoscaler = "autoscaling.openshift.io/machineautoscaler"
	// ScaleDown is how long the autoscaler lets one of a set's Nodes be unneeded, from OpenShift 4.18.
	ScaleDown = "machine.openshift.io/autoscaling-options-scaledownunneededtime"
)
