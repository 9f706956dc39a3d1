package subnet

import (
	"context"
	"errors"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/ec2"
	ec2types "github.com/aws/aws-sdk-go-v2/service/ec2/types"
	"github.com/prometheus/client_golang/prometheus"
	"golang.org/x/time/rate"
)

const (
	callTimeout = 10 * time.Second
	// maxPages ends a listing whose tokens never do.
	maxPages = 1000

	// EC2's limits on a request.
	maxFilterValues = 200
	maxFilterLength = 255
)

// caller answers one batch of questions in as few calls as it can.
type caller struct {
	client  EC2
	budget  *rate.Limiter
	calls   *prometheus.CounterVec
	answers map[Question]Answer
}

// answer fills c.answers, and stops at the first call that fails. Filters go first:
// their replies describe subnets in full, which often leaves no ID to ask for.
func (c *caller) answer(ctx context.Context, questions []Question) error {
	byName := map[string][]Question{} // by VPC
	var ids []string
	for _, q := range questions {
		var err error
		switch _, plain := q.names(); {
		case q.topic == topicID:
			ids = append(ids, q.subject)
		case q.topic == topicZones:
			err = c.askZones(ctx)
		case q.topic == topicRoutes:
			err = c.askRoutes(ctx, q)
		case plain:
			byName[q.vpc] = append(byName[q.vpc], q)
		default:
			err = c.askFilters(ctx, q)
		}
		if err != nil {
			return err
		}
	}
	for _, vpc := range slices.Sorted(maps.Keys(byName)) {
		if err := c.askNames(ctx, vpc, byName[vpc]); err != nil {
			return err
		}
	}
	return c.askIDs(ctx, ids)
}

func filter(name string, values ...string) ec2types.Filter {
	return ec2types.Filter{Name: &name, Values: values}
}

func within(vpc string) []ec2types.Filter {
	if vpc == "" {
		return nil
	}
	return []ec2types.Filter{filter("vpc-id", vpc)}
}

func (c *caller) askFilters(ctx context.Context, q Question) error {
	filters := within(q.vpc)
	if q.zone != "" {
		filters = append(filters, filter("availability-zone", literals([]string{q.zone})...))
	}
	for _, f := range q.filters() {
		filters = append(filters, filter(f.Name, f.Values...))
	}
	subnets, err := c.describe(ctx, filters)
	if f, ok := errors.AsType[*failure](err); ok && f.blamesFilters() {
		c.answers[q] = Answer{Rejected: f.cause}
		return nil
	}
	if err == nil {
		c.answers[q] = Answer{Subnets: subnets}
	}
	return err
}

// askNames leaves the zones out of the call and applies them to the reply.
func (c *caller) askNames(ctx context.Context, vpc string, questions []Question) error {
	wanted := map[string]bool{}
	for _, q := range questions {
		names, _ := q.names()
		for _, name := range names {
			wanted[name] = true
		}
	}
	found, err := c.describeEach(ctx, within(vpc), NameTag, slices.Sorted(maps.Keys(wanted)))
	if err != nil {
		return err
	}
	for _, q := range questions {
		names, _ := q.names()
		c.answers[q] = Answer{Subnets: slices.DeleteFunc(slices.Clone(found), func(s Subnet) bool {
			return s.Zone != q.zone || !slices.Contains(names, s.name)
		})}
	}
	return nil
}

// askIDs uses a filter, because with SubnetIds one unknown ID fails the whole call.
// Text that is no ID is not sent, so it can never act as a pattern.
func (c *caller) askIDs(ctx context.Context, ids []string) error {
	open := func(id string) bool { _, answered := c.answers[ByID(id)]; return !answered }
	toAsk := slices.DeleteFunc(slices.Clone(ids), func(id string) bool { return !open(id) || !IsID(id) })
	if _, err := c.describeEach(ctx, nil, "subnet-id", toAsk); err != nil {
		return err
	}
	for _, id := range ids {
		if open(id) {
			c.answers[ByID(id)] = Answer{}
		}
	}
	return nil
}

