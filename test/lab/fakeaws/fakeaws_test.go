package fakeaws_test

import (
	"context"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/credentials"
	"github.com/aws/aws-sdk-go-v2/credentials/stscreds"
	"github.com/aws/aws-sdk-go-v2/service/ec2"
	ec2types "github.com/aws/aws-sdk-go-v2/service/ec2/types"
	"github.com/aws/aws-sdk-go-v2/service/ssm"
	"github.com/aws/aws-sdk-go-v2/service/sts"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"poolkeeper.io/poolkeeper/test/lab/fakeaws"
)

const (
	key   = "KEY"
	zoneA = fakeaws.Region + "a"
)

func start(t *testing.T) (*fakeaws.Server, aws.Config) {
	t.Helper()
	server := fakeaws.Start()
	t.Cleanup(server.Close)
	return server, aws.Config{
		Region: fakeaws.Region, BaseEndpoint: &server.URL, RetryMaxAttempts: 1,
		Credentials: credentials.NewStaticCredentialsProvider(key, "secret", ""),
	}
}

func where(name string, values ...string) []ec2types.Filter {
	return []ec2types.Filter{{Name: &name, Values: values}}
}

func subnetIDs(ctx context.Context, config aws.Config, input ec2.DescribeSubnetsInput) ([]string, error) {
	var ids []string
	for pages := ec2.NewDescribeSubnetsPaginator(ec2.NewFromConfig(config), &input); pages.HasMorePages(); {
		page, err := pages.NextPage(ctx)
		if err != nil {
			return nil, err
		}
		for _, subnet := range page.Subnets {
			ids = append(ids, *subnet.SubnetId)
		}
	}
	return ids, nil
}

func TestSubnetsComeInPagesWithEmptyOnesBetween(t *testing.T) {
	server, config := start(t)
	var want []string
	for range 5 {
		want = append(want, server.AddSubnet(fakeaws.Subnet{VPC: "vpc-1", Zone: zoneA}))
	}
	server.AddSubnet(fakeaws.Subnet{VPC: "vpc-2", Zone: "eu-west-1a"})
	server.SetPaging(fakeaws.Paging{Size: 2, EmptyPages: true})

	got, err := subnetIDs(t.Context(), config, ec2.DescribeSubnetsInput{})
	require.NoError(t, err)
	assert.Equal(t, want, got)
	assert.Equal(t, 6, server.Count("DescribeSubnets"))
}

func TestFilterValuesArePatterns(t *testing.T) {
	server, config := start(t)
	for _, name := range []string{"a.b", "axb", "a*b", `a\b`, "ab"} {
		server.AddSubnet(fakeaws.Subnet{ID: name, Name: name, Zone: zoneA})
	}
	server.AddSubnet(fakeaws.Subnet{ID: "retagged", Name: "ab", Zone: zoneA})
	server.TagSubnet("retagged", "Name", "other")

	for pattern, want := range map[string][]string{
		"a.b": {"a.b"}, "A.B": nil, `a\*b`: {"a*b"}, `a\\b`: {`a\b`}, `a\?b`: nil, `a\\*`: {`a\b`},
		"*x*": {"axb"}, "ab?": {"ab"}, "oth??": {"retagged"},
	} {
		got, err := subnetIDs(t.Context(), config, ec2.DescribeSubnetsInput{Filters: where("tag:Name", pattern)})
		require.NoError(t, err)
		assert.Equal(t, want, got, pattern)
	}
}

func TestRequestsThatEC2Refuses(t *testing.T) {
	server, config := start(t)
	id := server.AddSubnet(fakeaws.Subnet{Zone: zoneA})
	for code, input := range map[string]ec2.DescribeSubnetsInput{
		"InvalidSubnetID.NotFound":    {SubnetIds: []string{id, "subnet-missing"}},
		"InvalidParameterCombination": {SubnetIds: []string{id}, MaxResults: aws.Int32(5)},
		"InvalidParameterValue":       {Filters: where("colour", "red")},
		"FilterLimitExceeded":         {Filters: where("subnet-id", slices.Repeat([]string{id}, 201)...)},
		"InvalidPaginationToken":      {NextToken: aws.String("bad")},
	} {
		_, err := subnetIDs(t.Context(), config, input)
		assert.ErrorContains(t, err, code)
	}
}

func TestOnlyPublicSubnetsAreAssociatedWithARouteTable(t *testing.T) {
	server, config := start(t)
	vpc := server.AddVPC()
	server.AddSubnet(fakeaws.Subnet{VPC: vpc, Zone: zoneA})
	public := server.AddSubnet(fakeaws.Subnet{VPC: vpc, Zone: zoneA, Public: true})

	reply, err := ec2.NewFromConfig(config).
		DescribeRouteTables(t.Context(), &ec2.DescribeRouteTablesInput{Filters: where("vpc-id", vpc)})
	require.NoError(t, err)
	got := reply.RouteTables
	require.Len(t, got, 2)
	assert.True(t, *got[0].Associations[0].Main)
	assert.Nil(t, got[0].Routes[1].GatewayId)
	assert.Equal(t, public, *got[1].Associations[0].SubnetId)
	assert.Contains(t, *got[1].Routes[1].GatewayId, "igw-")
}

