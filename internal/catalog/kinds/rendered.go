package kinds

import (
	"bytes"
	"encoding/json"
	"io/fs"
	"slices"
	"sync"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/npu-render/npu-render/bases"
)

// BaseNamespace stands for spec.namespace in the bases, and is its default.
const BaseNamespace = "npu-system"

// Rendered lists the kinds that some base holds, in the order of applying. A command
// that searches a cluster for our objects lists only these, so that it needs no right
// to a kind that no component has.
func Rendered() []Kind {
	return slices.DeleteFunc(slices.Clone(all), func(k Kind) bool {
		return !slices.ContainsFunc(inBases(), func(id ID) bool { return id.GroupKind() == k.GroupKind })
	})
}

// InFixedNamespace reports whether some base holds this very object, in a namespace that no policy changes.
func InFixedNamespace(id ID) bool {
	return id.Namespace != "" && id.Namespace != BaseNamespace && slices.Contains(inBases(), id)
}

// InBases identifies the objects of a kind as the bases name them.
func InBases(kind schema.GroupKind) []ID {
	return slices.DeleteFunc(slices.Clone(inBases()), func(id ID) bool { return id.GroupKind() != kind })
}

// inBases reads the embedded files. They are generated and a test loads each, so reading cannot fail.
var inBases = sync.OnceValue(func() (held []ID) {
	files, _ := fs.Glob(bases.Files, "built/*.jsonl")
	for _, file := range files {
		data, _ := bases.Files.ReadFile(file)
		for line := range bytes.Lines(data) {
			var object metav1.PartialObjectMetadata
			if json.Unmarshal(line, &object) == nil {
				held = append(held, IDOf(&object))
			}
		}
	}
	return held
})
