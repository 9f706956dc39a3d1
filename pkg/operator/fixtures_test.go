package operator_test

import (
	"context"
	"os"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes"

	"poolkeeper.io/poolkeeper/pkg/operator"
	"poolkeeper.io/poolkeeper/test/lab"
)

// switchable is a precondition whose answer the test sets.
type switchable struct {
	polls atomic.Int32

	mu       sync.Mutex
	obstacle string
	err      error
}

func (s *switchable) set(obstacle string, err error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.obstacle, s.err = obstacle, err
}

func (s *switchable) preconditions() []operator.Precondition {
	return []operator.Precondition{{Name: "switch", Check: func(context.Context, kubernetes.Interface) (string, error) {
		s.mu.Lock()
		defer s.mu.Unlock()
		s.polls.Add(1)
		return s.obstacle, s.err
	}}}
}

// isPolled waits until the present answer has been given, and acted on, a few times.
func (s *switchable) isPolled(t *testing.T) {
	t.Helper()
	before := s.polls.Load()
	require.Eventually(t, func() bool { return s.polls.Load() > before+3 }, waitLimit, tick)
}

// powerless returns the kubeconfig of an account that may use discovery, list these resources, and do nothing else.
func powerless(t *testing.T, hub *lab.Server, mayList ...string) string {
	t.Helper()
	account := &corev1.ServiceAccount{ObjectMeta: metav1.ObjectMeta{Namespace: "default", GenerateName: "powerless-"}}
	require.NoError(t, hub.Client.Create(t.Context(), account))
	for _, resource := range mayList {
		name := account.Name + "-" + resource
		_, err := hub.Kubectl(t.Context(), "create", "clusterrole", name, "--verb=list", "--resource="+resource)
		require.NoError(t, err)
		_, err = hub.Kubectl(t.Context(), "create", "clusterrolebinding", name, "--clusterrole="+name,
			"--serviceaccount=default:"+account.Name)
		require.NoError(t, err)
	}
	kubeconfig, err := hub.ServiceAccountKubeconfig(t.Context(), account.Namespace, account.Name)
	require.NoError(t, err)
	return kubeconfig
}

// save writes a file all at once, as the kubelet does with a ConfigMap.
func save(t *testing.T, path, text string) string {
	t.Helper()
	require.NoError(t, os.WriteFile(path+".new", []byte(text), 0o600))
	require.NoError(t, os.Rename(path+".new", path))
	return path
}
