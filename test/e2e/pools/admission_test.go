package pools_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	hivev1 "poolkeeper.io/poolkeeper/pkg/apis/hive/v1"
	"poolkeeper.io/poolkeeper/test/lab"
	"poolkeeper.io/poolkeeper/test/lab/day0"
)

func platform(on hivev1.MachinePoolPlatform) change {
	return func(p *hivev1.MachinePool) { p.Spec.Platform = on }
}

// unregistered is a cluster that can name pools but is not on the hub.
func unregistered() *lab.AWSCluster { return &lab.AWSCluster{Cluster: &lab.Cluster{Name: "default"}} }

func TestTheHubRefusesAPoolThatHiveWouldRefuse(t *testing.T) {
	w, c := newWorld(t), unregistered()
	valid := func(changes ...change) *hivev1.MachinePool { return changed(c.Pool("worker", 3), changes...) }
	require.NoError(t, w.hub.Create(w.ctx, valid(), client.DryRunAll))

	for _, tc := range []struct {
		pool    *hivev1.MachinePool
		refusal string
	}{
		{valid(func(p *hivev1.MachinePool) { p.Name = "workers" }), "metadata.name must be"},
		{c.Pool("master", 3), "reserved"},
		{c.Pool("w", 3), "reserved"},
		{valid(replicas(-1)), "spec.replicas"},
		{valid(autoscaling(1, 2), func(p *hivev1.MachinePool) { p.Spec.Replicas = new(int64(1)) }), "not both"},
		{valid(autoscaling(3, 2)), "must not exceed"},
		{valid(autoscaling(0, 2), platform(hivev1.MachinePoolPlatform{IBMCloud: &hivev1.ZonalPool{}})), "at least 1"},
		{valid(platform(hivev1.MachinePoolPlatform{})), "exactly one platform"},
		{valid(func(p *hivev1.MachinePool) { p.Spec.Platform.IBMCloud = &hivev1.ZonalPool{} }), "exactly one platform"},
		{valid(instanceType("")), "aws.type"},
		{valid(zones(lab.ZoneA, "")), "zones[1]"},
		{valid(func(p *hivev1.MachinePool) { p.Spec.Platform.AWS.RootVolume.Type = "" }), "rootVolume.type"},
		{valid(func(p *hivev1.MachinePool) { p.Spec.Platform.AWS.RootVolume.IOPS = -1 }), "rootVolume.iops"},
		{valid(platform(hivev1.MachinePoolPlatform{VSphere: &hivev1.VSpherePool{}})), "vsphere.cpus"},
		{valid(nodeLabels(map[string]string{"a/b/c": ""})), "a/b/c is not a valid label"},
		{valid(nodeLabels(map[string]string{"tier": "two words"})), "tier is not a valid label"},
	} {
		assert.ErrorContains(t, w.hub.Create(w.ctx, tc.pool, client.DryRunAll), tc.refusal)
	}
}

func TestAPoolsIdentityIsImmutableAndItsPlatformNeedsTheOverride(t *testing.T) {
	p := newWorld(t).add(unregistered().Pool("worker", 3))

	assert.ErrorContains(t, p.tryEdit(func(p *hivev1.MachinePool) { p.Spec.Name = "infra" }), "name is immutable")
	assert.ErrorContains(t, p.tryEdit(func(p *hivev1.MachinePool) { p.Spec.ClusterDeploymentRef.Name = "other" }),
		"clusterDeploymentRef is immutable")
	assert.ErrorContains(t, p.tryEdit(instanceType("c7i.large")), override)
	assert.ErrorContains(t, p.tryEdit(instanceType("c7i.large"), annotation(override, "yes")), override)
	assert.NoError(t, p.tryEdit(instanceType("c7i.large"), annotation(override, "True")))
}

func TestKubectlScalesWaitsForAndListsAPool(t *testing.T) {
	w, c := onAWS(t, inOneZone())
	p := w.add(c.Pool("infra", 0))
	p.reports("Ready=True ScaledToZero")

	_, err := p.kubectl("scale", "--replicas=2")
	require.NoError(t, err)
	p.hasSets(2)
	p.reports(nodesReady)
	_, err = p.kubectl("wait", "--for=condition=Ready", "--timeout="+patience.String())
	require.NoError(t, err)
	row, err := p.kubectl("get", "--no-headers")
	require.NoError(t, err)
	assert.Contains(t, strings.Join(strings.Fields(row), " "), c.Name+" infra 2 True True NodesReady")

	p.edit(autoscaling(1, 2))
	_, err = p.kubectl("scale", "--replicas=5")
	assert.ErrorContains(t, err, "not both")
}

func TestAPoolPastALimitIsRefusedBeforeAnyWrite(t *testing.T) {
	w, c := onAWS(t, inOneZone())
	var many []string
	for i := range 101 {
		many = append(many, fmt.Sprint("place-", i))
	}
	longest := strings.Repeat("n", 63-len(c.SetName("", lab.ZoneA)))

	for _, tc := range []struct {
		pool            *hivev1.MachinePool
		reason, mention string
	}{
		{c.Pool(longest+"n", 1), "NameTooLong", "63"},
		{c.Pool("worker", 10_001), "TooManyReplicas", "10000"},
		{changed(c.Pool("elastic", 0), autoscaling(1, 10_001)), "TooManyReplicas", "10000"},
		{changed(c.Pool("zones", 1), zones(many...)), "TooManyPlacements", "100"},
		{changed(c.Pool("subnets", 1), subnets(many...)), "TooManyPlacements", "100"},
		{changed(c.Pool("tainted", 1), taints(corev1.Taint{Key: "batch", Effect: "Never"})), "InvalidPool", "Never"},
		{changed(c.Pool("elsewhere", 1),
			platform(
				day0.Platform("gcp", hivev1.GCPFields{InstanceType: "n2-standard-4"}))), "InvalidPool", "platform"},
		{changed(c.Pool("grouped", 1),
			annotation("hive.openshift.io/extra-worker-security-group", "audited"), func(p *hivev1.MachinePool) {
				p.Spec.Platform.AWS.AdditionalSecurityGroupIDs = []string{"sg-01"}
			}), "SecurityGroupOptionConflict", "additionalSecurityGroupIDs"},
	} {
		p := w.add(tc.pool)
		p.reports("UnsupportedConfiguration=True "+tc.reason, tc.mention)
		p.reports("Synced=Unknown " + tc.reason)
	}
	assert.Empty(t, w.spokeWrites())

	w.add(c.Pool(longest, 1)).createsOnly(c.SetName(longest, lab.ZoneA))

	braked := w.add(c.Pool("surging", 1), annotation(maxSurge, "many"))
	braked.reports("UnsupportedConfiguration=True InvalidPool", "many")
	braked.hasSets(1)
}
