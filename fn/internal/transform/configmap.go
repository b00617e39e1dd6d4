package transform

import (
	"path"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/npu-render/npu-render/internal/catalog/kinds"
)

// ConfigMapKeyOf returns the ConfigMap that a file of the main container is in, or "", and the file's key in it.
func (w *Workload) ConfigMapKeyOf(file string) (name, key string) {
	mount := w.MountOf(file)
	if mount == nil {
		return "", ""
	}
	source := w.Volume(mount.Name).ConfigMap
	if source == nil {
		return "", ""
	}
	inVolume := strings.TrimPrefix(path.Join(mount.SubPath, strings.TrimPrefix(path.Clean(file), path.Clean(mount.MountPath))), "/")
	if len(source.Items) == 0 {
		return source.Name, inVolume
	}
	for _, item := range source.Items {
		if path.Clean(item.Path) == inVolume {
			return source.Name, item.Key
		}
	}
	return source.Name, ""
}

// RenameConfigMap points the pod's references to a ConfigMap at another.
func (w *Workload) RenameConfigMap(from, to string) {
	var references []*corev1.LocalObjectReference
	for _, volume := range w.Pod.Volumes {
		if volume.ConfigMap != nil {
			references = append(references, &volume.ConfigMap.LocalObjectReference)
		}
		if volume.Projected == nil {
			continue
		}
		for _, source := range volume.Projected.Sources {
			if source.ConfigMap != nil {
				references = append(references, &source.ConfigMap.LocalObjectReference)
			}
		}
	}
	for _, c := range kinds.Containers(w.Pod) {
		for _, source := range c.EnvFrom {
			if source.ConfigMapRef != nil {
				references = append(references, &source.ConfigMapRef.LocalObjectReference)
			}
		}
		for _, variable := range c.Env {
			if source := variable.ValueFrom; source != nil && source.ConfigMapKeyRef != nil {
				references = append(references, &source.ConfigMapKeyRef.LocalObjectReference)
			}
		}
	}
	for _, reference := range references {
		if reference.Name == from {
			reference.Name = to
		}
	}
}
