package component

import (
	"errors"
	"maps"
	"regexp"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/npu-render/npu-render/fn/internal/cmdline"
	"github.com/npu-render/npu-render/fn/internal/finding"
	"github.com/npu-render/npu-render/fn/internal/release"
)

// settingFlag is a flag that stands for a field of the section.
type settingFlag struct {
	field, value string
}

// flag sets a generated flag to text that must reach the program as it is.
func (b *build) flag(name, value string) { b.Flag(name, cmdline.Escape(value)) }

// flagFor sets the flag that a field of the section stands for. If that changes the
// base's arguments, the field is not at its default, and its effect is checked later.
func (b *build) flagFor(field, name, value string) {
	generated := slices.Clone(b.Main.Args)
	if b.flag(name, value); !slices.Equal(generated, b.Main.Args) {
		b.settingFlags[name] = settingFlag{field, value}
	}
}

// commandLine lays the user's flags, or commandSpec, over the generated command line.
func (b *build) commandLine() {
	custom := b.settings.CommandSpec
	if !custom.IsSet() {
		for _, name := range slices.Sorted(maps.Keys(b.settings.flags)) {
			// A name with dashes is an error already; this keeps it from drawing a second.
			b.Flag(cmdline.Name(b.program, strings.TrimLeft(name, "-")), b.settings.flags[name])
		}
		return
	}
	if len(b.settings.flags) > 0 {
		b.found.Add(finding.FlagsWithCommand, b.at("flags"), "flags change the generated command line, which commandSpec replaces")
	}
	// Every flavour of the vendor's images has these shells; Volcano's may lack bash.
	shell := "/bin/sh"
	if b.program != nil && !b.program.Volcano {
		shell = "/bin/bash"
	}
	b.Command(custom.Command, custom.Args, shell)
	b.logVariables()
	b.checkScriptCanRun()
}

// accountCommand finds the commands with which the operator's scripts make their user.
var accountCommand = regexp.MustCompile(`\b(useradd|groupadd|usermod)\s`)

func (b *build) checkScriptCanRun() {
	script, _ := cmdline.Script(b.Main)
	if call := accountCommand.FindStringSubmatch(script); call != nil && b.program != nil && *b.Main.SecurityContext.ReadOnlyRootFilesystem {
		b.found.Put(finding.New(finding.NoEffect, b.at("commandSpec"), "%s fails, since the container's root is read-only; after && or set -e the program would not start", call[1]).
			WithFix("Remove the call. The pod already runs as the program's user, who owns the log directory."))
	}
}

// version is the version that the program's flags go by.
func (b *build) version() release.Version {
	if b.program.Volcano {
		return b.volcano
	}
	return b.release
}

// readCommandLine checks the final command line against the image's release.
func (b *build) readCommandLine() {
	if b.program != nil {
		var err error
		switch b.line, err = cmdline.Read(b.Main, b.program, b.version()); {
		case errors.Is(err, cmdline.ErrNoScript):
			b.found.Put(finding.New(finding.MissingField, b.at("commandSpec"), "%v", err).WithFix("Put the script in commandSpec.args."))
		case err != nil:
			b.found.Add(finding.UncheckedCommand, b.at("commandSpec"), "its flags are not checked, no probe is made, and wired settings are not read from it: %v", err)
		default:
			b.reportProblems()
		}
	}
	b.checkSettingsTakeEffect()
}

func (b *build) reportProblems() {
	for _, problem := range b.line.Problems {
		f := finding.New(problem.Code, b.flagAt(problem.Flag), "%s", problem.Message)
		if problem.Fix != "" {
			f.Fix = problem.Fix
		}
		if !b.tagged {
			f = finding.New(finding.UncheckedCommand, b.flagAt(problem.Flag), "%s; the image may differ, as its tag names no known release", problem.Message).
				WithFix("Check it against the image's own -help.")
		}
		b.found.Put(f)
	}
}

// flagAt returns the field that a flag's final value comes from.
func (b *build) flagAt(name string) *field.Path {
	if b.settings.CommandSpec.IsSet() {
		return b.at("commandSpec")
	}
	for _, written := range slices.Sorted(maps.Keys(b.settings.flags)) {
		if cmdline.Name(b.program, written) == name {
			return b.at("flags[" + written + "]")
		}
	}
	if setting, ok := b.settingFlags[name]; ok {
		return b.at(setting.field)
	}
	return b.at("flags")
}

// checkSettingsTakeEffect reports the fields whose flag the user's own command line overrides.
func (b *build) checkSettingsTakeEffect() {
	for _, name := range slices.Sorted(maps.Keys(b.settingFlags)) {
		setting := b.settingFlags[name]
		overridden := b.settings.CommandSpec.IsSet() && !b.commandMentions(setting)
		if value, known := b.line.Value(name); known {
			overridden = value != setting.value
		}
		if overridden {
			b.found.Put(finding.New(finding.NoEffect, b.at(setting.field), "has no effect: commandSpec or flags decide the flag %s", name).
				WithFix("Remove the field, or make the command line agree with it."))
		}
	}
}

// commandMentions guesses whether a command line that was not read uses a setting.
func (b *build) commandMentions(setting settingFlag) bool {
	text := strings.Join(slices.Concat(b.Main.Command, b.Main.Args), " ")
	return strings.Contains(text, "="+setting.value) ||
		slices.ContainsFunc(logSettings, func(s logSetting) bool { return s.field == setting.field && strings.Contains(text, s.variable) })
}

// wired warns if a flag that is derived from other settings has been set against them.
func (b *build) wired(name, want, why string) {
	if value, known := b.line.Value(name); known && value != want {
		b.found.Add(finding.WiredSetting, b.flagAt(name), "%s is %s, but %s", name, value, why)
	}
}
