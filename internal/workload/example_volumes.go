package workload

import (
	corev1 "k8s.io/api/core/v1"

	"github.com/npu-render/npu-render/internal/ascend"
)

// hostFile is a path of the host that an example's pod mounts, read-only.
type hostFile struct {
	volume, onHost, inPod string
	kind                  corev1.HostPathType
}

func volumesOf(files []hostFile) value {
	var volumes []value
	for _, file := range files {
		source := mapping(entry{"path", text(file.onHost), ""}, entry{"type", text(string(file.kind)), ""})
		volumes = append(volumes, mapping(entry{"name", text(file.volume), ""}, entry{"hostPath", source, ""}))
	}
	return list(volumes...)
}

func mountsOf(files []hostFile) value {
	var mounts []value
	for _, file := range files {
		mounts = append(mounts, mapping(
			entry{"name", text(file.volume), ""}, entry{"mountPath", text(file.inPod), ""}, entry{"readOnly", truth(), ""},
		))
	}
	return list(mounts...)
}

// hostPreloadList is our choice. In the host's /etc the list would load the library into every program of the host.
const hostPreloadList = "/opt/enpu/vcann-rt/ld.so.preload"

func (p *plan) softFiles() []hostFile {
	if p.nodes.offer != Percentages || !p.Preloads {
		return nil
	}
	return []hostFile{
		{"vcann-rt", ascend.SoftLibrary, ascend.SoftLibrary, corev1.HostPathFile},
		{"preload", hostPreloadList, ascend.PreloadList, corev1.HostPathFile},
	}
}

func (p *plan) softVolumes() []entry {
	const why = "vCANN-RT holds the pod to its share. Put it on the nodes yourself, with a list that holds the library's path."
	return []entry{{"volumes", volumesOf(p.softFiles()), why}}
}
