package deploy_test

import (
	"encoding/json"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	lua "github.com/yuin/gopher-lua"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	hivev1 "poolkeeper.io/poolkeeper/pkg/apis/hive/v1"
	"poolkeeper.io/poolkeeper/test/lab"
)

const (
	argoCD     = "config/argocd"
	poolKind   = "hive.openshift.io_MachinePool"
	policyKind = "poolkeeper.io_RolloutPolicy"
)

// healthCheck is the script, as Argo CD finds it in its ConfigMap.
type healthCheck string

func installedHealthCheck(t *testing.T, groupKind string) healthCheck {
	site := t.TempDir()
	require.NoError(t, os.CopyFS(filepath.Join(site, "poolkeeper"), os.DirFS(filepath.Join(root, argoCD))))
	for name, text := range map[string]string{
		"kustomization.yaml": "{resources: [argocd.yaml], components: [poolkeeper]}",
		"argocd.yaml": "{apiVersion: v1, kind: ConfigMap, metadata: {name: argocd-cm, namespace: " +
			"argocd}, data: {url: kept}}",
	} {
		require.NoError(t, os.WriteFile(filepath.Join(site, name), []byte(text), 0o600))
	}
	settings := typed[corev1.ConfigMap](t, kustomize(t, site), "ConfigMap/argocd-cm").Data
	require.Equal(t, "kept", settings["url"])
	return healthCheck(settings["resource.customizations.health."+groupKind])
}

// of returns "status: message". As in Argo CD, the script has no string library.
func (h healthCheck) of(t require.TestingT, object client.Object) string {
	state := lua.NewState(lua.Options{SkipOpenLibs: true})
	defer state.Close()
	lua.OpenBase(state)
	text, err := json.Marshal(object)
	require.NoError(t, err)
	var decoded any
	require.NoError(t, json.Unmarshal(text, &decoded))
	state.SetGlobal("obj", toLua(state, decoded))
	require.NoError(t, state.DoString(string(h)))
	result := state.Get(-1)
	return state.GetField(result, "status").String() + ": " + state.GetField(result, "message").String()
}

func toLua(state *lua.LState, value any) lua.LValue {
	table := state.NewTable()
	switch value := value.(type) {
	case string:
		return lua.LString(value)
	case float64:
		return lua.LNumber(value)
	case bool:
		return lua.LBool(value)
	case []any:
		for _, item := range value {
			table.Append(toLua(state, item))
		}
	case map[string]any:
		for key, item := range value {
			table.RawSetString(key, toLua(state, item))
		}
	default:
		return lua.LNil
	}
	return table
}

func TestArgoCDHealthFollowsAPool(t *testing.T) {
	w, health := newWorld(t), installedHealthCheck(t, poolKind)
	c := w.addWorkers(w.Spoke)
	await := func(want string) (pool *hivev1.MachinePool) {
		t.Helper()
		lab.Eventually(t, func(t *assert.CollectT) {
			pool = &hivev1.MachinePool{}
			require.NoError(t, w.Hub.Client.Get(w.ctx, client.ObjectKeyFromObject(c.pool), pool))
			assert.Regexp(t, "^"+want, health.of(t, pool))
		})
		return pool
	}
	await("Progressing: Waiting for poolkeeper")

	w.Spoke.Cloud.Hold("")
	controller := w.launch(w.deployment)
	await("Progressing: MachinesJoining")
	w.Spoke.Cloud.Release("")
	healthy := await("Healthy: NodesReady")

	// Every condition is still good, but none is about this edit.
	controller.terminate()
	w.patch(c.pool, `{"metadata":{"annotations":{"hive.openshift.io/override-machinepool-platform":"true"}},
		"spec":{"platform":{"aws":{"type":"m6i.2xlarge"}}}}`)
	assert.Regexp(t, "^Progressing: Waiting for poolkeeper", health.of(t, c.pool))
	w.launch(w.deployment)
	await("Healthy: MachinesOutdated")

	annotate := func(object client.Object, name, value string) {
		w.patch(object, `{"metadata":{"annotations":{"`+name+`":"`+value+`"}}}`)
	}
	annotate(c.pool, "poolkeeper.io/max-surge", "lots")
	await("Degraded: InvalidPool")
	annotate(c.pool, "poolkeeper.io/max-surge", "0")
	await("Suspended: RolloutPaused")
	w.Spoke.Cloud.FailLaunches("m6i.2xlarge", "no such type")
	annotate(c.pool, "poolkeeper.io/max-surge", "1")
	await("Degraded: MachineFailed: .*no such type")
	annotate(&hivev1.ClusterDeployment{ObjectMeta: metav1.ObjectMeta{Namespace: c.Name, Name: c.Name}},
		"hive.openshift.io/reconcile-pause", "true")
	await("Suspended: ClusterPaused")

	// These take minutes or a fleet to come about, so they are laid over the healthy status.
	for condition, want := range map[string]string{
		"Progressing False RolloutHalted":              "Degraded",
		"Progressing True DrainBlocked":                "Degraded",
		"Progressing True RollingOut":                  "Progressing",
		"Progressing False AwaitingTurn":               "Progressing",
		"Progressing False OutsideWindow":              "Suspended",
		"Progressing False RolloutAbandoned":           "Suspended",
		"UpToDate False ChangePending":                 "Progressing",
		"Ready False NoReadyNodes":                     "Progressing",
		"Ready True ScaledToZero":                      "Healthy",
		"Synced Unknown Initialized":                   "Progressing",
		"Synced False LastWorkers":                     "Degraded",
		"ClusterReachable False ClusterUnreachable":    "Degraded",
		"ClusterReachable Unknown ClusterHibernating":  "Suspended",
		"ClusterReachable Unknown ClusterNotInstalled": "Progressing",
	} {
		pool, words := healthy.DeepCopy(), strings.Fields(condition)
		i := slices.IndexFunc(pool.Status.Conditions, func(c hivev1.Condition) bool { return c.Type == words[0] })
		pool.Status.Conditions[i].Status, pool.Status.Conditions[i].Reason = corev1.ConditionStatus(words[1]), words[2]
		assert.Regexp(t, "^"+want+": "+words[2], health.of(t, pool))
	}
	healthy.Status.Conditions = slices.DeleteFunc(healthy.Status.Conditions,
		func(c hivev1.Condition) bool { return c.Type != "InvalidSubnets" })
	assert.Regexp(t, "^Healthy: Hive manages", health.of(t, healthy))
}
