package subnet_test

import (
	"strconv"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/ec2"
	ec2types "github.com/aws/aws-sdk-go-v2/service/ec2/types"
	"github.com/aws/smithy-go"
	"github.com/prometheus/client_golang/prometheus/testutil"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.uber.org/mock/gomock"

	"poolkeeper.io/poolkeeper/pkg/providers/aws/subnet"
)

func where(name string, values ...string) []ec2types.Filter {
	return []ec2types.Filter{{Name: &name, Values: values}}
}

func TestTypesAreAskedForInOneFilterOfPlainText(t *testing.T) {
	onBench(t, func(t *testing.T, b *bench) {
		b.ec2.DescribeInstanceTypes(gomock.Any(),
			&ec2.DescribeInstanceTypesInput{Filters: where("instance-type", "c3.large", `m7g.\*`)}, gomock.Any()).
			Return(&ec2.DescribeInstanceTypesOutput{InstanceTypes: []ec2types.InstanceTypeInfo{{
				InstanceType: "c3.large",
				ProcessorInfo: &ec2types.ProcessorInfo{
					SupportedArchitectures: []ec2types.ArchitectureType{"i386", "x86_64"},
				},
			}}}, nil)
		tooLong := subnet.AboutType(strings.Repeat("x", 256))

		b.ask(need(subnet.AboutType("m7g.*"), subnet.AboutType("c3.large"), tooLong))

		assert.Equal(t, subnet.Answer{Architecture: subnet.X86},
			b.answer(subnet.AboutType("c3.large")))
		assert.Zero(t, b.answer(subnet.AboutType("m7g.*")))
		assert.Zero(t, b.answer(tooLong))
	})
}

func TestOfferingsComeInPages(t *testing.T) {
	onBench(t, func(t *testing.T, b *bench) {
		catalog := b.ec2
		expect := func(token, next *string, zone string) {
			catalog.DescribeInstanceTypeOfferings(gomock.Any(), &ec2.DescribeInstanceTypeOfferingsInput{
				LocationType: "availability-zone", Filters: where("instance-type", "g5.xlarge"),
				MaxResults: new(int32(1000)), NextToken: token,
			}, gomock.Any()).Return(&ec2.DescribeInstanceTypeOfferingsOutput{
				InstanceTypeOfferings: []ec2types.InstanceTypeOffering{{InstanceType: "g5.xlarge", Location: &zone}},
				NextToken:             next,
			}, nil)
		}
		expect(nil, new("2"), "b")
		expect(new("2"), nil, "a")

		b.ask(need(subnet.ZonesOffering("g5.xlarge")))

		assert.Equal(t, []string{"a", "b"}, b.answer(subnet.ZonesOffering("g5.xlarge")).Zones)
	})
}

func TestADenialFailsOnlyItsOwnQuestionsAndAThrottleTheRest(t *testing.T) {
	for code, imageCalls := range map[string]int{"UnauthorizedOperation": 1, "RequestLimitExceeded": 0} {
		onBench(t, func(t *testing.T, b *bench) {
			catalog := b.ec2
			catalog.DescribeInstanceTypes(gomock.Any(), gomock.Any(), gomock.Any()).
				Return(nil, &smithy.GenericAPIError{Code: code})
			catalog.DescribeImages(gomock.Any(),
				&ec2.DescribeImagesInput{Filters: where("image-id", "ami-1"), IncludeDeprecated: new(true)},
				gomock.Any()).
				Times(imageCalls).Return(&ec2.DescribeImagesOutput{
				Images: []ec2types.Image{{ImageId: new("ami-1"), Architecture: "arm64"}},
			}, nil)

			b.ask(need(subnet.AboutImage("ami-1"), subnet.AboutType("m7g.large")))

			require.EqualError(t, b.failure(subnet.AboutType("m7g.large")), "DescribeInstanceTypes failed: "+code)
			image, _ := b.known(subnet.AboutImage("ami-1"), time.Time{})
			assert.Equal(t, imageCalls == 1, image.Answer.Architecture == subnet.ARM)
			assert.Equal(t, imageCalls == 0, image.Err != nil)
		})
	}
}

func TestWhatOurOwnBudgetRefusesIsReportedAsOurs(t *testing.T) {
	onBench(t, func(t *testing.T, b *bench) {
		const fit = 50 + 10*120 // The burst, and the rate for as long as a look-up may take.
		b.expectAny().AnyTimes().Return(page(""), nil)
		questions := manyIDs(fit + 1)
		for i, q := range questions[:fit] {
			b.account.Key = strconv.Itoa(i) // Those of one credential would share calls.
			b.start(need(q))
		}
		synctest.Wait()

		b.ask(need(questions[fit]))

		err := b.failure(questions[fit])
		require.ErrorContains(t, err, "poolkeeper's own request budget")
		assert.Contains(t, subnet.Remedy(err), "not AWS's")
		assert.NoError(t, testutil.GatherAndCompare(b.metrics, strings.NewReader(
			"# HELP poolkeeper_ec2_calls_total Calls to EC2.\n# TYPE poolkeeper_ec2_calls_total counter\n"+
				`poolkeeper_ec2_calls_total{action="DescribeSubnets",result="ok"} 50`+"\n"+
				`poolkeeper_ec2_calls_total{action="DescribeSubnets",result="over_budget"} 1`+"\n"),
			"poolkeeper_ec2_calls_total"))
		b.Close()
	})
}
