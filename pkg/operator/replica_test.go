package operator_test

import (
	"bytes"
	"context"
	"os"
	"regexp"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/go-logr/logr"
	"github.com/prometheus/client_golang/prometheus"
	"github.com/spf13/cobra"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/client"
	ctrllog "sigs.k8s.io/controller-runtime/pkg/log"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"poolkeeper.io/poolkeeper/pkg/operator"
	"poolkeeper.io/poolkeeper/test/lab"
)

const (
	waitLimit = time.Minute
	tick      = 20 * time.Millisecond
)

var shared *lab.Lab

func TestMain(m *testing.M) {
	ctrllog.SetLogger(logr.Discard())
	os.Exit(lab.RunTests(m, lab.Options{NoSpoke: true, NoCRDs: true}, &shared))
}

// replica is a command with one small controller, run in the test's process.
type replica struct {
	t *testing.T
	// starts counts the managers, and working is true from a manager's first reconcile to its end.
	starts  atomic.Int32
	working atomic.Bool

	cancel context.CancelFunc
	exited chan struct{}
	err    error

	mu   sync.Mutex
	logs bytes.Buffer
}

// start runs o against the hub. Arguments override the test's own.
func start(t *testing.T, o operator.Operator, args ...string) *replica {
	t.Helper()
	ctx, cancel := context.WithCancel(t.Context())
	r := &replica{t: t, cancel: cancel, exited: make(chan struct{})}
	o.Name = "sample"
	if o.Configure == nil {
		o.Configure = func() (operator.Options, error) { return operator.Options{}, nil }
	}
	if o.Setup == nil {
		o.Setup = r.setup
	}
	cmd := &cobra.Command{Use: "sample", SilenceErrors: true, SilenceUsage: true}
	o.Attach(cmd)
	cmd.SetErr(r)
	cmd.SetArgs(append([]string{
		"--kubeconfig", shared.Hub.OperatorKubeconfig, "--config-poll-interval=50ms",
		"--health-probe-bind-address=127.0.0.1:0", "--metrics-bind-address=127.0.0.1:0",
	}, args...))
	go func() {
		defer close(r.exited)
		r.err = cmd.ExecuteContext(ctx)
	}()
	t.Cleanup(func() {
		<-r.exited
		if t.Failed() {
			t.Log(r.log())
		}
	})
	return r
}

func (r *replica) setup(ctx context.Context, mgr manager.Manager, metrics prometheus.Registerer) error {
	r.starts.Add(1)
	metrics.MustRegister(prometheus.NewCounter(prometheus.CounterOpts{Name: "sample_total"}))
	// An index makes the manager wait for the cache before it starts anything else.
	if err := mgr.GetFieldIndexer().IndexField(ctx, &corev1.Namespace{}, "none",
		func(client.Object) []string { return nil }); err != nil {
		return err
	}
	var first sync.Once
	return builder.ControllerManagedBy(mgr).For(&corev1.Namespace{}).Complete(
		reconcile.Func(func(ctx context.Context, _ reconcile.Request) (reconcile.Result, error) {
			first.Do(func() {
				r.working.Store(true)
				<-ctx.Done()
				r.working.Store(false)
			})
			return reconcile.Result{}, nil
		}))
}

func (r *replica) Write(p []byte) (int, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.logs.Write(p)
}

func (r *replica) log() string {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.logs.String()
}

// answers waits for a reply from the endpoint of the flag with that prefix, and returns its body.
func (r *replica) answers(endpoint, path string, status int, text string) (body string) {
	r.t.Helper()
	listening := regexp.MustCompile(endpoint + `-bind-address=(\S+)`)
	require.EventuallyWithT(r.t, func(c *assert.CollectT) {
		address := listening.FindStringSubmatch(r.log())
		require.NotNil(c, address)
		code, reply, err := lab.Get(r.t.Context(), "http://"+address[1]+path)
		require.NoError(c, err)
		require.Contains(c, reply, text)
		require.Equal(c, status, code)
		body = reply
	}, waitLimit, tick)
	return body
}

func (r *replica) waitsFor(text string) string {
	r.t.Helper()
	return r.answers("health-probe", "/readyz", 503, text)
}

func (r *replica) isReady() {
	r.t.Helper()
	r.answers("health-probe", "/readyz", 200, "ok")
}

func (r *replica) reports(sample string) string {
	r.t.Helper()
	// At the start of a line, where a HELP comment cannot match.
	return r.answers("metrics", "/metrics", 200, "\n"+sample)
}

func (r *replica) isWorking(want bool) {
	r.t.Helper()
	require.Eventually(r.t, func() bool { return r.working.Load() == want }, waitLimit, tick,
		"working should be %t", want)
}

func (r *replica) exit() error {
	r.t.Helper()
	select {
	case <-r.exited:
	case <-time.After(waitLimit):
		require.FailNow(r.t, "still running")
	}
	return r.err
}

func (r *replica) stopsCleanly() {
	r.t.Helper()
	r.cancel()
	require.NoError(r.t, r.exit())
	assert.NotContains(r.t, r.log(), "Giving up on a clean stop")
}
