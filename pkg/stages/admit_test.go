package stages_test

import (
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"

	"poolkeeper.io/poolkeeper/pkg/annotations"
	hivev1 "poolkeeper.io/poolkeeper/pkg/apis/hive/v1"
	"poolkeeper.io/poolkeeper/pkg/model"
	"poolkeeper.io/poolkeeper/pkg/stages"
	"poolkeeper.io/poolkeeper/test/pooltest"
)

// admitted is a pool with one set that has recorded the type "old", under a permit that says to wait.
type admitted struct {
	*pooltest.World

	set    *model.MachineSet
	permit stages.Permit
	effect stages.Effect
}

func newAdmitted() *admitted {
	a := &admitted{World: pooltest.New(
		hivev1.MachinePoolPlatform{AWS: &hivev1.AWSPool{InstanceType: "old", Zones: []string{"a"}}},
		hivev1.ClusterPlatform{AWS: &hivev1.AWSCluster{}})}
	a.set = a.AddOwned(pooltest.Prefix+"a", 1, "{}")
	a.permit = stages.Permit{InForce: true, Soak: soak, MaxSurge: "2", Wait: model.Wait{Reason: model.AwaitingTurn}}
	a.pass(stages.Outcome{})
	a.effect.Alters = true
	return a
}

// pass stores what a pass would, and returns the scene that it planned.
func (a *admitted) pass(outcome stages.Outcome) model.Scene {
	scene := stages.Admit(a.Scene, a.permit, func() stages.Effect { return a.effect })
	a.set.Annotate(map[string]string{annotations.Revision: scene.Turn.Record})
	stages.StandingOf(a.Pool.Status).After(scene.Turn, outcome, a.Now).StoreIn(&a.Pool.Status)
	return scene
}

func (a *admitted) begin() {
	a.Pool.Spec.Platform.AWS.InstanceType = "new"
	a.permit.Granted = a.pass(stages.Outcome{}).Turn.Revision
	a.pass(stages.Outcome{})
	a.permit.Granted = ""
}

func (a *admitted) phase() stages.Phase { return stages.StandingOf(a.Pool.Status).Phase }

func TestAPoolThatWaitsIsPlannedWithoutItsChange(t *testing.T) {
	for name, edit := range map[string]func(a *admitted){
		"type": func(a *admitted) { a.Pool.Spec.Platform.AWS.InstanceType = "new" },
		"spot": func(a *admitted) {
			a.Pool.Spec.Platform.AWS.SpotMarketOptions = &hivev1.AWSSpotMarketOptions{}
		},
		"an empty tag":  func(a *admitted) { a.Pool.Spec.Platform.AWS.UserTags = map[string]string{"k": ""} },
		"cluster's tag": func(a *admitted) { a.Cluster.Spec.Platform.AWS.UserTags = map[string]string{"k": "v"} },
		"label":         func(a *admitted) { a.Pool.Spec.Labels = map[string]string{"infra": ""} },
		"taint":         func(a *admitted) { a.Pool.Spec.Taints = []corev1.Taint{{Key: "k", Effect: "NoSchedule"}} },
		"image":         func(a *admitted) { a.Pool.Annotations[annotations.Image] = "ami-1" },
		"override":      func(a *admitted) { a.Pool.Annotations[annotations.Override] = "true" },
		"replace-before": func(a *admitted) {
			a.Pool.Annotations[annotations.ReplaceBefore], a.effect = a.Now.Format(time.RFC3339), stages.Effect{}
		},
	} {
		t.Run(name, func(t *testing.T) {
			a := newAdmitted()
			a.Scale(9)
			a.Pool.Spec.Platform.AWS.Zones = []string{"a", "b"}
			want, cluster, record := a.Pool.DeepCopy(), a.Cluster.DeepCopy(), a.set.Annotations[annotations.Revision]
			edit(a)

			scene := a.pass(stages.Outcome{})

			assert.Equal(t, stages.Pending, a.phase())
			assert.Equal(t, want.Spec, scene.Pool.Spec)
			assert.Equal(t, want.Annotations, scene.Pool.Annotations)
			assert.Equal(t, cluster, scene.Cluster)
			assert.Equal(t, record, scene.Turn.Record, "nothing is written")
			assert.False(t, scene.Turn.KeepsTemplates || scene.Turn.CreatesNothing, "drift and zones do not wait")
		})
	}
}

func TestAnEditThatAltersNothingNeedsNoTurn(t *testing.T) {
	a := newAdmitted()
	a.Pool.Annotations[annotations.ReplaceBefore] = a.Now.Add(time.Hour).Format(time.RFC3339)
	a.Pool.Spec.Platform.AWS.InstanceType, a.effect = "new", stages.Effect{}
	assert.False(t, a.pass(stages.Outcome{}).Turn.Held)

	a.Now = a.Now.Add(time.Hour)
	assert.True(t, a.pass(stages.Outcome{}).Turn.Held, "a time that has come is a change")
}

