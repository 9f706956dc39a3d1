// Package model holds the values that the steps of a pass exchange: what a spoke has,
// where MachineSets are and should be, and the changes that follow.
// It does no I/O, and treats the objects of a Snapshot as immutable.
package model

// Namespace holds a spoke's MachineSets, Machines and MachineAutoscalers.
const Namespace = "openshift-machine-api"

// Labels on a spoke's objects.
const (
	LabelPool    = "hive.openshift.io/machine-pool"
	LabelManaged = "hive.openshift.io/managed"
	LabelSubnet  = "hive.openshift.io/subnet-id"

	LabelCluster    = "machine.openshift.io/cluster-api-cluster"
	LabelMachineSet = "machine.openshift.io/cluster-api-machineset"
	LabelRole       = "machine.openshift.io/cluster-api-machine-role"
	LabelType       = "machine.openshift.io/cluster-api-machine-type"
	LabelOS         = "machine.openshift.io/os-id"
)

// Machine roles.
const (
	RoleWorker = "worker"
	RoleMaster = "master"
)
