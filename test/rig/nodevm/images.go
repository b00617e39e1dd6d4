package nodevm

import (
	"bytes"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"

	"github.com/npu-render/npu-render/internal/ascend"
	"github.com/npu-render/npu-render/internal/catalog"
	"github.com/npu-render/npu-render/test/rig/testnode"
	"github.com/npu-render/npu-render/test/rig/testtool"
)

// ShellImage has a shell, for a test's own pods.
const ShellImage = "localhost/shell:1"

// smi is where the runtime's real base.list looks for npu-smi.
const smi = "/usr/local/bin/npu-smi"

// A bare sleep, as process 1, would ignore SIGTERM and hold each shutdown up.
const (
	sleepUntilStopped = "sleep 2147483647 3<&- &\nwait\n"
	pause             = "#!/bin/sh\ntrap 'exit 0' TERM INT\n" + sleepUntilStopped
)

// vendorProgram plays each of the vendor's programs but the device plugin. It writes to its log file, if it is given one, and answers
// on the ports of the probes. As NodeD and the exporter, it holds the driver's device open.
const vendorProgram = `#!/bin/sh -e
trap 'exit 0' TERM
for arg; do
  case $arg in -logFile=*) echo started >>"${arg#*=}" ;; esac
done
case $0 in *noded | *exporter) exec 3<` + ascend.ManagerDevice + ` ;; esac
for port in 8082 8899 11251; do httpd -p $port -h /www 3<&-; done
` + sleepUntilStopped

// addImages gives the node's containerd its images. The project's own is the one that was built.
func (d tree) addImages(options Options) {
	d.write("/opt/images/npu-agent.tar", testtool.ReadFile(d.t, onlyMatch(d.t, filepath.Join(Dist(), "npu-agent_*_oci.tar"))))

	sandbox := d.newImage()
	sandbox.write("/pause", pause)
	d.pack(sandbox, "/pause", "localhost/pause:1")

	plugin := d.newImage()
	plugin.write("/usr/local/bin/device-plugin", testtool.ReadFile(d.t, builtPath("deviceplugin")))
	testtool.Must(d.t, os.Chmod(plugin.path("/usr/local/bin"), 0o550)) // As in the vendor's Dockerfile.

	// One image stands in for all the vendor's others.
	vendor, vendorNames := d.newImage(), []string{ShellImage}
	vendor.write("/www/healthz", "ok\n")
	for _, program := range []string{"noded", "npu-exporter", "clusterd", "ascend-operator"} {
		vendor.write("/usr/local/bin/"+program, vendorProgram)
	}
	vendor.write("/vc-scheduler", vendorProgram)
	vendor.write("/vc-controller-manager", vendorProgram)
	for _, file := range testnode.RuntimeFiles("7.3.0") {
		if file.Name == "base.list" {
			file.Data = append(file.Data, smi+"\n"...)
		}
		vendor.write("/runtime/"+file.Name, string(file.Data))
	}
	vendor.write("/runtime/ascend-docker-runtime", testtool.ReadFile(d.t, builtPath("ociruntime")))
	for _, driver := range options.Drivers {
		archive := driver.Zip()
		vendor.write("/packages/"+archive.Name, string(archive.Data))
	}

	devicePlugin, _ := catalog.Find(catalog.DevicePlugin)
	for _, name := range options.Images {
		switch {
		case strings.HasPrefix(name, "localhost/npu-agent:"):
		case strings.Contains(name, devicePlugin.Earlier.Image):
			d.pack(plugin, "/bin/sh", name)
		default:
			vendorNames = append(vendorNames, name)
		}
	}
	d.pack(vendor, "/bin/sh", vendorNames...)
	d.importImages()
}

const importScript = `mount -t proc proc /proc
mount -t tmpfs tmpfs /run
echo 'disabled_plugins = ["cri"]' >/run/import.toml
containerd --config=/run/import.toml &
until [ -S /run/containerd/containerd.sock ]; do kill -0 $!; sleep 0.1; done
for archive in /opt/images/*; do ctr --connect-timeout=2m --namespace=k8s.io images import "$archive"; done
kill $! && wait
rm -r /opt/images`

// importImages runs the node's own containerd on this machine, which takes a second where the emulated node takes forty.
func (d tree) importImages() {
	// Its snapshotter does not work on top of an overlay.
	testtool.Must(d.t, os.MkdirAll(d.path("/var/lib/containerd"), 0o711))
	testtool.Must(d.t, syscall.Mount("tmpfs", d.path("/var/lib/containerd"), "tmpfs", 0, "mode=711"))
	var output bytes.Buffer
	cmd := exec.Command("chroot", d.root, "/bin/sh", "-ec", importScript)
	cmd.Env, cmd.Stdout, cmd.Stderr = []string{"PATH=/usr/sbin:/usr/bin"}, &output, &output
	if err := runInNamespaces(cmd, syscall.CLONE_NEWNS); err != nil {
		d.t.Fatalf("import the images: %v\n%s", err, &output)
	}
}

// newImage starts an image with Debian's static busybox.
func (d tree) newImage() tree {
	image := tree{d.t, d.t.TempDir()}
	image.write("/bin/busybox", testtool.ReadFile(d.t, d.path("/bin/busybox")))
	for _, applet := range []string{"sh", "sleep", "chown", "httpd", "ls", "cat"} {
		image.link("/bin/"+applet, "busybox")
	}
	return image
}

// pack writes a tree as an image of one layer, in the format of "docker save".
func (d tree) pack(image tree, entryPoint string, names ...string) {
	parts := tree{d.t, d.t.TempDir()}
	run(d.t, "tar", "-C", image.root, "-cf", parts.path("layer.tar"), ".")
	digest := sha256.Sum256([]byte(testtool.ReadFile(d.t, parts.path("layer.tar"))))
	parts.write("config.json", fmt.Sprintf(`{"architecture": "amd64", "os": "linux",
		"config": {"Env": ["PATH=/usr/local/bin:/bin"], "Entrypoint": [%q]},
		"rootfs": {"type": "layers", "diff_ids": ["sha256:%x"]}}`, entryPoint, digest))
	tags, err := json.Marshal(names)
	testtool.Must(d.t, err)
	parts.write("manifest.json", fmt.Sprintf(`[{"Config": "config.json", "Layers": ["layer.tar"], "RepoTags": %s}]`, tags))
	archive := d.path(fmt.Sprintf("/opt/images/%x.tar", digest[:4]))
	run(d.t, "tar", "-C", parts.root, "-cf", archive, "manifest.json", "config.json", "layer.tar")
}
