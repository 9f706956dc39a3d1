package spoke_test

import (
	"bytes"
	"compress/gzip"
	"fmt"
	"io"
	"net/http"
	"strconv"
	"strings"
	"testing"
	"time"

	machinev1 "github.com/openshift/api/machine/v1beta1"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"poolkeeper.io/poolkeeper/pkg/model"
	"poolkeeper.io/poolkeeper/pkg/problem"
	"poolkeeper.io/poolkeeper/pkg/spoke"
	"poolkeeper.io/poolkeeper/pkg/util/fence"
	"poolkeeper.io/poolkeeper/test/lab/fakespoke"
)

const mebibyte = 1 << 20

func padded[T metav1.Object](object T, size int) T {
	object.SetAnnotations(map[string]string{"note": strings.Repeat("x", size)})
	return object
}

// endless replies with a start, and then with the same text until the client hangs up. It zips each only once, as
// members of one gzip stream: a server that is slow to zip would meet the client's timeout before its limit.
func endless(code int, zipped bool, start, repeated string) http.HandlerFunc {
	encode := func(text string) []byte {
		if !zipped {
			return []byte(text)
		}
		var member bytes.Buffer
		zipper, _ := gzip.NewWriterLevel(&member, gzip.BestSpeed)
		_, _ = io.WriteString(zipper, text)
		_ = zipper.Close()
		return member.Bytes()
	}
	first, chunk := encode(start), encode(strings.Repeat(repeated, 1+(256<<10)/len(repeated)))
	return func(w http.ResponseWriter, _ *http.Request) {
		if zipped {
			w.Header().Set("Content-Encoding", "gzip")
		}
		w.WriteHeader(code)
		for _, err := w.Write(first); err == nil; {
			_, err = w.Write(chunk)
		}
	}
}

func replying(body string) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(w, body) }
}

func cutting(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) }

// It is not parallel: with a small share of a core, a read would time out before it had met its limit.
func TestASpokePastALimitIsTooLarge(t *testing.T) {
	const object, reply = "an object of more than 4 MiB", "a reply of more than 64 MiB"
	item := `{"metadata":{"name":"a","resourceVersion":"1"}}` + strings.Repeat(" ", mebibyte) + ","
	sets := only(fakespoke.MachineSet)
	for name, c := range map[string]struct {
		put   fakespoke.Object
		fault fakespoke.Fault
		says  string
	}{
		"a set":           {put: padded(newSet("big", ""), 4*mebibyte+1024), says: object},
		"a Node":          {put: padded(newNode("big"), 4*mebibyte+1024), says: object},
		"the first reply": {fault: fakespoke.Fault{Reply: endless(http.StatusOK, false, "", " ")}, says: object},
		"a zipped reply":  {fault: fakespoke.Fault{Reply: endless(http.StatusOK, true, "", " ")}, says: object},
		"an error": {
			fault: fakespoke.Fault{Kinds: sets, Reply: endless(http.StatusBadGateway, true, "", " ")}, says: reply,
		},
		"a page of small sets": {fault: fakespoke.Fault{
			Kinds: sets, Reply: endless(http.StatusOK, true, "{\n\"items\":[", item),
		}, says: reply},
	} {
		t.Run(name, func(t *testing.T) {
			server := startSpoke(t)
			if server.SetFault(c.fault); c.put != nil {
				server.Put(c.put)
			}
			_, fault := spoke.Read(t.Context(), targetOf(server))
			require.NotNil(t, fault)
			assert.Equal(t, problem.ClusterTooLarge, fault.Reason)
			assert.Contains(t, fault.Message, c.says)
			assert.Equal(t, fault, newFleet(t).member("prod", "worker", targetOf(server)).awaitProblem())
		})
	}
}

func TestObjectsJustWithinTheLimitAreRead(t *testing.T) {
	t.Parallel()
	server := startSpoke(t)
	for _, name := range []string{"big", "bigger"} {
		server.Put(padded(newSet(name, ""), 4*mebibyte-1024))
		server.Put(padded(newNode(name), 4*mebibyte-1024))
	}
	read, problem := spoke.Read(t.Context(), targetOf(server))
	require.Nil(t, problem)
	_, view := connected(t, server)
	for _, s := range []model.Snapshot{read, view.Snapshot} {
		assert.Equal(t, []int{4, 4}, []int{len(s.Sets), len(s.Nodes)})
	}
}

func TestOnlyWhatIsKeptCountsAgainstTheMemoryLimit(t *testing.T) {
	t.Parallel()
	server, f := startSpoke(t), newFleet(t)
	f.MaxMemory = mebibyte
	m := f.member("prod", "worker", targetOf(server))
	m.awaitWhole()
	for i := range 20 {
		server.Put(padded(newSet("passing", ""), 200<<10+i))
		server.Put(padded(newSet("passing", ""), 300<<10))
		require.NoError(t, server.Delete(fakespoke.MachineSet, "passing"))
	}
	m.awaitVersion(server.Put(padded(newMachine("annotations-are-dropped", ""), 2*mebibyte)))
	require.Equal(t, 1, attempts(server))

	for i := range 4 {
		server.Put(padded(newSet(strconv.Itoa(i), ""), 300<<10))
	}
	fault := m.awaitProblem()
	assert.Equal(t, problem.ClusterTooLarge, fault.Reason)
	assert.Contains(t, fault.Error(), "more than 1Mi of memory. Remove")
	require.Eventually(t, func() bool { return attempts(server) > 2 }, patience, tick)
	assert.Equal(t, fault, m.observe().Problem, "a new list does not fit either")

	require.NoError(t, server.Delete(fakespoke.MachineSet, "0"))
	m.awaitWhole()
}

