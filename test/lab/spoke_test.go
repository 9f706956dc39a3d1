package lab_test

import (
	"context"
	"fmt"
	"syscall"
	"testing"
	"time"

	machinev1 "github.com/openshift/api/machine/v1beta1"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"poolkeeper.io/poolkeeper/test/lab"
)

func setNamed(name string) *machinev1.MachineSet {
	return &machinev1.MachineSet{ObjectMeta: metav1.ObjectMeta{Namespace: lab.MachineNamespace, Name: name}}
}

func scale(t *testing.T, c client.Client, set string, replicas int) {
	t.Helper()
	patch := client.RawPatch(types.MergePatchType, fmt.Appendf(nil, `{"spec":{"replicas":%d}}`, replicas))
	require.NoError(t, c.Patch(t.Context(), setNamed(set), patch))
}

func nodes(ctx context.Context, t require.TestingT, spoke *lab.Spoke, options ...client.ListOption) []corev1.Node {
	var list corev1.NodeList
	require.NoError(t, spoke.Client.List(ctx, &list, options...))
	return list.Items
}

func awaitPhases(t *testing.T, spoke *lab.Spoke, want ...string) (machines []machinev1.Machine) {
	t.Helper()
	lab.Eventually(t, func(c *assert.CollectT) {
		var err error
		machines, err = spoke.Workers(t.Context())
		require.NoError(c, err)
		var phases []string
		for _, machine := range machines {
			phases = append(phases, ptr.Deref(machine.Status.Phase, ""))
		}
		assert.Equal(c, want, phases)
	})
	return machines
}

func TestAMachineSetScalesIntoLinkedNodesAndBack(t *testing.T) {
	ctx := t.Context()
	cluster := install(t, lab.AWSOptions{NoWorkers: true})
	spoke := cluster.Spoke
	gate := corev1.Taint{Key: "readiness.k8s.io/network", Effect: corev1.TaintEffectNoSchedule}
	spoke.Cloud.RegisterWithTaints(gate)
	set := cluster.MachineSet("infra", "", cluster.ProviderSpec(lab.ZoneA, lab.ByID))
	set.Spec.Template.Spec.Labels = map[string]string{"from": "nodelink"}
	require.NoError(t, spoke.Client.Create(ctx, set))

	scale(t, spoke.Client, set.Name, 3)
	require.NoError(t, spoke.AwaitWorkers(ctx, 3))
	lab.Eventually(t, func(t *assert.CollectT) {
		linked := nodes(ctx, t, spoke, client.MatchingLabels{"from": "nodelink"})
		require.Len(t, linked, 3)
		assert.Equal(t, []corev1.Taint{gate}, linked[0].Spec.Taints)
	})

	scale(t, spoke.Client, set.Name, 1)
	require.NoError(t, spoke.AwaitWorkers(ctx, 1))
	left := nodes(ctx, t, spoke, client.HasLabels{"node-role.kubernetes.io/worker"})
	require.Len(t, left, 1)

	require.NoError(t, spoke.SetNodeCondition(ctx, left[0].Name, corev1.NodeReady, corev1.ConditionFalse))
	lab.Eventually(t, func(t *assert.CollectT) {
		sets, err := spoke.MachineSets(ctx)
		require.NoError(t, err)
		assert.Zero(t, sets[0].Status.ReadyReplicas)
	})
}

func TestADeletedSetLosesItsMachinesUnlessItOrphansThem(t *testing.T) {
	ctx := t.Context()
	cluster := install(t, lab.AWSOptions{})
	for zone, policy := range map[string]metav1.DeletionPropagation{
		lab.ZoneA: metav1.DeletePropagationBackground, lab.ZoneB: metav1.DeletePropagationForeground,
		lab.ZoneC: metav1.DeletePropagationOrphan,
	} {
		require.NoError(t, cluster.Spoke.Client.Delete(ctx, setNamed(cluster.SetName("worker", zone)),
			client.PropagationPolicy(policy)))
	}

	lab.Eventually(t, func(t *assert.CollectT) {
		sets, err := cluster.Spoke.MachineSets(ctx)
		require.NoError(t, err)
		assert.Empty(t, sets)
	})
	orphan := awaitPhases(t, cluster.Spoke, "Running")[0]
	assert.Contains(t, orphan.Name, lab.ZoneC)
	assert.Len(t, nodes(ctx, t, cluster.Spoke), 2, "the master's and the orphan's")
}

