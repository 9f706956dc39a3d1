// Package leader_test freezes the real `run` and `gate` past their renew deadline,
// and looks at what they write on waking.
package leader_test

import (
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	"sigs.k8s.io/controller-runtime/pkg/client"

	readiness "poolkeeper.io/poolkeeper/pkg/apis/readiness/v1alpha1"
	"poolkeeper.io/poolkeeper/test/lab"
)

const renewDeadline = 3 * time.Second

var shared *lab.Lab

func TestMain(m *testing.M) { os.Exit(lab.RunTests(m, lab.Options{}, &shared)) }

// leader is a process that reaches its cluster through a proxy, which can refuse the requests for Leases.
type leader struct {
	*lab.Process

	refusing atomic.Bool
	refused  atomic.Int32
}

func launchLeader(t *testing.T, command string, cluster *lab.Server) *leader {
	config, err := clientcmd.BuildConfigFromFlags("", cluster.OperatorKubeconfig)
	require.NoError(t, err)
	target, err := url.Parse(config.Host)
	require.NoError(t, err)
	proxy := httputil.NewSingleHostReverseProxy(target)
	proxy.ErrorLog = log.New(io.Discard, "", 0)
	proxy.Transport, err = rest.TransportFor(config)
	require.NoError(t, err)

	l := &leader{}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if l.refusing.Load() && strings.Contains(r.URL.Path, "/leases/") {
			l.refused.Add(1)
			w.WriteHeader(http.StatusServiceUnavailable)
			return
		}
		proxy.ServeHTTP(w, r)
	}))
	t.Cleanup(server.Close)

	kubeconfig := filepath.Join(t.TempDir(), "kubeconfig")
	require.NoError(t,
		os.WriteFile(kubeconfig, []byte(`{current-context: c, contexts: [{name: c, context: {cluster: c}}],
 clusters: [{name: c, cluster: {server: "`+server.URL+`"}}]}`), 0o600))
	l.Process, err = shared.Launch(t.Context(), lab.Command{Kubeconfig: kubeconfig, Args: []string{
		command, "--leader-elect", "--leader-elect-renew-deadline=" + renewDeadline.String(),
		"--leader-elect-retry-period=100ms", "--config-poll-interval=100ms",
	}})
	require.NoError(t, err)
	t.Cleanup(l.Kill)
	return l
}

// missDeadline calls meanwhile while the leader is frozen.
// It checks that waking brings no write, and then lets it renew.
func (l *leader) missDeadline(t *testing.T, meanwhile func()) {
	require.NoError(t, syscall.Kill(l.PID(), syscall.SIGSTOP))
	l.refusing.Store(true)
	meanwhile()
	time.Sleep(renewDeadline)
	servers := []*lab.Server{shared.Hub, shared.Spoke.Server}
	for _, server := range servers {
		require.NoError(t, server.ForgetRequests())
	}
	before := len(l.Log())
	require.NoError(t, syscall.Kill(l.PID(), syscall.SIGCONT))

	// A freeze in the middle of a renewal ends the leadership at once, and then no write is even tried.
	lab.Eventually(t, func(t *assert.CollectT) {
		assert.Regexp(t, "Holding back writes|the lease is lost", l.Log()[before:])
	})
	refused := l.refused.Load()
	lab.Eventually(t, func(t *assert.CollectT) { assert.Greater(t, l.refused.Load(), refused+10) })
	for _, server := range servers {
		writes, err := server.Writes()
		require.NoError(t, err)
		assert.Empty(t, writes)
	}
	l.refusing.Store(false)
}

func TestRunWritesNothingUntilItHasRenewed(t *testing.T) {
	l := shared.Use(t)
	cluster, err := l.InstallAWS(t.Context(), lab.AWSOptions{Zones: []string{lab.ZoneA}})
	require.NoError(t, err)
	run := launchLeader(t, "run", l.Hub)
	pool, added := cluster.Pool("worker", 1), cluster.Pool("added", 0)
	awaitSize := func(name string, want int32) {
		lab.Eventually(t, func(c *assert.CollectT) {
			stored := cluster.Pool(name, 0)
			require.NoError(c, l.Hub.Client.Get(t.Context(), client.ObjectKeyFromObject(stored), stored))
			require.Len(c, stored.Status.MachineSets, 1)
			assert.Equal(c, want, stored.Status.Replicas)
		})
	}
	require.NoError(t, l.Hub.Client.Create(t.Context(), pool))
	awaitSize("worker", 1)

	run.missDeadline(t, func() {
		require.NoError(t, l.Hub.Client.Patch(t.Context(), pool,
			client.RawPatch(types.MergePatchType, []byte(`{"spec":{"replicas":2}}`))))
		require.NoError(t, l.Hub.Client.Create(t.Context(), added))
	})
	awaitSize("worker", 2)
	awaitSize("added", 0)
}

func TestGateWritesNothingUntilItHasRenewed(t *testing.T) {
	spoke := shared.Use(t).Spoke
	selected := map[string]string{"pool": "a"}
	rule := &readiness.NodeReadinessRule{ObjectMeta: metav1.ObjectMeta{Name: "net"}, Spec: readiness.RuleSpec{
		NodeSelector:    metav1.LabelSelector{MatchLabels: selected},
		Taint:           readiness.Taint{Key: "readiness.k8s.io/net", Effect: corev1.TaintEffectNoSchedule},
		EnforcementMode: readiness.Continuous,
		Conditions:      []readiness.Requirement{{Type: "Net", RequiredStatus: corev1.ConditionTrue}},
	}}
	require.NoError(t, spoke.Client.Create(t.Context(), rule))
	gate := launchLeader(t, "gate", spoke.Server)
	lab.Eventually(t, func(c *assert.CollectT) {
		require.NoError(c, spoke.Client.Get(t.Context(), client.ObjectKeyFromObject(rule), rule))
		assert.Positive(c, rule.Status.ObservedGeneration)
	})

	node := &corev1.Node{ObjectMeta: metav1.ObjectMeta{Name: "joined", Labels: selected}}
	gate.missDeadline(t, func() { require.NoError(t, spoke.Client.Create(t.Context(), node)) })
	lab.Eventually(t, func(c *assert.CollectT) {
		require.NoError(c, spoke.Client.Get(t.Context(), client.ObjectKeyFromObject(node), node))
		assert.True(c, slices.Contains(node.Spec.Taints, corev1.Taint(rule.Spec.Taint)), "the Node has the taint")
		require.NoError(c, spoke.Client.Get(t.Context(), client.ObjectKeyFromObject(rule), rule))
		assert.Equal(c, []string{"joined"}, rule.Status.AppliedNodes)
	})
}
