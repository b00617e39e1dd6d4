package policyfile

import (
	"os"
	"path/filepath"
	"strings"

	"github.com/npu-render/npu-render/cmd/internal/kustomization"
)

// The folders of a directory that init has laid out for several clusters.
const (
	BaseFolder     = "base"
	ClustersFolder = "clusters"
)

// Clusters lists the clusters' folders in dir, if that is laid out for several and has no policy of its own.
func Clusters(dir string) (folders []string) {
	if _, found := fileIn(dir); found || kustomization.In(dir) {
		return nil
	}
	entries, _ := os.ReadDir(filepath.Join(dir, ClustersFolder)) // Most directories have none.
	for _, entry := range entries {
		folder := filepath.Join(dir, ClustersFolder, entry.Name())
		if IsDirectory(folder) && !strings.HasPrefix(entry.Name(), ".") {
			folders = append(folders, folder)
		}
	}
	return folders
}

// IsDirectory reports whether path is a directory, or a link to one.
func IsDirectory(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.IsDir()
}
