package release

import (
	"errors"
	"fmt"
	"net"
	"path"
	"slices"
	"strconv"
	"strings"
	"time"
)

// Program is what one program accepts on its command line.
type Program struct {
	// Binary is the program's file name.
	Binary string
	// Command is the words that must follow it, for a program with several commands.
	Command []string
	// Ours is true for this project's programs, whose flags go by no release.
	Ours bool
	// Volcano is true for Volcano's programs, whose spans are of Volcano's versions.
	Volcano bool
	// Upstream is true for one of Volcano's that MindCluster does not build, so that its tag names only Volcano's version.
	Upstream bool
	// Since is the first release of MindCluster that has the program, if not all do.
	Since Version
	// Pflag is true if flags are read with pflag, and not with Go's own parser.
	Pflag bool
	// Flags may hold a name twice, for spans that do not overlap.
	Flags     []Flag
	Conflicts []Conflict
}

// Flag is a flag as a span of releases defines it.
type Flag struct {
	Name string
	Span Span
	// Bool is true for a flag that takes no value as a separate word.
	Bool bool
	// Required is true if the program exits without the flag.
	Required bool
	// Default is given only where a rule or a wired setting reads it.
	Default string
	// Accepts describes the values that pass Check.
	Accepts string
	// Check says what is wrong with a value, if anything.
	Check func(value string) error
}

// Conflict is a combination of flags that a program rejects.
type Conflict struct {
	Span Span
	// Flag is the flag to point at.
	Flag    string
	Holds   func(value func(flag string) string) bool
	Message string
}

// For returns the release that supplies the program to a stack of release v: v itself, or the first that has it.
func (p *Program) For(v Version) Version {
	if v.Before(p.Since) {
		return p.Since
	}
	return v
}

// At lists the flags of one version.
func (p *Program) At(v Version) Flags {
	return slices.DeleteFunc(slices.Clone(p.Flags), func(f Flag) bool { return !f.Span.Has(v) })
}

// Flags is the flags of one version of a program.
type Flags []Flag

// Find returns the flag of a name.
func (flags Flags) Find(name string) (Flag, bool) {
	i := slices.IndexFunc(flags, func(f Flag) bool { return f.Name == name })
	if i < 0 {
		return Flag{}, false
	}
	return flags[i], true
}

// Names lists the flags' names.
func (flags Flags) Names() []string {
	names := make([]string, len(flags))
	for i, f := range flags {
		names[i] = f.Name
	}
	return names
}

// Canonical spells a value as the program understands it, so that "1" and "true",
// or "0x10" and "16", compare equal.
func (f Flag) Canonical(value string) string {
	if b, err := strconv.ParseBool(value); f.Bool && err == nil {
		return strconv.FormatBool(b)
	}
	if n, err := strconv.ParseInt(value, 0, 64); err == nil {
		return strconv.FormatInt(n, 10)
	}
	return value
}

func (f Flag) in(span Span) Flag {
	f.Span = span
	return f
}

func (f Flag) byDefault(value string) Flag {
	f.Default = value
	return f
}

// checked makes a flag from a test and the words for what passes it.
func checked(name, want string, ok func(value string) bool) Flag {
	return Flag{Name: name, Accepts: want, Check: func(value string) error {
		if !ok(value) {
			return errors.New("must be " + want)
		}
		return nil
	}}
}

func text(name string) Flag { return checked(name, "any text", func(string) bool { return true }) }

func boolean(name string) Flag {
	f := checked(name, "true or false", func(value string) bool {
		_, err := strconv.ParseBool(value)
		return err == nil
	})
	f.Bool, f.Default = true, "false"
	return f
}

func within(value string, low, high int64) bool {
	n, err := strconv.ParseInt(value, 0, 64)
	return err == nil && n >= low && n <= high
}

func between(name string, low, high int64) Flag {
	return checked(name, fmt.Sprintf("a whole number from %d to %d", low, high), func(value string) bool { return within(value, low, high) })
}

func count(name string) Flag {
	return checked(name, "a whole number, 0 or more", func(value string) bool { return within(value, 0, 1<<31-1) })
}

func positive(name string, high float64) Flag {
	return checked(name, fmt.Sprintf("a number above 0 and at most %.0f", high), func(value string) bool {
		n, err := strconv.ParseFloat(value, 64)
		return err == nil && n > 0 && n <= high
	})
}

func oneOf(name string, values ...string) Flag {
	return checked(name, "one of "+strings.Join(values, ", "), func(value string) bool { return slices.Contains(values, value) })
}

func duration(name string) Flag {
	return checked(name, "a duration such as 5s", func(value string) bool {
		_, err := time.ParseDuration(value)
		return err == nil
	})
}

func cleanPath(name string) Flag {
	return checked(name, "an absolute path without . or .. in it", func(value string) bool {
		return path.IsAbs(value) && !strings.Contains(value, "..") && !strings.Contains(value, "./")
	})
}

func required(f Flag) Flag {
	f.Required = true
	return f
}

func optional(f Flag) Flag {
	check := f.Check
	f.Accepts += ", or nothing"
	f.Check = func(value string) error {
		if value == "" {
			return nil
		}
		return check(value)
	}
	return f
}

func socket(name string) Flag {
	return optional(checked(name, `a path that holds ".sock"`, func(value string) bool { return strings.Contains(value, ".sock") }))
}

func address(name string) Flag {
	return checked(name, "host:port, such as :8080", func(value string) bool {
		_, port, err := net.SplitHostPort(value)
		return err == nil && within(port, 1, 65535)
	})
}
