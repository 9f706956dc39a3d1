package machinepool

import (
	"context"

	"golang.org/x/sync/singleflight"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/utils/lru"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"poolkeeper.io/poolkeeper/pkg/pool"
)

const maxCachedSecrets = 20_000

// secretCache holds the data of just those Secrets that clusters use, and fetches it once for each version.
type secretCache struct {
	metadata client.Reader
	fetch    pool.Secrets
	fetching singleflight.Group
	entries  *lru.Cache // name to cachedSecret
}

type cachedSecret struct {
	version string
	data    map[string][]byte
}

func newSecretCache(metadata client.Reader, fetch pool.Secrets) *secretCache {
	return &secretCache{metadata: metadata, fetch: fetch, entries: lru.New(maxCachedSecrets)}
}

func newSecretMetadata() *metav1.PartialObjectMetadata {
	return &metav1.PartialObjectMetadata{TypeMeta: metav1.TypeMeta{APIVersion: "v1", Kind: "Secret"}}
}

// read is a pool.Secrets.
func (c *secretCache) read(ctx context.Context, name types.NamespacedName) (map[string][]byte, error) {
	watched := newSecretMetadata()
	if err := c.metadata.Get(ctx, name, watched); apierrors.IsNotFound(err) {
		// The watch may merely lag behind a Secret that came with its cluster.
		c.entries.Remove(name)
		return c.fetch(ctx, name)
	}
	if entry, ok := c.entries.Get(name); ok && entry.(cachedSecret).version == watched.ResourceVersion {
		return entry.(cachedSecret).data, nil
	}
	data, err, _ := c.fetching.Do(name.String()+"@"+watched.ResourceVersion, func() (any, error) {
		data, err := c.fetch(ctx, name)
		if err == nil {
			delete(data, "raw-kubeconfig") // Hive's second copy, which is never read.
			c.entries.Add(name, cachedSecret{version: watched.ResourceVersion, data: data})
		}
		return data, err
	})
	return data.(map[string][]byte), err
}
