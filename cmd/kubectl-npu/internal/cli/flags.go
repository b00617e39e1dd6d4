package cli

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"k8s.io/apimachinery/pkg/util/intstr"
)

// duration is a flag with a lowest value.
type duration struct {
	value *time.Duration
	least time.Duration
}

func (d duration) String() string { return d.value.String() }
func (d duration) Type() string   { return "duration" }

func (d duration) Set(text string) (err error) {
	if *d.value, err = time.ParseDuration(text); err == nil && *d.value < d.least {
		err = fmt.Errorf("it must be at least %s", d.least)
	}
	return err
}

func durationFlag(command *cobra.Command, value *time.Duration, name string, preset time.Duration, usage string) {
	*value = preset
	command.Flags().Var(duration{value: value}, name, usage)
}

// durationOf returns where a command keeps a duration flag's value, or nil if it has no such flag.
func durationOf(command *cobra.Command, name string) *time.Duration {
	if flag := command.Flags().Lookup(name); flag != nil {
		if d, isDuration := flag.Value.(duration); isDuration {
			return d.value
		}
	}
	return nil
}

// count is a flag for a whole number above zero.
type count struct{ value *int }

func (c count) String() string { return strconv.Itoa(*c.value) }
func (c count) Type() string   { return "number" }

func (c count) Set(text string) (err error) {
	if *c.value, err = strconv.Atoi(text); err != nil || *c.value < 1 {
		return errors.New("it must be a whole number above 0")
	}
	return nil
}

func countFlag(command *cobra.Command, value *int, name string, preset int, usage string) {
	*value = preset
	command.Flags().Var(count{value}, name, usage)
}

// share is a flag for a count or a percentage.
type share struct{ *intstr.IntOrString }

func (s share) Type() string { return "number|percent" }

func (s share) Set(text string) error {
	digits, percent := strings.CutSuffix(text, "%")
	n, err := strconv.ParseInt(digits, 10, 32)
	aboveAll := percent && n > 100
	if err != nil || n < 1 || aboveAll {
		return errors.New("it must be a whole number above 0, or a percentage from 1% to 100%")
	}
	*s.IntOrString = intstr.Parse(text)
	return nil
}

func applyFlag(command *cobra.Command) *bool {
	return command.Flags().Bool("apply", false, "Carry out the plan; without this, nothing is changed")
}

func gitOpsFlag(command *cobra.Command, value *bool) {
	command.Flags().BoolVar(value, "gitops-paused", false, "Vouch that a GitOps controller which cannot be read from this cluster is paused")
}

// namesOfNodes also takes a node as kubectl writes it, such as node/train-07.
func namesOfNodes(args []string) (names []string) {
	for _, arg := range args {
		if kind, name, _ := strings.Cut(arg, "/"); name != "" && slices.Contains([]string{"node", "nodes", "no"}, strings.ToLower(kind)) {
			arg = name
		}
		names = append(names, arg)
	}
	return names
}
