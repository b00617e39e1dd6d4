package cli

import (
	"fmt"
	"io"

	"github.com/spf13/cobra"

	"github.com/npu-render/npu-render/cmd/internal/choice"
	"github.com/npu-render/npu-render/cmd/internal/exit"
	"github.com/npu-render/npu-render/cmd/internal/kustomization"
	"github.com/npu-render/npu-render/cmd/internal/policyfile"
	"github.com/npu-render/npu-render/cmd/npu-render/internal/report"
	"github.com/npu-render/npu-render/fn"
	"github.com/npu-render/npu-render/fn/policy"
)

// renderer renders a command's POLICY argument and prints the findings.
type renderer struct {
	strict bool
	// format and out are for the findings: text on standard error unless set.
	format *string
	out    io.Writer
}

func (r *renderer) addStrict(cmd *cobra.Command) {
	cmd.Flags().BoolVar(&r.strict, "strict", false, "treat warnings as errors")
}

func (r *renderer) addFormat(cmd *cobra.Command) {
	r.format = choice.Add(cmd, "format", "format of the findings", report.Formats()...)
}

// render returns exit.ErrReported if a finding is an error.
func (r *renderer) render(cmd *cobra.Command, arg string) (fn.Result, error) {
	source, err := policyfile.Open(arg, cmd.InOrStdin())
	if err != nil {
		return fn.Result{}, err
	}
	result := fn.Render(source.Document, nil)
	return result, r.report(cmd, source, result.Findings)
}

// report prints the findings of a render, and returns exit.ErrReported if one is an error.
func (r *renderer) report(cmd *cobra.Command, source kustomization.Source, findings policy.Findings) error {
	return r.print(cmd, source.Texts(), r.judge(source, findings))
}

// judge gives the findings of a render their places, and the severities that --strict asks for.
func (r *renderer) judge(source kustomization.Source, findings policy.Findings) policy.Findings {
	return r.harden(source.Locate(findings))
}

// harden makes errors of warnings under --strict.
func (r *renderer) harden(findings policy.Findings) policy.Findings {
	for i, f := range findings {
		if r.strict && f.Severity == policy.Warning {
			findings[i].Severity = policy.Error
		}
	}
	return findings
}

// print returns exit.ErrReported if a finding is an error.
func (r *renderer) print(cmd *cobra.Command, texts map[string][]byte, findings policy.Findings) error {
	out, format := r.out, "text"
	if out == nil {
		out = cmd.ErrOrStderr()
	}
	if r.format != nil {
		format = *r.format
	}
	if err := report.Write(out, format, texts, findings); err != nil {
		return err
	}
	if findings.HasErrors() {
		return exit.ErrReported
	}
	return nil
}

// onePolicy checks the arguments of a command that takes only POLICY.
func onePolicy(_ *cobra.Command, args []string) error {
	if len(args) != 1 {
		return fmt.Errorf("give one POLICY (a file, a directory, or - for standard input), not %d", len(args))
	}
	return nil
}
