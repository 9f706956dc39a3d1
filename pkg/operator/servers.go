package operator

import (
	"context"
	"fmt"
	"net/http"
	"net/http/pprof"

	"github.com/go-logr/logr"

	"poolkeeper.io/poolkeeper/pkg/internal/serve"
)

// serve starts the HTTP endpoints. They belong to the process and not to a manager, so they answer while it waits.
func (p *process) serve(ctx context.Context) (stop func(), err error) {
	metrics := http.NewServeMux()
	metrics.Handle("GET /metrics", p.metrics)

	profiles := http.NewServeMux()
	profiles.HandleFunc("/debug/pprof/", pprof.Index)
	profiles.HandleFunc("/debug/pprof/profile", pprof.Profile)
	profiles.HandleFunc("/debug/pprof/symbol", pprof.Symbol)
	profiles.HandleFunc("/debug/pprof/trace", pprof.Trace)

	var stops []func()
	stop = func() {
		for _, stop := range stops {
			stop()
		}
	}
	for _, endpoint := range []struct {
		flag, address string
		handler       http.Handler
	}{
		{probeAddressFlag, p.flags.probeAddress, serve.Probes(p.readiness.check)},
		{metricsAddressFlag, p.flags.metricsAddress, metrics},
		{pprofAddressFlag, p.flags.pprofAddress, profiles},
	} {
		stopOne, err := serve.Listen(endpoint.flag, endpoint.address, endpoint.handler, logr.FromContextOrDiscard(ctx))
		if err != nil {
			stop()
			return nil, fmt.Errorf("--%s %q: %w", endpoint.flag, endpoint.address, err)
		}
		stops = append(stops, stopOne)
	}
	return stop, nil
}
