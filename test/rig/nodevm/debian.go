package nodevm

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
)

const debianRelease = "bookworm"

var debianPackages = []string{
	"systemd", "systemd-sysv", "udev", "dbus", "kmod", "procps", "iproute2", "iptables", "openssh-server", "e2fsprogs",
	"linux-image-cloud-amd64", "apparmor", "ca-certificates", "pciutils", "net-tools",
	"containerd", "runc", "containernetworking-plugins", "busybox-static",
}

// debianRoot returns the directory with Debian's files. It is made once and kept under tools; its name changes with the packages.
func debianRoot(tools string, log io.Writer) (string, error) {
	packages := strings.Join(debianPackages, ",")
	sum := sha256.Sum256([]byte(packages))
	root := filepath.Join(tools, "node", fmt.Sprintf("%s-%x", debianRelease, sum[:4]))
	if _, err := os.Stat(root); !errors.Is(err, os.ErrNotExist) {
		return root, err
	}
	fmt.Fprintln(log, "making a Debian root in", root)
	partial := root + ".partial"
	if err := errors.Join(os.RemoveAll(partial), os.MkdirAll(partial, 0o755)); err != nil {
		return "", err
	}
	cmd := exec.Command("mmdebstrap", "--variant=apt", "--mode=root", "--include="+packages,
		"--dpkgopt=path-exclude=/usr/share/doc/*", "--dpkgopt=path-exclude=/usr/share/man/*", "--dpkgopt=path-exclude=/usr/share/locale/*",
		debianRelease, partial)
	cmd.Stdout, cmd.Stderr = log, log
	// With namespaces of its own, an interrupted run leaves no mount and no process.
	if err := runInNamespaces(cmd, syscall.CLONE_NEWNS); err != nil {
		return "", errors.Join(fmt.Errorf("mmdebstrap: %w", err), os.RemoveAll(partial))
	}
	return root, os.Rename(partial, root)
}
