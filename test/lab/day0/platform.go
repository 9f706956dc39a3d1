package day0

import (
	"encoding/json"

	utilruntime "k8s.io/apimachinery/pkg/util/runtime"

	hivev1 "poolkeeper.io/poolkeeper/pkg/apis/hive/v1"
)

// Platform returns the spec.platform that has the fields under a name, such as "gcp".
func Platform[F any](name string, fields F) (platform hivev1.MachinePoolPlatform) {
	text, err := json.Marshal(map[string]F{name: fields})
	utilruntime.Must(err)
	utilruntime.Must(json.Unmarshal(text, &platform))
	return platform
}
