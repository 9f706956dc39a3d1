package machinepool

import (
	"context"
	"os"
	"slices"
	"sync"

	"github.com/go-logr/logr"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"

	"poolkeeper.io/poolkeeper/pkg/annotations"
	hivev1 "poolkeeper.io/poolkeeper/pkg/apis/hive/v1"
	"poolkeeper.io/poolkeeper/pkg/hub/predecessor"
	"poolkeeper.io/poolkeeper/pkg/operator"
	"poolkeeper.io/poolkeeper/pkg/problem"
	"poolkeeper.io/poolkeeper/pkg/providers/aws/account"
)

// hiveSettings is what a manager takes from the state of Hive. They hold for its whole life.
type hiveSettings struct {
	// takenOverOnly is true while Hive has the other clusters.
	takenOverOnly bool
	credentials   account.Policy
}

// hiveGuard keeps this controller and Hive's from writing to the same cluster.
type hiveGuard struct {
	mu      sync.Mutex
	options Options
	state   predecessor.State
	// inUse is nil until a manager has started.
	inUse *hiveSettings
}

// configure hands over the options, which the precondition may not read while they are being loaded.
func (g *hiveGuard) configure(options Options) {
	g.mu.Lock()
	defer g.mu.Unlock()
	g.options = options
}

func (g *hiveGuard) precondition() operator.Precondition {
	return operator.Precondition{Name: predecessor.StatefulSetName, Check: g.check}
}

func (g *hiveGuard) check(ctx context.Context, hub kubernetes.Interface) (string, error) {
	state, err := predecessor.Read(ctx, hub.Discovery().RESTClient(), os.Getenv)
	if err != nil {
		return "", err
	}
	g.mu.Lock()
	defer g.mu.Unlock()
	g.state = state
	if g.options.AlongsideHive && !state.InMaintenance() {
		return "", nil
	}
	return state.Obstacle(), nil
}

func (g *hiveGuard) settings() hiveSettings {
	return hiveSettings{
		takenOverOnly: g.state.Obstacle() != "",
		credentials:   account.PolicyFromEnv(g.state.Config.Environment(os.Getenv), g.options.AllowHubIdentity),
	}
}

// start returns the settings for a new manager.
func (g *hiveGuard) start(log logr.Logger) hiveSettings {
	g.mu.Lock()
	defer g.mu.Unlock()
	g.inUse = new(g.settings())
	if g.inUse.takenOverOnly {
		log.Info("Managing only the clusters that are taken over", "because", g.state.Obstacle())
	}
	return *g.inUse
}

// outdated asks for a new manager when its settings have changed. That also ends every write that is under way.
func (g *hiveGuard) outdated() string {
	g.mu.Lock()
	defer g.mu.Unlock()
	before, now := g.inUse, g.settings()
	if before == nil || *before == now {
		return ""
	}
	g.inUse = nil
	switch {
	case before.takenOverOnly == now.takenOverOnly:
		return "HiveConfig names another Secret for the service provider"
	case now.takenOverOnly:
		return "Hive's controller may run again"
	default:
		return "Hive's controller has stopped"
	}
}

// finalizePools leaves the pools to Hive while that runs: one without a cluster has not been taken over.
func (g *hiveGuard) finalizePools(ctx context.Context, config *rest.Config) error {
	g.mu.Lock()
	hiveRuns := g.settings().takenOverOnly
	g.mu.Unlock()
	if hiveRuns {
		return nil
	}
	return finalizePools(ctx, config)
}

// contestedByHive holds a cluster that is taken over for as long as Hive has a second ClusterDeployment of its spoke.
func (r *reconciler) contestedByHive(_ context.Context, cluster *hivev1.ClusterDeployment) *problem.Problem {
	if !r.takenOverOnly {
		return nil
	}
	var hives []string
	for _, twin := range r.twinsOf(cluster) {
		if predecessor.MayWrite(&twin.ClusterDeployment) {
			hives = append(hives, twin.Namespace+"/"+twin.Name)
		}
	}
	if len(hives) == 0 {
		return nil
	}
	return problem.New(problem.ManagedElsewhere,
		"ClusterDeployment %s is of the same cluster and is not paused, so Hive's controller may write to it.",
		slices.Min(hives)).
		Fix("Annotate that one " + annotations.SyncSetPause + "=true too, or stop Hive's controller.")
}
