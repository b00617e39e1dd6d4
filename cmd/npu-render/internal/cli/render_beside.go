package cli

import (
	"errors"
	"path/filepath"

	"github.com/spf13/cobra"

	"github.com/npu-render/npu-render/cmd/internal/exit"
	"github.com/npu-render/npu-render/cmd/internal/policyfile"
	"github.com/npu-render/npu-render/cmd/npu-render/internal/fleet"
	"github.com/npu-render/npu-render/cmd/npu-render/internal/rendered"
)

// runBeside writes or checks the rendered folder beside each policy in dir. If any policy has an error, none is written.
func (r *renderCommand) runBeside(cmd *cobra.Command, dir string) error {
	if !policyfile.IsDirectory(dir) {
		flag := "--write"
		if r.check {
			flag = "--check"
		}
		return exit.Usagef("%s needs a directory as POLICY, such as the one that init laid out; for a file, give -o DIR", flag)
	}
	folders := fleet.Expand([]string{dir}, nil)
	results, err := r.renderEach(cmd, folders, false)
	if err != nil {
		return err
	}
	var stale []error
	for i, folder := range folders {
		output, files := filepath.Join(folder, rendered.Folder), filesOf(results[i])
		if r.check {
			stale = append(stale, checkDirectory(output, files))
		} else if err := r.writeDirectory(cmd, output, files); err != nil {
			return err
		}
	}
	return errors.Join(stale...)
}
