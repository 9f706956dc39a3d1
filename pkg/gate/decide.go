package gate

import (
	"slices"

	corev1 "k8s.io/api/core/v1"

	readiness "poolkeeper.io/poolkeeper/pkg/apis/readiness/v1alpha1"
)

// Decide works out what must change on a Node, from that Node and all rules and nothing else.
func (rules Rules) Decide(node *corev1.Node) *Change {
	change := &Change{node: node, taints: node.Spec.Taints}
	var taints claimsByTaint
	for _, rule := range rules {
		if rule.Selects(node) {
			taints.on(rule.Taint()).addRule(rule, node)
		}
		change.markCompletion(rule)
	}
	for _, r := range recordsOn(node) {
		owner := rules.find(func(rule *Rule) bool { return rule.recordKey() == r.annotation })
		taints.on(r.taint).addRecord(r, owner, node)
	}
	for _, claims := range taints {
		change.resolve(claims)
	}
	return change
}

// LeavesTrace reports whether a rule that is being deleted has anything left to clean up on the Node.
func (rules Rules) LeavesTrace(rule *Rule, node *corev1.Node) bool {
	_, recorded := node.Annotations[rule.recordKey()]
	return recorded || rules.Decide(node).Concerns(rule.Name)
}

// claims is what the rules have to say about one taint on one Node, the strongest first.
type claims struct {
	taint TaintID
	// holders want the taint.
	holders []*Rule
	// awaited says that a Pending rule wants it.
	awaited bool
	// heldByInvalid says that a rule recorded it and then became invalid,
	// so nobody can tell whether it is still wanted.
	heldByInvalid bool
	// satisfiedBy names a rule that the Node satisfies.
	satisfiedBy string
	// inactive are the records of rules that may not write, such as one switched to dry run.
	inactive []record
	// abandonedBy names a rule that had the taint, and that is deleted or no longer selects the Node.
	abandonedBy string
	// keepers are bootstrap-only rules that the Node has passed, but does not satisfy now.
	// They never add the taint, but keep one that is left over.
	keepers []*Rule

	// records are those that are not inactive.
	records []record
}

// claimsByTaint is a list, so that changes come in a fixed order.
type claimsByTaint []*claims

func (all *claimsByTaint) on(taint TaintID) *claims {
	for _, c := range *all {
		if c.taint == taint {
			return c
		}
	}
	c := &claims{taint: taint}
	*all = append(*all, c)
	return c
}

func (c *claims) addRule(rule *Rule, node *corev1.Node) {
	switch rule.Phase {
	case Enforcing:
		switch {
		case rule.satisfiedBy(node):
			c.addSatisfied(rule, node)
		case rule.isDoneWith(node):
			c.keepers = append(c.keepers, rule)
		default:
			c.holders = append(c.holders, rule)
		}
	case Pending:
		c.awaited = c.awaited || !rule.satisfiedBy(node) && !rule.isDoneWith(node)
	case Deleting:
		// No record is needed: the rule would have adopted this taint, had it been seen in time.
		if !rule.Spec.DryRun {
			c.abandonedBy = rule.Name
		}
	case DryRun, Invalid:
	}
}

// addSatisfied credits the removal to a rule that held the taint, if there is one.
func (c *claims) addSatisfied(rule *Rule, node *corev1.Node) {
	if _, held := node.Annotations[rule.recordKey()]; held || c.satisfiedBy == "" {
		c.satisfiedBy = rule.Name
	}
}

func (c *claims) addRecord(r record, owner *Rule, node *corev1.Node) {
	alive := owner != nil && owner.Phase != Deleting
	if alive && owner.Phase != Enforcing {
		c.inactive = append(c.inactive, r)
		c.heldByInvalid = c.heldByInvalid || owner.Phase == Invalid
		return
	}
	c.records = append(c.records, r)
	if !alive || owner.Taint() != r.taint || !owner.Selects(node) {
		c.abandonedBy = r.rule
	}
}

func (c *Change) resolve(claims *claims) {
	present := claims.taint.isOn(c.node)
	switch {
	case len(claims.holders) > 0:
		c.hold(claims, claims.holders)
	case !present, claims.heldByInvalid:
		c.dropRecords(claims.records)
	case claims.awaited:
		// The records stay too: should the Pending rule never be enforced, they get the taint removed.
	case claims.satisfiedBy != "":
		c.removeTaint(claims.taint, claims.satisfiedBy)
		c.dropRecords(slices.Concat(claims.records, claims.inactive))
	case len(claims.inactive) > 0:
		c.dropRecords(claims.records)
	case claims.abandonedBy != "":
		c.removeTaint(claims.taint, claims.abandonedBy)
		c.dropRecords(claims.records)
	default:
		c.hold(claims, claims.keepers)
	}
}

// hold leaves the taint on the Node with a record for each of the rules, and for no other that may write.
func (c *Change) hold(claims *claims, rules Rules) {
	present := claims.taint.isOn(c.node)
	foreign := present && len(claims.records)+len(claims.inactive) == 0
	if !present {
		c.addTaint(rules[0])
	}
	for i, rule := range rules {
		action := Annotate
		if foreign && i == 0 {
			action = AdoptTaint
		}
		c.writeRecord(rule, action)
	}
	c.dropRecords(slices.DeleteFunc(claims.records, func(r record) bool {
		return slices.ContainsFunc(rules, func(rule *Rule) bool { return rule.recordKey() == r.annotation })
	}))
}

func (c *Change) markCompletion(rule *Rule) {
	if rule.Phase == Deleting {
		for _, key := range rule.completionsOn(c.node) {
			c.annotate(key, nil, Step{Annotate, rule.Name, rule.Taint()})
		}
	}
	if rule.Phase == Enforcing && rule.Spec.EnforcementMode == readiness.BootstrapOnly &&
		rule.Selects(c.node) && !rule.isDoneWith(c.node) && rule.satisfiedBy(c.node) {
		c.annotate(rule.completionKey(), new(rule.completionValue()), Step{Complete, rule.Name, rule.Taint()})
	}
}
