package adopt

import (
	"context"
	"fmt"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/version"

	"github.com/npu-render/npu-render/cmd/kubectl-npu/internal/stack"
)

// controllerManager is the value of the label component, and the container's name, in kubeadm's and RKE2's pods of that program.
const controllerManager = "kube-controller-manager"

// refuseOldControllers blocks a hand-over that would stall half-way. It waits for the status of DaemonSets whose pods cannot be made.
func (a *adopter) refuseOldControllers(ctx context.Context) error {
	if len(a.handedOver) == 0 {
		return nil
	}
	server, err := a.client.Version(ctx)
	if err != nil {
		return err
	}
	var old []string
	if !writesStatusWhileFailing(server) {
		old = append(old, "the API server is "+server.String())
	}
	// It may be a minor version behind the API server. A managed control plane shows no pods.
	pods, err := a.client.Pods(ctx, metav1.NamespaceSystem, "component="+controllerManager)
	if err != nil {
		return err
	}
	for _, pod := range pods {
		tag := stack.ImageTag(pod.Spec.Containers[0].Image)
		if own, err := version.ParseGeneric(tag); err == nil && !writesStatusWhileFailing(own) {
			old = append(old, fmt.Sprintf("%s is %s", pod.Name, own))
		}
	}
	a.plan.Blockers.AddList("Adoption needs Kubernetes 1.25.6, 1.26.1 or later. An older DaemonSet controller would leave it "+
		"stalled after the old DaemonSets are gone. Upgrade the control plane first:", old)
	return nil
}

// writesStatusWhileFailing says whether a DaemonSet controller updates a status although it cannot create a pod.
func writesStatusWhileFailing(v *version.Version) bool {
	if v.Major() == 1 && v.Minor() == 25 {
		return v.Patch() >= 6
	}
	return v.AtLeast(version.MustParseGeneric("1.26.1"))
}
