package plan_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"poolkeeper.io/poolkeeper/pkg/model"
	"poolkeeper.io/poolkeeper/test/pooltest"
)

func TestNoSetDoublesOneOfClusterAPI(t *testing.T) {
	has := func(name, owner string) func(*model.Snapshot) {
		return func(s *model.Snapshot) { s.ClusterAPISets = []model.ClusterAPISet{{Name: name, Pool: owner}} }
	}
	forbidden := func(s *model.Snapshot) { s.Unreadable = map[model.Kind]string{model.KindClusterAPISet: "Forbidden"} }
	for name, tc := range map[string]struct {
		arrange func(*model.Snapshot)
		created []string
		synced  string
	}{
		"the usual name":        {has(prefix+"b", ""), nil, "False/ManagedElsewhere"},
		"in an unlisted zone":   {has(prefix+"f", ""), nil, "False/ManagedElsewhere"},
		"the pool's label":      {has("odd", "worker"), nil, "False/ManagedElsewhere"},
		"another pool's label":  {has(prefix+"f", "infra"), []string{"b"}, "True/SyncSucceeded"},
		"a longer pool's name":  {has(prefix+"gpu-b", ""), []string{"b"}, "True/SyncSucceeded"},
		"they cannot be listed": {forbidden, nil, "False/MachineSetSyncFailed"},
		"no answer yet":         {func(s *model.Snapshot) { s.AwaitsClusterAPISets = true }, nil, "True/SyncSucceeded"},
	} {
		t.Run(name, func(t *testing.T) {
			w := newRunning(t, 1)
			tc.arrange(&w.Spoke)
			complete := w.pass()
			assert.Empty(t, complete.Problems)
			assert.False(t, complete.Pending)

			w.spec.Zones = []string{"a", "b"}
			w.Scale(4)
			planned := w.pass()

			assert.Equal(t, tc.created, pooltest.Sets(planned, model.Create))
			assert.Equal(t, tc.synced, w.Condition(model.Synced))
			assert.Equal(t, w.Spoke.AwaitsClusterAPISets, planned.Pending)
			assert.EqualValues(t, 2, w.set("a").Replicas, "the set that exists still grows")
		})
	}
}
