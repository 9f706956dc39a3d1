package pools_test

import (
	"encoding/json"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	hivev1 "poolkeeper.io/poolkeeper/pkg/apis/hive/v1"
	"poolkeeper.io/poolkeeper/test/lab"
)

// lowerCaseTime passes a CRD's date-time format, and fails Go's.
const lowerCaseTime = "2026-01-01t00:00:00z"

// needsNoWorkers keeps the guard of the last workers from hiding the one that a test is about.
func needsNoWorkers(p *hivev1.MachinePool) {
	metav1.SetMetaDataAnnotation(&p.ObjectMeta, "poolkeeper.io/allow-no-workers", "true")
}

// behindProxy returns a ready pool of one Machine, whose controller reaches the hub through a proxy.
func behindProxy(t *testing.T, flags ...string) (pool, *lab.AWSCluster, *hubProxy) {
	t.Helper()
	w := newWorld(t)
	proxy := w.proxyHub()
	w.start(flags...)
	c := w.installAWS(inOneZone())
	p := w.add(c.Pool("worker", 1), needsNoWorkers)
	p.reports(nodesReady)
	return p, c, proxy
}

func (w *world) hubRequests(verb, resource string) int {
	requests, err := w.lab.Hub.Requests()
	require.NoError(w.t, err)
	return len(slices.DeleteFunc(requests, func(r lab.Request) bool {
		return r.Verb != verb || r.Resource != resource || r.Name == ""
	}))
}

// patchRaw stores what the Go types cannot hold.
func (w *world) patchRaw(kind string, of client.Object, subresource, patch string) {
	w.t.Helper()
	object := &metav1.PartialObjectMetadata{
		ObjectMeta: metav1.ObjectMeta{Namespace: of.GetNamespace(), Name: of.GetName()},
	}
	object.SetGroupVersionKind(hivev1.GroupVersion().WithKind(kind))
	raw := client.RawPatch(types.MergePatchType, []byte(patch))
	if subresource == "" {
		require.NoError(w.t, w.hub.Patch(w.ctx, object, raw))
	} else {
		require.NoError(w.t, w.hub.SubResource(subresource).Patch(w.ctx, object, raw))
	}
}

// showsRaw waits until a pool that may be undecodable has the text in a field.
func (p pool) showsRaw(jsonPath, text string) {
	p.t.Helper()
	lab.Eventually(p.t, func(t *assert.CollectT) {
		out, err := p.kubectl("get", "--output=jsonpath={"+jsonPath+"}")
		require.NoError(t, err)
		assert.Contains(t, out, text)
	})
}

func TestDeletingANamespaceLeavesItsSpokeAlone(t *testing.T) {
	w, c := onAWS(t, lab.AWSOptions{Name: "terminating", Zones: []string{lab.ZoneA}})
	p := w.add(c.Pool("infra", 1))
	p.reports(nodesReady)
	p.announces("Normal Created")
	p.edit(replicas(2))
	p.announces("Normal Updated")
	require.Zero(t, w.hubRequests("get", "namespaces")+w.hubRequests("get", "clusterdeployments"),
		"scaling read the hub")
	writes := w.spokeWrites()

	require.NoError(t, w.hub.Delete(w.ctx, &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: c.Name}}))
	w.controller().Kill()
	p.delete()
	result, err := w.lab.Exec(w.ctx, lab.Command{Args: []string{"plan", "--namespace", c.Name}})
	require.NoError(t, err)
	assert.Zero(t, result.ExitCode, result.Stdout)

	w.start()
	p.goes()
	assert.Equal(t, writes, w.spokeWrites())
}

func TestAPoolThatFollowsItsClusterDeletesNothingWhileTheWatchLags(t *testing.T) {
	p, c, proxy := behindProxy(t)
	writes := p.spokeWrites()

	catchUp := proxy.lag("clusterdeployments")
	require.NoError(t, p.hub.Delete(p.ctx, deploymentOf(c.Cluster)))
	p.delete()
	lab.Eventually(t, func(t *assert.CollectT) { assert.Greater(t, p.hubRequests("get", "clusterdeployments"), 1) })
	catchUp()

	p.goes()
	assert.Equal(t, writes, p.spokeWrites())
}

func TestADeleteWaitsForAHubThatCannotBeRead(t *testing.T) {
	p, _, proxy := behindProxy(t)
	mend := proxy.answer(func(out http.ResponseWriter, request *http.Request) bool {
		byName := strings.Contains(request.URL.Path, "/clusterdeployments/")
		if byName {
			out.WriteHeader(http.StatusInternalServerError)
		}
		return byName
	})
	p.delete()
	p.reports("Synced=False HubReadFailed", "ClusterDeployment")
	p.hasSets(1)

	mend()
	p.goes()
	p.hasSets()
}

