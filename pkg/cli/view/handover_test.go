package view_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"poolkeeper.io/poolkeeper/pkg/cli/terminal"
	"poolkeeper.io/poolkeeper/pkg/cli/view"
	"poolkeeper.io/poolkeeper/pkg/model"
	"poolkeeper.io/poolkeeper/pkg/problem"
)

func handoverPool(cluster, name string, changes []view.Change, problems ...view.Problem) view.PoolPlan {
	return view.PoolPlan{
		Identity: view.Identity{Namespace: cluster, Name: cluster + "-" + name, Cluster: cluster},
		Changes:  changes, Problems: append([]view.Problem{}, problems...), Warnings: []view.Problem{},
	}
}

func setChange(action model.Verb, why string, edits ...view.Edit) []view.Change {
	records := []view.Edit{{Field: "annotations[poolkeeper.io/owner]", After: "a/b"}, {
		Field: "labels[hive.openshift.io/subnet-id]", After: "subnet-0a",
	}}
	return []view.Change{
		{Action: action, Kind: model.KindMachineSet, Name: "worker-a", Why: why, Edits: append(records, edits...)},
	}
}

func hiveRuns() view.HiveState {
	return view.HiveState{
		State: view.HiveNotStopped, Message: "Hive's controller is not at zero replicas: set them in HiveConfig",
	}
}

func TestHandoverToPoolkeeper(t *testing.T) {
	asleep := view.Problem{Reason: problem.ClusterHibernating, Message: "It is hibernating.", Remedy: "Wake it."}
	refused := view.Problem{
		Reason: problem.InvalidKubeconfig, Message: "It names a file.", Remedy: "Put the data inline.",
	}
	mismatch := view.Problem{Reason: problem.SubnetMismatch, Message: "MachineSet worker-a is in \x1b[2Jsubnet-0a.",
		Remedy: "List that subnet."}
	warned := handoverPool("calm", "infra", nil)
	warned.Warnings = []view.Problem{{Reason: problem.SubnetARNIgnored, Message: "An ARN is ignored."}}
	handover := view.NewHandover(view.Poolkeeper, view.NewPlan([]view.PoolPlan{
		handoverPool("calm", "worker", setChange(model.Update, "it records its place")), warned,
		handoverPool("grow", "worker",
			setChange(model.Update, "it is too small", view.Edit{Field: "replicas", Before: "1", After: "2"})),
		handoverPool("edge", "worker", nil, mismatch), handoverPool("far", "worker", nil, mismatch),
		handoverPool("night", "worker", nil, asleep), handoverPool("night", "infra", nil, asleep),
		handoverPool("old", "worker", nil, refused),
	}), hiveRuns(), false)
	golden(t, "handover.txt", printed(terminal.Screen{}, handover.Print))
	goldenDocuments(t, "handover", handover)
}

func TestHandoverToHive(t *testing.T) {
	overwritten := handoverPool("prod", "worker",
		[]view.Change{{Action: model.Update, Kind: model.KindMachineSet, Name: "worker-a", Why: "Hive overwrites it"}})
	overwritten.Warnings = []view.Problem{
		{Reason: "HiveIgnores", Message: "Hive ignores annotation poolkeeper.io/max-surge."},
	}
	handover := view.NewHandover(view.Hive, view.NewPlan([]view.PoolPlan{
		overwritten, handoverPool("prod", "infra", nil),
	}), view.HiveState{State: view.HiveStopped}, false)
	golden(t, "handover-hive.txt", printed(terminal.Screen{}, handover.Print))
}

func TestHandoverVerdict(t *testing.T) {
	waiting := handoverPool("a", "worker", nil)
	waiting.Waits = "Waiting to shrink worker-a."
	for name, c := range map[string]struct {
		pool view.PoolPlan
		want view.Verdict
	}{
		"records":  {handoverPool("a", "worker", setChange(model.Update, "")), view.VerdictLabelsOnly},
		"adoption": {handoverPool("a", "worker", setChange(model.Adopt, "")), view.VerdictChanges},
		"a label": {handoverPool("a", "worker", setChange(model.Update, "",
			view.Edit{Field: "nodeLabels[poolkeeper.io/x]", After: "y"})), view.VerdictChanges},
		"a wait": {waiting, view.VerdictChanges},
		"paused": {
			handoverPool("a", "worker", nil, view.Problem{Reason: problem.ClusterPaused}), view.VerdictLabelsOnly,
		},
		"installing": {
			handoverPool("a", "worker", nil, view.Problem{Reason: problem.ClusterNotInstalled}), view.VerdictLabelsOnly,
		},
		"unreachable": {
			handoverPool("a", "worker", nil, view.Problem{Reason: problem.ClusterUnreachable}), view.VerdictProblems,
		},
		"new reason": {handoverPool("a", "worker", nil, view.Problem{Reason: "Unheard"}), view.VerdictProblems},
	} {
		assert.Equal(t, c.want,
			view.NewHandover(view.Poolkeeper, view.NewPlan([]view.PoolPlan{c.pool}), hiveRuns(), false).Verdict, name)
	}
}

func TestHandoverOfAThousandClustersFitsAScreen(t *testing.T) {
	pools := []view.PoolPlan{handoverPool("grow", "worker",
		setChange(model.Update, "it is too small", view.Edit{Field: "replicas", Before: "1", After: "2"}))}
	for i := range 999 {
		p := handoverPool(fmt.Sprintf("c%03d", i), "worker", setChange(model.Update, ""))
		if i%10 == 0 {
			p.Changes, p.Problems = nil, []view.Problem{{Reason: problem.ClusterHibernating}}
		}
		pools = append(pools, p)
	}
	handover := view.NewHandover(view.Poolkeeper, view.NewPlan(pools), hiveRuns(), false)
	page := printed(terminal.Screen{Columns: 80}, handover.Print)
	golden(t, "handover-fleet.txt", page)
	assert.LessOrEqual(t, strings.Count(page, "\n"), 24)
	assert.Contains(t, printed(terminal.Screen{}, handover.Print), "c990/c990", "a file has room for every name")
}
