package subnet_test

import (
	"context"
	"slices"
	"testing"

	"github.com/aws/aws-sdk-go-v2/service/ec2"
	ec2types "github.com/aws/aws-sdk-go-v2/service/ec2/types"
	"github.com/aws/smithy-go"
	"github.com/stretchr/testify/assert"
	"go.uber.org/mock/gomock"

	"poolkeeper.io/poolkeeper/pkg/providers/aws/subnet"
)

// refusing answers a call with nothing, unless its filters have the bad name.
func refusing[In, Out any](code string, filters func(*In) []ec2types.Filter) func(
	context.Context, *In, ...func(*ec2.Options),
) (*Out, error) {
	return func(_ context.Context, in *In, _ ...func(*ec2.Options)) (*Out, error) {
		for _, filter := range filters(in) {
			if slices.Contains(filter.Values, "subnet-bad") {
				return nil, &smithy.GenericAPIError{Code: code}
			}
		}
		return new(Out), nil
	}
}

// Clusters share questions, such as that for an image, so a bad name must not fail the rest of its batch.
func TestABadNameFailsOnlyItsOwnQuestion(t *testing.T) {
	kinds := map[string]func(string) subnet.Question{
		"ID": subnet.ByID, "routes": subnet.RoutesOf, "type": subnet.AboutType, "offering": subnet.ZonesOffering,
		"image": subnet.AboutImage, "name": func(name string) subnet.Question { return subnet.ByName("a", name) },
	}
	for _, code := range []string{"InvalidParameterValue", "InvalidSubnetID.Malformed", "MalformedQueryString"} {
		for name, about := range kinds {
			t.Run(code+" for "+name, func(t *testing.T) {
				onBench(t, func(t *testing.T, b *bench) {
					b.refuseBadName(code)
					var sound []subnet.Question
					for _, other := range kinds {
						sound = append(sound, other("subnet-a"), other("subnet-z"))
					}

					b.ask(need(append(sound, about("subnet-bad"))...))

					assert.ErrorContains(t, b.failure(about("subnet-bad")), code)
					for _, q := range sound {
						assert.NoError(t, b.failure(q))
					}
				})
			})
		}
	}
}

func (b *bench) refuseBadName(code string) {
	b.ec2.DescribeSubnets(gomock.Any(), gomock.Any(), gomock.Any()).AnyTimes().DoAndReturn(
		refusing[ec2.DescribeSubnetsInput, ec2.DescribeSubnetsOutput](code,
			func(in *ec2.DescribeSubnetsInput) []ec2types.Filter { return in.Filters }))
	b.ec2.DescribeRouteTables(gomock.Any(), gomock.Any(), gomock.Any()).AnyTimes().DoAndReturn(
		refusing[ec2.DescribeRouteTablesInput, ec2.DescribeRouteTablesOutput](code,
			func(in *ec2.DescribeRouteTablesInput) []ec2types.Filter { return in.Filters }))
	b.ec2.DescribeInstanceTypes(gomock.Any(), gomock.Any(), gomock.Any()).AnyTimes().DoAndReturn(
		refusing[ec2.DescribeInstanceTypesInput, ec2.DescribeInstanceTypesOutput](code,
			func(in *ec2.DescribeInstanceTypesInput) []ec2types.Filter { return in.Filters }))
	b.ec2.DescribeInstanceTypeOfferings(gomock.Any(), gomock.Any(), gomock.Any()).AnyTimes().DoAndReturn(
		refusing[ec2.DescribeInstanceTypeOfferingsInput, ec2.DescribeInstanceTypeOfferingsOutput](code,
			func(in *ec2.DescribeInstanceTypeOfferingsInput) []ec2types.Filter { return in.Filters }))
	b.ec2.DescribeImages(gomock.Any(), gomock.Any(), gomock.Any()).AnyTimes().DoAndReturn(
		refusing[ec2.DescribeImagesInput, ec2.DescribeImagesOutput](code,
			func(in *ec2.DescribeImagesInput) []ec2types.Filter { return in.Filters }))
}
