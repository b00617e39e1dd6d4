// Package cmdline reads the flags that a container's program will be started
// with, whether it is called directly or from a shell script.
package cmdline

import (
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"mvdan.cc/sh/v3/expand"
	"mvdan.cc/sh/v3/syntax"
)

// unknown stands in a word for text that exists only at run time. It is a
// private-use character, which no real command line holds.
const unknown = "\ue000"

// These bound the work spent on a script, which can repeat a variable thousands of
// times. Real scripts are a few hundred bytes.
const (
	longestScript = 16 << 10
	longestValue  = 1 << 10
)

var shells = []string{"sh", "bash", "ash", "dash"}

// ErrNoScript is returned for a shell that is given -c and nothing to run.
var ErrNoScript = errors.New("the shell is given -c but no script")

// Escape makes text survive the kubelet's expansion of $(NAME) in commands and env.
func Escape(text string) string {
	if strings.Contains(text, "$(") || strings.Contains(text, "$$") {
		return strings.ReplaceAll(text, "$", "$$")
	}
	return text
}

// Script returns the script that a container's shell is given, as written.
func Script(c *corev1.Container) (string, bool) {
	rest, ok := afterShell(slices.Concat(c.Command, c.Args))
	if !ok || len(rest) == 0 {
		return "", false
	}
	return rest[0], true
}

// afterShell returns what follows "sh -c" and its variants.
func afterShell(argv []string) ([]string, bool) {
	if len(argv) == 0 || !slices.Contains(shells, path.Base(argv[0])) {
		return nil, false
	}
	rest, hasScript := argv[1:], false
	for len(rest) > 0 && strings.HasPrefix(rest[0], "-") {
		option := rest[0]
		rest = rest[1:]
		if option == "--" {
			break
		}
		if short := !strings.HasPrefix(option, "--"); short && strings.Contains(option, "c") {
			hasScript = true
		}
	}
	return rest, hasScript
}

// arguments returns the words that the program called binary gets.
func arguments(c *corev1.Container, binary string) ([]string, error) {
	env := map[string]string{}
	for _, variable := range c.Env {
		env[variable.Name] = expandReferences(variable.Value, env)
		if variable.ValueFrom != nil {
			env[variable.Name] = unknown
		}
	}
	argv := slices.Concat(c.Command, c.Args)
	for i := range argv {
		argv[i] = expandReferences(argv[i], env)
	}
	if rest, isShell := afterShell(argv); isShell {
		switch {
		case len(rest) == 0:
			return nil, ErrNoScript
		case len(rest) > 1 && strings.HasPrefix(rest[1], "-"):
			return nil, fmt.Errorf("the shell runs only %q, and %q does not reach the program", rest[0], rest[1])
		}
		return scriptArguments(rest[0], binary, env)
	}
	if len(argv) == 0 || path.Base(argv[0]) != binary {
		return nil, fmt.Errorf("it starts neither %s nor a shell with -c", binary)
	}
	return argv[1:], nil
}

// expandReferences does what the kubelet does: $(NAME) becomes a declared
// variable's value and $$ becomes $. Anything else stays.
func expandReferences(text string, env map[string]string) string {
	var out strings.Builder
	for {
		before, after, found := strings.Cut(text, "$")
		out.WriteString(before)
		if !found {
			return out.String()
		}
		if out.Len() > longestScript {
			return unknown // Variables that repeat one another grow without bound.
		}
		name, rest, closed := strings.Cut(after[:min(len(after), 256)], ")")
		value, declared := env[strings.TrimPrefix(name, "(")]
		if closed && declared && strings.HasPrefix(name, "(") {
			out.WriteString(value)
			text = rest + after[min(len(after), 256):]
			continue
		}
		out.WriteByte('$')
		text = strings.TrimPrefix(after, "$")
	}
}

// scriptArguments finds the script's one call of the program. It gives up on
// whatever it would have to run to understand.
func scriptArguments(script, binary string, env map[string]string) ([]string, error) {
	if len(script) > longestScript {
		return nil, fmt.Errorf("the script is longer than %d KiB", longestScript>>10)
	}
	file, err := syntax.NewParser().Parse(strings.NewReader(script), "")
	if err != nil {
		return nil, fmt.Errorf("the script does not parse: %w", err)
	}
	var calls []*syntax.CallExpr
	var controlFlow syntax.Node
	syntax.Walk(file, func(n syntax.Node) bool {
		switch n := n.(type) {
		case *syntax.CallExpr:
			if len(n.Args) > 1 && n.Args[0].Lit() == "exec" {
				n.Args = n.Args[1:]
			}
			if len(n.Args) > 0 && path.Base(n.Args[0].Lit()) == binary {
				calls = append(calls, n)
			}
		case *syntax.Assign:
			if n.Name != nil {
				env[n.Name.Value] = unknown
			}
		case *syntax.IfClause, *syntax.WhileClause, *syntax.ForClause, *syntax.CaseClause, *syntax.FuncDecl:
			controlFlow = n
		}
		return controlFlow == nil
	})
	switch {
	case controlFlow != nil:
		return nil, fmt.Errorf("the script is too clever to check: it branches, loops or defines a function on its line %d",
			controlFlow.Pos().Line())
	case len(calls) != 1:
		return nil, fmt.Errorf("the script is too clever to check: it has %d plain calls of %s, not one", len(calls), binary)
	}
	return fields(calls[0].Args[1:], env)
}

// fields expands words as the shell would, with unknown for what only it can know.
func fields(words []*syntax.Word, env map[string]string) ([]string, error) {
	for _, word := range words {
		blankOut(word.Parts)
	}
	config := &expand.Config{Env: expand.FuncEnviron(func(name string) string {
		value, declared := env[name]
		usable := declared && len(value) <= longestValue
		if usable || name == "IFS" { // The expansion itself asks for IFS.
			return value
		}
		return unknown
	})}
	expanded, err := expand.Fields(config, words...)
	if err != nil {
		return nil, fmt.Errorf("the script is too clever to check: %w", err)
	}
	return expanded, nil
}

// blankOut replaces every part that is more than text or a plain variable.
func blankOut(parts []syntax.WordPart) {
	for i, part := range parts {
		plain := false
		switch part := part.(type) {
		case *syntax.SglQuoted:
			plain = true
		case *syntax.Lit:
			plain = !strings.Contains(part.Value, "{") // Brace expansion depends on the shell.
		case *syntax.DblQuoted:
			blankOut(part.Parts)
			plain = true
		case *syntax.ParamExp:
			plain = isPlainVariable(part)
		}
		if !plain {
			parts[i] = &syntax.Lit{Value: unknown}
		}
	}
}

// isPlainVariable reports whether an expansion is $NAME or ${NAME}, with nothing else in it.
func isPlainVariable(expansion *syntax.ParamExp) bool {
	if expansion.Param == nil || !syntax.ValidName(expansion.Param.Value) {
		return false
	}
	if expansion.Short {
		return expansion.Index == nil
	}
	return expansion.End().Offset()-expansion.Pos().Offset() == uint(len("${}")+len(expansion.Param.Value))
}
