package gate

import (
	"context"
	"fmt"
	"slices"
	"sync"
	"sync/atomic"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	readiness "poolkeeper.io/poolkeeper/pkg/apis/readiness/v1alpha1"
	"poolkeeper.io/poolkeeper/pkg/gate"
)

// needsCurrentRules picks the steps that a later patch cannot undo: Pods get scheduled, or evicted.
// The patch's precondition covers a stale Node, but not stale rules.
func needsCurrentRules(step gate.Step) bool {
	return step.Action == gate.RemoveTaint ||
		step.Action == gate.AddTaint && step.Taint.Effect == corev1.TaintEffectNoExecute
}

// currentRules reads the rules past the informer. Callers that wait together share one request.
type currentRules struct {
	cache, live client.Reader

	// reads counts those that have begun.
	reads atomic.Uint64

	mutex  sync.Mutex
	latest rulesRead
}

type rulesRead struct {
	rules gate.Rules
	// cacheDiffers says that the informer had other rules.
	cacheDiffers bool
	err          error
}

// get returns a read that began after the call did.
func (c *currentRules) get(ctx context.Context) rulesRead {
	before := c.reads.Load()
	c.mutex.Lock()
	defer c.mutex.Unlock()
	if c.reads.Load() == before {
		c.reads.Add(1)
		c.latest = c.read(ctx)
	}
	return c.latest
}

// read asks for metadata first, which spares it the long statuses whenever the informer is up to date.
func (c *currentRules) read(ctx context.Context) rulesRead {
	versions := metav1.PartialObjectMetadataList{
		TypeMeta: metav1.TypeMeta{APIVersion: ruleAPIVersion, Kind: readiness.Kind + "List"},
	}
	if err := c.live.List(ctx, &versions); err != nil {
		return rulesRead{err: fmt.Errorf("confirming the rules: %w", err)}
	}
	stored, err := listRules(ctx, c.cache)
	if err == nil && sameRules(stored, versions.Items) {
		return rulesRead{rules: compile(stored)}
	}
	if stored, err = listRules(ctx, c.live); err != nil {
		return rulesRead{err: fmt.Errorf("reading the rules: %w", err)}
	}
	return rulesRead{rules: compile(stored), cacheDiffers: true}
}

func sameRules(stored []storedRule, versions []metav1.PartialObjectMetadata) bool {
	for i := range stored {
		if !slices.ContainsFunc(versions,
			func(v metav1.PartialObjectMetadata) bool { return sameRule(&stored[i], &v) }) {
			return false
		}
	}
	return len(stored) == len(versions)
}

// sameRule overlooks the status. Deletion raises the generation.
func sameRule(a, b metav1.Object) bool {
	return a.GetUID() == b.GetUID() && a.GetGeneration() == b.GetGeneration() &&
		slices.Equal(a.GetFinalizers(), b.GetFinalizers())
}
