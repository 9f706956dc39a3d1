package status_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"
	"unicode/utf8"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"poolkeeper.io/poolkeeper/pkg/annotations"
	hivev1 "poolkeeper.io/poolkeeper/pkg/apis/hive/v1"
	"poolkeeper.io/poolkeeper/pkg/model"
	"poolkeeper.io/poolkeeper/pkg/plan"
	"poolkeeper.io/poolkeeper/pkg/problem"
	"poolkeeper.io/poolkeeper/pkg/status"
	"poolkeeper.io/poolkeeper/test/pooltest"
)

// newWorld is an AWS pool with one set of two ready Machines.
func newWorld() *pooltest.World {
	w := pooltest.New(hivev1.MachinePoolPlatform{AWS: &hivev1.AWSPool{}}, hivev1.ClusterPlatform{})
	w.AddOwned("set", 2, "")
	w.Scale(2)
	w.Populate()
	w.Apply(planWith())
	return w
}

func problemWith(reason problem.Reason) *problem.Problem {
	return problem.New(reason, "About %s.", reason).Fix("Mend it.")
}

func planWith(reasons ...problem.Reason) plan.Plan {
	planned := plan.Plan{Sets: []plan.Set{{Name: "set", Role: plan.Paired, InStatus: true}}, Drift: &plan.Drift{}}
	for _, reason := range reasons {
		planned.Problems = append(planned.Problems, problemWith(reason))
	}
	return planned
}

func TestHealthyPoolHasEveryCondition(t *testing.T) {
	w, got := newWorld(), map[string]string{}
	for _, c := range w.Pool.Status.Conditions {
		got[c.Type] = w.Condition(c.Type)
	}
	assert.Equal(t, map[string]string{
		model.ObservedGeneration: "True/Reconciled",
		"NotEnoughReplicas":      "Unknown/Initialized", "NoMachinePoolNameLeasesAvailable": "Unknown/Initialized",
		"InvalidSubnets": "False/ValidSubnets", "UnsupportedConfiguration": "False/ConfigurationSupported",
		"MachineSetsGenerated": "True/MachineSetGenerationSucceeded", "Synced": "True/SyncSucceeded",
		"ClusterReachable": "True/Connected", "Progressing": "False/Steady", "UpToDate": "True/UpToDate",
		"Ready": "True/NodesReady",
	}, got)
}

func TestWeightiestProblemGivesTheReasonAndAllAreNamed(t *testing.T) {
	for _, tc := range []struct {
		condition, status string
		reasons           []problem.Reason
	}{
		{model.Synced, "False", []problem.Reason{
			problem.SubnetMismatch, problem.NameConflict, problem.DuplicateMachineSets, problem.ManagedElsewhere,
			problem.MachineSetSyncFailed, problem.AutoscalerSyncFailed, problem.ClusterAutoscalerSyncFailed,
		}},
		{model.InvalidSubnets, "True", []problem.Reason{
			problem.SubnetsNotFound, problem.MoreThanOneSubnetForZone, problem.NoSubnetForAvailabilityZone,
		}},
		{model.MachineSetsGenerated, "False", []problem.Reason{problem.CloudLookupFailed, problem.GenerationFailed}},
		{model.NotEnoughReplicas, "True", []problem.Reason{problem.MinReplicasTooSmall}},
		{model.UnsupportedConfiguration, "True", []problem.Reason{
			problem.InvalidPool, problem.SecurityGroupOptionConflict, problem.TooManyReplicas,
			problem.TooManyPlacements, problem.NameTooLong, problem.UnsupportedPlatform,
		}},
	} {
		for i, want := range tc.reasons {
			t.Run(string(want), func(t *testing.T) {
				w, present := newWorld(), slices.Clone(tc.reasons[i:])
				healthy := w.Condition(tc.condition)
				slices.Reverse(present)

				w.Apply(planWith(present...))

				assert.Equal(t, tc.status+"/"+string(want), w.Condition(tc.condition))
				if tc.condition != model.Synced {
					assert.Equal(t, "Unknown/"+string(want), w.Condition(model.Synced))
				}
				for _, reason := range present {
					assert.Contains(t, w.Message(tc.condition), problemWith(reason).Message)
				}
				assert.Equal(t, 1, strings.Count(w.Message(tc.condition), "Mend it."))

				w.Apply(planWith())
				assert.Equal(t, healthy, w.Condition(tc.condition))
			})
		}
	}
}

