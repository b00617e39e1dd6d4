package driver

import (
	"io/fs"
	"os"

	"github.com/npu-render/npu-render/cmd/npu-setup/internal/host"
	"github.com/npu-render/npu-render/internal/host/hostrecord"
)

// StagingDir returns the host directory that holds downloads and installers until an install
// succeeds. All that it holds is ours: where the user has linked the usual one to a larger
// disk, it is a directory of its own there. Delete it with RemoveTree.
func StagingDir(h host.Host) string {
	const usual = hostrecord.Dir + "/packages"
	if info, err := os.Lstat(h.LocalLink(usual)); err == nil && info.Mode()&fs.ModeSymlink != 0 {
		return usual + "/npu-setup-packages"
	}
	return usual
}
