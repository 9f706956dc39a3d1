package tolerant_test

import (
	"io"
	"net/http"
	"net/http/httptest"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/discovery"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/cache"

	"poolkeeper.io/poolkeeper/pkg/hub"
	"poolkeeper.io/poolkeeper/pkg/util/tolerant"
)

const badPool = `{"metadata":{"name":"bad"},"spec":{"autoscaling":{"maxReplicas":9999999999}}}`

func serving(t *testing.T, reply string) cache.ListerWatcherWithContext {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		_, _ = io.WriteString(w, reply)
	}))
	t.Cleanup(server.Close)
	client := discovery.NewDiscoveryClientForConfigOrDie(&rest.Config{Host: server.URL}).RESTClient()
	return cache.ToListerWatcherWithContext(tolerant.ListWatch[hub.Pool](client, "/pools"))
}

func TestAListKeepsItsPlaceAndItsBadItemsButIsNeverTakenInPart(t *testing.T) {
	const whole = `{"kind":"MachinePoolList","metadata":{"resourceVersion":"7","continue":"more"},"items":[` +
		badPool + `,{"metadata":{"name":"good"}}]}`
	object, err := serving(t, whole).ListWithContext(t.Context(), metav1.ListOptions{})
	require.NoError(t, err)
	list := object.(*hub.PoolList)
	assert.Equal(t, metav1.ListMeta{ResourceVersion: "7", Continue: "more"}, list.ListMeta)
	require.Len(t, list.Items, 2)
	assert.Contains(t, list.Items[0].Undecodable, "maxReplicas")

	_, err = serving(t, whole[:len(whole)-2]).ListWithContext(t.Context(), metav1.ListOptions{})
	assert.Error(t, err)
}

func TestAWatchGivesWholeEventsAndTheServersErrors(t *testing.T) {
	const added = `{"type":"ADDED","object":` + badPool + "}\n"
	for reply, wantErrors := range map[string][]int32{
		added:              nil,
		added + added[:30]: nil,
		added + "<html>":   {http.StatusInternalServerError},
		added + `{"type":"ERROR","object":{"kind":"Status","code":410,"reason":"Expired"}}`: {http.StatusGone},
	} {
		stream, err := serving(t, reply).WatchWithContext(t.Context(), metav1.ListOptions{})
		require.NoError(t, err)
		assert.Equal(t, "bad", (<-stream.ResultChan()).Object.(*hub.Pool).Name)
		var codes []int32
		for event := range stream.ResultChan() {
			require.Equal(t, watch.Error, event.Type)
			codes = append(codes, event.Object.(*metav1.Status).Code)
		}
		assert.Equal(t, wantErrors, codes, reply)
	}
}
