// Package kustomization gets a policy out of a kustomization: by building the
// directory in process, or by finding the source of what kustomize handed to a
// plugin.
package kustomization

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"

	"sigs.k8s.io/kustomize/api/konfig"
	"sigs.k8s.io/kustomize/api/krusty"
	"sigs.k8s.io/kustomize/api/resource"
	"sigs.k8s.io/kustomize/kyaml/filesys"

	"github.com/npu-render/npu-render/fn/policy"
)

// kustomize drops objects with the local-config annotation from its output, and a
// policy may well have it. So the annotation has another name during the build.
const (
	localConfig       = "config.kubernetes.io/local-config"
	hiddenLocalConfig = "hidden.npu.openfuyao.com/local-config"
)

// Build builds the kustomization in dir, which must give one policy and nothing
// else that is meant for a cluster. It runs no plugin and loads nothing remote.
// Findings on the document have no line, as its text is in no one file.
func Build(dir string) (*policy.Document, error) {
	built, err := build(dir)
	if err != nil {
		return nil, err
	}
	return decodeBuilt(dir, built), nil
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
	files := &sources{FileSystem: filesys.MakeFsOnDisk(), respelt: map[string]spelling{}}
	objects, err := krusty.MakeKustomizer(krusty.MakeDefaultOptions()).Run(files, absolute)
	if files.err != nil {
		return nil, files.err // kustomize would bury it among its other attempts.
	} else if err != nil {
		return nil, fmt.Errorf("build %s: %w", dir, err)
	}
	var text []byte
	for _, object := range objects.Resources() {
		if object.GetKind() != policy.Kind {
			if isLocal(object) {
				continue
			}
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
	return bytes.ReplaceAll(text, []byte(hiddenLocalConfig), []byte(localConfig)), nil
}

// textOf writes out a policy that has been through kustomize. AsYAML would go
// through JSON, and so turn 24.10 into 24.1.
func textOf(object *resource.Resource) (string, error) {
	unquoteTruthValues(object.YNode())
	return object.RNode.String()
}

func isLocal(object *resource.Resource) bool {
	value, ok := object.GetAnnotations()[hiddenLocalConfig]
	return ok && value != "false"
}

// sources is the disk as one build sees it.
type sources struct {
	filesys.FileSystem
	// respelt holds the values that a trip through JSON would change, by what
	// they would become.
	respelt      map[string]spelling
	hasJSONPatch bool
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
	return bytes.ReplaceAll(doc.Text, []byte(localConfig), []byte(hiddenLocalConfig)), nil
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
		if finding.Code == "LimitExceeded" || finding.Code == "Syntax" && isYAML {
			return nil, errors.New(finding.String())
		}
	}
	if !isYAML {
		doc.Text = data
	}
	return doc, nil
}
