package settings

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"path"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/aws/retry"
	awshttp "github.com/aws/aws-sdk-go-v2/aws/transport/http"
	"github.com/aws/aws-sdk-go-v2/config"
	"github.com/aws/aws-sdk-go-v2/service/ssm"
	"github.com/aws/aws-sdk-go-v2/service/ssm/types"
)

const (
	ssmPageTimeout = 5 * time.Second
	// ssmMaxBackoff is short because the next poll is a retry too.
	ssmMaxBackoff = 250 * time.Millisecond
	maxSSMPages   = 1000
	// maxSSMBytes bounds the names and values of all pages together.
	maxSSMBytes = 1 << 20
)

// readSSM lists the parameters directly under prefix, with the operator's own AWS identity.
func readSSM(ctx context.Context, prefix string) ([]entry, error) {
	client, err := newSSMClient(ctx)
	if err != nil {
		return nil, err
	}
	pages := ssm.NewGetParametersByPathPaginator(client, &ssm.GetParametersByPathInput{
		Path:           &prefix,
		WithDecryption: new(true),
	})

	var entries []entry
	size := 0
	for read := 0; pages.HasMorePages(); read++ {
		if read == maxSSMPages {
			return nil, fmt.Errorf("the listing has not ended after %d pages", maxSSMPages)
		}
		pageCtx, cancel := context.WithTimeout(ctx, ssmPageTimeout)
		page, err := pages.NextPage(pageCtx)
		cancel()
		if err != nil {
			return nil, err
		}
		for _, parameter := range page.Parameters {
			name := aws.ToString(parameter.Name)
			size += len(name) + len(aws.ToString(parameter.Value))
			if size > maxSSMBytes {
				return nil, fmt.Errorf("it holds more than the limit of %d bytes", maxSSMBytes)
			}
			entries = append(entries, entry{
				name:   path.Base(name),
				value:  aws.ToString(parameter.Value),
				origin: "SSM parameter " + name,
				secret: parameter.Type == types.ParameterTypeSecureString,
			})
		}
	}
	return entries, nil
}

// newSSMClient is called at every poll, since the credentials may be among the things that arrive late.
func newSSMClient(ctx context.Context) (*ssm.Client, error) {
	noIdleConnections := awshttp.NewBuildableClient().
		WithTransportOptions(func(t *http.Transport) { t.DisableKeepAlives = true })
	cfg, err := config.LoadDefaultConfig(ctx, config.WithHTTPClient(noIdleConnections))
	if err != nil {
		return nil, err
	}
	if cfg.Region == "" {
		return nil, errors.New("no region is configured: set AWS_REGION")
	}
	return ssm.NewFromConfig(cfg, func(o *ssm.Options) {
		o.HTTPClient = boundedReplies{o.HTTPClient}
		o.Retryer = retry.AddWithMaxBackoffDelay(o.Retryer, ssmMaxBackoff)
	}), nil
}

// boundedReplies keeps the SDK from reading a reply of any size. A page holds ten parameters of 8 KiB at most.
type boundedReplies struct{ client ssm.HTTPClient }

func (b boundedReplies) Do(request *http.Request) (*http.Response, error) {
	response, err := b.client.Do(request)
	if err == nil {
		response.Body = http.MaxBytesReader(nil, response.Body, maxSSMBytes)
	}
	return response, err
}
