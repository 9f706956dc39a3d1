// Package rolloutpolicy is the controller for the RolloutPolicy. The deciding is done by package stages.
package rolloutpolicy

import (
	"context"
	"errors"
	"strings"
	"sync/atomic"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/types"
	toolscache "k8s.io/client-go/tools/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/manager"

	hivev1 "poolkeeper.io/poolkeeper/pkg/apis/hive/v1"
	policyv1 "poolkeeper.io/poolkeeper/pkg/apis/poolkeeper/v1alpha1"
	"poolkeeper.io/poolkeeper/pkg/hub"
	"poolkeeper.io/poolkeeper/pkg/operator"
	"poolkeeper.io/poolkeeper/pkg/stages"
	"poolkeeper.io/poolkeeper/pkg/util/backoff"
)

const (
	// pause spaces the decisions, so that a commit to a whole fleet leads to a few, and not to one for each pool.
	pause = 200 * time.Millisecond
	// restPerPool spaces them further on a large hub, where they would else take a tenth of a core while it is busy.
	restPerPool = 250 * time.Microsecond
	// retry is the wait after a failed request, and while the hub lacks the CRD.
	retry = time.Second
)

// Controller keeps one decision current for the passes to read. Every shard runs one over the whole hub, and they
// agree through the policy's ledger, which is written only under its resourceVersion.
type Controller struct {
	Policies hub.Policies
	Flags    stages.Flags
	// Claim says whose a cluster is.
	Claim func(*hivev1.ClusterDeployment) Claim
	// Wake asks for a pass over a pool, and must not block.
	Wake func(types.NamespacedName)

	fleet   fleetCache
	touched chan struct{}
	// decided is closed once there is a decision.
	decided chan struct{}
	latest  atomic.Pointer[decision]
}

// decision is one that may be acted on, and when it was made.
type decision struct {
	stages.Decision

	at time.Time
	// waitingSince is that of the hub's oldest waiting change, in a stage or not.
	waitingSince time.Time
}

// reading is the policy as last read. It is nil if there is none, or with an error.
type reading struct {
	policy *policyv1.RolloutPolicy
	err    error
}

// Setup adds the controller to a manager.
func (c *Controller) Setup(ctx context.Context, mgr manager.Manager, metrics prometheus.Registerer) error {
	c.touched, c.decided = make(chan struct{}, 1), make(chan struct{})
	pools, poolsErr := c.watch(ctx, mgr, &hub.Pool{})
	clusters, clustersErr := c.watch(ctx, mgr, &hub.Cluster{})
	c.fleet = fleetCache{pools: pools, clusters: clusters, byPool: map[types.NamespacedName]*cachedPool{}}
	return errors.Join(poolsErr, clustersErr, metrics.Register(newCollector(c)), mgr.Add(manager.RunnableFunc(c.run)))
}

func (c *Controller) watch(
	ctx context.Context, mgr manager.Manager, kind client.Object,
) (toolscache.SharedInformer, error) {
	informer, err := operator.Informer(ctx, mgr.GetCache(), kind)
	if err != nil {
		return nil, err
	}
	_, err = informer.AddEventHandler(toolscache.ResourceEventHandlerFuncs{
		AddFunc: func(any) { c.touch() }, UpdateFunc: func(_, _ any) { c.touch() }, DeleteFunc: func(any) { c.touch() },
	})
	return informer, err
}

func (c *Controller) touch() {
	select {
	case c.touched <- struct{}{}:
	default:
	}
}

// Permit waits for the first decision after a start, and never for a later one.
func (c *Controller) Permit(
	ctx context.Context, p *hivev1.MachinePool, cluster *hivev1.ClusterDeployment,
) stages.Permit {
	select {
	case <-c.decided:
		return c.latest.Load().PermitFor(p, cluster, time.Now())
	case <-ctx.Done():
		return stages.Decision{Policy: stages.Unreadable("the controller is stopping")}.PermitFor(p,
			cluster, time.Now())
	}
}

func (c *Controller) run(ctx context.Context) error {
	readings := make(chan reading)
	go c.follow(ctx, readings)
	var current reading
	var due <-chan time.Time
	var touched <-chan struct{}
	var rested time.Time
	for {
		select {
		case <-ctx.Done():
			return nil
		case current = <-readings:
		case <-due:
		case <-touched:
			due, touched = time.After(max(pause, time.Until(rested))), nil
			continue
		}
		var again time.Time
		current.policy, again = c.decide(ctx, current)
		rested = time.Now().Add(time.Duration(len(c.fleet.byPool)) * restPerPool)
		if due, touched = nil, c.touched; !again.IsZero() {
			due = time.After(max(time.Until(again), pause))
		}
	}
}

// follow keeps to what it has read while the hub is out of reach, when no edit can arrive either.
func (c *Controller) follow(ctx context.Context, readings chan<- reading) {
	for first := true; ; first = false {
		policy, version, err := c.Policies.Read(ctx)
		if err == nil || first || apierrors.IsForbidden(err) {
			select {
			case readings <- reading{policy: policy, err: err}:
			case <-ctx.Done():
			}
		}
		wait := pause / 4
		if version == "" || c.Policies.AwaitChange(ctx, version) != nil {
			wait = retry
		}
		if backoff.Sleep(ctx, wait) != nil {
			return
		}
	}
}

// publish makes a decision the one that passes read, and wakes the pools for which it differs from the one before.
func (c *Controller) publish(d stages.Decision, fleet stages.Fleet, now time.Time) {
	before := c.latest.Swap(&decision{Decision: d, at: now, waitingSince: oldestWait(fleet)})
	if before == nil {
		close(c.decided)
		return
	}
	for _, p := range d.Concerns(before.Decision, fleet, before.at, now) {
		namespace, name, _ := strings.Cut(p.Key, "/")
		c.Wake(types.NamespacedName{Namespace: namespace, Name: name})
	}
}
