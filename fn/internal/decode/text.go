package decode

import (
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"regexp"
	"strconv"
	"strings"
	"unicode/utf8"

	"go.yaml.in/yaml/v3"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/npu-render/npu-render/fn/internal/finding"
)

// plainText undoes what editors and shells do to a file: it returns UTF-8 with
// no byte-order mark and with \n for every line end. Lines keep their numbers.
func plainText(data []byte) ([]byte, *finding.Finding) {
	data, _, err := transform.Bytes(unicode.BOMOverride(transform.Nop), data)
	if err != nil {
		return nil, syntax(0, "the file is broken UTF-16: "+err.Error(), "Save it as UTF-8.")
	}
	data = []byte(lineEnds.Replace(string(data)))
	if !utf8.Valid(data) {
		line := firstLine(data, func(line string) bool { return !utf8.ValidString(line) })
		return bytes.ToValidUTF8(data, []byte("\ufffd")), syntax(line, "the file is neither UTF-8 nor UTF-16", "Save it as UTF-8.")
	}
	return data, nil
}

// lineEnds turns every line end into \n. In files joined with cat, the next file's mark follows one.
var lineEnds = strings.NewReplacer("\r\n\ufeff", "\n", "\r\ufeff", "\n", "\n\ufeff", "\n", "\r\n", "\n", "\r", "\n")

// parse returns the root of each document that is not empty.
func parse(text []byte) ([]*yaml.Node, *finding.Finding) {
	if f := tooManyValues(text); f != nil {
		return nil, f
	}
	if json.Valid(text) {
		text = jsonAsYAML(text)
	}
	var roots []*yaml.Node
	var size meter
	decoder := yaml.NewDecoder(bytes.NewReader(text))
	for {
		var document yaml.Node
		if err := decoder.Decode(&document); errors.Is(err, io.EOF) {
			return roots, nil
		} else if err != nil {
			return nil, diagnose(text, err)
		}
		if f := size.measure(&document, 0); f != nil {
			return nil, f
		}
		if len(document.Content) > 0 && !isNull(document.Content[0]) {
			roots = append(roots, document.Content[0])
		}
	}
}

// jsonAsYAML mends the three things that JSON allows and the YAML parser does
// not: tabs as indentation, escaped slashes, and escaped surrogate pairs.
func jsonAsYAML(text []byte) []byte {
	escapes := regexp.MustCompile(`\\u[dD][89abAB][0-9a-fA-F]{2}\\u[0-9a-fA-F]{4}|\\.|\t`)
	return escapes.ReplaceAllFunc(text, func(match []byte) []byte {
		var decoded string
		switch {
		case match[0] == '\t':
			return []byte(" ")
		case match[1] == '/':
			return match[1:]
		case len(match) > 2 && json.Unmarshal([]byte(`"`+string(match)+`"`), &decoded) == nil:
			return []byte(decoded)
		}
		return match
	})
}

// commonSlips are the usual causes of a syntax error, for which the parser's own
// message is no help.
var commonSlips = []struct {
	found        func(line string) bool
	message, fix string
}{
	{func(line string) bool { return strings.Contains(line, "\x00") },
		"the line holds zero bytes, as UTF-16 without a byte-order mark does", "Save the file as UTF-8."},
	{func(line string) bool { return strings.Contains(indentation(line), "\t") },
		"the line is indented with a tab, which YAML forbids", "Indent with spaces."},
	{func(line string) bool { return strings.ContainsAny(line, wideSpaces) },
		"the line holds no-break or wide spaces, as text copied from a web page does", "Use ordinary spaces."},
	{func(line string) bool { return strings.Contains(line, wideColon) }, wideColonMessage, wideColonFix},
	{func(line string) bool { return strings.HasPrefix(line, "```") },
		"the line is a Markdown code fence", "Remove the fences."},
	{func(line string) bool { return strings.Contains(line, "{{") },
		"the line holds a template ({{ }}) that was not filled in", "Run the template first, or write the value itself."},
	{func(line string) bool { return strings.ContainsAny(line, curlyQuotes) },
		"the line holds typographic quotes, which YAML does not read as quotes", `Replace them with straight quotes (").`},
	{func(line string) bool { return strings.HasPrefix(line, "<<<<<<< ") },
		"the file holds an unresolved merge conflict", "Resolve the conflict."},
}

const (
	wideSpaces  = "\u00a0\u2003\u202f\u3000"
	curlyQuotes = "“”‘’„"

	wideColon        = "："
	wideColonMessage = "the line holds a full-width colon, as a Chinese keyboard types it, which YAML does not read as a colon"
	wideColonFix     = "Write an ordinary colon and a space."
)

func indentation(line string) string {
	return line[:len(line)-len(strings.TrimLeft(line, " \t"))]
}

// diagnose turns the parser's error into a finding. The parser's line can be off by
// a little, so a common slip is looked for around it.
func diagnose(text []byte, err error) *finding.Finding {
	message, line := strings.TrimPrefix(err.Error(), "yaml: "), 0
	if rest, ok := strings.CutPrefix(message, "line "); ok {
		number, cause, _ := strings.Cut(rest, ": ")
		line, _ = strconv.Atoi(number)
		message = cause
	}
	if strings.Contains(message, "exceeded max depth") {
		return onLine(line, finding.New(finding.LimitExceeded, nil, "the input nests more than %d levels deep", maxDepth))
	}
	number := 0
	for text := range strings.Lines(string(text)) {
		number++
		near := line-1 <= number && number <= line+2
		if !near || strings.HasPrefix(strings.TrimSpace(text), "#") {
			continue
		}
		for _, slip := range commonSlips {
			if slip.found(text) {
				return syntax(number, slip.message+" (the parser says: "+message+")", slip.fix)
			}
		}
	}
	return onLine(line, finding.New(finding.Syntax, nil, "%s", message))
}

func firstLine(text []byte, match func(line string) bool) int {
	number := 0
	for line := range strings.Lines(string(text)) {
		number++
		if match(line) {
			return number
		}
	}
	return 0
}

func syntax(line int, message, fix string) *finding.Finding {
	return onLine(line, finding.New(finding.Syntax, nil, "%s", message).WithFix("%s", fix))
}
