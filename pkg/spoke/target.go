// Package spoke reads and writes the clusters that pools live in: through one watched connection
// for each (Fleet), or once (Read).
package spoke

import (
	"cmp"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"

	"poolkeeper.io/poolkeeper/pkg/problem"
	"poolkeeper.io/poolkeeper/pkg/spoke/wire"
	"poolkeeper.io/poolkeeper/pkg/util/textfile"
	"poolkeeper.io/poolkeeper/pkg/util/yamlalias"
)

// Target says how to reach a spoke and which cluster to expect there. A change to it makes a new connection.
type Target struct {
	InfraID string
	// Secret names the Secret that holds the Kubeconfig, for messages.
	Secret, Kubeconfig string
	// Unreadable says why there is no Kubeconfig. HubRemedy is set if the fault is the hub's, and not the Secret's.
	Unreadable, HubRemedy string
	// URL replaces the kubeconfig's server, and IP is dialled in place of the server's host.
	URL, IP string
}

const maxKubeconfigBytes = 1 << 20

func (t Target) invalid(err error) *problem.Problem {
	if t.HubRemedy != "" {
		return problem.New(problem.SecretUnreadable, "The way to the cluster is not known: %v.", err).Fix(t.HubRemedy)
	}
	return problem.New(problem.InvalidKubeconfig, "The kubeconfig in Secret %s cannot be used: %v.", t.Secret, err).
		Fix("Put a kubeconfig with inline credentials under the Secret's key kubeconfig.")
}

// restConfig copies only inline data from the kubeconfig, so that a tenant's Secret can neither run a program
// nor read the operator's files. Its errors quote nothing from the Secret.
func (t Target) restConfig() (*rest.Config, error) {
	if t.Unreadable != "" {
		return nil, errors.New(t.Unreadable)
	}
	text, err := textfile.Decode([]byte(t.Kubeconfig))
	if err != nil || len(text) == 0 || len(t.Kubeconfig) > maxKubeconfigBytes {
		return nil, errors.New(
			"it is missing, empty, not text (UTF-8, or UTF-16 with a byte order mark), or over 1 MiB")
	}
	switch err := yamlalias.Check(text); {
	case errors.Is(err, yamlalias.ErrTooLarge):
		return nil, err
	case err != nil:
		return nil, errors.New("it is not valid YAML")
	}
	file, err := clientcmd.Load(text)
	if err != nil {
		return nil, errors.New("it is not a valid kubeconfig")
	}
	if field := forbiddenField(file); field != "" {
		return nil, fmt.Errorf("it uses %s, and only inline data is allowed", field)
	}
	current := file.Contexts[file.CurrentContext]
	if current == nil || file.Clusters[current.Cluster] == nil {
		return nil, errors.New("its current-context names no cluster")
	}
	cluster, user := file.Clusters[current.Cluster], cmp.Or(file.AuthInfos[current.AuthInfo], &clientcmdapi.AuthInfo{})

	config := &rest.Config{
		Host:        cmp.Or(t.URL, cluster.Server),
		UserAgent:   wire.FieldManager,
		BearerToken: strings.TrimSpace(user.Token), Username: user.Username, Password: user.Password,
		Impersonate: rest.ImpersonationConfig{
			UserName: user.Impersonate, UID: user.ImpersonateUID, Groups: user.ImpersonateGroups,
			Extra: user.ImpersonateUserExtra,
		},
		TLSClientConfig: rest.TLSClientConfig{
			CAData: cluster.CertificateAuthorityData, Insecure: cluster.InsecureSkipTLSVerify,
			ServerName: cluster.TLSServerName,
			CertData:   user.ClientCertificateData, KeyData: user.ClientKeyData,
		},
	}
	switch proxy, err := url.Parse(cluster.ProxyURL); {
	case err != nil:
		return nil, errors.New("its proxy-url is not a URL")
	case t.IP != "": // Every dial goes to that address, so there can be no proxy.
	case cluster.ProxyURL != "":
		config.Proxy = http.ProxyURL(proxy)
	default:
		config.Proxy = http.ProxyFromEnvironment
	}
	return config, nil
}

// forbiddenField looks at every entry, used or not.
func forbiddenField(file *clientcmdapi.Config) string {
	var found []string
	note := func(field string, present bool) {
		if present {
			found = append(found, field)
		}
	}
	for _, cluster := range file.Clusters {
		note("certificate-authority", cluster.CertificateAuthority != "")
	}
	for _, user := range file.AuthInfos {
		note("exec", user.Exec != nil)
		note("auth-provider", user.AuthProvider != nil)
		note("tokenFile", user.TokenFile != "")
		note("client-certificate", user.ClientCertificate != "")
		note("client-key", user.ClientKey != "")
	}
	slices.Sort(found)
	return strings.Join(slices.Compact(found), " and ")
}
