package subnet

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/ec2"
	ec2types "github.com/aws/aws-sdk-go-v2/service/ec2/types"
	"github.com/prometheus/client_golang/prometheus"
	"golang.org/x/time/rate"

	"poolkeeper.io/poolkeeper/pkg/lookup"
	"poolkeeper.io/poolkeeper/pkg/util/order"
)

// EC2's limits on a request.
const (
	maxFilterValues = 200
	maxFilterLength = 255
)

// caller answers one batch of questions in as few calls as it can.
type caller struct {
	client EC2
	budget *rate.Limiter
	calls  *prometheus.CounterVec

	answers map[Question]Answer
	// refusals holds the questions that EC2 finds fault with, even when they are asked alone.
	refusals map[Question]error
}

// answer goes through the batch by permission. A denial fails only the questions that need that permission.
// Any other failure, such as one to connect, also fails the rest, which spares an account that is in trouble.
func (c *caller) answer(ctx context.Context, batch []Question, trouble error) map[Question]lookup.Result[Answer] {
	results := map[Question]lookup.Result[Answer]{}
	for _, group := range []struct {
		topics []topic
		ask    func(context.Context, []Question) error
	}{
		{[]topic{topicFilters, topicID}, c.askSubnets},
		{[]topic{topicZones}, c.askZones},
		{[]topic{topicRoutes}, c.askRoutes},
		{[]topic{topicOffering}, c.askOfferings},
		{[]topic{topicTypeNames}, c.askTypeNames},
		{[]topic{topicType}, c.askTypes},
		{[]topic{topicImage}, c.askImages},
	} {
		questions := order.Keep(batch, func(q Question) bool { return slices.Contains(group.topics, q.topic) })
		err := trouble
		if err == nil && len(questions) > 0 {
			err = group.ask(ctx, questions)
		}
		for _, q := range questions {
			results[q] = lookup.Result[Answer]{Err: cmp.Or(c.refusals[q], err)}
		}
		if err != nil && !isDenied(err) {
			trouble = err
		}
	}
	for q, answer := range c.answers {
		results[q] = lookup.Result[Answer]{Answer: answer}
	}
	return results
}

// askSubnets stops at the first call that fails. Filters go first:
// their replies describe subnets in full, which often leaves no ID to ask for.
func (c *caller) askSubnets(ctx context.Context, questions []Question) error {
	var anywhere, inVPC, byID []Question
	for _, q := range questions {
		switch {
		case q.topic == topicID:
			byID = append(byID, q)
		case !q.combines():
			if err := c.isolate(ctx, []Question{q}, c.askFilters); err != nil {
				return err
			}
		case q.vpc == "":
			anywhere = append(anywhere, q)
		default:
			inVPC = append(inVPC, q)
		}
	}
	for _, byName := range [][]Question{inVPC, anywhere} {
		if err := c.together(ctx, byName, c.askNames); err != nil {
			return err
		}
	}
	var open []Question
	for _, q := range byID {
		if _, answered := c.answers[q]; !answered && IsID(q.subject) {
			open = append(open, q)
		} else if !answered {
			c.answers[q] = Answer{} // Text that is no ID is not sent, so it can never act as a pattern.
		}
	}
	return c.together(ctx, open, c.askIDs)
}

// together asks questions in as few calls as EC2's limit on filter values allows.
func (c *caller) together(
	ctx context.Context, questions []Question, ask func(context.Context, []Question) error,
) error {
	for len(questions) > 0 {
		values, fitting := map[string]bool{}, 0
		for ; fitting < len(questions); fitting++ {
			for _, value := range questions[fitting].filterValues() {
				values[value] = true
			}
			if len(values) > maxFilterValues && fitting > 0 {
				break
			}
		}
		if err := c.isolate(ctx, questions[:fitting], ask); err != nil {
			return err
		}
		questions = questions[fitting:]
	}
	return nil
}

// isolate halves a call that EC2 finds fault with, until the fault fails only its own question.
func (c *caller) isolate(ctx context.Context, questions []Question, ask func(context.Context, []Question) error) error {
	err := ask(ctx, questions)
	if !blamesQuestion(err) {
		return err
	}
	if len(questions) == 1 {
		c.refusals[questions[0]] = err
		return nil
	}
	half := len(questions) / 2
	if err := c.isolate(ctx, questions[:half], ask); err != nil {
		return err
	}
	return c.isolate(ctx, questions[half:], ask)
}

func filter(name string, values ...string) ec2types.Filter {
	return ec2types.Filter{Name: &name, Values: values}
}

// within limits a call to the questions' VPCs. Either all of them name one, or none does.
func within(questions ...Question) []ec2types.Filter {
	if questions[0].vpc == "" {
		return nil
	}
	return []ec2types.Filter{
		filter("vpc-id", valuesOf(questions, func(q Question) []string { return []string{q.vpc} })...),
	}
}

// valuesOf returns the distinct values that questions have, in order.
func valuesOf(questions []Question, of func(Question) []string) []string {
	return order.Sorted(order.Map(questions, of)...)
}

// askFilters takes one question, since only EC2 can tell what its filters match.
func (c *caller) askFilters(ctx context.Context, alone []Question) error {
	q := alone[0]
	filters := within(q)
	if q.zone != "" {
		filters = append(filters, filter("availability-zone", literals([]string{q.zone})...))
	}
	for _, f := range q.filters() {
		filters = append(filters, filter(f.Name, f.Values...))
	}
	subnets, err := c.describe(ctx, filters)
	if f, ok := errors.AsType[*failure](err); ok && rejectsFilters(f) {
		c.answers[q] = Answer{Rejected: f.cause}
		return nil
	}
	if err == nil {
		c.answers[q] = Answer{Subnets: subnets}
	}
	return err
}

