package cli_test

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"sigs.k8s.io/yaml"

	"poolkeeper.io/poolkeeper/test/lab"
)

const override = "hive.openshift.io/override-machinepool-platform"

func clusterManifest(namespace, name, labels string) string {
	return fmt.Sprintf("apiVersion: hive.openshift.io/v1\nkind: ClusterDeployment\n"+
		"metadata: {namespace: %s, name: %s, labels: {%s}}\nspec: {installed: false}\n", namespace, name, labels)
}

func policyManifest(spec string) string {
	return "apiVersion: poolkeeper.io/v1alpha1\nkind: RolloutPolicy\nmetadata: {name: default}\nspec: " + spec + "\n"
}

// runWorkflow runs the example's scripts in a checkout that has those files. It returns the pull request's comment.
func (w world) runWorkflow(manifests ...string) (comment string, passed bool) {
	t := w.t
	read := func(path string) string {
		text, err := os.ReadFile(path)
		require.NoError(t, err)
		return string(text)
	}
	var workflow struct {
		Jobs struct {
			Plan struct{ Steps []struct{ Run string } }
		}
	}
	require.NoError(t, yaml.Unmarshal([]byte(read("../../../docs/examples/pull-request.yaml")), &workflow))
	binary, err := w.Binary(t.Context())
	require.NoError(t, err)
	checkout, temp := t.TempDir(), t.TempDir()
	require.NoError(t, os.Symlink(binary, filepath.Join(temp, "poolkeeper")))
	require.NoError(t, os.WriteFile(filepath.Join(temp, "gh"), []byte("#!/bin/sh\ncp \"$5\" comment\n"), 0o700))
	require.NoError(t,
		os.Symlink(filepath.Dir(w.file(strings.Join(manifests, "\n---\n"))), filepath.Join(checkout, "pools")))
	passed = true
	for _, step := range workflow.Jobs.Plan.Steps {
		script := exec.CommandContext(t.Context(), "bash", "-e", "-c", step.Run)
		script.Dir, script.Stderr = checkout, t.Output()
		script.Env = append(w.AWS.Environment(), "PATH="+temp+":"+os.Getenv("PATH"), "RUNNER_TEMP="+temp,
			"HUB_KUBECONFIG="+read(w.Hub.OperatorKubeconfig), "PULL_REQUEST=1")
		passed = script.Run() == nil && passed
	}
	return read(filepath.Join(checkout, "comment")), passed
}

func TestTheExampleWorkflowChecksAPullRequest(t *testing.T) {
	w := newWorld(t, lab.AWSOptions{})
	worker := w.cluster.Pool("worker", 3)
	worker.Annotations = map[string]string{override: "true"}
	before := w.manifest(worker)
	w.kubectl("apply", "-f", w.file(before))
	controller := w.launch("run")
	w.exec(0, "wait", worker.Namespace+"/"+worker.Name, "--timeout=1m")
	controller.Kill()
	w.addDeadCluster()
	dead, err := w.Hub.Kubectl(t.Context(), "get", "machinepools", "-n", "a-dead", "-o", "yaml")
	require.NoError(t, err)
	worker.Spec.Platform.AWS.InstanceType = "c5.4xlarge"
	policy := policyManifest("{stages: [{name: canary, clusterSelector: {matchLabels: {env: dev}}}]}")
	labelled := clusterManifest(worker.Namespace, w.cluster.Name, "env: dev")

	comment, passed := w.runWorkflow(dead, w.manifest(worker), policy, labelled)
	assert.True(t, passed, "the dead cluster is not touched")
	assert.Regexp(t, "(?s)1 more unchanged.*\\| 3 \\| 3 \\| 0 \\| 0 \\| 3 \\|.*→ `c5.4xlarge`.*`canary` \\| 1", comment)
	for want, manifests := range map[string][]string{
		"there is no plan":                 {labelled},
		"canary selects no":                {dead, before, policy},
		"`ClusterNotFound`":                {dead, before, strings.Replace(before, "namespace: ", "namespace: x", 1)},
		"(?s)LastWorkers.*pool is deleted": {dead},
	} {
		comment, passed := w.runWorkflow(manifests...)
		assert.False(t, passed, want)
		assert.Regexp(t, want, comment)
	}

	tagged := strings.Replace(labelled, "installed: false", "platform: {aws: {userTags: {team: a}}}", 1)
	assert.Contains(t, w.exec(1, "plan", "--changed-only", "-f", w.file(tagged)).Stdout, "team",
		"a cluster's tags change its pools")
	assert.Contains(t, w.exec(2, "plan", "-f", w.file(w.manifest(worker)+"---\n"+policy+"---\n"+labelled),
		"--max-replaced=2").Stdout, "TooManyReplaced")

	listed := w.exec(2, "machines", "-A", "-o", "csv").Stdout
	assert.Equal(t, 3, strings.Count(listed, ",false,ami-"), listed)
	assert.Regexp(t, "a-dead-worker,+ClusterUnreachable", listed)
	assert.Contains(t, w.exec(0, "machines", "-n", worker.Namespace, "--older-than=1d12h").Stdout, "No Machines")
	assert.Regexp(t, `MESSAGE\n.*Healthy.*\n\n1 pool`,
		w.exec(0, "status", "-A", "--state=healthy", "-o", "wide").Stdout)
	assert.Contains(t, w.exec(1, "wait", "-A", "--timeout=0").Stdout, "a-dead/a-dead-worker")
	assert.Contains(t, w.exec(2, "wait", "-A", "-l", "env=typo").Stderr, "no MachinePool to wait for")
}

