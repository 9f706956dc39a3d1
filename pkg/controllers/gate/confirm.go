package gate

import (
	"context"
	"fmt"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	readiness "poolkeeper.io/poolkeeper/pkg/apis/readiness/v1alpha1"
	"poolkeeper.io/poolkeeper/pkg/gate"
	"poolkeeper.io/poolkeeper/pkg/util/backoff"
	"poolkeeper.io/poolkeeper/pkg/util/order"
)

// needsCurrentRules picks the steps that a later patch cannot undo: Pods get scheduled, or evicted.
// The patch's precondition covers a stale Node, but not stale rules.
func needsCurrentRules(step gate.Step) bool {
	return step.Action == gate.RemoveTaint ||
		step.Action == gate.AddTaint && step.Taint.Effect == corev1.TaintEffectNoExecute
}

const (
	// confirmationLife bounds how long one read serves a backlog of Nodes.
	confirmationLife = 2 * time.Second
	// A read is followed by a rest this many times as long, up to confirmationLife. The API server goes through each
	// rule's long status for it, and reads without a rest would take as much of its time as the Nodes' writes.
	restFactor = 8
)

// currentRules reads the rules past the informer. One read serves every Node that was waiting when it began.
type currentRules struct {
	cache, live client.Reader
	// nodesVersion is how far the watch on Nodes has come.
	nodesVersion func() string

	// reading is held during a read and the rest before it.
	reading sync.Mutex
	latest  atomic.Pointer[rulesRead]
}

type rulesRead struct {
	rules gate.Rules
	// cacheDiffers says that the informer had other rules.
	cacheDiffers bool
	err          error
	began, ended time.Time
	// nodesVersion is that of the watch on Nodes before the read.
	nodesVersion string
}

// confirms tells whether the read found these rules after the Node was last written.
func (r *rulesRead) confirms(rules gate.Rules, node *corev1.Node) bool {
	return r.err == nil && time.Since(r.ended) < confirmationLife &&
		(node.ResourceVersion == r.nodesVersion || order.OlderVersion(node.ResourceVersion, r.nodesVersion)) &&
		slices.EqualFunc(rules, r.rules, func(a, b *gate.Rule) bool { return sameRule(a, b) })
}

// get returns a read that confirms the informer's rules for the Node, or else one that began after the call did.
func (c *currentRules) get(ctx context.Context, cached gate.Rules, node *corev1.Node) *rulesRead {
	asked := time.Now()
	if last := c.latest.Load(); last != nil && last.confirms(cached, node) {
		return last
	}
	c.reading.Lock()
	defer c.reading.Unlock()
	if last := c.latest.Load(); last != nil {
		if last.began.After(asked) || last.confirms(cached, node) {
			return last
		}
		rest := min(restFactor*last.ended.Sub(last.began), confirmationLife)
		_ = backoff.Sleep(ctx, time.Until(last.ended.Add(rest))) // The read looks at the context.
	}
	began, version := time.Now(), c.nodesVersion()
	read := c.read(ctx)
	read.began, read.ended, read.nodesVersion = began, time.Now(), version
	c.latest.Store(&read)
	return &read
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
