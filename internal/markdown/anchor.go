// Package markdown knows how code hosts show Markdown.
package markdown

import (
	"regexp"
	"strings"
)

var notInAnchors = regexp.MustCompile(`[^a-z0-9 _-]`)

// Anchor is what follows "#" in a link to a heading.
func Anchor(heading string) string {
	return strings.ReplaceAll(notInAnchors.ReplaceAllString(strings.ToLower(heading), ""), " ", "-")
}
