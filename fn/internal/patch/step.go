package patch

import (
	"errors"
	"fmt"

	jsonpatch "gopkg.in/evanphx/json-patch.v4"
	"sigs.k8s.io/kustomize/kyaml/yaml"

	"github.com/npu-render/npu-render/fn/internal/finding"
	"github.com/npu-render/npu-render/fn/internal/object"
	"github.com/npu-render/npu-render/fn/policy"
)

// step is one document of a patch, with the objects that it is for.
type step struct {
	// patch is its patch's index in the policy.
	patch  int
	target *target
	// merge is a strategic merge patch; if it is nil, operations is a JSON patch.
	merge      *yaml.RNode
	operations jsonpatch.Patch
	// size is the document's length as JSON, and longestList that of its longest list.
	size, longestList int

	matched, failed bool
}

// parseAll returns the steps of the patches that are well-formed. It returns false if
// they pass a limit.
func parseAll(patches []policy.Patch, found *finding.Collector) ([]*step, bool) {
	var steps []*step
	left := budget{documents: maxDocuments, patternSize: maxPatternSize}
	for i, written := range patches {
		at := placeOf(i)
		parsed, err := parse(written, i, &left)
		if limit, is := errors.AsType[limitError](err); is {
			found.Add(finding.LimitExceeded, at, "%v", limit)
			return nil, false
		}
		if err != nil {
			found.Add(finding.PatchFailed, at, "%v", err)
		}
		steps = append(steps, parsed...)
	}
	return steps, true
}

func parse(p policy.Patch, index int, left *budget) ([]*step, error) {
	documents, err := read(p.Patch, left)
	if err != nil {
		return nil, err
	}
	var selected *target
	if p.Target != nil {
		if selected, err = selectedBy(*p.Target, left); err != nil {
			return nil, fmt.Errorf("the target: %w", err)
		}
	}
	var steps []*step
	for _, document := range documents {
		s, err := newStep(document, selected)
		if err != nil {
			return nil, err
		}
		s.patch = index
		steps = append(steps, s)
	}
	return steps, nil
}

func newStep(document *yaml.RNode, selected *target) (*step, error) {
	isList, isObject := document.YNode().Kind == yaml.SequenceNode, document.YNode().Kind == yaml.MappingNode
	if !isList && !isObject {
		return nil, errors.New("the patch is neither an object nor a list of operations; it is the patch's text, not a file's name")
	}
	data, err := toJSON(document.YNode())
	if err != nil {
		return nil, err
	}
	s := &step{target: selected, size: len(data), longestList: longestList(document.YNode())}
	if isObject {
		s.merge = document
	} else if s.operations, err = jsonpatch.DecodePatch(data); err != nil {
		return nil, fmt.Errorf("the patch is not a list of operations: %w", err)
	}
	if selected != nil {
		return s, nil
	}
	if isList || document.GetKind() == "" || document.GetName() == "" {
		return nil, errors.New("the patch needs a target, or a kind and a metadata.name")
	}
	s.target = namedBy(document)
	return s, nil
}

func (s *step) apply(c *content) (err error) {
	// The libraries dereference parts of a patch that a malformed one lacks.
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("the patch is malformed (%v)", cause)
		}
	}()
	if s.merge != nil {
		c.node, err = merge(c.node, s.merge)
		return err
	}
	data, err := c.json()
	if err != nil {
		return err
	}
	if data, err = s.operations.Apply(data); err != nil {
		return err
	}
	if len(data) > object.MaxSize {
		return errTooLarge
	}
	return c.setJSON(data)
}
