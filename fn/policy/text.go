package policy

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

	"github.com/npu-render/npu-render/fn/internal/finding"
)

// plainText undoes what editors and shells do to a file: it returns UTF-8 with
// no byte-order mark and with \n for every line end. Lines keep their numbers.
func plainText(data []byte) ([]byte, *Finding) {
	if order, ok := utf16Order(data); ok {
		decoded, err := unicode.UTF16(order, unicode.UseBOM).NewDecoder().Bytes(data)
		if err != nil {
			return nil, syntax(0, "the file is broken UTF-16: "+err.Error(), "Save it as UTF-8.")
		}
		data = decoded
	}
	// Files joined with cat keep a mark at the start of each.
	data = []byte(strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(string(data)))
	data = bytes.ReplaceAll(bytes.TrimPrefix(data, []byte("\ufeff")), []byte("\n\ufeff"), []byte("\n"))
	if !utf8.Valid(data) {
		line := firstLine(data, func(line string) bool { return !utf8.ValidString(line) })
		return bytes.ToValidUTF8(data, []byte("\ufffd")), syntax(line, "the file is neither UTF-8 nor UTF-16", "Save it as UTF-8.")
	}
	return data, nil
}

// utf16Order recognises UTF-16 by its mark, or by the zero byte of a first ASCII character.
func utf16Order(data []byte) (unicode.Endianness, bool) {
	switch {
	case len(data) < 2:
		return unicode.BigEndian, false
	case data[0] == 0xff && data[1] == 0xfe, data[0] != 0 && data[1] == 0:
		return unicode.LittleEndian, true
	default:
		return unicode.BigEndian, data[0] == 0xfe && data[1] == 0xff || data[0] == 0 && data[1] != 0
	}
}

// parse returns the root of each document that is not empty.
func parse(text []byte) ([]*yaml.Node, *Finding) {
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

// culprits are the usual causes of a syntax error, for which the parser's own
// message is no help.
var culprits = []struct {
	found        func(line string) bool
	message, fix string
}{
	{func(line string) bool { return strings.Contains(indentation(line), "\t") },
		"the line is indented with a tab, which YAML forbids", "Indent with spaces."},
	{func(line string) bool { return strings.ContainsAny(line, wideSpaces) },
		"the line holds no-break or wide spaces, as text copied from a web page does", "Use ordinary spaces."},
	{func(line string) bool { return strings.HasPrefix(line, "```") },
		"the line is a Markdown code fence", "Remove the fences around the policy."},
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
)

func indentation(line string) string {
	return line[:len(line)-len(strings.TrimLeft(line, " \t"))]
}

// diagnose turns the parser's error into a finding. The parser's line can be off by
// a little, so a culprit is looked for around it.
func diagnose(text []byte, err error) *Finding {
	message, line := strings.TrimPrefix(err.Error(), "yaml: "), 0
	if rest, ok := strings.CutPrefix(message, "line "); ok {
		number, cause, _ := strings.Cut(rest, ": ")
		line, _ = strconv.Atoi(number)
		message = cause
	}
	if strings.Contains(message, "exceeded max depth") {
		f := finding.New(finding.LimitExceeded, nil, "the input nests more than %d levels deep", maxDepth)
		f.Line = line
		return &f
	}
	number := 0
	for text := range strings.Lines(string(text)) {
		number++
		if number < line-1 || number > line+2 || strings.HasPrefix(strings.TrimSpace(text), "#") {
			continue
		}
		for _, culprit := range culprits {
			if culprit.found(text) {
				return syntax(number, culprit.message+" (the parser says: "+message+")", culprit.fix)
			}
		}
	}
	f := finding.New(finding.Syntax, nil, "%s", message)
	f.Line = line
	return &f
}

func firstLine(text []byte, match func(line string) bool) int {
	number := 0
	for line := range strings.Lines(string(text)) {
		if number++; match(line) {
			return number
		}
	}
	return 0
}

func syntax(line int, message, fix string) *Finding {
	f := finding.New(finding.Syntax, nil, "%s", message).WithFix("%s", fix)
	f.Line = line
	return &f
}
