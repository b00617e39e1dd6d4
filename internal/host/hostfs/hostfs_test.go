package hostfs_test

import (
	"strings"
	"syscall"
	"testing"

	"github.com/npu-render/npu-render/internal/host/hostfs"
	"github.com/npu-render/npu-render/test/rig/hosttree"
)

func TestLinksAreFollowedAsTheHostWould(t *testing.T) {
	host := hosttree.New(t).File("data/kubelet/config.yaml", "inside").
		Symlink("var/absolute", "/data/kubelet").Symlink("var/relative", "../data/kubelet").Symlink("var/up", "../../../../data")
	for _, path := range []string{
		"/var/absolute/config.yaml", "var/relative/config.yaml", "/var/up/kubelet/config.yaml",
		"/../../data//kubelet/./config.yaml", "/var/absolute/../kubelet/config.yaml",
	} {
		if data, err := hostfs.ReadFile(host.Root, path); err != nil || string(data) != "inside" {
			t.Errorf("%s: got %q, %v", path, data, err)
		}
	}
}

func TestWhatWouldHangOrFillMemoryIsRefused(t *testing.T) {
	host := hosttree.New(t).Symlink("loop", "/loop").File("big", strings.Repeat("x", hostfs.MaxFileSize+1))
	if err := syscall.Mkfifo(host.Path("pipe"), 0o600); err != nil {
		t.Fatal(err)
	}
	for path, want := range map[string]string{"/loop": "symbolic links", "/big": "larger than", "/pipe": "not a regular file"} {
		if _, err := hostfs.ReadFile(host.Root, path); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", path, err, want)
		}
	}
}

func TestARootMayBeRelative(t *testing.T) {
	host := hosttree.New(t).File("etc/name", "inside")
	t.Chdir(host.Path("etc"))
	if data, err := hostfs.ReadFile("..", "/etc/name"); err != nil || string(data) != "inside" {
		t.Errorf("got %q, %v", data, err)
	}
}

func TestAPathThatCannotBeLookedAtStillResolves(t *testing.T) {
	host, tooLong := hosttree.New(t), strings.Repeat("x", 300)
	if got, err := hostfs.Resolve(host.Root, tooLong); err != nil || got != host.Path(tooLong) {
		t.Errorf("got %q, %v", got, err)
	}
}
