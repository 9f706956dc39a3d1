package poolfile_test

import (
	"encoding/json"
	"errors"
	"os"
	"strconv"
	"testing"

	jsonpatch "github.com/evanphx/json-patch/v5"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"sigs.k8s.io/yaml"

	"poolkeeper.io/poolkeeper/pkg/cli/poolfile"
)

// hubSchema is the project's CRD as an API server publishes it, with one field that the Go types lack.
func hubSchema(t testing.TB) *poolfile.Schema {
	text, err := os.ReadFile("../../../config/crd/hive/hive.openshift.io_machinepools.yaml")
	require.NoError(t, err)
	var crd struct {
		Spec struct {
			Versions []struct {
				Schema struct{ OpenAPIV3Schema json.RawMessage }
			}
		}
	}
	require.NoError(t, yaml.Unmarshal(text, &crd))
	root, err := jsonpatch.MergePatch(crd.Spec.Versions[0].Schema.OpenAPIV3Schema, []byte(asJSON(t, `
properties:
  metadata: {type: null, allOf: [{$ref: "#/components/schemas/meta"}]}
  spec: {properties: {platform: {properties: {aws: {properties: {
    disks: {type: array, items: {type: object, properties: {size: {type: integer}, bus: {type: string, default: `+
		`SCSI}}}}}}}}}}`)))
	require.NoError(t, err)
	schema, err := poolfile.ParseSchema(
		[]byte(`{"components": {"schemas": {"io.openshift.hive.v1.MachinePool": ` + string(root) + `,
		"meta": {"type": "object", "properties": {"name": {"type": "string"}, "namespace": {"type": "string"},
			"annotations": {"type": "object", "additionalProperties": {"type": "string"}}}}}}}`))
	require.NoError(t, err)
	return schema
}

func apply(t *testing.T, text, stored string) (poolfile.Applied, error) {
	manifests, err := read(text)
	require.NoError(t, err)
	require.Len(t, manifests, 1)
	schema := hubSchema(t)
	if err := errors.Join(poolfile.Place(manifests, "default", false), schema.Check(manifests[0])); err != nil {
		return poolfile.Applied{}, err
	}
	if stored == "" {
		return schema.Apply(manifests[0], nil)
	}
	return schema.Apply(manifests[0], []byte(asJSON(t, stored)))
}

func mustApply(t *testing.T, text, stored string) poolfile.Applied {
	applied, err := apply(t, text, stored)
	require.NoError(t, err)
	return applied
}

func TestTheSchemaNamesEachBadField(t *testing.T) {
	for name, c := range map[string]struct {
		text string
		want []string
	}{
		"misspelled": {edited("replicas",
			"replcas"), []string{"spec.replcas: the hub's CRD has no such field; did you mean replicas?"}},
		"wrong case": {edited("rootVolume", "rootvolume"), []string{
			"spec.platform.aws.rootvolume: the hub's CRD has no such field; did you mean rootVolume?",
		}},
		"in metadata": {
			edited("namespace", "namepsace"), []string{"metadata.namepsace: the hub's CRD has no such field"},
		},
		"in a list": {worker + "  taints: [{key: a, efect: NoSchedule}]", []string{
			"spec.taints[0].efect: the hub's CRD has no such field",
		}},
		"quoted number": {edited("replicas: 3",
			`replicas: "3"`), []string{`spec.replicas: must be a whole number, not the string "3"`}},
		"fraction": {
			edited("replicas: 3", "replicas: 1.5"), []string{"spec.replicas: must be a whole number, not 1.5"},
		},
		"bare yes": {
			worker + "  labels: {gpu: yes}", []string{"spec.labels.gpu: must be a string, not true: put it in quotes"},
		},
		"no list": {worker + "      zones: us-west-2a", []string{
			`spec.platform.aws.zones: must be a list, not the string "us-west-2a"`,
		}},
		"several": {
			edited("replicas", "count", "120", "big"), []string{"spec.count: ", "spec.platform.aws.rootVolume.size: "},
		},
		"no name": {edited("  name: prod-worker\n", ""), []string{"metadata.name: is required"}},
		"bad name": {edited("prod-worker",
			"../secrets"), []string{`metadata.name: Invalid value: "../secrets": a lowercase RFC 1123 subdomain`}},
		"bad namespace": {
			edited("namespace: prod", "namespace: a/b"), []string{`metadata.namespace: Invalid value: "a/b": `},
		},
		"required": {edited("size: 120, ", ""), []string{"spec.platform.aws.rootVolume.size: is required"}},
		"out of range": {
			edited("replicas: 3", "replicas: -1"), []string{"spec.replicas: should be greater than or equal to 0"},
		},
		"dotted key": {worker + "  labels: {example.com/a.b: 1}", []string{
			"spec.labels.example.com/a.b: must be a string, not 1: put it in quotes",
		}},
		"in an item": {worker + "  taints: [{key: a, effect: b}, {key: 1, effect: b}]", []string{
			"spec.taints[1].key: must be a string, not 1",
		}},
		"metadata type": {
			annotated("", "a: true"), []string{"metadata.annotations.a: must be a string, not true: put it in quotes"},
		},
		"bad annotation": {annotated("", "a b: c"), []string{`metadata.annotations: Invalid value: "a b"`}},
		"null item": {
			worker + "      zones: [a, null]", []string{"spec.platform.aws.zones[1]: must be a string, not null"},
		},
		"no-break key": {edited("replicas", "\u00a0replicas"), []string{
			`spec.\u00a0replicas: the hub's CRD has no such field; did you mean replicas? (it has a no-break`,
		}},
		"empty replicas":    {edited("replicas: 3", "replicas:"), []string{"spec.replicas: is empty: give a number"}},
		"empty autoscaling": {edited("replicas: 3", "autoscaling:"), []string{"spec.autoscaling: is empty"}},
		"both empty":        {edited("replicas: 3", "replicas:\n  autoscaling:"), []string{"spec.replicas: is empty"}},
		"empty bounds": {edited("replicas: 3", "autoscaling: {minReplicas: , maxReplicas: }"),
			[]string{"spec.autoscaling.minReplicas: is empty", "spec.autoscaling.maxReplicas: is empty"}},
		"empty spot": {
			worker + "      spotMarketOptions:\n", []string{"spec.platform.aws.spotMarketOptions: is empty"},
		},
		"empty label": {worker + "  labels: {infra: }", []string{"spec.labels.infra: is empty"}},
		"another cloud's": {
			edited("aws:", "ibmcloud:"), []string{"spec.platform.ibmcloud.rootVolume: the hub's CRD has no such"},
		},
		"no spec": {
			"{apiVersion: hive.openshift.io/v1, kind: MachinePool, metadata: {name: a}}", []string{"spec: is required"},
		},
	} {
		t.Run(name, func(t *testing.T) {
			_, err := apply(t, c.text, "")
			for _, want := range c.want {
				assert.ErrorContains(t, err, "standard input, document 1: "+want)
			}
		})
	}
}

