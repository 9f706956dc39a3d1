package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"os"
	"strings"
	"time"

	machinev1 "github.com/openshift/api/machine/v1beta1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	hivev1 "poolkeeper.io/poolkeeper/pkg/apis/hive/v1"
	"poolkeeper.io/poolkeeper/test/lab"
)

const (
	policyFile        = "policy.yaml"
	badType, goodType = "m7i.xlarge", "m6i.2xlarge"
	// nodesUnderLoad is what production grows to while its change waits.
	nodesUnderLoad = nodesAtLast + 1
)

// policy takes one time, for settling and for the canary's soak.
const policy = `apiVersion: poolkeeper.io/v1alpha1
kind: RolloutPolicy
metadata: {name: default}
spec:
  maxSurge: 50%%
  settle: %[1]s
  stages:
    - {name: canary, clusterSelector: {matchLabels: {env: dev}}, soak: %[1]s}
    - {name: production, soak: 0s, approval: Manual}
`

func (w *world) writePolicy(wait time.Duration) error {
	return os.WriteFile(w.path(policyFile), fmt.Appendf(nil, policy, wait), 0o600)
}

// addCanary installs a cluster of one worker on a spoke of its own, and gives it a pool.
func (w *world) addCanary(ctx context.Context) error {
	return w.during("starting the canary cluster", func() error {
		spoke, err := w.lab.AddSpoke(ctx)
		if err != nil {
			return err
		}
		options := lab.AWSOptions{Name: "canary", Spoke: spoke, Zones: []string{lab.ZoneA}}
		if w.canary, err = w.lab.InstallAWS(ctx, options); err != nil {
			return err
		}
		w.canaryPool = w.canary.Pool("worker", 1)
		w.canaryPool.Annotations = map[string]string{overrideAnnotation: "true"}
		deployment := &hivev1.ClusterDeployment{
			ObjectMeta: metav1.ObjectMeta{Namespace: w.canary.Name, Name: w.canary.Name},
		}
		return errors.Join(w.patch(ctx, deployment, `{"metadata":{"labels":{"env":"dev"}}}`),
			w.lab.Hub.Client.Create(ctx, w.canaryPool.DeepCopy()))
	})
}

func (s story) commit(ctx context.Context, instanceType string) error {
	patch := fmt.Sprintf(`{"spec":{"platform":{"aws":{"type":%q}}}}`, instanceType)
	return errors.Join(s.patch(ctx, s.canaryPool.DeepCopy(), patch), s.patchPool(ctx, patch))
}

func (s story) awaitBoth(ctx context.Context, want expectation) error {
	if _, err := s.awaitOf(ctx, s.canaryPool, want); err != nil {
		return err
	}
	_, err := s.await(ctx, want)
	return err
}

func (s story) breakCanary(ctx context.Context) error {
	if err := errors.Join(s.runController(ctx), s.addCanary(ctx), s.writePolicy(time.Second)); err != nil {
		return err
	}
	if _, err := s.lab.Hub.Kubectl(ctx, "apply", "-f", s.path(policyFile)); err != nil {
		return err
	}
	if err := s.awaitBoth(ctx, expectation{"ObservedRevision", corev1.ConditionTrue, "Applied", nil}); err != nil {
		return err
	}
	for _, spoke := range []*lab.Spoke{s.canary.Spoke, s.lab.Spoke} {
		spoke.Cloud.FailLaunches(badType, "Unsupported")
	}
	if err := s.commit(ctx, badType); err != nil {
		return err
	}
	waiting := expectation{"Progressing", corev1.ConditionFalse, "AwaitingTurn", []string{s.canaryPool.Name, "failing"}}
	if _, err := s.await(ctx, waiting); err != nil {
		return err
	}
	if err := s.showStages(ctx); err != nil {
		return err
	}

	if err := s.patchPool(ctx, fmt.Sprintf(`{"spec":{"replicas":%d}}`, nodesUnderLoad)); err != nil {
		return err
	}
	if err := s.awaitOnly(ctx, s.lab.Spoke, nodesUnderLoad, lab.InstanceType); err != nil {
		return err
	}
	if _, err := s.await(ctx, expectation{"UpToDate", corev1.ConditionFalse, "ChangePending", nil}); err != nil {
		return err
	}
	s.note(fmt.Sprintf("Production scales from %d to %d meanwhile, on its old template: all are %s.",
		nodesAtLast, nodesUnderLoad, lab.InstanceType))
	return nil
}

