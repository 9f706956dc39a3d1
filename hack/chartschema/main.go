// Command chartschema writes the chart's values.schema.json. To values.json it adds the definitions that
// follow from code: the commands' flags, and the Kubernetes types that the chart passes through.
package main

import (
	_ "embed"
	"encoding/json"
	"log"
	"maps"
	"os"
	"reflect"
	"strings"

	jsonpatch "github.com/evanphx/json-patch/v5"
	"github.com/spf13/pflag"
	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"

	policyv1 "poolkeeper.io/poolkeeper/pkg/apis/poolkeeper/v1alpha1"
	"poolkeeper.io/poolkeeper/pkg/cli"
)

//go:generate go run . ../../config/chart/values.schema.json

//go:embed values.json
var handwritten []byte

// schema is as much of JSON Schema as it takes to tell a misspelt key. The API server checks the values.
type schema struct {
	Ref                  string            `json:"$ref,omitempty"`
	Type                 string            `json:"type,omitempty"`
	AdditionalProperties *bool             `json:"additionalProperties,omitempty"`
	Properties           map[string]schema `json:"properties,omitempty"`
	Items                *schema           `json:"items,omitempty"`
}

func main() {
	if len(os.Args) != 2 {
		log.Fatal("usage: chartschema FILE")
	}
	text, err := generate()
	if err == nil {
		err = os.WriteFile(os.Args[1], text, 0o600)
	}
	if err != nil {
		log.Fatal(err)
	}
}

func generate() ([]byte, error) {
	definitions := map[string]schema{
		"env":           keysOf(reflect.TypeFor[[]corev1.EnvVar]()),
		"tolerations":   keysOf(reflect.TypeFor[[]corev1.Toleration]()),
		"volumes":       keysOf(reflect.TypeFor[[]corev1.Volume]()),
		"volumeMounts":  keysOf(reflect.TypeFor[[]corev1.VolumeMount]()),
		"peers":         keysOf(reflect.TypeFor[[]networkingv1.NetworkPolicyPeer]()),
		"egress":        keysOf(reflect.TypeFor[[]networkingv1.NetworkPolicyEgressRule]()),
		"rolloutPolicy": keysOf(reflect.TypeFor[policyv1.PolicySpec]()),
	}
	for _, name := range []string{"run", "gate"} {
		command, _, err := cli.NewCommand().Find([]string{name})
		if err != nil {
			return nil, err
		}
		settings := closedObject()
		add := func(flag *pflag.Flag) { settings.Properties[flag.Name] = schema{Ref: "#/definitions/setting"} }
		command.LocalFlags().VisitAll(add)
		command.InheritedFlags().VisitAll(add)
		definitions[name+"Settings"] = settings
	}
	patch, err := json.Marshal(map[string]map[string]schema{"definitions": definitions})
	if err != nil {
		return nil, err
	}
	merged, err := jsonpatch.MergePatch(handwritten, patch)
	if err != nil {
		return nil, err
	}
	// A map has its keys sorted, so the output is stable.
	var document map[string]any
	if err := json.Unmarshal(merged, &document); err != nil {
		return nil, err
	}
	text, err := json.MarshalIndent(document, "", "  ")
	return append(text, '\n'), err
}

func closedObject() schema {
	return schema{Type: "object", AdditionalProperties: new(false), Properties: map[string]schema{}}
}

// keysOf leaves maps free, and types with an encoding of their own, such as quantities.
func keysOf(t reflect.Type) schema {
	switch {
	case t.Kind() == reflect.Pointer:
		return keysOf(t.Elem())
	case t.Kind() == reflect.Slice:
		return schema{Type: "array", Items: new(keysOf(t.Elem()))}
	case t.Kind() != reflect.Struct, reflect.PointerTo(t).Implements(reflect.TypeFor[json.Unmarshaler]()):
		return schema{}
	}
	object := closedObject()
	for field := range t.Fields() {
		if name, _, _ := strings.Cut(field.Tag.Get("json"), ","); name != "" {
			object.Properties[name] = keysOf(field.Type)
		} else {
			maps.Copy(object.Properties, keysOf(field.Type).Properties)
		}
	}
	return object
}
