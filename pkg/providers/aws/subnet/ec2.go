package subnet

//go:generate sh -c "$(../../../../hack/tool.sh mockgen) -source=ec2.go -destination=../../../../test/mock/ec2.go -package=mock -write_command_comment=false"

import (
	"context"

	"github.com/aws/aws-sdk-go-v2/service/ec2"
)

// EC2 is the part of the EC2 API that finds subnets, and checks a launch.
type EC2 interface {
	ec2.DescribeSubnetsAPIClient
	ec2.DescribeRouteTablesAPIClient
	ec2.DescribeInstanceTypesAPIClient
	ec2.DescribeInstanceTypeOfferingsAPIClient
	ec2.DescribeImagesAPIClient
	DescribeAvailabilityZones(
		context.Context, *ec2.DescribeAvailabilityZonesInput, ...func(*ec2.Options),
	) (*ec2.DescribeAvailabilityZonesOutput, error)
}

// Account is one identity's view of one region.
type Account struct {
	// Key is equal only for the same whole credential and region. Answers are cached by it.
	Key string
	// Budget is equal for the identities that are known to share EC2's rate limit.
	Budget string
	// Connect is called only when there is something to ask. The text of its error is shown to users.
	Connect func(context.Context) (EC2, error)
	// Ignored names the settings in the credentials that have no effect, each with the reason.
	Ignored []string
}
