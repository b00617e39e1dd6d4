package build

import (
	"errors"
	"maps"
	"net"
	"regexp"
	"slices"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/npu-render/npu-render/fn/internal/cmdline"
	"github.com/npu-render/npu-render/fn/internal/finding"
	"github.com/npu-render/npu-render/fn/internal/release"
	"github.com/npu-render/npu-render/fn/internal/transform"
)

// setCommandLine lays the user's flags, or commandSpec, over the generated command line.
func setCommandLine(w *transform.Workload, dialect Dialect, logs logValues, in Input, found *finding.Collector) {
	custom, flags := in.Settings.CommandSpec, in.Settings.Flags
	if !custom.IsSet() {
		for _, name := range slices.Sorted(maps.Keys(flags)) {
			// A name with dashes is an error already; this keeps it from drawing a second.
			w.Flag(dialect.flagName(strings.TrimLeft(name, "-")), flags[name])
		}
		return
	}
	if len(flags) > 0 {
		found.Add(finding.FlagsWithCommand, in.At("flags"), "flags change the generated command line, which commandSpec replaces")
	}
	w.Command(custom.Command, custom.Args, dialect.shell())
	setLogVariables(w.Main, logs, in, found)
	if !dialect.isOurs() && w.HasReadOnlyRoot() {
		checkNoAccountCommand(w.Main, in.At("commandSpec"), found)
	}
}

// accountCommand finds the commands with which the operator's scripts make their user.
var accountCommand = regexp.MustCompile(`\b(useradd|groupadd|usermod)\s`)

func checkNoAccountCommand(main *corev1.Container, at *field.Path, found *finding.Collector) {
	script, _ := cmdline.Script(main)
	if call := accountCommand.FindStringSubmatch(script); call != nil {
		found.Put(finding.New(finding.NoEffect, at,
			"%s fails, since the container's root is read-only; after && or set -e the program would not start", call[1]).
			WithFix("Remove the call. The pod already runs as the program's user, who owns the log directory."))
	}
}

// CommandLine is a workload's final command line. If it was not read, no flag's value is known.
type CommandLine struct {
	*cmdline.Line
	dialect    Dialect
	fieldFlags map[string]fieldFlag
	in         Input
}

// readCommandLine checks the final command line against the image's release.
func readCommandLine(
	main corev1.Container, dialect Dialect, fieldFlags map[string]fieldFlag, in Input, found *finding.Collector,
) CommandLine {
	line := CommandLine{dialect: dialect, fieldFlags: fieldFlags, in: in}
	if dialect.isListed() {
		var err error
		line.Line, err = cmdline.Read(&main, dialect.program, dialect.version(in.Versions))
		switch {
		case errors.Is(err, cmdline.ErrNoScript):
			found.Put(finding.New(finding.MissingField, in.At("commandSpec"), "%v", err).WithFix("Put the script in commandSpec.args."))
		case err != nil && dialect.isOurs():
			// The pod runs another program in place of ours, such as the operator's own script.
		case err != nil:
			found.Add(finding.UncheckedCommand, in.At("commandSpec"),
				"its flags are not checked, no probe is made, and wired settings are not read from it: %v", err)
		default:
			line.reportProblems(found)
		}
	}
	line.reportOverriddenFields(strings.Join(slices.Concat(main.Command, main.Args), " "), found)
	return line
}

// WasRead is false for a script that is too involved to read, and for a program whose flags are not listed.
func (l CommandLine) WasRead() bool { return l.Line != nil }

// isCertain reports whether the flags are known, and so is what they mean to the image's program.
func (l CommandLine) isCertain() bool {
	return l.WasRead() && l.doubt() == ""
}

// doubt says why the image's program may not be the one whose flags are listed, or returns "".
func (l CommandLine) doubt() string {
	switch versions := l.in.Versions; {
	case l.dialect.isOurs():
	case !versions.FromTag:
		return "its tag names no known release"
	case l.dialect.isMindCluster() && release.Unconfirmed.Has(versions.MindCluster):
		return "the flags of " + versions.MindCluster.String() + " are unconfirmed"
	}
	return ""
}

// At returns the field that a flag's final value comes from.
func (l CommandLine) At(flag string) *field.Path {
	if l.in.Settings.CommandSpec.IsSet() {
		return l.in.At("commandSpec")
	}
	for _, written := range slices.Sorted(maps.Keys(l.in.Settings.Flags)) {
		if l.dialect.flagName(written) == flag {
			return l.in.At("flags[" + written + "]")
		}
	}
	if setting, ok := l.fieldFlags[flag]; ok {
		return l.in.At(setting.field)
	}
	return l.in.At("flags")
}

// Expect warns if a flag that is derived from other settings has been set against them.
func (l CommandLine) Expect(flag, want, why string, found *finding.Collector) {
	if value, known := l.Value(flag); known && value != want {
		found.Add(finding.WiredSetting, l.At(flag), "%s is %s, but %s", flag, value, why)
	}
}

// Port reads a flag that holds a port or host:port. A port on the loopback address is of
// no use to the kubelet or a Service, and counts as not known.
func (l CommandLine) Port(flag string) (port int32, known bool) {
	value, _ := l.Value(flag)
	if host, digits, err := net.SplitHostPort(value); err == nil && host != "localhost" && !net.ParseIP(host).IsLoopback() {
		value = digits
	}
	number, err := strconv.ParseUint(value, 10, 16)
	return int32(number), err == nil && number > 0
}

func (l CommandLine) reportProblems(found *finding.Collector) {
	for _, problem := range l.Problems {
		f := finding.New(problem.Code, l.At(problem.Flag), "%s", problem.Message)
		if problem.Fix != "" {
			f.Fix = problem.Fix
		}
		if !l.isCertain() {
			f = finding.New(finding.UncheckedCommand, l.At(problem.Flag),
				"%s; the image may differ, as %s", problem.Message, l.doubt()).
				WithFix("Check it against the image's own -help.")
		}
		found.Put(f)
	}
}

// reportOverriddenFields reports the fields whose flag the user's own command line overrides.
// Where a flag's value is not known, it guesses from the line's text.
func (l CommandLine) reportOverriddenFields(text string, found *finding.Collector) {
	for _, flag := range slices.Sorted(maps.Keys(l.fieldFlags)) {
		setting := l.fieldFlags[flag]
		mentioned := strings.Contains(text, "="+setting.value) || mentionsLogVariable(text, setting.field)
		overridden := l.in.Settings.CommandSpec.IsSet() && !mentioned
		if value, known := l.Value(flag); known {
			overridden = value != setting.value
		}
		if overridden {
			found.Put(finding.New(finding.NoEffect, l.in.At(setting.field), "has no effect: commandSpec or flags decide the flag %s", flag).
				WithFix("Remove the field, or make the command line agree with it."))
		}
	}
}
