package cli_test

import (
	"context"
	"fmt"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"sigs.k8s.io/controller-runtime/pkg/client"

	hivev1 "poolkeeper.io/poolkeeper/pkg/apis/hive/v1"
	"poolkeeper.io/poolkeeper/test/lab"
)

func TestPruneAndSkipInactive(t *testing.T) {
	w := newWorld(t, lab.AWSOptions{})
	worker, infra := w.cluster.Pool("worker", 3), w.cluster.Pool("infra", 2)
	unborn := infra.DeepCopy()
	unborn.Name, unborn.Spec.ClusterDeploymentRef.Name = "unborn-infra", "unborn"
	file, later := w.file(w.manifest(worker)), w.file(w.manifest(unborn))
	controller := w.launch("run")
	w.create(worker)
	w.awaitReadyReason(w.create(infra), "NodesReady")
	w.awaitReadyReason(worker, "NodesReady")
	controller.Kill()
	plan := func(code int, args ...string) lab.Result {
		return w.exec(code, append([]string{"plan", "-n", w.cluster.Name}, args...)...)
	}

	plan(0, "-f", file)
	assert.Contains(t, plan(2, "--prune", "-f", t.TempDir()).Stderr, "there is no hive.openshift.io/v1 MachinePool")
	// The files have a pool, but none that is in scope.
	elsewhere := infra.DeepCopy()
	elsewhere.Namespace = "default"
	others := w.file(w.manifest(elsewhere) + "---\n" + clusterManifest("default", w.cluster.Name, ""))
	pruneAll := func(code int) lab.Result {
		return w.exec(code, "plan", "-A", "--prune", "--skip-inactive", "-f", others)
	}
	assert.Regexp(t, `(?s)-infra \(pruned.*to delete \(with 2 Machines\)`, plan(1, "--prune", "-f", file).Stdout)
	assert.Contains(t, plan(1, "--prune", "-f", file, infra.Name).Stdout, "Plan for 1 pool")
	assert.Regexp(t, `(?s)LastWorkers.*with 5 Machines`, pruneAll(2).Stdout, "only together")
	annotate := func(p *hivev1.MachinePool, annotation string) {
		w.kubectl("-n", p.Namespace, "annotate", "machinepool", p.Name, annotation)
	}
	annotate(infra, "poolkeeper.io/allow-no-workers=true")
	pruneAll(2)
	annotate(worker, "poolkeeper.io/allow-no-workers=true")
	assert.Contains(t, pruneAll(1).Stdout, "LastWorkers", "it is still a warning")
	reader := w.account("reader", "get,list", "machinepools,clusterdeployments,secrets")
	assert.Regexp(t, `(?s)HubReadFailed.*get\s+namespaces`, w.execAs(reader, 2, "plan", "--prune", "-f", file).Stdout)
	plan(0, "--prune", "-f", file, "-l", "tier=other")
	w.exec(0, "plan", "-n", "default", "--prune", "--skip-inactive", "-f", others)
	assert.Contains(t, plan(2, "--prune").Stderr, "needs -f")
	assert.Empty(t, plan(2, "--prune", "-f", file, "-f", w.file("kind: [")).
		Stdout, "a file that cannot be read prunes nothing")

	plan(2, "-f", later)
	assert.Contains(t, plan(2, "-f", later, "--skip-inactive", "-l", "tier=other").Stdout, "ClusterNotFound")
	ordered := w.file(clusterManifest(w.cluster.Name, "unborn", ""))
	assert.Contains(t, plan(0, "-f", later, "-f", ordered, "--skip-inactive", "--prune", unborn.Name).Stdout,
		"unborn-infra: ClusterNotInstalled")
	w.kubectl("-n", w.cluster.Name, "annotate", "clusterdeployment", w.cluster.Name,
		"hive.openshift.io/reconcile-pause=true")
	plan(2)
	assert.Contains(t, plan(0, "--prune", "-f", file, "--skip-inactive").
		Stdout, "-infra (pruned: the files lack it): ClusterPaused")
}

