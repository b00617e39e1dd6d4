package cli

import (
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
)

// replaceFile writes target in one step: a reader, or a crash, finds the old file or the new one.
func replaceFile(target string, mode fs.FileMode, content io.Reader) error {
	staged, err := os.CreateTemp(filepath.Dir(target), ".npu-render-*")
	if err != nil {
		return err
	}
	defer func() { _ = os.Remove(staged.Name()) }()
	_, err = io.Copy(staged, content)
	if err := errors.Join(err, staged.Chmod(mode), staged.Sync(), staged.Close()); err != nil {
		return err
	}
	return os.Rename(staged.Name(), target)
}
