package nodepool

import (
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/npu-render/npu-render/fn/node"
	"github.com/npu-render/npu-render/internal/ascend"
)

// HasClaim reports whether a pod has a resource claim. Its spec does not say of which driver.
func HasClaim(pod *corev1.Pod) bool {
	return len(pod.Spec.ResourceClaims) > 0 || pod.Status.ExtendedResourceClaimStatus != nil
}

// MayUse reports whether a pod asks for cards in the way that a plugin serves.
func MayUse(pod *corev1.Pod, plugin node.Plugin) bool {
	if plugin == node.PluginDRA {
		return HasClaim(pod)
	}
	return slices.ContainsFunc(slices.Concat(pod.Spec.Containers, pod.Spec.InitContainers), func(c corev1.Container) bool {
		for name, quantity := range c.Resources.Limits {
			isCard := ascend.IsNPUResource(string(name)) && !quantity.IsZero()
			if isCard && ascend.IsVNPUResource(string(name)) == (plugin == node.PluginVNPU) {
				return true
			}
		}
		return false
	})
}
