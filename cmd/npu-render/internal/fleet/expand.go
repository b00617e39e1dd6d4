// Package fleet handles the policies of several clusters at once: it finds them by
// pattern, and makes one report of their changes.
package fleet

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/npu-render/npu-render/cmd/internal/policyfile"
)

// Glob lists the paths that match a pattern, and with onlyDirectories no files.
type Glob func(pattern string, onlyDirectories bool) []string

// Expand replaces each pattern by the paths that match it, on disk or by earlier if
// that is set. As in a shell, a pattern that ends with a slash matches only directories,
// a wildcard matches no hidden name, and a pattern with no match stays. Each path comes once.
// A directory that is laid out for several clusters stands for their folders.
func Expand(args []string, earlier Glob) []string {
	var paths []string
	seen := map[string]bool{}
	for _, arg := range args {
		for _, path := range matches(arg, earlier) {
			if clean := filepath.Clean(path); !seen[clean] {
				seen[clean] = true
				paths = append(paths, path)
			}
		}
	}
	return paths
}

func matches(arg string, earlier Glob) []string {
	if clusters := policyfile.Clusters(arg); clusters != nil {
		if earlier != nil {
			clusters = append(clusters, earlier(filepath.Join(arg, policyfile.ClustersFolder, "[^.]*"), true)...)
		}
		return slices.Sorted(slices.Values(clusters))
	}
	if _, err := os.Lstat(arg); err == nil || !strings.ContainsAny(arg, "*?[") {
		return []string{arg}
	}
	pattern, onlyDirectories := filepath.Clean(arg), os.IsPathSeparator(arg[len(arg)-1])
	found := onDisk(pattern, onlyDirectories)
	if earlier != nil {
		found = append(found, earlier(pattern, onlyDirectories)...)
	}
	found = slices.DeleteFunc(found, func(path string) bool { return hiddenNames(path) > hiddenNames(pattern) })
	if len(found) == 0 {
		return []string{arg}
	}
	slices.Sort(found)
	return found
}

func onDisk(pattern string, onlyDirectories bool) []string {
	found, _ := filepath.Glob(pattern) // A malformed pattern matches nothing.
	return slices.DeleteFunc(found, func(path string) bool { return onlyDirectories && !policyfile.IsDirectory(path) })
}

func hiddenNames(path string) int { return strings.Count("/"+filepath.ToSlash(path), "/.") }
