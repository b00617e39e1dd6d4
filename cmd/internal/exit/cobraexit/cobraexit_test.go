package cobraexit

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/spf13/cobra"

	"github.com/npu-render/npu-render/cmd/internal/exit"
)

func TestEachEndingHasItsCodeAndMessage(t *testing.T) {
	for _, c := range []struct {
		line    string
		returns error
		code    int
		stderr  string
	}{
		{"run --to x", nil, exit.OK, ""},
		{"run --to x", errors.New("broken"), exit.Failed, "tool: broken\n"},
		{"run --to x", exit.ErrReported, exit.Failed, ""},
		{"run --to x", fmt.Errorf("--to: %w", exit.Usagef("no such place")), exit.Usage, "tool: --to: no such place\nSee tool run.\n"},
		{"run --to x", exit.With(exit.NoAccess, errors.New("denied")), exit.NoAccess, "tool: denied\n"},
		{"run", nil, exit.Usage, "tool: required flag(s) \"to\" not set\nSee tool run.\n"},
		{"run --from x", nil, exit.Usage, "tool: unknown flag: --from\nSee tool run.\n"},
	} {
		run := &cobra.Command{Use: "run", RunE: func(*cobra.Command, []string) error { return c.returns }}
		run.Flags().String("to", "", "")
		if err := run.MarkFlagRequired("to"); err != nil {
			t.Fatal(err)
		}
		root := &cobra.Command{Use: "tool"}
		root.AddCommand(run)

		result := Execute(t.Context(), root, strings.Fields(c.line))
		var stderr strings.Builder
		code := exit.Report(&stderr, "tool", result.Err, "See "+result.Command+".")
		if code != c.code || stderr.String() != c.stderr {
			t.Errorf("%s, returning %v: got %d and %q, want %d and %q", c.line, c.returns, code, &stderr, c.code, c.stderr)
		}
	}
}
