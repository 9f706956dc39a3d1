package pools_test

import (
	"encoding/pem"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"
	"sigs.k8s.io/controller-runtime/pkg/client"

	hivev1 "poolkeeper.io/poolkeeper/pkg/apis/hive/v1"
	"poolkeeper.io/poolkeeper/test/lab"
)

// pointAt gives a cluster a kubeconfig that leads to a handler rather than to its spoke.
func (w *world) pointAt(c *lab.Cluster, handler http.HandlerFunc) {
	w.t.Helper()
	server := httptest.NewTLSServer(handler)
	w.t.Cleanup(func() {
		w.controller().Kill() // Close waits for requests that are still open.
		server.Close()
	})
	w.putKubeconfig(c, w.lab.Spoke.OperatorKubeconfig, func(cluster *clientcmdapi.Cluster, _ *clientcmdapi.AuthInfo) {
		// The spoke's own CA stays, for an override that leads back to it.
		ca := pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw})
		cluster.Server, cluster.CertificateAuthorityData = server.URL, append(ca, cluster.CertificateAuthorityData...)
	})
}

func TestTheAPIURLOverrideCountsOnlyWhileItIsActive(t *testing.T) {
	w, c := onAWS(t, inOneZone())
	w.pointAt(c.Cluster, func(reply http.ResponseWriter, _ *http.Request) {
		http.Error(reply, secretPrefix+"the-hubs-network", http.StatusBadGateway)
	})
	w.editCluster(c.Cluster,
		func(c *hivev1.ClusterDeployment) { c.Spec.ControlPlaneConfig.APIURLOverride = w.lab.Spoke.Config.Host })
	p := w.add(c.Pool("worker", 2))
	p.reports("ClusterReachable=False ClusterUnreachable", "502")

	deployment := deploymentOf(c.Cluster)
	require.NoError(t, w.hub.Get(w.ctx, client.ObjectKeyFromObject(deployment), deployment))
	deployment.Status.Conditions = []hivev1.Condition{
		{Type: "ActiveAPIURLOverride", Status: corev1.ConditionTrue},
		{Type: "Unreachable", Status: corev1.ConditionTrue, Message: "Hive's own probe is not obeyed."},
	}
	require.NoError(t, w.hub.Status().Update(w.ctx, deployment))
	p.hasSets(2)
	p.reports("ClusterReachable=True Connected")
}

func TestTheIPOverrideIsDialledInPlaceOfTheServersName(t *testing.T) {
	w := newWorld(t)
	c := w.installAWS(inOneZone())
	w.editCluster(c.Cluster,
		func(c *hivev1.ClusterDeployment) { c.Spec.ControlPlaneConfig.APIServerIPOverride = "127.0.0.1" })
	w.putKubeconfig(c.Cluster,
		w.lab.Spoke.OperatorKubeconfig, func(cluster *clientcmdapi.Cluster, _ *clientcmdapi.AuthInfo) {
			require.Contains(t, cluster.Server, "127.0.0.1")
			cluster.Server = strings.Replace(cluster.Server, "127.0.0.1", "api.spoke.invalid", 1)
			cluster.TLSServerName = "127.0.0.1"
		})
	w.start()

	w.add(c.Pool("worker", 2)).hasSets(2)
}

func TestTheWrongClusterIsNotWrittenTo(t *testing.T) {
	w, c := onAWS(t, inOneZone())
	w.editCluster(c.Cluster, func(c *hivev1.ClusterDeployment) { c.Spec.ClusterMetadata.InfraID = "another-k2m9p" })
	w.restart()

	p := w.add(c.Pool("worker", 2))
	p.reports("ClusterReachable=False WrongCluster", "another-k2m9p", c.InfraID)
	p.delete()
	p.reports("Synced=Unknown WrongCluster", "deletion waits")
	assert.Empty(t, w.spokeWrites())
}

