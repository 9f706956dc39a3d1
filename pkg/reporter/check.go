package reporter

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"syscall"
	"time"

	corev1 "k8s.io/api/core/v1"
)

const (
	checkTimeout = 10 * time.Second
	// maxBodyBytes is how much of an answer is read, so that its connection can be used again.
	maxBodyBytes = 64 << 10
	// maxHeaderBytes replaces Go's 10 MiB, which as short lines would take more memory than a reporter's Pod has.
	maxHeaderBytes = 256 << 10
)

// The reasons of the condition.
const (
	reasonOK         = "EndpointOK"
	reasonNotReady   = "EndpointNotReady"
	reasonConnection = "EndpointConnectionError"
	reasonRequest    = "RequestCreationError"
)

// finding is what one check says. The same state of the endpoint always gives the same finding, so the message
// holds neither the answer's body nor an error's own words, in which ports and times come and go.
type finding struct {
	status          corev1.ConditionStatus
	reason, message string
}

// ParseEndpoint accepts an http or https URL with a host. Its errors do not repeat the URL, which may hold a password.
func ParseEndpoint(text string) (*url.URL, error) {
	endpoint, err := url.Parse(text)
	if err != nil || (endpoint.Scheme != "http" && endpoint.Scheme != "https") || endpoint.Hostname() == "" {
		return nil, errors.New("want an http or https URL with a host, such as http://localhost:9099/readiness")
	}
	return endpoint, nil
}

// redact drops the parts of a URL in which credentials travel.
func redact(endpoint *url.URL) string {
	return fmt.Sprintf("%.200s", &url.URL{Scheme: endpoint.Scheme, Host: endpoint.Host, Path: endpoint.Path})
}

func newEndpointClient() *http.Client {
	transport := http.DefaultTransport.(*http.Transport).Clone()
	transport.MaxResponseHeaderBytes = maxHeaderBytes
	return &http.Client{Transport: transport}
}

func check(ctx context.Context, client *http.Client, endpoint *url.URL) finding {
	ctx, cancel := context.WithTimeout(ctx, checkTimeout)
	defer cancel()
	name := redact(endpoint)

	request, err := http.NewRequestWithContext(ctx, http.MethodGet, endpoint.String(), nil)
	if err != nil {
		return finding{corev1.ConditionFalse, reasonRequest, "No request can be made for " + name}
	}
	response, err := client.Do(request)
	if err != nil {
		return finding{
			corev1.ConditionFalse, reasonConnection, fmt.Sprintf("%s cannot be reached: %s", name, causeOf(err)),
		}
	}
	defer response.Body.Close()
	_, _ = io.CopyN(io.Discard, response.Body, maxBodyBytes)

	if response.StatusCode/100 != 2 {
		return finding{corev1.ConditionFalse, reasonNotReady, fmt.Sprintf("%s answered %d", name, response.StatusCode)}
	}
	return finding{corev1.ConditionTrue, reasonOK, name + " is healthy"}
}

func causeOf(err error) string {
	if _, ok := errors.AsType[*net.DNSError](err); ok {
		return "its host name does not resolve"
	}
	if _, ok := errors.AsType[*tls.CertificateVerificationError](err); ok {
		return "its certificate is not trusted"
	}
	switch {
	case errors.Is(err, context.DeadlineExceeded):
		return fmt.Sprintf("no answer within %s", checkTimeout)
	case errors.Is(err, syscall.ECONNREFUSED):
		return "connection refused"
	case errors.Is(err, http.ErrSchemeMismatch):
		return "it speaks http, not https"
	default:
		return "the connection failed or gave no usable answer"
	}
}
