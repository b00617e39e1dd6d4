package build

import (
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/npu-render/npu-render/fn/internal/finding"
	"github.com/npu-render/npu-render/fn/internal/transform"
	"github.com/npu-render/npu-render/fn/policy"
)

// driverVolume is the name, in every base, of the volume that holds host.driverPath.
const driverVolume = "driver"

// PreparedHost describes the hosts that we do not set up. Nothing is created outside /var on them.
type PreparedHost struct {
	// In reports whether a pool's hosts are such.
	In func(*policy.Spec) bool
	// Field is the setting that makes them so, and Condition says that in words.
	Field, Condition string
	// Root takes the directories that would be created elsewhere.
	Root string
}

// moveHostPaths fits the base's host paths to the pool's hosts. It returns, by volume, the
// paths that have moved below prepared.Root.
func moveHostPaths(w *transform.Workload, prepared PreparedHost, declared *Workload, spec *policy.Spec) map[string]string {
	w.MoveHostPath(driverVolume, spec.Host.DriverPath)
	if !prepared.In(spec) || declared.KeepsHostPaths {
		return nil
	}
	return w.KeepHostClean(prepared.Root, declared.HandedVolumes...)
}

// noteMoved tells of each moved path that jobs mount too.
func (p PreparedHost) noteMoved(w *transform.Workload, moved map[string]string, jobVolumes []string, in Input, found *finding.Collector) {
	for _, name := range slices.Sorted(maps.Keys(moved)) {
		if slices.Contains(jobVolumes, name) && w.Mounted(name) && !hasVolume(in.Settings.VolumeSpec.Volumes, name) {
			found.Put(finding.New(finding.MovedHostPath, in.AtTop(p.Field),
				"%s, %s's %s is below %s on the host", p.Condition, in.Component, moved[name], p.Root).
				WithFix("Have jobs mount the new path, or keep the old one by replacing the volume %q in %s.volumeSpec.", name, in.sectionPath))
		}
	}
}

// setVolumes lays the user's volumes and mounts over the generated ones.
func setVolumes(w *transform.Workload, line CommandLine, logs logValues, in Input, found *finding.Collector) {
	wanted := in.Settings.VolumeSpec
	var generated []string
	for _, volume := range w.Pod.Volumes {
		generated = append(generated, volume.Name)
	}
	w.Volumes(wanted.Volumes...)
	w.Mounts(wanted.VolumeMounts...)
	mountLogDirectory(w, line, logs, in, found)
	w.DropUnmounted(slices.DeleteFunc(slices.Clone(generated), func(name string) bool { return hasVolume(wanted.Volumes, name) })...)

	// The advice lists our names, since a policy of the operator has the operator's.
	names := strings.Join(generated, ", ")
	for _, mount := range wanted.VolumeMounts {
		if !hasVolume(w.Pod.Volumes, mount.Name) {
			found.Put(finding.New(finding.MissingVolume, in.At("volumeSpec.volumeMounts"),
				"the mount at %s names the volume %q, which the pod does not have", mount.MountPath, mount.Name).
				WithFix("Add the volume to volumeSpec.volumes, or name one of the generated ones: %s.", names))
		}
	}
	for _, volume := range wanted.Volumes {
		patched := slices.ContainsFunc(in.Spec.Patches, func(p policy.Patch) bool { return strings.Contains(p.Patch, volume.Name) })
		if volume.Name != "" && !w.Mounted(volume.Name) && !patched {
			found.Put(finding.New(finding.NoEffect, in.At("volumeSpec.volumes"), "has no effect: nothing mounts the volume %q", volume.Name).
				WithFix("Add a mount to volumeSpec.volumeMounts. To replace a generated volume, use its name: %s.", names))
		}
	}
}

func hasVolume(volumes []corev1.Volume, name string) bool {
	return slices.ContainsFunc(volumes, func(v corev1.Volume) bool { return v.Name == name })
}
