package machinepool

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"regexp"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	corev1 "k8s.io/api/core/v1"
	eventsv1 "k8s.io/api/events/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/discovery"
	"sigs.k8s.io/controller-runtime/pkg/manager"

	hivev1 "poolkeeper.io/poolkeeper/pkg/apis/hive/v1"
	"poolkeeper.io/poolkeeper/pkg/hub"
	"poolkeeper.io/poolkeeper/pkg/operator"
)

// gcPercent is far below Go's default, which would double a fleet's memory for nothing:
// most of the heap is the spokes' mirrors and connections, which stay.
const gcPercent = 25

// Options are the controller's settings.
type Options struct {
	RegistrationGrace, UnreachableGrace time.Duration
	ProtectLastWorkers                  bool
	// AlongsideHive lets it work while Hive's controller runs, on the clusters that are taken over.
	AlongsideHive    bool
	AllowHubIdentity bool
	// Shard selects the ClusterDeployments whose pools are this controller's.
	Shard   labels.Selector
	Workers int
	// MaxConcurrentRollouts is 0 for no limit.
	MaxConcurrentRollouts int
	RolloutSoak           time.Duration
	// MaxSpokeMemory is in bytes; zero means spoke.DefaultMaxMemory.
	MaxSpokeMemory int64
	// PoolMetrics adds series that name each pool.
	PoolMetrics bool
}

// Operator is the controller as a long-running command. It reads the options only once the settings have arrived.
func Operator(options *Options) operator.Operator {
	hive, guard, informers := hivev1.GroupVersion(), &hiveGuard{}, &hubInformers{}
	return operator.Operator{
		Name: name, GCPercent: gcPercent,
		Resources: []schema.GroupVersionResource{
			hive.WithResource("machinepools"), hive.WithResource("clusterdeployments"),
		},
		Preconditions: []operator.Precondition{guard.precondition()},
		Outdated:      guard.outdated,
		WithoutCRDs:   guard.finalizePools,
		Configure: func() (operator.Options, error) {
			guard.configure(*options)
			scheme, cache := runtime.NewScheme(), cacheOptions()
			cache.NewInformer = informers.newInformer
			lease := leaseOf(options.Shard)
			return operator.Options{LeaseName: lease, Overlaps: overlapping(lease), Scheme: scheme, Cache: cache},
				errors.Join(corev1.AddToScheme(scheme), eventsv1.AddToScheme(scheme), hub.AddToScheme(scheme))
		},
		Setup: func(ctx context.Context, mgr manager.Manager, metrics prometheus.Registerer) error {
			hubClient, err := discovery.NewDiscoveryClientForConfigAndClient(mgr.GetConfig(), mgr.GetHTTPClient())
			if err != nil {
				return err
			}
			informers.client = hubClient.RESTClient()
			return setup(ctx, mgr, *options, guard.start(mgr.GetLogger()), metrics)
		},
	}
}

// leaseOf gives each shard its own lease. A parsed selector is in canonical form, so spelling does not matter.
func leaseOf(shard labels.Selector) string {
	if shard.Empty() {
		return name
	}
	digest := sha256.Sum256([]byte(shard.String()))
	return fmt.Sprintf("%s-%x", name, digest[:5])
}

var leaseName = regexp.MustCompile("^" + name + "(-[0-9a-f]{10})?$")

// IsLease tells the name of the controller's Lease, or of any shard's.
func IsLease(lease string) bool { return leaseName.MatchString(lease) }

// overlapping tells the Leases for some of the same clusters. A controller without a shard has those of every shard.
func overlapping(own string) func(lease string) bool {
	return func(lease string) bool { return lease == own || lease == name || (own == name && IsLease(lease)) }
}