func TestWithoutASoundRecordNothingOfAnEditIsWritten(t *testing.T) {
	for name, spoil := range map[string]func(string) string{
		"wiped":   func(string) string { return "" },
		"garbled": func(record string) string { return record[1:] },
		"forged":  func(record string) string { return strings.Replace(record, `"old"`, `"odd"`, 1) },
	} {
		a := newAdmitted()
		a.set.Annotations[annotations.Revision] = spoil(a.set.Annotations[annotations.Revision])
		a.Pool.Spec.Platform.AWS.InstanceType = "new"

		turn := a.pass(stages.Outcome{}).Turn

		assert.True(t, turn.Held && turn.KeepsTemplates && turn.CreatesNothing, name)
	}
}

func TestATurnEndsOnlyAfterAWholeSoak(t *testing.T) {
	a, done := newAdmitted(), stages.Outcome{Complete: true, AtRest: true}
	a.begin()
	assert.Equal(t, "2", a.pass(done).Pool.Annotations[annotations.MaxSurge], "it has the policy's surge")
	for _, step := range []struct {
		wait    time.Duration
		outcome stages.Outcome
		want    stages.Phase
	}{
		{soak - time.Second, done, stages.Soaking},
		{time.Hour, stages.Outcome{Complete: true, Failing: true}, stages.Halted},
		{0, stages.Outcome{Complete: true}, stages.Rolling},
		{0, done, stages.Soaking},
		{soak / 2, stages.Outcome{Complete: true}, stages.Soaking}, // Scaling costs it nothing.
		{soak / 2, done, stages.Soaking},
		{time.Second, done, stages.Proven},
	} {
		a.Now = a.Now.Add(step.wait)
		a.pass(step.outcome)
		require.Equal(t, step.want, a.phase())
	}
	assert.Empty(t, a.pass(done).Pool.Annotations[annotations.MaxSurge])
	a.Pool.Status = hivev1.MachinePoolStatus{}
	assert.False(t, a.pass(done).Turn.Begun)
}

func TestATurnOutlastsTheLossOfTheStatus(t *testing.T) {
	a := newAdmitted()
	a.begin()
	a.Pool.Status = hivev1.MachinePoolStatus{}
	a.pass(stages.Outcome{Failing: true})
	assert.Equal(t, stages.Halted, a.phase())
}

func TestAChangeThatOutlastsTheStatusDoesNotPassForANewOne(t *testing.T) {
	a := newAdmitted()
	a.Pool.Spec.Platform.AWS.InstanceType, a.Pool.Status = "new", hivev1.MachinePoolStatus{}
	for range 2 {
		a.pass(stages.Outcome{})
		assert.Equal(t, stages.Found, a.phase())
	}
}

func TestOnlyAFailingPoolTakesAnEditAtOnceAlsoWhilePaused(t *testing.T) {
	for _, failing := range []bool{true, false} {
		a := newAdmitted()
		a.begin()
		a.pass(stages.Outcome{Failing: failing})
		a.permit.Paused, a.Pool.Spec.Platform.AWS.InstanceType = true, "old"

		for range 2 {
			scene := a.pass(stages.Outcome{})
			assert.Equal(t, failing, scene.Pool.Spec.Platform.AWS.InstanceType == "old")
			assert.Equal(t, failing, !scene.Turn.KeepsTemplates)
		}
	}
}

func TestASubnetIsAChangeOnlyIfASetMoves(t *testing.T) {
	a := newAdmitted()
	a.begin()
	begun := a.pass(stages.Outcome{}).Turn.Revision

	a.Pool.Spec.Platform.AWS.Subnets, a.effect = []string{"subnet-1"}, stages.Effect{Unknown: true}
	a.pass(stages.Outcome{})
	a.effect = stages.Effect{}
	assert.Equal(t, begun, a.pass(stages.Outcome{}).Turn.Revision)
	assert.Equal(t, stages.Rolling, a.phase())

	a.Pool.Spec.Platform.AWS.Subnets, a.effect = []string{"subnet-2"}, stages.Effect{Alters: true}
	assert.NotEqual(t, begun, a.pass(stages.Outcome{}).Turn.Revision)
	assert.Equal(t, stages.Pending, a.phase())
}

func TestWithoutStagesNoTraceOfThemIsLeft(t *testing.T) {
	a := newAdmitted()
	a.begin()
	a.permit = stages.Permit{}
	a.pass(stages.Outcome{})
	assert.NotContains(t, a.set.Annotations, annotations.Revision)
	assert.Empty(t, a.Pool.Status.Conditions)
}
