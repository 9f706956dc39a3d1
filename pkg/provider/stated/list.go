package stated

import (
	"encoding/json"
	"errors"
	"slices"
	"strconv"
	"strings"

	jsonpatch "github.com/evanphx/json-patch/v5"
	"github.com/tidwall/gjson"
)

// List is a list in a providerSpec of which a pool controls only the entries that it states.
// T holds an entry's fields as far as a pool can state them.
type List[T any] struct {
	// Name starts the names of the entries in a set's record, so it must never change.
	Name, Path string
	// Key tells entries apart. It is empty for one that no pool can state.
	Key func(T) string
	// Same, if set, takes the place of comparing two entries with one key as JSON.
	Same func(have, want T) bool
	// KeepsOne is for a list that the cloud would fill with a default of its own if it were empty.
	KeepsOne bool
}

// Strings is a List of plain words.
func Strings(name, path string) List[string] {
	return List[string]{Name: name, Path: path, Key: func(word string) string { return word }}
}

// State adds and changes the wanted entries, and removes those that the pool has dropped.
// One that has displaced another with its key gives way to that again.
func (l List[T]) State(e *Editor, wanted []T) {
	if e.removeOnly {
		wanted = nil
	}
	if len(wanted)+len(e.earlier.Fields) == 0 {
		return
	}
	items, have := l.read(e)
	names, wantedNames := l.names(have), l.names(wanted)
	e.stated = append(e.stated, wantedNames...)
	position, isWanted, wasStated := positions(names), positions(wantedNames), positions(e.earlier.Fields)

	var dropped []int
	var differing []string
	for i, name := range names {
		_, stays := isWanted[name]
		_, was := wasStated[name]
		switch former := e.former(name); {
		case stays, !was:
		case former == "":
			items[i], dropped, differing = "", append(dropped, i), append(differing, name)
		case canonical(gjson.Parse(former)) != canonical(gjson.Parse(items[i])):
			items[i], differing = former, append(differing, name)
		}
	}
	for w, name := range wantedNames {
		switch i, present := position[name]; {
		case present && l.same(have[i], wanted[w]):
			continue
		case present:
			e.displace(name, items[i])
			items[i] = merged(e, items[i], have[i], wanted[w])
		case len(dropped) > 0: // The order of disks decides their device names.
			items[dropped[0]], dropped = encoded(wanted[w]), dropped[1:]
		default:
			items = append(items, encoded(wanted[w]))
		}
		differing = append(differing, name)
	}
	items = slices.DeleteFunc(items, func(item string) bool { return item == "" })
	if len(differing) == 0 || (len(items) == 0 && l.KeepsOne) {
		return
	}
	e.differing = append(e.differing, differing...)
	e.PutList(l.Path, items)
}

// PutList writes a list of JSON values, or removes an empty one.
func (e *Editor) PutList(path string, items []string) {
	if len(items) == 0 {
		e.Delete(path)
	} else {
		e.Put(path, "["+strings.Join(items, ",")+"]")
	}
}

func (l List[T]) read(e *Editor) (items []string, decoded []T) {
	for _, item := range e.Get(l.Path).Array() {
		var entry T
		_ = json.Unmarshal([]byte(item.Raw), &entry) // What cannot be read has no key, and so stays.
		items, decoded = append(items, item.Raw), append(decoded, entry)
	}
	return items, decoded
}

// names numbers entries that repeat a key, as two like GPUs do.
func (l List[T]) names(entries []T) []string {
	names, seen := make([]string, len(entries)), map[string]int{}
	for i, entry := range entries {
		key := l.Key(entry)
		if seen[key]++; seen[key] > 1 && key != "" {
			key += " #" + strconv.Itoa(seen[key])
		}
		names[i] = l.Name + "[" + key + "]"
	}
	return names
}

func positions(names []string) map[string]int {
	positions := make(map[string]int, len(names))
	for i, name := range names {
		positions[name] = i
	}
	return positions
}

func (l List[T]) same(have, want T) bool {
	if l.Same != nil {
		return l.Same(have, want)
	}
	return canonical(gjson.Parse(encoded(have))) == canonical(gjson.Parse(encoded(want)))
}

// merged changes an entry, and keeps those of its fields that T lacks.
func merged[T any](e *Editor, item string, have, want T) string {
	patch, err := jsonpatch.CreateMergePatch([]byte(encoded(have)), []byte(encoded(want)))
	changed, mergeErr := jsonpatch.MergePatch([]byte(item), patch)
	e.err = errors.Join(e.err, err, mergeErr)
	return string(changed)
}

func encoded[T any](entry T) string {
	text, _ := json.Marshal(entry) // Entries hold only strings, numbers and quantities.
	return string(text)
}
