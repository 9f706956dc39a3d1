// Package providerspec reads and patches the providerSpecs of Azure, GCP, OpenStack, IBM Cloud and Nutanix.
package providerspec

import (
	"cmp"
	"errors"
	"regexp"
	"strings"

	"poolkeeper.io/poolkeeper/pkg/model"
)

// NoZone stands for the failure domain of a machine that names none.
const NoZone = "(no zone)"

// zoneFields holds the fields in which these platforms name a failure domain.
type zoneFields struct {
	Zone             string `json:"zone"`
	AvailabilityZone string `json:"availabilityZone"`
	FailureDomain    struct {
		Name string `json:"name"`
	} `json:"failureDomain"`
	RootVolume struct {
		AvailabilityZone string `json:"availabilityZone"`
	} `json:"rootVolume"`
}

// ZoneOf returns a spec's failure domain, followed on OpenStack by a slash and its root volume's zone, if it has one.
// It is empty if the spec cannot be read.
func ZoneOf(spec model.ProviderSpec) string {
	z, err := model.Decode[zoneFields](spec)
	if err != nil {
		return ""
	}
	name := cmp.Or(z.Zone, z.AvailabilityZone, z.FailureDomain.Name, NoZone)
	if z.RootVolume.AvailabilityZone != "" {
		return name + "/" + z.RootVolume.AvailabilityZone
	}
	return name
}

// Spelled returns a zone as a providerSpec has it.
func Spelled(zone string) string {
	if zone == NoZone {
		return ""
	}
	return zone
}

// hugeExponent matches what follows a key.
var hugeExponent = regexp.MustCompile(`^\s*:\s*"\s*[-+]?[\d.]*[eE][-+]?\d{3}`)

// HugeQuantity names a field with a quantity such as 1e-999999999, which would take hours to parse, or returns "".
func HugeQuantity(text string) string {
	for _, key := range []string{`"diskSize"`, `"memorySize"`, `"systemDiskSize"`, `"maxPrice"`} {
		for _, rest, found := strings.Cut(text, key); found; _, rest, found = strings.Cut(rest, key) {
			if hugeExponent.MatchString(rest) {
				return strings.Trim(key, `"`)
			}
		}
	}
	return ""
}

// Decode reads the fields that T knows.
func Decode[T any](spec model.ProviderSpec) (*T, error) {
	if name := HugeQuantity(string(spec)); name != "" {
		return nil, errors.New("its providerSpec's " + name + " is out of range")
	}
	return model.Decode[T](spec)
}
