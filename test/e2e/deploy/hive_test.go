package deploy_test

import (
	"context"
	"fmt"
	"slices"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	appsv1 "k8s.io/api/apps/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"poolkeeper.io/poolkeeper/test/lab"
)

// hive plays Hive: its operator one move at a time, and its controller on the clusters that are not paused.
type hive struct {
	*world

	set *appsv1.StatefulSet
	// has holds the clusters that Hive's controller writes to, or will as soon as its pod is back.
	has []*workers
}

// installHive gives Hive a running controller, and those clusters.
func (w *world) installHive(clusters ...*workers) *hive {
	const crd = "test/e2e/deploy/testdata/hiveconfig-crd.yaml"
	require.NoError(w.t, w.Hub.InstallCRDs(crd))
	w.t.Cleanup(func() {
		_, err := w.Hub.Kubectl(context.WithoutCancel(w.ctx), "delete", "-f", crd)
		assert.NoError(w.t, err)
	})
	w.kubectl("apply", "-f", "test/e2e/deploy/testdata/hiveconfig.yaml")
	h := &hive{world: w, set: w.addHive()}
	h.runPods(1)
	h.take(clusters...)
	return h
}

func (h *hive) configure(spec string) {
	h.kubectl("patch", "hiveconfigs", "hive", "--type=merge", `--patch={"spec":`+spec+`}`)
}

func (h *hive) wantPods(n int) { h.patch(h.set, fmt.Sprintf(`{"spec":{"replicas":%d}}`, n)) }

func (h *hive) runPods(n int) {
	status := client.RawPatch(types.MergePatchType, fmt.Appendf(nil, `{"status":{"replicas":%d}}`, n))
	require.NoError(h.t, h.Hub.Client.Status().Patch(h.ctx, h.set, status))
}

// take begins Hive's time with the clusters.
// It strips their sets of what poolkeeper would put straight back if it wrote at all.
func (h *hive) take(clusters ...*workers) {
	h.forgetRequests(h.Hub)
	for _, c := range clusters {
		h.forgetRequests(c.Spoke.Server)
		_, err := c.Spoke.Kubectl(h.ctx, "-n", lab.MachineNamespace, "annotate", "machinesets.machine.openshift.io",
			"--all", "poolkeeper.io/owner-")
		require.NoError(h.t, err)
	}
	h.has = append(h.has, clusters...)
}

// leave ends Hive's time with a cluster, just before the step that lets poolkeeper have it.
func (h *hive) leave(c *workers) {
	h.t.Helper()
	h.assertAlone("until it was handed over")
	h.has = slices.DeleteFunc(h.has, func(other *workers) bool { return other == c })
}

// assertAlone gives a running poolkeeper time to act. The API servers' records cover every moment since take.
func (h *hive) assertAlone(when string) {
	h.t.Helper()
	h.awaitPolls()
	for _, c := range h.has {
		require.Empty(h.t, h.writes(c.Spoke.Server), "writes to %s %s", c.Name, when)
		require.Empty(h.t, slices.DeleteFunc(h.writes(h.Hub), func(r lab.Request) bool {
			return r.Namespace != c.Name
		}), "writes about %s %s", c.Name, when)
	}
}

// command runs poolkeeper as a person would, and requires its exit code.
func (w *world) command(code int, args ...string) string {
	w.t.Helper()
	result, err := w.Exec(w.ctx, lab.Command{Args: args})
	require.NoError(w.t, err)
	require.Equal(w.t, code, result.ExitCode, "%v:\n%s%s", args, result.Stdout, result.Stderr)
	return result.Stdout
}

func (c *workers) annotateCluster(annotation string) {
	c.world.kubectl("-n", c.Name, "annotate", "clusterdeployment", c.Name, annotation)
}

func (c *workers) allowNoWorkers() {
	c.world.patch(c.pool, `{"metadata":{"annotations":{"poolkeeper.io/allow-no-workers":"true"}}}`)
}
