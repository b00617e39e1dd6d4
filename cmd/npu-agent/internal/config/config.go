// Package config reads and checks the agent's configuration.
package config

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"

	strictjson "sigs.k8s.io/json"
	"sigs.k8s.io/yaml"

	yamlstream "go.yaml.in/yaml/v2"

	"github.com/npu-render/npu-render/fn/node"
)

// maxSize is the most that a ConfigMap holds.
const maxSize = 1 << 20

// File is a configuration file, with the settings file beside it if there is one, and the
// last good configuration that they held.
type File struct {
	main, settings source
	current        node.Config
	err            error
}

// Open reads the files for the first time.
func Open(path string) (*File, error) {
	f := &File{main: source{path: path}, settings: source{path: filepath.Join(filepath.Dir(path), node.SettingsKey), optional: true}}
	if _, _, err := f.Load(); err != nil {
		return nil, err
	}
	return f, nil
}

// Load returns the last good configuration, whether this call read a new one,
// and what is wrong with the files now. An unchanged file costs one stat.
func (f *File) Load() (config node.Config, reloaded bool, err error) {
	mainChanged, mainErr := f.main.refresh()
	settingsChanged, settingsErr := f.settings.refresh()
	if err := errors.Join(mainErr, settingsErr); err != nil {
		return f.current, false, err
	}
	if !mainChanged && !settingsChanged {
		return f.current, false, f.err
	}
	if config, f.err = f.parse(); f.err != nil {
		return f.current, false, f.err
	}
	f.current = config
	return config, true, nil
}

func (f *File) parse() (node.Config, error) {
	config, err := Parse(f.main.data)
	if err != nil {
		return config, fmt.Errorf("configuration %s: %w", f.main.path, err)
	}
	// Unknown fields pass, so that a newer renderer can add some.
	var settings node.Settings
	if err := yaml.Unmarshal(f.settings.data, &settings); err != nil {
		return config, fmt.Errorf("configuration %s: %w", f.settings.path, err)
	}
	config.SetSettings(settings)
	return config, nil
}

// source is one file and its content.
type source struct {
	path     string
	optional bool

	// info is nil while the file is absent, and data is then empty.
	info os.FileInfo
	data []byte
	// current is false until the first refresh, and after one that failed.
	current bool
}

// refresh reads the file if it has changed, and reports whether it did.
func (s *source) refresh() (changed bool, err error) {
	wasCurrent := s.current
	s.current = false
	info, err := os.Stat(s.path)
	switch {
	case s.optional && errors.Is(err, fs.ErrNotExist):
		changed = !wasCurrent || s.info != nil
		s.info, s.data, s.current = nil, nil, true
		return changed, nil
	case err != nil:
		return false, fmt.Errorf("reading the configuration: %w", err)
	case wasCurrent && s.info != nil && unchanged(s.info, info):
		s.current = true
		return false, nil
	case !info.Mode().IsRegular() || info.Size() > maxSize:
		return false, fmt.Errorf("configuration %s is not a regular file of at most 1 MiB", s.path)
	}
	if s.data, err = os.ReadFile(s.path); err != nil {
		return false, fmt.Errorf("reading the configuration: %w", err)
	}
	s.info, s.current = info, true
	return true, nil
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
