package step

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"slices"
	"syscall"

	"github.com/npu-render/npu-render/cmd/npu-setup/internal/host"
	"github.com/npu-render/npu-render/internal/host/hostrecord"
)

// BackupDir holds a copy of each file of someone else's that a step has replaced. Only root may enter it.
const BackupDir = hostrecord.Dir + "/replaced"

// Place makes a file hold data, with that mode and root as its owner. It writes only where
// something differs. First it lists the file in the record, and copies what someone else has put there.
func (r *Run) Place(hostPath string, data []byte, mode fs.FileMode) error {
	sum := fmt.Sprintf("%x", sha256.Sum256(data))
	info, err := os.Stat(r.Local(hostPath))
	exists := err == nil
	rightAccess := exists && info.Mode() == mode && host.RootOnly(info) == nil
	if rightAccess && Checksum(r.Local(hostPath)) == sum {
		return nil
	}
	file := r.file(hostPath)
	if r.Untouched(hostPath) {
		file.SHA256 = Checksum(r.Local(hostPath)) // It may be the pending one, which is about to be overwritten.
	} else if exists {
		if file.Backup, err = r.backUp(hostPath); err != nil {
			return err
		}
		file.Replaced = true
	}
	file.Pending = sum
	r.setFile(file)
	if err := r.Progress("writing " + hostPath); err != nil {
		return err
	}
	if err := r.Change("write "+hostPath, func() error { return r.WriteFile(hostPath, data, mode) }); err != nil {
		return err
	}
	file.SHA256, file.Pending = sum, ""
	r.setFile(file)
	return nil
}

// Unplace undoes Place: it deletes a file that the step has created, or puts back the one that it replaced.
// If it leaves a file as it is, left says why. It can be repeated.
func (r *Run) Unplace(hostPath string) (left string, err error) {
	file := r.file(hostPath)
	hasBackup := file.Backup != "" && r.Exists(file.Backup)
	edited := r.Exists(hostPath) && !r.Untouched(hostPath)
	switch {
	case hasBackup && edited && Checksum(r.Local(hostPath)) != Checksum(r.Local(file.Backup)):
		return "it has been edited; the file that was there before npu-setup is now " + file.Backup, nil
	case hasBackup:
		return "", r.Change("put back the earlier "+hostPath, func() error { return r.restore(file) })
	case !r.Exists(hostPath):
		return "", nil
	case file.Replaced || r.fileIndex(hostPath) < 0:
		return "it was there before npu-setup", nil
	case edited:
		return "it has been edited", nil
	}
	return "", r.Change("delete "+hostPath, func() error { return r.RemoveTree(hostPath) })
}

// Untouched reports whether a file is as this step wrote it.
func (r *Run) Untouched(hostPath string) bool {
	file, sum := r.file(hostPath), Checksum(r.Local(hostPath))
	return sum != "" && slices.Contains([]string{file.SHA256, file.Pending}, sum)
}

func (r *Run) fileIndex(hostPath string) int {
	return slices.IndexFunc(r.Entry.Files, func(f hostrecord.File) bool { return f.Path == hostPath })
}

// file returns a file's entry in the record, or a new one.
func (r *Run) file(hostPath string) hostrecord.File {
	if i := r.fileIndex(hostPath); i >= 0 {
		return r.Entry.Files[i]
	}
	return hostrecord.File{Path: hostPath}
}

func (r *Run) setFile(file hostrecord.File) {
	if i := r.fileIndex(file.Path); i >= 0 {
		r.Entry.Files[i] = file
		return
	}
	r.Entry.Files = append(r.Entry.Files, file)
}

// backUp names the copy for its path and its content, so that it never replaces a different one.
func (r *Run) backUp(hostPath string) (backup string, err error) {
	id := sha256.Sum256([]byte(hostPath + Checksum(r.Local(hostPath))))
	backup = fmt.Sprintf("%s/%s.%.6x", BackupDir, path.Base(hostPath), id)
	return backup, r.Change("keep a copy of "+hostPath+" as "+backup, func() error {
		if err := os.MkdirAll(r.Local(BackupDir), 0o700); err != nil {
			return err
		}
		return copyFile(r.Local(hostPath), r.Local(backup))
	})
}

func (r *Run) restore(file hostrecord.File) error {
	if err := copyFile(r.Local(file.Backup), r.Local(file.Path)); err != nil {
		return err
	}
	err := r.RemoveTree(file.Backup)
	_ = syscall.Rmdir(r.LocalLink(BackupDir)) // It fails while there are other copies.
	return err
}

// copyFile copies a regular file between local paths, with its owner and mode.
func copyFile(from, to string) error {
	info, err := os.Stat(from)
	if err != nil {
		return err
	}
	if !info.Mode().IsRegular() {
		return errors.New("it is not a regular file; move it away")
	}
	content, err := os.Open(from)
	if err != nil {
		return err
	}
	defer func() { _ = content.Close() }()
	owner, _ := info.Sys().(*syscall.Stat_t)
	return host.WriteAtomically(to, content, info.Mode(), owner)
}

// Checksum returns the SHA-256 of a local regular file, or "" if there is none or it cannot be read.
func Checksum(local string) string {
	if info, err := os.Stat(local); err != nil || !info.Mode().IsRegular() {
		return "" // To open a pipe would block.
	}
	file, err := os.Open(local)
	if err != nil {
		return ""
	}
	defer func() { _ = file.Close() }()
	hash := sha256.New()
	if _, err := io.Copy(hash, file); err != nil {
		return ""
	}
	return fmt.Sprintf("%x", hash.Sum(nil))
}
