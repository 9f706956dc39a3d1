package reporter

import (
	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promhttp"

	"poolkeeper.io/poolkeeper/pkg/util/serve"
)

// Serve answers /healthz, /readyz and /metrics at the address, unless that is 0. A failure is only logged:
// reporters that share a Pod or a host network also share a default port, and each must go on reporting.
func (r *Reporter) Serve(address string, metrics prometheus.Gatherer) (stop func()) {
	mux := serve.Probes(r.ready)
	mux.Handle("GET /metrics", promhttp.HandlerFor(metrics, promhttp.HandlerOpts{}))
	stop, err := serve.Listen("address", address, nil, mux, r.log)
	if err != nil {
		r.log.Error(err, "Going on without probes and metrics", "address", address)
		return func() {}
	}
	return stop
}
