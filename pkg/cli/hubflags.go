package cli

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"time"

	"github.com/go-logr/logr"
	"github.com/spf13/cobra"
	"k8s.io/apimachinery/pkg/labels"

	"poolkeeper.io/poolkeeper/pkg/cli/inspect"
	"poolkeeper.io/poolkeeper/pkg/providers/aws/account"
	"poolkeeper.io/poolkeeper/pkg/settings"
	"poolkeeper.io/poolkeeper/pkg/util/kubeclient"
)

// hubFlags choose a hub and pools on it, as kubectl's do.
type hubFlags struct {
	source                          kubeclient.Source
	namespace                       string
	clusters                        labels.Selector
	allNamespaces, allowHubIdentity bool
	// grace is zero unless the command has the flag.
	grace time.Duration
}

// attachHub leaves out the flags that choose a namespace.
func (f *hubFlags) attachHub(cmd *cobra.Command) {
	flags := cmd.Flags()
	flags.StringVar(&f.source.Kubeconfig, "kubeconfig", "", kubeclient.Usage)
	flags.StringVar(&f.source.Context, "context", "", "`name` of the kubeconfig context to use")
	flags.VarP(settings.Parsed(&f.clusters, labels.Everything(), "selector",
		func(text string) (labels.Selector, error) { return labels.Parse(text) }),
		"selector", "l", "take only the pools whose ClusterDeployment has these labels")
	flags.BoolVar(&f.allowHubIdentity, "allow-hub-identity", false,
		"let ClusterDeployments without access keys of their own use this process's AWS identity")
	completeFlag(cmd, "context", func(_ *cobra.Command, _ []string, typed string) ([]string, cobra.ShellCompDirective) {
		return offer(f.source.Contexts(), typed)
	})
}

func (f *hubFlags) attach(cmd *cobra.Command) {
	f.attachHub(cmd)
	flags := cmd.Flags()
	flags.StringVarP(&f.namespace, "namespace", "n", "", "`namespace` of the pools; else that of the context")
	flags.BoolVarP(&f.allNamespaces, "all-namespaces", "A", false, "take the pools of every namespace")
	cmd.Args = func(cmd *cobra.Command, args []string) error {
		if len(args) == 1 && args[0] == "" {
			return errors.New("the pool's name is empty")
		}
		return cobra.MaximumNArgs(1)(cmd, args)
	}
	f.attachCompletion(cmd)
}

// target is a hub, and the pools on it that a command line selects.
type target struct {
	*inspect.Hub
	scope inspect.Scope
	// namespace is that of -n or of the context, also with -A.
	namespace string
}

// connect makes no request yet. The args hold the pool's name, if there is one.
func (f *hubFlags) connect(cmd *cobra.Command, args []string) (target, error) {
	// Each fault that client-go would log comes back as an error or a problem too.
	kubeclient.RouteLogs(logr.Discard(), cmd.ErrOrStderr())
	config, namespace, err := f.source.Load("poolkeeper")
	if err != nil {
		return target{}, fmt.Errorf("finding the hub: %w", err)
	}
	t := target{scope: inspect.Scope{Clusters: f.clusters}, namespace: cmp.Or(f.namespace, namespace)}
	if len(args) > 0 {
		t.scope.Name = args[0]
	}
	if !f.allNamespaces {
		t.scope.Namespace = t.namespace
	}
	credentials := account.PolicyFromEnv(os.Getenv, f.allowHubIdentity)
	t.Hub, err = inspect.Connect(config, credentials, cmp.Or(f.grace, defaultRegistrationGrace))
	return t, err
}
