package settings

import (
	"cmp"
	"path"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/npu-render/npu-render/cmd/internal/poddefaults"
	"github.com/npu-render/npu-render/cmd/kubectl-npu/internal/stack"
	"github.com/npu-render/npu-render/fn"
	"github.com/npu-render/npu-render/internal/catalog"
	"github.com/npu-render/npu-render/internal/catalog/kinds"
)

// Side is one workload of a Pair.
type Side struct {
	stack.Workload
	// Pod is a copy of its pod template, without the API server's defaults.
	Pod *corev1.PodSpec
	// Main runs the component's program.
	Main *corev1.Container
}

// NewSide prepares a workload for reading.
func NewSide(w stack.Workload) *Side {
	pod := w.Template.Spec.DeepCopy()
	poddefaults.Strip(pod)
	component, _ := catalog.Find(w.Component())
	names := fn.MainContainers(component.Name)
	main := slices.IndexFunc(pod.Containers, func(c corev1.Container) bool { return slices.Contains(names, c.Name) })
	if main < 0 {
		main = slices.IndexFunc(pod.Containers, func(c corev1.Container) bool { return stack.ImageName(c.Image) == component.Earlier.Image })
	}
	return &Side{w, pod, &pod.Containers[max(main, 0)]}
}

// IsOurs says whether we rendered the workload.
func (s *Side) IsOurs() bool { return stack.Generated(s) }

// Tag is that of the program's image, or "".
func (s *Side) Tag() string { return stack.ImageTag(s.Main.Image) }

// Container returns the container or init container of a name, or nil.
func (s *Side) Container(name string) *corev1.Container {
	for _, c := range kinds.Containers(s.Pod) {
		if c.Name == name {
			return c
		}
	}
	return nil
}

// Env returns a variable of the main container, or nil.
func (s *Side) Env(name string) *corev1.EnvVar {
	for i, variable := range slices.Backward(s.Main.Env) {
		if variable.Name == name {
			return &s.Main.Env[i]
		}
	}
	return nil
}

// Flag returns the last value that the program is given for a flag, or "".
func (s *Side) Flag(name string) string {
	invocation, _ := fn.InvocationOf(s.Component(), *s.Main) // One that cannot be read has no flags.
	if _, err := fn.ProgramOf(s.Component(), ""); err != nil {
		// The flags are not listed, so only those of the plainest form can be told.
		for _, arg := range s.Main.Args {
			if flag, value, joined := strings.Cut(strings.TrimLeft(arg, "-"), "="); joined {
				invocation.Flags = append(invocation.Flags, fn.FlagValue{Name: flag, Value: value})
			}
		}
	}
	value, _ := lastValue(invocation, name)
	return value
}

// Volume returns a volume of the pod, or nil.
func (s *Side) Volume(name string) *corev1.Volume {
	if i := slices.IndexFunc(s.Pod.Volumes, func(v corev1.Volume) bool { return v.Name == name }); i >= 0 {
		return &s.Pod.Volumes[i]
	}
	return nil
}

// MountOf returns the main container's mount that holds a path, or nil, and the rest of the path below it.
func (s *Side) MountOf(inContainer string) (nearest *corev1.VolumeMount, rest string) {
	for i, mount := range s.Main.VolumeMounts {
		below, within := strings.CutPrefix(cleanPath(inContainer)+"/", strings.TrimSuffix(cleanPath(mount.MountPath), "/")+"/")
		below = strings.TrimSuffix(below, "/")
		isNearer := nearest == nil || len(below) < len(rest)
		if within && isNearer {
			nearest, rest = &s.Main.VolumeMounts[i], below
		}
	}
	return nearest, rest
}

// HostPath returns the path on the host that the main container sees at a path, or "".
func (s *Side) HostPath(inContainer string) string {
	mount, rest := s.MountOf(inContainer)
	if mount == nil {
		return ""
	}
	volume := s.Volume(mount.Name)
	if volume == nil || volume.HostPath == nil {
		return ""
	}
	return path.Join(volume.HostPath.Path, cmp.Or(mount.SubPath, mount.SubPathExpr), rest)
}

// cleanPath also spells /var/run as the /run that it links to.
func cleanPath(p string) string {
	p = path.Clean(p)
	if rest, linked := strings.CutPrefix(p, "/var/run/"); linked {
		return "/run/" + rest
	}
	return p
}
