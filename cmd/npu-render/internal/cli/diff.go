package cli

import (
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/npu-render/npu-render/cmd/internal/choice"
	"github.com/npu-render/npu-render/cmd/internal/exit"
	"github.com/npu-render/npu-render/cmd/internal/policyfile"
	"github.com/npu-render/npu-render/cmd/npu-render/internal/diff"
	"github.com/npu-render/npu-render/cmd/npu-render/internal/rendered"
	"github.com/npu-render/npu-render/cmd/npu-render/internal/report"
	"github.com/npu-render/npu-render/fn"
)

// differ holds the flags of diff.
type differ struct {
	renderer
	output  *string
	summary bool
	failOn  []string
}

func newDiff() *cobra.Command {
	var d differ
	cmd := &cobra.Command{
		Use:   "diff OLD NEW",
		Short: "Say what a change restarts, prunes and allows",
		Long: `Say what a sync from OLD to NEW would do: which pods restart and why, what that means
for running jobs, what is pruned, what gains rights or host access, and what cannot
be applied in place. A summary comes first, then each changed field.

Each side is a policy, a directory that render -o wrote, or - for standard input.
Give /dev/null as OLD for a first install. The exit code is 0 whatever changes,
unless --fail-on names it.`,
		Example: `  git show main:policy.yaml | npu-render diff - policy.yaml
  npu-render diff rendered/ policy.yaml --format markdown > comment.md
  npu-render diff old.yaml new.yaml --fail-on restart,prune`,
		Args: func(_ *cobra.Command, args []string) error {
			if len(args) != 2 {
				return fmt.Errorf("give OLD and NEW, not %d arguments", len(args))
			}
			if args[0] == "-" && args[1] == "-" {
				return errors.New("only one side can be standard input")
			}
			return nil
		},
		RunE: d.run,
	}
	d.addStrict(cmd)
	d.output = choice.Add(cmd, "format", "format of the report", "text", "markdown", "json")
	cmd.Flags().BoolVar(&d.summary, "summary", false, "leave the fields out of text and Markdown")
	cmd.Flags().StringSliceVar(&d.failOn, "fail-on", nil, "exit with 1 on these kinds of change: "+strings.Join(diff.Gates(), ", "))
	return cmd
}

func (d *differ) run(cmd *cobra.Command, args []string) error {
	for _, gate := range d.failOn {
		if !slices.Contains(diff.Gates(), gate) {
			return exit.Usagef("--fail-on %q is not one of %s", gate, strings.Join(diff.Gates(), ", "))
		}
	}
	var before [][]byte
	var err error
	if args[0] != os.DevNull {
		if before, err = d.side(cmd, args[0], true); err != nil {
			return err
		}
	}
	after, err := d.side(cmd, args[1], false)
	if err != nil {
		return err
	}
	changes, err := diff.Compare(before, after)
	if err != nil {
		return err
	}
	switch *d.output {
	case "json":
		err = report.WriteJSON(cmd.OutOrStdout(), changes)
	case "markdown":
		_, err = io.WriteString(cmd.OutOrStdout(), changes.Markdown(!d.summary))
	default:
		_, err = io.WriteString(cmd.OutOrStdout(), changes.Text(!d.summary))
	}
	tripped := slices.DeleteFunc(d.failOn, func(gate string) bool { return !changes.Trips(gate) })
	if err == nil && len(tripped) > 0 {
		err = fmt.Errorf("the change is refused by --fail-on %s", strings.Join(tripped, ","))
	}
	return err
}

// side reads one argument's manifests. The old side's warnings are not the
// change's fault, so they are shown only beside an error.
func (d *differ) side(cmd *cobra.Command, arg string, old bool) ([][]byte, error) {
	var manifests [][]byte
	if arg != "-" && rendered.Is(arg) {
		files, err := rendered.Read(arg)
		for _, file := range files {
			manifests = append(manifests, file.Data)
		}
		return manifests, err
	}
	source, err := policyfile.Open(arg, cmd.InOrStdin())
	if err != nil {
		return nil, err
	}
	result := fn.Render(source.Document, nil)
	if !old || result.Findings.HasErrors() {
		err = d.report(cmd, source, result.Findings)
	}
	for _, object := range result.Objects {
		manifests = append(manifests, object.YAML)
	}
	return manifests, err
}
