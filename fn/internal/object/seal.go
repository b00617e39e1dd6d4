package object

import (
	"bytes"
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"slices"

	"go.yaml.in/yaml/v3"

	"github.com/npu-render/npu-render/fn/node"
	"github.com/npu-render/npu-render/internal/catalog/kinds"
)

// MaxSize is the most bytes that we let an object have. It is the API server's limit on
// a ConfigMap; for other kinds its limit is 1.5 MiB.
const MaxSize = 1 << 20

// fluxSubstitute switches off Flux's substitution of variables in an object.
const fluxSubstitute = "kustomize.toolkit.fluxcd.io/substitute"

// Sort puts objects in the order in which they can be applied.
func Sort(objects []Object) {
	slices.SortStableFunc(objects, func(a, b Object) int {
		x, y := kinds.IDOf(a), kinds.IDOf(b)
		byKind := cmp.Compare(kinds.Order(x.GroupKind()), kinds.Order(y.GroupKind()))
		return cmp.Or(byKind, cmp.Compare(x.Namespace, y.Namespace), cmp.Compare(x.Name, y.Name))
	})
}

// Protect marks an object so that no deployer prunes it, if its kind calls for that.
func Protect(o Object) {
	if kind, _ := kinds.Find(kinds.IDOf(o).GroupKind()); kind.NeverPruned {
		o.SetAnnotations(Merge(o.GetAnnotations(), kinds.NoPruneAnnotations()))
	}
}

// YAML returns an object's text as it stands.
func YAML(o Object) ([]byte, error) {
	head, body, err := split(o)
	if err != nil {
		return nil, err
	}
	text, err := Encode(head)
	return append(text, body...), err
}

// Seal returns an object's final text. It is marked as generated, exempted from
// Flux's substitution if it holds a "$", and annotated with the SHA-256 of that
// text without the hash's own line.
func Seal(o Object) ([]byte, error) {
	Annotate(o, node.AnnotationGenerated, "true")
	delete(o.GetAnnotations(), node.AnnotationHash)
	head, body, err := split(o)
	if err != nil {
		return nil, err
	}
	text, err := Encode(head)
	if err != nil {
		return nil, err
	}
	if bytes.ContainsRune(text, '$') || bytes.ContainsRune(body, '$') {
		annotate(head, fluxSubstitute, "disabled")
		if text, err = Encode(head); err != nil {
			return nil, err
		}
	}
	annotate(head, node.AnnotationHash, Hash(text, body))
	text, err = Encode(head)
	return append(text, body...), err
}

// Hash returns the SHA-256 of the parts, joined.
func Hash(parts ...[]byte) string {
	hash := sha256.New()
	for _, part := range parts {
		hash.Write(part)
	}
	return hex.EncodeToString(hash.Sum(nil))
}

// split returns an object's apiVersion, kind and metadata as a node, and the text
// of the rest without its status.
func split(o Object) (head *yaml.Node, body []byte, err error) {
	whole, err := toNode(o)
	if err != nil {
		return nil, nil, err
	}
	head, rest := &yaml.Node{Kind: yaml.MappingNode}, &yaml.Node{Kind: yaml.MappingNode}
	for pair := range slices.Chunk(whole.Content, 2) {
		key, value := pair[0].Value, pair[1]
		emptySpec := key == "spec" && len(value.Content) == 0
		switch {
		case key == "apiVersion" || key == "kind" || key == "metadata":
			head.Content = append(head.Content, pair...)
		case key != "status" && !emptySpec:
			rest.Content = append(rest.Content, pair...)
		}
	}
	if opaque, ok := o.(*Opaque); ok && opaque.specYAML != nil {
		return head, opaque.specYAML, nil
	}
	if len(rest.Content) > 0 {
		body, err = Encode(rest)
	}
	return head, body, err
}

// annotate sets an annotation in a head that already has one, keeping the keys sorted.
func annotate(head *yaml.Node, key, value string) {
	annotations := Child(Child(head, "metadata"), "annotations")
	i := 0
	for i < len(annotations.Content) && annotations.Content[i].Value < key {
		i += 2
	}
	end := i
	if Child(annotations, key) != nil {
		end += 2
	}
	annotations.Content = slices.Replace(annotations.Content, i, end, textNode(key), textNode(value))
}

// Child returns the value of a key in a mapping, or nil.
func Child(mapping *yaml.Node, key string) *yaml.Node {
	for pair := range slices.Chunk(mapping.Content, 2) {
		if pair[0].Value == key {
			return pair[1]
		}
	}
	return nil
}
