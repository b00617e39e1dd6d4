// Package check finds the files that hold workloads, and gathers the findings on them.
package check

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/npu-render/npu-render/cmd/internal/policyfile"
	"github.com/npu-render/npu-render/fn"
	"github.com/npu-render/npu-render/fn/policy"
)

// Report is what was found in all files.
type Report struct {
	Findings policy.Findings
	// Texts holds the text of each file that has findings.
	Texts map[string][]byte
}

// Files checks the workloads in paths against the stack that doc rendered to. A path is a file,
// a directory or "-" for stdin. The error is for a path that cannot be read.
func Files(doc *policy.Document, rendered fn.Result, paths []string, stdin io.Reader) (Report, error) {
	files, err := filesIn(paths)
	if err != nil {
		return Report{}, err
	}
	report := Report{Texts: map[string][]byte{}}
	for _, file := range files {
		name, data, err := read(file, stdin)
		if err != nil {
			return Report{}, err
		}
		if text, findings := rendered.CheckWorkloads(doc, name, data); len(findings) > 0 {
			report.Findings, report.Texts[name] = append(report.Findings, findings...), text
		}
	}
	return report, nil
}

func read(file string, stdin io.Reader) (name string, data []byte, err error) {
	if file == "-" {
		data, err = policyfile.ReadLimited(policyfile.Stdin, stdin)
		if err == nil && len(data) == 0 {
			// The command before the pipe has most likely failed.
			err = errors.New("standard input is empty")
		}
		return policyfile.Stdin, data, err
	}
	opened, err := os.Open(file)
	if err != nil {
		return "", nil, err
	}
	defer func() { _ = opened.Close() }()
	data, err = policyfile.ReadLimited(file, opened)
	return file, data, err
}

// filesIn replaces each directory by its manifests, and lists each file once.
func filesIn(paths []string) ([]string, error) {
	var files []string
	seen := map[string]bool{}
	for _, path := range paths {
		found := []string{path}
		if info, err := os.Stat(path); path != "-" && err == nil && info.IsDir() {
			if found, err = manifestsIn(path); err != nil {
				return nil, err
			}
		}
		for _, file := range found {
			if clean := filepath.Clean(file); !seen[clean] {
				seen[clean] = true
				files = append(files, file)
			}
		}
	}
	return files, nil
}

// manifestsIn lists the YAML and JSON files below a directory, apart from hidden ones.
func manifestsIn(directory string) ([]string, error) {
	var files []string
	err := fs.WalkDir(os.DirFS(directory), ".", func(path string, entry fs.DirEntry, err error) error {
		if err != nil {
			return err
		}
		hidden := path != "." && strings.HasPrefix(entry.Name(), ".")
		isManifest := slices.Contains([]string{".yaml", ".yml", ".json"}, strings.ToLower(filepath.Ext(path)))
		switch {
		case hidden && entry.IsDir():
			return fs.SkipDir
		case isManifest && !hidden && !entry.IsDir():
			files = append(files, filepath.Join(directory, path))
		}
		return nil
	})
	switch {
	case err != nil:
		return nil, fmt.Errorf("reading %s: %w", directory, err)
	case len(files) == 0:
		return nil, fmt.Errorf("the directory %s holds no .yaml, .yml or .json file", directory)
	}
	return files, nil
}
