package main

import (
	"context"
	"errors"
	"slices"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/intstr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	hivev1 "poolkeeper.io/poolkeeper/pkg/apis/hive/v1"
	policyv1 "poolkeeper.io/poolkeeper/pkg/apis/poolkeeper/v1alpha1"
	"poolkeeper.io/poolkeeper/pkg/model"
	"poolkeeper.io/poolkeeper/pkg/util/backoff"
	"poolkeeper.io/poolkeeper/test/lab/fakespoke"
)

// settle is the policy's. It is shorter than the default, so that the measurement can outlast it.
func (o options) settle() time.Duration { return o.idle / 8 }

// stagedPolicy has the first cluster as its canary. That is never approved, so the rest of the fleet waits.
func stagedPolicy(canary *cluster, settle time.Duration) *policyv1.RolloutPolicy {
	return &policyv1.RolloutPolicy{
		ObjectMeta: metav1.ObjectMeta{Name: "default"},
		Spec: policyv1.PolicySpec{Settle: policyv1.Duration(settle.String()), Stages: []policyv1.Stage{
			{
				Name: "canary", Approval: policyv1.Manual,
				ClusterSelector: &metav1.LabelSelector{MatchLabels: map[string]string{nameLabel: canary.Name}},
			},
			{Name: "production", MaxConcurrency: new(intstr.FromString("10%"))},
		}},
	}
}

// measureWaitingChange gives every pool a label, as one commit would, and counts what the wait for a turn costs.
func (t *trial) measureWaitingChange(ctx context.Context) error {
	from, err := t.fleet.version(ctx)
	if err != nil {
		return err
	}
	spokeWrites, pools := t.fleet.spokeWrites(), t.clusters*poolsPerCluster
	allWait, waiting := make(chan struct{}), map[types.UID]bool{}
	var poolWrites atomic.Int64

	group, ctx := errgroup.WithContext(ctx)
	watching, stopWatching := context.WithCancel(ctx)
	group.Go(func() error {
		err := t.fleet.watchPools(watching, from, func(p *hivev1.MachinePool) bool {
			if p.Namespace != t.fleet.clusters[0].Name { // The canary also says that it awaits approval.
				poolWrites.Add(1)
			}
			if !waiting[p.UID] && slices.ContainsFunc(p.Status.Conditions,
				func(c hivev1.Condition) bool { return c.Reason == model.ChangePending }) {
				if waiting[p.UID] = true; len(waiting) == pools {
					close(allWait)
				}
			}
			return false
		})
		if watching.Err() == nil {
			return err
		}
		return nil
	})
	group.Go(func() error {
		defer stopWatching()
		if err := t.fleet.labelEveryPool(ctx); err != nil {
			return err
		}
		select {
		case <-allWait:
		case <-ctx.Done():
			return ctx.Err()
		case <-time.After(t.patience()):
			return errors.New("not every pool comes to wait for its turn")
		}
		if err := errors.Join(backoff.Sleep(ctx, t.settle()), t.controller.settle(ctx)); err != nil {
			return err
		}
		var err error
		t.waiting, err = t.rest(ctx, t.idle/2)
		return err
	})
	err = group.Wait()
	t.waitingSpokeWrites = t.fleet.spokeWrites() - spokeWrites
	t.waitingStatusWrites = float64(poolWrites.Load())/float64(max(pools-poolsPerCluster, 1)) - 1 // One is the edit.
	return err
}

func (f *fleet) labelEveryPool(ctx context.Context) error {
	label := client.RawPatch(types.MergePatchType, []byte(`{"spec":{"labels":{"example.com/commit":"2"}}}`))
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(8)
	for _, c := range f.clusters {
		for _, name := range poolNames() {
			group.Go(func() error { return f.lab.Hub.Client.Patch(ctx, c.Pool(name, 0), label) })
		}
	}
	return group.Wait()
}

func (f *fleet) spokeWrites() (n int) {
	for _, c := range f.clusters {
		n += len(c.server.Requests(fakespoke.Request.IsWrite))
	}
	return n
}
