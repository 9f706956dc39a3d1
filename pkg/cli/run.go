package cli

import (
	"time"

	"github.com/spf13/cobra"
	"k8s.io/apimachinery/pkg/labels"

	"poolkeeper.io/poolkeeper/pkg/controllers/machinepool"
	"poolkeeper.io/poolkeeper/pkg/settings"
	"poolkeeper.io/poolkeeper/pkg/spoke"
)

const defaultRegistrationGrace = 25 * time.Minute

func newRunCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "run",
		Short: "Run the MachinePool controller against a hub",
		Long: `Run the MachinePool controller against a hub.

It waits, alive and not ready, for the API server, the CRDs and its settings, and for
Hive's own MachinePool controller to be stopped. With --alongside-hive it does not wait
for Hive, and until then manages only the clusters that are taken over. It also waits
while another process holds a Lease for these clusters, also without --leader-elect.`,
		Example: `  # Against the hub of the current kubeconfig
  poolkeeper run

  # One of several shards, with a standby replica
  poolkeeper run --leader-elect --shard-selector region=eu`,
		Args: cobra.NoArgs,
	}

	var options machinepool.Options
	flags := cmd.Flags()
	flags.Var(settings.PositiveDuration(&options.RegistrationGrace, defaultRegistrationGrace), "registration-grace",
		"how long a Machine may take to become a ready Node")
	flags.Var(settings.NonNegativeDuration(&options.UnreachableGrace, 2*time.Minute), "unreachable-grace",
		"how long a pool's Ready condition stands while its cluster cannot be reached")
	flags.Var(settings.Parsed(&options.Shard, labels.Everything(), "selector",
		func(text string) (labels.Selector, error) { return labels.Parse(text) }),
		"shard-selector", "look after only the ClusterDeployments with these labels, under a lease for that selector")
	flags.Var(settings.IntBetween(&options.Workers, 128, 1, 4096), "workers", "how many pools are worked on at once")
	flags.Var(settings.IntBetween(&options.MaxConcurrentRollouts, 0, 0, 100_000), "max-concurrent-rollouts",
		"how many pools of this shard may replace Machines at once; 0 is no limit")
	flags.Var(settings.NonNegativeDuration(&options.RolloutSoak, 10*time.Minute), "rollout-soak",
		"how long a pool has to be up to date and Ready before the next gets its turn")
	flags.BoolVar(&options.ProtectLastWorkers, "protect-last-workers", true,
		"hold any shrink, deletion or new taint that would take a cluster's last ready worker")
	flags.Var(settings.Bytes(&options.MaxSpokeMemory, spoke.DefaultMaxMemory, 1<<20), "max-spoke-memory",
		"how much may be kept of one cluster's objects before it is ClusterTooLarge")
	flags.BoolVar(&options.AlongsideHive, "alongside-hive", false,
		"while Hive's controller runs, "+
			"manage the ClusterDeployments with hive.openshift.io/syncset-pause and poolkeeper.io/take-over")
	flags.BoolVar(&options.AllowHubIdentity, "allow-hub-identity", false,
		"let ClusterDeployments without access keys of their own use the operator's AWS identity")
	flags.BoolVar(&options.PoolMetrics, "pool-metrics", false,
		"add series for each pool: its conditions, and its wanted, ready and outdated Machines")

	machinepool.Operator(&options).Attach(cmd)
	return cmd
}
