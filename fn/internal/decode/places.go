package decode

import (
	"strings"

	"go.yaml.in/yaml/v3"
)

// Place is a position in the text. Line and Column count from 1.
type Place struct{ Line, Column int }

func placeOf(n *yaml.Node) Place { return Place{n.Line, n.Column} }

// Places holds each field that an object sets, by its path. The object's own is "".
type Places map[string]Place

// Nearest finds a field, or else the nearest field above it that the object sets.
func (p Places) Nearest(path string) Place {
	for ; path != ""; path = Parent(path) {
		if at, set := p[path]; set {
			return at
		}
	}
	return p[""]
}

// Parent returns the path of the field above another, or "" at the top.
func Parent(path string) string { return path[:max(strings.LastIndexAny(path, ".["), 0)] }
