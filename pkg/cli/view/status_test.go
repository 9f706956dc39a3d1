package view_test

import (
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	hivev1 "poolkeeper.io/poolkeeper/pkg/apis/hive/v1"
	"poolkeeper.io/poolkeeper/pkg/cli/terminal"
	"poolkeeper.io/poolkeeper/pkg/cli/view"
	"poolkeeper.io/poolkeeper/pkg/model"
	"poolkeeper.io/poolkeeper/pkg/plan"
	"poolkeeper.io/poolkeeper/pkg/problem"
)

var now = time.Date(2026, 8, 1, 12, 0, 0, 0, time.UTC)

// reporting returns a pool with conditions that are spelled "Type Status Reason".
func reporting(cluster string, conditions ...string) *hivev1.MachinePool {
	p := storedPool(cluster, "worker")
	p.Status.Replicas = 3
	p.Status.MachineSets = []hivev1.MachineSetStatus{
		{Name: "worker-a", Replicas: 2, ReadyReplicas: 1}, {Name: "worker-b", Replicas: 1, ReadyReplicas: 1},
	}
	for _, condition := range conditions {
		words := strings.Fields(condition)
		p.Status.Conditions = append(p.Status.Conditions, hivev1.Condition{
			Type: words[0], Status: corev1.ConditionStatus(words[1]), Reason: words[2],
			Message:            "What\x1b[2J happened.",
			LastTransitionTime: metav1.NewTime(now.Add(-5 * time.Minute)),
		})
	}
	return p
}

func statusText(pools ...view.PoolStatus) string {
	return printed(terminal.Screen{}, func(page *terminal.Page) { view.NewStatus(pools).Print(page, now, false) })
}

const ready = "Ready True NodesReady"

func fleet() []view.PoolStatus {
	leaving := reporting("leaving", ready)
	leaving.DeletionTimestamp = &metav1.Time{Time: now.Add(-time.Hour)}
	var statuses []view.PoolStatus
	for _, p := range []*hivev1.MachinePool{
		reporting("fine", ready, "Synced True SyncSucceeded", "InvalidSubnets False ValidSubnets"),
		reporting("old", ready, "UpToDate False MachinesOutdated"),
		reporting("growing", ready, "Progressing True MachinesJoining"),
		leaving,
		reporting("with-hive", "Synced True SyncSucceeded"),
		reporting("asleep", "Ready Unknown ClusterHibernating"),
		reporting("lost", ready, "MachineSetsGenerated False MachineSetGenerationFailed",
			"InvalidSubnets True NoSubnetForAvailabilityZone"),
		reporting("misplaced", ready, "Synced False SubnetMismatch"),
		reporting("away", ready, "ClusterReachable False ClusterUnreachable"),
		reporting("sick", "Synced False SubnetMismatch", "Ready False MachineFailed"),
	} {
		statuses = append(statuses, view.NewPoolStatus(p))
	}
	return statuses
}

func TestStatusTable(t *testing.T) {
	golden(t, "status.txt", statusText(fleet()...))
	assert.Equal(t, "No MachinePools found.\n", statusText())
}

func TestStatusTableFitsAHundredColumns(t *testing.T) {
	long := reporting(strings.Repeat("n", 63), "Ready False "+strings.Repeat("R", 200))
	text := statusText(append(fleet(), view.NewPoolStatus(long))...)
	assert.Regexp(t, `n+\.\.\.n*-worker +NotReady`, text)
	for line := range strings.SplitSeq(text, "\n") {
		assert.LessOrEqual(t, len(line), 100, line)
	}
}

func TestStatusDetail(t *testing.T) {
	p := reporting("prod", "Custom True Added", "Synced True SyncSucceeded", "Ready False MachineFailed")
	p.Spec.Autoscaling = &hivev1.Autoscaling{MinReplicas: 2, MaxReplicas: 4}
	for i := range p.Status.MachineSets {
		p.Status.MachineSets[i].MinReplicas, p.Status.MachineSets[i].MaxReplicas = 1, 2
	}
	p.Status.MachineSets[0].ErrorReason, p.Status.MachineSets[0].ErrorMessage = "InsufficientResources", "no capacity"
	meta := func(name string) model.Meta { return model.Meta{Name: name, Created: now.Add(-2 * time.Hour)} }
	spoke := model.Snapshot{
		Sets: map[string]*model.MachineSet{
			"worker-a": machineSet("worker-a", 2, "subnet-0a"), "worker-b": machineSet("worker-b", 1, "subnet-0b"),
		},
		Machines: model.Machines{
			{Meta: meta("a-1"), Set: "worker-a", Node: "up"},
			{Meta: meta("a-2"), Set: "worker-a", Phase: "Failed", ErrorReason: "InsufficientResources",
				ErrorMessage: "no\r\ncapacity"},
			{Meta: meta("b-1"), Set: "worker-b", Node: "down"},
		},
		Nodes: map[string]*model.Node{"up": {Ready: true}, "down": {}},
	}
	planned := plan.Plan{Sets: []plan.Set{
		{Name: "worker-a", Role: plan.Paired, Site: site("a", "subnet.id")}, {Name: "worker-b", Role: plan.Paired},
	}}

	seen := view.NewPoolStatus(p).WithSpoke(model.Scene{Pool: p, Spoke: spoke, Now: now}, planned)
	golden(t, "status-detail.txt", statusText(seen))
	goldenDocuments(t, "status-detail", view.NewStatus([]view.PoolStatus{seen}))

	dead := &problem.Problem{
		Reason: problem.ClusterUnreachable, Message: "The API server refuses.", Remedy: "Check it.",
	}
	golden(t, "status-unreachable.txt", statusText(view.NewPoolStatus(p).WithoutSpoke(dead)))
}
