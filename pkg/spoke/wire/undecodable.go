package wire

import (
	"errors"
	"strconv"

	"github.com/go-json-experiment/json"
	jsonv1 "github.com/go-json-experiment/json/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"poolkeeper.io/poolkeeper/pkg/model"
	"poolkeeper.io/poolkeeper/pkg/spoke/mirror"
	"poolkeeper.io/poolkeeper/pkg/util/phrase"
)

func newUndecodable(meta model.Meta, facts model.Undecodable) *mirror.Undecodable {
	facts.Name = meta.Name
	return &mirror.Undecodable{Object: Trim(newAPIObject(facts.Kind)).WithMetadata(meta), Facts: facts}
}

// salvage reads whose an object is, after the whole of it has failed to decode.
func salvage(kind model.Kind, encoded []byte, cause error) (model.Object, error) {
	var object struct {
		Kind     string
		Metadata struct {
			Name, ResourceVersion string
			UID                   types.UID
			Labels                map[string]string
			OwnerReferences       []metav1.OwnerReference
		}
		Spec struct{ ScaleTargetRef struct{ Name string } }
	}
	// The older semantics go on past a value of the wrong type.
	err := jsonv1.Unmarshal(encoded, &object)
	_, wrongType := errors.AsType[*jsonv1.UnmarshalTypeError](err)
	if (err != nil && !wrongType) || (object.Kind != "" && object.Kind != apiKind(kind)) {
		return nil, ErrGarbled
	}
	meta, set := object.Metadata, object.Spec.ScaleTargetRef.Name
	if kind == model.KindMachine {
		set = setOf(&metav1.ObjectMeta{Labels: meta.Labels, OwnerReferences: meta.OwnerReferences})
	}
	return newUndecodable(model.Meta{Name: meta.Name, UID: meta.UID, ResourceVersion: meta.ResourceVersion},
		model.Undecodable{
			Kind: kind, Pool: phrase.Clip(meta.Labels[model.LabelPool], maxNameBytes),
			Set: phrase.Clip(set, maxNameBytes),
			Why: badField(cause) + " has a value that its type cannot hold",
		}), nil
}

// badField returns a path such as spec.taints[0].timeAdded.
func badField(err error) string {
	semantic, ok := errors.AsType[*json.SemanticError](err)
	if !ok || semantic.JSONPointer == "" {
		return "a field"
	}
	var path *field.Path
	for token := range semantic.JSONPointer.Tokens() {
		if index, err := strconv.Atoi(token); err == nil {
			path = path.Index(index)
		} else {
			path = path.Child(token)
		}
	}
	return phrase.Clip(path.String(), maxNameBytes)
}
