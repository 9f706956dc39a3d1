package model

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	jsonpatch "github.com/evanphx/json-patch/v5"
	jsonv2 "github.com/go-json-experiment/json"
	kjson "sigs.k8s.io/json"

	"poolkeeper.io/poolkeeper/pkg/util/order"
	"poolkeeper.io/poolkeeper/pkg/util/phrase"
	"poolkeeper.io/poolkeeper/pkg/util/tolerant"
)

// ProviderSpec is the JSON that describes a machine to its cloud. It stays text, so that the fields
// of newer OpenShift releases survive.
type ProviderSpec string

// Fields is a JSON merge patch for a ProviderSpec: nil removes a field, and a list replaces the whole list.
type Fields map[string]any

// Decode reads the fields that T knows.
func Decode[T any](spec ProviderSpec) (*T, error) {
	var value *T
	err := tolerant.Unmarshal([]byte(spec), &value)
	// The parser's own words differ from one process to the next, and a status must not.
	switch misfit, is := errors.AsType[*jsonv2.SemanticError](err); {
	case is && misfit.JSONPointer != "":
		return nil, fmt.Errorf("its providerSpec cannot be read at %s",
			strings.Join(slices.Collect(misfit.JSONPointer.Tokens()), "."))
	case err != nil:
		return nil, errors.New("its providerSpec cannot be read as a JSON object")
	case value == nil:
		return nil, errors.New("its providerSpec is empty")
	default:
		return value, nil
	}
}

// Encode turns a platform's own type into a ProviderSpec.
func Encode[T any](value *T) (ProviderSpec, error) {
	text, err := json.Marshal(value)
	return ProviderSpec(text), err
}

// With returns the spec with the fields merged in. Without fields, that is the very same text.
func (s ProviderSpec) With(fields Fields) (ProviderSpec, error) {
	if len(fields) == 0 {
		return s, nil
	}
	patch, err := json.Marshal(fields)
	if err != nil {
		return s, err
	}
	merged, err := jsonpatch.MergePatch([]byte(s), patch)
	if err != nil {
		return s, fmt.Errorf("its providerSpec cannot be changed: %w", err)
	}
	return ProviderSpec(merged), nil
}

// PatchTo returns the fields that make another spec of this one. There are none if either cannot be read.
func (s ProviderSpec) PatchTo(other ProviderSpec) Fields {
	var patch Fields
	if text, err := jsonpatch.CreateMergePatch([]byte(s), []byte(other)); err == nil {
		_ = kjson.UnmarshalCaseSensitivePreserveInts(text, &patch) // It has just been made.
	}
	return patch
}

// Diff names the first few values in which another spec differs. It is empty if none does.
func (s ProviderSpec) Diff(other ProviderSpec) string {
	return phrase.List(order.Map(s.edits(other),
		func(edit Edit) string { return strings.TrimPrefix(edit.String(), "providerSpec.") }))
}

func (s ProviderSpec) edits(other ProviderSpec) []Edit {
	if s == other {
		return nil
	}
	before, after := fields{}, fields{}
	before.addJSON("providerSpec", string(s))
	after.addJSON("providerSpec", string(other))
	return before.edits(after)
}
