package stated

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/tidwall/gjson"
	kjson "sigs.k8s.io/json"
	"sigs.k8s.io/yaml"

	"poolkeeper.io/poolkeeper/pkg/annotations"
	hivev1 "poolkeeper.io/poolkeeper/pkg/apis/hive/v1"
	"poolkeeper.io/poolkeeper/pkg/model"
	"poolkeeper.io/poolkeeper/pkg/problem"
	"poolkeeper.io/poolkeeper/pkg/provider/providerspec"
	"poolkeeper.io/poolkeeper/pkg/util/order"
	"poolkeeper.io/poolkeeper/pkg/util/phrase"
	"poolkeeper.io/poolkeeper/pkg/util/yamlalias"
)

// maxPatchBytes leaves room on a set for the records that repeat the patch.
const maxPatchBytes = 8 << 10

// Within a list of disks, a patch addresses the boot disk and all the others. These are in sets' records.
const bootDisk, otherDisks = "0", "others"

// PatchRules says what a pool's provider-spec-patch may do on one platform.
type PatchRules struct {
	// Reserved holds the dotted paths of what a pool has a field for, or what places a set.
	Reserved []string
	// Disks names the list that holds the boot disk, if there is one, and BootDisk finds its index there.
	// The patch's first entry is merged into that disk: to replace it would lose its key and its image.
	Disks    string
	BootDisk func(model.ProviderSpec) int
}

// Patch is a pool's provider-spec-patch. Each of its values is a field that the pool states.
type Patch struct {
	// Problem is why it is refused. What an earlier one has set then stays as it is.
	Problem *problem.Problem

	rules  PatchRules
	values []patchValue
}

type patchValue struct {
	keys []string
	// raw is JSON as the spoke would store it. It is empty for a value that is to be absent.
	raw string
}

// ReadPatch checks a pool's patch against T, the type of its platform's providerSpec.
func ReadPatch[T any](pool *hivev1.MachinePool, rules PatchRules) Patch {
	patch, text := Patch{rules: rules}, pool.Annotations[annotations.SpecPatch]
	if strings.TrimSpace(text) == "" {
		return patch
	}
	given, stored, err := decodePatch[T](text)
	if err == nil {
		err = patch.add(nil, given, stored)
	}
	if err != nil {
		patch.values = nil
		patch.Problem = problem.New(problem.InvalidPool,
			"Annotation %s must be a JSON merge patch of the providerSpec, in JSON or YAML, but %s.",
			annotations.SpecPatch, phrase.Clip(err.Error(), 300)).
			Fix("Correct or remove the annotation; until then the pool only grows.")
	}
	return patch
}

// decodePatch also returns the patch as it comes out of T, as it would out of the spoke's defaulting webhook.
func decodePatch[T any](text string) (given, stored gjson.Result, err error) {
	tooLarge := fmt.Errorf("it is larger than %d bytes", maxPatchBytes)
	if len(text) > maxPatchBytes {
		return given, stored, tooLarge
	}
	if err := yamlalias.Check([]byte(text)); err != nil {
		return given, stored, fmt.Errorf("it cannot be read: %w", err)
	}
	encoded, err := yaml.YAMLToJSONStrict([]byte(text))
	switch given = gjson.ParseBytes(encoded); {
	case err != nil:
		return given, stored, fmt.Errorf("it cannot be read: %w", err)
	case len(encoded) > maxPatchBytes:
		return given, stored, tooLarge
	case !given.IsObject():
		return given, stored, errors.New("it is no object")
	case providerspec.HugeQuantity(given.Raw) != "":
		return given, stored, fmt.Errorf("its %s is out of range", providerspec.HugeQuantity(given.Raw))
	}
	typed := new(T)
	unknown, err := kjson.UnmarshalStrict(encoded, typed, kjson.DisallowUnknownFields)
	if err != nil {
		return given, stored, fmt.Errorf("a value does not fit its field: %w", err)
	} else if len(unknown) > 0 {
		return given, stored, fmt.Errorf("it has the %w", unknown[0])
	}
	encoded, err = json.Marshal(typed)
	return given, gjson.ParseBytes(encoded), err
}

