package transform

import (
	"path"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/npu-render/npu-render/internal/catalog/kinds"
)

// Volumes adds volumes to the pod. One replaces a volume of the same name.
func (w *Workload) Volumes(volumes ...corev1.Volume) {
	w.Pod.Volumes = put(w.Pod.Volumes, func(v corev1.Volume) string { return v.Name }, copies(volumes)...)
}

// Mounts adds mounts to the main container. One replaces a mount at the same path,
// also in an init container that prepares that path.
func (w *Workload) Mounts(mounts ...corev1.VolumeMount) {
	at := func(m corev1.VolumeMount) string { return path.Clean(m.MountPath) }
	w.Main.VolumeMounts = put(w.Main.VolumeMounts, at, copies(mounts)...)
	for _, mount := range mounts {
		for _, init := range w.Pod.InitContainers {
			for i, own := range init.VolumeMounts {
				if at(own) == at(mount) && !mount.ReadOnly {
					own.Name, own.SubPath, own.SubPathExpr = mount.Name, mount.SubPath, mount.SubPathExpr
					init.VolumeMounts[i] = own
				}
			}
		}
	}
}

// HostPath is a path of the host that the main container mounts.
type HostPath struct {
	Name, Path string
	Type       corev1.HostPathType
	// At is the path in the container, if it differs.
	At       string
	ReadOnly bool
	// SeesLaterMounts lets the container see what is later mounted below the path.
	SeesLaterMounts bool
}

// MountHost adds host paths, each as a volume and a mount.
func (w *Workload) MountHost(paths ...HostPath) {
	for _, p := range paths {
		source := &corev1.HostPathVolumeSource{Path: p.Path, Type: &p.Type}
		w.Volumes(corev1.Volume{Name: p.Name, VolumeSource: corev1.VolumeSource{HostPath: source}})
		mount := corev1.VolumeMount{Name: p.Name, MountPath: p.Path, ReadOnly: p.ReadOnly}
		if p.At != "" {
			mount.MountPath = p.At
		}
		if p.SeesLaterMounts {
			mount.MountPropagation = new(corev1.MountPropagationHostToContainer)
		}
		w.Mounts(mount)
	}
}

// MoveHostPath points a volume, if the pod has it, at another path of the host.
// Its path in the container stays.
func (w *Workload) MoveHostPath(name, hostPath string) {
	for _, volume := range w.Pod.Volumes {
		if volume.Name == name && volume.HostPath != nil {
			volume.HostPath.Path = path.Clean(hostPath)
		}
	}
}

// Unmount takes volumes from the main container, and from the pod unless an init
// container mounts them too.
func (w *Workload) Unmount(names ...string) {
	w.Main.VolumeMounts = slices.DeleteFunc(w.Main.VolumeMounts, func(m corev1.VolumeMount) bool { return slices.Contains(names, m.Name) })
	w.DropUnmounted(names...)
}

// DropUnmounted removes those of the named volumes that no container mounts. The
// kubelet checks a host path even if nothing mounts it, and holds the pod back.
func (w *Workload) DropUnmounted(names ...string) {
	w.Pod.Volumes = slices.DeleteFunc(w.Pod.Volumes, func(v corev1.Volume) bool {
		return slices.Contains(names, v.Name) && !w.Mounted(v.Name)
	})
}

// Mounted reports whether any container mounts a volume.
func (w *Workload) Mounted(volume string) bool {
	return slices.ContainsFunc(kinds.Containers(w.Pod), func(c *corev1.Container) bool {
		return slices.ContainsFunc(c.VolumeMounts, func(m corev1.VolumeMount) bool { return m.Name == volume })
	})
}

// Volume returns the source of the pod's volume of a name. It is empty if there is none.
func (w *Workload) Volume(name string) corev1.VolumeSource {
	if i := slices.IndexFunc(w.Pod.Volumes, func(v corev1.Volume) bool { return v.Name == name }); i >= 0 {
		return w.Pod.Volumes[i].VolumeSource
	}
	return corev1.VolumeSource{}
}

// MountOf returns the main container's mount that a path is in, or nil.
func (w *Workload) MountOf(p string) *corev1.VolumeMount {
	var nearest *corev1.VolumeMount
	for i, mount := range w.Main.VolumeMounts {
		nearer := nearest == nil || len(mount.MountPath) > len(nearest.MountPath)
		if nearer && Within(p, mount.MountPath) {
			nearest = &w.Main.VolumeMounts[i]
		}
	}
	return nearest
}

// ShowsAnnotation reports whether a file of the main container holds one of the pod's own annotations.
func (w *Workload) ShowsAnnotation(file, key string) bool {
	mount := w.MountOf(file)
	if mount == nil {
		return false
	}
	source := w.Volume(mount.Name).DownwardAPI
	return source != nil && slices.ContainsFunc(source.Items, func(item corev1.DownwardAPIVolumeFile) bool {
		isFile := path.Join(mount.MountPath, item.Path) == path.Clean(file)
		return isFile && item.FieldRef != nil && item.FieldRef.FieldPath == "metadata.annotations['"+key+"']"
	})
}

// KeepHostClean moves each host path that the kubelet would create outside /var
// and /run to below root, for hosts on which nothing else can or should be written.
// It leaves the volumes named in except, and returns, by volume, the paths that were moved.
func (w *Workload) KeepHostClean(root string, except ...string) map[string]string {
	moved := map[string]string{}
	for _, volume := range w.Pod.Volumes {
		p := volume.HostPath
		created := p != nil && p.Type != nil && *p.Type == corev1.HostPathDirectoryOrCreate
		if created && !slices.Contains(except, volume.Name) && !Within(p.Path, "/var") && !Within(p.Path, "/run") {
			moved[volume.Name], p.Path = p.Path, path.Join(root, p.Path)
		}
	}
	return moved
}

// Within reports whether a path is a directory or below it.
func Within(p, directory string) bool {
	return strings.HasPrefix(path.Clean(p)+"/", strings.TrimSuffix(path.Clean(directory), "/")+"/")
}
