// Package operator is the life of a long-running command: flags, logs, probes, metrics and leader election.
//
// It starts in any order. The process stays up and not ready, naming what it waits for, until the API server, its CRDs
// and its settings are there. Then it runs a manager for as long as the lease is held and the preconditions hold,
// one of which is that no other process has a Lease for the same work. After that it waits again, and starts a new
// manager with empty caches.
package operator

import (
	"context"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/spf13/cobra"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/manager"
)

// Operator is what sets one long-running command apart from another.
type Operator struct {
	// Name is the user agent, the default name of the lease, and the usual namespace.
	Name string
	// GCPercent is the GOGC to use, or zero for Go's own.
	GCPercent int
	// Resources are the custom resources that must be served for work to go on.
	Resources []schema.GroupVersionResource
	// WithoutCRDs, if set, is called after each poll that finds nothing amiss but Resources. No lease is held then.
	WithoutCRDs func(context.Context, *rest.Config) error
	// Preconditions are polled for the whole life of the process.
	Preconditions []Precondition
	// Outdated, if set, is asked after each poll that finds the preconditions met. If it gives a reason,
	// the manager is replaced by a new one, and the process stays ready.
	Outdated func() (reason string)
	// Configure is called once the settings have arrived, and again for each manager. Flags must not be read before.
	Configure func() (Options, error)
	// Setup adds the controllers to a new manager. When that stops, ctx ends and the collectors are dropped.
	// A standby replica has no manager, so everything that one runs is the leader's.
	Setup func(ctx context.Context, mgr manager.Manager, metrics prometheus.Registerer) error
}

// Options are the choices that depend on settings.
type Options struct {
	// LeaseName defaults to the operator's name.
	LeaseName string
	// Overlaps tells the names of the Leases whose holders do some of the same work. If it is nil, only LeaseName does.
	Overlaps func(leaseName string) bool
	Scheme   *runtime.Scheme
	Cache    cache.Options
	Client   client.Options
}

// Precondition is a state of the cluster without which the operator must not write.
type Precondition struct {
	// Name labels it in /readyz and in metrics.
	Name string
	// Check says what stands in the way, or "" if nothing does. An error means that it could not find out:
	// that keeps a manager from starting, but stops one only if permission was refused. It must not read flags.
	Check func(ctx context.Context, cluster kubernetes.Interface) (obstacle string, err error)
}

// Attach adds the common flags to cmd and makes it run the operator, until its context ends.
// The flags that the caller adds to cmd.Flags(), before or after, can come from the config file and SSM too.
func (o Operator) Attach(cmd *cobra.Command) {
	flags := addFlags(cmd.Flags())
	cmd.Args = cobra.NoArgs
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		return run(cmd.Context(), o, flags, cmd.ErrOrStderr())
	}
}
