package cli

import (
	"context"
	"fmt"
	"log/slog"
	"os"
	"strings"
	"time"

	"github.com/go-logr/logr"
	"github.com/prometheus/client_golang/prometheus"
	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
	corev1client "k8s.io/client-go/kubernetes/typed/core/v1"

	"poolkeeper.io/poolkeeper/pkg/reporter"
	"poolkeeper.io/poolkeeper/pkg/settings"
	"poolkeeper.io/poolkeeper/pkg/util/kubeclient"
)

// exitCannotReport is the code with which node-readiness-controller's reporter refuses to start.
const exitCannotReport exitCode = 1

type reportOptions struct {
	reporter.Config

	endpoint, kubeconfig         string
	metricsAddress, probeAddress string
	impersonate                  bool
}

func newReportCommand() *cobra.Command {
	o := &reportOptions{}
	cmd := &cobra.Command{
		Use:   "report",
		Short: "Keep a Node condition in step with an HTTP health endpoint",
		Long: `Keep a Node condition in step with an HTTP health endpoint.

A flag that is not given is read from the environment, by its name in capitals:
NODE_NAME for --node-name, and so on. It exits 1 if it cannot start.`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			log := logr.FromSlogHandler(slog.NewTextHandler(cmd.ErrOrStderr(), nil))
			if err := o.run(cmd.Context(), cmd.Flags(), log); err != nil {
				cmd.PrintErrln("error:", err)
				return exitCannotReport
			}
			return nil
		},
	}
	flags := cmd.Flags()
	flags.StringVar(&o.NodeName, "node-name", "", "`name` of the Node (required)")
	flags.StringVar((*string)(&o.ConditionType), "condition-type", "", "`type` of the condition to keep (required)")
	flags.StringVar(&o.endpoint, "check-endpoint", "", "`URL` to GET; a 2xx answer is healthy (required)")
	flags.Var(settings.PositiveDuration(&o.Interval, 30*time.Second), "check-interval", "time between checks")
	flags.Var(settings.PositiveDuration(&o.Heartbeat, 5*time.Minute), "heartbeat-period",
		"time between writes of a condition that has not changed")
	flags.Var(settings.IntBetween(&o.SuccessThreshold, 1, 1, 1000), "success-threshold",
		"healthy checks in a row that make the condition True")
	flags.Var(settings.IntBetween(&o.FailureThreshold, 1, 1, 1000), "failure-threshold",
		"failed checks in a row that turn it from True to False")
	flags.BoolVar(&o.impersonate, "impersonate-node", false, "act as user system:node:NAME")
	flags.StringVar(&o.metricsAddress, "metrics-bind-address", ":9479",
		"`address` of /metrics, /healthz and /readyz; 0 is off")
	flags.StringVar(&o.probeAddress, "health-probe-bind-address", "0", "a second `address` for the same; 0 is off")
	flags.StringVar(&o.kubeconfig, "kubeconfig", "", kubeclient.Usage)
	return cmd
}

func (o *reportOptions) run(ctx context.Context, flags *pflag.FlagSet, log logr.Logger) error {
	if err := o.complete(flags, log); err != nil {
		return err
	}
	nodes, err := o.nodeClient()
	if err != nil {
		return fmt.Errorf("finding the cluster: %w", err)
	}
	registry := prometheus.NewRegistry()
	r := reporter.New(o.Config, nodes, registry, log)
	defer r.Serve(o.metricsAddress, registry)()
	defer r.Serve(o.probeAddress, registry)()
	r.Run(ctx)
	return nil
}

func environmentName(flag string) string { return strings.ToUpper(strings.ReplaceAll(flag, "-", "_")) }

// complete fills in from the environment what the command line left out, and checks the whole.
func (o *reportOptions) complete(flags *pflag.FlagSet, log logr.Logger) (err error) {
	flags.VisitAll(func(flag *pflag.Flag) {
		name := environmentName(flag.Name)
		text := os.Getenv(name)
		// KUBECONFIG may list several files, so it is left to the loader.
		if text == "" || flag.Changed || flag.Name == "kubeconfig" {
			return
		}
		if flag.Value.Type() == "bool" && text != "true" {
			return
		}
		// Manifests written for node-readiness-controller's reporter count on it to start whatever they say here.
		if err := flag.Value.Set(text); err != nil {
			log.Error(err, "Ignoring an environment variable", "name", name, "value", text, "using", flag.DefValue)
		}
	})
	for _, required := range []string{"node-name", "condition-type", "check-endpoint"} {
		if flags.Lookup(required).Value.String() == "" {
			return fmt.Errorf("%s or --%s is required", environmentName(required), required)
		}
	}
	if o.Endpoint, err = reporter.ParseEndpoint(o.endpoint); err != nil {
		return fmt.Errorf("CHECK_ENDPOINT or --check-endpoint: %w", err)
	}
	return nil
}

func (o *reportOptions) nodeClient() (corev1client.NodeInterface, error) {
	config, _, err := kubeclient.Source{Kubeconfig: o.kubeconfig}.Load("poolkeeper-report")
	if err != nil {
		return nil, err
	}
	if o.impersonate {
		config.Impersonate.UserName = "system:node:" + o.NodeName
	}
	client, err := corev1client.NewForConfig(config)
	if err != nil {
		return nil, err
	}
	return client.Nodes(), nil
}
