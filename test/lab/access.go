package lab

import (
	"context"
	"fmt"
	"path/filepath"
	"time"

	authenticationv1 "k8s.io/api/authentication/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"
)

// Kubectl runs kubectl as the administrator, in the checkout's root, and returns its standard output.
func (s *Server) Kubectl(ctx context.Context, args ...string) (string, error) {
	own := []string{"--kubeconfig=" + s.Kubeconfig, "--cache-dir=" + filepath.Join(s.dir, "kubectl")}
	return s.checkout.run(ctx, s.KubectlPath(), append(own, args...)...)
}

// KubectlPath is the kubectl that came with the servers.
func (s *Server) KubectlPath() string {
	return filepath.Join(s.checkout.serverBinaries, "kubectl")
}

// ServiceAccountKubeconfig returns a file that acts as an existing ServiceAccount, in its namespace.
func (s *Server) ServiceAccountKubeconfig(ctx context.Context, namespace, name string) (string, error) {
	account := &corev1.ServiceAccount{ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: name}}
	request := &authenticationv1.TokenRequest{
		Spec: authenticationv1.TokenRequestSpec{ExpirationSeconds: new(int64(24 * time.Hour / time.Second))},
	}
	if err := s.Client.SubResource("token").Create(ctx, account, request); err != nil {
		return "", fmt.Errorf("getting a token for ServiceAccount %s/%s: %w", namespace, name, err)
	}
	kubeconfig, err := clientcmd.Write(clientcmdapi.Config{
		CurrentContext: name,
		Contexts:       map[string]*clientcmdapi.Context{name: {Cluster: name, AuthInfo: name, Namespace: namespace}},
		Clusters: map[string]*clientcmdapi.Cluster{
			name: {Server: s.Config.Host, CertificateAuthorityData: s.Config.CAData},
		},
		AuthInfos: map[string]*clientcmdapi.AuthInfo{name: {Token: request.Status.Token}},
	})
	if err != nil {
		return "", err
	}
	return s.writeFile(name+"-*.kubeconfig", kubeconfig)
}
