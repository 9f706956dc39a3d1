package subnet_test

import (
	"context"
	"fmt"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/ec2"
	"github.com/aws/smithy-go"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"poolkeeper.io/poolkeeper/pkg/providers/aws/subnet"
	"poolkeeper.io/poolkeeper/test/lab/fakeaws"
)

// picky is an EC2 that finds fault with any call that names one subnet.
type picky struct {
	subnet.EC2
	refusedName string
}

func (p picky) DescribeSubnets(
	ctx context.Context, in *ec2.DescribeSubnetsInput, options ...func(*ec2.Options),
) (*ec2.DescribeSubnetsOutput, error) {
	for _, filter := range in.Filters {
		if slices.Contains(filter.Values, p.refusedName) {
			return nil, &smithy.GenericAPIError{Code: "InvalidParameterValue"}
		}
	}
	return p.EC2.DescribeSubnets(ctx, in, options...)
}

func TestClustersOfOneAccountShareCallsAndOneBadQuestionFailsOnlyItself(t *testing.T) {
	onBench(t, func(t *testing.T, b *bench) {
		const clusters, bad, zone = 600, 333, fakeaws.Region + "a"
		cloud := fakeaws.New()
		b.account = subnet.Account{Key: "shared", Connect: func(context.Context) (subnet.EC2, error) {
			return picky{EC2: cloud.EC2(fakeaws.Region, "key"), refusedName: "refused"}, nil
		}}
		type cluster struct {
			id             string
			byName, routes subnet.Question
		}
		fleet := make([]cluster, clusters)
		var woken atomic.Int32
		for i := range fleet {
			// Clusters share names, so that only the VPC tells their subnets apart.
			vpc, name := cloud.AddVPC(), fmt.Sprint("private-", i%7)
			if i == bad {
				name = "refused"
			}
			id := cloud.AddSubnet(fakeaws.Subnet{VPC: vpc, Zone: zone, Name: name, Public: i%2 == 0})
			fleet[i] = cluster{id, subnet.ByName(zone, name).In(vpc), subnet.RoutesOf(vpc)}
			b.start(request{
				Needed: []subnet.Question{subnet.ByID(id), fleet[i].byName, fleet[i].routes},
				Wake:   func() { woken.Add(1) },
			})
			time.Sleep(10 * time.Millisecond)
		}
		time.Sleep(10 * time.Second)

		assert.EqualValues(t, clusters, woken.Load())
		assert.LessOrEqual(t, cloud.Count(), clusters/5)
		for i, c := range fleet {
			own := b.answer(subnet.ByID(c.id)).Subnets
			require.Len(t, own, 1)
			assert.Equal(t, i%2 == 0, b.answer(c.routes).IsPublic(own[0]), "cluster %d", i)
			if i == bad {
				assert.EqualError(t, b.failure(c.byName), "DescribeSubnets failed: InvalidParameterValue")
			} else {
				assert.Equal(t, subnet.Answer{Subnets: own}, b.answer(c.byName), "cluster %d", i)
			}
		}
	})
}

// Commands read a few clusters at a time, so no question comes until those that wait are answered.
func TestCallersThatWaitForTheirAnswersAreNotGatheredInVain(t *testing.T) {
	onBench(t, func(t *testing.T, b *bench) {
		const callers, rounds = 32, 100
		cloud := fakeaws.New()
		b.account = subnet.Account{Key: "shared", Connect: func(context.Context) (subnet.EC2, error) {
			return cloud.EC2(fakeaws.Region, "key"), nil
		}}
		began := time.Now()
		var group sync.WaitGroup
		for caller := range callers {
			group.Go(func() {
				for round := range rounds {
					answered := make(chan struct{})
					b.start(request{
						Needed: []subnet.Question{subnet.ByID(fmt.Sprint("subnet-", caller*rounds+round))},
						Wake:   func() { close(answered) },
					})
					<-answered
				}
			})
		}
		group.Wait()

		assert.LessOrEqual(t, time.Since(began), rounds*500*time.Millisecond)
		assert.Less(t, cloud.Count(), 2*rounds)
	})
}

func TestDeniedRoutesCostNoSubnet(t *testing.T) {
	onBench(t, func(t *testing.T, b *bench) {
		cloud := fakeaws.New()
		vpc := cloud.AddVPC()
		id := cloud.AddSubnet(fakeaws.Subnet{VPC: vpc, Zone: fakeaws.Region + "a"})
		cloud.SetFault("key", fakeaws.Denied, "DescribeRouteTables")
		b.account.Connect = func(context.Context) (subnet.EC2, error) { return cloud.EC2(fakeaws.Region, "key"), nil }

		b.ask(need(subnet.RoutesOf(vpc), subnet.ByID(id)))

		assert.Error(t, b.failure(subnet.RoutesOf(vpc)))
		assert.Equal(t, []string{id}, b.ids(subnet.ByID(id)))
	})
}
