package adopt

import (
	"bytes"
	"context"
	"fmt"
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"

	"github.com/npu-render/npu-render/cmd/kubectl-npu/internal/kube"
	"github.com/npu-render/npu-render/cmd/kubectl-npu/internal/plan"
	"github.com/npu-render/npu-render/cmd/kubectl-npu/internal/settings"
	"github.com/npu-render/npu-render/cmd/kubectl-npu/internal/stack"
	"github.com/npu-render/npu-render/fn/node"
	"github.com/npu-render/npu-render/internal/catalog"
	"github.com/npu-render/npu-render/internal/catalog/kinds"
)

// addHandOver gives the running pods to the rendered DaemonSets, without ending one.
//
// A DaemonSet deletes at once every pod of its own on a node that it no longer
// selects, and makes one at once where it has none. So the old ones are put on
// hold and lose their pods; the rendered ones are written on hold; each pod goes
// to the one for its node; and only then may they make pods. From there on a
// node's new pod starts when its old one has gone, and never beside it.
func (a *adopter) addHandOver(o order) {
	objects := a.pending(func(c node.Component) bool { return a.handedOver[c] })
	// What is new may be needed by what is handed over, as the RuntimeClass is by the device plugin.
	added := a.pending(func(c node.Component) bool {
		return !a.handedOver[c] && catalog.RoleOf(c).PerPool()
	})
	if len(objects)+len(added) == 0 {
		return
	}
	items := a.describeWrites(kinds.DaemonSet, slices.Concat(objects, added))
	text := "Replace the DaemonSets whole, and hand them the running pods. No pod ends yet."
	a.plan.Add(text, items, func(ctx context.Context, progress *plan.Progress) error {
		for _, stage := range []func() error{
			func() error { return a.detach(ctx, progress) },
			func() error { return a.remove(ctx, progress, a.removed(kinds.DaemonSet)) },
			func() error { return a.writeAll(ctx, objects, onHold) },
			func() error { return a.attach(ctx, progress) },
			func() error { return a.writeAll(ctx, slices.DeleteFunc(slices.Clone(added), isDaemonSet), asRendered) },
			func() error { return a.startDaemonSets(ctx, o) },
		} {
			if err := stage(); err != nil {
				return err
			}
		}
		return nil
	})
}

func isDaemonSet(object *kube.Object) bool { return object.GetKind() == kinds.DaemonSet.Kind }

// onNodes says whether a component's DaemonSets stay in transit until the last step.
func (a *adopter) onNodes(component node.Component) bool {
	return a.handedOver[component] || catalog.RoleOf(component).PerPool()
}

// describeWrites has a line for each old workload of a kind that is deleted, and for each workload among the objects.
func (a *adopter) describeWrites(kind schema.GroupKind, objects []*kube.Object) (lines []string) {
	for _, ref := range a.removed(kind) {
		lines = append(lines, "delete "+ref.String())
	}
	for _, ref := range kube.IDs(objects) {
		if stack.HasPods(ref) {
			lines = append(lines, a.verb(ref)+" "+ref.String())
		}
	}
	return lines
}

func (a *adopter) verb(ref kinds.ID) string {
	if a.live[ref] == nil || a.isRemoved(ref) {
		return "create"
	}
	return "replace"
}

// detach leaves the old DaemonSets' pods running with no owner, and no label but our mark.
func (a *adopter) detach(ctx context.Context, progress *plan.Progress) error {
	hold := fmt.Appendf(nil, `{"spec":{"updateStrategy":{"type":"OnDelete","rollingUpdate":null},`+
		`"template":{"spec":{"serviceAccountName":%q,"serviceAccount":%[1]q}}}}`, stack.HoldAccount)
	for _, old := range a.oldDaemonSets() {
		if old.GetDeletionTimestamp() != nil {
			continue
		}
		if err := a.client.Patch(ctx, old.ID(), types.MergePatchType, hold); err != nil {
			return err
		}
		if err := a.awaitController(ctx, progress, old.ID(), func(appsv1.DaemonSetStatus) bool { return true }); err != nil {
			return err
		}
		var pods []*corev1.Pod
		err := eachPodOf(ctx, a.client, old.Workload, func(pod *corev1.Pod) { pods = append(pods, pod) })
		if err != nil {
			return err
		}
		err = kube.ForEach(ctx, pods, kube.Writers, func(pod *corev1.Pod) error {
			if pod.Spec.NodeName == "" {
				return a.client.DeletePod(ctx, pod) // It runs nowhere, and could start beside its successor.
			}
			return a.client.EditPod(ctx, pod, func(meta *metav1.ObjectMeta) {
				meta.Labels, meta.OwnerReferences = map[string]string{stack.Adopting: string(old.component)}, nil
			})
		})
		if err != nil {
			return fmt.Errorf("taking the pods of %s: %w", old, err)
		}
	}
	return nil
}

// attach gives each marked pod to the DaemonSet for its node. The controller's
// caches can lag, so its own counts confirm first the labels and then the pods.
func (a *adopter) attach(ctx context.Context, progress *plan.Progress) error {
	nodes, err := a.currentNodes(ctx)
	if err != nil {
		return err
	}
	marked, err := a.client.Pods(ctx, "", stack.Adopting)
	if err != nil {
		return err
	}
	podsFor := map[kinds.ID][]*corev1.Pod{}
	for _, pod := range marked {
		if successor, found := successorOf(pod, a.wanted, nodes[pod.Spec.NodeName].Node); found {
			podsFor[successor.ID()] = append(podsFor[successor.ID()], pod)
		}
	}
	for _, successor := range a.wanted {
		if !a.handedOver[successor.Component()] || !successor.Is(kinds.DaemonSet) {
			continue
		}
		if err := a.give(ctx, progress, successor, podsFor[successor.ID()], nodes); err != nil {
			return fmt.Errorf("handing pods to %s: %w", successor, err)
		}
	}
	return nil
}

