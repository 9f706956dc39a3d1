package reconcile_test

import (
	"context"
	"testing"
	"testing/synctest"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/ec2"
	ec2types "github.com/aws/aws-sdk-go-v2/service/ec2/types"
	"github.com/aws/smithy-go"
	"go.uber.org/mock/gomock"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	hivev1 "poolkeeper.io/poolkeeper/pkg/apis/hive/v1"
	"poolkeeper.io/poolkeeper/pkg/providers"
	"poolkeeper.io/poolkeeper/pkg/providers/aws/subnet"
	"poolkeeper.io/poolkeeper/pkg/reconcile"
	"poolkeeper.io/poolkeeper/test/mock"
)

// moveToAWS leaves the pool without sets and listing one subnet, for which EC2 expects that many calls.
func (w *world) moveToAWS(calls int) {
	cloud := mock.NewMockEC2(gomock.NewController(w.t))
	cloud.EXPECT().DescribeSubnets(gomock.Any(), gomock.Any(), gomock.Any()).Times(calls).
		Return(&ec2.DescribeSubnetsOutput{
			Subnets: []ec2types.Subnet{{SubnetId: new("subnet-1"), AvailabilityZone: new("a"), VpcId: new("vpc-1")}},
		}, nil)
	denied := &smithy.GenericAPIError{Code: "UnauthorizedOperation"}
	cloud.EXPECT().DescribeInstanceTypeOfferings(gomock.Any(), gomock.Any(), gomock.Any()).AnyTimes().
		Return(nil, denied)
	cloud.EXPECT().DescribeInstanceTypes(gomock.Any(), gomock.Any(), gomock.Any()).AnyTimes().Return(nil, denied)
	clear(w.Spoke.Sets)
	w.Cluster.Spec.Platform.AWS = &hivev1.AWSCluster{Region: "r"}
	w.Pool.Spec.Platform = hivev1.MachinePoolPlatform{AWS: &hivev1.AWSPool{
		InstanceType: "m6i.large", Subnets: []string{"subnet-1"},
		RootVolume: hivev1.AWSRootVolume{Size: 120, Type: "gp3"},
	}}
	w.runner.Clouds = providers.NewClouds(func(context.Context, *hivev1.ClusterDeployment) (subnet.Account, error) {
		return subnet.Account{Connect: func(context.Context) (subnet.EC2, error) { return cloud, nil }}, nil
	}, nil, nil)
}

func TestAPoolThatWasWaitingUsesTheAnswersThatAnotherGot(t *testing.T) {
	for name, c := range map[string]struct {
		// Both count from the other pool's look-up.
		created, firstPass time.Duration
		calls              int
	}{
		"a minute into a start": {-time.Hour, time.Minute, 1},
		"long after a start":    {-time.Hour, 6 * time.Minute, 2},
		"created with it":       {500 * time.Millisecond, 500 * time.Millisecond, 1},
		"created after it":      {2 * time.Second, 2 * time.Second, 2},
		"on a hub that is fast": {time.Hour, 2 * time.Second, 2},
	} {
		t.Run(name, func(t *testing.T) {
			inWorld(t, func(_ *testing.T, w *world) {
				w.moveToAWS(c.calls)
				created := metav1.NewTime(time.Now().Add(c.created))
				w.pass()
				time.Sleep(c.firstPass)

				w.memory, w.Pool.CreationTimestamp = reconcile.Memory{}, created
				w.pass()
				synctest.Wait()
			})
		})
	}
}
