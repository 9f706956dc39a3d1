package cli

import (
	"errors"
	"fmt"
	"io"
	"os"

	"github.com/go-logr/logr"
	"github.com/spf13/cobra"
	"k8s.io/client-go/tools/clientcmd"
	"k8s.io/klog/v2"
	ctrllog "sigs.k8s.io/controller-runtime/pkg/log"

	"poolkeeper.io/poolkeeper/pkg/internal/inspect"
	"poolkeeper.io/poolkeeper/pkg/platform/aws/account"
)

// hubFlags choose a hub and pools on it, as kubectl's do.
type hubFlags struct {
	kubeconfig, context, namespace  string
	allNamespaces, allowHubIdentity bool
}

func (f *hubFlags) attach(cmd *cobra.Command) {
	flags := cmd.Flags()
	flags.StringVar(&f.kubeconfig, "kubeconfig", "", "kubeconfig `file` of the hub; else KUBECONFIG, ~/.kube/config or the pod's service account")
	flags.StringVar(&f.context, "context", "", "`name` of the kubeconfig context to use")
	flags.StringVarP(&f.namespace, "namespace", "n", "", "`namespace` of the pools; else that of the context")
	flags.BoolVarP(&f.allNamespaces, "all-namespaces", "A", false, "take the pools of every namespace")
	flags.BoolVar(&f.allowHubIdentity, "allow-hub-identity", false,
		"let ClusterDeployments without access keys of their own use this process's AWS identity")
	cmd.Args = func(cmd *cobra.Command, args []string) error {
		if len(args) == 1 && args[0] == "" {
			return errors.New("the pool's name is empty")
		}
		return cobra.MaximumNArgs(1)(cmd, args)
	}
	f.attachCompletion(cmd)
}

func (f *hubFlags) config() clientcmd.ClientConfig {
	rules := clientcmd.NewDefaultClientConfigLoadingRules()
	// Migration would write to the home directory.
	rules.ExplicitPath, rules.MigrationRules = f.kubeconfig, nil
	return clientcmd.NewNonInteractiveDeferredLoadingClientConfig(rules, &clientcmd.ConfigOverrides{CurrentContext: f.context})
}

// connect returns the hub, and the pools that the flags and the optional name in args select.
func (f *hubFlags) connect(cmd *cobra.Command, args []string) (*inspect.Hub, inspect.Scope, error) {
	silenceLibraries(cmd.ErrOrStderr())
	var scope inspect.Scope
	config, err := f.config().ClientConfig()
	if clientcmd.IsEmptyConfig(err) {
		return nil, scope, errors.New("there is no kubeconfig for the hub: give --kubeconfig or set KUBECONFIG")
	} else if err != nil {
		return nil, scope, fmt.Errorf("reading the hub's kubeconfig: %w", err)
	}
	if len(args) > 0 {
		scope.Name = args[0]
	}
	if !f.allNamespaces {
		if scope.Namespace, err = f.oneNamespace(); err != nil {
			return nil, scope, err
		}
	}
	hub, err := inspect.Connect(config, account.PolicyFromEnv(os.Getenv, f.allowHubIdentity))
	return hub, scope, err
}

func (f *hubFlags) oneNamespace() (string, error) {
	if f.namespace != "" {
		return f.namespace, nil
	}
	namespace, _, err := f.config().Namespace()
	return namespace, err
}

// silenceLibraries drops what client-go would log: each fault comes back as an error or a problem too.
// Those loggers belong to the process, so a command that does not have its stderr leaves them alone.
func silenceLibraries(stderr io.Writer) {
	if stderr == io.Writer(os.Stderr) {
		klog.SetLogger(logr.Discard())
		ctrllog.SetLogger(logr.Discard())
	}
}
