// Package fn renders an NPUClusterPolicy into the manifests of the Ascend stack,
// as a library and as a KRM function. It reads no cluster, network or clock: the
// same policy gives the same bytes.
package fn

import (
	apivalidation "k8s.io/apimachinery/pkg/api/validation"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"sigs.k8s.io/kustomize/kyaml/yaml"

	"github.com/npu-render/npu-render/fn/internal/components"
	"github.com/npu-render/npu-render/fn/internal/finding"
	"github.com/npu-render/npu-render/fn/internal/image"
	"github.com/npu-render/npu-render/fn/internal/object"
	"github.com/npu-render/npu-render/fn/internal/patch"
	"github.com/npu-render/npu-render/fn/internal/pool"
	"github.com/npu-render/npu-render/fn/internal/references"
	"github.com/npu-render/npu-render/fn/node"
	"github.com/npu-render/npu-render/fn/policy"
	"github.com/npu-render/npu-render/internal/catalog/kinds"
)

// maxFindings bounds what is reported. A policy can draw one for each of its lines.
const maxFindings = 500

// Render renders a policy. items are the objects that a host already has, if any:
// those that an earlier run generated are dropped, and the others are kept as they
// are; a workload among them that would not run draws a warning. With an error among
// the findings the result holds nothing else, because a deployer would prune whatever
// a partial output lacks.
func Render(doc *policy.Document, items []*yaml.RNode) Result {
	var result Result
	found := &finding.Collector{List: doc.Validate()}
	if doc.Policy != nil && !tooLarge(&doc.Policy.Spec, found) {
		result = render(doc, items, found)
	}
	findings := doc.Report(found.List).AtMost(maxFindings)
	if findings.HasErrors() {
		return Result{Findings: findings}
	}
	result.Findings = append(findings, result.checkItems(doc)...)
	return result
}

func render(doc *policy.Document, items []*yaml.RNode, found *finding.Collector) Result {
	spec := &doc.Policy.Spec
	unreadable := doc.Report(nil).HasErrors()
	failed := func() bool { return unreadable || found.List.HasErrors() }

	pools := pool.Resolve(spec)
	pool.Check(pools, found)
	stack := components.Build(doc, pools, found)
	for _, o := range stack.Objects {
		object.Protect(o)
		object.MarkGenerated(o)
	}
	// The patches see the annotations that the output has. The hashes are made again after them.
	hashConfiguration(stack.Objects)

	// The checks of whole objects would report a mistake in a field again.
	fieldsAreSound := !failed()
	objects, changes := patch.Apply(stack.Objects, spec.Patches, found)
	patched := stack.View
	if !failed() {
		patched = stack.CheckPatched(changes, found)
		references.Check(stack.Objects, objects, changes, found)
	}
	forTests := resolveTestImages(spec.Tests, found)
	images := image.Rewrite(objects, spec.Images, found, forTests.references()...)
	tests := forTests.publish(objects, found)
	hashConfiguration(objects)
	object.Sort(objects)
	if fieldsAreSound {
		for _, change := range changes {
			stack.Origins[change.Result] = change.At()
		}
		checkObjects(objects, stack.Origins, spec, found)
	}
	result := Result{
		Items: keepForeign(items, objects, found), Images: images,
		Agent: components.AgentConfig(stack.View), Drivers: components.Drivers(stack.View),
	}
	result.Agent.Tests = tests
	if !failed() {
		result.Objects = seal(objects, stack.Origins, found)
		result.Stack = components.ForJobs(patched)
	}
	return result
}

func seal(objects []object.Object, origins map[object.Object]*field.Path, found *finding.Collector) []Object {
	sealed := make([]Object, len(objects))
	for i, o := range objects {
		text, err := object.Seal(o)
		id, at := kinds.IDOf(o), origins[o]
		switch {
		case err != nil:
			found.Add(finding.InvalidValue, at, "%s cannot be written: %v", id, err)
		case len(text) > object.MaxSize:
			found.Add(finding.LimitExceeded, at, "%s would be larger than %d MiB, which the API server does not store", id, object.MaxSize>>20)
		case apivalidation.ValidateAnnotationsSize(o.GetAnnotations()) != nil:
			found.Add(finding.LimitExceeded, at, "with ours, the annotations of %s would pass the API server's limit of %d KiB",
				id, apivalidation.TotalAnnotationSizeLimitB>>10)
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
