// Package cobraexit runs a cobra command line, and tells wrong usage from failure.
package cobraexit

import (
	"context"
	"errors"

	"github.com/spf13/cobra"

	"github.com/npu-render/npu-render/cmd/internal/exit"
)

// Result is how a command line ended.
type Result struct {
	// Command is the chosen command's path, such as "npu-render diff".
	Command string
	// Refused is true if cobra rejected the command line. Err then has the code exit.Usage.
	Refused bool
	Err     error
}

// Execute runs root with args, and prints no error. It sets root's PersistentPreRunE,
// so no command may have one of its own.
func Execute(ctx context.Context, root *cobra.Command, args []string) Result {
	root.SilenceErrors, root.SilenceUsage = true, true
	// Given nil, cobra would read os.Args.
	root.SetArgs(append([]string{}, args...))
	accepted := false
	root.PersistentPreRunE = func(command *cobra.Command, _ []string) error {
		// cobra would check these only after this hook.
		err := errors.Join(command.ValidateRequiredFlags(), command.ValidateFlagGroups())
		accepted = err == nil
		return err
	}
	command, err := root.ExecuteContextC(ctx)
	if err != nil && !accepted {
		return Result{Command: command.CommandPath(), Refused: true, Err: exit.With(exit.Usage, err)}
	}
	return Result{Command: command.CommandPath(), Err: err}
}
