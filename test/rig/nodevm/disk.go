package nodevm

import (
	"crypto/sha256"
	"embed"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/npu-render/npu-render/fn/node"
	"github.com/npu-render/npu-render/test/rig/hosttree"
	"github.com/npu-render/npu-render/test/rig/testnode/wire"
	"github.com/npu-render/npu-render/test/rig/testtool"
)

// files are laid over Debian's. The kubelet's are where kubeadm puts them.
//
//go:embed files
var files embed.FS

// tree is a directory that becomes a disk or an image.
type tree struct {
	t    *testing.T
	root string
}

func (d tree) path(name string) string { return filepath.Join(d.root, name) }

// makeRoom removes what is there first, since Debian's links point into this machine's own root.
func (d tree) makeRoom(name string) {
	testtool.Must(d.t, errors.Join(os.RemoveAll(d.path(name)), os.MkdirAll(filepath.Dir(d.path(name)), 0o755)))
}

// write makes programs and scripts executable.
func (d tree) write(name, content string) {
	mode := fs.FileMode(0o644)
	if strings.HasPrefix(content, "#!") || strings.HasPrefix(content, "\x7fELF") {
		mode = 0o755
	}
	d.makeRoom(name)
	testtool.Must(d.t, os.WriteFile(d.path(name), []byte(content), mode))
}

func (d tree) link(name, target string) {
	d.makeRoom(name)
	testtool.Must(d.t, os.Symlink(target, d.path(name)))
}

// makeDisk writes the node's root file system to its disk. The Debian root stays as it is, under an overlay.
func (m *Machine) makeDisk(t *testing.T, options Options, kubeconfig string) {
	syscall.Umask(0o022)
	d := tree{t, m.path("root")}
	upper, work := m.path("upper"), m.path("work")
	testtool.Must(t, errors.Join(os.Mkdir(d.root, 0o755), os.Mkdir(upper, 0o755), os.Mkdir(work, 0o755)))
	testtool.Must(t, syscall.Mount("overlay", d.root, "overlay", 0, "lowerdir="+m.debian+",upperdir="+upper+",workdir="+work))

	d.addSystem()
	d.write("/root/.ssh/authorized_keys", testtool.ReadFile(t, m.path("key.pub")))
	d.write("/usr/bin/kubelet", testtool.ReadFile(t, testtool.Require(t, "kubelet")))
	d.write("/etc/kubernetes/kubelet.conf", kubeconfig)
	d.write(wire.Program, testtool.ReadFile(t, builtPath("standin")))
	d.write(smi, testtool.ReadFile(t, builtPath("standin")))
	hosttree.At(t, d.path("/usr/lib/nodevm/cards")).Cards(node.Chip910B, Cards)
	d.addRepository()
	d.addImages(options)

	run(t, "mke2fs", "-q", "-t", "ext4", "-E", "assume_storage_prezeroed=1", "-d", d.root, m.path("disk"), "8G")
	testtool.Must(t, errors.Join(syscall.Unmount(d.root, syscall.MNT_DETACH), os.RemoveAll(upper)))
}

func (d tree) addSystem() {
	testtool.Must(d.t, fs.WalkDir(files, "files", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		content, err := files.ReadFile(name)
		d.write(strings.TrimPrefix(name, "files"), string(content))
		if strings.HasSuffix(name, ".service") {
			d.link("/etc/systemd/system/multi-user.target.wants/"+entry.Name(), "../"+entry.Name())
		}
		return err
	}))
	d.write("/etc/hostname", Name+"\n")
	d.write("/etc/hosts", "127.0.0.1 localhost\n"+address+" "+Name+"\n")
	d.write("/etc/resolv.conf", "")
	// Without an id every boot is a first boot, and the journal of the last one is lost.
	d.write("/etc/machine-id", strings.Repeat("1", 32)+"\n")
	testtool.Must(d.t, os.MkdirAll(d.path("/var/log/journal"), 0o755))
	for _, idle := range []string{
		"apt-daily.timer", "apt-daily-upgrade.timer", "e2scrub_all.timer", "e2scrub_reap.service", "fstrim.timer",
		"dpkg-db-backup.timer", "getty@tty1.service", "serial-getty@ttyS0.service", "getty-static.service",
	} {
		d.link("/etc/systemd/system/"+idle, os.DevNull)
	}
}

// addRepository gives apt one source, on the node's own disk, with empty stand-ins for what the driver's build needs.
func (d tree) addRepository() {
	d.makeRoom("/etc/apt/sources.list.d")
	d.makeRoom("/opt/repository/Packages")
	kernel := filepath.Base(onlyMatch(d.t, d.path("/usr/lib/modules/*")))
	var index string
	for name, file := range map[string]string{
		"gcc": "/usr/bin/gcc", "make": "/usr/bin/make", "dkms": "/usr/sbin/dkms",
		"linux-headers-" + kernel: "/usr/lib/modules/" + kernel + "/build/Makefile",
	} {
		control := "Package: " + name + "\nVersion: 99\nArchitecture: all\nMaintainer: nobody\nDescription: stand-in\n"
		source, archive := tree{d.t, d.t.TempDir()}, d.path("/opt/repository/"+name+".deb")
		source.write("/DEBIAN/control", control)
		source.write(file, "#!/bin/sh\n")
		run(d.t, "dpkg-deb", "-Zgzip", "--build", source.root, archive)
		packed := []byte(testtool.ReadFile(d.t, archive))
		index += fmt.Sprintf("%sFilename: ./%s.deb\nSize: %d\nSHA256: %x\n\n", control, name, len(packed), sha256.Sum256(packed))
	}
	d.write("/opt/repository/Packages", index)
}

// onlyMatch returns the one path that matches.
func onlyMatch(t *testing.T, pattern string) string {
	t.Helper()
	matches, err := filepath.Glob(pattern)
	if len(matches) != 1 {
		t.Fatalf("want one %s, got %q: %v", pattern, matches, err)
	}
	return matches[0]
}