func TestAnUndecodablePoolCostsOnlyItself(t *testing.T) {
	w, c := onAWS(t, inOneZone())
	good, bad := w.add(c.Pool("worker", 1)), w.add(c.Pool("infra", 1))
	bad.reports(synced)
	watch, err := w.lab.Launch(w.ctx, lab.Command{Args: []string{"status", "--watch", "--namespace", c.Name}})
	require.NoError(t, err)
	lab.Eventually(t, func(t *assert.CollectT) { assert.Contains(t, watch.Stdout(), "infra") })

	w.patchRaw("MachinePool", bad.stub(), "",
		`{"spec":{"replicas":3,"taints":[{"key":"k","effect":"NoExecute","timeAdded":"`+lowerCaseTime+`"}]}}`)
	bad.showsRaw(`.status.conditions[?(@.reason=="InvalidPool")].message`, "spec.taints[0].timeAdded")
	good.edit(replicas(2))
	good.hasSets(2)

	// The commands list it beside the others, and so does a controller that starts.
	lab.Eventually(t, func(t *assert.CollectT) { assert.Contains(t, watch.Stdout(), "InvalidPool") })
	manifest := c.Pool("infra", 1)
	manifest.SetGroupVersionKind(hivev1.GroupVersion().WithKind("MachinePool"))
	text, err := json.Marshal(manifest)
	require.NoError(t, err)
	file := filepath.Join(t.TempDir(), "pool.json")
	require.NoError(t, os.WriteFile(file, text, 0o600))
	for _, args := range [][]string{{"plan"}, {"plan", "-f", file}, {"status"}, {"status", bad.stub().Name}} {
		result, err := w.lab.Exec(w.ctx, lab.Command{Args: append(args, "--namespace", c.Name, "--output=json")})
		require.NoError(t, err)
		assert.True(t, containsAll(result.Stdout, "InvalidPool", "spec.taints[0].timeAdded"), "%v: %s%s",
			args, result.Stdout, result.Stderr)
	}
	w.restart()
	good.edit(replicas(3))
	good.hasSets(3)

	bad.delete()
	bad.showsRaw(`.status.conditions[?(@.type=="Synced")].message`, "deletion waits")
	bad.hasSets(1)
	w.patchRaw("MachinePool", bad.stub(), "", `{"spec":{"taints":null}}`)
	bad.goes()
	bad.hasSets()
}

func TestAnUndecodableStatusIsRepairedAndAnUndecodableClusterStopsItsPools(t *testing.T) {
	w, c := onAWS(t, inOneZone())
	p := w.add(c.Pool("worker", 1), nodeLabels(map[string]string{"tier": "web"}))
	p.reports(nodesReady)
	badConditions := `{"status":{"conditions":[{"type":"Other","status":"True","lastProbeTime":"` +
		lowerCaseTime + `"}]}}`

	w.controller().Kill()
	p.edit(nodeLabels(nil))
	w.patchRaw("MachinePool", p.stub(), "status", badConditions)
	w.start()
	p.reports(synced)
	p.reports("Other=True ")
	assert.Empty(t, w.set(t, c.SetName("worker", lab.ZoneA)).
		Spec.Template.Spec.Labels, "the record of owned labels was lost")

	w.patchRaw("ClusterDeployment", deploymentOf(c.Cluster), "status", badConditions)
	p.reports("Synced=Unknown InvalidPool", "ClusterDeployment", "status.conditions[0].lastProbeTime")
	assert.Contains(t, p.get(t).Finalizers, finalizer)
	p.edit(replicas(2))
	w.patchRaw("ClusterDeployment", deploymentOf(c.Cluster), "status", `{"status":{"conditions":null}}`)
	p.hasSets(2)
}

func TestASecondClusterDeploymentTakesOverOnlyWhenTheOwnerHasGone(t *testing.T) {
	w, c := onAWS(t, lab.AWSOptions{Zones: []string{lab.ZoneA, lab.ZoneB}})
	first := w.add(c.Pool("worker", 2), zones(c.Zones...))
	first.reports(nodesReady)
	writes := w.spokeWrites()

	twin := w.neighbour(c)
	second := w.add(twin.Pool("worker", 1), zones(lab.ZoneA), overriding())
	second.reports("Synced=False ManagedElsewhere", first.stub().Name)
	result, err := w.lab.Exec(w.ctx, lab.Command{Args: []string{"plan", "--namespace", twin.Name}})
	require.NoError(t, err)
	assert.Contains(t, result.Stdout, "ManagedElsewhere")
	second.edit(replicas(4), zones(c.Zones...))
	second.settle()
	assert.Equal(t, writes, w.spokeWrites())

	require.NoError(t, w.hub.Delete(w.ctx, deploymentOf(c.Cluster)))
	second.hasSets(2, 2)
	second.reports(synced)
}

func TestATenantWhoseSecretHangsLeavesWorkersForOthers(t *testing.T) {
	p, c, proxy := behindProxy(t, "--workers=2")
	slow := p.neighbour(c)
	var hanging atomic.Int32
	proxy.answer(func(_ http.ResponseWriter, request *http.Request) bool {
		hangs := strings.Contains(request.URL.Path, "/namespaces/"+slow.Name+"/secrets/")
		if hangs {
			hanging.Add(1)
			<-request.Context().Done()
		}
		return hangs
	})
	for i := range 4 {
		p.add(slow.Pool(fmt.Sprint("slow", i), 1))
	}
	lab.Eventually(t, func(t *assert.CollectT) { assert.Positive(t, hanging.Load()) })

	p.edit(replicas(2))
	p.hasSets(2)
	assert.EqualValues(t, 1, hanging.Load(), "the pool waited for the read to time out")
}
