package pools_test

import (
	"net/http"
	"strings"
	"testing"

	machinev1 "github.com/openshift/api/machine/v1beta1"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	hivev1 "poolkeeper.io/poolkeeper/pkg/apis/hive/v1"
	policyv1 "poolkeeper.io/poolkeeper/pkg/apis/poolkeeper/v1alpha1"
	"poolkeeper.io/poolkeeper/pkg/util/tolerant"
	"poolkeeper.io/poolkeeper/test/lab"
	"poolkeeper.io/poolkeeper/test/lab/fakeaws"
)

const (
	changePending    = "UpToDate=False ChangePending"
	awaitingTurn     = "Progressing=False AwaitingTurn"
	awaitingApproval = "Progressing=False AwaitingApproval"
	policyCRD        = "crd/rolloutpolicies.poolkeeper.io"
	revision         = "poolkeeper.io/revision"
)

// fleet is two ClusterDeployments with a pool of one Machine each. They share a spoke, which spares an API server.
type fleet struct {
	*world

	installed          *lab.AWSCluster
	canary, production pool
}

// addFleet expects a controller, and returns once both pools are ready.
func (w *world) addFleet() fleet {
	w.t.Helper()
	f := fleet{world: w, installed: w.installAWS(inOneZone())}
	other := w.neighbour(f.installed)
	w.editCluster(f.installed.Cluster, func(c *hivev1.ClusterDeployment) { c.Labels = map[string]string{"env": "dev"} })
	f.canary = w.add(f.installed.Pool("worker", 1), zones(lab.ZoneA), overriding())
	f.production = w.add(other.Pool("apps", 1), zones(lab.ZoneA), overriding())
	f.endsOn(lab.InstanceType, f.canary, f.production)
	return f
}

func stagedFleet(t *testing.T, approval string) fleet {
	t.Helper()
	w := newWorld(t)
	w.start()
	f := w.addFleet()
	f.stage(approval)
	return f
}

func policyStub() *policyv1.RolloutPolicy {
	return &policyv1.RolloutPolicy{ObjectMeta: metav1.ObjectMeta{Name: "default"}}
}

// stage makes the policy. With no time to settle, a change that is not held back shows at once.
func (f fleet) stage(approval string) {
	f.t.Helper()
	policy := policyStub()
	policy.Spec = policyv1.PolicySpec{Settle: "0s", Stages: []policyv1.Stage{
		{
			Name: "canary", Soak: "1s",
			ClusterSelector: &metav1.LabelSelector{MatchLabels: map[string]string{"env": "dev"}},
		},
		{Name: "production", Soak: "0s", Approval: approval},
	}}
	f.create(f.hub, policy)
	f.policyReports("Progressing=False Steady")
	f.canary.reports("ObservedRevision=True Applied")
	f.production.reports("ObservedRevision=True Applied")
}

func (f fleet) patchPolicy(patch string) {
	f.t.Helper()
	require.NoError(f.t, f.hub.Patch(f.ctx, policyStub(), client.RawPatch(types.MergePatchType, []byte(patch))))
}

// policyReports is pool.reports for the policy's present generation.
func (f fleet) policyReports(want string, mentions ...string) {
	f.t.Helper()
	conditionType, _, _ := strings.Cut(want, "=")
	lab.Eventually(f.t, func(t *assert.CollectT) {
		policy := policyStub()
		require.NoError(t, f.hub.Get(f.ctx, client.ObjectKeyFromObject(policy), policy))
		c := meta.FindStatusCondition(policy.Status.Conditions, conditionType)
		require.NotNil(t, c)
		assert.Equal(t, policy.Generation, c.ObservedGeneration)
		assert.Equal(t, want, c.Type+"="+string(c.Status)+" "+c.Reason, c.Message)
		assert.True(t, containsAll(c.Message, mentions...), "%q lacks one of %q", c.Message, mentions)
	})
}

