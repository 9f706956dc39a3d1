package main

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"slices"
	"strconv"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/util/wait"
	"sigs.k8s.io/yaml"

	hivev1 "poolkeeper.io/poolkeeper/pkg/apis/hive/v1"
	"poolkeeper.io/poolkeeper/test/lab"
	"poolkeeper.io/poolkeeper/test/lab/fakeaws"
	"poolkeeper.io/poolkeeper/test/lab/fakecloud"
)

// poolsFile holds both clusters' pools, as a Git repository would.
const poolsFile = "pools.yaml"

// pace is how long a Node takes to join, and how long the policy lets a change settle and soak.
type pace struct{ join, stage time.Duration }

// personsPace leaves the time to see each thing happen. docs/try-it.md gives these figures.
func personsPace() pace { return pace{join: 5 * time.Second, stage: 15 * time.Second} }

// stay applies the pools, says how to reach the clusters, and returns nil when the context ends.
func (w *world) stay(ctx context.Context, o options) error {
	if err := errors.Join(w.linkPrograms(ctx), w.addCanary(ctx), w.writePolicy(o.pace.stage)); err != nil {
		return err
	}
	if err := w.applyBothPools(ctx); err != nil {
		return err
	}
	w.lab.Spoke.Cloud.SetJoinDelay(o.pace.join)
	w.canary.Spoke.Cloud.SetJoinDelay(o.pace.join)
	if !o.noController {
		if err := w.runController(ctx); err != nil {
			return err
		}
		if _, err := w.await(ctx, nodesReady(nodesAtFirst)); err != nil {
			return w.explain(err)
		}
	}

	w.heading("", "Paste this into another terminal. KUBECONFIG is the hub's, and AWS is the stand-in.")
	w.verbatim(w.shellSetup(w.addSpareSubnets())...)
	w.heading("", "Then try:")
	w.verbatim(w.suggestions()...)
	w.heading("", "To stage changes, with the cluster canary before demo:")
	w.verbatim(`kubectl apply -f "$POLICY"`, "poolkeeper rollout status")
	w.heading("", "To break things, name zones or types in a ConfigMap on a spoke. docs/try-it.md has more.")
	w.verbatim(faultSuggestions()...)
	w.heading("", "Ctrl-C stops the lab and removes its files.")
	w.echoFaults(ctx)
	return nil
}

// applyBothPools gives each the override annotation, as a fleet that stages its changes does.
func (w *world) applyBothPools(ctx context.Context) error {
	var documents [][]byte
	w.pool.Annotations, w.canaryPool.TypeMeta = w.canaryPool.Annotations, w.pool.TypeMeta
	for _, pool := range []*hivev1.MachinePool{w.canaryPool, w.pool} {
		document, err := yaml.Marshal(pool)
		if err != nil {
			return err
		}
		documents = append(documents, document)
	}
	if err := os.WriteFile(w.path(poolsFile), bytes.Join(documents, []byte("---\n")), 0o600); err != nil {
		return err
	}
	_, err := w.lab.Hub.Kubectl(ctx, "apply", "-f", w.path(poolsFile))
	return err
}

func faultSuggestions() []string {
	const kubectl = `kubectl --kubeconfig "$SPOKE" `
	return []string{
		kubectl + "create configmap " + fakecloud.FaultsName +
			" --from-literal " + fakecloud.NoCapacity + "=" + lab.ZoneA,
		kubectl + "delete configmap " + fakecloud.FaultsName,
	}
}

// echoFaults tells of each change to the faults until the context ends, so that a mistyped key does not go unnoticed.
func (w *world) echoFaults(ctx context.Context) {
	shown := map[string]fakecloud.Faults{}
	wait.UntilWithContext(ctx, func(ctx context.Context) {
		for _, c := range []*lab.AWSCluster{w.cluster, w.canary} {
			faults, err := fakecloud.ReadFaults(ctx, c.Spoke.Client)
			if err == nil && !maps.Equal(faults, shown[c.Name]) {
				shown[c.Name] = faults
				fmt.Fprintln(w.progress, margin+c.Name+": "+describeFaults(faults))
			}
		}
	}, time.Second)
}

func describeFaults(faults fakecloud.Faults) string {
	var each []string
	for _, key := range slices.Sorted(maps.Keys(faults)) {
		if known := fakecloud.FaultKeys(); slices.Contains(known, key) {
			each = append(each, fmt.Sprintf("%s: %q", key, faults[key]))
		} else {
			each = append(each, fmt.Sprintf("%s is none of %s", key, strings.Join(known, ", ")))
		}
	}
	return "Faults: " + cmp.Or(strings.Join(each, "; "), "none") + "."
}

// linkPrograms gathers poolkeeper and kubectl, so that one directory on PATH brings those two and no others.
func (w *world) linkPrograms(ctx context.Context) error {
	binary, err := w.lab.Binary(ctx)
	if err != nil {
		return err
	}
	return errors.Join(os.Mkdir(w.path("bin"), 0o700),
		os.Symlink(binary, w.path("bin/poolkeeper")), os.Symlink(w.lab.Hub.KubectlPath(), w.path("bin/kubectl")))
}

func (w *world) shellSetup(spareSubnets string) []string {
	lines := []string{
		"export PATH=" + quote(w.path("bin")) + `:"$PATH"`,
		"export KUBECONFIG=" + quote(w.lab.Hub.Kubeconfig),
		"export SPOKE=" + quote(w.lab.Spoke.Kubeconfig),
		"export CANARY=" + quote(w.canary.Spoke.Kubeconfig),
		"export POOLS=" + quote(w.path(poolsFile)),
		"export POLICY=" + quote(w.path(policyFile)),
		"export SUBNETS=" + quote(spareSubnets),
		"for name in $(env | grep -o '^" + fakeaws.VariablePrefix + `[A-Z0-9_]*'); do unset "$name"; done`,
	}
	const export = "export"
	line := export
	for _, variable := range w.lab.AWS.Environment() {
		name, value, _ := strings.Cut(variable, "=")
		assignment := " " + name + "=" + quote(value)
		if len(margin+line+assignment) > width {
			lines, line = append(lines, line), export
		}
		line += assignment
	}
	return append(lines, line)
}

// addSpareSubnets gives each zone a subnet to move to, and returns their IDs as JSON.
func (w *world) addSpareSubnets() string {
	var ids []string
	for _, zone := range w.cluster.Zones {
		ids = append(ids,
			strconv.Quote(w.lab.AWS.AddSubnet(fakeaws.Subnet{VPC: w.cluster.VPC, Zone: zone, Name: "spare"})))
	}
	return "[" + strings.Join(ids, ",") + "]"
}

func (w *world) suggestions() []string {
	pool := "-n " + w.pool.Namespace + " " + w.pool.Name
	commands := []string{
		"poolkeeper status -A",
		"poolkeeper plan -A",
		fmt.Sprintf(`kubectl patch machinepool %s --type merge -p '{"spec":{"replicas":%d}}'`, pool, nodesAtLast),
		"poolkeeper status " + pool,
		`kubectl --kubeconfig "$SPOKE" get machinesets,machines -n ` + lab.MachineNamespace,
	}
	if w.controller == nil {
		return append(commands, "poolkeeper run --health-probe-bind-address 0 --metrics-bind-address 0")
	}
	return append(commands, "tail "+quote(w.controller.LogPath()))
}

// quote makes text one word for a POSIX shell.
func quote(text string) string {
	return "'" + strings.ReplaceAll(text, "'", `'\''`) + "'"
}
