package operator

import (
	"cmp"
	"context"
	"errors"
	"os"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/uuid"
	coordinationv1 "k8s.io/client-go/kubernetes/typed/coordination/v1"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/leaderelection"
	"k8s.io/client-go/tools/leaderelection/resourcelock"

	"poolkeeper.io/poolkeeper/pkg/util/fence"
)

const releaseTimeout = 3 * time.Second

type electionFlags struct {
	enabled       bool
	namespace     string
	leaseDuration time.Duration
	renewDeadline time.Duration
	retryPeriod   time.Duration
}

func (f electionFlags) check() error {
	// A Lease records whole seconds, and a leader may take a retry period and the deadline to notice its loss.
	if f.leaseDuration.Truncate(time.Second) < f.renewDeadline+f.retryPeriod {
		return errors.New("leader-elect-lease-duration, in whole seconds, must be at least " +
			"leader-elect-renew-deadline plus leader-elect-retry-period, or two replicas could lead at once")
	}
	if float64(f.renewDeadline) <= leaderelection.JitterFactor*float64(f.retryPeriod) {
		return errors.New("leader-elect-renew-deadline must be more than 1.2 times leader-elect-retry-period")
	}
	return nil
}

// lease lets one replica work at a time.
//
// The manager's own election is not used. Told to release on shutdown, it also tries that after a failed renewal,
// before it stops the controllers, so a leader that is cut off from the API server would outlast its Lease.
type lease struct {
	electionFlags
	lock resourcelock.Interface
}

// newLease returns nil if leader election is off.
func newLease(flags electionFlags, cluster *cluster, name string) (*lease, error) {
	if !flags.enabled {
		return nil, nil
	}
	if err := flags.check(); err != nil {
		return nil, err
	}
	host, err := os.Hostname()
	if err != nil {
		return nil, err
	}
	config := rest.CopyConfig(cluster.config)
	// One request that hangs must not use up the deadline.
	config.Timeout = max(flags.renewDeadline/2, time.Second)
	client, err := coordinationv1.NewForConfig(config)
	if err != nil {
		return nil, err
	}
	return &lease{electionFlags: flags, lock: &resourcelock.LeaseLock{
		LeaseMeta:  metav1.ObjectMeta{Namespace: cmp.Or(flags.namespace, cluster.namespace), Name: name},
		Client:     client,
		LockConfig: resourcelock.ResourceLockConfig{Identity: host + "_" + string(uuid.NewUUID())},
	}}, nil
}

// hold waits for the lease and calls work with a context that ends when ctx does, or when the lease is lost.
// The context carries the fence for writes. It renews the lease until work has returned, and then releases it.
func (l *lease) hold(ctx context.Context, work func(context.Context) error) error {
	electing, resign := context.WithCancel(context.WithoutCancel(ctx))
	defer resign()
	lock := &trackedLock{Interface: l.lock, deadline: l.renewDeadline, log: logger(ctx), onLost: resign}
	won := make(chan context.Context, 1)
	elector, err := leaderelection.NewLeaderElector(leaderelection.LeaderElectionConfig{
		Lock:          lock,
		Name:          l.lock.Describe(),
		LeaseDuration: l.leaseDuration,
		RenewDeadline: l.renewDeadline,
		RetryPeriod:   l.retryPeriod,
		Callbacks: leaderelection.LeaderCallbacks{
			OnStartedLeading: func(held context.Context) { won <- held },
			OnStoppedLeading: func() {},
		},
	})
	if err != nil {
		return err
	}

	resigned := make(chan struct{})
	go func() {
		defer close(resigned)
		elector.Run(electing)
	}()

	select {
	case <-ctx.Done():
	case held := <-won:
		err = workWhileHeld(fence.With(ctx, lock.mayWrite), held, work)
	}
	resign()
	<-resigned
	if elector.IsLeader() && !errors.Is(err, errStillWorking) {
		if err := l.release(ctx); err != nil {
			logger(ctx).Warn("Could not release the lease; it will expire", "err", err)
		}
	}
	return err
}

func workWhileHeld(ctx, held context.Context, work func(context.Context) error) error {
	ctx, stopWork := context.WithCancel(ctx)
	defer stopWork()
	stopWatching := context.AfterFunc(held, func() {
		stopWork()
		logger(ctx).Warn("Stopping work", "because", "the lease is lost")
	})
	defer stopWatching()
	return work(ctx)
}

// release lets a standby take over at its next attempt, unless another replica already has.
func (l *lease) release(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), releaseTimeout)
	defer cancel()
	for {
		record, _, err := l.lock.Get(ctx)
		if err != nil || record.HolderIdentity != l.lock.Identity() {
			return err
		}
		record.HolderIdentity = ""
		// A renewal that was cut short may still land in between.
		if err := l.lock.Update(ctx, *record); !apierrors.IsConflict(err) {
			return err
		}
	}
}
