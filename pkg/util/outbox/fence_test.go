package outbox_test

import (
	"context"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"poolkeeper.io/poolkeeper/pkg/util/fence"
	"poolkeeper.io/poolkeeper/pkg/util/outbox"
)

// overdue is a server behind a fence that opens at a time.
type overdue struct {
	server

	until time.Time
}

func (o overdue) Create(ctx context.Context, object client.Object, options ...client.CreateOption) error {
	if time.Now().Before(o.until) {
		return fence.ErrNotLeader
	}
	return o.server.Create(ctx, object, options...)
}

func TestEventsOutlastAnOverdueLease(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		b := newBench(t, 2)
		fenced := overdue{server: server{notes: b.arrived}, until: time.Now().Add(5 * time.Second)}
		var err error
		b.Outbox, err = outbox.New(outbox.Options{Client: fenced, Backlog: 2, Passes: &b.passes, Dropped: b.dropped})
		require.NoError(t, err)
		b.start(t)
		b.post("first", "second")
		assert.Equal(t, "first", <-b.arrived)
		assert.Equal(t, "second", <-b.arrived)
	})
}
