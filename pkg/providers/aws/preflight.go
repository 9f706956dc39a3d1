package aws

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"github.com/agnivade/levenshtein"

	"poolkeeper.io/poolkeeper/pkg/annotations"
	"poolkeeper.io/poolkeeper/pkg/model"
	"poolkeeper.io/poolkeeper/pkg/problem"
	"poolkeeper.io/poolkeeper/pkg/providers/aws/subnet"
	"poolkeeper.io/poolkeeper/pkg/util/phrase"
)

// preflight implements model.Layout.Preflight. It asks only about what the change alters.
func (g *generator) preflight(at model.Placement, currentSpec, proposedSpec model.ProviderSpec) model.Preflight {
	current, proposed, set := g.config(currentSpec), g.config(proposedSpec), g.setWith(currentSpec, at.Zone)
	if fault := cmp.Or(g.checkPrice(), checkRootVolume(currentSpec, proposedSpec)); fault != nil {
		return model.Preflight{Problem: fault}
	}
	if proposed == nil {
		return model.Preflight{
			Problem: problem.New(problem.GenerationFailed, "The providerSpec for %s cannot be read.", at.Zone),
		}
	}
	isNew := current == nil
	moves := isNew || referenceIn(current).digest("") != referenceIn(proposed).digest("")
	retypes := isNew || current.InstanceType != proposed.InstanceType
	repins := !isNew && g.pinnedImage() != "" && imageOf(current) != imageOf(proposed)
	if repins && g.pin().Exhausted(set) {
		return model.Preflight{Problem: g.pin().Replaced(set, "amiID and "+annotations.Image)}
	}

	c := &checker{generator: g}
	var refusal *problem.Problem
	if moves {
		refusal = c.checkVPC(at.Subnet)
	}
	if refusal == nil && (retypes || referenceIn(current).zone != referenceIn(proposed).zone) {
		refusal = c.checkOffered(at.Zone)
	}
	var image imageChoice
	switch {
	case refusal != nil, !retypes && !repins:
	case g.pinnedImage() != "":
		image = c.checkPinnedImage(imageOf(proposed))
	default:
		image = c.chooseImage(current)
	}
	notes := c.describeOrigins(at, isNew, image.inherited)

	if c.pending {
		return model.Preflight{Pending: true}
	}
	// A mismatch comes last, as after a failure it rests on a guess.
	if fault := cmp.Or(refusal, c.failure, image.mismatch); fault != nil {
		return model.Preflight{Problem: fault}
	}
	verdict := model.Preflight{
		Warnings: slices.Concat(c.denialWarnings(), c.warnings), Note: phrase.Clip(strings.Join(notes, "; "), 600),
	}
	if repins {
		verdict.Annotations = g.pin().Count(set)
	}
	return verdict
}

// describeOrigins says where a set's new values come from.
func (c *checker) describeOrigins(at model.Placement, isNew bool, image inherited) []string {
	var notes []string
	note := func(field string, v inherited) {
		if v.value != "" {
			notes = append(notes, field+" "+v.value+" from "+v.from)
		}
	}
	note("image", image)
	if isNew {
		note("instance profile", c.instanceProfile())
		if from := c.siblings(); len(from.Sets) > 0 {
			notes = append(notes, "protections from "+from.Name)
		}
		note("subnet", inherited{at.Subnet, at.FoundBy})
		if from := c.publicIPSource(at); from != "" {
			note("publicIp", inherited{"true", from})
		}
	}
	return notes
}

var decimal = regexp.MustCompile(`^(\d+\.?\d*|\.\d+)$`)

func (g *generator) checkPrice() *problem.Problem {
	spot := g.spec.SpotMarketOptions
	if spot == nil || spot.MaxPrice == nil || *spot.MaxPrice == "" || decimal.MatchString(*spot.MaxPrice) {
		return nil
	}
	return problem.New(problem.InvalidPool,
		"spec.platform.aws.spotMarketOptions.maxPrice is %.80q, which is not a number.", *spot.MaxPrice).
		Fix(`Give the hourly limit in dollars, such as "0.25", or leave it out for the on-demand price.`)
}

