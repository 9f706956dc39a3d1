package operator_test

import (
	"context"
	"errors"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	appsv1 "k8s.io/api/apps/v1"
	coordinationv1 "k8s.io/api/coordination/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"poolkeeper.io/poolkeeper/pkg/controllers/machinepool"
	"poolkeeper.io/poolkeeper/pkg/operator"
	"poolkeeper.io/poolkeeper/test/lab"
)

func runningStatefulSet(t *testing.T, hub *lab.Server, namespace, name string) *appsv1.StatefulSet {
	t.Helper()
	labels := map[string]string{"app": name}
	set := &appsv1.StatefulSet{
		ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: name},
		Spec: appsv1.StatefulSetSpec{
			Selector: &metav1.LabelSelector{MatchLabels: labels},
			Template: corev1.PodTemplateSpec{
				ObjectMeta: metav1.ObjectMeta{Labels: labels},
				Spec:       corev1.PodSpec{Containers: []corev1.Container{{Name: "main", Image: "none"}}},
			},
		},
	}
	require.NoError(t, hub.EnsureNamespace(t.Context(), namespace))
	require.NoError(t, hub.Client.Create(t.Context(), set))
	t.Cleanup(func() { assert.NoError(t, client.IgnoreNotFound(hub.Client.Delete(context.Background(), set))) })
	return set
}

// besideHive has the preconditions of `poolkeeper run`.
func besideHive(t *testing.T, namespace string) operator.Operator {
	t.Setenv("HIVE_NS", namespace)
	return operator.Operator{Preconditions: machinepool.Operator(&machinepool.Options{}).Preconditions}
}

func TestWorksOnlyWhileHivesControllerIsStopped(t *testing.T) {
	hub := shared.Use(t).Hub
	runningStatefulSet(t, hub, "elsewhere", "hive-clustersync")
	set := runningStatefulSet(t, hub, "elsewhere", "hive-machinepool")
	replicas := func(part, n string) client.Patch {
		return client.RawPatch(types.MergePatchType, []byte(`{"`+part+`":{"replicas":`+n+`}}`))
	}
	require.NoError(t, hub.Client.Status().Patch(t.Context(), set, replicas("status", "1")))
	r := start(t, besideHive(t, ""))
	r.waitsFor("StatefulSet elsewhere/hive-machinepool")

	require.NoError(t, hub.Client.Patch(t.Context(), set, replicas("spec", "0")))
	r.waitsFor("spec 0, status 1")
	assert.Zero(t, r.starts.Load(), "Hive's last pod may still write")

	require.NoError(t, hub.Client.Status().Patch(t.Context(), set, replicas("status", "0")))
	r.isWorking(true)
	r.reports("sample_total")

	require.NoError(t, hub.Client.Patch(t.Context(), set, replicas("spec", "1")))
	r.waitsFor("spec 1, status 0")
	assert.False(t, r.working.Load())
	assert.NotContains(t, r.reports(`poolkeeper_startup_awaiting{what="hive-machinepool"} 1`), "sample_total")

	require.NoError(t, hub.Client.Delete(t.Context(), set))
	r.isWorking(true)
	r.isReady()
	assert.EqualValues(t, 2, r.starts.Load())
	r.stopsCleanly()
}

func TestHivesNamespaceNarrowsTheSearch(t *testing.T) {
	runningStatefulSet(t, shared.Use(t).Hub, "elsewhere", "hive-machinepool")

	start(t, besideHive(t, "elsewhere")).waitsFor("elsewhere/hive-machinepool")
	start(t, besideHive(t, "hive")).isWorking(true)
}

func TestStartFailsClosedWhenHiveCannotBeChecked(t *testing.T) {
	r := start(t, besideHive(t, ""), "--kubeconfig", powerless(t, shared.Use(t).Hub))

	assert.Contains(t, r.waitsFor("permission to list statefulsets.apps"), "forbidden")
	r.waitsFor("permission to list leases.coordination.k8s.io")
	assert.Zero(t, r.starts.Load())
}

func TestWorkOutlastsAFailedCheckButNotARefusedOne(t *testing.T) {
	shared.Use(t)
	check := &switchable{}
	r := start(t, operator.Operator{Preconditions: check.preconditions()})
	r.isWorking(true)

	check.set("", errors.New("connection refused"))
	check.isPolled(t)
	assert.True(t, r.working.Load())
	assert.EqualValues(t, 1, r.starts.Load())

	check.set("", apierrors.NewForbidden(schema.GroupResource{Resource: "things"}, "", errors.New("role removed")))
	r.waitsFor("role removed")
	assert.False(t, r.working.Load())
}

func TestShippedRBACAllowsTheCheckAndTheLease(t *testing.T) {
	hub := shared.Use(t).Hub
	_, err := hub.Kubectl(t.Context(), "apply", "--warnings-as-errors", "-k", "config/overlays/with-hive")
	require.NoError(t, err)
	kubeconfig, err := hub.ServiceAccountKubeconfig(t.Context(), "poolkeeper", "poolkeeper")
	require.NoError(t, err)
	set := runningStatefulSet(t, hub, "hive", "hive-machinepool")
	r := start(t, besideHive(t, ""), "--kubeconfig", kubeconfig, "--leader-elect")

	r.waitsFor("StatefulSet hive/hive-machinepool")
	require.NoError(t, hub.Client.Delete(t.Context(), set))
	r.reports("poolkeeper_leader 1")
	r.stopsCleanly()

	var lease coordinationv1.Lease
	require.NoError(t, hub.Client.Get(t.Context(), client.ObjectKey{Namespace: "poolkeeper", Name: "sample"}, &lease))
	assert.Empty(t, *lease.Spec.HolderIdentity)
}
