// Package hostrecord is the record that npu-setup keeps on each host and that
// the agent reads.
package hostrecord

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/npu-render/npu-render/fn/node"
)

// Where the record lives on a host. Everyone may read the directory and the file.
const (
	Dir  = "/var/lib/npu-setup"
	Path = Dir + "/record.json"
)

// Version is the format that this release writes, and the newest it reads.
const Version = 1

// Record holds the last outcome of each step.
type Record struct {
	Version int                     `json:"version"`
	Steps   map[node.Component]Step `json:"steps,omitempty"`
}

// Step is one step's outcome.
type Step struct {
	node.Step
}

// Read returns the record under hostRoot; a host without one has an empty record.
func Read(hostRoot string) (Record, error) {
	data, err := os.ReadFile(filepath.Join(hostRoot, Path))
	if errors.Is(err, fs.ErrNotExist) {
		return Record{Version: Version}, nil
	}
	if err != nil {
		return Record{}, err
	}
	var record Record
	if err := json.Unmarshal(data, &record); err != nil {
		return Record{}, fmt.Errorf("reading %s: %w", Path, err)
	}
	if record.Version < 1 || record.Version > Version {
		return Record{}, fmt.Errorf("%s has format version %d; this release reads up to %d", Path, record.Version, Version)
	}
	return record, nil
}
