// Package serve answers probes and scrapes over HTTP.
package serve

import (
	"crypto/tls"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"time"

	"github.com/go-logr/logr"
)

// Listen serves in the background until stop is called. The address 0, or none, is off.
// The log tells the address that was bound under the name.
// It is behind TLS, unless the config is nil.
func Listen(
	name, address string, config *tls.Config, handler http.Handler, log logr.Logger,
) (stop func(), err error) {
	if address == "" || address == "0" {
		return func() {}, nil
	}
	listener, err := net.Listen("tcp", address)
	if err != nil {
		return nil, err
	}
	if config != nil {
		listener = tls.NewListener(listener, config)
	}
	log = log.WithValues(name, listener.Addr().String())
	server := &http.Server{
		Handler: handler, ReadHeaderTimeout: 10 * time.Second, IdleTimeout: 2 * time.Minute,
		ErrorLog: slog.NewLogLogger(logr.ToSlogHandler(log), slog.LevelWarn),
	}
	log.Info("Listening")
	go func() {
		if err := server.Serve(listener); !errors.Is(err, http.ErrServerClosed) {
			log.Error(err, "No longer listening")
		}
	}()
	return func() { _ = server.Close() }, nil
}

// Probes answers /healthz at once, and /readyz with what ready says.
func Probes(ready func() error) *http.ServeMux {
	mux := http.NewServeMux()
	mux.Handle("GET /healthz", probe(func() error { return nil }))
	mux.Handle("GET /readyz", probe(ready))
	return mux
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
