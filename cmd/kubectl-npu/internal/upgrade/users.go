package upgrade

import (
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/npu-render/npu-render/cmd/kubectl-npu/internal/stack"
	"github.com/npu-render/npu-render/internal/catalog"
	"github.com/npu-render/npu-render/internal/catalog/kinds"
)

// deviceUsersAmong names the components that may still hold the devices open through one of a node's pods.
func deviceUsersAmong(pods []*corev1.Pod) []string {
	var users []string
	for _, pod := range pods {
		// Such a component may have a Deployment too, whose pod holds no device and would never leave.
		ofDeployment := stack.ControllerOf(pod).Kind == "ReplicaSet"
		if stack.RoleOf(pod) != catalog.DeviceUser || stack.Finished(pod) || ofDeployment {
			continue
		}
		if name := string(stack.ComponentOf(pod)); !slices.Contains(users, name) {
			users = append(users, name)
		}
	}
	return users
}

// readyDeviceUsers names the device users' DaemonSets that have a ready pod among a node's.
// One that is broken already says nothing about the new driver.
func (u *upgrader) readyDeviceUsers(pods []*corev1.Pod) []string {
	var names []string
	for _, workload := range u.workloads {
		if stack.RoleOf(workload) != catalog.DeviceUser || !workload.Is(kinds.DaemonSet) {
			continue
		}
		if pod := workload.PodAmong(pods); pod != nil && stack.PodReady(pod) {
			names = append(names, workload.String())
		}
	}
	return names
}

// missingDeviceUser says which of the pods that were ready before the upgrade is not back yet, or "".
func (a *attempt) missingDeviceUser(n *corev1.Node, pods []*corev1.Pod) string {
	for _, workload := range a.workloads {
		// A DaemonSet that has since been removed, or no longer selects the node, is not waited for.
		if !slices.Contains(a.hold.DeviceUsers, workload.String()) || !workload.RunsOn(n) {
			continue
		}
		switch pod := workload.PodAmong(pods); {
		case pod == nil:
			return fmt.Sprintf("waiting for the pod of %s", workload)
		case !stack.PodReady(pod):
			return fmt.Sprintf("waiting for the pod of %s: %s", workload, stack.PodState(pod))
		}
	}
	return ""
}
