package main

import (
	"cmp"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"sigs.k8s.io/yaml"
)

type schema = apiextensionsv1.JSONSchemaProps

// fieldsPage describes the custom resources by their CRDs, which have the types' comments and limits.
func fieldsPage(checkout string) (string, error) {
	var page strings.Builder
	page.WriteString(notice("pkg/apis") + "# API fields\n\n" +
		"These are the fields that poolkeeper reads or writes. Hive's own CRDs have more.\n" +
		"A required field is needed only where its parent is present.\n" +
		"The [reference](../reference.md) has the annotations, and says what an edit does.\n")
	for _, file := range []string{
		"hive/hive.openshift.io_machinepools.yaml", "policy/poolkeeper.io_rolloutpolicies.yaml",
		"hive/hive.openshift.io_clusterdeployments.yaml", "readiness/readiness.node.x-k8s.io_nodereadinessrules.yaml",
	} {
		text, err := os.ReadFile(filepath.Join(checkout, "config/crd", file))
		if err != nil {
			return "", err
		}
		var crd apiextensionsv1.CustomResourceDefinition
		if err := yaml.Unmarshal(text, &crd); err != nil {
			return "", fmt.Errorf("%s: %w", file, err)
		}
		describeCRD(&page, crd.Spec)
	}
	return page.String(), nil
}

func describeCRD(page *strings.Builder, crd apiextensionsv1.CustomResourceDefinitionSpec) {
	version := crd.Versions[0]
	root := version.Schema.OpenAPIV3Schema
	fmt.Fprintf(page, "\n## %s\n\n%s Its API is `%s/%s`.\n%s",
		crd.Names.Kind, sentences(root.Description), crd.Group, version.Name, fieldsHeader)
	// A pool has one platform, so each gets a table of its own.
	var platforms map[string]schema
	if platform := root.Properties["spec"].Properties["platform"]; crd.Names.Kind == "MachinePool" {
		platforms, platform.Properties = platform.Properties, nil
		root.Properties["spec"].Properties["platform"] = platform
	}
	describeProperties(page, "spec.", root.Properties["spec"])
	describeProperties(page, "status.", root.Properties["status"])
	for _, name := range slices.Sorted(maps.Keys(platforms)) {
		fmt.Fprintf(page, "\n### spec.platform.%s\n%s", name, fieldsHeader)
		describeProperties(page, "", platforms[name])
	}
}

func describeProperties(page *strings.Builder, prefix string, parent schema) {
	for _, name := range slices.Sorted(maps.Keys(parent.Properties)) {
		field, path := parent.Properties[name], prefix+name
		kind := kindOf(field)
		if slices.Contains(parent.Required, name) {
			kind += ", required"
		}
		page.WriteString(row("`"+path+"`", kind, sentences(field.Description, limitsOf(field))))
		if field.Items != nil {
			field, path = *field.Items.Schema, path+"[]"
		}
		if kubernetesKind(field) == "" {
			describeProperties(page, path+".", field)
		}
	}
}

func kindOf(field schema) string {
	switch {
	case field.XIntOrString:
		return "integer or string"
	case field.Items != nil:
		return "list of " + kindOf(*field.Items.Schema)
	case field.AdditionalProperties != nil && field.AdditionalProperties.Schema != nil:
		return "map of " + kindOf(*field.AdditionalProperties.Schema)
	default:
		return cmp.Or(kubernetesKind(field), field.Type)
	}
}

// kubernetesKind names a type whose fields Kubernetes documents, or nothing.
func kubernetesKind(field schema) string {
	has := func(name string) bool { return field.Properties[name].Type != "" }
	switch {
	case has("matchExpressions"):
		return "label selector"
	case has("lastTransitionTime"):
		return "condition"
	case has("timeAdded"):
		return "taint"
	default:
		return ""
	}
}

func limitsOf(field schema) string {
	var values []string
	for _, value := range field.Enum {
		if text := strings.Trim(string(value.Raw), `"`); text != "" {
			values = append(values, text)
		}
	}
	limits := []string{oneOf(values)}
	if field.Minimum != nil && *field.Minimum > 0 {
		limits = append(limits, fmt.Sprintf("At least %.0f.", *field.Minimum))
	}
	if field.Maximum != nil {
		limits = append(limits, fmt.Sprintf("At most %.0f.", *field.Maximum))
	}
	if field.MaxItems != nil {
		limits = append(limits, fmt.Sprintf("At most %d entries.", *field.MaxItems))
	}
	return sentences(limits...)
}