func TestAutoscalersGiveWayWhenMemoryRunsOut(t *testing.T) {
	t.Parallel()
	server, f := startSpoke(t), newFleet(t)
	f.MaxMemory = mebibyte
	large := newAutoscaler("large", "other")
	large.Labels = map[string]string{"note": strings.Repeat("x", 600<<10)}
	server.Put(large)
	m := f.member("prod", "worker", targetOf(server))
	m.awaitSnapshot("the autoscaler", func(s model.Snapshot) bool { return len(s.Autoscalers) == 1 })

	server.Put(padded(newSet("large", ""), 600<<10))
	s := m.awaitSnapshot("the limit", func(s model.Snapshot) bool { return len(s.Unreadable) > 0 }).Snapshot
	assert.Equal(t, map[model.Kind]string{model.KindAutoscaler: "its objects take more than 1Mi of memory"},
		s.Unreadable)
	assert.Empty(t, s.Autoscalers)
	assert.Equal(t, 1, attempts(server))
}

func TestAWritesReplyIsLimitedToo(t *testing.T) {
	t.Parallel()
	server := startSpoke(t)
	m, view := connected(t, server)
	change := scaling(view.Snapshot.Sets[worker], 2)
	for _, size := range []int{mebibyte, 5 * mebibyte} {
		server.SetFault(
			fakespoke.Fault{WritesOnly: true, Code: http.StatusBadRequest, Message: strings.Repeat("x", size)})
		assert.Less(t,
			len(requireProblem(t, write(t, view, change), problem.MachineSetSyncFailed).Message), 500)
	}

	server.SetFault(fakespoke.Fault{WritesOnly: true, Reply: endless(http.StatusOK, true, "", " ")})
	require.ErrorIs(t, write(t, view, change), spoke.ErrDisconnected)
	assert.Equal(t, problem.ClusterTooLarge, m.awaitProblem().Reason)
}

func TestAMachinesTextIsClipped(t *testing.T) {
	t.Parallel()
	server, long := startSpoke(t), strings.Repeat("x\x1b", 10<<10)
	since := metav1.NewTime(time.Unix(1e9, 0))
	edit(t, server, worker, func(m *machinev1.Machine) {
		m.DeletionTimestamp, m.Spec.LifecycleHooks.PreDrain = &since,
			[]machinev1.LifecycleHook{{Name: "backup"}, {Name: long}}
		m.Status = machinev1.MachineStatus{
			Phase: &long, ErrorMessage: &long, ErrorReason: new(machinev1.MachineStatusError(long)),
			NodeRef:          &corev1.ObjectReference{Name: long},
			AuthoritativeAPI: machinev1.MachineAuthorityClusterAPI,
			Conditions: []machinev1.Condition{
				{Type: machinev1.MachineDrained, Status: corev1.ConditionFalse, Message: "budget" + long},
			},
		}
	})
	s, problem := spoke.Read(t.Context(), targetOf(server))
	require.Nil(t, problem)
	machine := machines(s)[worker]
	text := fmt.Sprint(*machine, *machine.Drain)
	assert.Less(t, len(text), 2000)
	assert.NotContains(t, text, "\x1b")
	assert.True(t, machine.ClusterAPI)
	assert.Equal(t, "backup", machine.Drain.Hooks[0])
	assert.Contains(t, machine.Drain.Message, "budget")
	assert.True(t, since.Time.Equal(machine.Drain.Since))
	assert.Nil(t, machines(s)[infra].Drain)
}

func TestAKubeconfigsAliasesAreLimited(t *testing.T) {
	t.Parallel()
	target := spoke.Target{
		Kubeconfig: "a: &a " + strings.Repeat("x", 200_000) + "\nb: [" + strings.Repeat("*a,", 8) + "]\n",
	}
	_, fault := spoke.Read(t.Context(), target)
	assert.Equal(t, problem.InvalidKubeconfig, fault.Reason)
	assert.Contains(t, fault.Message, "aliases add more than 1 MiB")
}

func TestAFencedWriteIsNotSentAndKeepsTheConnection(t *testing.T) {
	t.Parallel()
	server, f := startSpoke(t), newFleet(t)
	leading := false
	f.Fleet = spoke.NewFleet(fence.With(t.Context(), func() bool { return leading }), f.wake, nil)
	view := f.member("prod", "worker", targetOf(server)).awaitWhole()
	change := scaling(view.Snapshot.Sets[worker], 2)
	require.ErrorIs(t, write(t, view, change), fence.ErrNotLeader)
	assert.Empty(t, server.Requests(fakespoke.Request.IsWrite))

	leading = true
	assert.NoError(t, write(t, view, change))
}
