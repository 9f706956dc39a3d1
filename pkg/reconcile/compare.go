package reconcile

import (
	"context"
	"maps"
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	hivev1 "poolkeeper.io/poolkeeper/pkg/apis/hive/v1"
	"poolkeeper.io/poolkeeper/pkg/hub"
	"poolkeeper.io/poolkeeper/pkg/model"
	"poolkeeper.io/poolkeeper/pkg/problem"
)

// liveTimeout bounds one comparison, and so the age of its first answer.
const liveTimeout = 10 * time.Second

// comparison is what the hub itself says of objects that came from its cache.
type comparison struct {
	overtaken bool
	// failure is the first read that failed.
	failure *problem.Problem
	// newerPool is the same pool after an edit, if there was one.
	newerPool *hivev1.MachinePool
	// terminating is true if the pool goes with its namespace or a CRD.
	terminating bool
}

// compareScene reads the pool last, since its edits are the likeliest.
func compareScene(ctx context.Context, live HubReader, scene model.Scene) *comparison {
	ctx, cancel := context.WithTimeout(ctx, liveTimeout)
	defer cancel()
	var c comparison
	owners, err := hub.OtherOwners(ctx, live, scene)
	c.note(err, slices.Equal(owners, scene.OtherOwners))
	c.teardown(ctx, live, scene.Pool.Namespace)
	c.cluster(ctx, live, scene.Pool.ClusterKey(), scene.Cluster)
	c.pool(ctx, live, scene.Pool)
	return &c
}

// refusal is nil, errOvertaken or the failure.
func (c *comparison) refusal() error {
	switch {
	case c.overtaken:
		return errOvertaken
	case c.failure != nil:
		return c.failure
	default:
		return nil
	}
}

func (c *comparison) note(err error, same bool) {
	if err == nil {
		c.overtaken = c.overtaken || !same
	} else if c.failure == nil {
		c.failure = hub.ReadProblem(err)
	}
}

func (c *comparison) teardown(ctx context.Context, live HubReader, namespace string) {
	var err error
	c.terminating, err = live.Terminating(ctx, namespace)
	c.note(err, !c.terminating)
}

// cluster also compares the labels, which choose the shard. The cached one may be nil.
func (c *comparison) cluster(
	ctx context.Context, live HubReader, key types.NamespacedName, cached *hivev1.ClusterDeployment,
) {
	stored, err := live.Cluster(ctx, key)
	if stored == nil || cached == nil {
		c.note(err, stored == cached)
		return
	}
	c.note(err, sameIntent(stored.ObjectMeta, cached.ObjectMeta) &&
		maps.Equal(stored.Labels, cached.Labels) && stored.Undecodable == cached.Undecodable)
}

func (c *comparison) pool(ctx context.Context, live HubReader, cached *hivev1.MachinePool) {
	stored, err := live.Pool(ctx, client.ObjectKeyFromObject(cached))
	same := stored != nil && sameIntent(stored.ObjectMeta, cached.ObjectMeta) &&
		hasFinalizer(stored) == hasFinalizer(cached)
	c.note(err, same)
	if !same && stored != nil && stored.UID == cached.UID {
		c.newerPool = stored
	}
}

// sameIntent tells whether two versions of an object ask for the same.
func sameIntent(a, b metav1.ObjectMeta) bool {
	return a.UID == b.UID && a.Generation == b.Generation && maps.Equal(a.Annotations, b.Annotations) &&
		(a.DeletionTimestamp == nil) == (b.DeletionTimestamp == nil)
}
