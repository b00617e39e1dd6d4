package cli

import (
	"context"
	"errors"
	"fmt"
	"io"

	"github.com/npu-render/npu-render/cmd/internal/exit"
	"github.com/npu-render/npu-render/cmd/internal/words"
	"github.com/npu-render/npu-render/cmd/kubectl-npu/internal/encode"
	"github.com/npu-render/npu-render/cmd/kubectl-npu/internal/plan"
)

// format is the value of --output.
type format string

func (f *format) String() string { return string(*f) }
func (f *format) Type() string   { return "format" }

func (f *format) Set(value string) error {
	if value != "wide" && value != "json" && value != "yaml" {
		return errors.New("it must be wide, json or yaml")
	}
	*f = format(value)
	return nil
}

func (f format) structured() bool { return f == "json" || f == "yaml" }

// print writes value as JSON or YAML if one was asked for, and otherwise its text.
func (a *app) print(value any, text func(wide bool) string) error {
	var out []byte
	var err error
	switch a.output {
	case "json":
		out, err = encode.JSON(value)
	case "yaml":
		out, err = encode.YAML(value)
	default:
		out = []byte(text(a.output == "wide"))
	}
	if err == nil {
		_, err = a.Out.Write(out)
	}
	return err
}

// prose is where progress goes: standard output, unless that is for a program to read.
func (a *app) prose() io.Writer {
	if a.output.structured() {
		return a.ErrOut
	}
	return a.Out
}

// carryOut prints a plan, and runs it if apply is set and nothing blocks it.
func (a *app) carryOut(ctx context.Context, p *plan.Plan, apply bool) error {
	if err := a.print(p, p.Text); err != nil {
		return err
	}
	if len(p.Blockers) > 0 {
		return errors.New("blocked, so nothing was changed")
	}
	if apply && len(p.MissingRights) > 0 {
		missing := words.Some(words.Each(p.MissingRights))
		return exit.With(exit.NoAccess, fmt.Errorf("not permitted: you may not %s, so nothing was changed", missing))
	}
	if apply && len(p.Steps) > 0 {
		fmt.Fprintln(a.prose())
		if err := p.Run(ctx, a.prose()); err != nil {
			return err
		}
	}
	if !a.output.structured() {
		fmt.Fprint(a.Out, p.AfterwardsText(a.output == "wide"))
	}
	switch {
	case len(p.Steps) == 0:
	case len(p.MissingRights) > 0:
		fmt.Fprintln(a.prose(), "\nNothing was changed. Someone with those rights can add --apply to carry out the plan.")
	case !apply:
		fmt.Fprintln(a.prose(), "\nNothing was changed. Add --apply to carry out the plan.")
	case p.Incomplete:
		return errors.New("done, except for the nodes that were left out")
	default:
		fmt.Fprintln(a.prose(), "\nDone.")
	}
	return nil
}
