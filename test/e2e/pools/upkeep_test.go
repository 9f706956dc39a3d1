package pools_test

import (
	"testing"
	"time"

	machinev1 "github.com/openshift/api/machine/v1beta1"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"poolkeeper.io/poolkeeper/test/lab"
)

// TestTheUpkeepTasks tries the upkeep annotations of docs/reference.md on one pool.
func TestTheUpkeepTasks(t *testing.T) {
	w, c := onAWS(t, inOneZone())
	p := w.add(c.Pool("worker", 1), zones(c.Zones...), annotation("poolkeeper.io/auto-repair", "true"))
	w.runsWorkers(1)
	p.reports(nodesReady)
	onSpoke := func(args ...string) {
		out, err := w.lab.Spoke.Kubectl(t.Context(), args...)
		require.NoError(t, err, out)
	}
	replaces := func(ask func(old machinev1.Machine)) {
		t.Helper()
		old := w.workers(t)[0]
		ask(old)
		lab.Eventually(t, func(t *assert.CollectT) {
			workers := w.workers(t)
			require.Len(t, workers, 1)
			assert.NotEqual(t, old.Name, workers[0].Name)
			assert.NotNil(t, workers[0].Status.NodeRef)
		})
		p.reports(nodesReady)
	}

	replaces(func(old machinev1.Machine) {
		onSpoke("annotate", "node", old.Status.NodeRef.Name, "poolkeeper.io/replace=true")
	})
	p.announces("Normal Updated", "(Requested)")
	replaces(func(old machinev1.Machine) {
		p.edit(annotation("poolkeeper.io/replace-before", old.CreationTimestamp.Add(time.Second).Format(time.RFC3339)))
	})
	// The spoke's own controller does the repair.
	replaces(func(old machinev1.Machine) { onSpoke("delete", "node", old.Status.NodeRef.Name) })
	replaces(func(machinev1.Machine) {
		p.edit(annotation("poolkeeper.io/registration-grace", "5s"), annotation("poolkeeper.io/max-age", "10s"))
	})
	p.announces("Normal Updated", "(Expired)")
}
