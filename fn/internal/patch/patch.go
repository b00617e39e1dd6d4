// Package patch applies the policy's patches, with kustomize's own filters.
package patch

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"sigs.k8s.io/kustomize/api/filters/patchjson6902"
	"sigs.k8s.io/kustomize/api/filters/patchstrategicmerge"
	"sigs.k8s.io/kustomize/api/types"
	"sigs.k8s.io/kustomize/kyaml/kio"
	"sigs.k8s.io/kustomize/kyaml/resid"
	"sigs.k8s.io/kustomize/kyaml/yaml"

	"github.com/npu-render/npu-render/fn/internal/finding"
	"github.com/npu-render/npu-render/fn/internal/object"
	"github.com/npu-render/npu-render/fn/policy"
	"github.com/npu-render/npu-render/internal/catalog/kinds"
)

// Apply applies patches in order. It returns the objects that are left, and for
// each one that was changed, the place of the last patch that changed it.
func Apply(objects []kinds.Object, patches []policy.Patch, found *finding.Collector) ([]kinds.Object, map[kinds.Object]*field.Path) {
	patched := map[kinds.Object]*field.Path{}
	for i, written := range patches {
		at := field.NewPath("spec", "patches").Index(i)
		steps, err := parse(written)
		if err != nil {
			found.Add(finding.PatchFailed, at, "%v", err)
		}
		for _, step := range steps {
			matched := false
			for j, o := range objects {
				if !step.matches(o) {
					continue
				}
				matched = true
				if objects[j], err = step.apply(o); err != nil {
					found.Add(finding.PatchFailed, at, "patching %s: %v", kinds.IDOf(o), err)
					objects[j] = o
					break
				}
				patched[objects[j]] = at
			}
			if !matched {
				found.Add(finding.PatchUnmatched, at, "no rendered object matches %s", step.target)
			}
			objects = slices.DeleteFunc(objects, func(o kinds.Object) bool { return o == nil })
		}
	}
	return objects, patched
}

// step is one document of a patch, with the objects that it is for.
type step struct {
	target  string
	matches func(kinds.Object) bool
	// merge is a strategic merge patch; if it is nil, operations is a JSON patch.
	merge      *yaml.RNode
	operations string
}

func parse(p policy.Patch) ([]step, error) {
	documents, err := read(p.Patch)
	if err != nil {
		return nil, err
	}
	var steps []step
	for _, document := range documents {
		s := step{merge: document}
		isList := document.YNode().Kind == yaml.SequenceNode
		if isList {
			operations, err := document.MarshalJSON()
			if err != nil {
				return nil, err
			}
			s = step{operations: string(operations)}
		}
		switch {
		case !isList && document.YNode().Kind != yaml.MappingNode:
			return nil, errors.New("the patch is neither an object nor a list of operations; it is the patch's text, not a file's name")
		case p.Target != nil:
			s.target = "the target"
			if s.matches, err = selector(*p.Target); err != nil {
				return nil, fmt.Errorf("the target: %w", err)
			}
		case isList || document.GetKind() == "" || document.GetName() == "":
			return nil, errors.New("the patch needs a target, or a kind and a metadata.name")
		default:
			named := kinds.ID{Kind: document.GetKind(), Namespace: document.GetNamespace(), Name: document.GetName()}
			s.target = named.String()
			s.matches = func(o kinds.Object) bool {
				id := kinds.IDOf(o)
				inNamespace := named.Namespace == "" || id.Namespace == named.Namespace
				return id.Kind == named.Kind && id.Name == named.Name && inNamespace
			}
		}
		steps = append(steps, s)
	}
	return steps, nil
}

func selector(target policy.PatchTarget) (func(kinds.Object) bool, error) {
	identity, err := types.NewSelectorRegex(&types.Selector{ResId: resid.ResId{
		Gvk:  resid.Gvk{Group: target.Group, Version: target.Version, Kind: target.Kind},
		Name: target.Name, Namespace: target.Namespace,
	}})
	byLabel, labelErr := labels.Parse(target.LabelSelector)
	byAnnotation, annotationErr := labels.Parse(target.AnnotationSelector)
	return func(o kinds.Object) bool {
		gvk := o.GetObjectKind().GroupVersionKind()
		return identity.MatchGvk(resid.Gvk{Group: gvk.Group, Version: gvk.Version, Kind: gvk.Kind}) &&
			identity.MatchName(o.GetName()) && identity.MatchNamespace(o.GetNamespace()) &&
			byLabel.Matches(labels.Set(o.GetLabels())) && byAnnotation.Matches(labels.Set(o.GetAnnotations()))
	}, errors.Join(err, labelErr, annotationErr)
}

// apply returns the patched object, or nil if the patch deletes it.
func (s step) apply(o kinds.Object) (patched kinds.Object, err error) {
	// The filters dereference parts of a patch that a malformed one lacks.
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("the patch is malformed (%v)", cause)
		}
	}()
	text, err := object.YAML(o)
	if err != nil {
		return nil, err
	}
	n, err := yaml.Parse(string(text))
	if err != nil {
		return nil, err
	}
	var filter kio.Filter = patchjson6902.Filter{Patch: s.operations}
	if s.merge != nil {
		// As in kustomize, a merge patch takes its target's identity.
		merge := s.merge.Copy()
		merge.SetApiVersion(n.GetApiVersion())
		merge.SetKind(n.GetKind())
		if err := errors.Join(merge.SetName(n.GetName()), merge.SetNamespace(n.GetNamespace())); err != nil {
			return nil, err
		}
		filter = patchstrategicmerge.Filter{Patch: merge}
	}
	nodes, err := filter.Filter([]*yaml.RNode{n})
	if err != nil || len(nodes) == 0 || nodes[0].IsNilOrEmpty() {
		return nil, err
	}
	data, err := nodes[0].MarshalJSON()
	if err != nil {
		return nil, err
	}
	if len(data) > object.MaxSize {
		return nil, fmt.Errorf("it would be larger than %d MiB, which the API server does not store", object.MaxSize>>20)
	}
	if patched, err = object.FromJSON(data); err != nil {
		return nil, errors.New(strings.ReplaceAll(strings.TrimPrefix(err.Error(), "json: "), "\n", "; "))
	}
	if patched.GetObjectKind().GroupVersionKind() != o.GetObjectKind().GroupVersionKind() {
		return nil, errors.New("a patch may not change an object's apiVersion or kind")
	}
	return patched, nil
}
