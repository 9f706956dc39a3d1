package aws

import (
	"cmp"
	"slices"

	"poolkeeper.io/poolkeeper/pkg/lookup"
	"poolkeeper.io/poolkeeper/pkg/problem"
	"poolkeeper.io/poolkeeper/pkg/providers/aws/subnet"
	"poolkeeper.io/poolkeeper/pkg/util/phrase"
)

// advisor puts the advisory questions of one decision, and keeps track of those that got no answer.
// While it is not sure, whatever it has returned is provisional.
type advisor struct {
	*generator

	// passive is true when it may use only what is known already.
	passive bool

	pending bool
	// failure is why the decision has to wait, and denials why parts of it go unchecked.
	failure *problem.Problem
	denials []string
	// warnings are about checks that EC2 allowed, but that nothing could settle.
	warnings []*problem.Problem
}

func (a *advisor) sure() bool { return !a.pending && a.failure == nil }

func (a *advisor) ask(q subnet.Question) (subnet.Answer, bool) {
	put := a.advice.Advise
	if a.passive {
		put = a.advice.Peek
	}
	result, outcome := put(q)
	switch outcome {
	case lookup.Pending:
		a.pending = true
	case lookup.Failed:
		a.failure = cmp.Or(a.failure, checkFailed(result.Err))
	case lookup.Denied:
		a.denials = append(a.denials, result.Err.Error())
	}
	return result.Answer, outcome == lookup.Answered
}

func checkFailed(err error) *problem.Problem {
	return problem.New(problem.CloudLookupFailed,
		"AWS cannot be asked to check a new or changed MachineSet: %v. That change waits, and scaling goes on.", err).
		Fix(subnet.Remedy(err))
}

func (a *advisor) denialWarnings() []*problem.Problem {
	if len(a.denials) == 0 {
		return nil
	}
	return []*problem.Problem{
		problem.New(problem.NotChecked, "A new or changed MachineSet was not checked in full: %s.",
			phrase.List(slices.Compact(slices.Sorted(slices.Values(a.denials))))).
			Fix("Give the cluster's AWS credentials the actions in config/iam/cluster.json."),
	}
}
