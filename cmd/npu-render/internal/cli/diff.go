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
	"github.com/npu-render/npu-render/fn/policy"
)

// differ holds the flags of diff.
type differ struct {
	renderer
	base    string
	output  *string
	summary bool
	failOn  []string
}

func newDiff() *cobra.Command {
	var d differ
	cmd := &cobra.Command{
		Use:   "diff {OLD NEW | --base REF POLICY...}",
		Short: "Say what a change restarts, prunes and allows",
		Long: `Say what a sync from OLD to NEW would do: which pods restart and why, what that means
for running jobs, what is pruned, what gains rights or host access, and what cannot
be applied in place. A summary comes first, then each changed field.

Each side is a policy, a directory that render -o wrote, or - for standard input.
Give /dev/null as OLD for a first install. The exit code is 0 whatever changes,
unless --fail-on names it.

With --base, compare each POLICY with what it was at a Git revision, in one report.
Put a pattern in quotes, and it also finds the policies that have been removed.
A directory that init laid out for several clusters stands for them all.`,
		Example: `  npu-render diff --base main --summary npu
  npu-render diff --base origin/main 'clusters/*' --format markdown > report.md
  npu-render diff old.yaml new.yaml --fail-on restart,prune`,
		Args: func(cmd *cobra.Command, args []string) error {
			if cmd.Flags().Changed("base") {
				return baseArgs(args)
			}
			if len(args) != 2 {
				return fmt.Errorf("give OLD and NEW, not %d arguments; or give --base REF", len(args))
			}
			if args[0] == "-" && args[1] == "-" {
				return errors.New("only one side can be standard input")
			}
			return nil
		},
		RunE: d.run,
	}
	d.addStrict(cmd)
	cmd.Flags().StringVar(&d.base, "base", "", "compare each POLICY with itself at the Git revision `REF`")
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
	if cmd.Flags().Changed("base") {
		return d.runBase(cmd, args)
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
	if err := d.write(cmd, changes); err != nil {
		return err
	}
	if tripped := changes.Tripped(d.failOn); len(tripped) > 0 {
		return fmt.Errorf("the change is refused by --fail-on %s", strings.Join(tripped, ","))
	}
	return nil
}

// changeReport is the report on one policy, or on several.
type changeReport interface {
	Text(details bool) string
	Markdown(details bool) string
}

func (d *differ) write(cmd *cobra.Command, changes changeReport) (err error) {
	switch *d.output {
	case "json":
		err = report.WriteJSON(cmd.OutOrStdout(), changes)
	case "markdown":
		_, err = io.WriteString(cmd.OutOrStdout(), changes.Markdown(!d.summary))
	default:
		_, err = io.WriteString(cmd.OutOrStdout(), changes.Text(!d.summary))
	}
	return err
}

// side reads one argument's manifests. The old side's warnings are not the
// change's fault, so they are shown only beside an error.
func (d *differ) side(cmd *cobra.Command, arg string, old bool) ([][]byte, error) {
	reader := renderer{strict: d.strict && !old}
	side, err := reader.read(cmd, arg)
	if err != nil {
		return nil, err
	}
	if !old || side.findings.HasErrors() {
		err = d.print(cmd, side.texts, side.findings)
	}
	return side.manifests, err
}

// diffSide is a rendered directory's manifests, or a policy's with the findings on it.
type diffSide struct {
	manifests [][]byte
	name      string
	findings  policy.Findings
	texts     map[string][]byte
}

func (r *renderer) read(cmd *cobra.Command, arg string) (diffSide, error) {
	var side diffSide
	if arg != "-" && rendered.Is(arg) {
		files, err := rendered.Read(arg)
		for _, file := range files {
			side.manifests = append(side.manifests, file.Data)
		}
		return side, err
	}
	source, err := policyfile.Open(arg, cmd.InOrStdin())
	if err != nil {
		return side, err
	}
	result := fn.Render(source.Document, nil)
	for _, object := range result.Objects {
		side.manifests = append(side.manifests, object.YAML)
	}
	side.name, side.findings, side.texts = source.File, r.judge(source, result.Findings), source.Texts()
	return side, nil
}
