// Package tolerant decodes the objects that an API server stores and Go's types cannot hold, such as a number past
// int32 or a time in lower case. A stock client fails the whole list or watch for one of them.
//
// To use it, embed the API's type in one with UnmarshalJSON (which calls Decode) and DeepCopyObject, and Register that.
package tolerant

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	jsonv2 "github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"poolkeeper.io/poolkeeper/pkg/util/order"
	"poolkeeper.io/poolkeeper/pkg/util/phrase"
)

// Field is a value that could not be decoded, and was left out.
type Field struct {
	// Path is such as spec.taints[0].timeAdded, and Value the start of its JSON.
	Path, Value string
}

// Fields are those of one object, in a fixed order.
type Fields []Field

// SplitStatus separates the fields under status from the rest.
func (f Fields) SplitStatus() (status, rest Fields) {
	for _, each := range f {
		if each.Path == "status" || strings.HasPrefix(each.Path, "status.") {
			status = append(status, each)
		} else {
			rest = append(rest, each)
		}
	}
	return status, rest
}

// String names the first few with their values. It is empty if there are none.
func (f Fields) String() string {
	return phrase.List(order.Map(f, func(each Field) string { return each.Path + " (" + each.Value + ")" }))
}

// Unmarshal takes the JSON that Kubernetes' own decoder takes, in a third of the time.
func Unmarshal[T any](data []byte, into *T) error {
	return jsonv2.Unmarshal(data, into, Lenient())
}

// Lenient lets through what Kubernetes' own decoder does.
func Lenient() jsonv2.Options {
	return jsonv2.JoinOptions(jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true))
}

// Decode replaces *into with all of the JSON object that its type can hold, and returns the rest.
// It fails only if the data is no JSON object.
func Decode[T any](data []byte, into *T) (Fields, error) {
	decode := func(data []byte) error {
		*into = *new(T)
		return Unmarshal(data, into)
	}
	if decode(data) == nil {
		return nil, nil
	}
	var members map[string]json.RawMessage
	if err := json.Unmarshal(data, &members); err != nil {
		return nil, err
	}
	var p pruner
	pruned := p.object(nil, members, func(value []byte) bool { return decode(value) == nil })
	return p.dropped, decode(pruned)
}

// pruner finds the bad values by decoding each part alone, since the error of a type such as Time names no field.
type pruner struct{ dropped Fields }

// fitsFunc tells whether a value can be decoded at one place in an otherwise empty object.
type fitsFunc func(value []byte) bool

// value returns what can be kept of a value, or nil.
func (p *pruner) value(path *field.Path, value []byte, fits fitsFunc) []byte {
	var members map[string]json.RawMessage
	var items []json.RawMessage
	switch {
	case fits(value):
		return value
	case json.Unmarshal(value, &members) == nil && fits([]byte("{}")):
		return p.object(path, members, fits)
	case json.Unmarshal(value, &items) == nil && fits([]byte("[]")):
		return p.array(path, items, fits)
	}
	const maxPath, maxValue = 120, 40
	p.dropped = append(p.dropped,
		Field{Path: phrase.Clip(path.String(), maxPath), Value: phrase.Clip(string(value), maxValue)})
	return nil
}

func (p *pruner) object(path *field.Path, members map[string]json.RawMessage, fits fitsFunc) []byte {
	var kept []string
	for _, name := range slices.Sorted(maps.Keys(members)) {
		key, _ := json.Marshal(name) //nolint:errchkjson // A string always can be.
		value := p.value(path.Child(name), members[name],
			func(value []byte) bool { return fits(fmt.Appendf(nil, "{%s:%s}", key, value)) })
		if value != nil {
			kept = append(kept, fmt.Sprintf("%s:%s", key, value))
		}
	}
	return fmt.Appendf(nil, "{%s}", strings.Join(kept, ","))
}

func (p *pruner) array(path *field.Path, items []json.RawMessage, fits fitsFunc) []byte {
	var kept []string
	for i, item := range items {
		value := p.value(path.Index(i), item, func(value []byte) bool { return fits(fmt.Appendf(nil, "[%s]", value)) })
		if value != nil {
			kept = append(kept, string(value))
		}
	}
	return fmt.Appendf(nil, "[%s]", strings.Join(kept, ","))
}
