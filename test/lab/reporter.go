package lab

import (
	"net/http"
	"net/http/httptest"
	"sync/atomic"
	"testing"
)

// Agent is a health endpoint for a reporter to check. It starts unhealthy.
type Agent struct {
	URL     string
	Healthy atomic.Bool
	Checks  atomic.Int64
}

// StartAgent serves until the test ends.
func StartAgent(t testing.TB) *Agent {
	a := &Agent{}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		if a.Checks.Add(1); !a.Healthy.Load() {
			w.WriteHeader(http.StatusServiceUnavailable)
		}
	}))
	t.Cleanup(server.Close)
	a.URL = server.URL
	return a
}

// Reporter is a `poolkeeper report` that checks often. Further NAME=value pairs win over its own.
func Reporter(node, condition, endpoint string, env ...string) Command {
	return Command{Args: []string{"report"}, Env: append([]string{
		"NODE_NAME=" + node, "CONDITION_TYPE=" + condition, "CHECK_ENDPOINT=" + endpoint, "CHECK_INTERVAL=50ms",
	}, env...)}
}
