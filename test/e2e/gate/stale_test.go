package gate_test

import (
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"path"
	"path/filepath"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	"sigs.k8s.io/controller-runtime/pkg/client"

	readiness "poolkeeper.io/poolkeeper/pkg/apis/readiness/v1alpha1"
	"poolkeeper.io/poolkeeper/test/lab"
)

// heldBack is a response whose bytes wait while the valve is locked.
type heldBack struct {
	io.ReadCloser

	valve *sync.RWMutex
}

func (h heldBack) Read(buffer []byte) (int, error) {
	n, err := h.ReadCloser.Read(buffer)
	h.valve.RLock()
	defer h.valve.RUnlock()
	return n, err
}

// launchBehind starts a command whose requests go through the handler, which is given a proxy to the API server.
func (w *world) launchBehind(
	account string, command lab.Command, handler func(*httputil.ReverseProxy) http.Handler,
) *lab.Process {
	config, err := clientcmd.BuildConfigFromFlags("", w.kubeconfigOf(account))
	require.NoError(w.t, err)
	target, err := url.Parse(config.Host)
	require.NoError(w.t, err)

	proxy := httputil.NewSingleHostReverseProxy(target)
	proxy.ErrorLog = log.New(io.Discard, "", 0)
	proxy.Transport, err = rest.TransportFor(config)
	require.NoError(w.t, err)
	server := httptest.NewServer(handler(proxy))
	w.t.Cleanup(server.Close)

	kubeconfig := filepath.Join(w.t.TempDir(), "kubeconfig")
	require.NoError(w.t,
		os.WriteFile(kubeconfig, []byte(`{current-context: c, contexts: [{name: c, context: {cluster: c}}],
 clusters: [{name: c, cluster: {server: "`+server.URL+`"}}]}`), 0o600))
	command.Args = append(command.Args, "--kubeconfig", kubeconfig)
	process := w.launch(account, command)
	w.t.Cleanup(process.Kill)
	return process
}

// launchLaggingGate starts a gate whose watch on the resource hears nothing from stall until resume.
func (w *world) launchLaggingGate(resource string) (gate *lab.Process, stall func() (resume func())) {
	var valve sync.RWMutex
	gate = w.launchBehind(gateAccount, gateCommand(), func(proxy *httputil.ReverseProxy) http.Handler {
		proxy.ModifyResponse = func(response *http.Response) error {
			if asked := response.Request.URL; path.Base(asked.Path) == resource && asked.Query().Has("watch") {
				response.Body = heldBack{response.Body, &valve}
			}
			return nil
		}
		return proxy
	})
	return gate, func() func() {
		valve.Lock()
		resume := sync.OnceFunc(valve.Unlock)
		w.t.Cleanup(resume)
		return resume
	}
}

func TestStaleRulesRemoveNoTaint(t *testing.T) {
	w := newWorld(t)
	w.addNode("n")
	w.addNode("free")
	net := w.addRule("net")
	_, stall := w.launchLaggingGate("nodereadinessrules")
	w.awaitTaints("n", gateKey)
	w.awaitTaints("free", gateKey)

	stall()
	disk := w.addRule("disk", func(r *rule) { r.Finalizers = []string{readiness.Finalizer} })
	w.report("free", "disk", corev1.ConditionTrue)
	for _, node := range []string{"n", "free"} {
		w.report(node, "net", corev1.ConditionTrue)
	}

	w.awaitTaints("free")
	lab.Eventually(t, func(t *assert.CollectT) {
		assert.NotContains(t, w.node(t, "n").Annotations, heldBy+string(net.UID))
	})
	assert.Equal(t, []string{gateKey}, taintKeys(w.node(t, "n")))

	// Nothing tells the gate of this, so it has to look again by itself.
	require.NoError(t, w.Client.Delete(w.ctx, disk))
	w.awaitTaints("n")
}

func TestAStalePatchKeepsAnotherWritersTaint(t *testing.T) {
	w := newWorld(t)
	node := w.addNode("n")
	net := w.addRule("net", func(r *rule) { r.Spec.DryRun = true })
	_, stall := w.launchLaggingGate("nodes")
	w.awaitDryRun(net, 1, 1, 0)

	stall()
	w.patch(node, `{"spec":{"taints":[{"key":"dedicated","effect":"NoSchedule"}]}}`)
	w.patch(net, `{"spec":{"dryRun":false}}`)

	w.awaitTaints("n", "dedicated", gateKey)
	assert.Contains(t, w.writes(t, "nodes"), "patch nodes n 409")
}

func TestCleanupIsVerifiedPastAStaleInformer(t *testing.T) {
	w := newWorld(t)
	net := w.addRule("net")
	gate, stall := w.launchLaggingGate("nodes")
	lab.Eventually(t, func(t *assert.CollectT) { assert.Positive(t, w.statusOf(t, net).ObservedGeneration) })

	resume := stall()
	w.addNode("unseen", gateKey)
	require.NoError(t, w.Client.Delete(w.ctx, net))
	lab.Eventually(t, func(t *assert.CollectT) {
		assert.Contains(t, gate.Log(), "the cleanup has yet to reach Node unseen")
	})
	require.NoError(t, w.Client.Get(w.ctx, client.ObjectKeyFromObject(net), &rule{}))

	resume()
	w.awaitGone(net)
	assert.Empty(t, taintKeys(w.node(t, "unseen")))
}
