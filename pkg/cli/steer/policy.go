// Package steer makes the writes of `poolkeeper rollout`. They go to the hub alone.
package steer

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/util/retry"

	policyv1 "poolkeeper.io/poolkeeper/pkg/apis/poolkeeper/v1alpha1"
	"poolkeeper.io/poolkeeper/pkg/cli/inspect"
	"poolkeeper.io/poolkeeper/pkg/hub"
	"poolkeeper.io/poolkeeper/pkg/stages"
	"poolkeeper.io/poolkeeper/pkg/util/order"
	"poolkeeper.io/poolkeeper/pkg/util/phrase"
)

var errNoCRD = errors.New("this hub lacks the CRD of the RolloutPolicy: install it with " +
	"`kubectl apply -k config/crd/policy` in poolkeeper's source, or upgrade its chart")

// edit changes a copy of the policy, which is empty if there is none, and says what it did.
type edit func(policy *policyv1.RolloutPolicy) (report string, err error)

// update stores an edit, and makes it anew if the policy has been written meanwhile, as the controller does often.
// It creates a policy only for an edit that changes something.
func update(ctx context.Context, h *inspect.Hub, change edit) (string, error) {
	var report string
	tries := wait.Backoff{Steps: 20, Duration: 20 * time.Millisecond, Factor: 1.2, Jitter: 1}
	overtaken := func(err error) bool {
		return apierrors.IsConflict(err) || apierrors.IsAlreadyExists(err) || apierrors.IsNotFound(err)
	}
	err := retry.OnError(tries, overtaken, func() error {
		stored, version, err := h.Policy(ctx)
		if err != nil {
			return err
		}
		before := cmp.Or(stored, &policyv1.RolloutPolicy{})
		after := before.DeepCopy()
		switch report, err = change(after); {
		case err != nil, equality.Semantic.DeepEqual(before, after):
			return err
		case version == "":
			return errNoCRD
		case stored == nil:
			report, err = "Made a RolloutPolicy without stages.\n"+report, h.Policies().Create(ctx, after)
		default:
			_, err = h.Policies().Patch(ctx, stored, after)
		}
		if err != nil {
			return fmt.Errorf("writing the RolloutPolicy: %w", err)
		}
		return nil
	})
	if err != nil {
		return "", err
	}
	return report, nil
}

// updateWithFleet reads the pools once, so that a second try covers no later edit of theirs.
func updateWithFleet(
	ctx context.Context, h *inspect.Hub, change func(*policyv1.RolloutPolicy, inspect.Fleet) (string, error),
) (string, error) {
	fleet, err := h.Fleet(ctx)
	if err != nil {
		return "", err
	}
	return update(ctx, h, func(policy *policyv1.RolloutPolicy) (string, error) { return change(policy, fleet) })
}

// Pause reads no pool, so that it is quick on any hub. Like the others, it returns what to tell the user.
func Pause(ctx context.Context, h *inspect.Hub) (string, error) {
	return update(ctx, h, func(policy *policyv1.RolloutPolicy) (string, error) {
		policy.Spec.Paused = true
		return "Paused: no change and no step begins until `poolkeeper rollout resume`. " +
			"Steps under way finish, and scaling goes on.", nil
	})
}

// Resume ends a pause, and releases the changes that are held because a pool gave up its own.
func Resume(ctx context.Context, h *inspect.Hub) (string, error) {
	return updateWithFleet(ctx, h, func(policy *policyv1.RolloutPolicy, fleet inspect.Fleet) (string, error) {
		var report []string
		ledger, released := fleet.Survey(policy).Resume(hub.LedgerOf(policy), fleet.Fleet)
		if policy.Spec.Paused {
			policy.Spec.Paused, report = false, append(report, "Resumed.")
		}
		if len(released) > 0 {
			*policy = *hub.WithLedger(policy, ledger)
			report = append(report,
				"Released "+phrase.Count(len(released), "abandoned change")+": "+names(released)+".")
		}
		return cmp.Or(strings.Join(report, "\n"), "Nothing is paused, and no change is abandoned."), nil
	})
}

// Approve covers the changes that wait in a stage now.
func Approve(ctx context.Context, h *inspect.Hub, stage string) (string, error) {
	return updateWithFleet(ctx, h, func(policy *policyv1.RolloutPolicy, fleet inspect.Fleet) (string, error) {
		if len(policy.Spec.Stages) == 0 {
			return "", errors.New("there is no RolloutPolicy with stages, so nothing waits for an approval")
		}
		survey := fleet.Survey(policy)
		ledger, approved, known := survey.Approve(hub.LedgerOf(policy), stage)
		switch {
		case !known:
			all := order.Map(survey.Stages(), func(each stages.StageReport) string { return each.Name })
			return "", fmt.Errorf("there is no stage %q: the stages are %s", stage, strings.Join(all, ", "))
		case len(approved) == 0:
			return "Approved 0 changes: none waits in stage " + stage + ". A later one needs its own approval.", nil
		}
		*policy = *hub.WithLedger(policy, ledger)
		return fmt.Sprintf("Approved %s in stage %s: %s.",
			phrase.Count(len(approved), "change"), stage, names(approved)), nil
	})
}

// Skip has the present change of the one pool in scope hold nobody back.
func Skip(ctx context.Context, h *inspect.Hub, scope inspect.Scope) (string, error) {
	pools, err := h.Pools(ctx, scope)
	if err != nil {
		return "", err
	}
	key := pools[0].Namespace + "/" + pools[0].Name
	if len(pools) > 1 {
		return "", fmt.Errorf("%d namespaces have a pool %q: name one, such as %s", len(pools), scope.Name, key)
	}
	return updateWithFleet(ctx, h, func(policy *policyv1.RolloutPolicy, fleet inspect.Fleet) (string, error) {
		survey := fleet.Survey(policy)
		for _, stage := range survey.Stages() {
			for _, p := range slices.Concat(stage.Failing, stage.UnderWay, stage.Waiting, stage.PassedOver) {
				if p.Key == key {
					*policy = *hub.WithLedger(policy, survey.Skip(hub.LedgerOf(policy), p))
					return "Skipped " + key + ": its present change no longer holds others back.", nil
				}
			}
		}
		return "Nothing to skip: " + key + " has no staged change, and holds nobody back.", nil
	})
}

func names(pools []*stages.Pool) string {
	return phrase.List(order.Map(pools, func(p *stages.Pool) string { return p.Key }))
}
