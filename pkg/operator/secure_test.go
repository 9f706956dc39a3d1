package operator_test

import (
	"crypto/tls"
	"crypto/x509"
	"io"
	"net/http"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"k8s.io/client-go/util/cert"

	"poolkeeper.io/poolkeeper/pkg/operator"
)

// scrape makes a new connection. A failure to connect has the code 0.
func (r *replica) scrape(config *tls.Config, token string) (code int, body string) {
	address := regexp.MustCompile(`metrics-bind-address=(\S+)`).FindStringSubmatch(r.log())
	require.NotNil(r.t, address)
	request, err := http.NewRequestWithContext(r.t.Context(), http.MethodGet, "https://"+address[1]+"/metrics", nil)
	require.NoError(r.t, err)
	request.Header.Set("Authorization", "Bearer "+token)
	response, err := (&http.Client{Transport: &http.Transport{TLSClientConfig: config, DisableKeepAlives: true}}).Do(
		request)
	if err != nil {
		return 0, err.Error()
	}
	defer response.Body.Close()
	text, err := io.ReadAll(response.Body)
	require.NoError(r.t, err)
	return response.StatusCode, string(text)
}

func TestSecureMetricsAreOnlyForThoseWhoMayGetThem(t *testing.T) {
	hub := shared.Use(t).Hub
	kubectl := func(args string) string {
		output, err := hub.Kubectl(t.Context(), strings.Fields(args)...)
		require.NoError(t, err)
		return strings.TrimSpace(output)
	}
	kubectl("create serviceaccount scraper")
	token := kubectl("create token scraper")
	anyServer := &tls.Config{InsecureSkipVerify: true} //nolint:gosec // The certificate is self-signed.
	answers := func(r *replica, token string, want int, text string) {
		t.Helper()
		require.EventuallyWithT(t, func(c *assert.CollectT) {
			code, body := r.scrape(anyServer, token)
			assert.Equal(c, want, code)
			assert.Contains(c, body, text)
		}, waitLimit, 5*tick)
	}

	r := start(t, operator.Operator{}, "--metrics-secure", "--kubeconfig", hub.Kubeconfig)
	r.isReady()
	answers(r, "", http.StatusUnauthorized, "Unauthorized")
	answers(r, "made-up", http.StatusUnauthorized, "Unauthorized")
	answers(r, token, http.StatusForbidden, "nonResourceURL /metrics")
	kubectl("create clusterrole scraper --verb=get --non-resource-url=/metrics")
	kubectl("create clusterrolebinding scraper --clusterrole=scraper --serviceaccount=default:scraper")
	answers(r, token, http.StatusOK, "poolkeeper_build_info")
	answers(r, "made-up", http.StatusUnauthorized, "Unauthorized")
	r.stopsCleanly()

	blind := start(t, operator.Operator{}, "--metrics-secure", "--kubeconfig", powerless(t, hub, "leases"))
	blind.isReady()
	answers(blind, token, http.StatusInternalServerError, "could not be checked")
	assert.Contains(t, blind.log(), "tokenreviews")
	assert.NotContains(t, blind.log(), token)
}

func TestTheCertificateMayArriveLateAndBeRotated(t *testing.T) {
	shared.Use(t)
	dir := t.TempDir()
	assert.ErrorContains(t, start(t, operator.Operator{}, "--metrics-cert-dir", dir).exit(), "--metrics-secure")
	r := start(t, operator.Operator{}, "--metrics-secure", "--metrics-cert-dir", dir)
	r.isReady()
	assert.Contains(t, r.log(), "no certificate in "+dir)

	var previous *tls.Config
	for range 2 {
		certificate, key, err := cert.GenerateSelfSignedCertKey("127.0.0.1", nil, nil)
		require.NoError(t, err)
		trusting := &tls.Config{RootCAs: x509.NewCertPool()}
		trusting.RootCAs.AppendCertsFromPEM(certificate)

		save(t, filepath.Join(dir, "tls.crt"), string(certificate))
		if previous != nil {
			code, body := r.scrape(previous, "")
			assert.Equal(t, http.StatusUnauthorized, code, "half a rotation: %s", body)
		}
		save(t, filepath.Join(dir, "tls.key"), string(key))
		code, body := r.scrape(trusting, "")
		assert.Equal(t, http.StatusUnauthorized, code, body)
		previous = trusting
	}
}
