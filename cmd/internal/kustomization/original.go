package kustomization

import (
	"bytes"
	"encoding/json"
	"errors"
	"path/filepath"
	"slices"

	"sigs.k8s.io/kustomize/api/provider"
	"sigs.k8s.io/kustomize/api/resource"

	"github.com/npu-render/npu-render/fn/policy"
)

// Original returns the policy that kustomize handed to a plugin as the user wrote
// it, with its own spelling and lines. It looks among the plugins of the
// kustomization in dir for the one source that kustomize turns into received.
// Without one, as in a container, it returns received itself, unless kustomize
// may have changed a value of it.
func Original(dir string, received []byte) (Source, error) {
	object := policyIn(received)
	if object == nil {
		return Source{Document: decodeBuilt("kustomize", received)}, nil // Its findings say what it is instead.
	}
	want := fingerprint(object)
	matches := slices.DeleteFunc(pluginSources(dir), func(source pluginSource) bool {
		candidate := policyIn(source.text)
		return candidate == nil || want == nil || !bytes.Equal(fingerprint(candidate), want)
	})
	// One file can be listed twice, as a generator and as a validator.
	matches = slices.CompactFunc(matches, func(a, b pluginSource) bool { return bytes.Equal(a.text, b.text) })
	if len(matches) == 1 {
		return matches[0].Source, nil
	}
	text, err := textOf(object)
	if err := errors.Join(err, refuseDoubtful(object.YNode())); err != nil {
		return Source{}, err
	}
	return Source{Document: decodeBuilt(policy.Kind+"/"+object.GetName(), []byte(text))}, nil
}

// pluginSource is the configuration of one plugin.
type pluginSource struct {
	text []byte
	Source
}

// pluginSources returns those that can be read; Original copes without the rest.
func pluginSources(dir string) []pluginSource {
	// Absolute, as kustomize's user is in another directory than its plugin.
	dir, err := filepath.Abs(dir)
	if err != nil {
		return nil
	}
	k, err := load(dir)
	if err != nil {
		return nil
	}
	var found []pluginSource
	for _, entry := range slices.Concat(k.Generators, k.Transformers, k.Validators) {
		path := filepath.Join(dir, entry)
		if In(path) {
			if text, err := build(path); err == nil {
				found = append(found, pluginSource{text, Source{decodeBuilt(path, text), overlayOf(path)}})
			}
		} else if doc, err := readText(path); err == nil {
			found = append(found, pluginSource{doc.Text, Source{Document: doc}})
		} else {
			inline := Source{decodeBuilt(fileIn(dir), []byte(entry)), newOverlay(dir)}
			inline.overlay.addInline(fileIn(dir), entry, false)
			found = append(found, pluginSource{[]byte(entry), inline})
		}
	}
	return found
}

// policyIn returns the first policy in text as kustomize reads it, or nil.
func policyIn(text []byte) *resource.Resource {
	objects, _ := provider.NewDefaultDepProvider().GetResourceFactory().SliceFromBytes(text) // None after an error.
	for _, object := range objects {
		if object.GetKind() == policy.Kind {
			return object
		}
	}
	return nil
}

// fingerprint returns what is left of a policy after JSON, or nil. It drops the
// annotations, which kustomize adds to and which the output does not depend on.
func fingerprint(object *resource.Resource) []byte {
	unquoteTruthValues(object.YNode())
	var fields map[string]any
	if object.YNode().Decode(&fields) != nil {
		return nil
	}
	if metadata, ok := fields["metadata"].(map[string]any); ok {
		delete(metadata, "annotations")
	}
	data, _ := json.Marshal(fields) // Nil after an error.
	return data
}
