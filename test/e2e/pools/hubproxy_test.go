package pools_test

import (
	"io"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"path"
	"path/filepath"
	"sync"
	"sync/atomic"

	"github.com/stretchr/testify/require"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"
)

// hubProxy stands between the controller and the hub.
type hubProxy struct {
	// lags maps a resource to a channel until whose closing its watches are silent.
	lags sync.Map
	// intercept, if set, may answer a request itself.
	intercept atomic.Pointer[func(http.ResponseWriter, *http.Request) (answered bool)]
}

// proxyHub puts a proxy in the way of the controllers that are started from now on.
func (w *world) proxyHub() *hubProxy {
	w.t.Helper()
	config, err := clientcmd.BuildConfigFromFlags("", w.account)
	require.NoError(w.t, err)
	transport, err := rest.TransportFor(config)
	require.NoError(w.t, err)
	hub, err := url.Parse(config.Host)
	require.NoError(w.t, err)

	p := &hubProxy{}
	forward := &httputil.ReverseProxy{
		Transport: transport, FlushInterval: -1, ModifyResponse: p.delayWatch,
		Rewrite: func(r *httputil.ProxyRequest) { r.SetURL(hub) },
		ErrorHandler: func(out http.ResponseWriter, _ *http.Request, _ error) {
			out.WriteHeader(http.StatusBadGateway)
		},
	}
	server := httptest.NewServer(http.HandlerFunc(func(out http.ResponseWriter, request *http.Request) {
		if intercept := p.intercept.Load(); intercept == nil || !(*intercept)(out, request) {
			forward.ServeHTTP(out, request)
		}
	}))
	w.t.Cleanup(func() {
		w.controller().Kill()
		server.Close()
	})
	w.account = filepath.Join(w.t.TempDir(), "kubeconfig")
	require.NoError(w.t, clientcmd.WriteToFile(clientcmdapi.Config{
		CurrentContext: "proxy",
		Contexts:       map[string]*clientcmdapi.Context{"proxy": {Cluster: "proxy", Namespace: "poolkeeper"}},
		Clusters:       map[string]*clientcmdapi.Cluster{"proxy": {Server: server.URL}},
	}, w.account))
	return p
}

func (p *hubProxy) lag(resource string) (catchUp func()) {
	over := make(chan struct{})
	p.lags.Store(resource, over)
	return func() { close(over) }
}

func (p *hubProxy) answer(intercept func(http.ResponseWriter, *http.Request) bool) (stop func()) {
	p.intercept.Store(&intercept)
	return func() { p.intercept.Store(nil) }
}

func (p *hubProxy) delayWatch(response *http.Response) error {
	if response.Request.URL.Query().Has("watch") {
		response.Body = laggingBody{ReadCloser: response.Body, proxy: p, request: response.Request}
	}
	return nil
}

type laggingBody struct {
	io.ReadCloser

	proxy   *hubProxy
	request *http.Request
}

func (b laggingBody) Read(into []byte) (int, error) {
	n, err := b.ReadCloser.Read(into)
	if over, lags := b.proxy.lags.Load(path.Base(b.request.URL.Path)); lags {
		select {
		case <-over.(chan struct{}):
		case <-b.request.Context().Done():
		}
	}
	return n, err
}
