// Package config reads and checks the agent's configuration.
package config

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"

	strictjson "sigs.k8s.io/json"
	"sigs.k8s.io/yaml"

	yamlstream "go.yaml.in/yaml/v2"

	"github.com/npu-render/npu-render/fn/node"
)

// maxSize is the most that a ConfigMap holds.
const maxSize = 1 << 20

// File is a configuration file and the last good configuration that it held.
type File struct {
	path    string
	info    os.FileInfo
	current node.Config
	err     error
}

// Open reads the file for the first time.
func Open(path string) (*File, error) {
	f := &File{path: path}
	if _, _, err := f.Load(); err != nil {
		return nil, err
	}
	return f, nil
}

// Load returns the last good configuration, whether this call read a new one,
// and what is wrong with the file now. An unchanged file costs one stat.
func (f *File) Load() (config node.Config, reloaded bool, err error) {
	info, err := os.Stat(f.path)
	if err != nil {
		f.info = nil
		return f.current, false, fmt.Errorf("reading the configuration: %w", err)
	}
	if f.info != nil && unchanged(f.info, info) {
		return f.current, false, f.err
	}
	f.info = nil
	if !info.Mode().IsRegular() || info.Size() > maxSize {
		return f.current, false, fmt.Errorf("configuration %s is not a regular file of at most 1 MiB", f.path)
	}
	data, err := os.ReadFile(f.path)
	if err != nil {
		return f.current, false, fmt.Errorf("reading the configuration: %w", err)
	}
	f.info, f.err = info, nil
	if config, err = Parse(data); err != nil {
		f.err = fmt.Errorf("configuration %s: %w", f.path, err)
		return f.current, false, f.err
	}
	f.current = config
	return config, true, nil
}

func unchanged(before, now os.FileInfo) bool {
	return os.SameFile(before, now) && before.Size() == now.Size() && before.ModTime().Equal(now.ModTime())
}

// Parse decodes and checks a configuration. An error names the faulty fields.
func Parse(data []byte) (node.Config, error) {
	var config node.Config
	if err := oneDocument(data); err != nil {
		return config, err
	}
	asJSON, err := yaml.YAMLToJSONStrict(data)
	if err != nil {
		return config, err
	}
	unknown, err := strictjson.UnmarshalStrict(asJSON, &config)
	if err != nil {
		return config, err
	}
	return config, errors.Join(errors.Join(unknown...), validate(config).ToAggregate())
}

// oneDocument refuses what the YAML converter would drop silently.
func oneDocument(data []byte) error {
	decoder := yamlstream.NewDecoder(bytes.NewReader(data))
	for index := 0; ; index++ {
		var document yamlstream.MapSlice
		switch err := decoder.Decode(&document); {
		case errors.Is(err, io.EOF) && index == 0:
			return errors.New("the file is empty")
		case errors.Is(err, io.EOF):
			return nil
		case err != nil:
			return err
		case index > 0 && len(document) > 0:
			return errors.New("the file holds more than one YAML document")
		}
	}
}
