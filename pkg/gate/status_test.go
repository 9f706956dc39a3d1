package gate_test

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	readiness "poolkeeper.io/poolkeeper/pkg/apis/readiness/v1alpha1"
	"poolkeeper.io/poolkeeper/pkg/gate"
)

func minute(n int64) time.Time { return time.Unix(60*n, 0).UTC() }

func TestStatus(t *testing.T) {
	nodes := []corev1.Node{
		*newNode("net=True", named("a")),
		*newNode("net=Sideways", named("b"), tainted),
		*newNode("", named("c"), elsewhere),
	}
	net := compile(newRule("net"))[0]
	result := func(current corev1.ConditionStatus) []readiness.ConditionResult {
		required := readiness.Requirement{Type: "net", RequiredStatus: "True", DefaultStatus: "Unknown"}
		return []readiness.ConditionResult{{Requirement: required, CurrentStatus: current}}
	}

	assert.Equal(t, readiness.RuleStatus{
		ObservedGeneration: 1,
		AppliedNodes:       []string{"b", "a"},
		NodeEvaluations: []readiness.NodeEvaluation{
			{NodeName: "b", ConditionResults: result("Unknown"), TaintStatus: "Present",
				LastEvaluationTime: metav1.NewTime(minute(1))},
			{NodeName: "a", ConditionResults: result("True"), TaintStatus: "Absent",
				LastEvaluationTime: metav1.NewTime(minute(1))},
		},
	}, net.Report(nodes, nil, minute(1)))
	assert.Equal(t, gate.Census{Held: 1, Released: 1}, net.Count(nodes))
}

func TestOnlyChangedEntriesGetANewTime(t *testing.T) {
	nodes := []corev1.Node{*newNode("", named("a"), tainted), *newNode("", named("b"), tainted)}
	failures := map[string]string{"c": "denied"}
	net := compile(newRule("net"))[0]
	net.Status = net.Report(nodes, failures, minute(1))
	net.Status.NodeEvaluations[0].ConditionResults[0].DefaultStatus = "" // as an old CRD stores it
	assert.Equal(t, net.Status, net.Report(nodes, failures, minute(2)))

	reporting("net=False")(&nodes[1])
	evaluations := net.Report(nodes, failures, minute(3)).NodeEvaluations
	assert.Equal(t, minute(1), evaluations[0].LastEvaluationTime.Time)
	assert.Equal(t, minute(3), evaluations[1].LastEvaluationTime.Time)
}

func TestDryRunCounts(t *testing.T) {
	nodes := []corev1.Node{
		*newNode(""), *newNode("net=Unknown"), *newNode("net=False", tainted),
		*newNode("net=True"), *newNode("net=True", tainted), *newNode("", elsewhere),
	}
	assert.Equal(t, readiness.RuleStatus{ObservedGeneration: 1, DryRunResults: &readiness.DryRunResults{
		AffectedNodes: 5, TaintsToAdd: 2, TaintsToRemove: 1, RiskyOperations: 1,
		Summary: "Nodes selected: 5; to taint: 2; to release: 1; lacking a condition: 1",
	}}, compile(newRule("net", dryRun))[0].Report(nodes, nil, minute(1)))
}

func TestAFailedNodeHasAClippedMessageAndNoEvaluation(t *testing.T) {
	status := compile(newRule("net"))[0].Report([]corev1.Node{*newNode("")},
		map[string]string{"node": strings.Repeat("x", 20000)}, minute(1))

	assert.Equal(t, readiness.RuleStatus{ObservedGeneration: 1, FailedNodes: []readiness.NodeFailure{{
		NodeName: "node", Reason: "EvaluationError", Message: strings.Repeat("x", 1024),
		LastEvaluationTime: metav1.NewTime(minute(1)),
	}}}, status)
}

func TestStatusOfALargeFleetIsBoundedAndListsHeldNodesFirst(t *testing.T) {
	for _, nameLength := range []int{5, 253} {
		nodes, failures := make([]corev1.Node, 10000), map[string]string{}
		for i := range nodes {
			nodes[i] = *newNode("", named(fmt.Sprintf("%0*d", nameLength, i)))
			if i < 2000 {
				failures[nodes[i].Name] = strings.Repeat("denied ", 100)
			}
		}
		last := &nodes[len(nodes)-1]
		tainted(last)

		status := compile(newRule("net"))[0].Report(nodes, failures, minute(1))

		encoded, err := json.Marshal(status)
		require.NoError(t, err)
		assert.Less(t, len(encoded), 577<<10)
		assert.LessOrEqual(t, len(status.AppliedNodes), 5000)
		assert.Equal(t, last.Name, status.AppliedNodes[0])
		assert.Equal(t, last.Name, status.NodeEvaluations[0].NodeName)
		assert.NotEmpty(t, status.FailedNodes)
	}
}
