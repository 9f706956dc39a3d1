// Package reconcile runs one pool through observe, resolve, plan, apply and report. The controller runs it all;
// `poolkeeper plan` stops after the plan, so the two cannot disagree.
package reconcile

import (
	"cmp"
	"context"
	"fmt"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	hivev1 "poolkeeper.io/poolkeeper/pkg/apis/hive/v1"
	"poolkeeper.io/poolkeeper/pkg/health"
	"poolkeeper.io/poolkeeper/pkg/lookup"
	"poolkeeper.io/poolkeeper/pkg/model"
	"poolkeeper.io/poolkeeper/pkg/plan"
	"poolkeeper.io/poolkeeper/pkg/problem"
	"poolkeeper.io/poolkeeper/pkg/provider"
	"poolkeeper.io/poolkeeper/pkg/providers"
	"poolkeeper.io/poolkeeper/pkg/providers/aws"
	"poolkeeper.io/poolkeeper/pkg/providers/aws/account"
	"poolkeeper.io/poolkeeper/pkg/spoke"
)

// Planner takes a pool as far as its plan. It is safe for concurrent use.
type Planner struct {
	Secrets model.Secrets
	AWS     aws.Platform
	// Clouds is for the other platforms.
	Clouds providers.Clouds
	// Reader, if set, finds the other pools that a plan depends on. It may be a cache, except for Preview.
	Reader HubReader

	asHive bool
}

// NewPlanner returns a Planner that talks to the real AWS. The registerer may be nil.
func NewPlanner(secrets model.Secrets, policy account.Policy, registerer prometheus.Registerer) Planner {
	return Planner{Secrets: secrets, AWS: aws.NewPlatform(account.New(policy, secrets).
		Of, registerer), Clouds: providers.NewClouds()}
}

// Close ends the look-ups that are under way.
func (p Planner) Close() { p.clouds().Close() }

// secretReadError says nothing against the Secret itself.
type secretReadError struct{ text, remedy string }

func (e secretReadError) Error() string { return e.text }

// ReadSecrets reads each Secret from the hub when it is asked for.
func ReadSecrets(hub client.Reader) model.Secrets {
	return func(ctx context.Context, name types.NamespacedName) (map[string][]byte, error) {
		ctx, cancel := context.WithTimeout(ctx, hubTimeout)
		defer cancel()
		var secret corev1.Secret
		switch err := hub.Get(ctx, name, &secret); {
		case err == nil:
			return secret.Data, nil
		case apierrors.IsNotFound(err), name.Name == "":
			return nil, fmt.Errorf("there is no Secret %s", name)
		case apierrors.IsForbidden(err):
			return nil, secretReadError{
				text:   fmt.Sprintf("reading Secret %s on the hub is forbidden", name),
				remedy: "Grant the permission to get secrets in namespace " + name.Namespace + ".",
			}
		default:
			return nil, secretReadError{
				text: fmt.Sprintf("the hub does not hand out Secret %s", name), remedy: "Check the hub's API server.",
			}
		}
	}
}

// plan never waits. The time is when to plan again without being woken, or zero.
func (p Planner) plan(ctx context.Context, scene model.Scene, caller provider.Caller) (plan.Plan, time.Time) {
	if scene.Pool.DeletionTimestamp != nil {
		return plan.Removal(scene), time.Time{}
	}
	if problems := plan.Check(scene.Pool, scene.Cluster); len(problems) > 0 {
		return plan.Refuse(scene, withOverrideHint(scene.Pool, problems)), time.Time{}
	}
	own, _ := p.clouds().Of(scene.Pool) // Check has made sure of it.
	caller.ReadSpoke = func(ctx context.Context, path string) ([]byte, error) {
		return spoke.Get(ctx, targetOf(ctx, p.Secrets, scene.Cluster), path)
	}
	layout, startLookups := own.Layout(ctx, scene, caller)
	planned := plan.Make(scene, layout)
	planned.Problems = withOverrideHint(scene.Pool, planned.Problems)
	progress := startLookups()
	planned.AwaitsPreflight = planned.AwaitsPreflight || progress.AwaitsAdvice
	return planned, progress.Next
}

func (p Planner) clouds() providers.Clouds {
	clouds := p.Clouds
	clouds.AWS = p.AWS
	return clouds
}

// recheck returns when to look for the cure of a finished plan's problems, or the zero time.
func (p Planner) recheck(of *hivev1.MachinePool, planned plan.Plan, schedule *lookup.Schedule) time.Time {
	if own, ok := p.clouds().Of(of); ok {
		return own.Recheck(planned.Problems, schedule, time.Now())
	}
	return time.Time{}
}

// Observe reads a cluster's spoke once, for one of its pools. The cluster is nil if there is none.
func (p Planner) Observe(
	ctx context.Context, of *hivev1.MachinePool, cluster *hivev1.ClusterDeployment,
) (model.Snapshot, *problem.Problem) {
	switch checked := precheck(of, cluster); {
	case checked.obstacle != nil:
		return model.Snapshot{}, checked.obstacle
	case checked.fake:
		return model.Snapshot{}, problem.New(problem.ClusterNotInstalled, "ClusterDeployment %s is a fake cluster.",
			cluster.Name)
	}
	return spoke.Read(ctx, targetOf(ctx, p.Secrets, cluster))
}

// Plan waits for the cloud and plans a scene whose cluster is installed.
// If the context ends, the plan is still Pending.
func (p Planner) Plan(ctx context.Context, scene model.Scene) plan.Plan {
	// A command does not know the controller's settings, but a pool that waits for a turn says so.
	scene.Now = cmp.Or(scene.Now, time.Now())
	scene.LimitsRollouts = scene.LimitsRollouts ||
		hivev1.FindCondition(scene.Pool.Status.Conditions, model.Progressing).Reason == health.AwaitingTurn
	if p.asHive {
		return p.planAsHive(ctx, scene)
	}
	answered := make(chan struct{}, 1)
	caller := provider.Caller{Schedule: lookup.OneOff(time.Now()), Wake: func() {
		select {
		case answered <- struct{}{}:
		default:
		}
	}}
	for {
		planned, again := p.plan(ctx, scene, caller)
		if !planned.Pending && !planned.AwaitsPreflight {
			return planned
		}
		var due <-chan time.Time
		if !again.IsZero() {
			due = time.After(time.Until(again))
		}
		select {
		case <-answered:
		case <-due:
		case <-ctx.Done():
			planned.Pending = true
			return planned
		}
	}
}
