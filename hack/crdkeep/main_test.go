package main

import (
	"os"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"sigs.k8s.io/yaml"
)

// pruningObjects returns the paths of the objects that would lose a field which they do not name.
func pruningObjects(s schema, path string) (paths []string) {
	switch {
	case s.Items != nil:
		return pruningObjects(*s.Items.Schema, path+"[]")
	case s.AdditionalProperties != nil:
		return pruningObjects(*s.AdditionalProperties.Schema, path+".*")
	case s.Type == "object" && (s.XPreserveUnknownFields == nil || !*s.XPreserveUnknownFields):
		paths = append(paths, path)
	}
	for name, property := range s.Properties {
		paths = append(paths, pruningObjects(property, path+"."+name)...)
	}
	return paths
}

func TestShippedCRDsPruneNothing(t *testing.T) {
	for file, fields := range map[string][]string{
		"hive/hive.openshift.io_machinepools.yaml":                  {"spec", "status"},
		"hive/hive.openshift.io_clusterdeployments.yaml":            {"spec", "status"},
		"readiness/readiness.node.x-k8s.io_nodereadinessrules.yaml": {"status"},
	} {
		text, err := os.ReadFile("../../config/crd/" + file)
		require.NoError(t, err)
		var crd apiextensionsv1.CustomResourceDefinition
		require.NoError(t, yaml.Unmarshal(text, &crd))
		assert.Equal(t, "Prune=false,Delete=false", crd.Annotations["argocd.argoproj.io/sync-options"], file)
		for _, name := range fields {
			field := crd.Spec.Versions[0].Schema.OpenAPIV3Schema.Properties[name]
			require.NotEmpty(t, field.Properties, file)
			assert.Empty(t, pruningObjects(field, name), file)
		}
	}
}
