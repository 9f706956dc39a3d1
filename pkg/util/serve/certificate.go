package serve

import (
	"crypto/tls"
	"fmt"
	"path/filepath"
	"sync/atomic"

	"github.com/go-logr/logr"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/client-go/util/cert"
)

// SelfSigned serves a certificate that exists only in memory.
func SelfSigned() (*tls.Config, error) {
	certificate, key, err := cert.GenerateSelfSignedCertKey("localhost", nil, nil)
	if err != nil {
		return nil, err
	}
	pair, err := tls.X509KeyPair(certificate, key)
	return &tls.Config{MinVersion: tls.VersionTLS12, Certificates: []tls.Certificate{pair}}, err
}

// CertificateIn serves the certificate of a mounted TLS Secret, which may arrive late and be rotated.
// Reading it at each handshake costs less than the handshake. While it cannot be read, the last good one is served.
func CertificateIn(dir string, log logr.Logger) *tls.Config {
	var last atomic.Pointer[tls.Certificate]
	load := func(*tls.ClientHelloInfo) (*tls.Certificate, error) {
		pair, err := tls.LoadX509KeyPair(filepath.Join(dir, corev1.TLSCertKey),
			filepath.Join(dir, corev1.TLSPrivateKeyKey))
		switch good := last.Load(); {
		case err == nil:
			last.Store(&pair)
			return &pair, nil
		case good != nil:
			log.Error(err, "Serving the previous certificate", "dir", dir)
			return good, nil
		default:
			return nil, fmt.Errorf("no certificate in %s: %w", dir, err)
		}
	}
	if _, err := load(nil); err != nil {
		log.Error(err, "Refusing connections until the certificate is there")
	}
	return &tls.Config{MinVersion: tls.VersionTLS12, GetCertificate: load}
}