// askNames leaves the zones out of the call, and sorts the reply by zone, VPC and name.
func (c *caller) askNames(ctx context.Context, questions []Question) error {
	names := valuesOf(questions, func(q Question) []string { names, _ := q.names(); return names })
	found, err := c.describe(ctx, append(within(questions...), filter(NameTag, names...)))
	if err != nil {
		return err
	}
	for _, q := range questions {
		names, _ := q.names()
		c.answers[q] = Answer{Subnets: slices.Clone(slices.DeleteFunc(slices.Clone(found), func(s Subnet) bool {
			return s.Zone != q.zone || (q.vpc != "" && s.VPC != q.vpc) || !slices.Contains(names, s.name)
		}))} // The outer copy frees the room of the other clusters' subnets.
	}
	return nil
}

// askIDs uses a filter, because with SubnetIds one unknown ID fails the whole call.
func (c *caller) askIDs(ctx context.Context, questions []Question) error {
	if _, err := c.describe(ctx,
		[]ec2types.Filter{filter("subnet-id", valuesOf(questions, Question.filterValues)...)}); err != nil {
		return err
	}
	for _, q := range questions {
		if _, found := c.answers[q]; !found {
			c.answers[q] = Answer{}
		}
	}
	return nil
}

func (c *caller) describe(ctx context.Context, filters []ec2types.Filter) ([]Subnet, error) {
	var subnets []Subnet
	pages := ec2.NewDescribeSubnetsPaginator(c.client,
		&ec2.DescribeSubnetsInput{Filters: filters, MaxResults: new(int32(1000))})
	err := eachPage(ctx, c, "DescribeSubnets", pages, func(page *ec2.DescribeSubnetsOutput) {
		subnets = append(subnets, order.Map(page.Subnets, fromEC2)...)
	})
	if err != nil {
		return nil, err
	}
	for _, s := range subnets {
		c.answers[ByID(s.ID)] = Answer{Subnets: []Subnet{s}}
	}
	return inOrder(subnets), nil
}

func inOrder(subnets []Subnet) []Subnet {
	slices.SortFunc(subnets, func(a, b Subnet) int { return strings.Compare(a.ID, b.ID) })
	return slices.CompactFunc(subnets, func(a, b Subnet) bool { return a.ID == b.ID })
}

func fromEC2(s ec2types.Subnet) Subnet {
	subnet := Subnet{ID: aws.ToString(s.SubnetId), Zone: aws.ToString(s.AvailabilityZone), VPC: aws.ToString(s.VpcId)}
	for _, tag := range s.Tags {
		switch value := aws.ToString(tag.Value); aws.ToString(tag.Key) {
		case "Name":
			subnet.name = value
		case "kubernetes.io/role/elb":
			subnet.forLoadBalancers = value == "" || value == "1"
		}
	}
	return subnet
}

func (c *caller) askZones(ctx context.Context, _ []Question) error {
	reply, err := call(ctx, c, "DescribeAvailabilityZones",
		func(ctx context.Context, _ ...option) (*ec2.DescribeAvailabilityZonesOutput, error) {
			return c.client.DescribeAvailabilityZones(ctx, &ec2.DescribeAvailabilityZonesInput{})
		})
	if err != nil {
		return err
	}
	var zones []string
	for _, zone := range reply.AvailabilityZones {
		if kind := aws.ToString(zone.ZoneType); kind == "availability-zone" || kind == "" {
			zones = append(zones, aws.ToString(zone.ZoneName))
		}
	}
	slices.Sort(zones)
	c.answers[OrdinaryZones()] = Answer{Zones: zones}
	return nil
}

func (c *caller) askRoutes(ctx context.Context, questions []Question) error {
	return c.together(ctx, questions, c.askRouteTables)
}

// askRouteTables lists whole VPCs, because a subnet that uses the main table is in no association.
func (c *caller) askRouteTables(ctx context.Context, questions []Question) error {
	var tables []ec2types.RouteTable
	pages := ec2.NewDescribeRouteTablesPaginator(c.client, &ec2.DescribeRouteTablesInput{
		Filters:    []ec2types.Filter{filter("vpc-id", valuesOf(questions, Question.filterValues)...)},
		MaxResults: new(int32(100)),
	})
	err := eachPage(ctx, c, "DescribeRouteTables", pages,
		func(page *ec2.DescribeRouteTablesOutput) { tables = append(tables, page.RouteTables...) })
	if err != nil {
		return err
	}
	for _, q := range questions {
		answer := Answer{public: map[string]bool{}}
		for _, table := range tables {
			if len(questions) > 1 && aws.ToString(table.VpcId) != q.subject {
				continue
			}
			public := slices.ContainsFunc(table.Routes,
				func(r ec2types.Route) bool { return strings.HasPrefix(aws.ToString(r.GatewayId), "igw") })
			for _, association := range table.Associations {
				if aws.ToBool(association.Main) {
					answer.mainIsPublic = public
				}
				answer.public[aws.ToString(association.SubnetId)] = public
			}
		}
		c.answers[q] = answer
	}
	return nil
}
