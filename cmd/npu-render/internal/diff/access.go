package diff

import (
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/npu-render/npu-render/internal/catalog/kinds"
)

// HostAccess is what a workload's pods may newly do to their node, or a
// namespace newly admits.
type HostAccess struct {
	kinds.ID
	Access []string `json:"access"`
}

const (
	reads  = "reads "
	writes = "writes "
)

// addedAccess compares a new workload with the other pools of its component, so
// that adding a pool does not list what every pool has.
func addedAccess(before side, is *object) []string {
	if is == nil || before[is.ref] == is {
		return nil
	}
	var had []string
	if was := before[is.ref]; was != nil {
		had = was.access()
	} else if is.workload != nil && is.component() != "" {
		for _, o := range before {
			if o.component() == is.component() {
				had = union(had, o.access())
			}
		}
	}
	return slices.DeleteFunc(is.access(), func(access string) bool {
		path, readOnly := strings.CutPrefix(access, reads)
		couldWrite := readOnly && slices.Contains(had, writes+path)
		return couldWrite || slices.Contains(had, access)
	})
}

func (o *object) access() []string {
	var all []string
	add := func(granted bool, access string) {
		if granted {
			all = append(all, access)
		}
	}
	isNamespace := o.ref.GroupKind() == kinds.Namespace
	add(isNamespace && o.meta.Labels["pod-security.kubernetes.io/enforce"] == "privileged", "admits privileged pods")
	if o.workload == nil {
		return all
	}
	pod := &o.workload.Template.Spec
	add(pod.HostPID, "hostPID")
	add(pod.HostIPC, "hostIPC")
	add(pod.HostNetwork, "hostNetwork")
	for _, container := range kinds.Containers(pod) {
		all = append(all, privileges(container, pod)...)
		for _, port := range container.Ports {
			add(port.HostPort != 0, fmt.Sprintf("host port %d", port.HostPort))
		}
		for _, mount := range container.VolumeMounts {
			i := slices.IndexFunc(pod.Volumes, func(v corev1.Volume) bool { return v.Name == mount.Name && v.HostPath != nil })
			if i < 0 {
				continue
			}
			path := pod.Volumes[i].HostPath.Path
			if below := mount.SubPath + mount.SubPathExpr; below != "" {
				path = strings.TrimSuffix(path, "/") + "/" + below
			}
			add(mount.ReadOnly, reads+path)
			add(!mount.ReadOnly, writes+path)
			add(mount.MountPropagation != nil && *mount.MountPropagation == corev1.MountPropagationBidirectional, "mounts under "+path)
		}
	}
	// The widest come first.
	widest := []string{"privileged", "hostP", "hostI", "hostN", "mounts", writes, "capability", ""}
	rank := func(access string) int {
		return slices.IndexFunc(widest, func(prefix string) bool { return strings.HasPrefix(access, prefix) })
	}
	slices.SortStableFunc(all, func(a, b string) int { return rank(a) - rank(b) })
	return union(all, nil)
}

func privileges(container *corev1.Container, pod *corev1.PodSpec) []string {
	var all []string
	user := pod.SecurityContext.RunAsUser
	if context := container.SecurityContext; context != nil {
		if context.Privileged != nil && *context.Privileged {
			all = append(all, "privileged container "+container.Name)
		}
		if context.Capabilities != nil {
			for _, capability := range context.Capabilities.Add {
				all = append(all, "capability "+string(capability))
			}
		}
		if context.RunAsUser != nil {
			user = context.RunAsUser
		}
	}
	if user != nil && *user == 0 {
		all = append(all, "root in container "+container.Name)
	}
	return all
}
