package cli

import (
	"context"
	"crypto/sha256"
	"fmt"
	"os"
	"runtime/debug"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/spf13/cobra"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/manager"

	hivev1 "poolkeeper.io/poolkeeper/pkg/apis/hive/v1"
	"poolkeeper.io/poolkeeper/pkg/controller/machinepool"
	"poolkeeper.io/poolkeeper/pkg/operator"
	"poolkeeper.io/poolkeeper/pkg/platform/aws/account"
	"poolkeeper.io/poolkeeper/pkg/settings"
)

// gcPercent trades a little CPU for memory: most of the heap is the spokes' mirrors, which stay.
const gcPercent = 75

func newRunCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "run",
		Short: "Run the MachinePool controller against a hub",
		Long: `Run the MachinePool controller against a hub.

It waits, alive and not ready, for the API server, the CRDs and its settings, and for
Hive's own MachinePool controller to be stopped.`,
		Example: `  # Against the hub of the current kubeconfig
  poolkeeper run

  # One of several shards, with a standby replica
  poolkeeper run --leader-elect --shard-selector region=eu`,
		Args: cobra.NoArgs,
	}

	var options machinepool.Options
	var allowHubIdentity bool
	flags := cmd.Flags()
	flags.Var(settings.PositiveDuration(&options.RegistrationGrace, 25*time.Minute), "registration-grace",
		"how long a Machine may take to become a ready Node")
	flags.Var(settings.NonNegativeDuration(&options.UnreachableGrace, 2*time.Minute), "unreachable-grace",
		"how long a pool's Ready condition stands while its cluster cannot be reached")
	flags.Var(settings.Parsed(&options.Shard, labels.Everything(), "selector", func(text string) (labels.Selector, error) { return labels.Parse(text) }),
		"shard-selector", "look after only the ClusterDeployments with these labels, under a lease for that selector")
	flags.Var(settings.IntBetween(&options.Workers, 128, 1, 4096), "workers", "how many pools are worked on at once")
	flags.BoolVar(&allowHubIdentity, "allow-hub-identity", false,
		"let ClusterDeployments without access keys of their own use the operator's AWS identity")

	hive := schema.GroupVersion{Group: hivev1.Group, Version: hivev1.Version}
	operator.Operator{
		Name:          "poolkeeper",
		Resources:     []schema.GroupVersionResource{hive.WithResource("machinepools"), hive.WithResource("clusterdeployments")},
		Preconditions: []operator.Precondition{operator.HiveControllerStopped(os.Getenv("HIVE_NS"))},
		Configure: func() (operator.Options, error) {
			scheme, err := machinepool.Scheme()
			return operator.Options{LeaseName: leaseOf(options.Shard), Scheme: scheme, Cache: machinepool.CacheOptions()}, err
		},
		Setup: func(ctx context.Context, mgr manager.Manager, metrics prometheus.Registerer) error {
			if os.Getenv("GOGC") == "" {
				debug.SetGCPercent(gcPercent)
			}
			options.Credentials = account.PolicyFromEnv(os.Getenv, allowHubIdentity)
			return machinepool.Setup(ctx, mgr, options, metrics)
		},
	}.Attach(cmd)
	return cmd
}

// leaseOf gives each shard its own lease. A parsed selector is in canonical form, so spelling does not matter.
func leaseOf(shard labels.Selector) string {
	if shard.Empty() {
		return "poolkeeper"
	}
	digest := sha256.Sum256([]byte(shard.String()))
	return fmt.Sprintf("poolkeeper-%x", digest[:5])
}
