package subnet_test

import (
	"cmp"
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

	"poolkeeper.io/poolkeeper/pkg/lookup"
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

// request is what one plan requires, and what it only has checked.
type request struct {
	Needed, Checked []subnet.Question
	NotBefore       time.Time
	MaxAge          time.Duration
	Wake            func()
}

func need(questions ...subnet.Question) request { return request{Needed: questions} }

// plan reads the answers as a plan does, and returns the function that sends what was lacking.
func (b *bench) plan(r request) (start func() time.Time) {
	if r.Wake == nil {
		r.Wake = func() {}
	}
	reader := b.Reader(b.account,
		lookup.Freshness{NotBefore: r.NotBefore, MaxAge: cmp.Or(r.MaxAge, time.Hour)})
	for _, q := range r.Needed {
		reader.Require(q)
	}
	for _, q := range r.Checked {
		reader.Recall(q)
	}
	return func() time.Time { return reader.Questions().Ask(r.Wake) }
}

func (b *bench) start(r request) time.Time { return b.plan(r)() }

// ask returns when the next look-up is due, once those that it started can get no further without time passing.
func (b *bench) ask(r request) time.Time {
	next := b.start(r)
	synctest.Wait()
	return next
}

func (b *bench) known(q subnet.Question, notBefore time.Time) (lookup.Result[subnet.Answer], bool) {
	reader := b.Reader(b.account, lookup.Freshness{NotBefore: notBefore})
	answer, answered := reader.Require(q)
	return lookup.Result[subnet.Answer]{Answer: answer, Err: reader.Failure()}, answered || reader.Failure() != nil
}

func (b *bench) failure(q subnet.Question) error {
	b.t.Helper()
	result, known := b.known(q, time.Time{})
	require.True(b.t, known)
	return result.Err
}

func (b *bench) answer(q subnet.Question) subnet.Answer {
	b.t.Helper()
	result, known := b.known(q, time.Time{})
	require.True(b.t, known)
	require.NoError(b.t, result.Err)
	return result.Answer
}

func (b *bench) ids(q subnet.Question) []string {
	b.t.Helper()
	var ids []string
	for _, found := range b.answer(q).Subnets {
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
	}), gomock.Any())
}

func (b *bench) expectAny() *gomock.Call {
	return b.ec2.DescribeSubnets(gomock.Any(), gomock.Any(), gomock.Any())
}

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
