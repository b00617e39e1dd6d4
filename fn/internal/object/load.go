package object

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"strings"

	"sigs.k8s.io/yaml"

	"github.com/npu-render/npu-render/bases"
)

// Load returns fresh copies of a base's objects. The bases are compiled in, and a
// test loads each, so one that does not load is a fault of the build: Load panics.
func Load(base string) []Object {
	objects, err := load(base)
	if err != nil {
		panic(fmt.Errorf("the embedded base %s: %w", base, err))
	}
	return objects
}

func load(base string) ([]Object, error) {
	data, err := bases.Files.ReadFile("built/" + strings.ReplaceAll(base, "/", "-") + ".jsonl")
	if errors.Is(err, fs.ErrNotExist) {
		return loadCRDs(base)
	}
	if err != nil {
		return nil, err
	}
	var objects []Object
	for line := range bytes.Lines(data) {
		if line[0] == '#' {
			continue
		}
		o, err := FromJSON(line)
		if err != nil {
			return nil, err
		}
		objects = append(objects, o)
	}
	return objects, nil
}

// loadCRDs loads a base that is embedded as it is. It parses only what comes before each file's spec.
func loadCRDs(base string) ([]Object, error) {
	files, err := bases.Files.ReadDir(base)
	if err != nil {
		return nil, err
	}
	var objects []Object
	for _, file := range files {
		if file.Name() == "kustomization.yaml" {
			continue
		}
		data, err := bases.Files.ReadFile(path.Join(base, file.Name()))
		if err != nil {
			return nil, err
		}
		start := bytes.Index(data, []byte("\nspec:\n")) + 1
		crd := &Opaque{specYAML: data[start:]}
		if err := yaml.UnmarshalStrict(data[:start], crd); err != nil {
			return nil, fmt.Errorf("%s: %w", file.Name(), err)
		}
		objects = append(objects, crd)
	}
	return objects, nil
}
