package adopt

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/npu-render/npu-render/cmd/internal/words"
	"github.com/npu-render/npu-render/cmd/kubectl-npu/internal/kube"
	"github.com/npu-render/npu-render/cmd/kubectl-npu/internal/plan"
	"github.com/npu-render/npu-render/cmd/kubectl-npu/internal/running"
	"github.com/npu-render/npu-render/cmd/kubectl-npu/internal/stack"
	"github.com/npu-render/npu-render/fn/node"
	"github.com/npu-render/npu-render/internal/catalog"
	"github.com/npu-render/npu-render/internal/catalog/kinds"
)

// atOnce is the smallest maxUnavailable among the device plugins' DaemonSets.
func (a *adopter) atOnce() int {
	var limits []int
	for _, w := range a.wanted {
		members := len(slices.DeleteFunc(slices.Clone(a.nodes), func(n placed) bool { return n.pool.Name != w.Pool() }))
		daemonSet, isDaemonSet := w.Object.(*appsv1.DaemonSet)
		if !isDaemonSet || !catalog.OffersCards(w.Component()) || members == 0 {
			continue
		}
		limit := 1
		if rolling := daemonSet.Spec.UpdateStrategy.RollingUpdate; rolling != nil {
			// The renderer has checked the value; an absent one gives 0 here and so Kubernetes' default of 1.
			limit, _ = intstr.GetScaledValueFromIntOrPercent(rolling.MaxUnavailable, members, true)
		}
		limits = append(limits, max(limit, 1))
	}
	if len(limits) == 0 {
		return 1
	}
	return slices.Min(limits)
}

func (a *adopter) addMove(o order) {
	limit := a.atOnce()
	add := func(text string, names []string) {
		if len(names) == 0 {
			return
		}
		a.plan.Add(text, names, func(ctx context.Context, progress *plan.Progress) error {
			return kube.ForEach(ctx, names, limit, func(name string) error {
				if err := kube.IgnoreNotFound(a.move(ctx, name, progress.About(name))); err != nil {
					return fmt.Errorf("moving node %s: %w; no further node was moved, and the others run their old pods", name, err)
				}
				return nil
			})
		})
	}
	if o.resumed {
		add("Finish the nodes that an earlier run began.", o.first)
	} else {
		add("Move the canary: replace its old pods, and see that its NPUs come back.", o.first)
	}
	if !a.CanaryOnly {
		a.addRelease(o)
		add(fmt.Sprintf("Move the other nodes, %d at a time.", limit), o.rest)
	}
}

// expectation is what must work again on a node that is moved. It is kept on the Node meanwhile.
type expectation struct {
	Components  []node.Component `json:"components"`
	Allocatable int              `json:"allocatable"`
}

// move replaces a node's old pods: the installers first, so that the old device
// plugin still runs if one of their stop hooks breaks the host.
func (a *adopter) move(ctx context.Context, name string, say func(string)) error {
	pods, err := a.podsOn(ctx, name)
	if err != nil {
		return err
	}
	var expected expectation
	var up bool
	err = a.client.EditNode(ctx, name, func(n *corev1.Node) error {
		up = stack.NewNode(n).Up()
		if running.Adopting(n) {
			return json.Unmarshal([]byte(n.Annotations[stack.Adopting]), &expected)
		}
		expected = a.expectationFor(n, pods)
		text, err := json.Marshal(expected)
		metav1.SetMetaDataAnnotation(&n.ObjectMeta, stack.Adopting, string(text))
		return err
	})
	if err != nil {
		return err
	}
	for _, role := range []catalog.Role{catalog.Installer, catalog.DeviceUser} {
		if err := a.endOldPods(ctx, pods, role, expected); err != nil {
			return err
		}
		if !up {
			continue
		}
		if err := a.client.Await(ctx, a.Timeout, say, a.recoveryCheck(name, role, expected)); err != nil {
			return err
		}
	}
	if up {
		say("moved")
	} else {
		say("not Ready; its pods are replaced when it is back")
	}
	return a.client.EditNode(ctx, name, func(n *corev1.Node) error {
		delete(n.Annotations, stack.Adopting)
		return nil
	})
}

