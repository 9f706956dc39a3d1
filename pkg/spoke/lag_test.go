package spoke_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"poolkeeper.io/poolkeeper/pkg/model"
	"poolkeeper.io/poolkeeper/test/lab/fakespoke"
)

// lagging is a spoke whose watch of sets moves only from mark to mark.
type lagging struct {
	*member

	t      *testing.T
	server *fakespoke.Server
}

func startLagging(t *testing.T) lagging {
	server := startSpoke(t)
	m, _ := connected(t, server)
	server.Lag()
	return lagging{m, t, server}
}

// mark changes an unrelated set, whose arrival shows that all before it have been taken in.
func (l lagging) mark() string { return l.server.Put(newSet("mark", "")) }

func (l lagging) setsAt(mark string) map[string]*model.MachineSet {
	l.server.CatchUpTo(mark)
	return l.awaitVersion(mark).Sets
}

func (l lagging) sets() map[string]*model.MachineSet { return l.observe().Snapshot.Sets }

func (l lagging) write(change model.Change) {
	require.NoError(l.t, write(l.t, l.observe(), change))
}

func TestALaggingWatchDoesNotUndoOurPatch(t *testing.T) {
	t.Parallel()
	l := startLagging(t)
	l.write(scaling(l.sets()[worker], 2))
	first := l.mark()
	l.write(scaling(l.sets()[worker], 3))
	second := l.mark()
	edit(t, l.server, worker, scaleTo(4))

	assert.EqualValues(t, 3, l.sets()[worker].Replicas)
	assert.EqualValues(t, 3, l.setsAt(first)[worker].Replicas)
	assert.EqualValues(t, 3, l.setsAt(second)[worker].Replicas)
	l.server.CatchUp()
	l.awaitReplicas(4)
}

func TestALaggingWatchDoesNotUndoOurCreate(t *testing.T) {
	t.Parallel()
	l := startLagging(t)
	l.server.Put(newSet("new", "earlier"))
	earlierAdded := l.mark()
	require.NoError(t, l.server.Delete(fakespoke.MachineSet, "new"))
	earlierDeleted := l.mark()
	l.write(creating("new"))
	created := l.mark()
	require.NoError(t, l.server.Delete(fakespoke.MachineSet, "new"))

	ours := l.sets()["new"]
	require.NotNil(t, ours)
	assert.NotEmpty(t, ours.UID)
	for _, mark := range []string{earlierAdded, earlierDeleted, created} {
		assert.Equal(t, ours, l.setsAt(mark)["new"])
	}
	assert.NotContains(t, l.setsAt(l.mark()), "new")
}

func TestALaggingWatchDoesNotUndoOurDelete(t *testing.T) {
	t.Parallel()
	l := startLagging(t)
	l.write(scaling(l.sets()[worker], 0))
	patched := l.mark()
	l.write(model.Change{Verb: model.Delete, Before: l.sets()[worker]})
	deleted := l.mark()
	l.server.Put(newSet(worker, "worker"))

	assert.True(t, l.sets()[worker].Deleting)
	assert.True(t, l.setsAt(patched)[worker].Deleting)
	assert.NotContains(t, l.setsAt(deleted), worker)
	assert.False(t, l.setsAt(l.mark())[worker].Deleting, "a new set of the same name")
}
