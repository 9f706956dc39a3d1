package cli_test

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"poolkeeper.io/poolkeeper/test/lab"
	"poolkeeper.io/poolkeeper/test/lab/fakeaws"
)

// statusDocument is the part of the documented JSON that the tests read.
type statusDocument struct {
	Pools []struct {
		Sets  []struct{ Subnet string }
		Spoke struct{ MachinesNotReady []struct{ Why string } }
	}
}

func TestStatusOfASickPoolAndThenOfADeadSpoke(t *testing.T) {
	w := newWorld(t, lab.AWSOptions{})
	w.Spoke.Cloud.FailLaunches("c5.4xlarge", "no capacity")
	worker, zeta := w.create(w.cluster.Pool("worker", 3)), w.cluster.Pool("zeta", 1)
	zeta.Spec.Platform.AWS.InstanceType, zeta.Spec.Platform.AWS.Zones = "c5.4xlarge", []string{lab.ZoneB}
	w.create(zeta)
	controller := w.launch("run")
	w.awaitReadyReason(worker, "NodesReady")
	w.awaitReadyReason(zeta, "MachineFailed")
	controller.Kill()
	w.AWS.SetFault(w.cluster.AccessKey, fakeaws.Denied)

	table := w.exec(0, "status", "-A").Stdout
	assert.Regexp(t, `(?s)-zeta +NotReady +0/1 +MachineFailed.*-worker +Healthy +3/3 +NodesReady`, table)
	assert.Contains(t, w.exec(0, "status", "-A", zeta.Name).Stdout, "no capacity")
	detail := decode[statusDocument](t, w.exec(0, "status", "-A", zeta.Name, "-o", "json")).Pools[0]
	assert.Equal(t, w.cluster.Subnets[lab.ZoneB], detail.Sets[0].Subnet)
	require.Len(t, detail.Spoke.MachinesNotReady, 1)
	assert.Contains(t, detail.Spoke.MachinesNotReady[0].Why, "no capacity")

	require.NoError(t, w.Spoke.Stop())
	assert.Contains(t, w.execAs(w.account("pools-only", "list", "machinepools"), 0, "status").Stdout, "MachineFailed")
	result := w.exec(0, "status", "-n", w.cluster.Name, zeta.Name)
	assert.Empty(t, result.Stderr)
	for _, want := range []string{"Ready=False (MachineFailed", w.cluster.SetName("zeta",
		lab.ZoneB), "the cluster was not read", "ClusterUnreachable"} {
		assert.Contains(t, result.Stdout, want)
	}
}

func TestErrorsExitTwoAndLeaveStdoutEmpty(t *testing.T) {
	w := world{Lab: shared.Use(t), t: t}
	refuses := func(want string, args ...string) {
		result := w.exec(2, args...)
		assert.Empty(t, result.Stdout)
		assert.Regexp(t, "^error: [^\n]*"+want+"[^\n]*\n$", result.Stderr)
	}
	for _, command := range [][]string{{"plan"}, {"status"}, {"status", "--watch"}} {
		refuses(`there is no MachinePool "absent" in namespace "default"`, append(command, "absent", "-o", "json")...)
		refuses("this cluster does not serve MachinePools", append(command, "--kubeconfig", w.Spoke.Kubeconfig)...)
	}
	assert.Equal(t, "No MachinePools found.\n", w.exec(0, "status", "-A").Stdout)
	w.exec(0, "plan", "-A")
}

func (w world) awaitText(text func() string, want string) {
	w.t.Helper()
	w.await(func(context.Context) error {
		if got := text(); !strings.Contains(got, want) {
			return fmt.Errorf("no %q in %q", want, got)
		}
		return nil
	})
}

func TestWatchFollowsPoolsAndOutlastsTheHub(t *testing.T) {
	w := newWorld(t, lab.AWSOptions{NoWorkers: true})
	first := w.create(w.cluster.Pool("first", 1))
	watch := w.launch("status", "-A", "--watch")
	w.awaitText(watch.Stdout, "1 pool in 1 cluster")
	require.NoError(t, w.Hub.Client.Delete(t.Context(), first))
	w.awaitText(watch.Stdout, "No MachinePools found.")

	require.NoError(t, w.Hub.Stop())
	w.awaitText(watch.Log, "warning: this may be out of date")
	require.NoError(t, w.Hub.Resume(t.Context()))
	w.awaitText(watch.Stdout, w.create(w.cluster.Pool("second", 1)).Name)

	code, err := watch.Terminate(t.Context())
	require.NoError(t, err)
	assert.Zero(t, code)
	assert.NotContains(t, watch.Stdout(), "\x1b")
	assert.Equal(t, 1, strings.Count(watch.Log(), "\n"), watch.Log())
}

func TestKubectlRunsAndCompletesThePlugin(t *testing.T) {
	w := newWorld(t, lab.AWSOptions{NoWorkers: true})
	worker := w.create(w.cluster.Pool("worker", 1))
	binary, err := w.Binary(t.Context())
	require.NoError(t, err)
	dir := t.TempDir()
	for _, name := range []string{"kubectl-poolkeeper", "kubectl_complete-poolkeeper"} {
		require.NoError(t, os.Symlink(binary, filepath.Join(dir, name)))
	}
	kubectl := func(args ...string) string {
		cmd := exec.CommandContext(t.Context(), w.Hub.KubectlPath(), args...)
		cmd.Env = append(w.AWS.Environment(), "PATH="+dir, "HOME="+dir, "KUBECONFIG="+w.Hub.OperatorKubeconfig)
		output, err := cmd.Output()
		require.NoError(t, err)
		return string(output)
	}

	assert.Contains(t, kubectl("poolkeeper", "status", "-A"), worker.Name)
	assert.Equal(t, w.cluster.Name+"\n:4\n", kubectl("__complete", "poolkeeper", "plan", "-n", ""))
	assert.Equal(t, worker.Name+"\n:4\n", kubectl("__complete", "poolkeeper", "plan", "-n", w.cluster.Name, ""))
}
