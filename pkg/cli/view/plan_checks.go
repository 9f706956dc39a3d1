package view

import (
	"slices"

	"poolkeeper.io/poolkeeper/pkg/problem"
	"poolkeeper.io/poolkeeper/pkg/util/phrase"
)

// The reasons that concern a plan as a whole.
const (
	policyNotRead   problem.Reason = "PolicyNotRead"
	invalidPolicy   problem.Reason = "InvalidPolicy"
	tooManyReplaced problem.Reason = "TooManyReplaced"
	tooManyRemoved  problem.Reason = "TooManyRemoved"
)

func (p Plan) with(found *problem.Problem, isProblem bool) Plan {
	if isProblem {
		p.Problems = append(slices.Clone(p.Problems), problemOf(found))
	} else {
		p.Warnings = append(slices.Clone(p.Warnings), problemOf(found))
	}
	return p.summed()
}

// WithoutPolicy says that the plan had to do without the hub's RolloutPolicy.
func (p Plan) WithoutPolicy(err error) Plan {
	return p.with(problem.New(policyNotRead, "More Machines may be replaced than this says, after a fault in %s.",
		phrase.Steady(err.Error())).Fix("Check the permission to list rolloutpolicies.poolkeeper.io."), false)
}

// WithStagesUnchecked says why the policy was not tried against the hub's clusters.
func (p Plan) WithStagesUnchecked(err error) Plan {
	return p.with(problem.New(problem.NotChecked, "It is not known whether each stage selects a cluster: %s.",
		phrase.Steady(err.Error())).Fix("Check the permission to list clusterdeployments in all namespaces."), false)
}

// WithPolicyFault adds why the policy cannot be followed, unless that is empty.
func (p Plan) WithPolicyFault(fault string, isProblem bool) Plan {
	if fault == "" {
		return p
	}
	return p.with(problem.New(invalidPolicy,
		"Every change would wait, because the RolloutPolicy cannot be followed: %s.",
		fault).Fix("Correct the RolloutPolicy, or the labels of the ClusterDeployments."), isProblem)
}

// Limited makes a problem of each total that is over its limit. A negative limit is none.
func (p Plan) Limited(maxReplaced, maxRemoved int) Plan {
	const remedy = "Split the change, or raise the limit if all of it is meant."
	if replaced := p.Summary.Machines.Replaced; maxReplaced >= 0 && replaced > maxReplaced {
		p = p.with(problem.New(tooManyReplaced, "This replaces %s, and --max-replaced is %d.",
			phrase.Count(replaced, "Machine"), maxReplaced).Fix(remedy), true)
	} else if maxReplaced >= 0 &&
		slices.ContainsFunc(p.Warnings, func(w Problem) bool { return w.Reason == policyNotRead }) {
		p = p.with(problem.New(policyNotRead, "--max-replaced cannot be checked without the RolloutPolicy.").
			Fix("Grant the permission to list rolloutpolicies.poolkeeper.io, or add the policy to the files."), true)
	}
	if removed := p.Summary.MachinesRemoved; maxRemoved >= 0 && removed > maxRemoved {
		p = p.with(problem.New(tooManyRemoved, "This removes %s, and --max-removed is %d.",
			phrase.Count(removed, "Machine"), maxRemoved).Fix(remedy), true)
	}
	return p
}
