// Package words phrases counts and lists for messages.
package words

import (
	"fmt"
	"strings"

	"github.com/npu-render/npu-render/cmd/internal/literal"
)

// Count gives "1 node" or "3 nodes".
func Count(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}

// Some joins the first few names and counts the rest.
func Some(names []string) string {
	const shown = 5
	if len(names) <= shown {
		return strings.Join(names, ", ")
	}
	return fmt.Sprintf("%s and %d more", strings.Join(names[:shown], ", "), len(names)-shown)
}

// Each describes every item.
func Each[T fmt.Stringer](items []T) []string {
	lines := make([]string, len(items))
	for i, item := range items {
		lines[i] = item.String()
	}
	return lines
}

// Line folds text that a pod or a server wrote into one line, and escapes what is not printable.
func Line(text string) string {
	return literal.Line(strings.Join(strings.Fields(text), " "))
}

// Clip cuts text to a number of characters, and marks the cut.
func Clip(text string, characters int) string {
	if all := []rune(text); len(all) > characters {
		return string(all[:characters]) + "..."
	}
	return text
}