// expectationFor asks nothing of a pod that did not work before, so a broken node does not hold up the rest.
func (a *adopter) expectationFor(n *corev1.Node, pods []*corev1.Pod) expectation {
	var expected expectation
	for _, pod := range pods {
		component := node.Component(pod.Labels[stack.Adopting])
		if !stack.PodReady(pod) || !a.rendersOn(component, n) {
			continue
		}
		expected.Components = append(expected.Components, component)
		if !catalog.OffersCards(component) {
			continue
		}
		expected.Allocatable = stack.NewNode(n).Allocatable()
		// The new device plugin cannot start without the runtime's handler.
		if a.rendersOn(node.OCIRuntime, n) {
			expected.Components = append(expected.Components, node.OCIRuntime)
		}
	}
	slices.Sort(expected.Components)
	expected.Components = slices.Compact(expected.Components)
	return expected
}

// endOldPods also ends a new pod that is in trouble from an earlier run, since the policy may have been corrected.
func (a *adopter) endOldPods(ctx context.Context, pods []*corev1.Pod, role catalog.Role, expected expectation) error {
	for _, pod := range pods {
		component, old := node.Component(pod.Labels[stack.Adopting]), true
		if component == "" {
			component, old = stack.ComponentOf(pod), false
		}
		awaited := a.handedOver[component] && slices.Contains(expected.Components, component)
		stuck := awaited && !stack.PodReady(pod) && !stack.RunsOnce(pod)
		replace := old || stuck
		if replace && catalog.RoleOf(component) == role {
			if err := a.client.DeletePod(ctx, pod); err != nil {
				return err
			}
		}
	}
	return nil
}

// recoveryCheck returns a check that passes once the node's new pods of a role work.
func (a *adopter) recoveryCheck(name string, role catalog.Role, expected expectation) func(context.Context) (string, error) {
	var since time.Time
	return func(ctx context.Context) (string, error) {
		waiting, err := a.awaitedOn(ctx, name, role, expected)
		if waiting != "" || err != nil || role != catalog.DeviceUser || expected.Allocatable == 0 {
			since = time.Time{}
			return waiting, err
		}
		// A device plugin is Ready before it has registered, and the kubelet takes some seconds to report either way.
		if since.IsZero() {
			since = time.Now()
		}
		if time.Since(since) < a.Settle {
			return fmt.Sprintf("watching it for %s", a.Settle), nil
		}
		return "", nil
	}
}

// awaitedOn says what a node still lacks for the components of a role, or "".
func (a *adopter) awaitedOn(ctx context.Context, name string, role catalog.Role, expected expectation) (string, error) {
	pods, err := a.podsOn(ctx, name)
	if err != nil {
		return "", err
	}
	var old []string
	for _, pod := range pods {
		component := pod.Labels[stack.Adopting]
		if catalog.RoleOf(node.Component(component)) == role && !slices.Contains(old, component) {
			old = append(old, component)
		}
	}
	if len(old) > 0 {
		return "waiting for the old " + words.Some(old) + " to end", nil
	}
	n, err := a.client.Node(ctx, name)
	if err != nil {
		return "", err
	}
	for _, component := range expected.Components {
		if catalog.RoleOf(component) != role {
			continue
		}
		if waiting := a.missingPod(component, n, pods); waiting != "" {
			return waiting, nil
		}
	}
	if offered := stack.NewNode(n).Allocatable(); role == catalog.DeviceUser && offered < expected.Allocatable {
		return fmt.Sprintf("waiting for the NPUs: %d of %d allocatable", offered, expected.Allocatable), nil
	}
	return "", nil
}

// missingPod says which of a component's DaemonSets has no ready pod on a node yet, or "".
func (a *adopter) missingPod(component node.Component, n *corev1.Node, pods []*corev1.Pod) string {
	for _, w := range a.wanted {
		if w.Component() != component || !w.Is(kinds.DaemonSet) {
			continue
		}
		switch pod := w.PodAmong(pods); {
		case pod == nil && w.RunsOn(n):
			return fmt.Sprintf("waiting for the new %s pod", component)
		case pod != nil && !stack.PodReady(pod):
			return fmt.Sprintf("waiting for %s/%s: %s", pod.Namespace, pod.Name, stack.PodState(pod))
		}
	}
	return ""
}
