package reconcile

import (
	"context"
	"testing"

	"github.com/stretchr/testify/assert"
	corev1 "k8s.io/api/core/v1"

	hivev1 "poolkeeper.io/poolkeeper/pkg/apis/hive/v1"
	"poolkeeper.io/poolkeeper/pkg/model"
	"poolkeeper.io/poolkeeper/pkg/plan"
	"poolkeeper.io/poolkeeper/pkg/problem"
	"poolkeeper.io/poolkeeper/pkg/spoke"
	"poolkeeper.io/poolkeeper/test/pooltest"
)

func TestAShrinkNeedsAViewThatShowsEveryEarlierOne(t *testing.T) {
	var locks shrinkLocks
	before := locks.ended("a")
	assert.True(t, locks.tryLock("a", before))
	during := locks.ended("a")
	assert.False(t, locks.tryLock("a", during), "another is under way")
	assert.True(t, locks.tryLock("b", locks.ended("b")), "another cluster")

	locks.unlock("a")
	assert.False(t, locks.tryLock("a", before))
	assert.False(t, locks.tryLock("a", during))
	assert.True(t, locks.tryLock("a", locks.ended("a")))
}

func TestATaintThatRepelsPodsWaitsForAnotherPoolsShrink(t *testing.T) {
	for effect, goesAhead := range map[corev1.TaintEffect]bool{
		corev1.TaintEffectNoSchedule: false, corev1.TaintEffectPreferNoSchedule: true,
	} {
		scene := pooltest.New(hivev1.MachinePoolPlatform{}, hivev1.ClusterPlatform{}).Scene
		r := &Runner{Planner: Planner{ProtectLastWorkers: true}}
		assert.True(t, r.shrinks.tryLock(scene.InfraID(), 0))
		tainted := &model.Machine{
			LabelsAndTaints: model.LabelsAndTaints{Taints: []corev1.Taint{{Key: "k", Effect: effect}}},
		}
		planned := plan.Plan{Changes: []model.Change{{Before: &model.Machine{}, After: tainted}}}
		done := r.apply(t.Context(), &Memory{}, observation{onHub: scene, scene: scene, writer: refusing{}},
			decision{Plan: planned})
		assert.Equal(t, goesAhead, len(done.Failures) == 1, effect)
	}
}

type refusing struct{ spoke.Writer }

func (refusing) Write(context.Context, model.Change) (model.Object, error) {
	return nil, problem.New(problem.MachineSetSyncFailed, "Refused.")
}
