package cli

import (
	"context"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	hivev1 "poolkeeper.io/poolkeeper/pkg/apis/hive/v1"
	"poolkeeper.io/poolkeeper/pkg/cli/terminal"
	"poolkeeper.io/poolkeeper/pkg/util/order"
)

// completionTimeout is how long a shell may wait for the hub.
const completionTimeout = 3 * time.Second

func (f *hubFlags) attachCompletion(cmd *cobra.Command) {
	cmd.ValidArgsFunction = func(cmd *cobra.Command, args []string, typed string) ([]string, cobra.ShellCompDirective) {
		if len(args) > 0 {
			return offer(nil, typed)
		}
		if namespace, _, qualified := strings.Cut(typed, "/"); qualified {
			within := *f
			within.namespace = namespace
			return offer(within.fromPools(cmd, func(p *hivev1.MachinePool) string {
				return p.Namespace + "/" + p.Name
			}),
				typed)
		}
		return offer(f.fromPools(cmd, (*hivev1.MachinePool).GetName), typed)
	}
	completeFlag(cmd,
		"namespace", func(cmd *cobra.Command, _ []string, typed string) ([]string, cobra.ShellCompDirective) {
			everywhere := *f
			everywhere.allNamespaces = true
			return offer(everywhere.fromPools(cmd, (*hivev1.MachinePool).GetNamespace), typed)
		})
}

func completeFlag(cmd *cobra.Command, name string, complete cobra.CompletionFunc) {
	cobra.CheckErr(cmd.RegisterFlagCompletionFunc(name, complete))
}

// fromPools returns a word for each pool in scope, or none if the hub cannot be asked.
func (f *hubFlags) fromPools(cmd *cobra.Command, word func(*hivev1.MachinePool) string) []string {
	hub, err := f.connect(cmd, nil)
	if err != nil {
		return nil
	}
	ctx, cancel := context.WithTimeout(cmd.Context(), completionTimeout)
	defer cancel()
	pools, _ := hub.Pools(ctx, hub.scope)
	return order.Map(pools, word)
}

func (f *hubFlags) completeStage(cmd *cobra.Command, args []string, typed string) ([]string, cobra.ShellCompDirective) {
	hub, err := f.connect(cmd, nil)
	if err != nil || len(args) > 0 {
		return offer(nil, typed)
	}
	ctx, cancel := context.WithTimeout(cmd.Context(), completionTimeout)
	defer cancel()
	var names []string
	if policy, _, _ := hub.Policy(ctx); policy != nil {
		for _, stage := range policy.Spec.Stages {
			names = append(names, stage.Name)
		}
	}
	return offer(names, typed)
}

func offer(words []string, typed string) ([]string, cobra.ShellCompDirective) {
	words = slices.DeleteFunc(words,
		func(word string) bool { return !strings.HasPrefix(word, typed) || terminal.Safe(word) != word })
	slices.Sort(words)
	return slices.Compact(words), cobra.ShellCompDirectiveNoFileComp
}
