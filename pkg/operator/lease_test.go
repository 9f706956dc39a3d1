package operator_test

import (
	"crypto/rand"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	coordinationv1 "k8s.io/api/coordination/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"poolkeeper.io/poolkeeper/pkg/operator"
)

// newLease names a Lease that no earlier test has held.
func newLease() *coordinationv1.Lease {
	name := strings.ToLower(rand.Text())
	return &coordinationv1.Lease{ObjectMeta: metav1.ObjectMeta{Namespace: "default", Name: name}}
}

// candidate runs for a lease that outlasts the test, so that only a release can hand it on.
func candidate(t *testing.T, lease *coordinationv1.Lease, args ...string) *replica {
	t.Helper()
	configure := func() (operator.Options, error) { return operator.Options{LeaseName: lease.Name}, nil }
	config := save(t, filepath.Join(t.TempDir(), "config.yaml"),
		"leader-elect: true\nleader-elect-lease-duration: 1h\nleader-elect-retry-period: 100ms")
	return start(t, operator.Operator{Configure: configure}, append(args, "--config", config)...)
}

func TestStandbyIsReadyAndTakesOverAReleasedLease(t *testing.T) {
	shared.Use(t)
	lease := newLease()
	leader := candidate(t, lease)
	leader.isWorking(true)

	standby, passing := candidate(t, lease), candidate(t, lease)
	passing.isReady()
	passing.stopsCleanly()
	standby.isReady()
	standby.reports("poolkeeper_leader 0")
	candidate(t, &coordinationv1.Lease{ObjectMeta: metav1.ObjectMeta{Name: lease.Name + "-other-shard"}}).
		isWorking(true)
	assert.Zero(t, standby.starts.Load())

	leader.stopsCleanly()
	standby.isWorking(true)
}

func TestWorksOnlyWhileNoOtherProcessHoldsALeaseForTheSameWork(t *testing.T) {
	hub := shared.Use(t).Hub
	require.NoError(t, hub.EnsureNamespace(t.Context(), "elsewhere"))
	lease := newLease()
	withoutElection := func(args ...string) *replica {
		configure := func() (operator.Options, error) { return operator.Options{LeaseName: lease.Name}, nil }
		return start(t, operator.Operator{Configure: configure}, args...)
	}
	early := withoutElection()
	early.isWorking(true)

	leader := candidate(t, lease, "--leader-election-namespace=elsewhere")
	leader.isWorking(true)
	late, electsHere := withoutElection("--leader-election-namespace=elsewhere"), candidate(t, lease)
	for _, r := range []*replica{early, late, electsHere} {
		r.waitsFor("holds Lease elsewhere/" + lease.Name)
		assert.False(t, r.working.Load())
	}
	assert.Zero(t, late.starts.Load()+electsHere.starts.Load())
	electsHere.stopsCleanly()

	// Told where the Leases are, a process is not stopped by one that a tenant makes.
	withoutElection("--leader-election-namespace=default").isWorking(true)

	leader.stopsCleanly()
	early.isWorking(true)
	early.isReady()
	late.isWorking(true)
}

func TestLeaderStopsWorkWhenAnotherHasItsLease(t *testing.T) {
	hub := shared.Use(t).Hub
	lease := newLease()
	r := candidate(t, lease, "--leader-elect-renew-deadline=2s")
	r.isWorking(true)

	taken := client.RawPatch(types.MergePatchType, []byte(`{"spec":{"holderIdentity":"another"}}`))
	require.NoError(t, hub.Client.Patch(t.Context(), lease, taken))
	r.isWorking(false)
	r.reports("poolkeeper_leader 0")
	r.isReady()
	r.stopsCleanly()

	require.NoError(t, hub.Client.Get(t.Context(), client.ObjectKeyFromObject(lease), lease))
	assert.Equal(t, "another", *lease.Spec.HolderIdentity, "only its holder releases a lease")
}

func TestLeaderThatIsCutOffStopsWorkAndComesBack(t *testing.T) {
	hub := shared.Use(t).Hub
	r := candidate(t, newLease(), "--leader-elect-renew-deadline=2s")
	r.isWorking(true)

	require.NoError(t, hub.Hang())
	r.isWorking(false)
	r.waitsFor("the API server")

	require.NoError(t, hub.Resume(t.Context()))
	r.isWorking(true)
	r.stopsCleanly()
}
