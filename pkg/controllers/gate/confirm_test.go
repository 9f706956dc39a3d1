package gate

import (
	"context"
	"errors"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	readiness "poolkeeper.io/poolkeeper/pkg/apis/readiness/v1alpha1"
	"poolkeeper.io/poolkeeper/pkg/gate"
)

// noRules is a cluster without a rule, which counts its lists.
type noRules struct {
	client.Reader

	lists int
	err   error
}

func (r *noRules) List(context.Context, client.ObjectList, ...client.ListOption) error {
	r.lists++
	return r.err
}

func TestAConfirmationServesOnlyWhatWasWaitingForIt(t *testing.T) {
	otherRules := gate.Compile([]readiness.NodeReadinessRule{{ObjectMeta: metav1.ObjectMeta{Name: "new"}}})
	for name, c := range map[string]struct {
		version   string
		rules     gate.Rules
		later     time.Duration
		failure   error
		wantLists int
	}{
		"a Node from before it":        {version: "99", wantLists: 1},
		"the last Node before it":      {version: "100", wantLists: 1},
		"a Node that changed after it": {version: "101", wantLists: 2},
		"a version without an order":   {version: "x", wantLists: 2},
		"rules that changed after it":  {version: "99", rules: otherRules, wantLists: 2},
		"one that is old":              {version: "99", later: confirmationLife, wantLists: 2},
		"one that failed":              {version: "99", failure: errors.New("refused"), wantLists: 2},
	} {
		synctest.Test(t, func(t *testing.T) {
			live := &noRules{err: c.failure}
			current := &currentRules{cache: &noRules{}, live: live, nodesVersion: func() string { return "100" }}
			node := &corev1.Node{ObjectMeta: metav1.ObjectMeta{ResourceVersion: c.version}}
			require.ErrorIs(t, current.get(t.Context(), nil, node).err, c.failure, name)
			time.Sleep(c.later)
			current.get(t.Context(), c.rules, node)
			assert.Equal(t, c.wantLists, live.lists, name)
		})
	}
}