func (c *caller) describeEach(ctx context.Context, scope []ec2types.Filter, name string, values []string) ([]Subnet, error) {
	var all []Subnet
	for chunk := range slices.Chunk(values, maxFilterValues-len(scope)) {
		subnets, err := c.describe(ctx, append(slices.Clip(scope), filter(name, chunk...)))
		if err != nil {
			return nil, err
		}
		all = append(all, subnets...)
	}
	return inOrder(all), nil
}

func (c *caller) describe(ctx context.Context, filters []ec2types.Filter) ([]Subnet, error) {
	var subnets []Subnet
	err := c.pages(ctx, "DescribeSubnets", func(ctx context.Context, token *string) (*string, error) {
		page, err := c.client.DescribeSubnets(ctx, &ec2.DescribeSubnetsInput{Filters: filters, MaxResults: new(int32(1000)), NextToken: token})
		if err != nil {
			return nil, err
		}
		for _, s := range page.Subnets {
			subnets = append(subnets, fromEC2(s))
		}
		return page.NextToken, nil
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

func (c *caller) askZones(ctx context.Context) error {
	return c.pages(ctx, "DescribeAvailabilityZones", func(ctx context.Context, _ *string) (*string, error) {
		reply, err := c.client.DescribeAvailabilityZones(ctx, &ec2.DescribeAvailabilityZonesInput{})
		if err != nil {
			return nil, err
		}
		var zones []string
		for _, zone := range reply.AvailabilityZones {
			if kind := aws.ToString(zone.ZoneType); kind == "availability-zone" || kind == "" {
				zones = append(zones, aws.ToString(zone.ZoneName))
			}
		}
		slices.Sort(zones)
		c.answers[OrdinaryZones()] = Answer{Zones: zones}
		return nil, nil
	})
}

// askRoutes lists a whole VPC, because a subnet that uses the main table is in no association.
func (c *caller) askRoutes(ctx context.Context, q Question) error {
	answer := Answer{public: map[string]bool{}}
	err := c.pages(ctx, "DescribeRouteTables", func(ctx context.Context, token *string) (*string, error) {
		page, err := c.client.DescribeRouteTables(ctx, &ec2.DescribeRouteTablesInput{
			Filters: []ec2types.Filter{filter("vpc-id", q.subject)}, MaxResults: new(int32(100)), NextToken: token,
		})
		if err != nil {
			return nil, err
		}
		for _, table := range page.RouteTables {
			public := slices.ContainsFunc(table.Routes, func(r ec2types.Route) bool { return strings.HasPrefix(aws.ToString(r.GatewayId), "igw") })
			for _, association := range table.Associations {
				if aws.ToBool(association.Main) {
					answer.mainIsPublic = public
				}
				answer.public[aws.ToString(association.SubnetId)] = public
			}
		}
		return page.NextToken, nil
	})
	if err == nil {
		c.answers[q] = answer
	}
	return err
}

// pages calls until there is no token; an empty page can still have one. Each call has its own deadline.
func (c *caller) pages(ctx context.Context, action string, call func(context.Context, *string) (*string, error)) error {
	var token *string
	for range maxPages {
		if err := c.budget.Wait(ctx); err != nil {
			return &failure{action: action, cause: "poolkeeper's request budget for the account is used up", result: resultThrottled}
		}
		limited, cancel := context.WithTimeout(ctx, callTimeout)
		next, err := call(limited, token)
		cancel()
		if err != nil {
			failed := classify(action, err)
			c.calls.WithLabelValues(action, failed.result).Inc()
			return failed
		}
		c.calls.WithLabelValues(action, resultOK).Inc()
		if token = next; aws.ToString(token) == "" {
			return nil
		}
	}
	return &failure{action: action, cause: "the listing does not end", result: resultError}
}
