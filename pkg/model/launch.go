package model

import (
	"slices"
	"strings"
)

// LaunchFault is the kind of a cloud's refusal to launch a Machine.
type LaunchFault int

// The kinds. Another instance type can help with the last four.
const (
	NoLaunchFault LaunchFault = iota
	OtherLaunchFault
	NoCapacity
	TypeUnsupported
	QuotaExceeded
	SpotPriceTooLow
)

// ClassifyLaunch reads a launch error once, before it is clipped. It has to go by the wording,
// because the Machine API drops the error code of most refusals.
func ClassifyLaunch(text string) LaunchFault {
	says := func(phrases ...string) bool {
		return slices.ContainsFunc(phrases, func(phrase string) bool { return strings.Contains(text, phrase) })
	}
	switch {
	case text == "":
		return NoLaunchFault
	case says("error getting "): // The look-up of an image, a group or a subnet, whatever words it quotes.
		return OtherLaunchFault
	case says("InsufficientInstanceCapacity", "currently do not have sufficient", "no Spot capacity available"):
		return NoCapacity
	case says("Unsupported:", "not supported in your requested Availability Zone",
		"configuration is currently not supported"):
		return TypeUnsupported
	case says("VcpuLimitExceeded", "InstanceLimitExceeded", "than your current vCPU limit",
		"current instance limit", "quota allows for", "MaxSpotInstanceCountExceeded",
		"Max spot instance count exceeded"):
		return QuotaExceeded
	case says("SpotMaxPriceTooLow", "lower than the minimum required Spot"):
		return SpotPriceTooLow
	default:
		return OtherLaunchFault
	}
}

// IsOfType tells whether another instance type might launch.
func (f LaunchFault) IsOfType() bool { return f >= NoCapacity }
