package aws

import (
	"slices"

	"poolkeeper.io/poolkeeper/pkg/providers/aws/subnet"
	"poolkeeper.io/poolkeeper/pkg/util/order"
)

// asker puts a question to EC2, as a required or an advisory one.
type asker func(subnet.Question) (answer subnet.Answer, answered bool)

// narrow keeps, of several subnets, those in the cluster's VPC, if there are any such.
func (s *builder) narrow(hits []subnet.Subnet) (narrowed []subnet.Subnet, sure bool) {
	if inOneVPC(hits) {
		return hits, true
	}
	vpc, sure := s.clusterVPC(s.ec2.Require)
	if inside := order.Keep(hits, func(hit subnet.Subnet) bool { return hit.VPC == vpc }); len(inside) > 0 {
		return inside, sure
	}
	return hits, sure
}

func inOneVPC(subnets []subnet.Subnet) bool {
	return !slices.ContainsFunc(subnets, func(s subnet.Subnet) bool { return s.VPC != subnets[0].VPC })
}

// search looks in the VPC of the pool's listed subnets first, which spares EC2 a scan of the whole region's tags.
// What it finds there counts only if the control plane is there too, so the result is that of narrowing.
func (s *builder) search(q subnet.Question) (subnet.Answer, bool) {
	vpc, sure := s.listedVPC(s.ec2.Require)
	if !sure {
		return subnet.Answer{}, false
	}
	if vpc != "" {
		inside, answered := s.ec2.Require(q.In(vpc))
		if isClusters, sure := s.hasControlPlane(vpc, s.ec2.Require); !answered ||
			!sure || (isClusters && len(inside.Subnets) > 0) {
			return inside, answered && sure
		}
	}
	return s.ec2.Require(q)
}

// listedVPC returns the VPC of one of the subnets that the pool lists, or nothing.
func (s *builder) listedVPC(ask asker) (vpc string, sure bool) {
	ids := s.Pool.Spec.Platform.Subnets()
	if len(ids) == 0 {
		return "", true
	}
	answer, answered := ask(subnet.ByID(slices.Min(ids)))
	if len(answer.Subnets) == 0 {
		return "", answered
	}
	return answer.Subnets[0].VPC, true
}

func (s *builder) hasControlPlane(vpc string, ask asker) (has, sure bool) {
	masters := s.masterSubnets()
	if len(masters) == 0 {
		return false, true
	}
	answer, answered := ask(masters[0].In(vpc))
	return slices.ContainsFunc(answer.Subnets, func(s subnet.Subnet) bool { return s.VPC == vpc }), answered
}

// clusterVPC returns the VPC of the control plane's subnet, or nothing if no master tells.
// If the masters' own filters match in several VPCs, the pool's list may decide it.
func (s *builder) clusterVPC(ask asker) (vpc string, sure bool) {
	if vpc, sure := commonVPC(s.masterSubnets(), ask); vpc != "" || !sure {
		return vpc, sure
	}
	listed, sure := s.listedVPC(ask)
	if listed == "" {
		return "", sure
	}
	if has, sure := s.hasControlPlane(listed, ask); !has {
		return "", sure
	}
	return listed, true
}

// commonVPC returns the VPC of the first answer whose subnets are all in one.
func commonVPC(questions []subnet.Question, ask asker) (vpc string, sure bool) {
	for _, question := range questions {
		answer, answered := ask(question)
		if !answered {
			return "", false
		}
		if len(answer.Subnets) > 0 && inOneVPC(answer.Subnets) {
			return answer.Subnets[0].VPC, true
		}
	}
	return "", true
}

// masterSubnets is asked for each set that names its subnet by a filter.
func (s *builder) masterSubnets() []subnet.Question {
	if s.ofMasters == nil {
		s.ofMasters = subnetQuestions(s.masters())
	}
	return s.ofMasters
}

func subnetQuestions(configs []*providerConfig) []subnet.Question {
	var questions []subnet.Question
	for _, config := range configs {
		switch ref := config.Subnet; {
		case ref.ID != nil:
			questions = append(questions, subnet.ByID(*ref.ID))
		case len(ref.Filters) > 0:
			questions = append(questions, subnet.ByFilters(config.Placement.AvailabilityZone, ref.Filters))
		case ref.ARN != nil:
			id, _ := subnet.IDFromARN(*ref.ARN)
			questions = append(questions, subnet.ByID(id))
		}
	}
	return questions
}
