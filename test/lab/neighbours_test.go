package lab_test

import (
	"testing"

	machinev1 "github.com/openshift/api/machine/v1beta1"
	autoscalingv1beta1 "github.com/openshift/cluster-autoscaler-operator/pkg/apis/autoscaling/v1beta1"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"poolkeeper.io/poolkeeper/test/lab"
	"poolkeeper.io/poolkeeper/test/lab/fakeautoscaler"
)

func TestBadVolumesFailAndAnInterruptedSpotMachineIsReplaced(t *testing.T) {
	ctx := t.Context()
	cluster := install(t, lab.AWSOptions{NoWorkers: true})
	spoke := cluster.Spoke
	noIOPS, twoRoots := cluster.ProviderSpec(lab.ZoneA, lab.ByID), cluster.ProviderSpec(lab.ZoneA, lab.ByID)
	noIOPS.BlockDevices[0].EBS.VolumeType = new("io1")
	twoRoots.BlockDevices = append(twoRoots.BlockDevices, twoRoots.BlockDevices[0])
	spot := cluster.ProviderSpec(lab.ZoneA, lab.ByID)
	spot.SpotMarketOptions = &machinev1.SpotMarketOptions{}
	for name, spec := range map[string]runtime.Object{"a": noIOPS, "b": twoRoots, "c": spot} {
		require.NoError(t, spoke.Client.Create(ctx, cluster.MachineSet(name, "", spec)))
	}
	machines := awaitPhases(t, spoke, "Failed", "Failed", "Running")
	assert.Regexp(t, "^error launching instance: The parameter iops", *machines[0].Status.ErrorMessage)
	assert.Contains(t, *machines[1].Status.ErrorMessage, "non root device must have name")

	require.NoError(t, spoke.Interrupt(ctx, machines[2].Name))
	lab.Eventually(t, func(c *assert.CollectT) {
		assert.NotEqual(c, machines[2].UID, awaitPhases(t, spoke, "Failed", "Failed", "Running")[2].UID)
	})
}

func TestAChangeOfTypeLeavesTheArchitectureAndTheAutoscalersCopiesStale(t *testing.T) {
	const capacity = "capacity.cluster-autoscaler.kubernetes.io/"
	ctx := t.Context()
	cluster := install(t, lab.AWSOptions{Zones: []string{lab.ZoneA}})
	spoke, set := cluster.Spoke.Client, setNamed(cluster.SetName("worker", lab.ZoneA))
	annotated := func(want map[string]string) {
		t.Helper()
		lab.Eventually(t, func(t *assert.CollectT) {
			require.NoError(t, spoke.Get(ctx, client.ObjectKeyFromObject(set), set))
			assert.Subset(t, set.Annotations, want)
		})
	}
	annotated(map[string]string{"machine.openshift.io/vCPU": "4"})
	bounds := &autoscalingv1beta1.MachineAutoscaler{ObjectMeta: setNamed(set.Name).ObjectMeta}
	bounds.Spec.MinReplicas, bounds.Spec.MaxReplicas = 1, 2
	bounds.Spec.ScaleTargetRef = autoscalingv1beta1.CrossVersionObjectReference{Kind: "MachineSet", Name: set.Name}
	require.NoError(t, spoke.Create(ctx, bounds))
	autoscaler, ended := fakeautoscaler.New(spoke), make(chan error)
	autoscaler.SetLoad(set.Name, 1)
	go func() { ended <- autoscaler.Run(ctx) }()
	t.Cleanup(func() { assert.NoError(t, <-ended) })
	annotated(map[string]string{capacity + "cpu": "4"})

	patch, graviton := client.MergeFrom(set.DeepCopy()), cluster.ProviderSpec(lab.ZoneA, lab.ByID)
	graviton.InstanceType = "m7g.2xlarge"
	set.Spec.Template.Spec.ProviderSpec.Value = &runtime.RawExtension{Object: graviton}
	require.NoError(t, spoke.Patch(ctx, set, patch))
	annotated(map[string]string{
		"machine.openshift.io/vCPU": "8", capacity + "cpu": "4", capacity + "labels": "kubernetes.io/arch=amd64",
	})
}
