package reconcile

import (
	"testing"

	"github.com/stretchr/testify/assert"
	corev1 "k8s.io/api/core/v1"

	"poolkeeper.io/poolkeeper/pkg/model"
	"poolkeeper.io/poolkeeper/pkg/plan"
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
		p := &pass{Runner: &Runner{ProtectLastWorkers: true}, memory: &Memory{}}
		assert.True(t, p.shrinks.tryLock("a", 0))
		tainted := &model.Machine{
			LabelsAndTaints: model.LabelsAndTaints{Taints: []corev1.Taint{{Key: "k", Effect: effect}}},
		}
		_, ok := p.lockShrink("a", plan.Plan{Changes: []model.Change{{Before: &model.Machine{}, After: tainted}}})
		assert.Equal(t, goesAhead, ok, effect)
	}
}
