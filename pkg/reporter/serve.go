package reporter

import (
	"errors"
	"fmt"
	"net"
	"net/http"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promhttp"
)

// Serve answers /healthz, /readyz and /metrics at the address, unless that is 0. A failure is only logged:
// reporters that share a Pod or a host network also share a default port, and each must go on reporting.
func (r *Reporter) Serve(address string, metrics prometheus.Gatherer) (stop func()) {
	if address == "" || address == "0" {
		return func() {}
	}
	listener, err := net.Listen("tcp", address)
	if err != nil {
		r.log.Error(err, "Going on without probes and metrics", "address", address)
		return func() {}
	}
	mux := http.NewServeMux()
	mux.Handle("GET /metrics", promhttp.HandlerFor(metrics, promhttp.HandlerOpts{}))
	mux.Handle("GET /healthz", probe(func() error { return nil }))
	mux.Handle("GET /readyz", probe(r.ready))
	server := &http.Server{Handler: mux, ReadHeaderTimeout: 10 * time.Second, IdleTimeout: time.Minute}
	r.log.Info("Listening", "address", listener.Addr().String())
	go func() {
		if err := server.Serve(listener); !errors.Is(err, http.ErrServerClosed) {
			r.log.Error(err, "No longer listening", "address", address)
		}
	}()
	return func() { _ = server.Close() }
}

func probe(check func() error) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) {
		if err := check(); err != nil {
			http.Error(w, err.Error(), http.StatusServiceUnavailable)
			return
		}
		fmt.Fprintln(w, "ok")
	}
}
