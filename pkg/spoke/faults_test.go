package spoke_test

import (
	"net/http"
	"net/http/httptest"
	"strconv"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"poolkeeper.io/poolkeeper/pkg/model"
	"poolkeeper.io/poolkeeper/pkg/problem"
	"poolkeeper.io/poolkeeper/pkg/spoke"
	"poolkeeper.io/poolkeeper/test/lab/fakespoke"
)

func only(kinds ...fakespoke.Kind) []fakespoke.Kind { return kinds }

func TestABadSpokeCostsOnlyItsOwnPools(t *testing.T) {
	t.Parallel()
	const reply = "what the server says"
	failing := func(fault fakespoke.Fault) *fakespoke.Server {
		server := startSpoke(t)
		fault.Message = reply
		server.SetFault(fault)
		return server
	}
	stopped := startSpoke(t)
	require.NoError(t, stopped.Stop())
	cases := []struct {
		server *fakespoke.Server
		reason problem.Reason
		says   string
	}{
		{stopped, problem.ClusterUnreachable, "connection refused"},
		{failing(fakespoke.Fault{Hang: true}), problem.ClusterUnreachable, "does not answer in time"},
		{failing(fakespoke.Fault{Code: http.StatusUnauthorized}), problem.ClusterUnreachable,
			"401 Unauthorized. Put valid admin credentials"},
		{failing(fakespoke.Fault{Code: http.StatusForbidden}), problem.ClusterUnreachable,
			"403 Forbidden. Put valid admin credentials"},
		{failing(fakespoke.Fault{Code: http.StatusServiceUnavailable}), problem.ClusterUnreachable,
			"503 Service Unavailable"},
		{failing(fakespoke.Fault{Code: http.StatusForbidden, Kinds: only(fakespoke.Node)}),
			problem.ClusterUnreachable, "Nodes"},
		{failing(fakespoke.Fault{Code: http.StatusNotFound, Kinds: only(fakespoke.MachineSet)}),
			problem.ClusterUnreachable, "MachineSets"},
		{startSpokeWith(t, fakespoke.Options{InfraID: "other-1"}), problem.WrongCluster, `"other-1", not ` + infraID},
		{startSpokeWith(t, fakespoke.Options{}), problem.WrongCluster, "no Infrastructure"},
	}
	f := newFleet(t)
	members := make([]*member, len(cases))
	for i, c := range cases {
		members[i] = f.member(c.server.Address, "worker", targetOf(c.server))
		members[i].observe()
	}

	server := startSpoke(t)
	healthy := f.member("healthy", "worker", targetOf(server))
	view := healthy.awaitWhole()
	require.NoError(t, write(t, view, scaling(view.Snapshot.Sets[worker], 3)))

	for i, c := range cases {
		once, found := spoke.Read(t.Context(), members[i].target)
		require.NotNil(t, found, c.says)
		assert.Zero(t, once)
		assert.Equal(t, c.reason, found.Reason)
		assert.Contains(t, found.Error(), c.says)
		assert.Contains(t, found.Message, c.server.Address)
		assert.NotContains(t, found.Error(), reply)
		assert.Equal(t, found, members[i].awaitProblem(), "Read and Fleet word it alike")
		assert.Nil(t, members[i].observe().Writer)
		if c.reason == problem.WrongCluster {
			assert.Empty(t, c.server.Requests(func(r fakespoke.Request) bool { return r.Kind != "" }))
		}
	}
	require.Eventually(t, func() bool { return attempts(cases[2].server) > 3 }, patience, tick, "the fleet tries again")
	for _, m := range members {
		m.awaitFirstWake()
		assert.Equal(t, 1, m.wakes(), "attempts that fail alike wake %s once", m.Pool)
	}

	edit(t, server, worker, scaleTo(5))
	healthy.awaitReplicas(5)
	assert.Equal(t, 1, attempts(server))
}