func TestTheCloudHoldsDelaysAndFailsMachines(t *testing.T) {
	ctx := t.Context()
	cluster := install(t, lab.AWSOptions{NoWorkers: true})
	spoke := cluster.Spoke
	add := func(name, instanceType string) {
		spec := cluster.ProviderSpec(lab.ZoneA, lab.ByID)
		spec.InstanceType = instanceType
		require.NoError(t, spoke.Client.Create(ctx, cluster.MachineSet(name, "", spec)))
	}
	spoke.Cloud.FailLaunches("m0.none", "no such type")
	spoke.Cloud.Hold("b-held")
	add("a-failing", "m0.none")
	add("b-held", lab.InstanceType)
	add("c-free", lab.InstanceType)

	failed := awaitPhases(t, spoke, "Failed", "Provisioned", "Running")[0]
	assert.Equal(t, machinev1.InvalidConfigurationMachineError, *failed.Status.ErrorReason)
	assert.Equal(t, "no such type", *failed.Status.ErrorMessage)

	spoke.Cloud.SetJoinDelay(time.Hour)
	spoke.Cloud.Release("b-held")
	add("d-delayed", lab.InstanceType)
	awaitPhases(t, spoke, "Failed", "Provisioned", "Running", "Provisioned")

	spoke.Cloud.SetJoinDelay(0)
	awaitPhases(t, spoke, "Failed", "Running", "Running", "Running")
}

func TestTheWebhooksDefaultAndRefuse(t *testing.T) {
	ctx := t.Context()
	cluster := install(t, lab.AWSOptions{NoWorkers: true})
	spoke := cluster.Spoke
	spec := cluster.ProviderSpec(lab.ZoneA, lab.ByID)

	spec.UserDataSecret = nil
	defaulted := cluster.MachineSet("defaulted", "", spec)
	require.NoError(t, spoke.Client.Create(ctx, defaulted))
	assert.Contains(t, string(defaulted.Spec.Template.Spec.ProviderSpec.Value.Raw), "worker-user-data")

	spec.AMI.ID = nil
	invalid := cluster.MachineSet("invalid", "", spec)
	require.ErrorContains(t, spoke.Client.Create(ctx, invalid), "providerSpec.ami")

	require.NoError(t, spoke.WithoutWebhooks(func() error { return spoke.Client.Create(ctx, invalid) }))
	label := client.RawPatch(types.MergePatchType, []byte(`{"metadata":{"labels":{"a":"b"}}}`))
	assert.ErrorContains(t, spoke.Client.Patch(ctx, invalid, label), "providerSpec.ami")
}

func TestASpokeComesBackWithItsDataWhileAnotherCarriesOn(t *testing.T) {
	ctx := t.Context()
	first := install(t, lab.AWSOptions{})
	spoke, err := shared.AddSpoke(ctx)
	require.NoError(t, err)
	second := install(t, lab.AWSOptions{Spoke: spoke, Zones: []string{lab.ZoneA}})

	require.NoError(t, first.Spoke.Stop())
	lab.Eventually(t, func(t *assert.CollectT) {
		_, err := first.Spoke.Workers(ctx)
		assert.ErrorIs(t, err, syscall.ECONNREFUSED)
	})
	scale(t, second.Spoke.Client, second.SetName("worker", lab.ZoneA), 2)
	require.NoError(t, second.Spoke.AwaitWorkers(ctx, 2))

	require.NoError(t, first.Spoke.Resume(ctx))
	scale(t, first.Spoke.Client, first.SetName("worker", lab.ZoneA), 2)
	assert.NoError(t, first.Spoke.AwaitWorkers(ctx, 4))
}

func TestAHungSpokeAnswersNothingUntilResumed(t *testing.T) {
	spoke := install(t, lab.AWSOptions{}).Spoke
	require.NoError(t, spoke.Hang())
	ctx, cancel := context.WithTimeout(t.Context(), 500*time.Millisecond)
	defer cancel()
	_, err := spoke.Workers(ctx)
	require.ErrorIs(t, err, context.DeadlineExceeded)

	require.NoError(t, spoke.Resume(t.Context()))
	assert.NoError(t, spoke.AwaitWorkers(t.Context(), 3))
}
