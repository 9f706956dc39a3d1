package status_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	hivev1 "poolkeeper.io/poolkeeper/pkg/apis/hive/v1"
	"poolkeeper.io/poolkeeper/pkg/health"
	"poolkeeper.io/poolkeeper/pkg/model"
	"poolkeeper.io/poolkeeper/pkg/plan"
	"poolkeeper.io/poolkeeper/pkg/problem"
	"poolkeeper.io/poolkeeper/pkg/status"
)

func TestObservedGenerationFollowsOnlyWithTheRestOfTheStatus(t *testing.T) {
	p, at := &hivev1.MachinePool{}, time.Now()
	reach := func(planned plan.Plan) {
		p.Status = status.Reached(status.Findings{After: model.Scene{Pool: p}, Plan: planned, Health: health.Verdict{
			Ready:       hivev1.Condition{Type: model.Ready, Status: "True"},
			Progressing: hivev1.Condition{Type: model.Progressing, Status: "False"},
		}}, at)
	}
	miss := func() {
		p.Status, _ = status.Unreached(p, problem.New(problem.ClusterUnreachable, "It hangs."), time.Hour, at)
	}
	has := func(generation, ready string) {
		t.Helper()
		assert.Equal(t, generation, hivev1.FindCondition(p.Status.Conditions, model.ObservedGeneration).Message)
		assert.EqualValues(t, ready, hivev1.FindCondition(p.Status.Conditions, model.Ready).Status)
	}

	p.Generation = 1
	reach(plan.Plan{})
	p.Generation = 2
	reach(plan.Plan{Pending: true})
	reach(plan.Plan{AwaitsPreflight: true})
	has("1", "True")
	reach(plan.Plan{})
	miss()
	has("2", "True")
	p.Generation = 3
	miss()
	has("3", "Unknown")
}
