package hub

import (
	"context"
	"errors"
	"maps"
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	hivev1 "poolkeeper.io/poolkeeper/pkg/apis/hive/v1"
	"poolkeeper.io/poolkeeper/pkg/model"
	"poolkeeper.io/poolkeeper/pkg/problem"
)

// Finalizer is Hive's, so that either controller can finish what the other began.
const Finalizer = "hive.openshift.io/remotemachineset"

// HasFinalizer tells whether the pool has Finalizer.
func HasFinalizer(pool metav1.Object) bool { return slices.Contains(pool.GetFinalizers(), Finalizer) }

// ConfirmTimeout bounds the reads that confirm one decision, and so the age of their first answer.
const ConfirmTimeout = 10 * time.Second

// ErrOvertaken means that the hub has moved on from what a pass was given.
var ErrOvertaken = errors.New("the hub has changed since the plan was made")

// Comparison is what the hub itself says of objects that came from its cache.
type Comparison struct {
	Overtaken bool
	// Failure is the first read that failed.
	Failure *problem.Problem
	// NewerPool is the same pool after an edit, if there was one.
	NewerPool *hivev1.MachinePool
	// Terminating is true if the pool goes with its namespace or a CRD.
	Terminating bool
}

// CompareScene reads the pool last, since its edits are the likeliest.
func CompareScene(ctx context.Context, live Source, scene model.Scene) Comparison {
	ctx, cancel := context.WithTimeout(ctx, ConfirmTimeout)
	defer cancel()
	var c Comparison
	owners, err := OtherOwners(ctx, live, scene)
	c.note(err, slices.Equal(owners, scene.OtherOwners))
	c.Terminating, err = live.Terminating(ctx, scene.Pool.Namespace)
	c.note(err, !c.Terminating)
	cluster, err := live.Cluster(ctx, scene.Pool.ClusterKey())
	c.note(err, sameCluster(cluster, scene.Cluster))

	pool, err := live.Pool(ctx, client.ObjectKeyFromObject(scene.Pool))
	same := pool != nil && SameIntent(pool.ObjectMeta, scene.Pool.ObjectMeta) &&
		HasFinalizer(pool) == HasFinalizer(scene.Pool)
	c.note(err, same)
	if !same && pool != nil && pool.UID == scene.Pool.UID {
		c.NewerPool = pool
	}
	return c
}

// CompareCluster reads only the cluster. The cached one may be nil.
func CompareCluster(
	ctx context.Context, live Source, key types.NamespacedName, cached *hivev1.ClusterDeployment,
) (c Comparison) {
	stored, err := live.Cluster(ctx, key)
	c.note(err, sameCluster(stored, cached))
	return c
}

// Refusal is nil, ErrOvertaken or the failure.
func (c *Comparison) Refusal() error {
	switch {
	case c.Overtaken:
		return ErrOvertaken
	case c.Failure != nil:
		return c.Failure
	default:
		return nil
	}
}

func (c *Comparison) note(err error, same bool) {
	if err == nil {
		c.Overtaken = c.Overtaken || !same
	} else if c.Failure == nil {
		c.Failure = ReadProblem(err)
	}
}

// sameCluster also compares the labels, which choose the shard.
func sameCluster(a, b *hivev1.ClusterDeployment) bool {
	if a == nil || b == nil {
		return a == b
	}
	return SameIntent(a.ObjectMeta, b.ObjectMeta) && maps.Equal(a.Labels, b.Labels) && a.Undecodable == b.Undecodable
}

// SameIntent tells whether two versions of an object ask for the same.
func SameIntent(a, b metav1.ObjectMeta) bool {
	return a.UID == b.UID && a.Generation == b.Generation && maps.Equal(a.Annotations, b.Annotations) &&
		(a.DeletionTimestamp == nil) == (b.DeletionTimestamp == nil)
}
