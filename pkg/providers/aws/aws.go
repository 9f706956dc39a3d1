// Package aws works out where a pool's MachineSets are and should be on AWS, by subnet ID,
// and makes their providerSpecs.
package aws

import (
	"context"
	"errors"
	"time"

	"github.com/prometheus/client_golang/prometheus"

	hivev1 "poolkeeper.io/poolkeeper/pkg/apis/hive/v1"
	"poolkeeper.io/poolkeeper/pkg/lookup"
	"poolkeeper.io/poolkeeper/pkg/model"
	"poolkeeper.io/poolkeeper/pkg/problem"
	"poolkeeper.io/poolkeeper/pkg/providers/aws/subnet"
)

// Platform lays out pools on AWS.
type Platform struct {
	// Account finds a cluster's account without calling AWS.
	Account  func(context.Context, *hivev1.ClusterDeployment) (subnet.Account, error)
	Resolver *subnet.Resolver

	// bootImages is nil unless NewPlatform made the Platform. No image then comes from a cluster's release.
	bootImages *lookup.Cache[bootQuestion, bootAnswer]
}

// NewPlatform returns a Platform with caches of its own. The registerer may be nil.
func NewPlatform(
	accountOf func(context.Context, *hivev1.ClusterDeployment) (subnet.Account, error),
	registerer prometheus.Registerer,
) Platform {
	return Platform{Account: accountOf, Resolver: subnet.NewResolver(registerer),
		bootImages: lookup.New[bootQuestion, bootAnswer](lookup.Options{})}
}

// Close ends the look-ups that are under way.
func (p Platform) Close() {
	if p.Resolver != nil {
		p.Resolver.Close()
	}
	if p.bootImages != nil {
		p.bootImages.Close()
	}
}

// Freshness says which of EC2's earlier answers will do, and whom to tell of new ones.
type Freshness struct {
	// NotBefore is the time of the oldest answer that may be used.
	NotBefore time.Time
	// MaxAge is how long answers and subnet labels are believed before a check in the background.
	MaxAge time.Duration
	// Wake is called, on another goroutine, when a look-up that the layout started or shares has ended.
	Wake func()
}

// Layout answers from what is known, and never waits for EC2: it starts the look-ups that are lacking and
// returns a Pending layout. The time is when to call again without being woken, or zero.
// The layout has no Preflight, and goes by the names of instance types; that of a Driver asks EC2.
func (p Platform) Layout(ctx context.Context, scene model.Scene, fresh Freshness) (model.Layout, time.Time) {
	ec2, warnings := p.reader(ctx, scene.Cluster, lookup.Freshness(fresh))
	layout := newBuilder(scene, ec2, lookup.Unusable[subnet.Question, subnet.Answer](errors.ErrUnsupported), nil).
		layout()
	layout.Preflight, layout.Warnings = nil, append(layout.Warnings, warnings...)
	return layout, ec2.Start().Next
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
	return p.Resolver.Reader(account, fresh), warnings
}