func TestFailedWriteIsReportedBesideABadZone(t *testing.T) {
	w := newWorld()
	w.Pool.Status = status.Reached(status.Findings{
		After: w.Scene, Plan: planWith(problem.SubnetsNotFound),
		Failures: []*problem.Problem{problemWith(problem.MachineSetSyncFailed)}, Health: w.Verdict,
	}, w.Now)
	assert.Equal(t, "False/MachineSetSyncFailed", w.Condition(model.Synced))
	assert.Equal(t, "About MachineSetSyncFailed. About SubnetsNotFound. Mend it.", w.Message(model.Synced))
}

func TestWhatWasNotExaminedKeepsItsVerdict(t *testing.T) {
	pending := planWith()
	pending.Pending = true
	for name, planned := range map[string]plan.Plan{
		"pending": pending, "failed": planWith(problem.CloudLookupFailed),
		"refused": {Refused: true, Problems: []*problem.Problem{problemWith(problem.InvalidPool)}},
	} {
		w := newWorld()
		w.Apply(planWith(problem.SubnetsNotFound))
		w.Apply(planned)
		assert.Equal(t, "True/SubnetsNotFound", w.Condition(model.InvalidSubnets), name)
		assert.Contains(t, w.Condition(model.Synced), "Unknown/", name)
	}
}

func TestMessagesAreBoundedAndKeepTheRemedy(t *testing.T) {
	w, planned := newWorld(), planWith()
	for i := range 200 {
		text := fmt.Sprint(i, strings.Repeat("é\x1b\n", 500))
		planned.Problems = append(planned.Problems, problem.New(problem.SubnetMismatch, "%s", text).Fix("Mend it."))
		planned.Drift.Differences = append(planned.Drift.Differences, text)
	}

	w.Apply(planned)

	for condition, remedy := range map[string]string{model.Synced: "Mend it.", model.UpToDate: annotations.Override} {
		message := w.Message(condition)
		assert.LessOrEqual(t, len(message), 2000)
		assert.True(t, utf8.ValidString(message) && !strings.ContainsAny(message, "\x1b\n"))
		assert.Contains(t, message, remedy)
	}
}

func TestTimesMoveOnlyWithAChange(t *testing.T) {
	w := newWorld()
	w.Apply(planWith(problem.SubnetMismatch))
	stored, turned := w.Pool.Status.DeepCopy(), w.Now

	w.Now = w.Now.Add(time.Hour)
	w.Apply(planWith(problem.SubnetMismatch))
	require.Equal(t, *stored, w.Pool.Status)

	previous := w.Pool.Status
	w.Apply(planWith(problem.NameConflict))
	synced := hivev1.FindCondition(w.Pool.Status.Conditions, model.Synced)
	assert.True(t, synced.LastTransitionTime.Time.Equal(turned) && synced.LastProbeTime.Time.Equal(w.Now), "%v", synced)
	assert.Equal(t, *stored, previous, "the cached pool is not edited")
}

