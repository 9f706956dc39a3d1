package subnet_test

import (
	"context"
	"fmt"
	"testing"
	"testing/synctest"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/ec2"
	ec2types "github.com/aws/aws-sdk-go-v2/service/ec2/types"
	"github.com/prometheus/client_golang/prometheus"
	"github.com/stretchr/testify/require"
	"go.uber.org/mock/gomock"

	"poolkeeper.io/poolkeeper/pkg/providers/aws/subnet"
	"poolkeeper.io/poolkeeper/test/mock"
)

// bench is a Resolver on a mocked EC2, which fails the test on any call that it does not expect.
type bench struct {
	*subnet.Resolver

	t       *testing.T
	ec2     *mock.MockEC2MockRecorder
	account subnet.Account
	metrics *prometheus.Registry
}

// onBench runs a test on a fake clock.
func onBench(t *testing.T, test func(*testing.T, *bench)) {
	t.Helper()
	synctest.Test(t, func(t *testing.T) {
		client, metrics := mock.NewMockEC2(gomock.NewController(t)), prometheus.NewRegistry()
		test(t, &bench{Resolver: subnet.NewResolver(metrics), t: t, ec2: client.EXPECT(), metrics: metrics,
			account: subnet.Account{
				Key: "tenant", Budget: "payer",
				Connect: func(context.Context) (subnet.EC2, error) { return client, nil },
			}})
	})
}

// ask returns when the next look-up is due, once those that it started can get no further without time passing.
func (b *bench) ask(request subnet.Request) time.Time {
	if request.Wake == nil {
		request.Wake = func() {}
	}
	next := b.Ask(b.t.Context(), b.account, request)
	synctest.Wait()
	return next
}

func need(questions ...subnet.Question) subnet.Request { return subnet.Request{Needed: questions} }

func (b *bench) answer(q subnet.Question) subnet.Answer {
	b.t.Helper()
	answer, known := b.Known(b.account, q, time.Time{})
	require.True(b.t, known)
	return answer
}

func (b *bench) ids(q subnet.Question) []string {
	b.t.Helper()
	answer := b.answer(q)
	require.NoError(b.t, answer.Err)
	var ids []string
	for _, found := range answer.Subnets {
		ids = append(ids, found.ID)
	}
	return ids
}

type filters map[string][]string

// expect wants a DescribeSubnets with just these filters, and never with SubnetIds.
func (b *bench) expect(token string, want filters) *gomock.Call {
	return b.ec2.DescribeSubnets(gomock.Any(), gomock.Cond(func(in *ec2.DescribeSubnetsInput) bool {
		got := filters{}
		for _, filter := range in.Filters {
			got[*filter.Name] = filter.Values
		}
		return len(in.SubnetIds) == 0 && aws.ToString(in.NextToken) == token &&
			fmt.Sprintf("%q", got) == fmt.Sprintf("%q", want)
	}))
}

func (b *bench) expectAny() *gomock.Call { return b.ec2.DescribeSubnets(gomock.Any(), gomock.Any()) }

func page(next string, subnets ...ec2types.Subnet) *ec2.DescribeSubnetsOutput {
	return &ec2.DescribeSubnetsOutput{NextToken: &next, Subnets: subnets}
}

func named(id, zone, name string) ec2types.Subnet {
	return ec2types.Subnet{SubnetId: &id, AvailabilityZone: &zone, VpcId: new("vpc-1"), Tags: []ec2types.Tag{
		{Key: new("Name"), Value: &name},
	}}
}

func manyIDs(n int) []subnet.Question {
	questions := make([]subnet.Question, n)
	for i := range questions {
		questions[i] = subnet.ByID(fmt.Sprintf("subnet-%d", i))
	}
	return questions
}
