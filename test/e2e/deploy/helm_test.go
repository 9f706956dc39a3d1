package deploy_test

import (
	"crypto/tls"
	"crypto/x509"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/client-go/tools/clientcmd"
	"k8s.io/client-go/util/cert"
	"sigs.k8s.io/controller-runtime/pkg/client"

	hivev1 "poolkeeper.io/poolkeeper/pkg/apis/hive/v1"
	"poolkeeper.io/poolkeeper/test/lab"
)

// release is a Helm release on the hub.
type release struct {
	*world

	namespace string
}

func (r release) try(verb string, args ...string) error {
	own := []string{verb, "poolkeeper", chart, "--namespace=" + r.namespace}
	if verb == "uninstall" {
		own = slices.Delete(own, 2, 3)
	}
	_, err := tryHelm(r.t, r.Hub.Kubeconfig, append(own, args...)...)
	return err
}

// helm installs or upgrades, and returns the controller's Deployment as the hub stored it.
func (r release) helm(verb string, args ...string) (deployment appsv1.Deployment) {
	r.t.Helper()
	require.NoError(r.t, r.try(verb, args...))
	require.NoError(r.t,
		r.Hub.Client.Get(r.ctx, client.ObjectKey{Namespace: r.namespace, Name: "poolkeeper"}, &deployment))
	return deployment
}

func (r release) objects() objects {
	out, err := tryHelm(r.t, r.Hub.Kubeconfig, "get", "manifest", "poolkeeper", "--namespace="+r.namespace)
	require.NoError(r.t, err)
	return parse(r.t, out)
}

func TestHelmInstallsUpgradesAndUninstallsWithoutLosingAPool(t *testing.T) {
	w := withEmptyHub(t, lab.Options{})
	require.NoError(t, w.Hub.InstallCRDs(standInCRDs))
	r := release{w, "fleet"}

	const policy = `--set-json=rolloutPolicy={"stages":[{"name":"all","maxConcurrency":2}]}`
	assert.ErrorContains(t, r.try("install", "--create-namespace", policy), "once without rolloutPolicy")
	controller := w.launch(r.helm("install", "--create-namespace", "--set=crds.hive=true"))
	w.awaitCRDs()
	c := w.addWorkers(w.Spoke)
	c.await(2)
	controller.terminate()

	// This upgrade also forgets crds.hive.
	deployment := r.helm("upgrade", openShiftValues, policy,
		"--set=image.tag=v2,gate.enabled=true,reporter.enabled=true,crds.readiness=true")
	assert.Equal(t, "poolkeeper:v2", deployment.Spec.Template.Spec.Containers[0].Image)
	prometheus := r.newScraper(deployment)
	controller = w.launch(deployment, "--metrics-cert-dir="+prometheus.certDir)
	c.scale(1)
	c.await(1)
	lab.Eventually(t, func(t *assert.CollectT) {
		status, body := prometheus.get(t, controller, prometheus.token)
		assert.Equal(t, http.StatusOK, status)
		assert.Contains(t, body, `pool="`+c.pool.Name+`"`)
	})
	status, _ := prometheus.get(t, controller, "")
	assert.Equal(t, http.StatusUnauthorized, status)
	assert.Empty(t, w.requests(w.Hub, func(r lab.Request) bool { return r.Code == http.StatusForbidden }))
	assert.Empty(t, w.requests(w.Hub, func(r lab.Request) bool {
		return r.User != "system:serviceaccount:fleet:poolkeeper"
	}))

	assert.ErrorContains(t, r.try("upgrade", twoShards), "upgrade with controller.replicas=0 first")
	r.helm("upgrade", twoShards, "--set=controller.replicas=0")
	r.helm("upgrade", twoShards, "--set=crds.hive=true")

	// The controller still runs, as a pod does for a moment.
	require.NoError(t, r.try("uninstall"))
	assert.Empty(t,
		w.kubectl("get", "deployments,clusterroles,clusterrolebindings", "-A", "-o=name", "-l=app.kubernetes.io/name"))
	assert.Empty(t, w.kubectl("get", "crds", "-o=jsonpath={.items[*].metadata.deletionTimestamp}"))
	assert.Equal(t, "all", w.kubectl("get", "rolloutpolicy/default",
		"-o=jsonpath={.spec.stages[0].name}{.metadata.deletionTimestamp}"))
	var pool hivev1.MachinePool
	require.NoError(t, w.Hub.Client.Get(w.ctx, client.ObjectKeyFromObject(c.pool), &pool))
	assert.Nil(t, pool.DeletionTimestamp)
	machines, err := c.Spoke.Workers(w.ctx)
	require.NoError(t, err)
	assert.Len(t, machines, 1)
}

// scraper does what a release's objects ask of OpenShift's service CA, the token controller and Prometheus.
type scraper struct {
	certDir, token string
	client         *http.Client
}

func (r release) newScraper(deployment appsv1.Deployment) scraper {
	t, all, pod := r.t, r.objects(), deployment.Spec.Template.Spec
	service := typed[corev1.Service](t, all, "Service/poolkeeper-metrics")
	const mounted = "/etc/poolkeeper-metrics"
	require.Contains(t, pod.Containers[0].Args, "--metrics-cert-dir="+mounted)
	require.Equal(t, service.Annotations["service.beta.openshift.io/serving-cert-secret-name"],
		volumeAt(t, pod, mounted).Secret.SecretName)

	s := scraper{certDir: t.TempDir()}
	chain, key, err := cert.GenerateSelfSignedCertKey(service.Name+"."+service.Namespace+".svc", nil, nil)
	require.NoError(t, err)
	require.NoError(t, os.WriteFile(filepath.Join(s.certDir, corev1.TLSCertKey), chain, 0o600))
	require.NoError(t, os.WriteFile(filepath.Join(s.certDir, corev1.TLSPrivateKeyKey), key, 0o600))
	roots := x509.NewCertPool()
	roots.AppendCertsFromPEM(chain)

	endpoint := func(field string) string {
		return r.kubectl("get", "servicemonitor/poolkeeper", "-n", r.namespace,
			"-o=jsonpath={.spec.endpoints[0]."+field+"}")
	}
	require.Equal(t, "https", endpoint("scheme"))
	s.client = &http.Client{Transport: &http.Transport{
		TLSClientConfig: &tls.Config{RootCAs: roots, ServerName: endpoint("tlsConfig.serverName")},
	}}
	secret := typed[corev1.Secret](t, all, "Secret/"+endpoint("authorization.credentials.name"))
	kubeconfig, err := r.Hub.ServiceAccountKubeconfig(r.ctx, r.namespace,
		secret.Annotations[corev1.ServiceAccountNameKey])
	require.NoError(t, err)
	config, err := clientcmd.BuildConfigFromFlags("", kubeconfig)
	require.NoError(t, err)
	s.token = config.BearerToken
	return s
}

func (s scraper) get(t require.TestingT, target *replica, token string) (status int, body string) {
	request, err := http.NewRequestWithContext(target.world.ctx, http.MethodGet,
		strings.Replace(target.MetricsURL, "http:", "https:", 1), nil)
	require.NoError(t, err)
	if token != "" {
		request.Header.Set("Authorization", "Bearer "+token)
	}
	reply, err := s.client.Do(request)
	require.NoError(t, err)
	defer reply.Body.Close()
	text, err := io.ReadAll(reply.Body)
	require.NoError(t, err)
	return reply.StatusCode, string(text)
}
