package operator

import (
	"context"
	"errors"
	"log/slog"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"k8s.io/client-go/tools/leaderelection/resourcelock"
)

// slowLock is a Lease whose writes take three seconds.
type slowLock struct {
	resourcelock.Interface

	holder string
	err    error
}

func (l *slowLock) Identity() string { return "me" }

func (l *slowLock) Get(context.Context) (*resourcelock.LeaderElectionRecord, []byte, error) {
	return &resourcelock.LeaderElectionRecord{HolderIdentity: l.holder}, nil, nil
}

func (l *slowLock) Update(context.Context, resourcelock.LeaderElectionRecord) error {
	time.Sleep(3 * time.Second)
	return l.err
}

func TestWritesLeaveOnlyWithinTheDeadlineOfASentRenewal(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		stored, lost := &slowLock{holder: "another"}, false
		lock := &trackedLock{Interface: stored, deadline: 10 * time.Second, log: slog.New(slog.DiscardHandler),
			onLost: func() { lost = true }}
		renew := func() error { return lock.Update(t.Context(), resourcelock.LeaderElectionRecord{}) }
		read := func() {
			_, _, err := lock.Get(t.Context())
			require.NoError(t, err)
		}

		read()
		assert.False(t, lock.mayWrite(), "a standby")
		require.NoError(t, renew())
		time.Sleep(6 * time.Second)
		assert.True(t, lock.mayWrite(), "9 s after it was sent")
		time.Sleep(time.Second)
		assert.False(t, lock.mayWrite(), "10 s after it was sent, though only 7 s after the answer")

		stored.err = errors.New("refused")
		require.Error(t, renew())
		assert.False(t, lock.mayWrite(), "a failed renewal")

		stored.holder, stored.err = "me", nil
		read()
		require.NoError(t, renew())
		assert.True(t, lock.mayWrite(), "renewed after all")
		assert.False(t, lost)

		stored.holder = ""
		read()
		require.NoError(t, renew())
		assert.False(t, lock.mayWrite(), "another replica led and released in between")
		assert.True(t, lost)
	})
}
