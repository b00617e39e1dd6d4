package export

import (
	"path"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"

	"github.com/npu-render/npu-render/cmd/kubectl-npu/internal/settings"
	"github.com/npu-render/npu-render/fn/policy"
)

// setMount replaces the generated volume at the path if nothing else uses it, and else adds one.
func setMount(d settings.Difference) setter {
	live, _ := d.Live.MountOf(d.Name)
	mount, volume := *live, *d.Live.Volume(live.Name)
	generated, _ := d.Rendered.MountOf(d.Name)
	samePath := generated != nil && path.Clean(generated.MountPath) == path.Clean(d.Name)
	switch {
	case d.Live.IsOurs():
	case samePath && mountCount(d.Rendered, generated.Name) == 1:
		mount.Name = generated.Name
	default:
		mount.Name = freeVolumeName(d.Rendered, volume)
	}
	volume.Name = mount.Name
	return inWorkload(d, func(w *policy.Workload) {
		written := &w.VolumeSpec
		if !equality.Semantic.DeepEqual(d.Rendered.Volume(volume.Name), &volume) {
			addVolume(written, volume, d.Live)
		}
		if !samePath || !equality.Semantic.DeepEqual(*generated, mount) {
			written.VolumeMounts = append(written.VolumeMounts, mount)
		}
	})
}

func mountCount(s *settings.Side, volume string) (count int) {
	for _, mount := range s.Main.VolumeMounts {
		if mount.Name == volume {
			count++
		}
	}
	return count
}

// freeVolumeName keeps a live volume from replacing a generated one that only shares its name.
func freeVolumeName(rendered *settings.Side, volume corev1.Volume) string {
	name := volume.Name
	for rendered.Volume(name) != nil && !equality.Semantic.DeepEqual(rendered.Volume(name).VolumeSource, volume.VolumeSource) {
		name = "old-" + name
	}
	return name
}

// addVolume keeps the live pod's order, in which our own stack has them.
func addVolume(written *policy.Volumes, volume corev1.Volume, live *settings.Side) {
	place := func(v corev1.Volume) int {
		return slices.IndexFunc(live.Pod.Volumes, func(other corev1.Volume) bool { return other.Name == v.Name })
	}
	if !slices.ContainsFunc(written.Volumes, func(v corev1.Volume) bool { return v.Name == volume.Name }) {
		written.Volumes = append(written.Volumes, volume)
		slices.SortStableFunc(written.Volumes, func(a, b corev1.Volume) int { return place(a) - place(b) })
	}
}
