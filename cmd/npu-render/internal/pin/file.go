package pin

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
)

// lineEnd matches what the YAML parser counts as the end of a line.
var lineEnd = regexp.MustCompile("\r\n|[\r\n\u0085\u2028\u2029]")

const byteOrderMark = "\ufeff"

// file is a text, and edits of it that do not overlap.
type file struct {
	text string
	// starts and ends hold each line's offsets, without a byte-order mark or the line's end.
	starts, ends []int
	edits        []replacement
}

type replacement struct {
	offset, length int
	text           string
}

func newFile(text string) *file {
	f, start := &file{text: text}, 0
	for _, end := range append(lineEnd.FindAllStringIndex(text, -1), []int{len(text), len(text)}) {
		if strings.HasPrefix(text[start:], byteOrderMark) {
			start += len(byteOrderMark)
		}
		f.starts, f.ends = append(f.starts, start), append(f.ends, end[0])
		start = end[1]
	}
	return f
}

// line returns a line, counting from 1.
func (f *file) line(number int) string { return f.text[f.starts[number-1]:f.ends[number-1]] }

// offset returns where a node starts. Its column counts characters.
func (f *file) offset(n *yaml.Node) int {
	characters := []rune(f.line(n.Line))
	return f.starts[n.Line-1] + len(string(characters[:min(n.Column-1, len(characters))]))
}

func (f *file) replace(offset, length int, text string) {
	f.edits = append(f.edits, replacement{offset, length, text})
}

// addLines adds lines after a line, with the line end that the file uses there.
func (f *file) addLines(after int, lines []string) {
	at := f.ends[after-1]
	newline := cmp.Or(lineEnd.FindString(f.text[at:]), lineEnd.FindString(f.text), "\n")
	f.replace(at, 0, newline+strings.Join(lines, newline))
}

// String returns the edited text.
func (f *file) String() string {
	var b strings.Builder
	done := 0
	for _, edit := range slices.SortedStableFunc(slices.Values(f.edits), func(a, b replacement) int { return a.offset - b.offset }) {
		if edit.offset < done || edit.offset+edit.length > len(f.text) {
			continue // Two aliases of one value. The check of the result finds what that leaves wrong.
		}
		b.WriteString(f.text[done:edit.offset] + edit.text)
		done = edit.offset + edit.length
	}
	return b.String() + f.text[done:]
}
