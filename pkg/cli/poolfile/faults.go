package poolfile

import (
	"cmp"
	"encoding/json"
	"errors"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/agnivade/levenshtein"
	"github.com/go-json-experiment/json/jsontext"
	structural "k8s.io/apiextensions-apiserver/pkg/apiserver/schema"
	openapierrors "k8s.io/kube-openapi/pkg/validation/errors"
)

// validate runs the API server's own validator, for types, ranges, enumerations and, if content is whole,
// required fields.
func (s *Schema) validate(content map[string]any, origin Origin, whole bool) []error {
	var faults []error
	mistyped := map[string]bool{}
	for _, err := range s.validator.Validate(content).Errors {
		fault, ok := errors.AsType[*openapierrors.Validation](err)
		if !ok {
			faults = append(faults, origin.errorf("", "%v", err))
			continue
		}
		path, message := fault.Name, strings.TrimPrefix(fault.Error(), fault.Name+" in body ")
		schema, value, rest := locate(s.root, content, path)
		switch {
		case fault.Code() == openapierrors.RequiredFailCode && !whole, mistyped[path]:
			continue
		case fault.Code() == openapierrors.InvalidTypeCode && rest == "":
			mistyped[path], message = true, cmp.Or(wrongType(schema.Type, value), message)
		}
		faults = append(faults, origin.errorf(path, "%s", message))
	}
	slices.SortFunc(faults, func(a, b error) int { return cmp.Compare(a.Error(), b.Error()) })
	return faults
}

// locate follows a path such as spec.taints[0].key as far as the schema knows it, and returns the rest.
func locate(schema *structural.Structural, value any, path string) (_ *structural.Structural, _ any, rest string) {
	for path != "" {
		fields, _ := value.(map[string]any)
		items, _ := value.([]any)
		name := path[:strings.IndexAny(path+".", ".[")]
		property, known := schema.Properties[name]
		switch {
		case known:
			schema, value, path = &property, fields[name], path[len(name):]
		case schema.Items != nil && path[0] == '[':
			name, path, _ = strings.Cut(path[1:], "]")
			schema, value = schema.Items, nil
			if i, err := strconv.Atoi(name); err == nil && i >= 0 && i < len(items) {
				value = items[i]
			}
		case schema.AdditionalProperties != nil && schema.AdditionalProperties.Structural != nil && fields[path] != nil:
			return schema.AdditionalProperties.Structural, fields[path], ""
		default:
			return schema, value, path
		}
		path = strings.TrimPrefix(path, ".")
	}
	return schema, value, ""
}

// wrongType says more than the validator, which leaves out the value. It says nothing of a string in a wrong format.
func wrongType(want string, value any) string {
	names := map[string]string{"object": "an object", "array": "a list", "integer": "a whole number"}
	encoded, _ := json.Marshal(value) // It was parsed as JSON.
	message := "must be " + cmp.Or(names[want], "a "+want) + ", not " + describe(encoded)
	switch actual := jsontext.Value(encoded).Kind(); {
	case want == "", want == "string" && actual == '"':
		return ""
	case want == "string" && actual != '{' && actual != '[':
		return message + ": put it in quotes"
	}
	return message
}

func describe(value []byte) string {
	const longest = 60
	text := string(value[:min(len(value), longest)])
	if len(value) > longest {
		text = strings.ToValidUTF8(text, "") + "..."
	}
	switch jsontext.Value(value).Kind() {
	case '{':
		return "an object"
	case '[':
		return "a list"
	case '"':
		return "the string " + text
	}
	return text
}

// suggest names a field that an unknown one may be a misspelling of.
func (s *Schema) suggest(path string) string {
	parent, _, key := locate(s.root, nil, path)
	for _, name := range slices.Sorted(maps.Keys(parent.Properties)) {
		if resembles(key, name) {
			return "; did you mean " + name + "?"
		}
	}
	return ""
}

// resembles tells whether two words differ, case aside, by up to two slips and in less than half of their letters.
func resembles(a, b string) bool {
	if len(a) > len(b)+2 {
		return false
	}
	slips := levenshtein.ComputeDistance(strings.ToLower(a), strings.ToLower(b))
	return slips <= 2 && 2*slips < min(len(a), len(b))
}
