// Package account turns a ClusterDeployment's credentials into an EC2 client. Secrets are read by allow-list and
// never handed to the SDK as files, so a tenant cannot run a program,
// redirect a call or borrow the operator's identity.
package account

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"regexp"
	"sync"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/aws/arn"
	"github.com/aws/aws-sdk-go-v2/aws/retry"
	awshttp "github.com/aws/aws-sdk-go-v2/aws/transport/http"
	"github.com/aws/aws-sdk-go-v2/config"
	"github.com/aws/aws-sdk-go-v2/credentials"
	"github.com/aws/aws-sdk-go-v2/credentials/stscreds"
	"github.com/aws/aws-sdk-go-v2/service/ec2"
	"github.com/aws/aws-sdk-go-v2/service/sts"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/utils/lru"

	hivev1 "poolkeeper.io/poolkeeper/pkg/apis/hive/v1"
	"poolkeeper.io/poolkeeper/pkg/model"
	"poolkeeper.io/poolkeeper/pkg/providers/aws/subnet"
)

// Policy is what the operator allows and provides.
type Policy struct {
	// AllowHubIdentity lets a cluster use the operator's own credentials and token files.
	AllowHubIdentity bool
	// ServiceProvider is the Secret from which credentialsAssumeRole starts, if it has a name.
	ServiceProvider types.NamespacedName
}

// ErrNoServiceProvider is the error for a cluster that assumes a role when there is no identity to assume it with.
var ErrNoServiceProvider = errors.New(
	"the ClusterDeployment assumes a role, but no Secret is named to assume it with: " +
		"name one in HiveConfig's spec.serviceProviderCredentialsConfig or in " +
		"HIVE_AWS_SERVICE_PROVIDER_CREDENTIALS_SECRET " +
		"(if the role trusts poolkeeper's own identity, pass --allow-hub-identity instead)")

// PolicyFromEnv finds the service provider's Secret through the variables that Hive uses.
func PolicyFromEnv(getenv func(string) string, allowHubIdentity bool) Policy {
	return Policy{AllowHubIdentity: allowHubIdentity, ServiceProvider: types.NamespacedName{
		Namespace: cmp.Or(getenv("HIVE_NS"), "hive"),
		Name:      getenv("HIVE_AWS_SERVICE_PROVIDER_CREDENTIALS_SECRET"),
	}}
}

// SecretOf names the Secret that holds a cluster's AWS credentials, if one does.
func (p Policy) SecretOf(cluster *hivev1.ClusterDeployment) (types.NamespacedName, bool) {
	switch platform := cluster.Spec.Platform.AWS; {
	case platform == nil:
		return types.NamespacedName{}, false
	case platform.CredentialsSecretRef.Name != "":
		return types.NamespacedName{Namespace: cluster.Namespace, Name: platform.CredentialsSecretRef.Name}, true
	default:
		return p.ServiceProvider, assumedRole(platform) != nil && p.ServiceProvider.Name != ""
	}
}

func assumedRole(platform *hivev1.AWSCluster) *hivev1.AWSAssumeRole {
	if assume := platform.CredentialsAssumeRole; assume != nil &&
		assume.RoleARN != "" && platform.CredentialsSecretRef.Name == "" {
		return assume
	}
	return nil
}

// Accounts finds clusters' AWS accounts. It is safe for concurrent use.
type Accounts struct {
	policy  Policy
	secrets model.Secrets
	// bases holds the operator's own endpoints, proxy, CA bundle and credentials, by region.
	bases *lru.Cache
	// mu has a region's base loaded only once.
	mu sync.Mutex
	// sessions keeps assumed roles, by Account.Key.
	sessions *lru.Cache
}

const (
	maxSessions   = 5000
	maxRegions    = 100
	maxRetryDelay = 500 * time.Millisecond
	// sessionLife is that of an assumed role's credentials. After it, the keys of a deleted Secret have left memory.
	sessionLife = 15 * time.Minute
	// The SDK refreshes credentials without the caller's deadline, and all later callers wait for that one refresh.
	requestTimeout = 15 * time.Second
)

// New returns Accounts that read Secrets under the policy.
func New(policy Policy, secrets model.Secrets) *Accounts {
	return &Accounts{policy: policy, secrets: secrets, bases: lru.New(maxRegions), sessions: lru.New(maxSessions)}
}

func (a *Accounts) base(region string) (aws.Config, error) {
	a.mu.Lock()
	defer a.mu.Unlock()
	if found, ok := a.bases.Get(region); ok {
		return found.(aws.Config), nil
	}
	base, err := loadBase(region)
	if err == nil {
		a.bases.Add(region, base)
	}
	return base, err
}

// loadBase takes a region for the operator's own web identity or role, whose STS client is made as the settings load.
func loadBase(defaultRegion string) (aws.Config, error) {
	base, err := config.LoadDefaultConfig(context.Background(),
		config.WithDefaultRegion(defaultRegion),
		config.WithHTTPClient(awshttp.NewBuildableClient().WithTimeout(requestTimeout)),
		// One quick retry hides a passing fault. The resolver backs off from anything longer.
		config.WithRetryer(func() aws.Retryer {
			return retry.NewStandard(func(o *retry.StandardOptions) { o.MaxAttempts, o.MaxBackoff = 2, maxRetryDelay })
		}))
	if err != nil {
		return base, fmt.Errorf("the operator's own AWS settings cannot be loaded: %w", err)
	}
	// Unfrozen, it would be copied into a new connection pool for every client.
	if client, ok := base.HTTPClient.(*awshttp.BuildableClient); ok {
		base.HTTPClient = client.Freeze()
	}
	return base, nil
}

