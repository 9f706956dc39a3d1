package simulation

import (
	"context"
	"errors"
	"fmt"
	"hash/fnv"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"

	hivev1 "poolkeeper.io/poolkeeper/pkg/apis/hive/v1"
	"poolkeeper.io/poolkeeper/pkg/pass"
	"poolkeeper.io/poolkeeper/pkg/platform/aws/subnet"
	"poolkeeper.io/poolkeeper/pkg/pool"
	"poolkeeper.io/poolkeeper/pkg/spoke"
)

// Reserve implements spoke.Writer.
func (*cluster) Reserve() (func(), bool) { return func() {}, true }

// Write implements spoke.Writer, with an API server's preconditions.
func (c *cluster) Write(_ context.Context, change pool.Change) error {
	c.mu.Lock()
	defer c.mu.Unlock()
	stored, exists := c.find(change.Object())
	// Writes come in no set order, so their luck must not be drawn from the history's sequence.
	luck := fnv.New32()
	fmt.Fprint(luck, c.h.seed, c.pool.Generation, change.Subject())
	switch {
	case change.Object().Metadata().Name == c.frozen, c.h.rough && luck.Sum32()%7 == 0:
		return pool.Problemf(pool.SyncFailure(change.Object().Kind()), "%s is refused.", change.Subject()).Fix("Wait.")
	case change.Verb == pool.Create && exists, change.Verb != pool.Create && stored.ResourceVersion != change.Before.Metadata().ResourceVersion:
		c.h.seen["stale write"]++
		return spoke.ErrStale
	}

	if c == c.h.main {
		c.h.notef("    %s", change)
	}
	c.h.seen[string(change.Verb)+" "+string(change.Object().Kind())]++
	c.checkWrite(change)
	c.spokeWrites++
	if change.Verb == pool.Delete {
		c.remove(change.Before)
	} else {
		change.After = c.put(change.After)
	}
	c.cachedSpoke = c.cachedSpoke.After([]pool.Change{change})
	return nil
}

func (h *history) cluster(name string) *cluster {
	if name == h.main.name {
		return h.main
	}
	return h.bystander
}

// Observe implements pass.Spokes.
func (h *history) Observe(member spoke.Member, _ spoke.Target) spoke.View {
	c := h.cluster(member.Cluster)
	if c.unreachable {
		return spoke.View{Problem: pool.Problemf(pool.ClusterUnreachable, "No answer.").Fix("Wait.")}
	}
	return spoke.View{Snapshot: c.cachedSpoke, Writer: c}
}

// Leave implements pass.Spokes.
func (*history) Leave(types.NamespacedName) {}

// PatchMetadata implements pass.Hub.
func (h *history) PatchMetadata(_ context.Context, before, after *hivev1.MachinePool) error {
	c := h.cluster(before.Namespace)
	if before.ResourceVersion != c.pool.ResourceVersion || (h.rough && h.chance(15)) {
		return apierrors.NewConflict(schema.GroupResource{}, before.Name, errors.New("the pool has changed"))
	}
	c.hubWrites++
	after.ResourceVersion = c.nextVersion()
	if c.pool = after.DeepCopy(); after.DeletionTimestamp != nil && len(after.Finalizers) == 0 {
		c.checkRemoval()
		c.pool = nil
	}
	return nil
}

// PatchStatus implements pass.Hub.
func (h *history) PatchStatus(ctx context.Context, before, after *hivev1.MachinePool) error {
	return h.PatchMetadata(ctx, before, after)
}

// Announce implements pass.Hub.
func (h *history) Announce(_ *hivev1.MachinePool, event pass.Event) { h.seen[event.Reason]++ }

func (h *history) account(_ context.Context, deployment *hivev1.ClusterDeployment) (subnet.Account, error) {
	c := h.cluster(deployment.Namespace)
	return subnet.Account{Key: c.name, Budget: c.name, Connect: func(context.Context) (subnet.EC2, error) { return c.cloud, nil }}, nil
}

func anySecret(context.Context, types.NamespacedName) (map[string][]byte, error) { return nil, nil }
