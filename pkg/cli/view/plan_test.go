package view_test

import (
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	hivev1 "poolkeeper.io/poolkeeper/pkg/apis/hive/v1"
	"poolkeeper.io/poolkeeper/pkg/cli/terminal"
	"poolkeeper.io/poolkeeper/pkg/cli/view"
	"poolkeeper.io/poolkeeper/pkg/health"
	"poolkeeper.io/poolkeeper/pkg/model"
	"poolkeeper.io/poolkeeper/pkg/plan"
	"poolkeeper.io/poolkeeper/pkg/problem"
	"poolkeeper.io/poolkeeper/pkg/rollout"
)

func storedPool(cluster, name string) *hivev1.MachinePool {
	return &hivev1.MachinePool{
		ObjectMeta: metav1.ObjectMeta{Namespace: cluster, Name: cluster + "-" + name, UID: "stored"},
		Spec:       hivev1.MachinePoolSpec{ClusterDeploymentRef: hivev1.Reference{Name: cluster}, Name: name},
	}
}

func machineSet(name string, replicas int32, subnet string) *model.MachineSet {
	return &model.MachineSet{
		Meta: model.Meta{Name: name}, Replicas: replicas,
		Labels:       map[string]string{model.LabelPool: "worker", model.LabelSubnet: subnet},
		ProviderSpec: `{"instanceType": "m6i.xlarge"}`,
	}
}

func site(zone, foundBy string) model.Site {
	return model.Site{Zone: "us-west-2" + zone, Subnet: "subnet-0" + zone, FoundBy: foundBy}
}

func fleetPlan() view.Plan {
	fresh := storedPool("prod", "gpu")
	fresh.UID = ""
	leaving := storedPool("test", "old")
	leaving.DeletionTimestamp = &metav1.Time{Time: now}
	return view.NewPlan([]view.PoolPlan{
		view.NewPoolPlan(storedPool("prod", "worker"), "", plan.Plan{
			Sets: []plan.Set{
				{Name: "worker-a", Role: plan.Paired, Site: site("a",
					"filter tag:Name=private-a"), Bounds: &plan.Bounds{Min: 3, Max: 6}},
				{Name: "worker-c", Role: plan.Retiring, Site: site("c", "label")},
			},
			Changes: []model.Change{
				{Verb: model.Update, Before: machineSet("worker-a", 1, "subnet-0a"), After: machineSet("worker-a", 3,
					"subnet-0a"), Why: "it is too small"},
				{Verb: model.Delete, Before: machineSet("worker-c", 2,
					"subnet-0c"), Machines: 2, Why: "the pool no longer lists us-west-2c"},
				{Verb: model.Delete, Before: &model.Autoscaler{
					Meta: model.Meta{Name: "worker-c"},
				}, Why: "the pool no longer lists us-west-2c"},
			},
			Warnings: []*problem.Problem{{Reason: problem.SubnetARNIgnored, Message: "An ARN \x1b[2Jis ignored."}},
			Drift: &plan.Drift{Differences: []string{
				"MachineSet worker-a would need: another type.",
			}, Report: rollout.Report{Outdated: 1, Rollout: health.Rollout{Stalled: "The rollout is paused."}}},
			Machines:    plan.Machines{Before: 4, After: 3, Replaced: 2},
			Rebalancing: "Waiting to shrink worker-b (1 to 0).",
		}),
		view.NewPoolPlan(fresh, "gpu.yaml", plan.Plan{
			Sets: []plan.Set{{Name: "gpu-a", Role: plan.Paired, Site: site("a", "the pool's list")}, {
				Name: "gpu-b", Role: plan.Paired, Site: site("b", "the pool's list"),
			}},
			Changes: []model.Change{
				{Verb: model.Create, After: machineSet("gpu-a", 1,
					"subnet-0a"), Why: "the pool has no set in us-west-2a"},
				{Verb: model.Create, After: machineSet("gpu-b", 1,
					"subnet-0b"), Why: "the pool has no set in us-west-2b"},
			},
		}),
		view.NewPoolPlan(storedPool("edge", "worker"), "", plan.Plan{
			Sets: []plan.Set{{Name: "worker-a", Role: plan.Held, Site: site("a", "subnet.id")}},
			Problems: []*problem.Problem{{Reason: problem.SubnetMismatch, Message: "MachineSet worker-a is in " +
				"subnet-0a, but the pool lists subnet-0f.", Remedy: "List subnet-0a."}},
		}),
		view.NewPoolPlan(leaving, "", plan.Plan{}),
	})
}

func TestPlanOutput(t *testing.T) {
	golden(t, "plan.txt", printed(terminal.Screen{}, fleetPlan().Print))
	golden(t, "plan-terminal.txt", printed(terminal.Screen{Colour: true, Columns: 80}, fleetPlan().Print))
	goldenDocuments(t, "plan", fleetPlan())
}

func TestEmptyPlanOutput(t *testing.T) {
	golden(t, "plan-empty.txt", printed(terminal.Screen{}, view.NewPlan(nil).Print))
	goldenDocuments(t, "plan-empty", view.NewPlan(nil))
}
