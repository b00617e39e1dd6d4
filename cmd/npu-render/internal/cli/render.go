package cli

import "github.com/spf13/cobra"

func newRender() *cobra.Command {
	var r renderer
	cmd := &cobra.Command{
		Use:   "render POLICY",
		Short: "Print the manifests of a policy",
		Long: `Print the manifests of a policy. POLICY is a file, a directory, or - for standard
input. With any error, nothing is printed: a partial output would get the rest pruned.`,
		Example: `  npu-render render policy.yaml > stack.yaml
  kubectl get npuclusterpolicy cluster -o yaml | npu-render render -`,
		Args: onePolicy,
		RunE: func(cmd *cobra.Command, args []string) error {
			result, err := r.render(cmd, args[0])
			if err != nil {
				return err
			}
			return result.WriteStream(cmd.OutOrStdout())
		},
	}
	r.addStrict(cmd)
	r.addFormat(cmd)
	return cmd
}
