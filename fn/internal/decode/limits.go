package decode

import (
	"bytes"

	"go.yaml.in/yaml/v3"

	"github.com/npu-render/npu-render/fn/internal/finding"
)

// MaxSize is the most bytes that are read.
const MaxSize = 2 << 20

const (
	maxDepth    = 64
	maxValues   = 200_000
	maxExpanded = 4 * MaxSize
	maxFindings = 500
)

// tooManyValues counts what can start a value, before the parser spends a few
// hundred bytes on each.
func tooManyValues(text []byte) *finding.Finding {
	starts := 0
	for _, start := range []string{"\n", ",", "[", "{", "- ", "? "} {
		starts += bytes.Count(text, []byte(start))
	}
	if starts <= maxValues {
		return nil
	}
	return onLine(0, finding.New(finding.LimitExceeded, nil, "the input has more than %d lines, keys and values", maxValues))
}

// meter measures a document as it would be with its aliases expanded, and stops
// at the first limit that it passes. An alias cycle passes the depth limit.
type meter struct {
	values, bytes int
}

func (m *meter) measure(n *yaml.Node, depth int) *finding.Finding {
	exceeded := func(format string, limit int) *finding.Finding {
		return at(n, finding.New(finding.LimitExceeded, nil, format, limit))
	}
	m.values++
	m.bytes += len(n.Value)
	switch {
	case depth > maxDepth:
		return exceeded("the input nests more than %d levels deep, or an alias refers to itself", maxDepth)
	case m.values > maxValues:
		return exceeded("the input has more than %d keys and values, with its aliases expanded", maxValues)
	case m.bytes > maxExpanded:
		return exceeded("the input has more than %d MiB of text, with its aliases expanded", maxExpanded>>20)
	case n.Kind == yaml.AliasNode:
		return m.measure(n.Alias, depth+1)
	}
	for _, child := range n.Content {
		if f := m.measure(child, depth+1); f != nil {
			return f
		}
	}
	return nil
}