func TestZonesAreFilteredByType(t *testing.T) {
	server, config := start(t)
	server.AddZone(fakeaws.Zone{Name: "us-west-2-lax-1a", Local: true})

	reply, err := ec2.NewFromConfig(config).DescribeAvailabilityZones(t.Context(),
		&ec2.DescribeAvailabilityZonesInput{Filters: where("zone-type", "local-zone")})
	require.NoError(t, err)
	require.Len(t, reply.AvailabilityZones, 1)
	assert.Equal(t, "us-west-2-lax-1a", *reply.AvailabilityZones[0].ZoneName)
}

func TestFaultsStrikeOneKey(t *testing.T) {
	server, config := start(t)
	call := func(ctx context.Context) error {
		_, err := subnetIDs(ctx, config, ec2.DescribeSubnetsInput{})
		return err
	}
	server.SetFault("OTHER", fakeaws.Denied)
	require.NoError(t, call(t.Context()))

	for fault, code := range map[fakeaws.Fault]string{
		fakeaws.Throttle: "RequestLimitExceeded", fakeaws.Denied: "UnauthorizedOperation",
		fakeaws.AuthFailure: "AuthFailure",
	} {
		server.SetFault(key, fault)
		first, second := call(t.Context()), call(t.Context())
		require.ErrorContains(t, first, code)
		assert.NotEqual(t, first.Error(), second.Error(), "each error has its own request ID")
	}

	server.SetFault(key, fakeaws.Hang)
	ctx, cancel := context.WithTimeout(t.Context(), 50*time.Millisecond)
	defer cancel()
	assert.ErrorIs(t, call(ctx), context.DeadlineExceeded)
}

type token string

func (t token) GetIdentityToken() ([]byte, error) { return []byte(t), nil }

func TestRolesTrustOnlyTheirExternalIDOrToken(t *testing.T) {
	server, config := start(t)
	role := fakeaws.Role{ARN: "arn:aws:iam::123456789012:role/pools", ExternalID: "right", WebIdentityToken: "right"}
	server.AddRole(role)
	client := sts.NewFromConfig(config)
	for _, provider := range []func(proof string) aws.CredentialsProvider{
		func(proof string) aws.CredentialsProvider {
			return stscreds.NewAssumeRoleProvider(client, role.ARN,
				func(o *stscreds.AssumeRoleOptions) { o.ExternalID = &proof })
		},
		func(proof string) aws.CredentialsProvider {
			return stscreds.NewWebIdentityRoleProvider(client, role.ARN, token(proof))
		},
	} {
		config.Credentials = provider("wrong")
		_, err := subnetIDs(t.Context(), config, ec2.DescribeSubnetsInput{})
		require.ErrorContains(t, err, "AccessDenied")

		config.Credentials = provider("right")
		_, err = subnetIDs(t.Context(), config, ec2.DescribeSubnetsInput{})
		require.NoError(t, err)
		calls := server.Calls()
		assert.Equal(t, role.ARN, calls[len(calls)-1].RoleARN)
	}
}

func TestParametersComeInPages(t *testing.T) {
	server, config := start(t)
	want := map[string]string{}
	for i := range 12 {
		name := fmt.Sprint("/app/", i)
		want[name] = fmt.Sprint("value ", i)
		server.PutParameter(fakeaws.Parameter{Name: name, Value: want[name], Secure: i == 0})
	}
	server.PutParameter(fakeaws.Parameter{Name: "/app/deeper/x"})
	server.PutParameter(fakeaws.Parameter{Name: "/apple/x"})
	server.SetPaging(fakeaws.Paging{EmptyPages: true})
	read := func(decrypt bool) map[string]string {
		got := map[string]string{}
		input := &ssm.GetParametersByPathInput{Path: aws.String("/app"), WithDecryption: &decrypt}
		for pages := ssm.NewGetParametersByPathPaginator(ssm.NewFromConfig(config), input); pages.HasMorePages(); {
			page, err := pages.NextPage(t.Context())
			require.NoError(t, err)
			for _, parameter := range page.Parameters {
				got[*parameter.Name] = *parameter.Value
			}
		}
		return got
	}

	assert.Equal(t, want, read(true))
	assert.Equal(t, 4, server.Count())
	assert.NotEqual(t, want["/app/0"], read(false)["/app/0"])
}

func TestSetenvLeavesNoInheritedVariable(t *testing.T) {
	server, _ := start(t)
	t.Setenv("AWS_IGNORE_CONFIGURED_ENDPOINT_URLS", "true")
	t.Setenv("AWS_REGION", "eu-north-1")

	server.Setenv(t)

	left := slices.DeleteFunc(os.Environ(), func(variable string) bool { return !strings.HasPrefix(variable, "AWS_") })
	assert.ElementsMatch(t, server.Environment(), left)
}
