package subnet

import (
	"context"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/ec2"
)

const (
	callTimeout = 10 * time.Second
	// maxPages ends a listing whose tokens never do.
	maxPages = 1000
)

type option = func(*ec2.Options)

// call draws on the budget, has its own deadline, and is counted.
func call[Out any](
	ctx context.Context, c *caller, action string, send func(context.Context, ...option) (*Out, error),
) (*Out, error) {
	if err := c.budget.Wait(ctx); err != nil {
		c.calls.WithLabelValues(action, resultOverBudget).Inc()
		return nil, &failure{action: action, cause: "poolkeeper's own request budget for the account is used up",
			result: resultOverBudget}
	}
	ctx, cancel := context.WithTimeout(ctx, callTimeout)
	defer cancel()
	out, err := send(ctx)
	if err != nil {
		failed := classify(action, err)
		c.calls.WithLabelValues(action, failed.result).Inc()
		return nil, failed
	}
	c.calls.WithLabelValues(action, resultOK).Inc()
	return out, nil
}

type paginator[Page any] interface {
	HasMorePages() bool
	NextPage(context.Context, ...option) (*Page, error)
}

// eachPage reads a listing to its end.
func eachPage[Page any](ctx context.Context, c *caller, action string, pages paginator[Page], read func(*Page)) error {
	for range maxPages {
		page, err := call(ctx, c, action, pages.NextPage)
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
