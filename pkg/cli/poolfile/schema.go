package poolfile

import (
	"encoding/json"
	"errors"

	"k8s.io/apiextensions-apiserver/pkg/apis/apiextensions"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	structural "k8s.io/apiextensions-apiserver/pkg/apiserver/schema"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/objectmeta"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/pruning"
	metavalidation "k8s.io/apimachinery/pkg/api/validation"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"k8s.io/kube-openapi/pkg/validation/strfmt"
	"k8s.io/kube-openapi/pkg/validation/validate"
)

// SchemaPath is where a hub publishes the schema of its CRD, for any authenticated user to read.
const SchemaPath = "/openapi/v3/apis/" + apiVersion

// metadataSchema stands in for a reference, which a structural schema cannot hold.
// With it, a wrong type is named by its key.
const metadataSchema = `{"type": "object", "properties": {"name": {"type": "string"}, "namespace": {"type": "string"},
	"labels": {"type": "object", "additionalProperties": {"type": "string"}},
	"annotations": {"type": "object", "additionalProperties": {"type": "string"}}}}`

// Schema is a hub's own idea of a MachinePool, which may hold fields that poolkeeper's types lack.
type Schema struct {
	root      *structural.Structural
	validator *validate.SchemaValidator
}

// ParseSchema reads the document at SchemaPath.
func ParseSchema(openAPI []byte) (*Schema, error) {
	var document struct {
		Components struct {
			Schemas struct {
				Pool apiextensionsv1.JSONSchemaProps `json:"io.openshift.hive.v1.MachinePool"`
			}
		}
	}
	var metadata apiextensionsv1.JSONSchemaProps
	if err := errors.Join(json.Unmarshal(openAPI, &document),
		json.Unmarshal([]byte(metadataSchema), &metadata)); err != nil {
		return nil, err
	}
	published := &document.Components.Schemas.Pool
	if published.Properties == nil {
		return nil, errors.New("it does not describe " + kind)
	}
	published.Properties["metadata"] = metadata
	delete(published.Properties, "status")

	var props apiextensions.JSONSchemaProps
	if err := apiextensionsv1.Convert_v1_JSONSchemaProps_To_apiextensions_JSONSchemaProps(published,
		&props, nil); err != nil {
		return nil, err
	}
	root, err := structural.NewStructural(&props)
	if err != nil {
		return nil, err
	}
	refuseUnknownFields(root)
	return &Schema{
		root: root, validator: validate.NewSchemaValidator(root.ToKubeOpenAPI(), nil, "", strfmt.Default),
	}, nil
}

// refuseUnknownFields closes each object that names its fields. poolkeeper's own CRD keeps unknown ones,
// so as to lose nothing that Hive stored, but in a file they are mistakes.
func refuseUnknownFields(schema *structural.Structural) {
	if schema.Items != nil {
		refuseUnknownFields(schema.Items)
	}
	for name, property := range schema.Properties {
		refuseUnknownFields(&property)
		schema.Properties[name], schema.XPreserveUnknownFields = property, false
	}
}

// Check reports the fields of a manifest that the hub does not know, empty values and bad metadata.
// The other values are left to Apply, unless there is a fault already: then Apply will not run.
func (s *Schema) Check(m Manifest) error {
	content, err := decodeWithoutServerFields(m.json)
	if err != nil {
		return m.Origin.errorf("", "%v", err)
	}
	unknown := pruning.PruneWithOptions(content, s.root, true,
		structural.UnknownFieldPathOptions{TrackUnknownFieldPaths: true})
	metadata, _, unknownMetadata, metadataErr := objectmeta.GetObjectMetaWithOptions(content,
		objectmeta.ObjectMetaOptions{ReturnUnknownFieldPaths: true})
	faults := emptyValues(content, m.Origin)
	for _, path := range append(unknownMetadata, unknown...) {
		faults = append(faults, m.Origin.errorf(path, "the hub's CRD has no such field%s", s.suggest(path)))
	}
	switch {
	case metadataErr != nil:
	case m.Key.Name == "":
		faults = append(faults, m.Origin.errorf("metadata.name", "is required"))
	default:
		metadata.Namespace = m.Key.Namespace
		for _, fault := range metavalidation.ValidateObjectMeta(metadata, true, metavalidation.NameIsDNSSubdomain,
			field.NewPath("metadata")) {
			faults = append(faults, m.Origin.errorf(fault.Field, "%s", fault.ErrorBody()))
		}
	}
	if len(faults) == 0 && metadataErr == nil {
		return nil
	}
	applyDefaults(content, s.root)
	// The stored pool may have what the file lacks.
	faults = append(faults, s.validate(content, m.Origin, false)...)
	if len(faults) == 0 {
		return m.Origin.errorf("metadata", "%v", metadataErr)
	}
	return errors.Join(faults...)
}

// applyDefaults does as the hub does before it validates: it drops nulls and fills in the schema's defaults.
// The API server's own package for this would link in CEL and OpenTelemetry, some 90 packages.
func applyDefaults(value any, schema *structural.Structural) {
	switch value := value.(type) {
	case []any:
		for i := 0; schema.Items != nil && i < len(value); i++ {
			applyDefaults(value[i], schema.Items)
		}
	case map[string]any:
		for name, field := range value {
			if field == nil {
				delete(value, name)
			}
		}
		for name, property := range schema.Properties {
			if value[name] == nil && property.Default.Object != nil {
				value[name] = runtime.DeepCopyJSONValue(property.Default.Object)
			}
			applyDefaults(value[name], &property)
		}
	}
}