func TestSetsInStatus(t *testing.T) {
	w, planned := newWorld(), planWith()
	w.Spoke.Sets["set"].ReadyReplicas = 1
	w.AddOwned("bounded", 3, "")
	w.AddOwned("stray", 9, "")
	w.AddSet("not-adopted", 9, "")
	planned.Sets = append(planned.Sets, plan.Set{Name: "bounded", InStatus: true, Bounds: &plan.Bounds{Min: 1, Max: 5}},
		plan.Set{Name: "stray"}, plan.Set{Name: "not-adopted", InStatus: true},
		plan.Set{Name: "not-created", InStatus: true})
	machines := w.Spoke.MachinesOf("set")
	machines[0].ErrorReason, machines[0].ErrorMessage = "InvalidConfiguration", "no such type"

	w.Apply(planned)

	assert.EqualValues(t, 5, w.Pool.Status.Replicas)
	assert.Equal(t, []hivev1.MachineSetStatus{
		{Name: "bounded", Replicas: 3, MinReplicas: 1, MaxReplicas: 5},
		{Name: "set", Replicas: 2, ReadyReplicas: 1, MinReplicas: 2, MaxReplicas: 2,
			ErrorReason: "InvalidConfiguration", ErrorMessage: "no such type"},
	}, w.Pool.Status.MachineSets)

	machines[1].ErrorMessage = "instance not found"
	w.Apply(planned)
	assert.Equal(t, "MultipleMachinesFailed", w.Pool.Status.MachineSets[1].ErrorReason)
	assert.Equal(t, "set-m0001 (no such type), set-m0002 (instance not found)",
		w.Pool.Status.MachineSets[1].ErrorMessage)
}

const unreachableGrace = 2 * time.Minute

func obstruct(w *pooltest.World, reason problem.Reason) (expires time.Time) {
	w.Pool.Status, expires = status.Unreached(w.Pool, problemWith(reason), unreachableGrace, w.Now)
	return expires
}

func TestLastVerdictStandsThroughTheUnreachableGrace(t *testing.T) {
	for _, reason := range []problem.Reason{
		problem.ClusterUnreachable, problem.InvalidKubeconfig, problem.WrongCluster,
	} {
		w := newWorld()
		w.Now = w.Now.Add(900 * time.Millisecond)
		lost, sets := w.Now, w.Pool.Status.MachineSets

		expires := obstruct(w, reason)
		require.WithinRange(t, expires, lost.Add(unreachableGrace), lost.Add(unreachableGrace+time.Second))
		assert.Equal(t, "False/"+string(reason), w.Condition(model.ClusterReachable))
		assert.Equal(t, "Unknown/"+string(reason), w.Condition(model.Synced))

		w.Now = expires.Add(-time.Nanosecond)
		assert.Equal(t, expires, obstruct(w, problem.ClusterUnreachable),
			"another fault does not start the grace again")
		assert.Equal(t, "True/NodesReady", w.Condition(model.Ready))

		w.Now = expires
		assert.Zero(t, obstruct(w, reason))
		assert.Equal(t, "Unknown/ClusterUnreachable", w.Condition(model.Ready))
		assert.Equal(t, sets, w.Pool.Status.MachineSets, "what was not seen is not reported as zero")

		w.Apply(planWith())
		assert.Equal(t, "True/NodesReady", w.Condition(model.Ready))
	}
}

func TestPoolWithoutAVerdictHasNoGrace(t *testing.T) {
	w := pooltest.New(hivev1.MachinePoolPlatform{}, hivev1.ClusterPlatform{})
	assert.Zero(t, obstruct(w, problem.ClusterUnreachable))
	assert.Equal(t, "Unknown/ClusterUnreachable", w.Condition(model.Ready))
	assert.Len(t, w.Pool.Status.Conditions, 11)
}

func TestClusterThatIsNotLookedAt(t *testing.T) {
	for _, reason := range []problem.Reason{
		problem.ClusterPaused, problem.ClusterHibernating, problem.ClusterNotInstalled, problem.ClusterNotFound,
	} {
		w := newWorld()
		w.Pool.DeletionTimestamp = &metav1.Time{Time: w.Now}
		assert.Zero(t, obstruct(w, reason))
		for _, condition := range []string{model.ClusterReachable, model.Synced, model.Ready} {
			assert.Equal(t, "Unknown/"+string(reason), w.Condition(condition))
		}
		assert.Contains(t, w.Message(model.Synced), "deletion waits")
	}
}
