package deploy_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/util/validation"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"poolkeeper.io/poolkeeper/test/lab"
)

func TestOnTheOldestKubernetes(t *testing.T) {
	oldest := withEmptyHub(t, lab.Options{OldestServers: true})
	require.Contains(t, oldest.kubectl("get", "--raw=/version"), `"v1.31.`, "docs/install.md names the version")
	check := func(name string, check func(*testing.T, *world)) {
		t.Run(name, func(t *testing.T) { check(t, deployedIn(t, oldest.Use(t))) })
	}

	check("manifests", checkEveryManifestApplies)
	check("pod", checkPodSecurity)
	check("admission", checkAdmissionPolicy)
	check("policy", checkPolicyCRD)
	// This comes last, since it leaves Helm in charge.
	check("from kustomize to Helm", func(t *testing.T, w *world) {
		c := w.addWorkers(w.Spoke)
		w.apply(shards)
		r := release{w, "poolkeeper"}
		assert.ErrorContains(t, release{w, "default"}.try("install", "--set=crds.hive=true,controller.enabled=false"),
			"cannot be imported into the current release", "CRDs that are not the release's own")

		args := []string{"--take-ownership", openShiftValues, twoShards, "--set=crds.hive=true,image.tag=v2"}
		if !strings.HasPrefix(run(t, tool(t, "helm"), "version", "--short"), "v3.") {
			args = append(args, "--force-conflicts")
		}
		deployment := r.helm("install", args...)
		assert.Equal(t, w.deployment.UID, deployment.UID)
		w.launch(deployment, "--metrics-cert-dir="+t.TempDir())
		c.await(2)
	})
}

func TestAdmissionPolicyGuardsThePlatformAndJudgesLabelsAsKubernetesDoes(t *testing.T) {
	checkAdmissionPolicy(t, newWorld(t))
}

func checkAdmissionPolicy(t *testing.T, w *world) {
	cluster := &lab.AWSCluster{Cluster: &lab.Cluster{Name: "default"}}
	pool := cluster.Pool("worker", 3)
	require.NoError(t, w.Hub.Client.Create(w.ctx, pool))
	pool.Spec.Platform.AWS.InstanceType = "c7i.large"
	lab.Eventually(t, func(t *assert.CollectT) {
		assert.ErrorContains(t, w.Hub.Client.Update(w.ctx, pool.DeepCopy(), client.DryRunAll),
			"spec.platform is immutable")
	})

	long := func(n int) string { return strings.Repeat("a", n) }
	for _, text := range []string{
		"", "a", "A_b-c.9", "-a", "a.", "two words", "é", "a\n", long(63), long(64),
		"a/b", "a.b-c/D", "a/b/c", "/a", "a/", "A/b", "a..b/c", "a_b/c", "a-.b/c", long(253) + "/" + long(63),
		long(254) + "/a", "a/" + long(64),
	} {
		for _, label := range [][2]string{{text, "value"}, {"key", text}} {
			pool := cluster.Pool("labelled", 1)
			pool.Spec.Labels = map[string]string{label[0]: label[1]}
			err := w.Hub.Client.Create(w.ctx, pool, client.DryRunAll)
			if len(validation.IsQualifiedName(label[0]))+len(validation.IsValidLabelValue(label[1])) == 0 {
				assert.NoError(t, err, "%q", label)
			} else {
				assert.ErrorContains(t, err, "denied request", "%q", label)
			}
		}
	}
}
