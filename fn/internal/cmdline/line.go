package cmdline

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/npu-render/npu-render/fn/internal/finding"
	"github.com/npu-render/npu-render/fn/internal/release"
)

// Line is a program's flags, as it will read them.
type Line struct {
	program *release.Program
	version release.Version
	defined release.Flags
	given   map[string]string
	// Problems are what the program would reject or misread.
	Problems []Problem
	// Written lists the flags in their order, also those that the program does not define.
	Written []Written
}

// Written is a flag as the command line has it. A bare switch has the value "true".
type Written struct{ Name, Value string }

// Problem is one fault of a command line.
type Problem struct {
	Code finding.Code
	// Flag is the flag at fault, if there is one.
	Flag    string
	Message string
	// Fix, if set, is more exact than the code's advice.
	Fix string
}

// Read reads a container's command line by the rules of one version of a
// program. The error says why it cannot be read.
func Read(c *corev1.Container, program *release.Program, version release.Version) (*Line, error) {
	words, err := arguments(c, program.Binary)
	if err != nil {
		return nil, err
	}
	if len(words) < len(program.Command) || !slices.Equal(words[:len(program.Command)], program.Command) {
		return nil, fmt.Errorf("it runs another command of %s", program.Binary)
	}
	l := &Line{program: program, version: version, defined: program.At(version), given: map[string]string{}}
	for len(words) > 0 {
		if name, _, _ := strings.Cut(words[0], "="); strings.Contains(name, unknown) {
			return nil, errors.New("it has an argument that is known only at run time")
		}
		words = l.next(words)
	}
	if len(l.Problems) == 0 {
		l.checkConflicts()
		l.checkRequired()
	}
	return l, nil
}

// Name spells a flag's name as the program's table does.
func Name(program *release.Program, name string) string {
	if program.Volcano {
		return strings.ReplaceAll(name, "_", "-")
	}
	return name
}

// next reads one flag and returns the words that are left.
func (l *Line) next(words []string) []string {
	word, rest := words[0], words[1:]
	if len(word) < 2 || word[0] != '-' || word == "--" {
		return l.stray(word, rest)
	}
	name, value, hasValue := strings.Cut(strings.TrimPrefix(word[1:], "-"), "=")
	name = Name(l.program, name)
	if l.program.Pflag && word[1] != '-' && name != "v" {
		if level, isLevel := strings.CutPrefix(name, "v"); isLevel && strings.Trim(level, "0123456789") == "" {
			return append([]string{"-v=" + level}, rest...)
		}
		l.add(finding.UnknownFlag, name, fmt.Sprintf("Write --%s.", name),
			"%s's long flags need two dashes, and %q has one", l.program.Binary, word)
		return rest
	}
	flag, defined := l.defined.Find(name)
	switch {
	case !defined:
		l.unknownFlag(name)
		if !hasValue && len(rest) > 0 && !strings.HasPrefix(rest[0], "-") {
			value, rest = rest[0], rest[1:]
		} else if !hasValue {
			value = "true"
		}
		l.Written = append(l.Written, Written{name, value})
		return rest
	case hasValue:
	case flag.Bool:
		value = "true"
		if len(rest) > 0 && flag.Check(rest[0]) == nil {
			l.add(finding.FlagValue, name, fmt.Sprintf("Write %s=%s.", word, rest[0]), "%s followed by %q is read as true", word, rest[0])
			l.Written = append(l.Written, Written{name, value})
			return rest[1:]
		}
	case len(rest) == 0:
		l.add(finding.FlagValue, name, "", "%s has no value", word)
		return nil
	default:
		value, rest = rest[0], rest[1:]
	}
	if err := flag.Check(value); err != nil && !strings.Contains(value, unknown) {
		l.add(finding.FlagValue, name, "", "%s is %q, and in %s it %v", name, value, l.programName(), err)
	}
	l.given[name] = flag.Canonical(value)
	l.Written = append(l.Written, Written{name, value})
	return rest
}

// stray handles a word that is no flag. pflag goes on after one; Go's parser stops.
func (l *Line) stray(word string, rest []string) []string {
	if l.program.Pflag && word != "--" {
		return rest
	}
	if i := slices.IndexFunc(rest, func(later string) bool { return strings.HasPrefix(later, "-") }); i >= 0 {
		l.add(finding.FlagValue, "", "Remove it.", "%s stops reading flags at %q, so %q would be ignored", l.program.Binary, word, rest[i])
	}
	return nil
}

func (l *Line) unknownFlag(name string) {
	if _, elsewhere := release.Flags(l.program.Flags).Find(name); elsewhere {
		l.add(finding.UnknownFlag, name, "", "%s defines %q in other releases, but not in %s", l.program.Binary, name, l.version)
		return
	}
	l.add(finding.UnknownFlag, name, fmt.Sprintf("The nearest flag is %q.", finding.Nearest(name, l.defined.Names())),
		"%s has no flag %q", l.programName(), name)
}

// programName names the program, with its version if its flags depend on one.
func (l *Line) programName() string {
	if l.version == (release.Version{}) {
		return strings.Join(append([]string{l.program.Binary}, l.program.Command...), " ")
	}
	return l.program.Binary + " " + l.version.String()
}

func (l *Line) checkRequired() {
	for _, flag := range l.defined {
		if flag.Required && l.given[flag.Name] == "" {
			l.add(finding.MissingField, flag.Name, "Use flags, which keeps the generated ones, in place of commandSpec.",
				"%s exits without --%s", l.programName(), flag.Name)
		}
	}
}

func (l *Line) checkConflicts() {
	for _, conflict := range l.program.Conflicts {
		certain := true
		holds := conflict.Holds(func(flag string) string {
			value, known := l.Value(flag)
			certain = certain && known
			return value
		})
		if holds && certain && conflict.Span.Has(l.version) {
			l.add(finding.FlagConflict, conflict.Flag, "", "%s", conflict.Message)
		}
	}
}

func (l *Line) add(code finding.Code, flag, fix, format string, args ...any) {
	l.Problems = append(l.Problems, Problem{code, flag, fmt.Sprintf(format, args...), fix})
}

// Value returns a flag's value, or its default. It is not known if it depends on
// the run-time environment, or if the line itself, being nil, could not be read.
func (l *Line) Value(name string) (value string, known bool) {
	if l == nil {
		return "", false
	}
	value, given := l.given[name]
	if !given {
		flag, _ := l.defined.Find(name)
		value = flag.Default
	}
	if strings.Contains(value, unknown) {
		return "", false
	}
	return value, true
}

// Is reports whether a flag is known to have a value.
func (l *Line) Is(name, want string) bool {
	value, known := l.Value(name)
	return known && value == want
}