func TestReportsFollowAPoolAndSayWhenTheControllerIsGone(t *testing.T) {
	w := newWorld(t, lab.AWSOptions{})
	w.Spoke.Cloud.FailLaunches("c5.4xlarge", "no capacity")
	worker, zeta := w.create(w.cluster.Pool("worker", 3)), w.cluster.Pool("zeta", 0)
	zeta.Spec.Platform.AWS.InstanceType = "c5.4xlarge"
	w.create(zeta)
	controller, err := w.Launch(t.Context(), lab.Command{Kubeconfig: w.Hub.Kubeconfig, Args: []string{
		"run", "--pool-metrics", "--leader-elect", "--leader-election-namespace", w.cluster.Name,
		"--shard-selector=!canary",
	}})
	require.NoError(t, err)
	require.NoError(t, controller.AwaitReady(t.Context()))
	w.awaitReadyReason(worker, "NodesReady")
	w.awaitReadyReason(zeta, "ScaledToZero")
	scale := func(p *hivev1.MachinePool, replicas int) {
		w.kubectl("-n", p.Namespace, "patch", "machinepool", p.Name, "--type=merge",
			fmt.Sprintf(`-p={"spec":{"replicas":%d}}`, replicas))
	}

	scale(zeta, 1)
	w.awaitReadyReason(zeta, "MachineFailed")
	require.NoError(t, w.Hub.Client.Get(t.Context(), client.ObjectKeyFromObject(zeta), zeta))
	assert.Equal(t, strconv.FormatInt(zeta.Generation, 10),
		hivev1.FindCondition(zeta.Status.Conditions, "ObservedGeneration").Message)
	w.awaitText(func() string {
		events, _ := w.Hub.Kubectl(t.Context(), "-n", zeta.Namespace, "get", "events",
			"--field-selector=reason=MachineFailed,type=Warning")
		return events
	}, "Ready changed from True to False")
	assert.Equal(t, 1, strings.Count(controller.Log(), "from=True to=False"))
	w.await(func(ctx context.Context) error {
		wanted, _ := controller.Metric(ctx, "poolkeeper_pool_machines_wanted", "cluster="+w.cluster.Name)
		ready, err := controller.Metric(ctx, "poolkeeper_pool_machines_ready", "pool="+worker.Name)
		if err == nil && (wanted != 4 || ready != 3) {
			return fmt.Errorf("%v wanted, %v ready", wanted, ready)
		}
		return err
	})

	status := func() lab.Result { return w.execAs(w.Hub.Kubeconfig, 0, "status", "-A", worker.Name, "-o", "json") }
	assert.NotContains(t, status().Stdout, "stale")
	_, err = controller.Terminate(t.Context())
	require.NoError(t, err)
	scale(worker, 4)
	after := status()
	assert.Regexp(t, `^warning: Lease `+w.cluster.Name+`/poolkeeper-\w+ is stale`, after.Stderr)
	assert.Regexp(t, `(?s)"stale": true.*"LeaseStale"`, after.Stdout)

	reader := w.account("no-secrets", "get,list", "machinepools,clusterdeployments")
	assert.Contains(t, w.execAs(reader, 0, "status").Stderr, "permission to list leases")
	refused := w.execAs(reader, 2, "plan", worker.Name).Stdout
	assert.Regexp(t, `(?s)SecretUnreadable.*forbidden.*permission to get secrets`, refused)
	assert.NotContains(t, refused, "InvalidKubeconfig")
}

func TestARemedySaysWhatAnEditOfThePlatformNeeds(t *testing.T) {
	w := newWorld(t, lab.AWSOptions{})
	lost := w.cluster.Pool("lost", 1)
	lost.Spec.Platform.AWS.Zones = []string{lab.ZoneB}
	lost.Spec.Platform.AWS.Subnets = []string{"subnet-0123456789abcdef0"}
	const hint = "spec.platform needs its annotation"
	assert.NotContains(t, w.exec(2, "plan", "-f", w.file(w.manifest(lost))).Stdout, hint, "a new pool can be anything")
	assert.Contains(t, w.exec(2, "plan", "-A", w.create(lost).Name).Stdout, hint)
}
