package uninstall

import (
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/npu-render/npu-render/cmd/internal/words"
	"github.com/npu-render/npu-render/cmd/kubectl-npu/internal/plan"
	"github.com/npu-render/npu-render/cmd/kubectl-npu/internal/stack"
	"github.com/npu-render/npu-render/fn/node"
	"github.com/npu-render/npu-render/internal/catalog/kinds"
)

// mounts has each path that a host gets when a pod mounts it, with the components that do. They are listed
// and never deleted: nothing records whether the host had one before, and they hold logs and rank tables.
type mounts map[string][]node.Component

// standardPaths are those that a host has without us.
var standardPaths = []string{
	"/", "/dev", "/etc", "/home", "/mnt", "/opt", "/proc", "/run", "/sys", "/tmp", "/usr", "/usr/local",
	"/var", "/var/lib", "/var/log", "/var/run",
}

func mountsOf(workloads []stack.Workload) mounts {
	found := mounts{}
	for _, workload := range workloads {
		for _, made := range pathsMadeFor(&workload.Template.Spec) {
			found.add(made, workload.Component())
		}
	}
	return found
}

// pathsMadeFor lists the paths that are made for a pod where its host lacks them.
func pathsMadeFor(pod *corev1.PodSpec) (paths []string) {
	for _, volume := range pod.Volumes {
		source := volume.HostPath
		if source == nil {
			continue
		}
		// Of a path with no type the kubelet checks nothing, and the engine makes a directory.
		making := []corev1.HostPathType{corev1.HostPathUnset, corev1.HostPathDirectoryOrCreate, corev1.HostPathFileOrCreate}
		if source.Type == nil || slices.Contains(making, *source.Type) {
			paths = append(paths, path.Clean(source.Path))
		}
		for _, container := range kinds.Containers(pod) {
			for _, mount := range container.VolumeMounts {
				// An expression is shown as it was written.
				if below := mount.SubPath + mount.SubPathExpr; mount.Name == volume.Name && below != "" {
					paths = append(paths, path.Join(source.Path, below))
				}
			}
		}
	}
	return paths
}

func (m mounts) add(hostPath string, components ...node.Component) {
	if !slices.Contains(standardPaths, hostPath) {
		all := slices.Concat(m[hostPath], components)
		slices.Sort(all)
		m[hostPath] = slices.Compact(all)
	}
}

func (m mounts) merge(other mounts) {
	for hostPath, components := range other {
		m.add(hostPath, components...)
	}
}

// notes lists every path, as a snippet: a list would be cut short, and a finished removal cannot be asked again.
// What lies in /run is apart, since the engine's own directory is there and must not be deleted.
func (m mounts) notes() (notes []plan.Note) {
	var lasting, untilReboot strings.Builder
	for _, hostPath := range slices.Sorted(maps.Keys(m)) {
		list := &lasting
		if strings.HasPrefix(hostPath, "/run/") || strings.HasPrefix(hostPath, "/var/run/") {
			list = &untilReboot
		}
		var names []string
		for _, component := range m[hostPath] {
			names = append(names, string(component))
		}
		fmt.Fprintln(list, words.Line(hostPath+": "+strings.Join(names, ", ")))
	}
	if lasting.Len() > 0 {
		notes = append(notes, plan.Note{Snippet: lasting.String(),
			Text: "Each node that ran one of these components got its directories, and their parents, if it lacked them. " +
				"They stay, with what is in them:"})
	}
	if untilReboot.Len() > 0 {
		notes = append(notes, plan.Note{Snippet: untilReboot.String(), Text: "So do these, until the node reboots. Do not delete them:"})
	}
	return notes
}
