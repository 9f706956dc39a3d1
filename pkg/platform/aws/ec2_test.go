package aws_test

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/aws/aws-sdk-go-v2/service/ec2"
	ec2types "github.com/aws/aws-sdk-go-v2/service/ec2/types"
	"github.com/aws/smithy-go"
)

type network struct{ id, zone, vpc, name string }

func (w *cluster) change(edit func()) {
	w.mu.Lock()
	defer w.mu.Unlock()
	edit()
}

// addSubnet replaces a subnet with the same ID.
func (w *cluster) addSubnet(id, zone, vpc, name string) {
	w.removeSubnet(id)
	w.change(func() { w.networks = append(w.networks, network{id, zone, vpc, name}) })
}

func (w *cluster) removeSubnet(id string) {
	w.change(func() { w.networks = slices.DeleteFunc(w.networks, func(n network) bool { return n.id == id }) })
}

func (w *cluster) tag(zone, name string) { w.addSubnet(private(zone), zone, clusterVPC, name) }
func (w *cluster) deny(action string)    { w.change(func() { w.failing = action }) }

func (w *cluster) callCount() (calls int) {
	w.change(func() { calls = w.calls })
	return calls
}

func (w *cluster) answer(action string) (networks []network, err error) {
	w.change(func() {
		if w.calls++; w.failing != "" && strings.HasPrefix(action, w.failing) {
			err = &smithy.GenericAPIError{Code: "UnauthorizedOperation", Message: fmt.Sprint("request ", w.calls)}
		}
		networks = slices.Clone(w.networks)
	})
	return networks, err
}

func (w *cluster) describeSubnets(_ context.Context, in *ec2.DescribeSubnetsInput, _ ...func(*ec2.Options)) (*ec2.DescribeSubnetsOutput, error) {
	networks, err := w.answer("DescribeSubnets")
	out := &ec2.DescribeSubnetsOutput{}
	for _, n := range networks {
		values, matches := map[string]string{"subnet-id": n.id, "availability-zone": n.zone, "vpc-id": n.vpc, "tag:Name": n.name}, true
		for _, filter := range in.Filters {
			value, known := values[*filter.Name]
			if !known {
				return nil, &smithy.GenericAPIError{Code: "InvalidParameterValue"}
			}
			matches = matches && slices.Contains(filter.Values, value)
		}
		if matches {
			out.Subnets = append(out.Subnets, ec2types.Subnet{
				SubnetId: &n.id, AvailabilityZone: &n.zone, VpcId: &n.vpc, Tags: []ec2types.Tag{{Key: new("Name"), Value: &n.name}},
			})
		}
	}
	return out, err
}

func (w *cluster) describeRouteTables(context.Context, *ec2.DescribeRouteTablesInput, ...func(*ec2.Options)) (*ec2.DescribeRouteTablesOutput, error) {
	networks, err := w.answer("DescribeRouteTables")
	table := ec2types.RouteTable{Routes: []ec2types.Route{{GatewayId: new("igw-1")}}}
	for _, n := range networks {
		if strings.Contains(n.id, "public") {
			table.Associations = append(table.Associations, ec2types.RouteTableAssociation{SubnetId: &n.id})
		}
	}
	return &ec2.DescribeRouteTablesOutput{RouteTables: []ec2types.RouteTable{table}}, err
}

func (w *cluster) describeZones(context.Context, *ec2.DescribeAvailabilityZonesInput, ...func(*ec2.Options)) (*ec2.DescribeAvailabilityZonesOutput, error) {
	_, err := w.answer("DescribeAvailabilityZones")
	zones := []ec2types.AvailabilityZone{{ZoneName: new(localZone), ZoneType: new("local-zone")}}
	for _, zone := range []string{d, c, a, b} {
		zones = append(zones, ec2types.AvailabilityZone{ZoneName: &zone, ZoneType: new("availability-zone")})
	}
	return &ec2.DescribeAvailabilityZonesOutput{AvailabilityZones: zones}, err
}
