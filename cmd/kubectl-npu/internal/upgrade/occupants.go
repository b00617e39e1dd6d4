package upgrade

import (
	"cmp"
	"context"
	"fmt"
	"sync"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/npu-render/npu-render/cmd/kubectl-npu/internal/stack"
	"github.com/npu-render/npu-render/internal/catalog"
)

// occupants are the plan's lines for the pods on one node.
type occupants struct {
	// awaited and evicted hold cards.
	awaited, evicted []string
	// delayReboot hold none, and are not evicted for a reboot.
	delayReboot []string
	// services are the stack's own pods that a reboot evicts, and that jobs on other nodes depend on.
	services []string
}

func (o occupants) busy() bool { return len(o.awaited)+len(o.delayReboot) > 0 }

// readOccupants goes through every pod of the cluster once, and keeps no more than a line of any.
func (u *upgrader) readOccupants(ctx context.Context, targets []target) error {
	byNode := map[string]*occupants{}
	for i := range targets {
		byNode[targets[i].Name] = &targets[i].pods
	}
	sizes := sync.OnceValues(func() (gangSizes, error) { return u.readGangSizes(ctx, "", metav1.ListOptions{}) })
	sizeOf := func(group types.NamespacedName) (int64, error) {
		all, err := sizes()
		if apierrors.IsForbidden(err) { // The plan names that right as missing.
			return 0, nil
		}
		return all[group], err
	}
	var failure error
	err := u.client.EachRunningPod(ctx, func(pod *corev1.Pod) {
		if found := byNode[pod.Spec.NodeName]; found != nil && failure == nil {
			failure = u.addOccupant(found, pod, sizeOf)
		}
	})
	return cmp.Or(err, failure)
}

func (u *upgrader) addOccupant(found *occupants, pod *corev1.Pod, sizeOf gangSizer) error {
	if u.tester != nil && u.tester.Owns(pod) {
		return nil // It is deleted.
	}
	job, counts := u.obstacle(pod)
	holdsCards := job.Why != endedByReboot
	matters := holdsCards || u.Reboot
	if !counts || !matters {
		return nil
	}
	evicted, err := u.mayEvict(&job, sizeOf)
	component, _ := catalog.Find(stack.ComponentOf(pod))
	switch {
	case u.OwnsPod(pod) && component.Jobs.Threat > 0:
		found.services = append(found.services, fmt.Sprintf("%s on %s: %s", component.Name, pod.Spec.NodeName, component.Jobs.Restart))
	case holdsCards && evicted:
		found.evicted = append(found.evicted, job.String())
	case holdsCards:
		found.awaited = append(found.awaited, job.String())
	case !evicted:
		found.delayReboot = append(found.delayReboot, job.String())
	}
	return err
}
