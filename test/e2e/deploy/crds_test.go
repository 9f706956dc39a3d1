package deploy_test

import (
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"poolkeeper.io/poolkeeper/test/lab"
)

// storedByHive has fields that poolkeeper's types lack, at several depths, and values that its CRDs would refuse.
const storedByHive = `
apiVersion: hive.openshift.io/v1
kind: ClusterDeployment
metadata: {name: old, namespace: default}
spec:
  baseDomain: example.com
  clusterMetadata: {infraID: old-x, clusterID: abc, adminKubeconfigSecretRef: {name: "", later: 1}}
  platform: {aws: {region: r, credentialsAssumeRole: {roleARN: a, later: 1}}}
status:
  apiURL: https://api.example.com
  platformStatus: {aws: {privateLink: {hostedZoneID: z}}}
  conditions: [{type: Ready, status: "True", later: 1}]
---
apiVersion: hive.openshift.io/v1
kind: MachinePool
metadata: {name: old-worker, namespace: default}
spec:
  clusterDeploymentRef: {name: old}
  name: worker
  replicas: 1
  later: {a: [b]}
  taints: [{key: a, effect: NoSchedule, later: 1}]
  platform: {aws: {type: m5.large, zones: [""], rootVolume: {size: 1, type: gp3, later: 1}}}
status:
  later: 1
  machineSets: [{name: a, replicas: 1, minReplicas: 1, maxReplicas: 1, later: 1}]
`

const newPool = `
apiVersion: hive.openshift.io/v1
kind: MachinePool
metadata: {name: new-worker, namespace: default}
spec:
  clusterDeploymentRef: {name: new}
  name: worker
  replicas: 1
  taints: [{key: a, effect: NoSchedule}]
  platform: {aws: {type: m5.large, rootVolume: {size: 1, type: gp3}}}
`

func writeFile(t *testing.T, text string) string {
	file := filepath.Join(t.TempDir(), "file.yaml")
	require.NoError(t, os.WriteFile(file, []byte(text), 0o600))
	return file
}

// applyOpenCRDs stands in for Hive's CRDs, with ones that store any field.
func (w *world) applyOpenCRDs() {
	for _, crd := range kustomize(w.t, "config/crd/hive") {
		require.NoError(w.t, json.Unmarshal([]byte(`{"versions": [{"name": "v1", "served": true, "storage": true,
			"schema": {"openAPIV3Schema": {"type": "object", "x-kubernetes-preserve-unknown-fields": true}}}]}`),
			new(crd.Object["spec"].(map[string]any))))
		require.NoError(w.t, w.Hub.Client.Create(w.ctx, crd))
	}
	w.awaitCRDs()
}

func TestStandaloneCRDsKeepWhatHiveStoredAndRefuseNewMistakes(t *testing.T) {
	w := withEmptyHub(t, lab.Options{})
	w.applyOpenCRDs()
	w.kubectl("create", "-f", writeFile(t, storedByHive))

	w.apply(standalone)

	for _, c := range []struct{ old, mistake, want string }{
		{"name: worker", "name: master", "reserved"},
		{"replicas: 1", "replcas: 1", "unknown field spec.replcas"},
		{"size: 1", "size: 1, kmsKeyArn: a", "unknown field spec.platform.aws.rootVolume.kmsKeyArn"},
		{"key: a", "key: a, valeu: b", "unknown field spec.taints[].valeu"},
		{"replicas: 1", "replicas:", "spec.replicas or spec.autoscaling is empty"},
	} {
		file := writeFile(t, strings.Replace(newPool, c.old, c.mistake, 1))
		lab.Eventually(t, func(t *assert.CollectT) {
			_, err := w.Hub.Kubectl(w.ctx, "apply", "--dry-run=server", "-f", file)
			assert.ErrorContains(t, err, c.want)
		})
	}
	w.kubectl("apply", "-f", writeFile(t, newPool))
	_, err := w.Hub.Kubectl(w.ctx, "apply", "-f", writeFile(t, strings.Replace(newPool, "replicas: 1", "replicas:", 1)))
	assert.ErrorContains(t, err, "is empty")
	misspelt := writeFile(t, strings.Replace(newPool, "size: 1", "size: 1, iosp: 1", 1))
	result, err := w.Exec(w.ctx, lab.Command{Args: []string{"plan", "-f", misspelt}})
	require.NoError(t, err)
	assert.Contains(t, result.Stderr, "rootVolume.iosp: the hub's CRD has no such field")

	for key, want := range parse(t, storedByHive) {
		// A write stores what the API server has read, so it would make any pruning final.
		got := want.DeepCopy()
		w.patch(got, `{"metadata":{"finalizers":["example.com/a"]}}`)
		got = &unstructured.Unstructured{}
		got.SetGroupVersionKind(want.GroupVersionKind())
		require.NoError(t, w.Hub.Client.Get(w.ctx, client.ObjectKeyFromObject(want), got))
		for _, field := range []string{"spec", "status"} {
			stored, err := json.Marshal(want.Object[field])
			require.NoError(t, err)
			served, err := json.Marshal(got.Object[field])
			require.NoError(t, err)
			assert.JSONEq(t, string(stored), string(served), key)
		}
	}
	w.kubectl("-n", "default", "scale", "machinepool/old-worker", "--replicas=2")
}
