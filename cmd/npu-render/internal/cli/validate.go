package cli

import (
	"errors"
	"maps"

	"github.com/spf13/cobra"

	"github.com/npu-render/npu-render/cmd/internal/policyfile"
	"github.com/npu-render/npu-render/cmd/npu-render/internal/fleet"
	"github.com/npu-render/npu-render/fn"
	"github.com/npu-render/npu-render/fn/policy"
)

func newValidate() *cobra.Command {
	var r renderer
	cmd := &cobra.Command{
		Use:   "validate POLICY...",
		Short: "Report what is wrong with policies",
		Long: `Report all that render would, and print no manifests. The findings of all policies
make one report, and a POLICY may be a pattern such as 'clusters/*'. As text, the report
goes to standard error; as JSON or SARIF it is the result, and goes to standard output.
A valid policy on an older release also gets a note with the end of its maintenance.
spec.ignoreWarnings silences a warning by its code.`,
		Example: `  npu-render validate --strict policy.yaml
  npu-render validate --format sarif 'clusters/*' > findings.sarif`,
		Args: somePolicies,
		RunE: func(cmd *cobra.Command, args []string) error {
			if *r.format != "text" {
				r.out = cmd.OutOrStdout()
			}
			return r.validate(cmd, args)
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

func (r *renderer) validate(cmd *cobra.Command, args []string) error {
	paths := fleet.Expand(args, nil)
	var all policy.Findings
	texts := map[string][]byte{}
	for _, path := range paths {
		source, err := policyfile.Open(path, cmd.InOrStdin())
		switch {
		case err != nil && len(paths) == 1:
			return err
		case err != nil:
			all = append(all, unreadable(path, err))
			continue
		}
		findings := fn.Render(source.Document, nil).Findings
		if !findings.HasErrors() {
			findings = append(findings, fn.Notes(source.Document)...)
		}
		findings = r.judge(source, findings)
		if len(paths) > 1 {
			nameOverlay(findings, source.File)
		}
		all = append(all, findings...)
		maps.Copy(texts, source.Texts())
	}
	return r.print(cmd, texts, all)
}

// unreadable keeps one policy that cannot be read from hiding the findings on the others.
func unreadable(path string, err error) policy.Finding {
	return policy.Finding{
		Severity: policy.Error, Code: "NoPolicy", File: path, Message: err.Error(),
		Fix: "Give a policy file, or a directory that holds or builds one.",
	}
}

// nameOverlay says which overlay a finding is for, where its file may be a base of several.
func nameOverlay(findings policy.Findings, overlay string) {
	for i, f := range findings {
		if f.File != overlay {
			findings[i].Message += " (in " + overlay + ")"
		}
	}
}
