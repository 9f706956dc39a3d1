package pools_test

import (
	"testing"

	machinev1 "github.com/openshift/api/machine/v1beta1"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"

	hivev1 "poolkeeper.io/poolkeeper/pkg/apis/hive/v1"
	"poolkeeper.io/poolkeeper/test/lab"
)

func TestOnlyThePoolThatIsFirstInOrderGetsTheOneTurn(t *testing.T) {
	w := newWorld(t)
	w.start("--max-concurrent-rollouts=1")
	c := w.installAWS(inOneZone())
	worker := w.add(c.Pool("worker", 1), overriding(), annotation(maxSurge, "1"),
		annotation("poolkeeper.io/rollout-order", "-1"))
	infra := w.add(c.Pool("infra", 1), overriding(), annotation(maxSurge, "1"))
	w.runsWorkers(2)
	worker.reports(upToDate)
	infra.reports(upToDate)

	infra.edit(instanceType(newType))
	worker.edit(instanceType(newType))
	worker.reports("RolloutTurn=True Soaking")
	worker.reports(upToDate)
	infra.reports("Progressing=False AwaitingTurn")
	infra.reports("UpToDate=False ChangePending")
	assert.Equal(t, lab.InstanceType, w.awsConfig(t, c.SetName("infra", lab.ZoneA)).InstanceType)
	infra.hasSets(1)
}

func TestARolloutWaitsForARuleWhileTheGateIsDown(t *testing.T) {
	p, old := readyPoolUnderARule(t)

	p.lab.Spoke.Cloud.Hold("")
	p.edit(overriding(), annotation(maxSurge, "1"), instanceType(newType))
	replacement := p.joining(1)[0].Name
	p.lab.Spoke.Cloud.Release("")
	p.reports("Progressing=True RollingOut", "0 of 1 replaced", replacement, "NodeReadinessRule")
	p.settle()
	require.Contains(t, p.inventory(), old)

	require.NoError(t, p.lab.Spoke.SetNodeCondition(p.ctx, replacement, storageReady, corev1.ConditionTrue))
	p.reports(upToDate)
	p.runsWorkers(1)
	assert.Contains(t, p.inventory(), replacement)
}

func TestANewTagOnTheClusterIsPatchedIntoRunningMachines(t *testing.T) {
	p, c := readyPool(t)
	p.edit(overriding(), annotation(maxSurge, "1"))
	before := p.inventory()

	p.editCluster(c.Cluster,
		func(d *hivev1.ClusterDeployment) { d.Spec.Platform.AWS.UserTags = map[string]string{"team": "sre"} })
	lab.Eventually(t, func(t *assert.CollectT) {
		tags := decode[machinev1.AWSMachineProviderConfig](t, p.workers(t)[0].Spec).Tags
		assert.Contains(t, tags, machinev1.TagSpecification{Name: "team", Value: "sre"})
	})
	p.settle()
	p.reports(upToDate)
	assert.Equal(t, before, p.inventory())
}

func TestASetFallsBackUntilATypeLaunches(t *testing.T) {
	const second, third, fourth, last = "m6a.xlarge", "m5.xlarge", "c6i.large", newType
	p, _ := readyPool(t)
	// The spoke reports these without EC2's codes.
	for instanceType, message := range map[string]string{
		lab.InstanceType: "You have requested more vCPU capacity than your current vCPU limit of 4 allows",
		second:           "The type is not supported in your requested Availability Zone",
		third:            "The requested configuration is currently not supported.",
		fourth:           "Your quota allows for 0 more running instance(s).",
	} {
		p.lab.Spoke.Cloud.FailLaunches(instanceType, "error launching instance: "+message)
	}

	p.edit(annotation("poolkeeper.io/fallback-types", second+","+third+","+fourth+","+last), replicas(2))
	p.runsWorkers(2)
	assert.Equal(t, map[string]int{lab.InstanceType: 1, last: 1}, rollout{pool: p}.instanceTypes(t))
	p.reports("FallbackInUse=True ZoneLacksCapacity", last)
	p.reports(upToDate)
	p.reports(nodesReady)
}
