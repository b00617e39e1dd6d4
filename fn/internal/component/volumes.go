package component

import (
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/npu-render/npu-render/fn/internal/finding"
	"github.com/npu-render/npu-render/fn/policy"
)

// preparedHostRoot takes the directories that would otherwise be created outside
// /var on a host that we do not set up.
const preparedHostRoot = "/var/lib/mindx-dl"

// sharedWithJobs names the volumes whose host directory a job mounts too, by its path.
var sharedWithJobs = []string{"reset", "data-trace", "profiling", "ranktable"}

func (b *build) volumes() {
	wanted := b.settings.VolumeSpec
	b.MoveHostPath("driver", b.spec.Host.DriverPath)
	var moved map[string]string
	if !b.spec.Driver.IsManaged() && !b.spec.OCIRuntime.IsManaged() {
		moved = b.KeepHostClean(preparedHostRoot)
	}
	var generated []string
	for _, volume := range b.Pod.Volumes {
		generated = append(generated, volume.Name)
	}
	b.Volumes(wanted.Volumes...)
	b.Mounts(wanted.VolumeMounts...)
	b.mountLogDirectory()
	b.DropUnmounted(slices.DeleteFunc(slices.Clone(generated), func(name string) bool { return hasVolume(wanted.Volumes, name) })...)
	b.checkVolumes(strings.Join(generated, ", "))
	b.noteMoved(moved)
}

// checkVolumes lists our names in its advice, since a policy of the operator has the operator's.
func (b *build) checkVolumes(generated string) {
	for _, mount := range b.settings.VolumeSpec.VolumeMounts {
		if !hasVolume(b.Pod.Volumes, mount.Name) {
			b.found.Put(finding.New(finding.MissingVolume, b.at("volumeSpec.volumeMounts"), "the mount at %s names the volume %q, which the pod does not have", mount.MountPath, mount.Name).
				WithFix("Add the volume to volumeSpec.volumes, or name one of the generated ones: %s.", generated))
		}
	}
	for _, volume := range b.settings.VolumeSpec.Volumes {
		patched := slices.ContainsFunc(b.spec.Patches, func(p policy.Patch) bool { return strings.Contains(p.Patch, volume.Name) })
		if volume.Name != "" && !b.Mounted(volume.Name) && !patched {
			b.found.Put(finding.New(finding.NoEffect, b.at("volumeSpec.volumes"), "has no effect: nothing mounts the volume %q", volume.Name).
				WithFix("Add a mount to volumeSpec.volumeMounts. To replace a generated volume, use its name: %s.", generated))
		}
	}
}

func (b *build) noteMoved(moved map[string]string) {
	for _, name := range slices.Sorted(maps.Keys(moved)) {
		if slices.Contains(sharedWithJobs, name) && b.Mounted(name) && !hasVolume(b.settings.VolumeSpec.Volumes, name) {
			b.found.Put(finding.New(finding.MovedHostPath, b.within("ociRuntime.managed"), "with driver and runtime unmanaged, %s's %s is below %s on the host", b.name, moved[name], preparedHostRoot).
				WithFix("Have jobs mount the new path, or keep the old one by replacing the volume %q in %s.volumeSpec.", name, b.name))
		}
	}
}

func hasVolume(volumes []corev1.Volume, name string) bool {
	return slices.ContainsFunc(volumes, func(v corev1.Volume) bool { return v.Name == name })
}
