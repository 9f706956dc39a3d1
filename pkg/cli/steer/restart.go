package steer

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"poolkeeper.io/poolkeeper/pkg/annotations"
	hivev1 "poolkeeper.io/poolkeeper/pkg/apis/hive/v1"
	"poolkeeper.io/poolkeeper/pkg/cli/inspect"
	"poolkeeper.io/poolkeeper/pkg/hub"
	"poolkeeper.io/poolkeeper/pkg/util/phrase"
)

// DryRun has kubectl's values.
type DryRun string

// The client sends nothing, and the server stores nothing.
const (
	NoDryRun     DryRun = "none"
	ClientDryRun DryRun = "client"
	ServerDryRun DryRun = "server"
)

// sideBySide is enough for a fleet's edits to arrive within a stage's settle, as those of one commit do.
const sideBySide = 16

// Restart asks for the present Machines of the pools in scope to be replaced. It goes on past a pool that fails,
// so there can be both a report and an error.
func Restart(
	ctx context.Context, h *inspect.Hub, scope inspect.Scope, dryRun DryRun, progress func(done, total int),
) (string, error) {
	pools, err := h.Pools(ctx, scope)
	if err != nil {
		return "", err
	}
	pools = slices.DeleteFunc(pools, func(p *hivev1.MachinePool) bool { return p.DeletionTimestamp != nil })
	if len(pools) == 0 {
		return "", errors.New("no pool is selected, or only ones that are being deleted: check -n, -A and -l")
	}
	now, faults := time.Now().UTC().Format(time.RFC3339), make([]error, len(pools))
	var group errgroup.Group
	group.SetLimit(sideBySide)
	for i, p := range pools {
		progress(i, len(pools))
		group.Go(func() error {
			faults[i] = annotate(ctx, h, p, now, dryRun)
			return ctx.Err()
		})
	}
	err = group.Wait()
	progress(len(pools), len(pools))
	var lines []string
	for i, p := range pools {
		if faults[i] == nil {
			lines = append(lines, p.Namespace+"/"+p.Name+caveat(p))
		}
	}
	verb := "Set"
	if dryRun != NoDryRun {
		verb = "Dry run: would set"
	}
	lines = append(lines, fmt.Sprintf("%s %s=%s on %s. `poolkeeper wait` follows the replacements.",
		verb, annotations.ReplaceBefore, now, phrase.Count(len(lines), "pool")))
	if err == nil {
		err = errors.Join(faults...)
	}
	return strings.Join(lines, "\n"), err
}

func annotate(ctx context.Context, h *inspect.Hub, p *hivev1.MachinePool, now string, dryRun DryRun) error {
	if dryRun == ClientDryRun {
		return nil
	}
	request := h.Policies().Client.Patch(types.MergePatchType).AbsPath("/apis", hivev1.Group, hivev1.Version).
		Namespace(p.Namespace).Resource("machinepools").Name(p.Name).Param("fieldManager", "poolkeeper-rollout").
		Body(fmt.Appendf(nil, `{"metadata":{"annotations":{%q:%q}}}`, annotations.ReplaceBefore, now))
	if dryRun == ServerDryRun {
		request.Param("dryRun", metav1.DryRunAll)
	}
	if _, err := hub.Send(ctx, request); err != nil {
		return fmt.Errorf("annotating MachinePool %s/%s: %w", p.Namespace, p.Name, err)
	}
	return nil
}

func caveat(p *hivev1.MachinePool) string {
	switch options := annotations.ReadOptions(p.Annotations); {
	case options.NeverReplaces:
		return " (no Machine is replaced while its " + annotations.MaxSurge + " is never)"
	case options.MaxSurge.Pauses():
		return " (it waits until you raise its " + annotations.MaxSurge + " above 0)"
	default:
		return ""
	}
}
