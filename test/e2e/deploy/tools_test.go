package deploy_test

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	utilyaml "k8s.io/apimachinery/pkg/util/yaml"
)

const (
	root            = "../../.."
	chart           = "config/chart"
	openShiftValues = "--values=" + chart + "/values-openshift.yaml"
	standInCRDs     = "test/e2e/deploy/testdata/stand-in-crds.yaml"
)

// tryRun runs a program in the checkout's root, and returns its standard output. A nil environment is the test's own.
func tryRun(t *testing.T, environment []string, program string, args ...string) (string, error) {
	cmd := exec.CommandContext(t.Context(), program, args...)
	var stderr bytes.Buffer
	cmd.Dir, cmd.Env, cmd.Stderr = root, environment, &stderr
	stdout, err := cmd.Output()
	if err != nil {
		err = fmt.Errorf("%s: %w\n%s%s", cmd, err, stdout, &stderr)
	}
	return string(stdout), err
}

func run(t *testing.T, program string, args ...string) string {
	t.Helper()
	out, err := tryRun(t, nil, program, args...)
	require.NoError(t, err)
	return out
}

func tool(t *testing.T, name string) string {
	t.Helper()
	return strings.TrimSpace(run(t, "hack/tool.sh", name))
}

// tryHelm has none of the user's settings, so it knows no cluster but the one given.
func tryHelm(t *testing.T, kubeconfig string, args ...string) (string, error) {
	return tryRun(t, []string{"HOME=" + t.TempDir(), "KUBECONFIG=" + kubeconfig}, tool(t, "helm"), args...)
}

func tryRender(t *testing.T, args ...string) (string, error) {
	return tryHelm(t, os.DevNull,
		append([]string{"template", "poolkeeper", chart, "--namespace=poolkeeper"}, args...)...)
}

func render(t *testing.T, args ...string) objects {
	t.Helper()
	out, err := tryRender(t, args...)
	require.NoError(t, err)
	return parse(t, out)
}

func kustomize(t *testing.T, kustomizations ...string) objects {
	t.Helper()
	var stream string
	kubectl := strings.TrimSpace(run(t, "hack/server-binaries.sh")) + "/kubectl"
	for _, kustomization := range kustomizations {
		stream += "---\n" + run(t, kubectl, "kustomize", kustomization)
	}
	return parse(t, stream)
}

// objects are keyed by kind/name. They are untyped, so that a comparison sees every field.
type objects map[string]*unstructured.Unstructured

func parse(t *testing.T, stream string) objects {
	t.Helper()
	parsed := objects{}
	for decoder := utilyaml.NewYAMLToJSONDecoder(strings.NewReader(stream)); ; {
		object := &unstructured.Unstructured{}
		err := decoder.Decode(&object.Object)
		if errors.Is(err, io.EOF) {
			return parsed
		}
		require.NoError(t, err)
		if key := object.GetKind() + "/" + object.GetName(); object.Object != nil {
			require.Nil(t, parsed[key], "%s is there twice", key)
			parsed[key] = object
		}
	}
}

func typed[T any](t *testing.T, from objects, key string) (object T) {
	t.Helper()
	require.NotNil(t, from[key], key)
	require.NoError(t, runtime.DefaultUnstructuredConverter.FromUnstructured(from[key].Object, &object))
	return object
}
