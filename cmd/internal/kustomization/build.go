// Package kustomization gets a policy out of a kustomization: by building the
// directory in process, or by finding the source of what kustomize handed to a
// plugin.
package kustomization

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"

	"sigs.k8s.io/kustomize/api/konfig"
	"sigs.k8s.io/kustomize/api/krusty"
	"sigs.k8s.io/kustomize/api/resource"
	"sigs.k8s.io/kustomize/api/types"
	"sigs.k8s.io/kustomize/kyaml/filesys"
	"sigs.k8s.io/kustomize/kyaml/openapi"

	"github.com/npu-render/npu-render/fn/policy"
)

const localConfig = konfig.IgnoredByKustomizeAnnotation

// kustomize drops objects with the local-config annotation from its output, and a
// policy may well have it. This transformer runs last, and switches it off there.
const keepPolicy = `apiVersion: builtin
kind: AnnotationsTransformer
metadata: {name: keep-policy}
annotations: {` + localConfig + `: "false"}
fieldSpecs: [{kind: ` + policy.Kind + `, path: metadata/annotations}]
`

// Build builds the kustomization in dir, which must give one policy and nothing
// else that is meant for a cluster. It runs no plugin and loads nothing remote.
func Build(dir string) (Source, error) {
	built, err := build(dir)
	if err != nil {
		return Source{}, err
	}
	return Source{decodeBuilt(dir, built), overlayOf(dir)}, nil
}

func decodeBuilt(name string, text []byte) *policy.Document {
	doc := policy.Decode(name, text)
	doc.Text = nil
	return doc
}

func build(dir string) ([]byte, error) {
	// An absolute path is never taken for a Git repository.
	absolute, err := filepath.Abs(dir)
	if err != nil {
		return nil, err
	}
	if err := refuseOutsiders(dir, map[string]bool{}); err != nil {
		return nil, err
	}
	top, _ := filepath.EvalSymlinks(fileIn(absolute)) // kustomize reports a missing file.
	files := &sources{FileSystem: filesys.MakeFsOnDisk(), top: top, respelt: map[string]spelling{}}
	objects, err := krusty.MakeKustomizer(krusty.MakeDefaultOptions()).Run(files, absolute)
	if files.hasOwnSchema {
		openapi.ResetOpenAPI() // kustomize keeps it in a global, where it would change how the next policy is patched.
	}
	if files.err != nil {
		return nil, files.err // kustomize would bury it among its other attempts.
	} else if err != nil {
		return nil, fmt.Errorf("build %s: %w", dir, err)
	}
	var text []byte
	for _, object := range objects.Resources() {
		if object.GetKind() != policy.Kind {
			return nil, fmt.Errorf("%s builds %s %q as well, which npu-render would not deploy; move it to another "+
				"directory, or annotate it with %s: \"true\"", dir, object.GetKind(), object.GetName(), localConfig)
		}
		if err := files.refuseRespelt(object.YNode()); err != nil {
			return nil, err
		}
		document, err := textOf(object)
		if err != nil {
			return nil, fmt.Errorf("build %s: %w", dir, err)
		}
		text = append(text, "---\n"+document...)
	}
	return text, nil
}

// textOf writes out a policy that has been through kustomize. AsYAML would go
// through JSON, and so turn 24.10 into 24.1.
func textOf(object *resource.Resource) (string, error) {
	unquoteTruthValues(object.YNode())
	return object.RNode.String()
}

// sources is the disk as one build sees it.
type sources struct {
	filesys.FileSystem
	// top is the real path of the kustomization that is being built.
	top string
	// respelt holds the values that a trip through JSON would change, by what
	// they would become.
	respelt      map[string]spelling
	hasJSONPatch bool
	hasOwnSchema bool
	err          error
}

func (s *sources) ReadFile(path string) ([]byte, error) {
	if !s.Exists(path) || s.IsDir(path) {
		return s.FileSystem.ReadFile(path) // kustomize probes, and expects the error.
	}
	doc, err := readText(path)
	if err != nil {
		s.err = errors.Join(s.err, err)
		return nil, err
	}
	s.noteSpellings(path, doc.Text)
	if path == s.top {
		return keepingPolicy(doc.Text)
	}
	return doc.Text, nil
}

// keepingPolicy adds the transformer keepPolicy to a kustomization.
func keepingPolicy(text []byte) ([]byte, error) {
	var k types.Kustomization
	if k.Unmarshal(text) != nil || k.CheckEmpty() != nil {
		return text, nil // kustomize reports it.
	}
	k.Transformers = append(k.Transformers, keepPolicy)
	return json.Marshal(k)
}

// readText reads any file as if it were a policy, and so within the same limits.
// The Text of YAML and JSON is plain UTF-8, and their syntax errors are errors here.
func readText(path string) (*policy.Document, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer func() { _ = file.Close() }()
	data, err := io.ReadAll(io.LimitReader(file, policy.MaxSize+1))
	if err != nil {
		return nil, err
	}
	isYAML := slices.Contains([]string{".yaml", ".yml", ".json"}, filepath.Ext(path)) ||
		slices.Contains(konfig.RecognizedKustomizationFileNames(), filepath.Base(path))
	doc := policy.Decode(path, data)
	for _, finding := range doc.Report(nil) {
		brokenYAML := isYAML && finding.Code == "Syntax"
		if brokenYAML || finding.Code == "LimitExceeded" {
			return nil, errors.New(finding.String())
		}
	}
	if !isYAML {
		doc.Text = data
	}
	return doc, nil
}
