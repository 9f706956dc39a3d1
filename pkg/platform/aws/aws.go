// Package aws works out where a pool's MachineSets are and should be on AWS, by subnet ID, and makes their providerSpecs.
package aws

import (
	"context"
	"time"

	hivev1 "poolkeeper.io/poolkeeper/pkg/apis/hive/v1"
	"poolkeeper.io/poolkeeper/pkg/platform/aws/subnet"
	"poolkeeper.io/poolkeeper/pkg/pool"
)

// Platform lays out pools on AWS.
type Platform struct {
	// Account finds a cluster's account without calling AWS.
	Account  func(context.Context, *hivev1.ClusterDeployment) (subnet.Account, error)
	Resolver *subnet.Resolver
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
// The context has to outlive the look-ups.
func (p Platform) Layout(ctx context.Context, scene pool.Scene, fresh Freshness) (pool.Layout, time.Time) {
	account, err := p.Account(ctx, scene.Cluster)
	if err != nil {
		// Bad credentials matter only to a pool that has something to ask.
		layout := newSurvey(scene, func(subnet.Question) (subnet.Answer, bool) { return subnet.Answer{Err: err}, true }).layout()
		return layout, time.Time{}
	}
	s := newSurvey(scene, func(q subnet.Question) (subnet.Answer, bool) { return p.Resolver.Known(account, q, fresh.NotBefore) })
	layout := s.layout()
	return layout, p.Resolver.Ask(ctx, account, subnet.Request{
		Needed: s.ec2.needed, Checked: s.ec2.relied, NotBefore: fresh.NotBefore, MaxAge: fresh.MaxAge, Wake: fresh.Wake,
	})
}

// knowledge is what EC2 has said so far. It notes what a layout relied on, and what it lacked.
type knowledge struct {
	known func(subnet.Question) (subnet.Answer, bool)

	needed, relied []subnet.Question
	failure        error
}

// ask returns an answer that the layout cannot do without.
func (k *knowledge) ask(q subnet.Question) (subnet.Answer, bool) {
	answer, known := k.known(q)
	if known && answer.Err == nil {
		k.relied = append(k.relied, q)
		return answer, true
	}
	if k.needed = append(k.needed, q); k.failure == nil {
		k.failure = answer.Err
	}
	return subnet.Answer{}, false
}

// recall returns the answer to something that a label already tells, if a check has brought one.
func (k *knowledge) recall(q subnet.Question) (subnet.Answer, bool) {
	k.relied = append(k.relied, q)
	answer, known := k.known(q)
	return answer, known && answer.Err == nil
}
