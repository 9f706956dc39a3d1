package cli

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"strings"
	"time"

	"github.com/go-logr/logr"
	"github.com/spf13/cobra"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/validation"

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

// attachSource adds the flags that choose a hub.
func (f *hubFlags) attachSource(cmd *cobra.Command) {
	flags := cmd.Flags()
	flags.StringVar(&f.source.Kubeconfig, "kubeconfig", "", kubeclient.Usage)
	flags.StringVar(&f.source.Context, "context", "", "`name` of the kubeconfig context to use")
	completeFlag(cmd, "context", func(_ *cobra.Command, _ []string, typed string) ([]string, cobra.ShellCompDirective) {
		return offer(f.source.Contexts(), typed)
	})
}

func (f *hubFlags) attachSelector(cmd *cobra.Command) {
	cmd.Flags().VarP(settings.Parsed(&f.clusters, labels.Everything(), "selector",
		func(text string) (labels.Selector, error) { return labels.Parse(text) }),
		"selector", "l", "take only the pools whose ClusterDeployment has these labels")
}

// attachNamespace also lets the command take a pool.
func (f *hubFlags) attachNamespace(cmd *cobra.Command) {
	flags := cmd.Flags()
	flags.StringVarP(&f.namespace, "namespace", "n", "", "`namespace` of the pools; else that of the context")
	flags.BoolVarP(&f.allNamespaces, "all-namespaces", "A", false, "take the pools of every namespace")
	cmd.Args = cobra.MaximumNArgs(1)
	f.attachCompletion(cmd)
}

// attachHub is for a command that plans. It leaves out the flags that choose a namespace.
func (f *hubFlags) attachHub(cmd *cobra.Command) {
	f.attachSource(cmd)
	f.attachSelector(cmd)
	cmd.Flags().BoolVar(&f.allowHubIdentity, "allow-hub-identity", false,
		"let ClusterDeployments without access keys of their own use this process's AWS identity")
}

func (f *hubFlags) attach(cmd *cobra.Command) {
	f.attachHub(cmd)
	f.attachNamespace(cmd)
}

// namedPool reads the argument NAME or NAMESPACE/NAME, if there is one.
func (f *hubFlags) namedPool(args []string) (key types.NamespacedName, err error) {
	if len(args) == 0 {
		return key, nil
	}
	namespace, name, qualified := strings.Cut(args[0], "/")
	switch {
	case args[0] == "":
		return key, errors.New("the pool's name is empty")
	case !qualified:
		return types.NamespacedName{Name: args[0]}, nil
	case len(validation.IsDNS1123Label(namespace)) > 0 || name == "" || strings.Contains(name, "/"):
		return key, fmt.Errorf("%q is no pool: write NAME, or NAMESPACE/NAME", args[0])
	case f.namespace != "" && f.namespace != namespace:
		return key, fmt.Errorf("pool %s is not in --namespace %q", args[0], f.namespace)
	default:
		return types.NamespacedName{Namespace: namespace, Name: name}, nil
	}
}

// target is a hub, and the pools on it that a command line selects.
type target struct {
	*inspect.Hub
	scope inspect.Scope
	// namespace is that of the pool if it is qualified with one, else of -n or of the context, also with -A.
	namespace string
	qualified bool
}

// connect makes no request yet. The args hold the pool's name, if there is one.
func (f *hubFlags) connect(cmd *cobra.Command, args []string) (target, error) {
	pool, err := f.namedPool(args)
	if err != nil {
		return target{}, err
	}
	// Each fault that client-go would log comes back as an error or a problem too.
	kubeclient.RouteLogs(logr.Discard(), cmd.ErrOrStderr())
	config, namespace, err := f.source.Load("poolkeeper")
	if err != nil {
		return target{}, fmt.Errorf("finding the hub: %w", err)
	}
	t := target{
		scope:     inspect.Scope{Name: pool.Name, Clusters: f.clusters},
		namespace: cmp.Or(pool.Namespace, f.namespace, namespace), qualified: pool.Namespace != "",
	}
	if !f.allNamespaces || t.qualified {
		t.scope.Namespace = t.namespace
	}
	credentials := account.PolicyFromEnv(os.Getenv, f.allowHubIdentity)
	t.Hub, err = inspect.Connect(config, credentials, cmp.Or(f.grace, defaultRegistrationGrace))
	return t, err
}

// connected makes a command's RunE of what it does with its hub.
func (f *hubFlags) connected(run func(*cobra.Command, target) error) func(*cobra.Command, []string) error {
	return func(cmd *cobra.Command, args []string) error {
		hub, err := f.connect(cmd, args)
		if err != nil {
			return err
		}
		return run(cmd, hub)
	}
}
