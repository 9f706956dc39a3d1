package stated

import (
	"cmp"
	"encoding/json"
	"slices"

	"github.com/tidwall/gjson"
)

// Protected wraps the handling of an optional field, and of its parts, whose value is at a path.
// If the field has displaced another value, dropping it puts that back, so that a revert costs no protection.
func (e *Editor) Protected(name, path string, state func()) {
	spec, differing, had := e.spec, len(e.differing), e.Get(path)
	state()
	if slices.Contains(e.stated, name) {
		if canonical(had) != canonical(e.Get(path)) {
			e.displace(name, had.Raw)
			e.differing = append(e.differing, name)
		}
		return
	}
	if former := e.former(name); former != "" {
		e.spec, e.differing = spec, e.differing[:differing] // The field is not removed after all.
		if canonical(had) != canonical(gjson.Parse(former)) {
			e.Put(path, former)
			e.differing = append(e.differing, name)
		}
	}
}

// ProtectedField is Optional for a field that is Protected, and that a machine can do without.
func (e *Editor) ProtectedField(name, path string, isStated bool, apply func()) {
	e.Protected(name, path, func() { e.Optional(name, isStated, apply, func() { e.Remove(path) }) })
}

// ProtectedValue is ProtectedField for one word. A providerSpec that has none counts as having the implied one.
func (e *Editor) ProtectedValue(name, path, want, implied string) {
	e.ProtectedField(name, path, want != "", func() {
		if cmp.Or(e.Get(path).Str, implied) != want {
			Set(e, path, want)
		}
	})
}

// displace notes the JSON that a stated field has overwritten, unless that was empty or the pool's own.
func (e *Editor) displace(name, raw string) {
	if canonical(gjson.Parse(raw)) == "" || slices.Contains(e.earlier.Fields, name) {
		return
	}
	if e.displaced == nil {
		e.displaced = map[string]json.RawMessage{}
	}
	e.displaced[name] = json.RawMessage(raw)
}

// former returns the JSON that an earlier field has displaced, if any.
func (e *Editor) former(name string) string {
	if raw := e.earlier.Displaced[name]; raw != nil && slices.Contains(e.earlier.Fields, name) {
		return string(raw)
	}
	return ""
}
