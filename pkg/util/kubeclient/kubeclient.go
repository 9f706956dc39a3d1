// Package kubeclient sets up the Kubernetes client libraries in the same way for every command.
package kubeclient

import (
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"slices"

	"github.com/go-logr/logr"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	"k8s.io/klog/v2"
	ctrllog "sigs.k8s.io/controller-runtime/pkg/log"

	"poolkeeper.io/poolkeeper/pkg/version"
)

// Usage is the help text of --kubeconfig.
const Usage = "kubeconfig `file`; else KUBECONFIG, ~/.kube/config or the pod's service account"

// Source chooses a cluster as kubectl does. Either field may be empty.
type Source struct{ Kubeconfig, Context string }

func (s Source) loader() clientcmd.ClientConfig {
	rules := clientcmd.NewDefaultClientConfigLoadingRules()
	// Migration would write to the home directory.
	rules.ExplicitPath, rules.MigrationRules = s.Kubeconfig, nil
	return clientcmd.NewNonInteractiveDeferredLoadingClientConfig(rules,
		&clientcmd.ConfigOverrides{CurrentContext: s.Context})
}

// Load makes no request. The namespace is that of the context, or the pod's own.
func (s Source) Load(userAgent string) (config *rest.Config, namespace string, err error) {
	loader := s.loader()
	if config, err = loader.ClientConfig(); err == nil {
		namespace, _, err = loader.Namespace()
	}
	if clientcmd.IsEmptyConfig(err) {
		return nil, "", errors.New(
			"there is no kubeconfig: give --kubeconfig, set KUBECONFIG to a file that exists, or run in a pod")
	} else if err != nil {
		return nil, "", fmt.Errorf("reading the kubeconfig: %w", err)
	}
	// The API server's priority and fairness does the limiting.
	config.UserAgent, config.QPS = userAgent+"/"+version.String(), -1
	return config, namespace, nil
}

// Contexts names those of the kubeconfig. A broken one has none.
func (s Source) Contexts() []string {
	config, _ := s.loader().RawConfig()
	return slices.Collect(maps.Keys(config.Contexts))
}

// RouteLogs sends what the libraries log to log. Their loggers belong to the process,
// so a command that does not have the process's stderr leaves them alone.
func RouteLogs(log logr.Logger, stderr io.Writer) {
	if stderr == io.Writer(os.Stderr) {
		klog.SetLogger(log)
		ctrllog.SetLogger(log)
	}
}
