package gcp

import (
	"cmp"
	"slices"
	"strings"

	"poolkeeper.io/poolkeeper/pkg/model"
)

// The boot disk types that the spoke admits.
const (
	pdStandard = "pd-standard"
	pdBalanced = "pd-balanced"
	pdSSD      = "pd-ssd"
	hyperdisk  = "hyperdisk-balanced"
)

const defaultDiskGB = 128

func familyOf(machineType string) string {
	family, _, _ := strings.Cut(machineType, "-")
	return family
}

func isOfFamily(machineType string, families ...string) bool {
	return slices.Contains(families, familyOf(machineType))
}

// bootDiskTypes returns those that a machine type is not known to refuse, the default first.
func bootDiskTypes(machineType string) []string {
	switch {
	case isOfFamily(machineType, "c4", "c4a", "c4d", "n4", "n4a", "n4d", "h4d", "m4", "x4", "a4", "a4x", "g4"),
		strings.HasPrefix(machineType, "a3-ultragpu"):
		return []string{hyperdisk}
	case isOfFamily(machineType, "h3"):
		return []string{hyperdisk, pdBalanced}
	case isOfFamily(machineType, "c3", "c3d", "z3", "m1", "m2", "m3", "a3", "g2"):
		return []string{pdSSD, pdBalanced, hyperdisk}
	default:
		return []string{pdSSD, pdBalanced, pdStandard, hyperdisk}
	}
}

func defaultDiskType(machineType string) string { return bootDiskTypes(machineType)[0] }

// surelyBoots is for a disk type that the pool has not chosen. The spoke reads an empty one as pd-standard.
func surelyBoots(machineType, diskType string) bool {
	if diskType == hyperdisk &&
		isOfFamily(machineType, "e2", "n1", "n2", "n2d", "t2a", "t2d", "c2", "c2d", "a2", "g2") {
		return false
	}
	return slices.Contains(bootDiskTypes(machineType), cmp.Or(diskType, pdStandard))
}

// canMigrate is false for bare metal, and for the families that come with GPUs.
func canMigrate(machineType string) bool {
	return !isOfFamily(machineType, "a2", "a3", "a4", "a4x", "g2", "g4") && !strings.HasSuffix(machineType, "-metal")
}

func architectureOfType(machineType string) string {
	switch {
	case machineType == "":
		return ""
	case isOfFamily(machineType, "t2a", "c4a", "n4a", "a4x"):
		return model.ARM64
	default:
		return model.AMD64
	}
}
