package operator

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/http/pprof"
	"time"
)

// serve starts the HTTP endpoints. They belong to the process and not to a manager, so they answer while it waits.
func (p *process) serve(ctx context.Context) (stop func(), err error) {
	probes := http.NewServeMux()
	probes.HandleFunc("GET /healthz", answerOK)
	probes.Handle("GET /readyz", p.readiness)

	metrics := http.NewServeMux()
	metrics.Handle("GET /metrics", p.metrics)

	profiles := http.NewServeMux()
	profiles.HandleFunc("/debug/pprof/", pprof.Index)
	profiles.HandleFunc("/debug/pprof/profile", pprof.Profile)
	profiles.HandleFunc("/debug/pprof/symbol", pprof.Symbol)
	profiles.HandleFunc("/debug/pprof/trace", pprof.Trace)

	var servers []*http.Server
	stop = func() {
		for _, server := range servers {
			_ = server.Close()
		}
	}
	for _, endpoint := range []struct {
		flag, address string
		handler       http.Handler
	}{
		{probeAddressFlag, p.flags.probeAddress, probes},
		{metricsAddressFlag, p.flags.metricsAddress, metrics},
		{pprofAddressFlag, p.flags.pprofAddress, profiles},
	} {
		if endpoint.address == "" || endpoint.address == "0" {
			continue
		}
		listener, err := net.Listen("tcp", endpoint.address)
		if err != nil {
			stop()
			return nil, fmt.Errorf("--%s %q: %w", endpoint.flag, endpoint.address, err)
		}
		server := &http.Server{Handler: endpoint.handler, ReadHeaderTimeout: 10 * time.Second, IdleTimeout: 2 * time.Minute}
		servers = append(servers, server)
		log := logger(ctx).With(endpoint.flag, listener.Addr().String())
		log.Info("Listening")
		go func() {
			if err := server.Serve(listener); !errors.Is(err, http.ErrServerClosed) {
				log.Error("No longer listening", "err", err)
			}
		}()
	}
	return stop, nil
}

func answerOK(w http.ResponseWriter, _ *http.Request) {
	_, _ = fmt.Fprintln(w, "ok")
}