func TestAKubeconfigMayHoldOnlyInlineData(t *testing.T) {
	w := newWorld(t)
	c := w.installAWS(inOneZone())
	dir := t.TempDir()
	ran, file := filepath.Join(dir, "ran"), filepath.Join(dir, "operators-own")
	require.NoError(t, os.WriteFile(file, []byte(secretPrefix+"the-operator"), 0o600))
	w.putSecret(c.Name, lab.KubeconfigSecret, map[string]string{"kubeconfig": "{" + secretPrefix + "a-broken-file"})
	w.start()
	p := w.add(c.Pool("worker", 2))
	p.reports("ClusterReachable=False InvalidKubeconfig", lab.KubeconfigSecret)

	for field, use := range map[string]func(*clientcmdapi.Cluster, *clientcmdapi.AuthInfo){
		"exec": func(_ *clientcmdapi.Cluster, user *clientcmdapi.AuthInfo) {
			user.Exec = &clientcmdapi.ExecConfig{
				APIVersion: "client.authentication.k8s.io/v1", Command: "touch", Args: []string{ran},
			}
		},
		"auth-provider": func(_ *clientcmdapi.Cluster, user *clientcmdapi.AuthInfo) {
			user.AuthProvider = &clientcmdapi.AuthProviderConfig{Name: "oidc"}
		},
		"tokenFile":  func(_ *clientcmdapi.Cluster, user *clientcmdapi.AuthInfo) { user.TokenFile = file },
		"client-key": func(_ *clientcmdapi.Cluster, user *clientcmdapi.AuthInfo) { user.ClientKey = file },
		"certificate-authority": func(cluster *clientcmdapi.Cluster, _ *clientcmdapi.AuthInfo) {
			cluster.CertificateAuthority = file
		},
	} {
		w.putKubeconfig(c.Cluster, w.lab.Spoke.OperatorKubeconfig, use)
		p.reports("ClusterReachable=False InvalidKubeconfig", field)
	}
	assert.NoFileExists(t, ran)
	assert.Empty(t, w.spokeWrites())
}

func TestARotatedKubeconfigIsUsedWithoutARestart(t *testing.T) {
	w, c := onAWS(t, inOneZone())
	_, err := w.lab.Spoke.Kubectl(w.ctx, "apply", "--filename=test/e2e/pools/testdata/read-only.yaml")
	require.NoError(t, err)
	readOnly, err := w.lab.Spoke.ServiceAccountKubeconfig(w.ctx, "default", "read-only")
	require.NoError(t, err)
	p := w.add(c.Pool("worker", 1))
	p.reports(synced)

	w.putKubeconfig(c.Cluster, readOnly,
		func(_ *clientcmdapi.Cluster, user *clientcmdapi.AuthInfo) { user.Token = secretPrefix + "nobody" })
	p.reports("ClusterReachable=False ClusterUnreachable", "401")
	p.reports(nodesReady) // The last verdict stands through the grace period.
	p.edit(replicas(2))

	w.putKubeconfig(c.Cluster, readOnly)
	p.reports("Synced=False MachineSetSyncFailed", c.SetName("worker", lab.ZoneA), "forbidden")
	p.reports("ClusterReachable=True Connected")

	w.putKubeconfig(c.Cluster, w.lab.Spoke.OperatorKubeconfig)
	p.hasSets(2)
	p.reports(synced)
}

func TestASilentSpokeHoldsUpNoOtherCluster(t *testing.T) {
	w := newWorld(t)
	c := w.installAWS(inOneZone())
	silent, asked := w.neighbour(c), make(chan struct{}, 1)
	w.pointAt(silent.Cluster, func(_ http.ResponseWriter, request *http.Request) {
		select {
		case asked <- struct{}{}:
		default:
		}
		<-request.Context().Done()
	})
	w.start("--workers=1")
	stalled := w.add(silent.Pool("infra", 1))
	lab.Eventually(t, func(t *assert.CollectT) { assert.NotEmpty(t, asked) })

	w.add(c.Pool("worker", 2)).hasSets(2)
	assert.Empty(t, stalled.get(t).Status.Conditions, "the only worker waited for the silent spoke's attempt to end")
}