// successorOf picks the rendered DaemonSet that takes a marked pod over. Where the
// component has several on the node, that is the first of those most like the pod.
func successorOf(pod *corev1.Pod, wanted []stack.Workload, n *corev1.Node) (successor stack.Workload, found bool) {
	candidates := daemonSetsOn(wanted, node.Component(pod.Labels[stack.Adopting]), n)
	candidates = slices.DeleteFunc(candidates, func(w stack.Workload) bool { return w.GetNamespace() != pod.Namespace })
	if len(candidates) == 0 {
		return successor, false
	}
	return settings.MostLike(pod.Spec, candidates), true
}

func (a *adopter) give(ctx context.Context, progress *plan.Progress, successor stack.Workload, pods []*corev1.Pod,
	nodes map[string]stack.Node,
) error {
	// The controller's counts leave out a node with the not-ready taint, and a pod may end at any time.
	counted := map[string]bool{}
	for _, pod := range pods {
		if nodes[pod.Spec.NodeName].Up() && pod.DeletionTimestamp == nil && !stack.Finished(pod) {
			counted[pod.Spec.NodeName] = true
		}
	}
	err := a.awaitController(ctx, progress, successor.ID(), func(s appsv1.DaemonSetStatus) bool {
		return int(s.DesiredNumberScheduled) >= len(counted)
	})
	if err != nil {
		return err
	}
	live, err := a.client.AppsV1().DaemonSets(successor.GetNamespace()).Get(ctx, successor.GetName(), metav1.GetOptions{})
	if err != nil {
		return err
	}
	owner := *metav1.NewControllerRef(live, appsv1.SchemeGroupVersion.WithKind(kinds.DaemonSet.Kind))
	err = kube.ForEach(ctx, pods, kube.Writers, func(pod *corev1.Pod) error {
		return a.client.EditPod(ctx, pod, func(meta *metav1.ObjectMeta) {
			// With no revision label, the DaemonSet takes the pod for an outdated one of its own.
			meta.Labels = labels.Merge(successor.Template.Labels, map[string]string{stack.Adopting: string(successor.Component())})
			meta.OwnerReferences = []metav1.OwnerReference{owner}
		})
	})
	if err != nil {
		return err
	}
	return a.awaitController(ctx, progress, successor.ID(), func(s appsv1.DaemonSetStatus) bool {
		return int(s.CurrentNumberScheduled) >= len(counted)
	})
}

func (a *adopter) awaitController(ctx context.Context, progress *plan.Progress, ref kinds.ID,
	done func(appsv1.DaemonSetStatus) bool,
) error {
	return a.client.Await(ctx, a.Timeout, progress.Say, func(ctx context.Context) (string, error) {
		live, err := a.client.AppsV1().DaemonSets(ref.Namespace).Get(ctx, ref.Name, metav1.GetOptions{})
		if err != nil {
			return "", err
		}
		if live.Status.ObservedGeneration >= live.Generation && done(live.Status) {
			return "", nil
		}
		return fmt.Sprintf("waiting for the controller to catch up with %s", ref), nil
	})
}

// addFinish replaces the Deployments, and last takes the marks off, so that an earlier stop shows as unfinished.
func (a *adopter) addFinish() {
	services := a.pending(func(c node.Component) bool { return c != "" && catalog.RoleOf(c) == catalog.Service })
	if len(services) > 0 {
		items := a.describeWrites(kinds.Deployment, services)
		const text = "Replace the Deployments whole, with their roles and configuration."
		a.plan.Add(text, items, func(ctx context.Context, progress *plan.Progress) error {
			if err := a.remove(ctx, progress, a.removed(kinds.Deployment)); err != nil {
				return err
			}
			return a.writeAll(ctx, volcanoWebhooksFirst(services), asRendered)
		})
	}
	objects := a.pending(a.onNodes)
	const text = "Give the DaemonSets their update strategy, and their roles only the rendered rules."
	a.plan.Add(text, nil, func(ctx context.Context, _ *plan.Progress) error {
		if err := a.forgetHolds(ctx); err != nil {
			return err
		}
		return a.writeAll(ctx, objects, asRendered)
	})
}

// forgetHolds keeps "kubectl rollout undo" from going back to a template that cannot make pods.
func (a *adopter) forgetHolds(ctx context.Context) error {
	revisions, err := kube.All[*appsv1.ControllerRevision](ctx, a.client.AppsV1().ControllerRevisions("").List, metav1.ListOptions{})
	if err != nil {
		return err
	}
	return kube.ForEach(ctx, revisions, kube.Writers, func(revision *appsv1.ControllerRevision) error {
		inStack := slices.ContainsFunc(a.wanted, func(w stack.Workload) bool { return w.GetNamespace() == revision.Namespace })
		if !inStack || !bytes.Contains(revision.Data.Raw, fmt.Appendf(nil, "%q", stack.HoldAccount)) {
			return nil
		}
		err := a.client.AppsV1().ControllerRevisions(revision.Namespace).Delete(ctx, revision.Name, metav1.DeleteOptions{})
		return kube.IgnoreNotFound(err)
	})
}
