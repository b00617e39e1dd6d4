package object

import (
	"bytes"
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"slices"
	"strings"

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

// MarkGenerated marks an object as the renderer's.
func MarkGenerated(o Object) { Annotate(o, node.AnnotationGenerated, "true") }

// Node returns an object's fields, without its status.
func Node(o Object) (*yaml.Node, error) {
	whole, rawSpec, err := fieldsOf(o)
	if err != nil || rawSpec == nil {
		return whole, err
	}
	var document yaml.Node
	if err := yaml.Unmarshal(rawSpec, &document); err != nil {
		return nil, err
	}
	whole.Content = append(whole.Content, document.Content[0].Content...)
	return whole, nil
}

// Size returns about how many bytes an object has.
func Size(o Object) int {
	data, _ := json.Marshal(o) // One that cannot be written is reported when it is sealed.
	return len(data) + len(rawSpecOf(o))
}

// Seal returns an object's final text. It is marked as generated, exempted from
// Flux's substitution if it holds a "$", and annotated with the SHA-256 of that
// text without the hash's own line.
func Seal(o Object) ([]byte, error) {
	MarkGenerated(o)
	delete(o.GetAnnotations(), node.AnnotationHash)
	head, body, err := split(o)
	if err != nil {
		return nil, err
	}
	if holdsDollar(head) || bytes.ContainsRune(body, '$') {
		annotate(o, head, fluxSubstitute, "disabled")
	}
	text, err := encodeBlock(head)
	if err != nil {
		return nil, err
	}
	annotate(o, head, node.AnnotationHash, Hash(text, body))
	text, err = encodeBlock(head)
	return append(text, body...), err
}

func holdsDollar(n *yaml.Node) bool {
	return strings.Contains(n.Value, "$") || slices.ContainsFunc(n.Content, holdsDollar)
}

// Hash returns the SHA-256 of the parts, joined.
func Hash(parts ...[]byte) string {
	hash := sha256.New()
	for _, part := range parts {
		hash.Write(part)
	}
	return hex.EncodeToString(hash.Sum(nil))
}

// rawSpecOf returns the text of a spec that has not been parsed, or nil.
func rawSpecOf(o Object) []byte {
	if opaque, is := o.(*Opaque); is {
		return opaque.specYAML
	}
	return nil
}

// fieldsOf returns an object without its status or an empty spec, and apart from that its rawSpecOf.
func fieldsOf(o Object) (fields *yaml.Node, rawSpec []byte, err error) {
	whole, err := toNode(o)
	if err != nil {
		return nil, nil, err
	}
	fields = &yaml.Node{Kind: yaml.MappingNode}
	for pair := range slices.Chunk(whole.Content, 2) {
		key, value := pair[0].Value, pair[1]
		if emptySpec := key == "spec" && len(value.Content) == 0; key != "status" && !emptySpec {
			fields.Content = append(fields.Content, pair...)
		}
	}
	return fields, rawSpecOf(o), nil
}

// split returns an object's apiVersion, kind and metadata as a node, and the text of the rest.
func split(o Object) (head *yaml.Node, body []byte, err error) {
	fields, body, err := fieldsOf(o)
	if err != nil {
		return nil, nil, err
	}
	head, rest := &yaml.Node{Kind: yaml.MappingNode}, &yaml.Node{Kind: yaml.MappingNode}
	for pair := range slices.Chunk(fields.Content, 2) {
		if key := pair[0].Value; key == "apiVersion" || key == "kind" || key == "metadata" {
			head.Content = append(head.Content, pair...)
		} else {
			rest.Content = append(rest.Content, pair...)
		}
	}
	if len(rest.Content) > 0 {
		body, err = encodeBlock(rest)
	}
	return head, body, err
}

// annotate sets an annotation on an object, and in its head, where the keys stay sorted.
func annotate(o Object, head *yaml.Node, key, value string) {
	Annotate(o, key, value)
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
