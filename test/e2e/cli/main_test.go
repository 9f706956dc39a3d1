// Package cli_test runs `poolkeeper plan` and `poolkeeper status` against the lab.
package cli_test

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"

	hivev1 "poolkeeper.io/poolkeeper/pkg/apis/hive/v1"
	"poolkeeper.io/poolkeeper/test/lab"
)

var shared *lab.Lab

func TestMain(m *testing.M) { os.Exit(lab.RunTests(m, lab.Options{}, &shared)) }

// world is the lab with one AWS cluster in it.
type world struct {
	*lab.Lab
	t       *testing.T
	cluster *lab.AWSCluster
}

func newWorld(t *testing.T, options lab.AWSOptions) world {
	l := shared.Use(t)
	cluster, err := l.InstallAWS(t.Context(), options)
	require.NoError(t, err)
	return world{Lab: l, t: t, cluster: cluster}
}

func (w world) create(pool *hivev1.MachinePool) *hivev1.MachinePool {
	require.NoError(w.t, w.Hub.Client.Create(w.t.Context(), pool))
	return pool
}

// exec runs a command, and requires its exit code.
func (w world) exec(code int, args ...string) lab.Result {
	w.t.Helper()
	return w.execAs("", code, args...)
}

func (w world) execAs(kubeconfig string, code int, args ...string) lab.Result {
	w.t.Helper()
	result, err := w.Exec(w.t.Context(), lab.Command{Args: args, Kubeconfig: kubeconfig})
	require.NoError(w.t, err)
	require.Equal(w.t, code, result.ExitCode, "%v:\n%s%s", args, result.Stdout, result.Stderr)
	return result
}

func (w world) launch(args ...string) *lab.Process {
	process, err := w.Launch(w.t.Context(), lab.Command{Args: args})
	require.NoError(w.t, err)
	return process
}

func (w world) kubectl(args ...string) {
	_, err := w.Hub.Kubectl(w.t.Context(), args...)
	require.NoError(w.t, err)
}

func (w world) await(check func(context.Context) error) {
	w.t.Helper()
	require.NoError(w.t, lab.Await(w.t.Context(), check))
}

func (w world) awaitReadyReason(pool *hivev1.MachinePool, reason string) {
	w.t.Helper()
	w.await(func(ctx context.Context) error {
		var stored hivev1.MachinePool
		if err := w.Hub.Client.Get(ctx, client.ObjectKeyFromObject(pool), &stored); err != nil {
			return err
		}
		if c := hivev1.FindCondition(stored.Status.Conditions, "Ready"); c.Reason != reason {
			return fmt.Errorf("the condition is %+v", c)
		}
		return nil
	})
}

func (w world) manifest(pool *hivev1.MachinePool) string {
	pool = pool.DeepCopy()
	pool.TypeMeta = metav1.TypeMeta{APIVersion: "hive.openshift.io/v1", Kind: "MachinePool"}
	text, err := yaml.Marshal(pool)
	require.NoError(w.t, err)
	return string(text)
}

func (w world) file(text string) string {
	path := filepath.Join(w.t.TempDir(), "pools.yaml")
	require.NoError(w.t, os.WriteFile(path, []byte(text), 0o600))
	return path
}

// addDeadCluster registers a cluster whose spoke has stopped, and a pool for it.
func (w world) addDeadCluster() {
	spoke, err := w.SecondSpoke(w.t.Context())
	require.NoError(w.t, err)
	dead, err := w.InstallAWS(w.t.Context(), lab.AWSOptions{Name: "a-dead", Spoke: spoke, NoWorkers: true})
	require.NoError(w.t, err)
	require.NoError(w.t, spoke.Stop())
	w.create(dead.Pool("worker", 1))
}

// account returns the kubeconfig of a new ServiceAccount with these rights in the cluster's namespace.
func (w world) account(name, verbs, resources string) string {
	namespace := w.cluster.Name
	require.NoError(w.t, w.Hub.Client.Create(w.t.Context(),
		&corev1.ServiceAccount{ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: name}}))
	w.kubectl("-n", namespace, "create", "role", name, "--verb="+verbs, "--resource="+resources)
	w.kubectl("-n", namespace, "create", "rolebinding", name, "--role="+name, "--serviceaccount="+namespace+":"+name)
	w.await(func(ctx context.Context) error {
		_, err := w.Hub.Kubectl(ctx, "-n", namespace, "auth", "can-i", "list", "machinepools",
			"--as=system:serviceaccount:"+namespace+":"+name)
		return err
	})
	kubeconfig, err := w.Hub.ServiceAccountKubeconfig(w.t.Context(), namespace, name)
	require.NoError(w.t, err)
	return kubeconfig
}

// decode requires that a command printed one document and nothing else.
func decode[T any](t *testing.T, result lab.Result) (document T) {
	t.Helper()
	assert.Empty(t, result.Stderr)
	require.NoError(t, json.Unmarshal([]byte(result.Stdout), &document), result.Stdout)
	return document
}
