package cli

import (
	"errors"
	"slices"

	"github.com/spf13/cobra"

	"github.com/npu-render/npu-render/cmd/internal/policyfile"
	"github.com/npu-render/npu-render/cmd/npu-render/internal/check"
	"github.com/npu-render/npu-render/cmd/npu-render/internal/fleet"
	"github.com/npu-render/npu-render/fn"
)

func newCheck() *cobra.Command {
	var r renderer
	cmd := &cobra.Command{
		Use:   "check POLICY FILE...",
		Short: "Say why workloads would not run on a policy's stack",
		Long: `Check Pods, Deployments, Jobs, Volcano Jobs, AscendJobs and the like against the
stack that POLICY renders: scheduler, gang, resource, layout, card count, runtime class,
selectors and taints. Other kinds, and workloads without NPUs, are skipped.

A FILE is a file, a directory of YAML and JSON files, a pattern, or - for standard input.
An error means that the workload would not run even on an idle cluster. As text, the
report goes to standard error; as JSON or SARIF it goes to standard output.
What only a cluster knows is left to 'kubectl npu why'.`,
		Example: `  npu-render check policy.yaml jobs/
  kustomize build serving | npu-render check --strict policy.yaml -`,
		Args: policyAndFiles,
		RunE: func(cmd *cobra.Command, args []string) error {
			if *r.format != "text" {
				r.out = cmd.OutOrStdout()
			}
			return r.check(cmd, args[0], args[1:])
		},
	}
	r.addStrict(cmd)
	r.addFormat(cmd)
	return cmd
}

func policyAndFiles(_ *cobra.Command, args []string) error {
	switch {
	case len(args) < 2:
		return errors.New("give a POLICY and one FILE or more (a file, a directory, a pattern, or - for standard input)")
	case args[0] == "-" && slices.Contains(args[1:], "-"):
		return errors.New("standard input can hold the policy or the workloads, not both")
	}
	return nil
}

// check leaves the policy's warnings to validate, so that --strict judges the workloads alone.
func (r *renderer) check(cmd *cobra.Command, policyArg string, paths []string) error {
	source, err := policyfile.Open(policyArg, cmd.InOrStdin())
	if err != nil {
		return err
	}
	rendered := fn.Render(source.Document, nil)
	if rendered.Findings.HasErrors() {
		return r.report(cmd, source, rendered.Findings)
	}
	found, err := check.Files(source.Document, rendered, fleet.Expand(paths, nil), cmd.InOrStdin())
	if err != nil {
		return err
	}
	return r.print(cmd, found.Texts, r.harden(found.Findings))
}
