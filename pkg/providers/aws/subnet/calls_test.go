package subnet_test

import (
	"context"
	"errors"
	"fmt"
	"net"
	"strings"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/ec2"
	ec2types "github.com/aws/aws-sdk-go-v2/service/ec2/types"
	"github.com/aws/smithy-go"
	machinev1 "github.com/openshift/api/machine/v1beta1"
	"github.com/prometheus/client_golang/prometheus/testutil"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.uber.org/mock/gomock"
	"k8s.io/apimachinery/pkg/util/validation"

	"poolkeeper.io/poolkeeper/pkg/providers/aws/subnet"
)

func TestOneCallAnswersAWholeCluster(t *testing.T) {
	onBench(t, func(t *testing.T, b *bench) {
		b.expect("", filters{"tag:Name": {"new-a", "new-b", "new-c", "old-a"}}).Return(page("",
			named("subnet-b2", "b", "new-b"), named("subnet-a", "a", "old-a"), named("subnet-b1", "b", "new-b"),
			named("subnet-elsewhere", "d", "new-c")), nil)
		one, several, none := subnet.ByName("a", "old-a", "new-a"), subnet.ByName("b", "new-b"),
			subnet.ByName("c", "new-c")

		b.ask(need(subnet.ByID("subnet-a"), one, several, none, one))

		assert.Equal(t, []string{"subnet-a"}, b.ids(one))
		assert.Equal(t, []string{"subnet-b1", "subnet-b2"}, b.ids(several))
		assert.Empty(t, b.ids(none))
		found := b.answer(subnet.ByID("subnet-a")).Subnets[0]
		assert.Equal(t, []string{"a", "vpc-1"}, []string{found.Zone, found.VPC})
	})
}

func TestUnknownIDSpoilsNoOtherAndTextIsNoPattern(t *testing.T) {
	onBench(t, func(t *testing.T, b *bench) {
		b.expect("", filters{"subnet-id": {"subnet-1", "subnet-gone"}}).
			Return(page("", named("subnet-1", "a", "")), nil)

		b.ask(need(subnet.ByID("subnet-1"), subnet.ByID("subnet-gone"), subnet.ByID("subnet-*"), subnet.ByID("")))

		assert.Equal(t, []string{"subnet-1"}, b.ids(subnet.ByID("subnet-1")))
		for _, id := range []string{"subnet-gone", "subnet-*", ""} {
			assert.Empty(t, b.ids(subnet.ByID(id)))
		}
	})
}

