package main

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
)

const policyFormat = `# Written by hack/crdkeep. The CRD keeps unknown fields, so this refuses a misspelt one.
# One that is stored already passes.
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: poolkeeper-%[1]s-fields
spec:
  failurePolicy: Fail
  matchConstraints:
    resourceRules:
      - apiGroups: [%[2]s]
        apiVersions: [%[3]s]
        resources: [%[1]s]
        operations: [CREATE, UPDATE]
  variables:
    - name: unknown
      expression: |-
        [dyn(object), dyn(oldObject)].map(o, o == null || !has(o.spec) ? [] :
          %[4]s)
    - name: added
      expression: variables.unknown[0].filter(field, !(field in variables.unknown[1]))
  validations:
    - expression: size(variables.added) == 0
      messageExpression: "'unknown field ' + string(variables.added[0])"
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: poolkeeper-%[1]s-fields
spec:
  policyName: poolkeeper-%[1]s-fields
  validationActions: [Deny]
`

// policy covers the objects under spec that the Go types leave closed.
func policy(crd apiextensionsv1.CustomResourceDefinitionSpec) string {
	version := crd.Versions[0]
	unknown := unknownFields(version.Schema.OpenAPIV3Schema.Properties["spec"], "o.spec", "spec")
	unknown = strings.ReplaceAll(unknown, "\n", "\n          ")
	return fmt.Sprintf(policyFormat, crd.Names.Plural, crd.Group, version.Name, unknown)
}

// unknownFields returns CEL that lists the paths of the unknown fields in a value, or nothing if it can have none.
func unknownFields(s schema, value, path string) string {
	if s.Items != nil {
		inItem := unknownFields(*s.Items.Schema, "item", path+"[]")
		if inItem == "" {
			return ""
		}
		// Older API servers cannot flatten a list, so this takes the first of each item.
		return fmt.Sprintf("%s.map(item,\n%s).filter(found, size(found) > 0).map(found, found[0])", value, inItem)
	}
	if len(s.Properties) == 0 || s.XPreserveUnknownFields != nil {
		return ""
	}
	names := slices.Sorted(maps.Keys(s.Properties))
	known := "['" + strings.Join(names, "', '") + "']"
	terms := []string{fmt.Sprintf("%s.filter(key, !(key in %s))\n  .map(key, '%s.' + string(key))", value, known, path)}
	for _, name := range names {
		if inner := unknownFields(s.Properties[name], value+"."+name, path+"."+name); inner != "" {
			inner = strings.ReplaceAll("\n"+inner, "\n", "\n  ")
			terms = append(terms, fmt.Sprintf("(!has(%s.%s) ? [] :%s)", value, name, inner))
		}
	}
	return strings.Join(terms, " +\n")
}
