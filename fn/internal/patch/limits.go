package patch

import (
	"fmt"
	"regexp/syntax"

	"k8s.io/apimachinery/pkg/util/validation/field"
	"sigs.k8s.io/kustomize/kyaml/yaml"

	"github.com/npu-render/npu-render/fn/internal/finding"
	"github.com/npu-render/npu-render/fn/internal/object"
	"github.com/npu-render/npu-render/internal/catalog/kinds"
)

// Limits on all patches together.
const (
	maxDocuments = 1000
	// maxPatternSize bounds the targets' regular expressions, with their repeats written out.
	maxPatternSize = 50_000
	// maxWork bounds the bytes of the objects and documents, summed over every match.
	maxWork = 512 << 20
	// kustomize merges a list by comparing each entry with every other. One pair takes as long as this many bytes.
	pairWork = 12
)

// limitError says which limit the patches pass.
type limitError string

func (e limitError) Error() string { return string(e) }

// budget is what is left of the limits.
type budget struct {
	documents, patternSize int
}

func (b *budget) spendOnDocument() error {
	b.documents--
	if b.documents < 0 {
		return limitError(fmt.Sprintf("the patches hold more than %d documents", maxDocuments))
	}
	return nil
}

func (b *budget) spendOnPatterns(patterns ...string) error {
	for _, pattern := range patterns {
		size := len(pattern)
		if size <= b.patternSize {
			// A malformed one is reported when it is compiled.
			if parsed, err := syntax.Parse(pattern, syntax.Perl); err == nil {
				size = max(size, writtenOut(parsed))
			}
		}
		b.patternSize -= size
		if b.patternSize < 0 {
			return limitError(fmt.Sprintf("the targets' patterns pass %d characters, with their repeats written out", maxPatternSize))
		}
	}
	return nil
}

func writtenOut(pattern *syntax.Regexp) int {
	size := 1
	if pattern.Op == syntax.OpLiteral {
		size = len(pattern.Rune)
	}
	for _, part := range pattern.Sub {
		size += writtenOut(part)
	}
	if pattern.Op == syntax.OpRepeat {
		size *= max(pattern.Min, pattern.Max, 1)
	}
	return size
}

// withinWorkLimit adds up the work before any is done. An object is taken to grow by each document that it gets.
func withinWorkLimit(objects []object.Object, steps []*step, found *finding.Collector) bool {
	work := 0
	for _, o := range objects {
		current, size, entries := subjectOf(o), 0, longestMergedList(o)
		for _, s := range steps {
			if !s.target.matches(current) {
				continue
			}
			if size == 0 {
				size = object.Size(o)
			}
			size += s.size
			work += size
			if s.merge != nil && s.longestList > 0 {
				entries += s.longestList
				work += pairWork * entries * entries
			}
			if work > maxWork {
				found.Put(finding.New(finding.LimitExceeded, field.NewPath("spec", "patches"),
					"applying the patches would take minutes: they reach too many objects, or merge lists that are too long").
					WithFix("Join patches that have the same target, or narrow the targets. For a long list, use a JSON patch."))
				return false
			}
		}
	}
	return true
}

// longestMergedList returns the length of the longest list that a policy can give an object and a patch would merge.
func longestMergedList(o object.Object) int {
	workload, hasPods := kinds.WorkloadOf(o)
	if !hasPods {
		return 0
	}
	pod := &workload.Template.Spec
	longest := max(len(pod.Volumes), len(pod.ImagePullSecrets))
	for _, c := range kinds.Containers(pod) {
		longest = max(longest, len(c.Env), len(c.VolumeMounts))
	}
	return longest
}

func longestList(n *yaml.Node) int {
	longest := 0
	if n.Kind == yaml.SequenceNode {
		longest = len(n.Content)
	}
	for _, child := range n.Content {
		longest = max(longest, longestList(child))
	}
	return longest
}