func (f fleet) onHub(args ...string) {
	f.t.Helper()
	_, err := f.lab.Hub.Kubectl(f.ctx, args...)
	require.NoError(f.t, err)
}

func (f fleet) runRollout(args ...string) {
	f.t.Helper()
	result, err := f.lab.Exec(f.ctx, lab.Command{Args: append([]string{"rollout"}, args...)})
	require.NoError(f.t, err)
	require.Zero(f.t, result.ExitCode, result.Stdout+result.Stderr)
}

func (f fleet) commit(edit change) {
	f.t.Helper()
	f.canary.edit(edit)
	f.production.edit(edit)
}

// launched counts a pool's Machines by instance type, and its sets by that of their templates.
func (f fleet) launched(t require.TestingT, p pool) (machines, templates map[string]int) {
	machines, templates = map[string]int{}, map[string]int{}
	sets, err := f.lab.Spoke.MachineSets(f.ctx, client.MatchingLabels{poolLabel: p.name})
	require.NoError(t, err)
	for _, set := range sets {
		templates[f.awsConfig(t, set.Name).InstanceType]++
		for _, machine := range f.workers(t) {
			if machine.Labels[setLabel] == set.Name {
				machines[decode[machinev1.AWSMachineProviderConfig](t, machine.Spec).InstanceType]++
			}
		}
	}
	return machines, templates
}

// hasOnly waits until a pool has its size and its zones, all of one type.
func (f fleet) hasOnly(instanceType string, p pool) {
	f.t.Helper()
	lab.Eventually(f.t, func(t *assert.CollectT) {
		spec := p.get(t).Spec
		machines, templates := f.launched(t, p)
		assert.Equal(t, map[string]int{instanceType: int(*spec.Replicas)}, machines, p.name)
		assert.Equal(t, map[string]int{instanceType: len(spec.Platform.AWS.Zones)}, templates, p.name)
	})
	p.reports(nodesReady)
}

func (f fleet) endsOn(instanceType string, pools ...pool) {
	f.t.Helper()
	for _, p := range pools {
		f.hasOnly(instanceType, p)
		p.reports(upToDate)
	}
}

// waits checks that a pool says why its change waits, that it still grows, and that its spoke has none of the change.
func (f fleet) waits(p pool, why string, mentions ...string) {
	f.t.Helper()
	p.reports(why, mentions...)
	p.edit(replicas(*p.get(f.t).Spec.Replicas + 1))
	f.hasOnly(lab.InstanceType, p)
	p.settle()
	p.reports(changePending)
	p.reports(why, mentions...)
	f.hasOnly(lab.InstanceType, p)
}

// failAtTheCanary commits a type that does not launch.
func (f fleet) failAtTheCanary() {
	f.t.Helper()
	f.lab.Spoke.Cloud.FailLaunches(newType, "Unsupported")
	f.commit(instanceType(newType))
	f.canary.reports("RolloutTurn=True Halted")
	f.policyReports("Halted=True PoolFailing", f.canary.stub().Name)
}

// stopMidTurn commits a good type, and keeps the canary's replacement from joining until the Cloud is Reset.
func (f fleet) stopMidTurn() {
	f.t.Helper()
	f.lab.Spoke.Cloud.Hold(f.installed.SetName(f.canary.name, lab.ZoneA))
	f.commit(instanceType(newType))
	f.joining(1)
	f.canary.reports("RolloutTurn=True Rolling")
}

func TestAGoodChangeGoesStageByStageAndAnApprovalCoversNoLaterEdit(t *testing.T) {
	f := stagedFleet(t, "Manual")
	f.commit(instanceType("m6i.2xlarge"))
	f.endsOn("m6i.2xlarge", f.canary)
	f.production.reports(awaitingApproval, "rollout approve production")
	f.canary.reports("ObservedRevision=True Proven")

	f.runRollout("pause")
	f.production.reports("Progressing=False RolloutPaused")
	f.runRollout("approve", "production")
	f.commit(instanceType(newType))
	f.canary.reports(changePending)
	f.runRollout("resume")
	f.endsOn(newType, f.canary)
	f.waits(f.production, awaitingApproval)

	f.runRollout("approve", "production")
	f.endsOn(newType, f.production)
	f.policyReports("Progressing=False Steady")
}

