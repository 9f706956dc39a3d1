package plan_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"poolkeeper.io/poolkeeper/pkg/annotations"
	"poolkeeper.io/poolkeeper/pkg/model"
	"poolkeeper.io/poolkeeper/pkg/plan"
	"poolkeeper.io/poolkeeper/pkg/problem"
	"poolkeeper.io/poolkeeper/test/pooltest"
)

func TestRemoval(t *testing.T) {
	all := func(verb string) []string {
		return []string{verb + " MachineSet a", verb + " MachineSet odd", verb + " MachineAutoscaler a"}
	}
	for name, tc := range map[string]struct {
		annotations labels
		want        []string
	}{
		"by default":          {nil, all("Delete")},
		"Delete":              {labels{annotations.DeletionPolicy: "Delete"}, all("Delete")},
		"Orphan":              {labels{annotations.DeletionPolicy: "Orphan"}, all("Release")},
		"another bad value":   {labels{annotations.MaxSurge: "many"}, nil},
		"a misspelled policy": {labels{annotations.DeletionPolicy: "orphan"}, nil},
		"an empty policy":     {labels{annotations.DeletionPolicy: ""}, nil},
		"a misspelled key":    {labels{"poolkeeper.io/deletionPolicy": "Orphan"}, nil},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t, 2)
			w.Pool.Annotations = tc.annotations
			w.PutInStatus(w.AddOwned("odd", 1, "not JSON"))
			w.AddOwned("going", 1, "").Deleting = true
			w.AddSet(prefix+"b", 1, w.set("a").ProviderSpec)
			w.AddSet("theirs", 1, "").Labels[model.LabelPool] = "infra"
			w.AddAutoscaler(prefix+"a", prefix+"a", "worker", 1, 2)
			w.AddAutoscaler("theirs", "theirs", "infra", 1, 2)

			planned := w.Apply(plan.Removal(w.Scene))

			assert.Equal(t, tc.want, pooltest.Changes(planned))
			assert.Equal(t, tc.want == nil, len(planned.Problems) > 0)
			assert.Empty(t, plan.Removal(w.Scene).Changes)
		})
	}
}

func TestRemovalSparesTheSetsThatThePoolDoesNotManage(t *testing.T) {
	for name, arrange := range map[string]func(*world){
		"it was reported":                 func(w *world) { w.pass() },
		"no pass has seen it":             func(*world) {},
		"the status is lost":              func(w *world) { w.pass(); w.Pool.Status.MachineSets = nil },
		"the original has gone meanwhile": func(w *world) { w.pass(); delete(w.Spoke.Sets, prefix+"a") },
	} {
		t.Run(name, func(t *testing.T) {
			w := newRunning(t, 2)
			w.AddOwned("clone", 1, w.set("a").ProviderSpec)
			arrange(w)

			w.Apply(plan.Removal(w.Scene))

			assert.Empty(t, w.Owned())
			if clone := w.Spoke.Sets["clone"]; assert.NotNil(t, clone) {
				assert.False(t, clone.Deleting)
				assert.Empty(t, clone.Labels)
				assert.Empty(t, clone.Annotations)
			}
			assert.True(t, w.set("a") == nil || w.set("a").Deleting)
		})
	}
}

func TestOrphanDoesNotWaitForALabelThatCannotBeRemoved(t *testing.T) {
	w := newRunning(t, 1, 1)
	w.set("a").ClusterAPI, w.Pool.Annotations[annotations.DeletionPolicy] = true, "Orphan"

	planned := plan.Removal(w.Scene)

	assert.Equal(t, []string{"Release MachineSet b"}, pooltest.Changes(planned))
	assert.Empty(t, planned.Problems)
	assert.Equal(t, []problem.Reason{problem.ManagedElsewhere}, pooltest.Reasons(planned.Warnings))
}

func TestOrphanedSetLosesOnlyWhatThePoolPutOnIt(t *testing.T) {
	w := newWorld(t, 2)
	w.mark()
	w.pass()
	before := w.set("a")
	before.Labels[model.LabelSubnet], before.Labels["theirs"] = "subnet-1", "1"
	before.Annotations = labels{"poolkeeper.io/subnet-ref": "digest", "machine.openshift.io/vCPU": "4"}
	w.Pool.Annotations[annotations.DeletionPolicy] = "Orphan"

	w.Apply(plan.Removal(w.Scene))

	want := *before
	want.Labels, want.Annotations = labels{"theirs": "1"}, labels{"machine.openshift.io/vCPU": "4"}
	assert.Equal(t, &want, w.set("a"))
}
