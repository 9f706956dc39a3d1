package machinepool

import (
	"context"
	"errors"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// watched is the hub's cache of one Secret, which it lacks while there is no version.
type watched struct {
	client.Reader

	version string
}

func (w *watched) Get(_ context.Context, name client.ObjectKey, into client.Object, _ ...client.GetOption) error {
	if w.version == "" {
		return apierrors.NewNotFound(corev1.Resource("secrets"), name.Name)
	}
	into.SetResourceVersion(w.version)
	return nil
}

func TestASecretIsFetchedOnceForEachVersion(t *testing.T) {
	hub, fetches, refusal := &watched{}, 0, error(nil)
	secrets := newSecretCache(hub, func(context.Context, types.NamespacedName) (map[string]string, error) {
		fetches++
		return map[string]string{"kubeconfig": hub.version}, refusal
	})
	for _, step := range []struct {
		why, version string
		refusal      error
		fetches      int
	}{
		{"the watch lags behind a new Secret", "", nil, 1},
		{"the watch shows it", "1", nil, 2},
		{"nothing has changed", "1", nil, 2},
		{"the new version is refused", "2", errors.New("forbidden"), 3},
		{"a refusal is not remembered", "2", nil, 4},
		{"a deleted Secret is not served from memory", "", errors.New("gone"), 5},
	} {
		hub.version, refusal = step.version, step.refusal
		data, err := secrets.read(t.Context(), types.NamespacedName{Name: "admin"})
		require.Equal(t, step.refusal, err, step.why)
		require.Equal(t, step.version, data["kubeconfig"], step.why)
		require.Equal(t, step.fetches, fetches, step.why)
	}
}

func TestASecretLeavesMemoryWhenItGoesOrIsNoLongerUsed(t *testing.T) {
	ctx, hub, name := t.Context(), &watched{version: "1"}, types.NamespacedName{Name: "admin"}
	secrets := newSecretCache(hub,
		func(context.Context, types.NamespacedName) (map[string]string, error) { return nil, nil })
	sweep := func(used bool) {
		secrets.dropUnused(ctx, func(context.Context, types.NamespacedName) bool { return used })
	}
	for _, step := range []struct {
		why  string
		then func()
		kept int
	}{
		{"it is used", func() { sweep(true) }, 1},
		{"the watch repeats it", func() { secrets.dropOutdated(ctx, name) }, 1},
		{"no pool uses it", func() { sweep(false) }, 0},
		{"it is deleted", func() { hub.version = ""; secrets.dropOutdated(ctx, name) }, 0},
		{"it went while it was fetched", func() { hub.version = ""; sweep(true) }, 0},
	} {
		hub.version = "1"
		_, err := secrets.read(ctx, name)
		require.NoError(t, err)
		step.then()
		assert.Len(t, secrets.entries, step.kept, step.why)
	}
}

func TestTheHubsCacheKeepsNoAnnotationOfASecret(t *testing.T) {
	identity := metav1.ObjectMeta{Namespace: "tenant", Name: "aws", ResourceVersion: "7"}
	secret := &metav1.PartialObjectMetadata{ObjectMeta: identity}
	secret.Annotations = map[string]string{corev1.LastAppliedConfigAnnotation: `{"stringData":{"key":"hidden"}}`}

	kept, err := cacheOptions().DefaultTransform(secret)

	require.NoError(t, err)
	assert.Equal(t, &metav1.PartialObjectMetadata{ObjectMeta: identity}, kept)
}
