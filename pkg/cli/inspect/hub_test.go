package inspect_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"path"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/client-go/rest"

	"poolkeeper.io/poolkeeper/pkg/cli/inspect"
	"poolkeeper.io/poolkeeper/pkg/providers/aws/account"
)

// servePages has the pools and clusters "a" and "b", each on a page of its own.
func servePages(w http.ResponseWriter, request *http.Request) {
	version := "hive.openshift.io/v1"
	kind := map[string]string{
		"machinepools": "MachinePool", "clusterdeployments": "ClusterDeployment",
	}[path.Base(request.URL.Path)]
	if kind == "" {
		http.NotFound(w, request)
		return
	}
	if strings.Contains(request.Header.Get("Accept"), "PartialObjectMetadataList") {
		version, kind = "meta.k8s.io/v1", "PartialObjectMetadata"
	}
	name, next := "a", "more"
	if request.URL.Query().Get("continue") == next {
		name, next = "b", ""
	}
	w.Header().Set("Content-Type", "application/json")
	fmt.Fprintf(w, `{"apiVersion":%q,"kind":"%sList","metadata":{"continue":%q},"items":[
		{"metadata":{"namespace":"prod","name":%[4]q,"labels":{"is":%[4]q}},
		"spec":{"clusterDeploymentRef":{"name":%[4]q}}}]}`, version, kind, next, name)
}

func TestListsAreReadToTheirLastPage(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(servePages))
	defer server.Close()
	hub, err := inspect.Connect(&rest.Config{Host: server.URL}, account.Policy{}, time.Minute)
	require.NoError(t, err)

	pools, err := hub.Pools(t.Context(), inspect.Scope{Clusters: labels.SelectorFromSet(labels.Set{"env": "test"})})
	require.NoError(t, err)
	require.Len(t, pools, 2)
	assert.Equal(t, []string{"a", "b"}, []string{pools[0].Name, pools[1].Name})

	fleet, err := hub.Fleet(t.Context())
	require.NoError(t, err)
	assert.ElementsMatch(t, []labels.Set{{"is": "a"}, {"is": "b"}}, fleet.Clusters)
}
