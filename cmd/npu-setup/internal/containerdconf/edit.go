// Package containerdconf edits containerd's configuration as text. It only adds
// marked blocks and comments lines out, so the user's layout and comments stay,
// and Strip gives back the original bytes.
package containerdconf

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2"
	"github.com/pelletier/go-toml/v2/unstable"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// Edit is a change to one file.
type Edit struct {
	// Version is the configuration version of the file.
	Version int
	// Handlers replace any of the same name.
	Handlers map[string]Table
	// Default, if set, becomes the default handler.
	Default string
	// Comment, if set, stands above the tables.
	Comment string
}

// Empty reports whether the edit changes nothing.
func (e Edit) Empty() bool { return len(e.Handlers) == 0 && e.Default == "" }

// Apply edits a text that holds no edit yet.
func (e Edit) Apply(text string) (string, error) {
	statements, err := scan(text)
	if err != nil || e.Empty() {
		return text, err
	}
	section := Section(e.Version)
	setting := append(slices.Clone(section), KeyDefault)
	replaced := func(s statement) bool {
		for name := range e.Handlers {
			if hasPrefix(s.path, append(slices.Clone(section), KeyHandlers, name)) {
				return true
			}
		}
		return e.Default != "" && hasPrefix(s.path, setting)
	}
	// A table can be opened only once, so the default goes where the file has opened it.
	opened := slices.IndexFunc(statements, func(s statement) bool {
		return e.Default != "" && hasPrefix(s.path, section) && hasPrefix(section, s.table)
	})
	edited, done := "", 0
	for i, s := range statements {
		if replaced(s) {
			edited, done = edited+text[done:s.start]+commentOut(text[s.start:s.end]), s.end
		}
		if i == opened {
			edited, done = Append(edited+text[done:s.end], dotted(setting[len(s.table):])+" = "+quote(e.Default)+"\n"), s.end
		}
	}
	edited += text[done:]
	if opened >= 0 {
		e.Default = ""
	}
	if !e.Empty() {
		body, err := e.Tables()
		if err != nil {
			return "", err
		}
		edited = Append(edited, body)
	}
	if _, err := Parse(edited); err != nil {
		return "", fmt.Errorf("%s cannot be added to, as happens with an inline table: %w", dotted(section), err)
	}
	if original, err := Strip(edited); err != nil || original != text {
		return "", errors.New("the edit could not be undone exactly")
	}
	return edited, nil
}

// Tables returns the edit as TOML tables.
func (e Edit) Tables() (string, error) {
	var out strings.Builder
	for line := range strings.Lines(e.Comment) {
		fmt.Fprintln(&out, "#", strings.TrimSpace(line))
	}
	section := Section(e.Version)
	if e.Default != "" {
		fmt.Fprintf(&out, "[%s]\n%s = %s\n", dotted(section), KeyDefault, quote(e.Default))
	}
	for _, name := range slices.Sorted(maps.Keys(e.Handlers)) {
		if err := writeTable(&out, append(slices.Clone(section), KeyHandlers, name), e.Handlers[name]); err != nil {
			return "", err
		}
	}
	return out.String(), nil
}

func writeTable(out *strings.Builder, path []string, table Table) error {
	values := maps.Clone(table)
	maps.DeleteFunc(values, func(key string, _ any) bool { return table.Table(key) != nil })
	fmt.Fprintf(out, "[%s]\n", dotted(path))
	if err := toml.NewEncoder(out).SetTablesInline(true).Encode(values); err != nil {
		return err
	}
	for _, key := range slices.Sorted(maps.Keys(table)) {
		if below := table.Table(key); below != nil {
			if err := writeTable(out, append(slices.Clone(path), key), below); err != nil {
				return err
			}
		}
	}
	return nil
}

// without returns a text less the keys and tables at or below a path. It cannot be undone.
func without(text string, path ...string) (string, error) {
	statements, err := scan(text)
	for _, s := range slices.Backward(statements) {
		if hasPrefix(s.path, path) {
			text = text[:s.start] + text[s.end:]
		}
	}
	return text, err
}

// WithImports returns a text that imports exactly these paths.
func WithImports(text string, paths []string) (string, error) {
	// The imports go first, where a byte order mark would stand.
	text, _, err := transform.String(unicode.BOMOverride(transform.Nop), text)
	if err == nil {
		text, err = without(text, "imports")
	}
	if len(paths) == 0 {
		return text, err
	}
	quoted := make([]string, len(paths))
	for i, path := range paths {
		quoted[i] = quote(path)
	}
	return "imports = [" + strings.Join(quoted, ", ") + "]\n" + text, err
}

// statement is a table header or a key with its value, as whole lines.
type statement struct {
	start, end int
	// table is the header in force; path is that and the key.
	table, path []string
}

func scan(text string) ([]statement, error) {
	if _, err := Parse(text); err != nil {
		return nil, err
	}
	data, err := asUTF8(text)
	if err != nil {
		return nil, err
	}
	// The parser's offsets are in data. Line numbers carry them over to text.
	lineAt := func(offset uint32) int { return bytes.Count(data[:offset], []byte("\n")) }
	lineStarts := []int{0}
	for line := range strings.Lines(text) {
		lineStarts = append(lineStarts, lineStarts[len(lineStarts)-1]+len(line))
	}
	var parser unstable.Parser
	parser.Reset(data)
	var statements []statement
	var table []string
	for parser.NextExpression() {
		expression := parser.Expression()
		var key []string
		span := expression.Raw
		for parts := expression.Key(); parts.Next(); {
			key = append(key, string(parts.Node().Data))
			if expression.Kind != unstable.KeyValue {
				span = parts.Node().Raw
			}
		}
		if expression.Kind != unstable.KeyValue {
			table, key = key, nil
		}
		first, last := lineAt(span.Offset), lineAt(span.Offset+span.Length)
		statements = append(statements, statement{lineStarts[first], lineStarts[last+1], table, slices.Concat(table, key)})
	}
	return statements, parser.Error()
}

func commentOut(lines string) string {
	var out strings.Builder
	for line := range strings.Lines(lines) {
		out.WriteString(disabled + line)
	}
	return out.String()
}

func hasPrefix(path, prefix []string) bool {
	return len(path) >= len(prefix) && slices.Equal(path[:len(prefix)], prefix)
}

var bareKey = regexp.MustCompile(`^[A-Za-z0-9_-]+$`)

func dotted(path []string) string {
	parts := slices.Clone(path)
	for i, part := range parts {
		if !bareKey.MatchString(part) {
			parts[i] = quote(part)
		}
	}
	return strings.Join(parts, ".")
}

// quote relies on JSON's string escapes all being TOML's too.
func quote(text string) string {
	quoted, _ := json.Marshal(text)
	return string(quoted)
}
