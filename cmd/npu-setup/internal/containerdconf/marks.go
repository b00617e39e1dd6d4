package containerdconf

import (
	"errors"
	"regexp"
	"strings"
)

// Every edit is marked in the text, so that it can be undone whatever else has changed.
const (
	begin    = "# BEGIN npu-setup"
	end      = "# END npu-setup"
	advice   = ": edits inside this block are lost"
	joined   = " (the file had no final line break)"
	disabled = "#npu-setup# "
	created  = "# Created by npu-setup.\n"
)

// New is the text of a file that did not exist, given its first line.
func New(firstLine string) string { return created + firstLine + "\n" }

// OnlyNew reports whether a text is still no more than New made it.
func OnlyNew(text string) bool {
	return strings.HasPrefix(text, created) && strings.Count(text, "\n") == 2 && strings.HasSuffix(text, "\n")
}

// Marked reports whether a text holds an edit.
func Marked(text string) bool {
	return strings.Contains(text, begin) || strings.Contains(text, disabled)
}

func lineBreak(text string) string {
	if first, _, found := strings.Cut(text, "\n"); found && strings.HasSuffix(first, "\r") {
		return "\r\n"
	}
	return "\n"
}

// Append adds a marked block to any text, TOML or not.
func Append(text, body string) string {
	head := begin + advice
	if text != "" && !strings.HasSuffix(text, "\n") {
		head = "\n" + head + joined
	}
	return text + strings.ReplaceAll(head+"\n"+body+end+"\n", "\n", lineBreak(text))
}

// Strip undoes every edit, and keeps everything else.
func Strip(text string) (string, error) {
	kept, _, err := split(text)
	return kept, err
}

// SameEdits reports whether two texts differ only in where their blocks stand, and in comments within those.
func SameEdits(a, b string) bool {
	keptA, blocksA, errA := split(a)
	keptB, blocksB, errB := split(b)
	sameMarks := blocksA == blocksB && strings.Count(a, disabled) == strings.Count(b, disabled)
	return errA == nil && errB == nil && keptA == keptB && sameMarks
}

var commentLine = regexp.MustCompile(`(?m)^# .*\n`)

func split(text string) (kept, blocks string, err error) {
	for {
		start := strings.LastIndex(text, begin)
		if start < 0 {
			break
		}
		block, rest, closed := strings.Cut(text[start:], end)
		if !closed {
			return "", "", errors.New(`it has "` + begin + `" without "` + end + `"`)
		}
		_, rest, _ = strings.Cut(rest, "\n")
		head, body, _ := strings.Cut(block, "\n")
		text, blocks = text[:start], commentLine.ReplaceAllString(body, "")+blocks
		if rest == "" && strings.Contains(head, joined) {
			text = strings.TrimSuffix(text, lineBreak(block))
		}
		text += rest
	}
	if strings.Contains(text, end) {
		return "", "", errors.New(`it has "` + end + `" without "` + begin + `"`)
	}
	return strings.ReplaceAll(text, disabled, ""), blocks, nil
}