var regionName = regexp.MustCompile(`^[a-z0-9]+(-[a-z0-9]+)*$`)

// Of returns the account of a cluster on AWS, without calling AWS. The text of its error is for users.
func (a *Accounts) Of(ctx context.Context, cluster *hivev1.ClusterDeployment) (subnet.Account, error) {
	region := cluster.Spec.Platform.AWS.Region
	if !regionName.MatchString(region) {
		return subnet.Account{}, fmt.Errorf("%.60q is not the name of a region", region)
	}
	id, err := a.identityOf(ctx, cluster)
	if err != nil {
		return subnet.Account{}, err
	}
	ignored := id.Ignored
	id.Ignored = nil // What has no effect is no part of the key.
	digest := sha256.Sum256(fmt.Appendf(nil, "%q %#v", region, id))
	key := string(digest[:])
	return subnet.Account{
		Key:     key,
		Ignored: ignored,
		Budget:  region + " " + id.payer(),
		Connect: func(context.Context) (subnet.EC2, error) {
			cfg, err := a.base(region)
			if err != nil {
				return nil, err
			}
			cfg.Region = region
			cfg.Credentials = a.session(key, id, cfg)
			return ec2.NewFromConfig(cfg,
				func(o *ec2.Options) { id.useFIPS(o.BaseEndpoint, &o.EndpointOptions.UseFIPSEndpoint) }), nil
		},
	}, nil
}

func (a *Accounts) identityOf(ctx context.Context, cluster *hivev1.ClusterDeployment) (identity, error) {
	var id identity
	holder := "the ClusterDeployment"
	if name, ok := a.policy.SecretOf(cluster); ok {
		holder = "Secret " + name.String()
		secret, err := a.secrets(ctx, name)
		if err != nil {
			return id, err
		}
		if id, err = readIdentity(secret); err != nil {
			return id, fmt.Errorf("%s is refused: %w", holder, err)
		}
	}
	if id.borrowsFromHub() && !a.policy.AllowHubIdentity {
		if assumedRole(cluster.Spec.Platform.AWS) != nil && a.policy.ServiceProvider.Name == "" {
			return id, ErrNoServiceProvider
		}
		return id, errors.New(holder + " gives no access keys, and the operator's own identity " +
			"(which web_identity_token_file and credential_source use too) needs --allow-hub-identity")
	}
	if assume := assumedRole(cluster.Spec.Platform.AWS); assume != nil {
		id.Roles = append(id.Roles, role{ARN: assume.RoleARN, ExternalID: assume.ExternalID})
	}
	return id, nil
}

// useFIPS leaves an endpoint that the operator has named alone, since the SDK refuses to have both.
func (i identity) useFIPS(endpoint *string, state *aws.FIPSEndpointState) {
	if i.FIPS && endpoint == nil {
		*state = aws.FIPSEndpointStateEnabled
	}
}

// payer is the account that EC2 throttles. Only a role names it; an access key stands in for it otherwise.
func (i identity) payer() string {
	if len(i.Roles) > 0 {
		if parsed, err := arn.Parse(i.Roles[len(i.Roles)-1].ARN); err == nil {
			return parsed.AccountID
		}
	}
	return i.AccessKeyID
}

func (a *Accounts) session(key string, id identity, cfg aws.Config) aws.CredentialsProvider {
	if found, ok := a.sessions.Get(key); ok {
		return found.(aws.CredentialsProvider)
	}
	if !id.borrowsFromHub() {
		cfg.Credentials = credentials.NewStaticCredentialsProvider(id.AccessKeyID, id.SecretAccessKey, id.SessionToken)
	}
	for n, r := range id.Roles {
		client := sts.NewFromConfig(cfg,
			func(o *sts.Options) { id.useFIPS(o.BaseEndpoint, &o.EndpointOptions.UseFIPSEndpoint) })
		session := cmp.Or(r.SessionName, "poolkeeper")
		var provider aws.CredentialsProvider = stscreds.NewAssumeRoleProvider(client,
			r.ARN, func(o *stscreds.AssumeRoleOptions) {
				if o.RoleSessionName = session; r.ExternalID != "" {
					o.ExternalID = &r.ExternalID
				}
			})
		if n == 0 && id.TokenFile != "" {
			provider = stscreds.NewWebIdentityRoleProvider(client, r.ARN, stscreds.IdentityTokenFile(id.TokenFile),
				func(o *stscreds.WebIdentityRoleOptions) { o.RoleSessionName = session })
		}
		cfg.Credentials = aws.NewCredentialsCache(provider)
	}
	if len(id.Roles) > 0 {
		a.sessions.Add(key, cfg.Credentials)
		time.AfterFunc(sessionLife, func() { a.sessions.Remove(key) })
	}
	return cfg.Credentials
}
