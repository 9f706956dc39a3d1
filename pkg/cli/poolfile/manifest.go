package poolfile

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	strictjson "sigs.k8s.io/json"

	hivev1 "poolkeeper.io/poolkeeper/pkg/apis/hive/v1"
	policyv1 "poolkeeper.io/poolkeeper/pkg/apis/poolkeeper/v1alpha1"
)

const (
	apiVersion = hivev1.Group + "/" + hivev1.Version
	kind       = "MachinePool"

	// A no-break space comes with text from a web page. To YAML, and so to kubectl, it is a letter.
	noBreakSpace  = "\u00a0"
	noBreakAdvice = "a no-break space, U+00A0: replace it with a plain one"
)

// Origin says where a pool was read.
type Origin struct {
	File string
	// Document counts from 1, without the empty ones.
	Document int
	// Item is the pool's path within a List.
	Item string
}

func (o Origin) String() string {
	return strings.TrimSuffix(fmt.Sprintf("%s, document %d, %s", o.File, o.Document, o.Item), ", ")
}

func (o Origin) errorf(field, format string, args ...any) error {
	message := fmt.Sprintf("%.400s: %.600s", field, fmt.Sprintf(format, args...))
	// Quoting spells it out, and a field's name holds it as it is.
	if message = strings.ReplaceAll(message, noBreakSpace, `\u00a0`); strings.Contains(message, `\u00a0`) {
		message += " (it has " + noBreakAdvice + ")"
	}
	return fmt.Errorf("%s: %s", o, strings.TrimPrefix(message, ": "))
}

// Manifest is one object as a file spells it.
type Manifest struct {
	Kind   string
	Origin Origin
	// Key has no namespace until Place has run, unless the file gives one.
	Key types.NamespacedName

	json []byte
}

// addDocument picks the pools from a document.
func (r *reader) addDocument(doc document, origin Origin) {
	if doc.err != nil {
		r.fail(fmt.Errorf("%s: %w", origin, doc.err))
		return
	}
	before, others := len(r.Pools), len(r.Clusters)+len(r.Policies)
	if doc.json[0] == '[' {
		r.addItems(doc.json, origin, false)
	} else {
		r.addObject(doc.json, origin, false)
	}
	for _, path := range doc.repeated {
		r.noteRepeated(origin, path, len(r.Pools)+len(r.Clusters)+len(r.Policies) > before+others)
	}
	// Other kinds may hold templates, as alerts do, and an annotation is free text.
	for _, found := range doc.placeholders {
		holds := func(m Manifest) bool { return strings.HasPrefix(found.path, m.Origin.Item) }
		if !strings.Contains(found.path, "annotations.") && slices.ContainsFunc(r.Pools[before:], holds) {
			r.fail(fmt.Errorf("%s: %w", origin, errUnrendered(found.line)))
		}
	}
}

// noteRepeated lets other kinds have repeated keys, unless the one that lost may have been a pool.
func (r *reader) noteRepeated(origin Origin, path string, inPool bool) {
	if path == "kind" {
		r.fail(origin.errorf(path, "given twice: put a line with --- between two objects"))
	} else if inPool || path == "items" {
		r.fail(origin.errorf(path, "given twice"))
	}
}

// addObject descends into Lists. The items of a MachinePoolList need not repeat their type.
func (r *reader) addObject(value json.RawMessage, origin Origin, implied bool) {
	var fields map[string]json.RawMessage
	repeated, err := decodeStrictly(value, &fields)
	if err != nil {
		r.fail(origin.errorf("", "not a Kubernetes object, but %s", describe(value)))
		return
	}
	for _, name := range repeated {
		r.noteRepeated(origin, name, false)
	}
	for name := range fields {
		if strings.Contains(name, noBreakSpace) {
			// Indented with these, a pool's fields would all be here, and it would pass for another kind.
			r.fail(origin.errorf(name, "no kind has such a field"))
			return
		}
	}
	var version, name string
	// Any other type leaves them empty.
	_, _ = json.Unmarshal(fields["apiVersion"], &version), json.Unmarshal(fields["kind"], &name)
	if implied && fields != nil {
		version, name = cmp.Or(version, apiVersion), cmp.Or(name, kind)
	}
	group, _, _ := strings.Cut(version, "/")
	foreign := strings.Contains(group, ".") && !strings.Contains(strings.ToLower(group), "hive")

	switch {
	case strings.HasSuffix(name, "List") && fields["items"] != nil:
		origin.Item = strings.TrimPrefix(origin.Item+".items", ".")
		r.addItems(fields["items"], origin, name == kind+"List" && version == apiVersion)
	case strings.Contains(name, noBreakSpace):
		r.fail(origin.errorf("kind", "%.100q is no kind", name))
	case name == clusterKind && version == apiVersion:
		r.add(&r.Clusters, value, origin)
	case name == policyv1.Kind && version == policyv1.GroupVersion().String():
		r.add(&r.Policies, value, origin)
	case name != kind && (shapedLikeAPool(fields["spec"]) || (!foreign && resembles(name, kind))):
		r.fail(origin.errorf("kind", "must be %s, not %.100q", kind, name))
	case name != kind, foreign && !shapedLikeAPool(fields["spec"]):
	case version != apiVersion:
		r.fail(origin.errorf("apiVersion", "must be %s, not %.100q", apiVersion, version))
	default:
		r.add(&r.Pools, value, origin)
	}
}

