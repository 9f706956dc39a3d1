package fakespoke

import (
	"crypto/rand"
	"crypto/tls"
	"errors"
	"net"
	"net/http"
	"sync"

	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"
	"k8s.io/client-go/util/cert"
)

// Hostname is in the server's certificate, beside 127.0.0.1. It is a reserved name that never resolves.
const Hostname = "api.spoke.invalid"

// Entry names the cluster, the user and the context in a Config.
const Entry = "admin"

// identity is the certificates of a server and its administrator.
type identity struct {
	serving                   tls.Certificate
	ca, clientCert, clientKey []byte
}

// sharedIdentity serves every spoke, because RSA keys, which real clusters have, are slow to make.
var sharedIdentity = sync.OnceValues(func() (identity, error) {
	chain, key, servingErr := cert.GenerateSelfSignedCertKey(Hostname, []net.IP{net.IPv4(127, 0, 0, 1)}, nil)
	clientCert, clientKey, clientErr := cert.GenerateSelfSignedCertKey(Entry, nil, nil)
	serving, pairErr := tls.X509KeyPair(chain, key)
	return identity{serving: serving, ca: chain, clientCert: clientCert, clientKey: clientKey}, errors.Join(servingErr,
		clientErr, pairErr)
})

func (i identity) serverConfig() *tls.Config {
	return &tls.Config{Certificates: []tls.Certificate{i.serving}, ClientAuth: tls.RequestClientCert}
}

// Config holds inline credentials: a client certificate and a token. The server asks for both.
func (s *Server) Config() *clientcmdapi.Config {
	s.mu.Lock()
	defer s.mu.Unlock()
	return &clientcmdapi.Config{
		CurrentContext: Entry,
		Contexts:       map[string]*clientcmdapi.Context{Entry: {Cluster: Entry, AuthInfo: Entry}},
		Clusters: map[string]*clientcmdapi.Cluster{
			Entry: {Server: "https://" + s.Address, CertificateAuthorityData: s.identity.ca},
		},
		AuthInfos: map[string]*clientcmdapi.AuthInfo{Entry: {
			Token: s.token, ClientCertificateData: s.identity.clientCert, ClientKeyData: s.identity.clientKey,
		}},
	}
}

// Kubeconfig is Config as text.
func (s *Server) Kubeconfig() string {
	return string(must(clientcmd.Write(*s.Config())))
}

// RotateToken makes every earlier Config worthless. As on a real server, open watches go on.
func (s *Server) RotateToken() {
	s.change(func() { s.token = rand.Text() })
}

func (s *Server) authenticates(r *http.Request) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return len(r.TLS.PeerCertificates) > 0 && r.Header.Get("Authorization") == "Bearer "+s.token
}
