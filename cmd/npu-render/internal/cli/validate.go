package cli

import "github.com/spf13/cobra"

func newValidate() *cobra.Command {
	var r renderer
	cmd := &cobra.Command{
		Use:   "validate POLICY",
		Short: "Report what is wrong with a policy",
		Long: `Report all that render would, and print no manifests. As text, the findings go to
standard error; as JSON or SARIF they are the result, and go to standard output.
spec.ignoreWarnings silences a warning by its code.`,
		Example: `  npu-render validate --strict policy.yaml
  npu-render validate --format sarif policy.yaml > findings.sarif`,
		Args: onePolicy,
		RunE: func(cmd *cobra.Command, args []string) error {
			if *r.format != "text" {
				r.out = cmd.OutOrStdout()
			}
			_, err := r.render(cmd, args[0])
			return err
		},
	}
	r.addStrict(cmd)
	r.addFormat(cmd)
	return cmd
}
