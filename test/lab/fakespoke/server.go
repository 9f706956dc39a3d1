// Package fakespoke stands in for a spoke's API server, over TLS and HTTP/2 on a loopback port of its own.
// It serves what poolkeeper asks of a spoke and runs no controller, so a thousand fit in one process.
package fakespoke

import (
	"context"
	"crypto/rand"
	"errors"
	"log/slog"
	"math"
	"net"
	"net/http"
	"slices"
	"sync"
	"sync/atomic"
	"time"
)

// Options describes a spoke.
type Options struct {
	// InfraID is the Infrastructure's name. Without one, there is no Infrastructure.
	InfraID string
	// History is how many events a watch may fall behind before it is told to list again. Zero means 100.
	History int
	// ClusterAPIVersion is v1beta1 or v1beta2, in which Cluster API's sets are served. Empty means no such API group.
	ClusterAPIVersion string
}

// Request is one that was received, whatever the answer.
type Request struct {
	At           time.Time
	Method, Path string
	// Kind is empty for /api and the Infrastructure, and Name for a whole collection.
	Kind  Kind
	Name  string
	Watch bool
	Body  string
}

// IsWrite tells whether the request asked for a change.
func (r Request) IsWrite() bool { return r.Method != http.MethodGet }

// Server is one spoke. It is safe for concurrent use.
type Server struct {
	// Address is the host and port.
	Address string

	options  Options
	identity identity
	// anchor is both ends of a connection, which keeps the port from being given away while the server is stopped.
	anchor         [2]net.Conn
	open, accepted atomic.Int64

	mu       sync.Mutex
	http     *http.Server
	token    string
	fault    Fault
	requests []Request
	stores   map[Kind]*store
	// Watches deliver no change whose version is past the horizon.
	version, horizon int64
	// Nor does a watch that began before silenced deliver anything.
	silenced time.Time
	// changed is closed and replaced whenever a waiting request may have something to do.
	changed chan struct{}
}

// Start serves an empty spoke until Close.
func Start(options Options) (*Server, error) {
	identity, err := sharedIdentity()
	if err != nil {
		return nil, err
	}
	listener, err := listen("127.0.0.1:0")
	if err != nil {
		return nil, err
	}
	s := &Server{
		Address: listener.Addr().String(), options: options, identity: identity, token: rand.Text(),
		stores: newStores(options), version: 1, horizon: math.MaxInt64, changed: make(chan struct{}),
	}
	if s.anchor[0], err = new(net.Dialer).DialContext(context.Background(), "tcp", s.Address); err != nil {
		return nil, errors.Join(err, listener.Close())
	}
	if s.anchor[1], err = listener.Accept(); err != nil {
		return nil, errors.Join(err, listener.Close(), s.anchor[0].Close())
	}
	s.serve(listener)
	return s, nil
}

func listen(address string) (net.Listener, error) {
	return new(net.ListenConfig).Listen(context.Background(), "tcp", address)
}

func (s *Server) serve(listener net.Listener) {
	serving := make(chan struct{})
	server := &http.Server{
		Handler: s.routes(), TLSConfig: s.identity.serverConfig(), ConnState: s.countConnection,
		BaseContext: func(net.Listener) context.Context { close(serving); return context.Background() },
		ErrorLog:    slog.NewLogLogger(slog.DiscardHandler, slog.LevelError), // Tests break handshakes on purpose.
	}
	go func() { _ = server.ServeTLS(listener, "", "") }() // It ends only by Stop.
	// Before this, closing the server would not close the listener.
	<-serving
	s.mu.Lock()
	defer s.mu.Unlock()
	s.http = server
}

func (s *Server) countConnection(_ net.Conn, state http.ConnState) {
	switch state {
	case http.StateNew:
		s.accepted.Add(1)
		s.open.Add(1)
	case http.StateClosed:
		s.open.Add(-1)
	}
}

// Stop cuts every connection and refuses new ones. The objects stay.
func (s *Server) Stop() error {
	s.mu.Lock()
	server := s.http
	s.mu.Unlock()
	return server.Close()
}

// Resume undoes Stop, at the same address.
func (s *Server) Resume() error {
	listener, err := listen(s.Address)
	if err == nil {
		s.serve(listener)
	}
	return err
}

// Close stops the server for good.
func (s *Server) Close() error {
	return errors.Join(s.Stop(), s.anchor[0].Close(), s.anchor[1].Close())
}

// Connections returns how many are open, and how many there have been.
func (s *Server) Connections() (open, ever int) {
	return int(s.open.Load()), int(s.accepted.Load())
}

// Requests returns those that fit, oldest first.
func (s *Server) Requests(fits func(Request) bool) []Request {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.DeleteFunc(slices.Clone(s.requests), func(r Request) bool { return !fits(r) })
}

// change runs with the server locked, and then lets waiting requests look again.
func (s *Server) change(do func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	do()
	close(s.changed)
	s.changed = make(chan struct{})
}
