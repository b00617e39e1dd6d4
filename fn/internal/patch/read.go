package patch

import (
	"errors"
	"fmt"
	"io"
	"strings"

	"sigs.k8s.io/kustomize/kyaml/yaml"
)

// Limits on one patch. A JSON patch's copy can double an object each time.
const (
	maxDepth  = 64
	maxCopies = 8
)

// read parses a patch's documents.
func read(text string, left *budget) ([]*yaml.RNode, error) {
	var documents []*yaml.RNode
	decoder := yaml.NewDecoder(strings.NewReader(text))
	for {
		var document yaml.Node
		err := decoder.Decode(&document)
		switch {
		case errors.Is(err, io.EOF) && len(documents) == 0:
			return nil, errors.New("the patch is empty")
		case errors.Is(err, io.EOF):
			return documents, nil
		case err != nil:
			return nil, fmt.Errorf("the patch is not YAML: %s", strings.TrimPrefix(err.Error(), "yaml: "))
		}
		if err := left.spendOnDocument(); err != nil {
			return nil, err
		}
		root := yaml.NewRNode(document.Content[0])
		if root.IsTaggedNull() {
			continue
		}
		if err := checkLimits(root.YNode(), 0); err != nil {
			return nil, err
		}
		if copies(root.YNode()) > maxCopies {
			return nil, fmt.Errorf("the patch has more than %d copy operations", maxCopies)
		}
		documents = append(documents, root)
	}
}

// checkLimits refuses what would make the filters' work grow without bound.
func checkLimits(n *yaml.Node, depth int) error {
	switch {
	case n.Kind == yaml.AliasNode:
		return fmt.Errorf("line %d of the patch uses an alias; write the value out", n.Line)
	case depth > maxDepth:
		return fmt.Errorf("the patch nests more than %d levels deep", maxDepth)
	}
	for _, child := range n.Content {
		if err := checkLimits(child, depth+1); err != nil {
			return err
		}
	}
	return nil
}

func copies(operations *yaml.Node) int {
	count := 0
	for _, operation := range operations.Content {
		if op := yaml.NewRNode(operation).Field("op"); op != nil && yaml.GetValue(op.Value) == "copy" {
			count++
		}
	}
	return count
}
