// Package literal writes text so that whatever shows it does not act on it.
package literal

import (
	"strconv"
	"strings"
	"unicode"
)

// Line keeps text on one line of a terminal or log. Control and invisible
// characters, which could move the cursor or reorder the line, are spelled out.
func Line(text string) string {
	var b strings.Builder
	for _, r := range text {
		if unicode.IsGraphic(r) {
			b.WriteRune(r)
		} else {
			b.WriteString(strings.Trim(strconv.QuoteRune(r), "'"))
		}
	}
	return b.String()
}

// Code is a Markdown code span, in which nothing becomes a link, a mention or HTML.
func Code(text string) string {
	text = Line(text)
	if text == "" {
		text = `""`
	}
	ticks := fenceFor(text, 1)
	if strings.Trim(text, "` ") != text {
		text = " " + text + " "
	}
	return ticks + text + ticks
}

// Block is a fenced Markdown code block that no line of text can close.
func Block(language, text string) string {
	fence := fenceFor(text, 3)
	return fence + language + "\n" + strings.TrimSuffix(text, "\n") + "\n" + fence + "\n"
}

func fenceFor(text string, least int) string {
	longest, run := 0, 0
	for _, r := range text {
		run++
		if r != '`' {
			run = 0
		}
		longest = max(longest, run)
	}
	return strings.Repeat("`", max(least, longest+1))
}

// Row is one row of a Markdown table. Its cells are Markdown.
func Row(cells ...string) string {
	var b strings.Builder
	for _, cell := range cells {
		b.WriteString("| " + strings.ReplaceAll(cell, "|", `\|`) + " ")
	}
	return b.String() + "|\n"
}

// Header is the first two rows of a Markdown table.
func Header(cells ...string) string {
	return Row(cells...) + strings.Repeat("|---", len(cells)) + "|\n"
}
