// Package fn renders an NPUClusterPolicy into the manifests of the Ascend stack,
// as a library and as a KRM function. It reads no cluster, network or clock: the
// same policy gives the same bytes.
package fn

import (
	"sigs.k8s.io/kustomize/kyaml/yaml"

	"github.com/npu-render/npu-render/fn/internal/components"
	"github.com/npu-render/npu-render/fn/internal/finding"
	"github.com/npu-render/npu-render/fn/internal/image"
	"github.com/npu-render/npu-render/fn/internal/object"
	"github.com/npu-render/npu-render/fn/internal/patch"
	"github.com/npu-render/npu-render/fn/internal/pool"
	"github.com/npu-render/npu-render/fn/node"
	"github.com/npu-render/npu-render/fn/policy"
	"github.com/npu-render/npu-render/internal/catalog/kinds"
)

// Render renders a policy. items are the objects that a host already has, if any:
// those that an earlier run generated are dropped, and the others are kept as they
// are. With an error among the findings the result holds nothing else, because a
// deployer would prune whatever a partial output lacks.
func Render(doc *policy.Document, items []*yaml.RNode) Result {
	if doc.Policy == nil {
		return Result{Findings: doc.Report(nil)}
	}
	spec := &doc.Policy.Spec
	found := &finding.Collector{List: doc.Validate()}
	if tooLarge(spec, found) {
		return Result{Findings: doc.Report(found.List)}
	}
	pools := pool.Resolve(spec)
	pool.Check(pools, found)
	stack := components.Build(doc, pools, found)
	for _, o := range stack.Objects {
		object.Protect(o)
	}

	// From here on, a mistake that is already reported would be reported again.
	sound := !doc.Report(found.List).HasErrors()
	objects, patched := patch.Apply(stack.Objects, spec.Patches, found)
	images := image.Rewrite(objects, spec.Images, found)
	hashConfiguration(objects)
	object.Sort(objects)
	if sound {
		checkObjects(objects, object.Merge(patched, stack.Origins), spec, found)
	}
	result := Result{
		Items: keepForeign(items, objects, found), Images: images,
		Agent: components.AgentConfig(stack.View), Drivers: components.Drivers(stack.View),
	}
	if !doc.Report(found.List).HasErrors() {
		result.Objects = seal(objects, found)
	}
	if result.Findings = doc.Report(found.List); result.Findings.HasErrors() {
		return Result{Findings: result.Findings}
	}
	return result
}

func seal(objects []object.Object, found *finding.Collector) []Object {
	sealed := make([]Object, len(objects))
	for i, o := range objects {
		text, err := object.Seal(o)
		id := kinds.IDOf(o)
		switch {
		case err != nil:
			found.Add(finding.InvalidValue, nil, "%s cannot be written: %v", id, err)
		case len(text) > object.MaxSize:
			found.Add(finding.LimitExceeded, nil, "%s would be larger than %d MiB, which the API server does not store", id, object.MaxSize>>20)
		}
		gvk := o.GetObjectKind().GroupVersionKind()
		sealed[i] = Object{
			APIVersion: gvk.GroupVersion().String(), Kind: gvk.Kind, Namespace: o.GetNamespace(), Name: o.GetName(),
			Component: node.Component(o.GetLabels()[node.LabelComponent]), Pool: o.GetLabels()[node.LabelPool],
			YAML: text,
		}
	}
	return sealed
}