func TestABadChangeStopsAtTheCanaryAndARevertReplacesNothing(t *testing.T) {
	f := stagedFleet(t, "Automatic")
	before := f.inventory()
	f.failAtTheCanary()
	f.waits(f.production, awaitingTurn, f.canary.stub().Name, "failing")

	f.lab.AWS.AddSubnet(fakeaws.Subnet{VPC: f.installed.VPC, Zone: lab.ZoneB, Name: f.installed.SubnetName(lab.ZoneB)})
	f.production.edit(zones(lab.ZoneA, lab.ZoneB), replicas(4))
	f.hasOnly(lab.InstanceType, f.production)

	f.commit(instanceType(lab.InstanceType))
	f.endsOn(lab.InstanceType, f.canary, f.production)
	f.policyReports("Progressing=False Steady")
	assert.Subset(t, f.inventory(), before)
}

func TestRevertingOnlyTheCanaryHoldsTheRestUntilResume(t *testing.T) {
	f := stagedFleet(t, "Automatic")
	f.failAtTheCanary()
	f.production.reports(awaitingTurn, "failing")

	f.canary.edit(instanceType(lab.InstanceType))
	f.canary.reports("ObservedRevision=True Proven")
	f.policyReports("Halted=True RolloutAbandoned")
	f.restart()
	f.waits(f.production, "Progressing=False RolloutAbandoned", "rollout resume")

	f.lab.Spoke.Cloud.Reset()
	f.runRollout("resume")
	f.endsOn(newType, f.production)
}

func TestStagesHoldThroughAKillAndARestoreWithoutStatus(t *testing.T) {
	f := stagedFleet(t, "Automatic")
	f.stopMidTurn()
	f.restart()
	f.waits(f.production, awaitingTurn, "after canary")

	f.controller().Kill()
	noStatus := client.RawPatch(types.MergePatchType, []byte(`{"status":null}`))
	for _, object := range []client.Object{f.canary.stub(), f.production.stub(), policyStub()} {
		require.NoError(t, f.hub.Status().Patch(f.ctx, object, noStatus))
	}
	f.patchPolicy(`{"metadata":{"annotations":null}}`) // The backup is from before the turn began.
	f.start()
	f.canary.reports("RolloutTurn=True Rolling")
	f.waits(f.production, awaitingTurn, "after canary")

	f.lab.Spoke.Cloud.Reset()
	f.endsOn(newType, f.canary, f.production)
}

func TestTwoShardsFollowOnePolicy(t *testing.T) {
	w := newWorld(t)
	w.start("--shard-selector=env!=dev")
	w.start("--shard-selector=env=dev")
	f := w.addFleet()
	f.stage("Automatic")

	f.controller().Kill()
	f.commit(instanceType(newType))
	f.waits(f.production, awaitingTurn)
	f.policyReports("Progressing=False AwaitingTurn", "waits to hear from", f.canary.stub().Name)

	f.start("--shard-selector=env=dev")
	f.endsOn(newType, f.canary, f.production)
	f.policyReports("Progressing=False Steady")
}

