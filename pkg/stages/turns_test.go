package stages_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"poolkeeper.io/poolkeeper/pkg/annotations"
	hivev1 "poolkeeper.io/poolkeeper/pkg/apis/hive/v1"
	"poolkeeper.io/poolkeeper/pkg/model"
	"poolkeeper.io/poolkeeper/pkg/stages"
)

type pools = []hivev1.MachinePool

func at(second int64) time.Time { return time.Unix(1e9+second, 0) }

func with(name string, condition hivev1.Condition) hivev1.MachinePool {
	return hivev1.MachinePool{ObjectMeta: metav1.ObjectMeta{Name: name}, Status: hivev1.MachinePoolStatus{
		Conditions: []hivev1.Condition{condition},
	}}
}

func waiting(name, order string, since int64) hivev1.MachinePool {
	p := with(name,
		hivev1.Condition{Type: model.Progressing, Reason: "AwaitingTurn", LastProbeTime: metav1.NewTime(at(since))})
	if order != "" {
		p.Annotations = map[string]string{annotations.RolloutOrder: order}
	}
	return p
}

func holding(name string) hivev1.MachinePool {
	return with(name, hivev1.Condition{Type: model.RolloutTurn, Status: corev1.ConditionTrue})
}

func deleted(p hivev1.MachinePool) hivev1.MachinePool {
	p.DeletionTimestamp = new(metav1.NewTime(at(0)))
	return p
}

// offers returns who is offered a turn after the pools have been so for ten seconds.
func offers(t *testing.T, q *stages.Queue, all pools, from int64) (names []string) {
	t.Helper()
	assert.Empty(t, q.Update(all, at(from)))
	assert.Empty(t, q.Update(all, at(from+9)))
	for _, key := range q.Update(all, at(from+10)) {
		assert.True(t, q.Offered(key))
		names = append(names, key.Name)
	}
	return names
}

func TestWhoGetsOneOfTwoTurns(t *testing.T) {
	for name, tc := range map[string]struct {
		pools pools
		want  []string
	}{
		"the lowest order": {pools{
			waiting("a", "10", 0), waiting("b", "9", 0), waiting("c", "", 0), waiting("d", "-1", 5),
		}, []string{"d", "c"}},
		"then the longest wait": {
			pools{waiting("a", "", 3), waiting("b", "", 2), waiting("c", "0", 1)}, []string{"c", "b"},
		},
		"a holder counts":         {pools{holding("a"), waiting("c", "", 0), waiting("b", "", 0)}, []string{"b"}},
		"a limit that is too low": {pools{holding("a"), holding("b"), holding("c"), waiting("d", "", 0)}, nil},
		"deleted pools are out": {pools{
			deleted(holding("a")), holding("b"), deleted(waiting("c", "", 0)), waiting("d", "", 0),
		}, []string{"d"}},
		"only those that wait": {
			pools{with("a", hivev1.Condition{Type: model.Progressing, Reason: "RolloutPaused"})}, nil,
		},
	} {
		t.Run(name, func(t *testing.T) { assert.Equal(t, tc.want, offers(t, stages.NewQueue(2), tc.pools, 0)) })
	}
}

func TestAnOfferCountsUntilItsPoolLeavesTheQueue(t *testing.T) {
	q := stages.NewQueue(1)
	assert.Equal(t, []string{"a"}, offers(t, q, pools{waiting("a", "", 0)}, 0))
	assert.Empty(t, offers(t, q, pools{waiting("a", "", 0), waiting("b", "-1", 0)}, 20))
	assert.Equal(t, []string{"b"}, offers(t, q, pools{waiting("b", "-1", 0)}, 40))
	assert.False(t, q.Offered(types.NamespacedName{Name: "a"}))
}
