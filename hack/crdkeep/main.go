// Command crdkeep edits a CRD that controller-gen wrote, so that it loses nothing when it is applied over another
// project's CRD of the same name, and so that Argo CD never deletes it.
//
// Usage: crdkeep [-policy FILE] [-platforms FILE] CRD-FILE FIELD...
//
// Every object under each top-level FIELD keeps unknown fields. The API server then no longer refuses a misspelt
// field, so -policy writes an admission policy that does.
package main

import (
	"errors"
	"flag"
	"fmt"
	"log"
	"os"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/yaml"
)

type schema = apiextensionsv1.JSONSchemaProps

func main() {
	policy := flag.String("policy", "", "`file` for a policy that refuses new unknown fields in spec")
	platforms := flag.String("platforms", "", "`file` with the CRD of ./platforms, whose schemas go in spec.platform")
	flag.Parse()
	if flag.NArg() < 2 {
		log.Fatal("usage: crdkeep [-policy FILE] [-platforms FILE] CRD-FILE FIELD...")
	}
	if err := run(flag.Arg(0), flag.Args()[1:], *policy, *platforms); err != nil {
		log.Fatal(err)
	}
}

func readCRD(file string) (crd apiextensionsv1.CustomResourceDefinition, properties map[string]schema, err error) {
	text, err := os.ReadFile(file)
	if err != nil {
		return crd, nil, err
	}
	if err := yaml.UnmarshalStrict(text, &crd); err != nil {
		return crd, nil, err
	}
	if len(crd.Spec.Versions) != 1 {
		return crd, nil, errors.New(file + " must hold a CRD with one version")
	}
	return crd, crd.Spec.Versions[0].Schema.OpenAPIV3Schema.Properties, nil
}

func run(file string, fields []string, policyFile, platformsFile string) error {
	crd, properties, err := readCRD(file)
	if err != nil {
		return err
	}
	if platformsFile != "" {
		_, described, err := readCRD(platformsFile)
		if err != nil {
			return err
		}
		platforms := properties["spec"].Properties["platform"].Properties
		for name := range platforms {
			if platform, found := described[name]; found {
				platforms[name] = platform
			}
		}
	}
	if policyFile != "" {
		if err := os.WriteFile(policyFile, []byte(policy(crd.Spec)), 0o600); err != nil {
			return err
		}
	}
	for _, name := range fields {
		field, found := properties[name]
		if !found {
			return fmt.Errorf("%s has no field %s", file, name)
		}
		preserveUnknownFields(&field)
		properties[name] = field
	}
	// Deleting a CRD deletes every object of its kind.
	metav1.SetMetaDataAnnotation(&crd.ObjectMeta, "argocd.argoproj.io/sync-options", "Prune=false,Delete=false")

	content, err := runtime.DefaultUnstructuredConverter.ToUnstructured(&crd)
	if err != nil {
		return err
	}
	delete(content, "status")
	text, err := yaml.Marshal(content)
	if err != nil {
		return err
	}
	return os.WriteFile(file, append([]byte("---\n"), text...), 0o600)
}

// preserveUnknownFields marks every level, because pruning starts again at each property that a schema names.
func preserveUnknownFields(s *schema) {
	switch {
	case s.Items != nil:
		preserveUnknownFields(s.Items.Schema)
	case s.AdditionalProperties != nil:
		preserveUnknownFields(s.AdditionalProperties.Schema)
	case s.Type == "object":
		s.XPreserveUnknownFields = new(true)
		for name, property := range s.Properties {
			preserveUnknownFields(&property)
			s.Properties[name] = property
		}
	}
}