func TestFieldsThatOnlyTheHubKnowsPass(t *testing.T) {
	assert.NotNil(t, mustApply(t, worker+"      disks: [{size: 1}]", "").Pool.Spec.Platform.AWS)
}

func TestBracesInTextStay(t *testing.T) {
	text := edited("  namespace:", "  annotations:\n    a: use {{ b }}\n  namespace:") +
		"      userTags: {c: '{{ d }}'}"
	pool := mustApply(t, text, "").Pool
	assert.Equal(t, "use {{ b }}", pool.Annotations["a"])
	assert.Equal(t, "{{ d }}", pool.Spec.Platform.AWS.UserTags["c"])
}

func TestANoBreakSpaceInAValueStays(t *testing.T) {
	assert.Equal(t, "b\u00a0c", mustApply(t, annotated("", "a: b\u00a0c"), "").Pool.Annotations["a"])
}

func annotated(text, annotations string) string {
	return edited("  namespace:", "  annotations: {"+annotations+"}\n  namespace:") + text
}

func TestApplyMergesAsKubectlDoes(t *testing.T) {
	last := asJSON(t, annotated("  labels: {applied: a}\n", "applied: a"))
	stored := annotated("  labels: {applied: a, patched: b}\nstatus: {replicas: 2}\n",
		"applied: a, patched: b, kubectl.kubernetes.io/last-applied-configuration: "+strconv.Quote(last))

	pool := mustApply(t, edited("replicas: 3", "autoscaling: {minReplicas: 1, maxReplicas: 2}")+
		"  labels: {}\nstatus: {replicas: 9}", stored).Pool
	assert.Nil(t, pool.Spec.Replicas)
	assert.NotNil(t, pool.Spec.Autoscaling)
	assert.Equal(t, map[string]string{"patched": "b"}, pool.Spec.Labels)
	assert.Equal(t, "b", pool.Annotations["patched"])
	assert.NotContains(t, pool.Annotations, "applied")
	assert.EqualValues(t, 2, pool.Status.Replicas)
}

func TestApplyKeepsWhatWasNeverApplied(t *testing.T) {
	assert.Equal(t, new(int64(3)), mustApply(t, edited("  replicas: 3\n", ""), worker).Pool.Spec.Replicas)
	autoscaled := edited("replicas: 3", "replicas: null\n  autoscaling: {minReplicas: 1, maxReplicas: 2}")
	assert.Nil(t, mustApply(t, autoscaled, worker).Pool.Spec.Replicas)
}

func TestPlatformEditsNeedTheOverride(t *testing.T) {
	const override = `hive.openshift.io/override-machinepool-platform: "true"`
	const zones = "      zones: [a]\n"
	for name, c := range map[string]struct{ text, stored, refused string }{
		"no edit": {text: edited("replicas: 3", "replicas: 4"), stored: worker},
		"an edit": {
			text: edited("m6i", "m7i"), stored: worker, refused: "aws.type m6i.xlarge -> m7i.xlarge",
		},
		"a field of the hub's": {
			text: worker + "      disks: [{size: 1}]", stored: worker, refused: "aws.disks[0].size none -> 1",
		},
		"a default left out": {
			text: worker + "      disks: [{size: 1}]", stored: worker + "      disks: [{size: 1, bus: SCSI}]",
		},
		"override in the file": {text: annotated(zones, override), stored: worker},
		"override on the hub":  {text: worker + zones, stored: annotated("", override)},
	} {
		t.Run(name, func(t *testing.T) {
			refusal := mustApply(t, c.text, c.stored).Refusal
			if c.refused == "" {
				assert.Nil(t, refusal)
				return
			}
			require.NotNil(t, refusal)
			assert.Contains(t, refusal.Message, c.refused)
		})
	}
}
