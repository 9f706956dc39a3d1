package annotations

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"hash/fnv"
	"maps"
	"slices"
	"strings"

	machinev1 "github.com/openshift/api/machine/v1beta1"
	"github.com/tidwall/gjson"

	hivev1 "poolkeeper.io/poolkeeper/pkg/apis/hive/v1"
)

// Digest identifies a text in a record.
func Digest(text string) string {
	digest := fnv.New64a()
	digest.Write([]byte(text))
	return fmt.Sprintf("%016x", digest.Sum64())
}

// EditDigest changes with a pool's spec, and with the annotations that either controller reads. It goes by the
// values that the pool has, so a field that a later release adds to the type does not look like an edit.
func EditDigest(p *hivev1.MachinePool) string {
	return Digest(fmt.Sprint(Values(p.Spec), steering(p)))
}

// IsEdit tells whether a stored digest is that of the pool as it is. Format 2 hashed the spec as Go encodes it.
func IsEdit(stored string, p *hivev1.MachinePool) bool {
	encoded, _ := json.Marshal(p.Spec) // It was decoded from JSON.
	return stored == EditDigest(p) || stored == Digest(fmt.Sprintf("%s\n%v", encoded, steering(p)))
}

func steering(p *hivev1.MachinePool) map[string]string {
	read := maps.Clone(p.Annotations)
	maps.DeleteFunc(read, func(key, _ string) bool {
		return !strings.HasPrefix(key, Prefix) && !slices.Contains([]string{Override, Image, ExtraSecurityGroup}, key)
	})
	return read
}

// Values lists what is not empty in a part of the API, by JSON path and in order, for a digest.
func Values[T any](of T) []string {
	var values []string
	var add func(path string, value gjson.Result)
	add = func(path string, value gjson.Result) {
		switch {
		case value.Raw == "{}" && strings.HasSuffix(path, ".spotMarketOptions"): // It asks for spot instances.
			values = append(values, path)
		case value.Type == gjson.JSON:
			for key, member := range value.ForEach {
				add(path+"."+key.String(), member)
			}
		case !slices.Contains([]string{`""`, "0", "false", "null"}, value.Raw):
			values = append(values, path+"="+value.Raw)
		}
	}
	text, _ := json.Marshal(of) // It was decoded from JSON.
	add("", gjson.ParseBytes(text))
	slices.Sort(values)
	return values
}

// SharesDigest identifies a division of a pool among its zones.
func SharesDigest(parts []string) string {
	digest := fnv.New32a()
	digest.Write([]byte(strings.Join(slices.Sorted(slices.Values(parts)), ",")))
	return fmt.Sprintf("%08x", digest.Sum32())
}

// SubnetDigest ties a subnet ID to the reference that it was found for.
func SubnetDigest(zone string, reference machinev1.AWSResourceReference, id string) string {
	text, _ := json.Marshal(reference) // Strings always marshal.
	sum := sha256.Sum256(fmt.Appendf(nil, "%s\n%s\n%s", zone, text, id))
	return fmt.Sprintf("%x", sum[:16])
}
