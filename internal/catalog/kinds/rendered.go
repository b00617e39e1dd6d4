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

// Rendered lists the kinds that some base holds, in the order of applying. A command
// that searches a cluster for our objects lists only these, so that it needs no right
// to a kind that no component has.
func Rendered() []Kind {
	return slices.DeleteFunc(slices.Clone(all), func(k Kind) bool { return !inBases()[k.GroupKind] })
}

// inBases reads the embedded files. They are generated and a test loads each, so reading cannot fail.
var inBases = sync.OnceValue(func() map[schema.GroupKind]bool {
	held := map[schema.GroupKind]bool{}
	files, _ := fs.Glob(bases.Files, "built/*.jsonl")
	for _, file := range files {
		data, _ := bases.Files.ReadFile(file)
		for line := range bytes.Lines(data) {
			var meta metav1.TypeMeta
			if json.Unmarshal(line, &meta) == nil {
				held[meta.GroupVersionKind().GroupKind()] = true
			}
		}
	}
	return held
})
