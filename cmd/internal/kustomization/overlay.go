package kustomization

import (
	"bytes"
	"path/filepath"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
	"sigs.k8s.io/kustomize/api/types"

	"github.com/npu-render/npu-render/fn/policy"
)

// overlay says where each field of a built policy was written. kustomize keeps no
// such record, so the policy and its patches are laid over each other once more, in
// kustomize's order. The values always come from kustomize, and never from here.
type overlay struct {
	root          *origin
	texts         map[string][]byte
	replacedPools []replacedPools
}

// replacedPools is a list of pools that a merge patch has replaced.
type replacedPools struct {
	names []string
	by    place
}

func newOverlay(dir string) *overlay {
	return &overlay{root: &origin{place: place{file: fileIn(dir), line: 1}}, texts: map[string][]byte{}}
}

// overlayOf reads a kustomization that has been built, and so has no cycle and no broken file.
func overlayOf(dir string) *overlay {
	o := newOverlay(dir)
	o.addDirectory(dir)
	return o
}

func (o *overlay) addDirectory(dir string) {
	k, err := load(dir)
	if err != nil {
		return
	}
	for _, reference := range slices.Concat(k.Resources, k.Components) {
		if path := join(dir, reference); In(path) {
			o.addDirectory(path)
		} else {
			o.addFile(path, false)
		}
	}
	var patches []types.Patch
	for _, entry := range k.PatchesStrategicMerge { //nolint:staticcheck // Deprecated, but still loaded.
		patches = append(patches, types.Patch{Path: string(entry)}, types.Patch{Patch: string(entry)}) // It can be either.
	}
	for _, patch := range slices.Concat(patches, k.Patches, k.PatchesJson6902) { //nolint:staticcheck // Deprecated, but still loaded.
		targeted := patch.Target != nil
		switch {
		case targeted && patch.Target.Kind != "" && patch.Target.Kind != policy.Kind:
		case patch.Path != "":
			o.addFile(join(dir, patch.Path), targeted)
		default:
			o.addInline(fileIn(dir), patch.Patch, targeted)
		}
	}
}

// join follows a reference as kustomize does, from the real directory. It keeps the
// user's name for the directory where that leads to the same place.
func join(dir, reference string) string {
	if filepath.IsAbs(reference) {
		return reference
	}
	if resolved, err := filepath.EvalSymlinks(dir); err == nil && !filepath.IsLocal(reference) {
		dir = resolved
	}
	return filepath.Join(dir, reference)
}

func (o *overlay) addFile(path string, targeted bool) {
	if file, err := readText(path); err == nil {
		o.texts[path] = file.Text
		o.addText(file.Text, targeted, func(n *yaml.Node) place { return place{path, n.Line, n.Column} })
	}
}

// addInline adds a patch that is written as text in the kustomization at path.
func (o *overlay) addInline(path, patch string, targeted bool) {
	file, err := readText(path)
	var root yaml.Node
	if err != nil || yaml.Unmarshal(file.Text, &root) != nil {
		return
	}
	holder := scalarWith(&root, patch)
	if holder == nil {
		return
	}
	o.texts[path] = file.Text
	lines, patchLines := strings.Split(string(file.Text), "\n"), strings.Split(patch, "\n")
	o.addText([]byte(patch), targeted, func(n *yaml.Node) place {
		line := holder.Line + n.Line
		// Only a literal block keeps the patch's lines.
		if holder.Style != yaml.LiteralStyle || line > len(lines) || n.Line > len(patchLines) {
			return place{path, holder.Line, holder.Column}
		}
		indent := len(lines[line-1]) - len(patchLines[n.Line-1])
		return place{path, line, indent + n.Column}
	})
}

func scalarWith(n *yaml.Node, value string) *yaml.Node {
	if n.Kind == yaml.ScalarNode && n.Value == value {
		return n
	}
	for _, child := range n.Content {
		if found := scalarWith(child, value); found != nil {
			return found
		}
	}
	return nil
}

// addText adds each document that is the policy or a patch on it. A patch that is
// targeted at the policy need not name its kind.
func (o *overlay) addText(text []byte, targeted bool, placeOf func(*yaml.Node) place) {
	decoder := yaml.NewDecoder(bytes.NewReader(text))
	for {
		var document yaml.Node
		if decoder.Decode(&document) != nil || len(document.Content) == 0 {
			return
		}
		root := document.Content[0]
		layer := originOf(root, placeOf(root), placeOf)
		switch {
		case layer.isList && targeted:
			for _, operation := range layer.items {
				o.root.applyJSONPatch(operation)
			}
		case targeted || layer.at("kind").text() == policy.Kind:
			o.addMergePatch(layer)
		default:
			o.addListItems(layer)
		}
	}
}

func (o *overlay) addListItems(list *origin) {
	for _, item := range list.at("items").entries() {
		if item.at("kind").text() == policy.Kind {
			o.addMergePatch(item)
		}
	}
}

func (o *overlay) addMergePatch(layer *origin) {
	if o.root.members == nil {
		o.root = layer
		return
	}
	// Whoever writes an empty list, or null, means to drop every pool.
	if pools := layer.at("spec", "pools"); len(pools.entries()) > 0 {
		replaced := replacedPools{by: pools.place}
		for _, pool := range o.root.at("spec", "pools").entries() {
			if name := pool.at("name").text(); !slices.ContainsFunc(pools.items, isNamed(name)) {
				replaced.names = append(replaced.names, name)
			}
		}
		o.replacedPools = append(o.replacedPools, replaced)
	}
	o.root.merge(layer)
}

func isNamed(name string) func(*origin) bool {
	return func(pool *origin) bool { return pool.at("name").text() == name }
}

func (o *overlay) places() places {
	all := places{}
	all.add("", o.root)
	return all
}