func TestAChangeIsSteeredFromTheCommandLine(t *testing.T) {
	w := newWorld(t, lab.AWSOptions{})
	require.NoError(t, w.Hub.InstallCRDs(lab.PolicyCRDs))
	worker := w.cluster.Pool("worker", 3)
	worker.Annotations = map[string]string{override: "true"}
	key := w.create(worker).Namespace + "/" + worker.Name
	rollout := func(code int, args ...string) string {
		result := w.execAs(w.Hub.Kubeconfig, code, append([]string{"rollout"}, args...)...)
		return result.Stdout + result.Stderr
	}
	status := func() string { return rollout(0, "status") }
	w.launch("run")
	w.exec(0, "wait", key, "--timeout=1m")

	assert.Contains(t, rollout(0, "resume"), "Nothing is paused")
	assert.Contains(t, rollout(0, "skip", key), "Nothing to skip")
	assert.Contains(t, status(), "There is no RolloutPolicy")
	assert.Contains(t, rollout(0, "pause"), "Made a RolloutPolicy")
	w.kubectl("patch", "rolloutpolicy", "default", "--type=merge",
		`-p={"spec":{"settle":"0","maxSurge":3,"stages":[{"name":"prod","approval":"Manual","soak":"0"}]}}`)
	watch := w.launch("rollout", "status", "--watch")
	w.awaitText(func() string { return w.exec(0, "status", key).Stdout }, "ObservedRevision=True")
	assert.Contains(t, rollout(0, "restart", key, "--dry-run"), "would set")
	assert.Contains(t, rollout(0, "restart", key, "--dry-run=server"), "would set")
	assert.Contains(t, w.exec(0, "machines", key, "--outdated").Stdout, "No Machines")

	rollout(0, "restart", "-A")
	w.awaitText(status, "1 pool in prod, RolloutPaused: "+key)
	assert.Equal(t, 3, strings.Count(w.exec(0, "machines", key, "--outdated").Stdout, "Requested"))
	rollout(0, "resume")
	w.awaitText(watch.Stdout, "rollout approve prod")
	w.awaitText(func() string { return w.exec(0, "status", key).Stdout }, ": Outdated (AwaitingApproval)")
	assert.Contains(t, rollout(2, "approve", "prd"), "the stages are prod")
	assert.Contains(t, rollout(0, "approve", "prod"), "Approved 1 change")
	w.exec(0, "wait", key, "--timeout=1m")
	assert.Contains(t, w.exec(0, "machines", key, "--outdated").Stdout, "No Machines")

	w.Spoke.Cloud.FailLaunches("c5.4xlarge", "no capacity")
	w.kubectl("-n", worker.Namespace, "patch", "machinepool", worker.Name, "--type=merge",
		`-p={"spec":{"platform":{"aws":{"type":"c5.4xlarge"}}}}`)
	w.awaitText(status, "rollout approve prod")
	rollout(0, "approve", "prod")
	assert.Contains(t, w.exec(2, "wait", key, "--timeout=1m").Stdout, "Failing")
	assert.Regexp(t, `(?s)Failing\n  `+key+`.*no capacity.*Next: .*Revert`, status())
	assert.Contains(t, rollout(0, "skip", key), "Skipped")
	assert.Contains(t, status(), "1 pool in prod, Skipped")
}