func (c *checker) checkVPC(id string) *problem.Problem {
	answer, _ := c.ask(subnet.ByID(id))
	vpc, sure := c.clusterVPC(c.ask)
	if vpc == "" && sure {
		vpc, sure = commonVPC(subnetQuestions(c.booted()), c.ask)
	}
	if len(answer.Subnets) == 0 || !sure {
		return nil
	}
	if vpc == "" {
		c.warnings = append(c.warnings, problem.New(problem.NotChecked,
			"The subnet of a new or moved MachineSet was not checked, because no Machine tells the cluster's VPC.").
			Fix("Make sure that the subnet is in the cluster's VPC."))
		return nil
	}
	if answer.Subnets[0].VPC == vpc {
		return nil
	}
	return problem.New(problem.SubnetInAnotherVPC, "Subnet %s is in %s, but the cluster is in %s.",
		id, answer.Subnets[0].VPC, vpc).
		Fix("List a subnet of the cluster's VPC in the pool.")
}

func (c *checker) checkOffered(zone string) *problem.Problem {
	offering, answered := c.ask(subnet.ZonesOffering(c.spec.InstanceType))
	if !answered {
		if about, answered := c.ask(subnet.AboutType(c.spec.InstanceType)); !answered || about.Architecture != "" {
			return nil
		}
	}
	if slices.Contains(offering.Zones, zone) {
		return nil
	}
	return c.notOffered(zone, offering.Zones)
}

func (c *checker) notOffered(zone string, offering []string) *problem.Problem {
	name, region := c.spec.InstanceType, c.Cluster.Spec.Platform.AWS.Region
	if len(offering) > 0 {
		return problem.New(problem.InstanceTypeNotOffered, "Instance type %.80s is not offered in %s, only in %s.",
			name, zone, phrase.List(offering)).
			Fix("List only zones that offer it, or choose another type.")
	}
	fault := problem.New(problem.InstanceTypeNotOffered, "No zone of %s offers instance type %.80q.", region, name)
	all, _ := c.ask(subnet.TypeNames())
	if near := nearestSpelling(name, all.Types); near != "" {
		return fault.Fix("Correct the pool's type: did you mean " + near + "?")
	}
	return fault.Fix("Correct the pool's type.")
}

// nearestSpelling returns a name that is at most two slips away, or nothing. Swapped letters beat a different size.
func nearestSpelling(typed string, names []string) string {
	const maxSlips, longestName = 2, 64
	if len(typed) > longestName {
		return ""
	}
	typed = strings.ToLower(strings.TrimSpace(typed))
	letters := func(text string) []byte { return slices.Sorted(slices.Values([]byte(text))) }
	nearest, least := "", 2*maxSlips+1
	for _, name := range names {
		cost := 2 * levenshtein.ComputeDistance(typed, name)
		if cost <= 2*maxSlips && slices.Equal(letters(typed), letters(name)) {
			cost /= 4
		}
		if cost < least {
			nearest, least = name, cost
		}
	}
	return nearest
}

// checkPinnedImage takes the image that the set is to have, which is the pin unless the spoke has had its way.
func (c *checker) checkPinnedImage(id string) (choice imageChoice) {
	if shown, answered := c.ask(subnet.AboutImage(id)); answered && shown.Architecture == "" {
		c.warnings = append(c.warnings, problem.New(problem.NotChecked,
			"EC2 does not show the image %.80q in %s, so it was not checked.", id, c.Cluster.Spec.Platform.AWS.Region).
			Fix("If Machines fail to launch, correct the pool's amiID, or share the image with the cluster's account."))
	}
	wanted := c.typeArchitecture(c.spec.InstanceType)
	if has := cmp.Or(c.imageArchitecture(id, wanted), wanted); has != wanted {
		choice.mismatch = problem.New(problem.ArchitectureMismatch,
			"Instance type %.80s is %s, but the image %.80s is %s.", c.spec.InstanceType, wanted, id, has).
			Fix("Choose another type, or set the pool's amiID to an image for " + wanted + ".")
	}
	if id == c.pinnedImage() {
		choice.inherited = inherited{id, "the pool's pin"}
	}
	return choice
}