// showStages prints the table of `rollout status`.
func (s story) showStages(ctx context.Context) error {
	status, err := s.command(ctx, []string{"rollout", "status"}, 0, "STAGE", s.canaryPool.Name, "MachineFailed")
	if err != nil {
		return err
	}
	_, rest, _ := strings.Cut(status, "\n\n") // The headline comes first.
	table, _, _ := strings.Cut(rest, "\n\n")
	words := strings.Join(strings.Fields(table), " ")
	if err := mustMention(words, "canary 1 0 0 1 0", "production 1 0 0 0 1"); err != nil {
		return err
	}
	s.verbatim("$ poolkeeper rollout status    # abridged", table)
	return nil
}

func (s story) mend(ctx context.Context) error {
	before, err := s.takeCensus(ctx)
	if err != nil {
		return err
	}
	if err := s.commit(ctx, lab.InstanceType); err != nil {
		return err
	}
	if err := s.awaitSteady(ctx); err != nil {
		return err
	}
	if err := errors.Join(s.awaitBoth(ctx, expectation{"UpToDate", corev1.ConditionTrue, "UpToDate", nil}),
		s.awaitOnly(ctx, s.canary.Spoke, 1, lab.InstanceType), s.checkKept(ctx, before)); err != nil {
		return err
	}
	s.note("The revert mends the canary, and replaces nothing in production.")
	return s.promote(ctx)
}

// awaitSteady waits until the policy says that no change waits or is under way.
func (s story) awaitSteady(ctx context.Context) error {
	return s.during("waiting for the policy to be steady", func() error {
		_, err := s.lab.Hub.Kubectl(ctx, "wait", "rolloutpolicy/default", "--timeout=2m",
			`--for=jsonpath={.status.conditions[?(@.type=="Progressing")].reason}=Steady`)
		return err
	})
}

func (s story) promote(ctx context.Context) error {
	const approve = "rollout approve production"
	if err := s.commit(ctx, goodType); err != nil {
		return err
	}
	unapproved := expectation{"Progressing", corev1.ConditionFalse, "AwaitingApproval", []string{approve}}
	if _, err := s.await(ctx, unapproved); err != nil {
		return err
	}
	if err := errors.Join(s.awaitOnly(ctx, s.canary.Spoke, 1, goodType),
		s.awaitOnly(ctx, s.lab.Spoke, nodesUnderLoad, lab.InstanceType)); err != nil {
		return err
	}
	if _, err := s.command(ctx, strings.Fields(approve), 0, "production"); err != nil {
		return err
	}
	s.verbatim("$ poolkeeper " + approve + "    # once the canary runs " + goodType)
	if err := s.awaitOnly(ctx, s.lab.Spoke, nodesUnderLoad, goodType); err != nil {
		return err
	}
	for _, zone := range s.cluster.Zones {
		if set, err := s.setIn(ctx, zone); err != nil || set.key != diskKey {
			return errors.Join(err, fmt.Errorf("MachineSet %s has the key %q", set.Name, set.key))
		}
	}
	s.note(fmt.Sprintf("All %d are now %s. The disk key, which the pool does not mention, has stayed.",
		nodesUnderLoad, goodType))
	return nil
}

// awaitOnly waits until a spoke runs that many workers, and they and every template are of one type.
func (w *world) awaitOnly(ctx context.Context, spoke *lab.Spoke, nodes int, instanceType string) error {
	return w.during(fmt.Sprintf("waiting for %d of %s", nodes, instanceType), func() error {
		err := lab.Await(ctx, func(ctx context.Context) error {
			sets, setsErr := spoke.MachineSets(ctx)
			machines, err := spoke.Workers(ctx)
			counts := map[string]int{}
			count := func(spec machinev1.MachineSpec) {
				var config machinev1.AWSMachineProviderConfig
				err = errors.Join(err, json.Unmarshal(spec.ProviderSpec.Value.Raw, &config))
				counts[config.InstanceType]++
			}
			for _, set := range sets {
				count(set.Spec.Template.Spec)
			}
			for _, machine := range machines {
				count(machine.Spec)
			}
			if !maps.Equal(counts, map[string]int{instanceType: len(sets) + nodes}) {
				err = errors.Join(err, fmt.Errorf("its %d sets and %d Machines are %v",
					len(sets), len(machines), counts))
			}
			return errors.Join(setsErr, err)
		})
		if err != nil {
			return err
		}
		return spoke.AwaitWorkers(ctx, nodes)
	})
}
