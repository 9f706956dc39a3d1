package gate_test

import (
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"path/filepath"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	"sigs.k8s.io/controller-runtime/pkg/client"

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

// launchLaggingGate puts a proxy before the API server. From stall until resume, the gate's watch hears of no Node.
func (w *world) launchLaggingGate() (gate *lab.Process, stall func() (resume func())) {
	config, err := clientcmd.BuildConfigFromFlags("", w.kubeconfigOf(gateAccount))
	require.NoError(w.t, err)
	target, err := url.Parse(config.Host)
	require.NoError(w.t, err)

	var valve sync.RWMutex
	proxy := httputil.NewSingleHostReverseProxy(target)
	proxy.ErrorLog = log.New(io.Discard, "", 0)
	proxy.Transport, err = rest.TransportFor(config)
	require.NoError(w.t, err)
	proxy.ModifyResponse = func(response *http.Response) error {
		if asked := response.Request.URL; asked.Path == "/api/v1/nodes" && asked.Query().Has("watch") {
			response.Body = heldBack{response.Body, &valve}
		}
		return nil
	}
	server := httptest.NewServer(proxy)
	w.t.Cleanup(server.Close)

	kubeconfig := filepath.Join(w.t.TempDir(), "kubeconfig")
	require.NoError(w.t, os.WriteFile(kubeconfig, []byte(`{current-context: c, contexts: [{name: c, context: {cluster: c}}],
 clusters: [{name: c, cluster: {server: "`+server.URL+`"}}]}`), 0o600))
	gate = w.launchGate("--kubeconfig", kubeconfig)
	w.t.Cleanup(gate.Kill)
	return gate, func() func() {
		valve.Lock()
		resume := sync.OnceFunc(valve.Unlock)
		w.t.Cleanup(resume)
		return resume
	}
}

func TestAStalePatchKeepsAnotherWritersTaint(t *testing.T) {
	w := newWorld(t)
	node := w.addNode("n")
	net := w.addRule("net", func(r *rule) { r.Spec.DryRun = true })
	_, stall := w.launchLaggingGate()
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
	gate, stall := w.launchLaggingGate()
	lab.Eventually(t, func(t *assert.CollectT) { assert.Positive(t, w.statusOf(t, net).ObservedGeneration) })

	resume := stall()
	w.addNode("unseen", gateKey)
	require.NoError(t, w.Client.Delete(w.ctx, net))
	lab.Eventually(t, func(t *assert.CollectT) { assert.Contains(t, gate.Log(), "the cleanup has yet to reach Node unseen") })
	require.NoError(t, w.Client.Get(w.ctx, client.ObjectKeyFromObject(net), &rule{}))

	resume()
	w.awaitGone(net)
	assert.Empty(t, taintKeys(w.node(t, "unseen")))
}
