package vendorrig

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/npu-render/npu-render/test/rig/testtool"
)

// complete makes a directory that lacks nothing, with a scheduler plugin of this name.
func complete(t *testing.T, plugin string) string {
	dir := t.TempDir()
	for _, image := range images {
		for _, file := range append([]string{"etc/passwd"}, image.needs...) {
			file = filepath.Join(dir, image.name, strings.Replace(file, "volcano-npu_v*.so", plugin, 1))
			testtool.Must(t, os.MkdirAll(filepath.Dir(file), 0o755))
			testtool.Must(t, os.Symlink("/only/inside/the/image", file))
		}
	}
	return dir
}

func TestTheSchedulersPluginNamesTheRelease(t *testing.T) {
	for plugin, want := range map[string]string{
		"volcano-npu_v7.3.0_linux-x86_64.so": "v7.3.0", "volcano-npu_v7.2.RC1_linux-aarch64.so": "v7.2.RC1", "volcano-npu_v26.1.0.so": "v26.1.0",
	} {
		if programs, err := FindPrograms(complete(t, plugin)); err != nil || programs.Release != want {
			t.Errorf("%s: got release %q and error %v, want %s", plugin, programs.Release, err, want)
		}
	}
}

func TestEverythingThatIsMissingIsListed(t *testing.T) {
	dir := complete(t, "volcano-npu_v26.1.0.so")
	for _, gone := range []string{"noded", "vc-scheduler/plugins", "ascend-k8sdeviceplugin/usr/local/faultCode.json"} {
		testtool.Must(t, os.RemoveAll(filepath.Join(dir, gone)))
	}
	want := dir + ` is incomplete; docs/contributing/vendor-suite.md says how to fill it. It lacks:
  ascend-k8sdeviceplugin/usr/local/faultCode.json
  noded/: all files of the image noded
  vc-scheduler/plugins/volcano-npu_v*.so`
	if _, err := FindPrograms(dir); err == nil || err.Error() != want {
		t.Errorf("got %v\nwant %s", err, want)
	}
}

func TestAnUnsetOrRelativeDirectoryIsRefused(t *testing.T) {
	for dir, want := range map[string]string{"": "VENDOR_PROGRAMS is not set", "programs": "must be an absolute path"} {
		if _, err := FindPrograms(dir); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v, want %q", dir, err, want)
		}
	}
}
