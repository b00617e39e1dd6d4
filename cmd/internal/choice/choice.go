// Package choice adds flags that take one of a fixed set of values.
package choice

import (
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
)

type value struct {
	chosen  string
	allowed []string
}

func (v *value) String() string { return v.chosen }
func (v *value) Type() string   { return strings.Join(v.allowed, "|") }

func (v *value) Set(chosen string) error {
	if !slices.Contains(v.allowed, chosen) {
		return fmt.Errorf("it must be one of %s", strings.Join(v.allowed, ", "))
	}
	v.chosen = chosen
	return nil
}

// Add adds a flag to a command, with shell completion. Its default is the first value.
func Add(cmd *cobra.Command, name, usage string, values ...string) *string {
	return AddTo(cmd, cmd.Flags(), name, usage, values[0], values)
}

// AddTo is Add for any of a command's flag sets, and any default.
func AddTo(cmd *cobra.Command, flags *pflag.FlagSet, name, usage, byDefault string, values []string) *string {
	v := &value{byDefault, values}
	flags.Var(v, name, usage)
	_ = cmd.RegisterFlagCompletionFunc(name, cobra.FixedCompletions(values, cobra.ShellCompDirectiveNoFileComp)) // The flag exists.
	return &v.chosen
}