func TestAPolicyThatIsInvalidOrForbiddenHoldsChangesAndNotScaling(t *testing.T) {
	w := newWorld(t)
	proxy := w.proxyHub()
	w.start()
	f := w.addFleet()
	f.stage("Automatic")
	labelCanary := func(env string) {
		f.editCluster(f.installed.Cluster, func(c *hivev1.ClusterDeployment) { c.Labels["env"] = env })
	}

	labelCanary("deb")
	f.policyReports("Valid=False InvalidPolicy", "stage canary selects no")
	f.commit(instanceType(newType))
	f.waits(f.production, awaitingTurn, "stage canary selects no")

	f.controller().Kill()
	labelCanary("dev")
	allow := proxy.answer(func(out http.ResponseWriter, request *http.Request) bool {
		forbidden := strings.Contains(request.URL.Path, "rolloutpolicies")
		if forbidden {
			out.WriteHeader(http.StatusForbidden)
		}
		return forbidden
	})
	f.start()
	f.waits(f.canary, awaitingTurn, "permission to list and watch rolloutpolicies")

	allow()
	f.endsOn(newType, f.canary, f.production)
}

func TestAPolicyWhoseCRDComesLateIsFollowedEvenIfItCannotBeDecoded(t *testing.T) {
	w := newWorld(t)
	installCRD := func() { require.NoError(t, w.lab.Hub.InstallCRDs(lab.PolicyCRDs)) }
	t.Cleanup(installCRD)
	fleet{world: w}.onHub("delete", policyCRD)
	w.start()
	f := w.addFleet()
	installCRD()
	f.stage("Automatic")

	f.onHub("patch", policyCRD, "--type=json", `--patch=[{"op": "replace",
		"path": "/spec/versions/0/schema/openAPIV3Schema/properties/spec",
		"value": {"type": "object", "x-kubernetes-preserve-unknown-fields": true}}]`)
	lab.Eventually(t, func(t *assert.CollectT) {
		_, err := f.lab.Hub.Kubectl(f.ctx, "patch", "rolloutpolicy/default", "--type=merge",
			`--patch={"spec":{"paused":"yes"}}`)
		assert.NoError(t, err)
	})
	lab.Eventually(t, func(t *assert.CollectT) {
		messages, err := f.lab.Hub.Kubectl(f.ctx, "get", "rolloutpolicy/default",
			`--output=jsonpath={.status.conditions[?(@.type=="Valid")].message}`)
		require.NoError(t, err)
		assert.Contains(t, messages, "spec.paused")
	})
	f.canary.edit(instanceType(newType))
	f.waits(f.canary, awaitingTurn, "cannot be decoded", "spec.paused")

	f.patchPolicy(`{"spec":{"paused":null}}`)
	f.endsOn(newType, f.canary)
}

func TestADeletedPolicyStaysUntilNoChangeWaits(t *testing.T) {
	f := stagedFleet(t, "Automatic")
	f.stopMidTurn()
	require.NoError(t, f.hub.Delete(f.ctx, policyStub()))
	f.waits(f.production, awaitingTurn)
	f.policyReports("Progressing=True RollingOut")

	f.lab.Spoke.Cloud.Reset()
	f.endsOn(newType, f.canary, f.production)
	lab.Eventually(t, func(t *assert.CollectT) {
		var policies tolerant.List[policyv1.RolloutPolicy]
		require.NoError(t, f.hub.List(f.ctx, &policies))
		assert.Empty(t, policies.Items)
		assert.NotContains(t, f.set(t, f.installed.SetName("apps", lab.ZoneA)).Annotations, revision)
	})
}

func TestAPauseWithoutStagesHoldsAChangeAndIsTimed(t *testing.T) {
	w := newWorld(t)
	w.start()
	f := w.addFleet()
	f.runRollout("pause")
	f.canary.reports("ObservedRevision=True Applied")
	f.canary.edit(instanceType(newType), annotation(maxSurge, "1"))
	f.waits(f.canary, "Progressing=False RolloutPaused", "rollout resume")
	since, err := f.controller().Metric(f.ctx, "poolkeeper_stage_oldest_change_timestamp_seconds")
	require.NoError(t, err)
	assert.GreaterOrEqual(t, int64(since), f.canary.get(t).CreationTimestamp.Unix())

	f.runRollout("resume")
	f.endsOn(newType, f.canary)
}
