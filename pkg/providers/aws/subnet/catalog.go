package subnet

import (
	"context"
	"slices"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/ec2"
	ec2types "github.com/aws/aws-sdk-go-v2/service/ec2/types"
)

// AboutType asks for an instance type's architecture.
func AboutType(name string) Question { return Question{topic: topicType, subject: name} }

// ZonesOffering asks which of the region's zones offer an instance type.
func ZonesOffering(instanceType string) Question {
	return Question{topic: topicOffering, subject: instanceType}
}

// TypeNames asks for the names of all the instance types that the region offers.
func TypeNames() Question { return Question{topic: topicTypeNames} }

// AboutImage asks for an image's architecture.
func AboutImage(id string) Question { return Question{topic: topicImage, subject: id} }

// The architectures that OpenShift runs on EC2.
const (
	X86 = string(ec2types.ArchitectureTypeX8664)
	ARM = string(ec2types.ArchitectureTypeArm64)
)

// askAbout gives each question the answer that a listing, filtered by the questions' subjects, has for it, or an empty
// one. It is a filter because, in a list of names or IDs, one that is unknown fails the whole call.
func (c *caller) askAbout(
	ctx context.Context, questions []Question, filterName string, list func([]ec2types.Filter, map[string]Answer) error,
) error {
	return c.together(ctx, questions, func(_ context.Context, some []Question) error {
		values := slices.DeleteFunc(literals(valuesOf(some, Question.filterValues)),
			func(value string) bool { return value == "" || len(value) > maxFilterLength })
		found := map[string]Answer{}
		if len(values) > 0 {
			if err := list([]ec2types.Filter{filter(filterName, values...)}, found); err != nil {
				return err
			}
		}
		for _, q := range some {
			c.answers[q] = found[q.subject]
		}
		return nil
	})
}

func (c *caller) askTypes(ctx context.Context, questions []Question) error {
	return c.askAbout(ctx, questions, "instance-type", func(filters []ec2types.Filter, found map[string]Answer) error {
		pages := ec2.NewDescribeInstanceTypesPaginator(c.client, &ec2.DescribeInstanceTypesInput{Filters: filters})
		return eachPage(ctx, c, "DescribeInstanceTypes", pages, func(page *ec2.DescribeInstanceTypesOutput) {
			for _, info := range page.InstanceTypes {
				found[string(info.InstanceType)] = describeType(info)
			}
		})
	})
}

func describeType(info ec2types.InstanceTypeInfo) (answer Answer) {
	if info.ProcessorInfo != nil {
		// Old types list i386 too.
		for _, architecture := range info.ProcessorInfo.SupportedArchitectures {
			if answer.Architecture != X86 {
				answer.Architecture = string(architecture)
			}
		}
	}
	return answer
}

func (c *caller) askOfferings(ctx context.Context, questions []Question) error {
	return c.askAbout(ctx, questions, "instance-type", func(filters []ec2types.Filter, found map[string]Answer) error {
		return c.offerings(ctx, ec2types.LocationTypeAvailabilityZone, filters, func(instanceType, zone string) {
			answer := found[instanceType]
			answer.Zones = append(answer.Zones, zone)
			slices.Sort(answer.Zones)
			found[instanceType] = answer
		})
	})
}

func (c *caller) askTypeNames(ctx context.Context, _ []Question) error {
	var names []string
	err := c.offerings(ctx, ec2types.LocationTypeRegion, nil,
		func(instanceType, _ string) { names = append(names, instanceType) })
	if err == nil {
		slices.Sort(names)
		c.answers[TypeNames()] = Answer{Types: names}
	}
	return err
}

func (c *caller) offerings(
	ctx context.Context, by ec2types.LocationType, filters []ec2types.Filter, read func(instanceType, location string),
) error {
	pages := ec2.NewDescribeInstanceTypeOfferingsPaginator(c.client, &ec2.DescribeInstanceTypeOfferingsInput{
		LocationType: by, Filters: filters, MaxResults: new(int32(1000)),
	})
	const action = "DescribeInstanceTypeOfferings"
	return eachPage(ctx, c, action, pages, func(page *ec2.DescribeInstanceTypeOfferingsOutput) {
		for _, offering := range page.InstanceTypeOfferings {
			read(string(offering.InstanceType), aws.ToString(offering.Location))
		}
	})
}

func (c *caller) askImages(ctx context.Context, questions []Question) error {
	return c.askAbout(ctx, questions, "image-id", func(filters []ec2types.Filter, found map[string]Answer) error {
		pages := ec2.NewDescribeImagesPaginator(c.client,
			&ec2.DescribeImagesInput{Filters: filters, IncludeDeprecated: new(true)})
		return eachPage(ctx, c, "DescribeImages", pages, func(page *ec2.DescribeImagesOutput) {
			for _, image := range page.Images {
				found[aws.ToString(image.ImageId)] = Answer{Architecture: string(image.Architecture)}
			}
		})
	})
}
