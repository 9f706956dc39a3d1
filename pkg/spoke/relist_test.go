package spoke_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"poolkeeper.io/poolkeeper/pkg/model"
	"poolkeeper.io/poolkeeper/pkg/spoke"
	"poolkeeper.io/poolkeeper/test/lab/fakespoke"
)

func TestAConflictThatTheWatchDoesNotExplainLeadsToANewList(t *testing.T) {
	t.Parallel()
	server := startSpoke(t)
	m, view := connected(t, server)
	server.SilenceWatches()
	edit(t, server, worker, scaleTo(4))
	require.NoError(t, server.Delete(fakespoke.Machine, worker))

	require.ErrorIs(t, write(t, view, scaling(view.Snapshot.Sets[worker], 2)), spoke.ErrStale)
	assert.NoError(t, write(t, view, scaling(m.awaitReplicas(4).Snapshot.Sets[worker], 2)))
	m.awaitSnapshot("the other kinds", func(s model.Snapshot) bool { return machines(s)[worker] == nil })
	assert.Equal(t, 1, attempts(server))
}

func TestAConflictThatTheWatchExplainsReadsNothing(t *testing.T) {
	t.Parallel()
	server := startSpoke(t)
	m, view := connected(t, server)
	reads := func() int {
		return len(server.Requests(func(r fakespoke.Request) bool { return r.Kind != "" && !r.IsWrite() }))
	}
	edit(t, server, worker, scaleTo(4))
	m.awaitReplicas(4)
	before := reads()
	require.ErrorIs(t, write(t, view, scaling(view.Snapshot.Sets[worker], 2)), spoke.ErrStale)
	assert.Never(t, func() bool { return reads() > before }, 3*time.Second, 10*tick)
}

func TestVersionsThatWentBackLeadToANewList(t *testing.T) {
	t.Parallel()
	for name, next := range map[string]func(model.Snapshot) model.Change{
		"a patch":  func(s model.Snapshot) model.Change { return scaling(s.Sets[worker], 9) },
		"a create": func(model.Snapshot) model.Change { return creating("new") },
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			server := startSpoke(t)
			m, view := connected(t, server)
			restore := server.Backup()
			for replicas := range int32(5) {
				m.awaitVersion(server.Put(newSet("lost", "worker")))
				require.NoError(t,
					write(t, view, scaling(m.observe().Snapshot.Sets[worker], replicas+2)))
			}
			restore()

			_ = write(t, view, next(m.observe().Snapshot)) // Either outcome shows it.
			after := m.awaitReplicas(1).Snapshot
			assert.NotContains(t, after.Sets, "lost")
			require.NoError(t, write(t, view, scaling(after.Sets[worker], 3)))
			assert.EqualValues(t, 3, m.observe().Snapshot.Sets[worker].Replicas)
		})
	}
}

func TestAWriteThatIsCutOffKeepsTheConnection(t *testing.T) {
	t.Parallel()
	server := startSpoke(t)
	m, view := connected(t, server)
	m.awaitFirstWake()
	server.SetFault(fakespoke.Fault{WritesOnly: true, Reply: cutting})
	change, wakes := scaling(view.Snapshot.Sets[worker], 2), m.wakes()
	require.ErrorIs(t, write(t, view, change), spoke.ErrDisconnected)
	require.Eventually(t, func() bool { return m.wakes() > wakes }, patience, tick)

	server.SetFault(fakespoke.Fault{})
	stored, err := view.Writer.Write(t.Context(), change)
	require.NoError(t, err)
	assert.Equal(t, m.observe().Snapshot.Sets[worker], stored)
}
