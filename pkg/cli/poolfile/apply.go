package poolfile

import (
	"encoding/json"
	"errors"
	"fmt"

	jsonpatch "github.com/evanphx/json-patch/v5"
	jsonv2 "github.com/go-json-experiment/json"
	"github.com/tidwall/gjson"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	kubejson "k8s.io/apimachinery/pkg/util/json"
	"k8s.io/apimachinery/pkg/util/jsonmergepatch"

	"poolkeeper.io/poolkeeper/pkg/annotations"
	hivev1 "poolkeeper.io/poolkeeper/pkg/apis/hive/v1"
	"poolkeeper.io/poolkeeper/pkg/hub"
	"poolkeeper.io/poolkeeper/pkg/model"
	"poolkeeper.io/poolkeeper/pkg/problem"
)

// The reasons for an edit that the hub's admission rules do not allow, and for one that they would not let be undone.
const (
	hubWouldRefuse       problem.Reason = "HubWouldRefuse"
	revertWouldBeRefused problem.Reason = "RevertWouldBeRefused"
)

// Applied is a pool as `kubectl apply` would leave it.
type Applied struct {
	Pool *hivev1.MachinePool
	// Refusal is set if the hub would not take the edit, and Warning if it would not take its revert.
	Refusal, Warning *problem.Problem
	// Unchanged is true if the hub has the pool so already.
	Unchanged bool
}

// decodeWithoutServerFields leaves out what the hub keeps for itself, and a file that was exported from it still holds.
// The content stays unstructured, since the hub's CRD may have fields that poolkeeper's types lack.
func decodeWithoutServerFields(text []byte) (content map[string]any, err error) {
	err = kubejson.Unmarshal(text, &content)
	delete(content, "status")
	for _, field := range []string{
		"uid", "resourceVersion", "generation", "creationTimestamp", "deletionTimestamp", "managedFields", "finalizers",
	} {
		unstructured.RemoveNestedField(content, "metadata", field)
	}
	return content, err
}

// Apply merges a manifest that has passed Check into the pool that the hub stores, which is nil if there is none.
func (s *Schema) Apply(m Manifest, stored json.RawMessage) (Applied, error) {
	if stored != nil && addsNothing(m.json, stored) { // Most of a fleet's pools, which are spared the costly merge.
		var decoded hub.Pool
		if decoded.UnmarshalJSON(stored) == nil {
			delete(decoded.Annotations, corev1.LastAppliedConfigAnnotation)
			return Applied{Pool: &decoded.MachinePool, Unchanged: true}, nil
		}
	}
	content, err := decodeWithoutServerFields(m.json)
	if err == nil && stored != nil {
		content, err = merge(content, stored)
	}
	if err != nil {
		return Applied{}, m.Origin.errorf("", "%v", err)
	}
	applyDefaults(content, s.root)
	if content["spec"] == nil {
		return Applied{}, m.Origin.errorf("spec", "is required")
	}
	if faults := s.validate(content, m.Origin, true); len(faults) > 0 {
		return Applied{}, errors.Join(faults...)
	}

	// What cannot be decoded is this pool's problem alone, since it may come from the hub.
	var decoded hub.Pool
	merged := encode(content)
	if err := decoded.UnmarshalJSON(merged); err != nil {
		return Applied{}, m.Origin.errorf("", "%v", err)
	}
	result := Applied{Pool: &decoded.MachinePool}
	result.Pool.APIVersion, result.Pool.Kind, result.Pool.Namespace = apiVersion, kind, m.Key.Namespace
	delete(result.Pool.Annotations, corev1.LastAppliedConfigAnnotation) // It records the file before this one.
	if stored != nil {
		if result.Unchanged = asksForTheSame(stored, merged); !result.Unchanged {
			result.Refusal, result.Warning = checkPlatformEdit(stored, merged)
		}
	}
	return result, nil
}

func encode(content map[string]any) []byte {
	encoded, _ := jsonv2.Marshal(content) // It was parsed as JSON.
	return encoded
}

func annotation(object []byte, key string) string {
	return gjson.GetBytes(object, "metadata.annotations."+gjson.Escape(key)).Str
}

// merge is kubectl's three-way merge: a field that the file lacks goes only if the last apply set it.
func merge(file map[string]any, stored []byte) (merged map[string]any, err error) {
	lastApplied := map[string]any{}
	if text := annotation(stored, corev1.LastAppliedConfigAnnotation); text != "" {
		if lastApplied, err = decodeWithoutServerFields([]byte(text)); err != nil {
			return nil, fmt.Errorf("the stored object's annotation %s: %w", corev1.LastAppliedConfigAnnotation, err)
		}
	}
	// kubectl adds its own annotation, so a file without any does not take away those of other writers.
	if metadata, ok := file["metadata"].(map[string]any); ok && metadata["annotations"] == nil {
		metadata["annotations"] = map[string]any{}
	}
	patch, err := jsonmergepatch.CreateThreeWayJSONMergePatch(encode(lastApplied), encode(file), stored)
	if err != nil {
		return nil, err
	}
	patched, err := jsonpatch.MergePatch(stored, patch)
	if err != nil {
		return nil, err
	}
	err = kubejson.Unmarshal(patched, &merged)
	return merged, err
}

// checkPlatformEdit compares the JSON, since the rule also covers the fields that poolkeeper does not read.
func checkPlatformEdit(before, after []byte) (refusal, warning *problem.Problem) {
	platform := func(pool []byte) model.ProviderSpec {
		return model.ProviderSpec(gjson.GetBytes(pool, "spec.platform").Raw)
	}
	overrides := func(pool []byte) bool { return annotations.IsTrue(annotation(pool, annotations.Override)) }
	const remedy = "Annotate the pool " + annotations.Override + "=true in a commit of its own, and keep that."
	switch edits := platform(before).Diff(platform(after)); {
	case edits != "" && !overrides(after):
		return problem.New(hubWouldRefuse, "The hub would refuse this edit, because spec.platform is immutable: %s.",
			edits).Fix(remedy + " Or make a new pool."), nil
	case edits != "" && !overrides(before):
		return nil, problem.New(revertWouldBeRefused, "This edits spec.platform and also adds the annotation that "+
			"allows it. A `git revert` would take both back, which the hub refuses.").Fix(remedy)
	default:
		return nil, nil
	}
}