// shapedLikeAPool keeps a pool whose kind is garbled from being skipped as something else.
func shapedLikeAPool(spec json.RawMessage) bool {
	var has struct{ ClusterDeploymentRef, Name, Platform json.RawMessage }
	return json.Unmarshal(spec, &has) == nil &&
		has.ClusterDeploymentRef != nil && has.Name != nil && has.Platform != nil
}

// decodeStrictly also returns the paths of the keys that are given twice.
func decodeStrictly[T any](value json.RawMessage, into *T) (repeated []string, err error) {
	repeats, err := strictjson.UnmarshalStrict(value, into, strictjson.DisallowDuplicateFields)
	for _, repeat := range repeats {
		if field, ok := errors.AsType[strictjson.FieldError](repeat); ok {
			repeated = append(repeated, field.FieldPath())
		}
	}
	return repeated, err
}

func (r *reader) addItems(list json.RawMessage, origin Origin, implied bool) {
	var items []json.RawMessage
	if strings.Contains(origin.Item, "[") {
		r.used.bytes += len(list) // A List within a List is decoded anew.
	}
	if json.Unmarshal(list, &items) != nil {
		r.fail(origin.errorf("", "must be a list, not %s", describe(list)))
	}
	r.used.documents += len(items)
	for i := 0; i < len(items) && !r.done(); i++ {
		r.addObject(items[i], Origin{origin.File, origin.Document, fmt.Sprintf("%s[%d]", origin.Item, i)}, implied)
	}
}

func (r *reader) add(to *[]Manifest, value json.RawMessage, origin Origin) {
	if separators(value) > maxPoolSeparators {
		r.fail(origin.errorf("", "the object has more than the limit of %d separators", maxPoolSeparators))
		return
	}
	var object unstructured.Unstructured
	repeated, err := decodeStrictly(value, &object.Object)
	if err != nil {
		r.fail(origin.errorf("", "%v", err))
		return
	}
	for _, path := range repeated {
		if path != "kind" {
			r.noteRepeated(origin, path, true)
		}
	}
	key := types.NamespacedName{Namespace: object.GetNamespace(), Name: object.GetName()}
	*to = append(*to, Manifest{Kind: cmp.Or(object.GetKind(), kind), Origin: origin, Key: key, json: value})
}

// Place puts the pools that name no namespace into the given one. If that was asked for, and is not just the default,
// a pool that names another is an error, as it is for kubectl. So is the same pool twice.
func Place(manifests []Manifest, namespace string, askedFor bool) error {
	var errs []error
	seen := map[types.NamespacedName]Origin{}
	for i := range manifests {
		m := &manifests[i]
		m.Key.Namespace = cmp.Or(m.Key.Namespace, namespace)
		switch first, again := seen[m.Key]; {
		case askedFor && m.Key.Namespace != namespace:
			errs = append(errs, m.Origin.errorf("metadata.namespace", "is %q, but --namespace is %q",
				m.Key.Namespace, namespace))
		case again && m.Key.Name != "":
			errs = append(errs, m.Origin.errorf("metadata.name", "%s %s is also in %s", m.Kind, m.Key, first))
		default:
			seen[m.Key] = m.Origin
		}
	}
	return errors.Join(errs...)
}
