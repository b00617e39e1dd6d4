package patch

import (
	"encoding/json"
	"errors"
	"slices"

	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/kustomize/kyaml/yaml"

	"github.com/npu-render/npu-render/fn/internal/object"
)

// content is an object while it is being patched.
type content struct {
	node *yaml.RNode
}

func contentOf(o object.Object) (*content, error) {
	n, err := object.Node(o)
	return &content{yaml.NewRNode(n)}, err
}

func (c *content) deleted() bool { return c.node.IsNilOrEmpty() }

func (c *content) subject(gvk schema.GroupVersionKind) subject {
	return subject{gvk, c.node.GetNamespace(), c.node.GetName(), c.node.GetLabels(), c.node.GetAnnotations()}
}

func (c *content) setJSON(data []byte) error {
	n, err := object.NodeFromJSON(data)
	c.node = yaml.NewRNode(n)
	return err
}

// json returns the object. As in kustomize, a bare number or boolean among its own annotations is text.
func (c *content) json() ([]byte, error) {
	if annotations, err := c.node.Pipe(yaml.Lookup("metadata", "annotations")); err == nil && annotations != nil {
		for _, n := range annotations.Content() {
			if n.Kind == yaml.ScalarNode && n.ShortTag() != yaml.NodeTagNull {
				n.Tag = yaml.NodeTagString
			}
		}
	}
	return toJSON(c.node.YNode())
}

// toJSON differs from kyaml's conversion in two ways. A date stays as it is written, and
// the node is not first written as YAML, which is slow and fails on some text with tabs.
func toJSON(n *yaml.Node) ([]byte, error) {
	value, err := plain(n)
	if err != nil {
		return nil, err
	}
	return json.Marshal(value)
}

// plain returns a node as the values that encoding/json writes.
func plain(n *yaml.Node) (value any, err error) {
	switch {
	case n.Kind == yaml.MappingNode:
		entries := make(map[string]any, len(n.Content)/2)
		for pair := range slices.Chunk(n.Content, 2) {
			if _, repeated := entries[pair[0].Value]; repeated {
				return nil, errors.New("the key " + pair[0].Value + " is there twice")
			}
			if entries[pair[0].Value], err = plain(pair[1]); err != nil {
				return nil, err
			}
		}
		return entries, nil
	case n.Kind == yaml.SequenceNode:
		items := make([]any, len(n.Content))
		for i, item := range n.Content {
			if items[i], err = plain(item); err != nil {
				return nil, err
			}
		}
		return items, nil
	case n.ShortTag() == yaml.NodeTagString || n.ShortTag() == "!!timestamp":
		return n.Value, nil
	}
	err = n.Decode(&value)
	return value, err
}
