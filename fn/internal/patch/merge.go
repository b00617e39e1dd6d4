package patch

import (
	"errors"
	"slices"

	"sigs.k8s.io/kustomize/api/filters/patchstrategicmerge"
	"sigs.k8s.io/kustomize/kyaml/yaml"

	"github.com/npu-render/npu-render/fn/internal/object"
)

// merge applies a strategic merge patch with kustomize's filter. It returns nil if the
// patch deletes the object. The filter visits every field that it is given, so those that
// the patch does not mention are set aside meanwhile.
func merge(target, document *yaml.RNode) (*yaml.RNode, error) {
	// As in kustomize, a merge patch takes its target's identity.
	patch := document.Copy()
	patch.SetApiVersion(target.GetApiVersion())
	patch.SetKind(target.GetKind())
	if err := errors.Join(patch.SetName(target.GetName()), patch.SetNamespace(target.GetNamespace())); err != nil {
		return nil, err
	}
	aside := setAside(target.YNode(), patch.YNode())
	merged, err := patchstrategicmerge.Filter{Patch: patch}.Filter([]*yaml.RNode{target})
	if err != nil || len(merged) == 0 || merged[0].IsNilOrEmpty() {
		return nil, err
	}
	aside.restore(merged[0].YNode())
	return merged[0], nil
}

// asideFields holds the keys and values that were taken from a mapping, and those taken
// from the mappings below it.
type asideFields struct {
	own   []*yaml.Node
	below map[string]asideFields
}

// setAside takes from a mapping the fields that a patch leaves as they are.
func setAside(mapping, patch *yaml.Node) asideFields {
	bothMappings := mapping.Kind == yaml.MappingNode && patch.Kind == yaml.MappingNode
	// A directive, such as replace or delete, concerns the unmentioned fields too.
	if !bothMappings || object.Child(patch, "$patch") != nil {
		return asideFields{}
	}
	aside := asideFields{below: map[string]asideFields{}}
	var mentioned []*yaml.Node
	for pair := range slices.Chunk(mapping.Content, 2) {
		if inPatch := object.Child(patch, pair[0].Value); inPatch != nil {
			mentioned = append(mentioned, pair...)
			aside.below[pair[0].Value] = setAside(pair[1], inPatch)
		} else {
			aside.own = append(aside.own, pair...)
		}
	}
	mapping.Content = mentioned
	return aside
}

func (a asideFields) restore(mapping *yaml.Node) {
	for pair := range slices.Chunk(mapping.Content, 2) {
		if below, has := a.below[pair[0].Value]; has && below.below != nil {
			below.restore(pair[1])
		}
	}
	mapping.Content = append(mapping.Content, a.own...)
}
