package cli

import (
	"errors"

	"github.com/spf13/cobra"

	"github.com/npu-render/npu-render/cmd/npu-render/internal/fleet"
)

func newValidate() *cobra.Command {
	var r renderer
	cmd := &cobra.Command{
		Use:   "validate POLICY...",
		Short: "Report what is wrong with policies",
		Long: `Report all that render would, and print no manifests. The findings of all policies
make one report. A POLICY may be a pattern such as 'clusters/*', or a directory that init
laid out for several clusters. As text, the report goes to standard error; as JSON or
SARIF it is the result, and goes to standard output.
A valid policy on an older release also gets a note with the end of its maintenance.
spec.ignoreWarnings silences a warning by its code.`,
		Example: `  npu-render validate --strict policy.yaml
  npu-render validate --format sarif 'clusters/*' > findings.sarif`,
		Args: somePolicies,
		RunE: func(cmd *cobra.Command, args []string) error {
			if *r.format != "text" {
				r.out = cmd.OutOrStdout()
			}
			_, err := r.renderEach(cmd, fleet.Expand(args, nil), true)
			return err
		},
	}
	r.addStrict(cmd)
	r.addFormat(cmd)
	return cmd
}

func somePolicies(_ *cobra.Command, args []string) error {
	if len(args) == 0 {
		return errors.New("give one POLICY or more (a file, a directory, a pattern, or - for standard input)")
	}
	return nil
}
