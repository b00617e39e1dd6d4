package ociruntime

import (
	"bytes"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"strings"

	"github.com/npu-render/npu-render/cmd/npu-setup/internal/host"
	"github.com/npu-render/npu-render/cmd/npu-setup/internal/step"
)

// The rules in this file are those of ascend-docker-hook, which reads base.list, and of
// ascend-docker-cli, which mounts its entries into each container that has an NPU.

const maxMountLines = 128

// checkMounts refuses a base.list that would fail every such container. It returns a warning for one that
// fails only those without ASCEND_ALLOW_LINK=True, which a job may set, and the device plugin does on a 310B.
func checkMounts(h host.Host, list, cli []byte) (warning string, err error) {
	const refused = "the Ascend runtime would fail every container that has an NPU"
	count := 0
	for line := range strings.Lines(string(list)) {
		count++
		if count > maxMountLines {
			return "", step.Refusef("%s: %s has more than %d lines; shorten it", refused, BaseList, maxMountLines)
		}
		entry := path.Clean(strings.TrimRight(line, "\r\n"))
		// The hook reads an empty line as its working directory, which is on no list.
		if entry == "." && HasBuiltInList(cli) {
			return "", step.Refusef("%s: line %d of %s is empty; take it out", refused, count, BaseList)
		}
		if !path.IsAbs(entry) || !isMountable(h, entry) {
			continue
		}
		if !MayMount(cli, entry) {
			return "", step.Refusef("%s: this release of it mounts only paths on a built-in list, and %s is not one; "+
				"take it out of %s, and have jobs mount it as a hostPath volume", refused, entry, BaseList)
		}
		link := firstSymlink(h, entry)
		if link != entry {
			if err := h.CheckMountSource(entry); err != nil {
				return "", step.Refusef("%s: %v; correct that on the host, or take %s out of %s", refused, err, entry, BaseList)
			}
		}
		if link != "" && warning == "" {
			warning = fmt.Sprintf("%s is a symlink, so a container that has an NPU fails unless it has ASCEND_ALLOW_LINK=True; "+
				"replace the link by its target, or take %s out of %s", link, entry, BaseList)
		}
	}
	return warning, nil
}

// isMountable is false for the entries that the hook passes over.
func isMountable(h host.Host, entry string) bool {
	info, err := os.Stat(h.Local(entry))
	if err != nil {
		return false
	}
	return info.IsDir() || info.Mode().IsRegular()
}

// HasBuiltInList is true of ascend-docker-cli up to release 26.0.1, which mounts only what is
// on a list compiled into it. That list differs by release, so the program itself is read.
func HasBuiltInList(cli []byte) bool {
	return bytes.Contains(cli, []byte("failed to check whiteList value"))
}

// MayMount reports whether that ascend-docker-cli takes an entry of base.list.
func MayMount(cli []byte, entry string) bool {
	return !HasBuiltInList(cli) || bytes.Contains(cli, []byte(entry+"\x00"))
}

// firstSymlink returns the entry if it is a symlink, else the first one below it, else "".
func firstSymlink(h host.Host, entry string) (link string) {
	top := h.LocalLink(entry)
	_ = filepath.WalkDir(top, func(local string, found fs.DirEntry, err error) error {
		if err == nil && found.Type() == fs.ModeSymlink {
			link = path.Join(entry, strings.TrimPrefix(local, top))
			return fs.SkipAll
		}
		return nil
	})
	return link
}
