package cli

import (
	"context"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/npu-render/npu-render/cmd/internal/words"
	"github.com/npu-render/npu-render/cmd/kubectl-npu/internal/stack"
)

func complete(command *cobra.Command, flag string, suggest cobra.CompletionFunc) {
	// This fails only for a flag that does not exist, which a test of the completion shows.
	_ = command.RegisterFlagCompletionFunc(flag, suggest)
}

func (a *app) nodeNames() cobra.CompletionFunc {
	return a.suggest(func(live *stack.Stack) []string { return words.Each(live.NPUNodes()) })
}

func (a *app) poolNames() cobra.CompletionFunc { return a.suggest((*stack.Stack).PoolNames) }

func (a *app) suggest(names func(*stack.Stack) []string) cobra.CompletionFunc {
	return func(command *cobra.Command, _ []string, typed string) ([]string, cobra.ShellCompDirective) {
		ctx, cancel := context.WithTimeout(command.Context(), 10*time.Second)
		defer cancel()
		client, err := a.connect()
		if err != nil {
			return nil, cobra.ShellCompDirectiveNoFileComp
		}
		live, err := stack.Read(ctx, client)
		if err != nil {
			return nil, cobra.ShellCompDirectiveNoFileComp
		}
		matching := slices.DeleteFunc(names(live), func(name string) bool { return !strings.HasPrefix(name, typed) })
		return matching, cobra.ShellCompDirectiveNoFileComp
	}
}
