package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"

	hivev1 "poolkeeper.io/poolkeeper/pkg/apis/hive/v1"
	"poolkeeper.io/poolkeeper/test/lab"
)

const (
	poolFile = "pool.yaml"
	diskKey  = "arn:aws:kms:us-east-1:123456789012:key/demo"
)

// world is one cluster as the installer leaves it, and a pool that lists its subnets by ID.
type world struct {
	screen

	lab     *lab.Lab
	cluster *lab.AWSCluster
	// pool is as in poolFile, and is not applied at first.
	pool       *hivev1.MachinePool
	controller *lab.Process
	// canary is a second cluster, and canaryPool its pool. They are nil until addCanary.
	canary     *lab.AWSCluster
	canaryPool *hivev1.MachinePool
}

func (w *world) start(ctx context.Context) (err error) {
	if w.lab, err = lab.Start(ctx, lab.Options{}); err != nil {
		return err
	}
	if w.cluster, err = w.lab.InstallAWS(ctx,
		lab.AWSOptions{Name: "demo", Spelling: lab.ByFilter, KMSKey: diskKey}); err != nil {
		return err
	}
	w.pool = w.cluster.Pool("worker", int64(len(w.cluster.Zones)))
	w.pool.APIVersion, w.pool.Kind = hivev1.GroupVersion().String(), "MachinePool"
	w.pool.Spec.Platform.AWS.Subnets = w.cluster.SubnetIDs()
	manifest, err := yaml.Marshal(w.pool)
	if err != nil {
		return err
	}
	return os.WriteFile(w.path(poolFile), manifest, 0o600)
}

// path is in a directory of the lab's, which goes even if the demo is killed.
func (w *world) path(name string) string {
	return filepath.Join(filepath.Dir(w.lab.Hub.Kubeconfig), name)
}

func (w *world) close() error {
	if w.lab == nil {
		return nil
	}
	return w.during("cleaning up", w.lab.Close)
}

// explain adds the end of the controller's log to an error, since the file is about to go.
func (w *world) explain(err error) error {
	if err == nil || w.controller == nil {
		return err
	}
	const shown = 20
	lines := strings.Split(strings.TrimSpace(w.controller.Log()), "\n")
	return fmt.Errorf("%w\n\nThe controller's log ends:\n%s", err, strings.Join(lines[max(0, len(lines)-shown):], "\n"))
}

// runController starts `poolkeeper run`, in place of the one that is running.
func (w *world) runController(ctx context.Context, flags ...string) error {
	return w.during("starting the controller", func() (err error) {
		if w.controller != nil {
			if _, err := w.controller.Terminate(ctx); err != nil {
				return err
			}
		}
		if w.controller, err = w.lab.Launch(ctx, lab.Command{Args: append([]string{"run"}, flags...)}); err != nil {
			return err
		}
		return w.controller.AwaitReady(ctx)
	})
}

// command runs poolkeeper and returns what it printed, which must mention all the phrases.
func (w *world) command(
	ctx context.Context, args []string, exitCode int, phrases ...string,
) (stdout string, err error) {
	err = w.during("running poolkeeper "+args[0], func() error {
		result, err := w.lab.Exec(ctx, lab.Command{Args: args})
		if err != nil {
			return err
		}
		if stdout = result.Stdout; result.ExitCode != exitCode {
			return fmt.Errorf("it exited %d, not %d:\n%s%s", result.ExitCode, exitCode, stdout, result.Stderr)
		}
		return mustMention(stdout, phrases...)
	})
	return stdout, err
}

func (w *world) applyPool(ctx context.Context) error {
	_, err := w.lab.Hub.Kubectl(ctx, "apply", "-f", w.path(poolFile))
	return err
}

func (w *world) patchPool(ctx context.Context, patch string) error {
	return w.patch(ctx, w.pool.DeepCopy(), patch)
}

func (w *world) patch(ctx context.Context, object client.Object, patch string) error {
	return w.lab.Hub.Client.Patch(ctx, object, client.RawPatch(types.MergePatchType, []byte(patch)))
}

// expectation is what one of the pool's conditions should come to say.
type expectation struct {
	conditionType string
	status        corev1.ConditionStatus
	reason        string
	mentions      []string
}

func nodesReady(count int) expectation {
	return expectation{"Ready", corev1.ConditionTrue, "NodesReady", []string{fmt.Sprint(count, " ready Machines")}}
}

// await returns the condition once it is as expected.
func (w *world) await(ctx context.Context, want expectation) (hivev1.Condition, error) {
	return w.awaitOf(ctx, w.pool, want)
}

func (w *world) awaitOf(
	ctx context.Context, of *hivev1.MachinePool, want expectation,
) (got hivev1.Condition, err error) {
	err = w.during(fmt.Sprintf("waiting for %s=%s %s", want.conditionType, want.status, want.reason), func() error {
		return lab.Await(ctx, func(ctx context.Context) error {
			var pool hivev1.MachinePool
			if err := w.lab.Hub.Client.Get(ctx, client.ObjectKeyFromObject(of), &pool); err != nil {
				return err
			}
			if got = hivev1.FindCondition(pool.Status.Conditions, want.conditionType); got.Status != want.status ||
				got.Reason != want.reason {
				return fmt.Errorf("it is %s %s: %s", got.Status, got.Reason, got.Message)
			}
			return mustMention(got.Message, want.mentions...)
		})
	})
	return got, err
}

// show awaits a condition and prints it.
func (w *world) show(ctx context.Context, want expectation) error {
	got, err := w.await(ctx, want)
	if err == nil {
		w.condition(got)
	}
	return err
}

func mustMention(text string, phrases ...string) error {
	var errs []error
	for _, phrase := range phrases {
		if !strings.Contains(text, phrase) {
			errs = append(errs, fmt.Errorf("%q is missing from: %s", phrase, text))
		}
	}
	return errors.Join(errs...)
}
