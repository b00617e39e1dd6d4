package components

import (
	"path"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/npu-render/npu-render/fn/internal/transform"
	"github.com/npu-render/npu-render/fn/policy"
	"github.com/npu-render/npu-render/internal/host/crisocket"
)

// engineVolume is the name of the volume that holds the container engine's socket.
const engineVolume = "engine"

const (
	containerdDir    = "/run/containerd"
	containerdSocket = containerdDir + "/containerd.sock"
)

// The exporter's names for the engines that MindCluster's programs can talk to.
const (
	modeContainerd = "containerd"
	modeDocker     = "docker"
	modeISula      = "isula"
)

// engine is a pool's container engine, as far as its CRI socket tells.
type engine struct {
	// mode is empty for an engine that the programs do not know.
	mode   string
	socket string
}

func engineOf(host policy.Host) engine {
	if host.RuntimeEndpoint == "" {
		return engine{modeContainerd, containerdSocket}
	}
	socket := socketPath(host.RuntimeEndpoint)
	switch name := path.Base(socket); {
	case strings.Contains(name, "docker") && !strings.Contains(name, "containerd"):
		return engine{modeDocker, socket}
	case strings.Contains(name, "isula"):
		return engine{modeISula, socket}
	case strings.Contains(name, "crio"):
		return engine{"", socket}
	}
	return engine{modeContainerd, socket}
}

// socketPath spells an endpoint as a path, with /var/run as the /run that it links to.
func socketPath(endpoint string) string {
	socket := path.Clean(crisocket.Path(endpoint))
	if rest, linked := strings.CutPrefix(socket, "/var/run/"); linked {
		return "/run/" + rest
	}
	return socket
}

// inContainer is the socket's path once it is mounted. containerd's directory goes
// where the programs look for it by default, whatever the distribution.
func (e engine) inContainer() string {
	if e.mode == modeContainerd {
		return path.Join(containerdDir, path.Base(e.socket))
	}
	return path.Join("/host/run", path.Base(e.socket))
}

// mount gives a pod the socket's directory. The socket itself would go stale when the
// engine restarts.
func (e engine) mount(w *transform.Workload) {
	// Where the endpoint is only assumed, a missing directory must not hold the pod back.
	kind := corev1.HostPathDirectory
	if e.socket == containerdSocket {
		kind = corev1.HostPathDirectoryOrCreate
	}
	w.Unmount(engineVolume)
	w.MountHost(transform.HostPath{Name: engineVolume, Path: path.Dir(e.socket), Type: kind, At: path.Dir(e.inContainer()), ReadOnly: true})
}
