package aws

import (
	"cmp"

	"poolkeeper.io/poolkeeper/pkg/lookup"
	"poolkeeper.io/poolkeeper/pkg/problem"
	"poolkeeper.io/poolkeeper/pkg/providers/aws/subnet"
	"poolkeeper.io/poolkeeper/pkg/util/order"
	"poolkeeper.io/poolkeeper/pkg/util/phrase"
)

// checker puts the advisory questions of one decision, and keeps track of those that got no answer.
// While it is not sure, whatever it has returned is provisional.
type checker struct {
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

func (c *checker) sure() bool { return !c.pending && c.failure == nil }

func (c *checker) ask(q subnet.Question) (subnet.Answer, bool) {
	put := c.ec2.Advise
	if c.passive {
		put = c.ec2.Peek
	}
	result, outcome := put(q)
	switch outcome {
	case lookup.Pending:
		c.pending = true
	case lookup.Failed:
		c.failure = cmp.Or(c.failure, checkFailed(result.Err))
	case lookup.Denied:
		c.denials = append(c.denials, result.Err.Error())
	}
	return result.Answer, outcome == lookup.Answered
}

func checkFailed(err error) *problem.Problem {
	return problem.New(problem.CloudLookupFailed,
		"AWS cannot be asked to check a new or changed MachineSet: %v. That change waits, and scaling goes on.", err).
		Fix(subnet.Remedy(err))
}

func (c *checker) denialWarnings() []*problem.Problem {
	if len(c.denials) == 0 {
		return nil
	}
	return []*problem.Problem{
		problem.New(problem.NotChecked, "A new or changed MachineSet was not checked in full: %s.",
			phrase.List(order.Sorted(c.denials))).
			Fix("Give the cluster's AWS credentials the actions in config/iam/cluster.json."),
	}
}
