package predecessor_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/client-go/discovery"
	"k8s.io/client-go/rest"

	"poolkeeper.io/poolkeeper/pkg/hub/predecessor"
	"poolkeeper.io/poolkeeper/pkg/providers/aws/account"
)

const (
	zero       = `{"name":"machinepool","config":{"replicas":0}}`
	handedOver = `"controllersConfig":{"controllers":[` + zero + `]}`
)

// hub has a HiveConfig with that spec, or fails with that code. Its StatefulSet has the namespace and replicas in set.
type hub struct {
	spec    string
	code    int
	noCRD   bool
	set     string
	hiveEnv string
}

func (h hub) read(t *testing.T) (predecessor.State, error) {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		var namespace string
		var wanted, present int
		_, _ = fmt.Sscan(h.set, &namespace, &wanted, &present)
		switch path := r.URL.Path; {
		case strings.HasSuffix(path, "/hiveconfigs/hive") && h.code != 0:
			w.WriteHeader(h.code)
		case strings.HasSuffix(path, "/hiveconfigs/hive"):
			fmt.Fprintf(w, `{"spec":{%s}}`, h.spec)
		case path == "/apis/hive.openshift.io/v1" && !h.noCRD:
			fmt.Fprint(w, `{"resources":[{"name":"hiveconfigs"}]}`)
		case h.set != "" &&
			(path == "/apis/apps/v1/statefulsets" || path == "/apis/apps/v1/namespaces/"+namespace+"/statefulsets"):
			fmt.Fprintf(w, `{"items":[{"metadata":{"namespace":%q},"spec":{"replicas":%d},"status":{"replicas":%d}}]}`,
				namespace, wanted, present)
		default:
			fmt.Fprint(w, `{}`)
		}
	}))
	defer server.Close()
	client := discovery.NewDiscoveryClientForConfigOrDie(&rest.Config{Host: server.URL}).RESTClient()
	return predecessor.Read(t.Context(), client, func(string) string { return h.hiveEnv })
}

func TestWhenHiveCountsAsStopped(t *testing.T) {
	const disabled = `"disabledControllers":["machinepool"]`
	for name, c := range map[string]struct {
		hub
		obstacle string
	}{
		"handed over":     {hub: hub{spec: handedOver, set: "hive 0 0"}},
		"a pod is wanted": {hub: hub{spec: handedOver, set: "hive 1 0"}, obstacle: "check Hive's operator"},
		"a pod is left":   {hub: hub{spec: handedOver, set: "hive 0 1"}, obstacle: "spec 0, status 1"},
		"scaled by hand":  {hub: hub{set: "hive 0 0"}, obstacle: "replicas: 0"},
		"only disabled":   {hub: hub{spec: disabled}, obstacle: "replicas: 0"},
		"the first entry wins": {hub: hub{
			spec: `"controllersConfig":{"controllers":[{"name":"machinepool"},` + zero + `]}`, set: "hive 0 0",
		}, obstacle: "first entry"},
		"the old name": {hub: hub{
			spec: strings.Replace(handedOver, "machinepool", "remotemachineset", 1), set: "hive 0 0",
		}, obstacle: "replicas: 0"},
		"in maintenance": {
			hub: hub{spec: handedOver + `,"maintenanceMode":true`, set: "hive 0 0"}, obstacle: "maintenanceMode",
		},
		"being upgraded":      {hub: hub{spec: handedOver}, obstacle: "disabledControllers"},
		"absent and disabled": {hub: hub{spec: handedOver + "," + disabled}},
		"disabled but running": {
			hub: hub{spec: handedOver + "," + disabled, set: "hive 1 1"}, obstacle: "hive/hive-machinepool",
		},
		"HIVE_NS is a copy": {hub: hub{
			spec: handedOver + "," + disabled, set: "hive 1 1", hiveEnv: "poolkeeper",
		}, obstacle: "hive/hive-machinepool"},
		"another target": {hub: hub{spec: handedOver + `,"targetNamespace":"mce"`, set: "mce 0 0"}},
		"no HiveConfig":  {hub: hub{code: http.StatusNotFound}},
		"no HiveConfig, but running": {
			hub: hub{code: http.StatusNotFound, set: "mce 1 1"}, obstacle: "mce/hive-machinepool",
		},
		"no HiveConfig, HIVE_NS":      {hub: hub{code: http.StatusNotFound, set: "mce 1 1", hiveEnv: "hive"}},
		"forbidden, but there's none": {hub: hub{code: http.StatusForbidden, noCRD: true}},
	} {
		t.Run(name, func(t *testing.T) {
			state, err := c.read(t)
			require.NoError(t, err)
			assert.Contains(t, state.Obstacle(), c.obstacle)
			assert.Equal(t, c.obstacle == "", state.Obstacle() == "", state.Obstacle())
		})
	}
}

func TestAHiveConfigThatCannotBeReadIsNotAbsent(t *testing.T) {
	_, err := hub{code: http.StatusInternalServerError, set: "hive 0 0"}.read(t)
	require.ErrorContains(t, err, "HiveConfig")

	_, err = hub{code: http.StatusForbidden, set: "hive 0 0"}.read(t)
	require.ErrorContains(t, err, "permission to get hiveconfigs.hive.openshift.io")
	assert.True(t, apierrors.IsForbidden(err), "only a refusal stops a controller that is at work")
}

func TestVariablesWinForTheServiceProvidersSecret(t *testing.T) {
	state, err := hub{
		spec: `"targetNamespace":"mce",` +
			`"serviceProviderCredentialsConfig":{"aws":{"credentialsSecretRef":{"name":"provider"}}}`,
	}.read(t)
	require.NoError(t, err)
	for want, variables := range map[string]map[string]string{
		"mce/provider": nil,
		"mce/own":      {"HIVE_AWS_SERVICE_PROVIDER_CREDENTIALS_SECRET": "own"},
		"ours/own":     {"HIVE_AWS_SERVICE_PROVIDER_CREDENTIALS_SECRET": "own", "HIVE_NS": "ours"},
	} {
		policy := account.PolicyFromEnv(state.Config.Environment(func(name string) string {
			return variables[name]
		}), false)
		assert.Equal(t, want, policy.ServiceProvider.String())
	}
}