func TestFiltersReachEC2AsTheSpokeSendsThem(t *testing.T) {
	pattern := []machinev1.Filter{{Name: "tag:Name", Values: []string{"demo-*"}}}
	for name, tc := range map[string]struct {
		question subnet.Question
		want     filters
	}{
		"a set's wildcards stay patterns": {
			subnet.ByFilters("a", pattern), filters{"availability-zone": {"a"}, "tag:Name": {"demo-*"}},
		},
		"no zone adds no filter": {subnet.ByFilters("", pattern), filters{"tag:Name": {"demo-*"}}},
		"several filters": {
			subnet.ByFilters("a", []machinev1.Filter{
				{Name: "tag:Name", Values: []string{"x"}}, {Name: "vpc-id", Values: []string{"v", "w"}},
			}),
			filters{"availability-zone": {"a"}, "tag:Name": {"x"}, "vpc-id": {"v", "w"}},
		},
		"a pool's text is escaped": {
			subnet.ByName("*", `x-*?\`), filters{"availability-zone": {`\*`}, "tag:Name": {`x-\*\?\\`}},
		},
	} {
		t.Run(name, func(t *testing.T) {
			onBench(t, func(t *testing.T, b *bench) {
				b.expect("", tc.want).Return(page("", named("subnet-1", "a", "demo-1")), nil)
				b.ask(need(tc.question))
				assert.Equal(t, []string{"subnet-1"}, b.ids(tc.question))
			})
		})
	}
}

func TestRejectedFiltersSpoilNoOtherQuestion(t *testing.T) {
	onBench(t, func(t *testing.T, b *bench) {
		bad := subnet.ByFilters("", []machinev1.Filter{{Name: "colour", Values: []string{"red"}}})
		good := subnet.ByName("a", "x")
		b.expect("", filters{"colour": {"red"}}).Return(nil, &smithy.GenericAPIError{Code: "InvalidParameterValue"})
		b.expect("", filters{"tag:Name": {"x"}}).Return(page("", named("subnet-1", "a", "x")), nil)

		b.ask(need(bad, good))

		assert.Equal(t, subnet.Answer{Rejected: "InvalidParameterValue"}, b.answer(bad))
		assert.Equal(t, []string{"subnet-1"}, b.ids(good))
	})
}

func TestPaging(t *testing.T) {
	q, want := subnet.ByName("a", "x"), filters{"tag:Name": {"x"}}
	t.Run("goes on past empty pages", func(t *testing.T) {
		onBench(t, func(t *testing.T, b *bench) {
			gomock.InOrder(
				b.expect("", want).Return(page("2"), nil),
				b.expect("2", want).Return(page("3", named("subnet-2", "a", "x")), nil),
				b.expect("3", want).Return(page("4"), nil),
				b.expect("4", want).Return(page("", named("subnet-1", "a", "x"), named("subnet-2", "a", "x")), nil))
			b.ask(need(q))
			assert.Equal(t, []string{"subnet-1", "subnet-2"}, b.ids(q))
		})
	})
	t.Run("a listing that breaks off is no answer", func(t *testing.T) {
		onBench(t, func(t *testing.T, b *bench) {
			b.expect("", want).Return(page("2", named("subnet-1", "a", "x")), nil)
			b.expect("2", want).Return(nil, errors.New("cut off"))
			b.ask(need(q))
			require.Error(t, b.failure(q))
			result, _ := b.known(q, time.Time{})
			assert.Empty(t, result.Answer.Subnets)
		})
	})
	t.Run("a listing that never ends is given up", func(t *testing.T) {
		onBench(t, func(t *testing.T, b *bench) {
			b.expectAny().Return(page("again"), nil).AnyTimes()
			b.ask(need(q))
			time.Sleep(time.Hour)
			assert.ErrorContains(t, b.failure(q), "does not end")
		})
	})
}

func TestRequestsKeepToEC2sLimits(t *testing.T) {
	onBench(t, func(t *testing.T, b *bench) {
		questions, chunks := manyIDs(401), map[string][]int{}
		for i := range 150 {
			questions = append(questions, subnet.ByName("a", fmt.Sprint("old-", i), fmt.Sprint("new-", i)))
		}
		b.expectAny().Times(5).
			DoAndReturn(
				func(_ context.Context, in *ec2.DescribeSubnetsInput, _ ...func(
					*ec2.Options,
				)) (*ec2.DescribeSubnetsOutput, error) {
					filter := in.Filters[0]
					chunks[*filter.Name] = append(chunks[*filter.Name], len(filter.Values))
					last := filter.Values[len(filter.Values)-1]
					return page("", named("subnet-"+strings.TrimPrefix(last, "subnet-"), "a", last)), nil
				})

		b.ask(need(questions...))

		assert.Equal(t, map[string][]int{"subnet-id": {200, 200, 1}, "tag:Name": {200, 100}}, chunks)
		assert.Equal(t, []string{"subnet-99"}, b.ids(questions[99]))
		assert.Equal(t, []string{"subnet-old-99"}, b.ids(questions[401+99]))
	})
}

func TestOrdinaryZones(t *testing.T) {
	onBench(t, func(t *testing.T, b *bench) {
		reply := &ec2.DescribeAvailabilityZonesOutput{}
		for _, zone := range [][2]string{
			{"b", "availability-zone"}, {"lax", "local-zone"}, {"wl", "wavelength-zone"}, {"a", "availability-zone"},
		} {
			reply.AvailabilityZones = append(reply.AvailabilityZones,
				ec2types.AvailabilityZone{ZoneName: &zone[0], ZoneType: &zone[1]})
		}
		b.ec2.DescribeAvailabilityZones(gomock.Any(), gomock.Any()).Return(reply, nil)
		b.ask(need(subnet.OrdinaryZones()))
		assert.Equal(t, []string{"a", "b"}, b.answer(subnet.OrdinaryZones()).Zones)
	})
}

func TestPublicAndPrivate(t *testing.T) {
	const internet, nat = "igw-1", "local"
	table := func(gateway string, association ec2types.RouteTableAssociation) []ec2types.RouteTable {
		return []ec2types.RouteTable{{Routes: []ec2types.Route{
			{}, {GatewayId: &gateway},
		}, Associations: []ec2types.RouteTableAssociation{association}}}
	}
	for name, tc := range map[string]struct {
		main, own string
		elbTag    *string
		public    bool
	}{
		"own table to the internet":   {main: nat, own: internet, public: true},
		"own table beats the main":    {main: internet, own: nat},
		"main table to the internet":  {main: internet, public: true},
		"main table without":          {main: nat},
		"load balancer tag 1":         {main: nat, elbTag: new("1"), public: true},
		"load balancer tag, no value": {main: nat, elbTag: new(""), public: true},
		"load balancer tag 0":         {main: nat, elbTag: new("0")},
	} {
		t.Run(name, func(t *testing.T) {
			onBench(t, func(t *testing.T, b *bench) {
				described, second := named("subnet-1", "a", "x"), &ec2.DescribeRouteTablesOutput{}
				if tc.elbTag != nil {
					described.Tags = append(described.Tags,
						ec2types.Tag{Key: new("kubernetes.io/role/elb"), Value: tc.elbTag})
				}
				if tc.own != "" {
					second.RouteTables = table(tc.own, ec2types.RouteTableAssociation{SubnetId: described.SubnetId})
				}
				input := func(token *string) *ec2.DescribeRouteTablesInput {
					return &ec2.DescribeRouteTablesInput{
						Filters:    []ec2types.Filter{{Name: new("vpc-id"), Values: []string{"vpc-1"}}},
						MaxResults: new(int32(100)), NextToken: token,
					}
				}
				b.expectAny().Return(page("", described), nil)
				b.ec2.DescribeRouteTables(gomock.Any(), input(nil), gomock.Any()).Return(&ec2.DescribeRouteTablesOutput{
					RouteTables: table(tc.main, ec2types.RouteTableAssociation{Main: new(true)}), NextToken: new("2"),
				}, nil)
				b.ec2.DescribeRouteTables(gomock.Any(), input(new("2")), gomock.Any()).Return(second, nil)

				b.ask(need(subnet.ByID("subnet-1"), subnet.RoutesOf("vpc-1")))

				assert.Equal(t, tc.public,
					b.answer(subnet.RoutesOf("vpc-1")).IsPublic(b.answer(subnet.ByID("subnet-1")).Subnets[0]))
			})
		})
	}
}

func TestFailureReadsTheSameEachTime(t *testing.T) {
	const varying = "RequestID: 7f3a, key AKIAEXAMPLE"
	api := func(operation, code string) error {
		return &smithy.OperationError{
			OperationName: operation, Err: &smithy.GenericAPIError{Code: code, Message: varying},
		}
	}
	for _, tc := range []struct {
		err                  error
		text, remedy, result string
	}{
		{api("DescribeSubnets", "UnauthorizedOperation"), "DescribeSubnets failed: UnauthorizedOperation",
			"IAM policy", "denied"},
		{api("DescribeSubnets", "RequestLimitExceeded"), "DescribeSubnets failed: RequestLimitExceeded",
			"API rate", "throttled"},
		{api("DescribeSubnets", "InternalError"), "DescribeSubnets failed: InternalError", "back-off", "error"},
		{
			&smithy.OperationError{OperationName: "DescribeSubnets", Err: fmt.Errorf("get credentials: %w",
				api("AssumeRole", "AccessDenied"))},
			"AssumeRole failed: AccessDenied", "IAM policy", "denied",
		},
		{&net.OpError{
			Op: "dial", Err: errors.New(varying),
		}, "DescribeSubnets failed: the endpoint cannot be reached", "route", "error"},
		{errors.New(varying), "DescribeSubnets failed: no valid reply", "back-off", "error"},
	} {
		t.Run(tc.text, func(t *testing.T) {
			onBench(t, func(t *testing.T, b *bench) {
				q := subnet.ByID("subnet-1")
				b.expectAny().Return(nil, tc.err)

				b.ask(need(q))

				require.EqualError(t, b.failure(q), tc.text)
				assert.Contains(t, subnet.Remedy(b.failure(q)), tc.remedy)
				assert.NoError(t, testutil.GatherAndCompare(b.metrics, strings.NewReader(
					"# HELP poolkeeper_ec2_calls_total Calls to EC2.\n# TYPE poolkeeper_ec2_calls_total counter\n"+
						`poolkeeper_ec2_calls_total{action="DescribeSubnets",result="`+tc.result+`"} 1`+"\n"),
					"poolkeeper_ec2_calls_total"))
			})
		})
	}
}

func TestIDFromARN(t *testing.T) {
	for arn, want := range map[string]string{
		"arn:aws:ec2:us-east-1:123456789012:subnet/subnet-0abc":            "subnet-0abc",
		"arn:aws-us-gov:ec2:us-gov-west-1:123456789012:subnet/subnet-0abc": "subnet-0abc",
		"arn:aws:ec2:us-east-1:123456789012:vpc/subnet-0abc":               "",
		"arn:aws:rds:us-east-1:123456789012:subnet/subnet-0abc":            "",
		"arn:aws:ec2:us-east-1:123456789012:subnet/subnet-*":               "",
		"arn:aws:ec2:us-east-1:123456789012:subnet/subnet-0abc\n":          "",
		"subnet-0abc": "",
	} {
		id, ok := subnet.IDFromARN(arn)
		assert.Equal(t, want, id, arn)
		assert.Equal(t, want != "", ok, arn)
	}
}

func FuzzARN(f *testing.F) {
	f.Add("arn:aws:ec2:us-east-1:123456789012:subnet/subnet-0abc")
	f.Add("arn:aws:ec2:::subnet/subnet-" + strings.Repeat("a", 57))
	f.Add("arn:::::")
	f.Fuzz(func(t *testing.T, arn string) {
		id, ok := subnet.IDFromARN(arn)
		if !ok {
			require.Empty(t, id)
			return
		}
		require.True(t, strings.HasSuffix(arn, ":subnet/"+id))
		require.Empty(t, validation.IsValidLabelValue(id), "the ID becomes a label")
	})
}
