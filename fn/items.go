package fn

import (
	"k8s.io/apimachinery/pkg/util/validation/field"
	"sigs.k8s.io/kustomize/kyaml/resid"
	"sigs.k8s.io/kustomize/kyaml/yaml"

	"github.com/npu-render/npu-render/fn/internal/finding"
	"github.com/npu-render/npu-render/fn/internal/object"
	"github.com/npu-render/npu-render/fn/node"
	"github.com/npu-render/npu-render/internal/catalog/kinds"
)

// keepForeign returns the items that are not an earlier run's output. One that has
// the identity of a generated object is an error: either would silently lose.
func keepForeign(items []*yaml.RNode, objects []object.Object, found *finding.Collector) []*yaml.RNode {
	ours := map[kinds.ID]bool{}
	for _, o := range objects {
		ours[kinds.IDOf(o)] = true
	}
	var foreign []*yaml.RNode
	for _, item := range items {
		if item.GetAnnotations(node.AnnotationGenerated)[node.AnnotationGenerated] == "true" {
			continue
		}
		group, _ := resid.ParseGroupVersion(item.GetApiVersion())
		if id := (kinds.ID{Group: group, Kind: item.GetKind(), Namespace: item.GetNamespace(), Name: item.GetName()}); ours[id] {
			found.Add(finding.ObjectConflict, field.NewPath("spec", "patches"), "%s is among the input, and is also generated", id)
		}
		foreign = append(foreign, item)
	}
	return foreign
}
