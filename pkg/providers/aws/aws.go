// Package aws works out where a pool's MachineSets are and should be on AWS, by subnet ID,
// and makes their providerSpecs.
package aws

import (
	"context"

	"github.com/prometheus/client_golang/prometheus"
	"k8s.io/utils/lru"

	hivev1 "poolkeeper.io/poolkeeper/pkg/apis/hive/v1"
	"poolkeeper.io/poolkeeper/pkg/lookup"
	"poolkeeper.io/poolkeeper/pkg/problem"
	"poolkeeper.io/poolkeeper/pkg/provider"
	"poolkeeper.io/poolkeeper/pkg/providers/aws/subnet"
)

// Accounts finds a cluster's account without calling AWS.
type Accounts func(context.Context, *hivev1.ClusterDeployment) (subnet.Account, error)

// Platform holds what layouts on AWS ask, and the answers so far.
type Platform struct {
	Account Accounts

	readSpoke  provider.SpokeReader
	resolver   *subnet.Resolver
	bootImages *lookup.Cache[bootQuestion, bootAnswer]
	// decoded has the latest providerSpecs, since a cluster's pools all read the same ones, pass after pass.
	decoded *lru.Cache
}

const maxDecoded = 512

// NewPlatform returns a Platform with caches of its own. The registerer may be nil.
func NewPlatform(accounts Accounts, readSpoke provider.SpokeReader, registerer prometheus.Registerer) Platform {
	return Platform{
		Account: accounts, readSpoke: readSpoke, resolver: subnet.NewResolver(registerer),
		bootImages: lookup.New[bootQuestion, bootAnswer](lookup.Options{}), decoded: lru.New(maxDecoded),
	}
}

// Close ends the look-ups that are under way.
func (p Platform) Close() {
	p.resolver.Close()
	p.bootImages.Close()
}

type ec2Reader = lookup.Reader[subnet.Question, subnet.Answer]

// reader returns the view of a cluster's account, and warnings about its credentials.
func (p Platform) reader(
	ctx context.Context, cluster *hivev1.ClusterDeployment, fresh lookup.Freshness,
) (*ec2Reader, []*problem.Problem) {
	account, err := p.Account(ctx, cluster)
	if err != nil {
		// Bad credentials matter only to a pool that has something to ask.
		return lookup.Unusable[subnet.Question, subnet.Answer](err), nil
	}
	var warnings []*problem.Problem
	for _, setting := range account.Ignored {
		warnings = append(warnings, problem.New(problem.CredentialsSettingIgnored,
			"A setting in the cluster's AWS credentials is ignored: %s.", setting).
			Fix("Correct it, or remove it from the Secret."))
	}
	return p.resolver.Reader(account, fresh), warnings
}
