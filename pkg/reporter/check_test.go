package reporter

import (
	"crypto/rand"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
)

func checkURL(t *testing.T, text string) finding {
	t.Helper()
	endpoint, err := ParseEndpoint(text)
	require.NoError(t, err)
	return check(t.Context(), newEndpointClient(), endpoint)
}

func TestCheck(t *testing.T) {
	mux := http.NewServeMux()
	mux.HandleFunc("/ok", func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusNoContent) })
	mux.HandleFunc("/sick", func(w http.ResponseWriter, r *http.Request) {
		http.Error(w, "not yet, "+r.RemoteAddr, http.StatusServiceUnavailable)
	})
	mux.HandleFunc("/cached", func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusNotModified) })
	mux.HandleFunc("/cut", func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) })
	mux.HandleFunc("/endless", func(w http.ResponseWriter, _ *http.Request) { _, _ = io.Copy(w, rand.Reader) })
	mux.HandleFunc("/headers",
		func(w http.ResponseWriter, _ *http.Request) { w.Header().Set("Long", strings.Repeat("x", 1<<20)) })
	mux.Handle("/loop", http.RedirectHandler("/loop", http.StatusFound))
	mux.Handle("/moved", http.RedirectHandler("/ok", http.StatusFound))
	plain, secure, closed := httptest.NewServer(mux), httptest.NewUnstartedServer(mux), httptest.NewServer(mux)
	defer plain.Close()
	secure.Config.ErrorLog = log.New(io.Discard, "", 0)
	secure.StartTLS()
	defer secure.Close()
	closed.Close()

	for _, c := range []struct {
		name, url, reason, ending string
		status                    corev1.ConditionStatus
	}{
		{"any 2xx", plain.URL + "/ok", reasonOK, "is healthy", "True"},
		{"redirect", plain.URL + "/moved", reasonOK, "is healthy", "True"},
		{"5xx", plain.URL + "/sick", reasonNotReady, "answered 503", "False"},
		{"3xx", plain.URL + "/cached", reasonNotReady, "answered 304", "False"},
		{"nothing listens", closed.URL, reasonConnection, "cannot be reached: connection refused", "False"},
		{"cut off", plain.URL + "/cut", reasonConnection,
			"cannot be reached: the connection failed or gave no usable answer", "False"},
		{"endless body", plain.URL + "/endless", reasonOK, "is healthy", "True"},
		{"huge headers", plain.URL + "/headers", reasonConnection,
			"cannot be reached: the connection failed or gave no usable answer", "False"},
		{"endless redirects", plain.URL + "/loop", reasonConnection,
			"cannot be reached: the connection failed or gave no usable answer", "False"},
		{"unknown issuer", secure.URL, reasonConnection, "cannot be reached: its certificate is not trusted", "False"},
		{"wrong scheme", strings.Replace(plain.URL, "http", "https",
			1), reasonConnection, "cannot be reached: it speaks http, not https", "False"},
	} {
		t.Run(c.name, func(t *testing.T) {
			assert.Equal(t, finding{c.status, c.reason, c.url + " " + c.ending}, checkURL(t, c.url))
		})
	}
}

func TestCredentialsAreSentButNotReported(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if _, password, _ := r.BasicAuth(); password != "secret" || r.FormValue("token") != "secret" {
			w.WriteHeader(http.StatusUnauthorized)
		}
	}))
	defer server.Close()

	found := checkURL(t, strings.Replace(server.URL, "//", "//user:secret@", 1)+"/health?token=secret")

	assert.Equal(t, finding{"True", reasonOK, server.URL + "/health is healthy"}, found)
}

func TestAnEndlessBodyIsNotReadToItsEnd(t *testing.T) {
	const plenty = 1 << 30
	sent := make(chan int, 1)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		total, chunk := 0, make([]byte, 1<<20)
		for ; total < plenty; total += len(chunk) {
			if _, err := w.Write(chunk); err != nil {
				break
			}
		}
		sent <- total
	}))
	defer server.Close()

	assert.Equal(t, reasonOK, checkURL(t, server.URL).reason)
	assert.Less(t, <-sent, plenty)
}

func TestBadEndpointsAreRefusedWithoutBeingRepeated(t *testing.T) {
	for _, text := range []string{
		"localhost:9099/secret", "ftp://secret", "http:///secret", "http://:80/secret", "http://u:secret@[", "/secret",
	} {
		_, err := ParseEndpoint(text)
		require.ErrorContains(t, err, "http or https URL with a host", text)
		assert.NotContains(t, err.Error(), "secret")
	}
}
