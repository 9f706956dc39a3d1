package subnet

import (
	"context"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/ec2"
	"github.com/prometheus/client_golang/prometheus"
	"golang.org/x/time/rate"
)

const (
	callTimeout = 10 * time.Second
	// maxPages ends a listing whose tokens never do.
	maxPages = 1000
)

// metered is the client that the SDK's paginators get.
// Each call draws on the budget, has its own deadline, and is counted.
type metered struct {
	client EC2
	budget *rate.Limiter
	calls  *prometheus.CounterVec
}

type option = func(*ec2.Options)

func call[In, Out any](
	ctx context.Context, m metered, action string, send func(context.Context, In, ...option) (*Out, error), in In,
) (*Out, error) {
	if err := m.budget.Wait(ctx); err != nil {
		m.calls.WithLabelValues(action, resultOverBudget).Inc()
		return nil, &failure{action: action, cause: "poolkeeper's own request budget for the account is used up",
			result: resultOverBudget}
	}
	ctx, cancel := context.WithTimeout(ctx, callTimeout)
	defer cancel()
	out, err := send(ctx, in)
	if err != nil {
		failed := classify(action, err)
		m.calls.WithLabelValues(action, failed.result).Inc()
		return nil, failed
	}
	m.calls.WithLabelValues(action, resultOK).Inc()
	return out, nil
}

func (m metered) DescribeSubnets(
	ctx context.Context, in *ec2.DescribeSubnetsInput, _ ...option,
) (*ec2.DescribeSubnetsOutput, error) {
	return call(ctx, m, "DescribeSubnets", m.client.DescribeSubnets, in)
}

func (m metered) DescribeRouteTables(
	ctx context.Context, in *ec2.DescribeRouteTablesInput, _ ...option,
) (*ec2.DescribeRouteTablesOutput, error) {
	return call(ctx, m, "DescribeRouteTables", m.client.DescribeRouteTables, in)
}

// The calls of a Catalog are made only once hasCatalog has said so.

func (m metered) DescribeInstanceTypes(
	ctx context.Context, in *ec2.DescribeInstanceTypesInput, _ ...option,
) (*ec2.DescribeInstanceTypesOutput, error) {
	return call(ctx, m, "DescribeInstanceTypes", m.client.DescribeInstanceTypes, in)
}

func (m metered) DescribeInstanceTypeOfferings(
	ctx context.Context, in *ec2.DescribeInstanceTypeOfferingsInput, _ ...option,
) (*ec2.DescribeInstanceTypeOfferingsOutput, error) {
	return call(ctx, m, "DescribeInstanceTypeOfferings", m.client.DescribeInstanceTypeOfferings, in)
}

func (m metered) DescribeImages(
	ctx context.Context, in *ec2.DescribeImagesInput, _ ...option,
) (*ec2.DescribeImagesOutput, error) {
	return call(ctx, m, "DescribeImages", m.client.DescribeImages, in)
}

type paginator[Page any] interface {
	HasMorePages() bool
	NextPage(context.Context, ...option) (*Page, error)
}

// eachPage reads a listing to its end.
func eachPage[Page any](ctx context.Context, action string, pages paginator[Page], read func(*Page)) error {
	for range maxPages {
		page, err := pages.NextPage(ctx)
		if err != nil {
			return err
		}
		read(page)
		if !pages.HasMorePages() {
			return nil
		}
	}
	return &failure{action: action, cause: "the listing does not end", result: resultError}
}