func TestSeveralKindsThatCannotBeListedAlwaysReadTheSame(t *testing.T) {
	t.Parallel()
	server := startSpoke(t)
	server.SetFault(fakespoke.Fault{Code: http.StatusNotFound, Kinds: only(fakespoke.MachineSet, fakespoke.Machine)})
	f, messages := newFleet(t), map[string]bool{}
	for range 20 {
		_, problem := spoke.Read(t.Context(), targetOf(server))
		require.NotNil(t, problem)
		m := f.member("prod", "worker", targetOf(server))
		messages[problem.Message], messages[m.awaitProblem().Message] = true, true
		f.Leave(m.Pool)
	}
	assert.Len(t, messages, 1)
}

func TestSpokesThatNeverFinishAListDoNotShutOthersOut(t *testing.T) {
	t.Parallel()
	const stalledSpokes = 70 // More than may list at once.
	f, stalled := newFleet(t), startSpoke(t)
	stalled.SetFault(fakespoke.Fault{Hang: true, Kinds: only(fakespoke.Node)})
	var last *member
	for i := range stalledSpokes {
		last = f.member(strconv.Itoa(i), "worker", targetOf(stalled))
		last.observe()
	}
	require.Eventually(t, func() bool {
		return len(stalled.Requests(func(r fakespoke.Request) bool {
			return r.Kind == fakespoke.Node
		})) >= stalledSpokes
	}, patience, tick)

	f.member("healthy", "worker", targetOf(startSpoke(t))).awaitWhole()
	assert.True(t, last.observe().Connecting, "the others have not had to give up first")
}

func TestMissingAutoscalerKindsCostOnlyAutoscaling(t *testing.T) {
	t.Parallel()
	for code, why := range map[int32]string{
		http.StatusNotFound: "it answers 404 Not Found", http.StatusForbidden: "it answers 403 Forbidden",
	} {
		server := startSpoke(t)
		server.Put(newAutoscaler(worker, worker))
		server.SetFault(
			fakespoke.Fault{Code: code, Kinds: only(fakespoke.MachineAutoscaler, fakespoke.ClusterAutoscaler)})
		m, _ := connected(t, server)
		m.Autoscales, m.ReadsRules = true, true
		watched := m.awaitSnapshot("both kinds",
			func(s model.Snapshot) bool { return len(s.Unreadable) == 2 && !s.AwaitsRules }).Snapshot
		read, problem := spoke.Read(t.Context(), m.target)
		require.Nil(t, problem)
		assert.Equal(t, watched, read)
		assert.Equal(t, map[model.Kind]string{model.KindAutoscaler: why, model.KindClusterAutoscaler: why},
			read.Unreadable)
		assert.False(t, read.LacksClusterAutoscaler, "what cannot be listed is not known to be absent")

		server.SetFault(fakespoke.Fault{})
		healed := m.awaitSnapshot("the CRDs", func(s model.Snapshot) bool { return len(s.Unreadable) == 0 }).Snapshot
		assert.Equal(t, []string{worker}, names(healed.Autoscalers))
		assert.True(t, healed.LacksClusterAutoscaler)
		assert.Equal(t, 2, attempts(server), "one by Read, and one by the fleet")
	}
}

func TestAnUnsyncedCacheIsNeverAnEmptyCluster(t *testing.T) {
	t.Parallel()
	for _, slow := range only(fakespoke.MachineSet, fakespoke.Machine, fakespoke.Node, fakespoke.MachineAutoscaler) {
		server := startSpoke(t)
		server.Put(newAutoscaler(worker, worker))
		server.SetFault(fakespoke.Fault{Hang: true, Kinds: only(slow)})
		m := newFleet(t).member("prod", "worker", targetOf(server))
		assert.Equal(t, spoke.View{Connecting: true}, m.observe())
		require.Eventually(t, func() bool {
			return len(server.Requests(func(r fakespoke.Request) bool { return r.Watch })) == 3
		}, patience, tick)
		assert.Never(t, func() bool { return !m.observe().Connecting }, 20*tick, tick, "without %ss", slow)

		server.SetFault(fakespoke.Fault{})
		assert.Len(t, m.awaitWhole().Snapshot.Autoscalers, 1)
	}
}

