package stated

import (
	"encoding/json"
	"errors"
	"slices"
	"strconv"
	"strings"

	"github.com/tidwall/gjson"
	"github.com/tidwall/sjson"

	"poolkeeper.io/poolkeeper/pkg/annotations"
	"poolkeeper.io/poolkeeper/pkg/model"
	"poolkeeper.io/poolkeeper/pkg/util/order"
)

// Editor changes single values of a providerSpec, by dotted path, and leaves every other byte as it is.
// An empty value counts as an absent one,
// so neither an installer's habits nor the spoke's defaulting look like a change.
type Editor struct {
	// Zone is where the machine is, and Original its providerSpec before any edit. That is empty for a new set.
	Zone     string
	Original model.ProviderSpec

	spec string
	// earlier has the fields that the pool has stated before. With removeOnly it is taken to state none now.
	earlier    annotations.StatedRecord
	removeOnly bool

	stated, differing []string
	displaced         map[string]json.RawMessage
	err               error
}

// Spec is the providerSpec with the edits so far.
func (e *Editor) Spec() model.ProviderSpec { return model.ProviderSpec(e.spec) }

// Get reads a value, with the edits so far.
func (e *Editor) Get(path string) gjson.Result { return gjson.Get(e.spec, path) }

// Earlier names the optional fields that the pool has stated before.
func (e *Editor) Earlier() []string { return e.earlier.Fields }

// IsNew tells whether the providerSpec is for a set that does not exist yet.
func (e *Editor) IsNew() bool { return e.Original == "" }

// Changed tells whether the edits so far have altered a value. In a new set, all have been.
func (e *Editor) Changed(path string) bool {
	return e.IsNew() || (e.Edited() && canonical(gjson.Get(string(e.Original), path)) != canonical(e.Get(path)))
}

// Edited tells whether anything has been altered so far.
func (e *Editor) Edited() bool { return e.Spec() != e.Original }

// Put writes JSON as it is, also an empty object.
func (e *Editor) Put(path, raw string) { e.take(sjson.SetRaw(e.spec, path, raw)) }

// Delete removes a value, also an empty one.
func (e *Editor) Delete(path string) { e.take(sjson.Delete(e.spec, path)) }

func (e *Editor) take(spec string, err error) {
	if e.err = errors.Join(e.err, err); err == nil {
		e.spec = spec
	}
}

// Remove removes a value that is not empty.
func (e *Editor) Remove(path string) {
	if canonical(e.Get(path)) != "" {
		e.Delete(path)
	}
}

// Set writes a value unless the providerSpec has it already. An empty one removes the field.
func Set[V any](e *Editor, path string, value V) {
	raw, err := json.Marshal(value)
	e.err = errors.Join(e.err, err)
	switch want := canonical(gjson.ParseBytes(raw)); want {
	case canonical(e.Get(path)):
	case "":
		e.Delete(path)
	default:
		e.Put(path, string(raw))
	}
}

// Optional handles a field that a pool may omit. It is applied while the pool states it, removed if the pool
// has stated it before, and else left alone. The name goes into the set's record, so it must never change.
func (e *Editor) Optional(name string, isStated bool, apply, remove func()) {
	before := e.spec
	switch {
	case isStated && !e.removeOnly:
		e.stated = append(e.stated, name)
		apply()
	case slices.Contains(e.earlier.Fields, name):
		remove()
	}
	if e.spec != before {
		e.differing = append(e.differing, name)
	}
}

// Value is Optional for one plain value, which a pool omits by leaving it zero.
func Value[V comparable](e *Editor, name, path string, want V) {
	var zero V
	ValueOr(e, name, path, want, zero)
}

// ValueOr is Value for a field that a machine cannot do without: once dropped, it goes back to a default.
func ValueOr[V comparable](e *Editor, name, path string, want, byDefault V) {
	var zero V
	e.Optional(name, want != zero, func() { Set(e, path, want) }, func() { Set(e, path, byDefault) })
}

// canonical is equal for values that differ only in the order of keys and in empty members.
// It is "" for an empty value.
func canonical(value gjson.Result) string {
	var parts []string
	switch {
	case value.IsObject():
		for key, member := range value.Map() {
			if text := canonical(member); text != "" {
				parts = append(parts, strconv.Quote(key)+":"+text)
			}
		}
		slices.Sort(parts)
	case value.IsArray():
		parts = order.Map(value.Array(), canonical)
	case value.Type == gjson.String && value.Str != "":
		return strconv.Quote(value.Str)
	case value.Type == gjson.True, value.Type == gjson.Number && value.Num != 0:
		return value.Raw
	}
	if len(parts) == 0 {
		return ""
	}
	return "(" + strings.Join(parts, ",") + ")"
}