// add splits a part of the patch into single values.
func (p *Patch) add(keys []string, given, stored gjson.Result) (err error) {
	below := func(key string) []string { return append(slices.Clone(keys), key) }
	path := strings.Join(keys, ".")
	switch {
	case slices.Contains(keys, ""):
		return fmt.Errorf("%s has an empty key", path)
	case given.IsObject() && (len(given.Map()) > 0 || path != "spotVMOptions"): // That one says something when empty.
		if p.reserves(path, false) {
			break
		}
		for key, member := range given.ForEach {
			if err = p.add(below(key.Str), member, stored.Get(gjson.Escape(key.Str))); err != nil {
				break
			}
		}
		return err
	case path == p.rules.Disks && len(given.Array()) > 0:
		if others := stored.Array()[1:]; len(others) > 0 {
			p.values = append(p.values, patchValue{below(otherDisks), listOf(others)})
		}
		return p.add(below(bootDisk), given.Array()[0], stored.Array()[0])
	}
	if p.reserves(path, true) {
		return fmt.Errorf("it sets %s, which follows from the pool's own fields, its zones or its subnets", path)
	}
	if given.Type == gjson.Null || stored.Type == gjson.Null {
		stored.Raw = ""
	}
	p.values = append(p.values, patchValue{keys, stored.Raw})
	return nil
}

// reserves tells whether a path is reserved, or with within, holds one that is.
func (p *Patch) reserves(path string, within bool) bool {
	return slices.ContainsFunc(append([]string{"kind", "apiVersion", "metadata"}, p.rules.Reserved...),
		func(reserved string) bool {
			return reserved == path || (within && strings.HasPrefix(reserved, path+"."))
		})
}

// name goes into the set's record.
func (v patchValue) name() string { return patchPrefix + encoded(v.keys) }

const patchPrefix = "patch"

// state takes back the values that the patch no longer has, and then writes its own.
func (p *Patch) state(e *Editor) {
	for _, name := range e.earlier.Fields {
		text, ofPatch := strings.CutPrefix(name, patchPrefix)
		keys := annotations.Decode[[]string](text)
		kept := slices.ContainsFunc(p.values, func(v patchValue) bool { return v.name() == name })
		switch {
		case !ofPatch || len(keys) == 0:
		case p.Problem != nil && !e.removeOnly:
			e.stated = append(e.stated, name)
		case !kept || e.removeOnly:
			p.set(e, patchValue{keys, e.former(name)})
		}
	}
	if e.removeOnly {
		return
	}
	for _, v := range p.values {
		e.stated = append(e.stated, v.name())
		if had, changed := p.set(e, v); changed {
			e.displace(v.name(), had)
		}
	}
}

// set writes one value, and returns the JSON that was there.
func (p *Patch) set(e *Editor, v patchValue) (had string, changed bool) {
	var read, write []string
	for _, key := range v.keys {
		// The colon keeps a key that is a number from making a list.
		read, write = append(read, gjson.Escape(key)), append(write, ":"+gjson.Escape(key))
	}
	if len(v.keys) > 1 && v.keys[0] == p.rules.Disks {
		if v.keys[1] == otherDisks {
			return p.setOtherDisks(e, v)
		}
		read[1] = fmt.Sprint(p.rules.BootDisk(e.Spec()))
		write[1] = read[1]
	}
	have := e.Get(strings.Join(read, "."))
	exists := have.Type != gjson.Null
	switch {
	case exists == (v.raw != "") && canonical(have) == canonical(gjson.Parse(v.raw)):
		return have.Raw, false
	case v.raw != "":
		e.Put(strings.Join(write, "."), v.raw)
	default:
		e.Delete(strings.Join(write, "."))
		// An empty object can ask for something, as spotVMOptions does.
		for n := len(read) - 1; n > 0 && e.Get(strings.Join(read[:n], ".")+"|@ugly").Raw == "{}"; n-- {
			e.Delete(strings.Join(write[:n], "."))
		}
	}
	e.differing = append(e.differing, v.name())
	return have.Raw, true
}

func (p *Patch) setOtherDisks(e *Editor, v patchValue) (had string, changed bool) {
	disks, boot := e.Get(p.rules.Disks).Array(), p.rules.BootDisk(e.Spec())
	if boot >= len(disks) {
		return "", false
	}
	had = listOf(slices.Concat(disks[:boot], disks[boot+1:]))
	if canonical(gjson.Parse(had)) == canonical(gjson.Parse(v.raw)) {
		return had, false
	}
	e.Put(p.rules.Disks, listOf(slices.Concat(disks[boot:boot+1], gjson.Parse(v.raw).Array())))
	e.differing = append(e.differing, v.name())
	return had, true
}

func listOf(items []gjson.Result) string {
	return "[" + strings.Join(order.Map(items, func(item gjson.Result) string { return item.Raw }), ",") + "]"
}
