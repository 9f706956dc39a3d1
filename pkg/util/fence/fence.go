// Package fence stops the writes of a replica that may no longer be the leader. A process that was frozen
// still has a live context when it wakes, so each write asks at the last moment.
package fence

import (
	"context"
	"errors"
	"net/http"
)

// ErrNotLeader is the error of a write that was not sent.
var ErrNotLeader = errors.New("the Lease was not renewed in time")

type key struct{}

// With returns a context under which writes leave only while leading is true.
func With(ctx context.Context, leading func() bool) context.Context {
	return context.WithValue(ctx, key{}, leading)
}

// Transport wraps a transport in the context's fence, if it has one. Reads always pass.
func Transport(ctx context.Context, next http.RoundTripper) http.RoundTripper {
	leading, fenced := ctx.Value(key{}).(func() bool)
	if !fenced {
		return next
	}
	return transport{leading: leading, next: next}
}

type transport struct {
	leading func() bool
	next    http.RoundTripper
}

func (t transport) RoundTrip(request *http.Request) (*http.Response, error) {
	if request.Method == http.MethodGet || t.leading() {
		return t.next.RoundTrip(request)
	}
	if request.Body != nil {
		_ = request.Body.Close() // A RoundTripper must, even when it fails.
	}
	return nil, ErrNotLeader
}