func TestASpokeThatComesBackIsReadAfresh(t *testing.T) {
	t.Parallel()
	server := startSpoke(t)
	m, before := connected(t, server)

	require.NoError(t, server.Stop())
	assert.Equal(t, problem.ClusterUnreachable, m.awaitProblem().Reason)
	assert.ErrorIs(t, write(t, before, scaling(before.Snapshot.Sets[worker], 2)), spoke.ErrDisconnected)
	edit(t, server, worker, scaleTo(7))
	require.NoError(t, server.Delete(fakespoke.Node, infra))
	require.NoError(t, server.Resume())

	after := m.awaitSnapshot("the return", func(model.Snapshot) bool { return true })
	assert.EqualValues(t, 7, after.Snapshot.Sets[worker].Replicas)
	assert.Equal(t, []string{worker}, names(after.Snapshot.Nodes))
	assert.NoError(t, write(t, after, scaling(after.Snapshot.Sets[worker], 2)))
}

func TestAWatchThatFallsTooFarBehindListsAgain(t *testing.T) {
	t.Parallel()
	server := startSpoke(t)
	m, _ := connected(t, server)
	server.Lag()
	require.NoError(t, server.Delete(fakespoke.MachineSet, infra))
	for replicas := range int32(200) {
		edit(t, server, worker, scaleTo(replicas+1))
	}
	server.CatchUp() // The new list may have come amid the edits. The deletion has left the history by now.
	assert.Equal(t, []string{worker}, names(m.awaitReplicas(200).Snapshot.Sets))
	assert.Equal(t, 1, attempts(server))
}

func TestASpokeThatIsTooBusyToListIsNotServedFromMemory(t *testing.T) {
	t.Parallel()
	server := startSpoke(t)
	m, _ := connected(t, server)

	server.SetFault(fakespoke.Fault{Code: http.StatusTooManyRequests, Kinds: only(fakespoke.MachineSet)})
	m.await("the end of the session", func(v spoke.View) bool { return v.Writer == nil })

	server.SetFault(fakespoke.Fault{})
	m.awaitWhole()
}

func TestARedirectIsNotFollowed(t *testing.T) {
	t.Parallel()
	var requests atomic.Int32
	server := httptest.NewTLSServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		requests.Add(1)
		http.Redirect(w, r, "/elsewhere", http.StatusTemporaryRedirect)
	}))
	defer server.Close()

	_, problem := spoke.Read(t.Context(), spoke.Target{InfraID: infraID, Kubeconfig: `{"current-context": "c",
		"contexts": [{"name": "c", "context": {"cluster": "c"}}],
		"clusters": [{"name": "c", "cluster": {"server": "` + server.URL + `", "insecure-skip-tls-verify": true}}]}`})

	assert.ErrorContains(t, problem, "307 Temporary Redirect")
	assert.EqualValues(t, 1, requests.Load())
}

func TestTheProbeFindsRevokedCredentialsThatWatchesOutlive(t *testing.T) {
	t.Parallel()
	server := startSpoke(t)
	m, _ := connected(t, server)
	server.RotateToken()
	edit(t, server, worker, scaleTo(2))
	m.awaitReplicas(2)

	assert.Contains(t, m.awaitProblem().Message, "401 Unauthorized")
	m.target = targetOf(server)
	m.awaitWhole()
}

func TestAWriteToASpokeThatHangsIsCutShortByTheProbe(t *testing.T) {
	t.Parallel()
	server := startSpoke(t)
	m, view := connected(t, server)
	server.SetFault(fakespoke.Fault{Hang: true})
	require.ErrorIs(t, write(t, view, scaling(view.Snapshot.Sets[worker], 2)), spoke.ErrDisconnected)
	assert.Nil(t, m.observe().Writer, "the old snapshot is no longer given out")

	server.SetFault(fakespoke.Fault{})
	m.awaitWhole()
}
