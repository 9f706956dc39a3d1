package fakecloud

import (
	"fmt"
	"net/http"

	machinev1 "github.com/openshift/api/machine/v1beta1"
	"k8s.io/utils/ptr"
)

// refusal is an error of EC2's RunInstances.
type refusal struct {
	status        int
	code, message string
}

// runInstances returns nil if EC2 would launch the instance.
func runInstances(spec instance, faults Faults) *refusal {
	for _, device := range spec.Devices {
		if fault := volumeFault(device); fault != "" {
			return &refusal{http.StatusBadRequest, "InvalidParameterCombination", fault}
		}
	}
	const noCapacity = "InsufficientInstanceCapacity"
	switch zone := spec.Placement.AvailabilityZone; {
	case faults.has(FailingTypes, spec.Type):
		return &refusal{http.StatusBadRequest, "Unsupported", fmt.Sprintf(
			"Your requested instance type (%s) is not supported in your requested Availability Zone (%s).",
			spec.Type, zone)}
	case !faults.has(NoCapacity, zone):
		return nil
	case spec.Spot != nil:
		return &refusal{http.StatusInternalServerError, noCapacity,
			"There is no Spot capacity available that matches your request."}
	default:
		return &refusal{http.StatusInternalServerError, noCapacity,
			fmt.Sprintf("We currently do not have sufficient %s capacity in %s.", spec.Type, zone)}
	}
}

func isUnnamed(device machinev1.BlockDeviceMappingSpec) bool { return device.DeviceName == nil }

// volumeLimits are in GiB and IOPS. The provider drops the IOPS of a type that takes none.
type volumeLimits struct{ minSize, maxSize, minIOPS, maxIOPS, iopsPerGiB, defaultIOPS int64 }

// volumeFault says why EC2 would refuse a volume, if it would.
func volumeFault(device machinev1.BlockDeviceMappingSpec) string {
	ebs := ptr.Deref(device.EBS, machinev1.EBSBlockDeviceSpec{})
	kind, size, iops := ptr.Deref(ebs.VolumeType, "gp2"), ptr.Deref(ebs.VolumeSize, 16), ptr.Deref(ebs.Iops, 0)
	limits, known := map[string]volumeLimits{
		"gp3": {1, 65536, 3000, 80000, 500, 3000}, "io1": {4, 16384, 100, 64000, 50, 0},
		"io2": {4, 65536, 100, 256000, 1000, 0},
		"gp2": {minSize: 1, maxSize: 16384}, "standard": {minSize: 1, maxSize: 1024},
		"st1": {minSize: 125, maxSize: 16384}, "sc1": {minSize: 125, maxSize: 16384},
	}[kind]
	if iops == 0 || limits.maxIOPS == 0 {
		iops = limits.defaultIOPS
	}
	switch isRoot := ptr.Deref(device.DeviceName, "/dev/xvda") == "/dev/xvda"; {
	case !known, isRoot && (kind == "st1" || kind == "sc1"):
		return fmt.Sprintf("The volume type %s cannot be used for this device.", kind)
	case size < limits.minSize || size > limits.maxSize:
		return fmt.Sprintf("A volume of %d GiB is out of range for %s.", size, kind)
	case iops < limits.minIOPS || iops > limits.maxIOPS:
		return fmt.Sprintf("The parameter iops must be from %d to %d for %s volumes.",
			limits.minIOPS, limits.maxIOPS, kind)
	case iops > max(limits.defaultIOPS, size*limits.iopsPerGiB):
		return fmt.Sprintf("Iops to volume size ratio is too high; maximum is %d.", limits.iopsPerGiB)
	case kind == "gp3" && int64(ptr.Deref(ebs.ThroughputMib, 0))*4 > iops:
		return "Throughput (MiBps) to iops ratio is too high; maximum is 0.25 MiBps per iops."
	default:
		return ""
	}
}
