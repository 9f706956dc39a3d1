package machinepool

import (
	"context"
	"maps"
	"slices"
	"sync"
	"time"

	"golang.org/x/sync/singleflight"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/wait"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"poolkeeper.io/poolkeeper/pkg/model"
)

// sweepInterval is the longest that a Secret stays in memory once no pool uses it.
const sweepInterval = time.Minute

// secretCache holds the data of just those Secrets that clusters use, and fetches it once for each version.
type secretCache struct {
	metadata client.Reader
	fetch    model.Secrets
	fetching singleflight.Group

	mu      sync.Mutex
	entries map[types.NamespacedName]cachedSecret
}

type cachedSecret struct {
	version string
	data    map[string]string
}

func newSecretCache(metadata client.Reader, fetch model.Secrets) *secretCache {
	return &secretCache{metadata: metadata, fetch: fetch, entries: map[types.NamespacedName]cachedSecret{}}
}

func newSecretMetadata() *metav1.PartialObjectMetadata {
	return &metav1.PartialObjectMetadata{TypeMeta: metav1.TypeMeta{APIVersion: "v1", Kind: "Secret"}}
}

// watchedVersion is empty for a Secret that the hub's cache lacks.
func (c *secretCache) watchedVersion(ctx context.Context, name types.NamespacedName) string {
	watched := newSecretMetadata()
	if c.metadata.Get(ctx, name, watched, client.UnsafeDisableDeepCopy) != nil {
		return ""
	}
	return watched.ResourceVersion
}

// read is a model.Secrets.
func (c *secretCache) read(ctx context.Context, name types.NamespacedName) (map[string]string, error) {
	version := c.watchedVersion(ctx, name)
	if version == "" {
		// The watch may merely lag behind a Secret that came with its cluster.
		return c.fetch(ctx, name)
	}
	c.mu.Lock()
	entry := c.entries[name]
	c.mu.Unlock()
	if entry.version == version {
		return entry.data, nil
	}
	data, err, _ := c.fetching.Do(name.String()+"@"+version, func() (any, error) {
		data, err := c.fetch(ctx, name)
		if err == nil {
			delete(data, "raw-kubeconfig") // Hive's second copy, which is never read.
			c.mu.Lock()
			defer c.mu.Unlock()
			c.entries[name] = cachedSecret{version: version, data: data}
		}
		return data, err
	})
	return data.(map[string]string), err
}

// dropOutdated forgets a Secret that has changed or gone.
func (c *secretCache) dropOutdated(ctx context.Context, name types.NamespacedName) {
	version := c.watchedVersion(ctx, name)
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.entries[name].version != version {
		delete(c.entries, name)
	}
}

// dropUnused forgets the Secrets that are no longer used, and any that went while it was being fetched.
func (c *secretCache) dropUnused(ctx context.Context, used func(context.Context, types.NamespacedName) bool) {
	c.mu.Lock()
	names := slices.Collect(maps.Keys(c.entries))
	c.mu.Unlock()
	for _, name := range names {
		if used(ctx, name) {
			c.dropOutdated(ctx, name)
			continue
		}
		c.mu.Lock()
		delete(c.entries, name)
		c.mu.Unlock()
	}
}

func (r *reconciler) sweepSecrets(ctx context.Context) error {
	wait.UntilWithContext(ctx, func(ctx context.Context) { r.secrets.dropUnused(ctx, r.usesSecret) }, sweepInterval)
	return nil
}
