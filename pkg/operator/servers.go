package operator

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net/http"
	"net/http/pprof"

	"github.com/go-logr/logr"

	"poolkeeper.io/poolkeeper/pkg/util/serve"
)

// serve starts the HTTP endpoints. They belong to the process and not to a manager, so they answer while it waits.
func (p *process) serve(ctx context.Context) (stop func(), err error) {
	log := logr.FromContextOrDiscard(ctx)
	metricsTLS, err := p.flags.metricsTLS(log)
	if err != nil {
		return nil, err
	}
	var scrape http.Handler = p.metrics
	if p.flags.metricsSecure {
		scrape = serve.Authorized(p.cluster.client, "/metrics", scrape, log)
	}
	metrics := http.NewServeMux()
	metrics.Handle("GET /metrics", scrape)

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
		tls           *tls.Config
		handler       http.Handler
	}{
		{probeAddressFlag, p.flags.probeAddress, nil, serve.Probes(p.readiness.check)},
		{metricsAddressFlag, p.flags.metricsAddress, metricsTLS, metrics},
		{pprofAddressFlag, p.flags.pprofAddress, nil, profiles},
	} {
		stopOne, err := serve.Listen(endpoint.flag, endpoint.address, endpoint.tls, endpoint.handler, log)
		if err != nil {
			stop()
			return nil, fmt.Errorf("--%s %q: %w", endpoint.flag, endpoint.address, err)
		}
		stops = append(stops, stopOne)
	}
	return stop, nil
}

// metricsTLS returns nil for plain HTTP.
func (f *commonFlags) metricsTLS(log logr.Logger) (*tls.Config, error) {
	switch {
	case f.metricsSecure && f.metricsCertDir != "":
		return serve.CertificateIn(f.metricsCertDir, log), nil
	case f.metricsSecure:
		return serve.SelfSigned()
	case f.metricsCertDir != "":
		return nil, errors.New("--metrics-cert-dir has no effect without --metrics-secure")
	default:
		return nil, nil
	}
}
