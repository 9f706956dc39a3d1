package plan_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"poolkeeper.io/poolkeeper/pkg/annotations"
	"poolkeeper.io/poolkeeper/pkg/model"
	"poolkeeper.io/poolkeeper/pkg/plan"
	"poolkeeper.io/poolkeeper/pkg/problem"
	"poolkeeper.io/poolkeeper/test/pooltest"
)

const checkName = prefix + "auto-repair"

func repairing(t *testing.T) *world {
	w := newWorld(t, 2, 2)
	w.Populate()
	w.Pool.Annotations[annotations.AutoRepair] = "true"
	w.pass()
	require.Contains(t, w.Spoke.HealthChecks, checkName)
	return w
}

func TestAHealthCheckSelectsThePoolsSetsAndOutlastsTheGrace(t *testing.T) {
	w := repairing(t)
	spec := w.Spoke.HealthChecks[checkName].Spec
	assert.Equal(t, []string{prefix + "a", prefix + "b"}, spec.Selector.MatchExpressions[0].Values)
	assert.Greater(t, spec.NodeStartupTimeout.Duration, w.Grace())
	assert.Equal(t, "40%", spec.MaxUnhealthy.String())

	w.Scale(2)
	w.Apply(w.plan())
	assert.Equal(t, "1", w.Spoke.HealthChecks[checkName].Spec.MaxUnhealthy.String())
}

func TestAHealthCheckPausesWhileAReplacementHasNoNode(t *testing.T) {
	w := repairing(t)
	w.spec.InstanceType = "large"
	w.Pool.Annotations[annotations.Override], w.Pool.Annotations[annotations.MaxSurge] = "true", "1"
	w.Apply(w.plan())
	require.Contains(t, w.Spoke.HealthChecks[checkName].Annotations, annotations.Paused)

	w.Join(w.Launch(w.set("a")))
	w.Apply(w.plan())
	assert.NotContains(t, w.Spoke.HealthChecks[checkName].Annotations, annotations.Paused)
}

func TestAHealthCheckGoesWithTheAnnotationOrThePoolButNotWithATypo(t *testing.T) {
	w := repairing(t)
	w.Pool.Annotations[annotations.AutoRepair] = "ture"
	w.pass()
	require.Contains(t, w.Spoke.HealthChecks, checkName)

	delete(w.Pool.Annotations, annotations.AutoRepair)
	w.Apply(w.plan())
	assert.Empty(t, w.Spoke.HealthChecks)
	assert.True(t, w.set("a").HasHealthCheck(), "the delete may have failed")
	w.pass()
	assert.False(t, w.set("a").HasHealthCheck())

	w = repairing(t)
	w.Pool.DeletionTimestamp, w.Pool.Annotations[annotations.DeletionPolicy] = new(metav1.Now()), "Orphan"
	assert.Empty(t, w.Spoke.After(plan.Removal(w.Scene).Changes).HealthChecks)
}

func TestSomeoneElsesHealthCheckIsLeftAlone(t *testing.T) {
	w := newWorld(t, 2)
	theirs := &model.HealthCheck{Meta: model.Meta{Name: checkName}}
	w.Spoke.HealthChecks = map[string]*model.HealthCheck{checkName: theirs}
	w.Pool.Annotations[annotations.AutoRepair] = "true"
	assert.Equal(t, []problem.Reason{problem.HealthCheckSyncFailed}, pooltest.Reasons(w.pass().Problems))
	delete(w.Pool.Annotations, annotations.AutoRepair)
	w.pass()
	assert.Same(t, theirs, w.Spoke.HealthChecks[checkName])
}
