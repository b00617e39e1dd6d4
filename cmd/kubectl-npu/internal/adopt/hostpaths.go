package adopt

import (
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/npu-render/npu-render/cmd/kubectl-npu/internal/stack"
)

// compareHostPaths names the directories below /user that move on the host. MindCluster
// passes rank tables and recovery signals to jobs through them.
func (a *adopter) compareHostPaths() {
	var moved []string
	for _, old := range a.old {
		before := hostPaths(old.Workload)
		for _, successor := range a.wanted {
			if successor.Component() != old.component {
				continue
			}
			for at, now := range hostPaths(successor) {
				if was := before[at]; strings.HasPrefix(at, "/user/") && was != "" && was != now {
					moved = append(moved, fmt.Sprintf("%s: %s becomes %s", old.component, was, now))
				}
			}
		}
	}
	slices.Sort(moved)
	a.findList("These host directories move, and a job that mounts the old one gets no more rank tables or recovery signals. "+
		"To keep one, replace its volume in the section's volumeSpec:", slices.Compact(moved))
}

// hostPaths gives the host's path for each path at which a main container mounts one.
func hostPaths(w stack.Workload) map[string]string {
	paths := map[string]string{}
	for _, volume := range w.Template.Spec.Volumes {
		for _, container := range w.Template.Spec.Containers {
			for _, mount := range container.VolumeMounts {
				if mount.Name == volume.Name && volume.HostPath != nil {
					paths[path.Clean(mount.MountPath)] = path.Join(volume.HostPath.Path, mount.SubPath)
				}
			}
		}
	}
	return paths
}
