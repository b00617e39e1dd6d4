package cli

import (
	"context"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/npu-render/npu-render/cmd/npu-setup/internal/step"
	"github.com/npu-render/npu-render/fn/node"
)

func retryCommand(common *options) *cobra.Command {
	return &cobra.Command{
		Use:       "retry driver|ociRuntime",
		Short:     "Let the next pass try again a change that has failed",
		Example:   "  kubectl exec -n npu-system POD -- /setup/npu-setup retry ociRuntime",
		ValidArgs: []string{string(node.Driver), string(node.OCIRuntime)},
		Args:      oneOf,
		RunE: func(command *cobra.Command, args []string) error {
			h, err := common.host(command)
			if err != nil {
				return err
			}
			return step.Locked(command.Context(), h, node.Component(args[0]), func(_ context.Context, r *step.Run) error {
				if r.Entry.Rejected == nil {
					fmt.Fprintln(command.OutOrStdout(), "no change is being held back")
					return nil
				}
				r.Entry.Rejected = nil
				fmt.Fprintln(command.OutOrStdout(), "the next pass tries again; delete the pod to start one now")
				return r.Save()
			})
		},
	}
}
