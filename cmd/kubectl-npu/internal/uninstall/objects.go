package uninstall

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/npu-render/npu-render/cmd/internal/words"
	"github.com/npu-render/npu-render/cmd/kubectl-npu/internal/kube"
	"github.com/npu-render/npu-render/cmd/kubectl-npu/internal/plan"
	"github.com/npu-render/npu-render/cmd/kubectl-npu/internal/stack"
	"github.com/npu-render/npu-render/fn/node"
	"github.com/npu-render/npu-render/internal/catalog"
	"github.com/npu-render/npu-render/internal/catalog/kinds"
)

// addStop deletes workloads and waits for every pod in the given roles, including those that a prune is still ending.
func (u *uninstaller) addStop(text string, workloads []kinds.ID, roles ...catalog.Role) {
	u.need("get", "nodes", "")
	u.plan.Add(text, words.Each(workloads), func(ctx context.Context, progress *plan.Progress) error {
		if err := u.delete(ctx, workloads); err != nil {
			return err
		}
		return u.awaitPodsGone(ctx, progress.Say, roles)
	})
}

// awaitPodsGone passes over the pods of a node that is down, which do not end until it is back.
func (u *uninstaller) awaitPodsGone(ctx context.Context, say func(string), roles []catalog.Role) error {
	down := map[string]bool{}
	for _, n := range u.live.Nodes {
		down[n.Name] = !n.Up()
	}
	return u.client.Await(ctx, u.Timeout, say, func(ctx context.Context) (string, error) {
		var first *corev1.Pod
		left := 0
		err := kube.Each(ctx, u.client.CoreV1().Pods("").List, metav1.ListOptions{LabelSelector: node.LabelComponent}, func(pod *corev1.Pod) {
			if !u.isRunningAs(pod, roles) || down[pod.Spec.NodeName] {
				return
			}
			left, first = left+1, cmp.Or(first, pod)
		})
		if err != nil || first == nil {
			return "", err
		}
		// One node a round: only a node that holds up the wait is worth a look.
		if host := first.Spec.NodeName; host != "" {
			up, err := u.isUp(ctx, host)
			if err != nil {
				return "", err
			}
			down[host] = !up
		}
		return fmt.Sprintf("waiting for %s to end, such as %s/%s", words.Count(left, "pod"), first.Namespace, first.Name), nil
	})
}

// isRunningAs says whether a pod is the stack's, in one of the roles, and still to be waited for.
func (u *uninstaller) isRunningAs(pod *corev1.Pod, roles []catalog.Role) bool {
	// A Job that was deleted without its pods leaves them behind for good, and they have ended.
	abandoned := stack.Finished(pod) && len(pod.OwnerReferences) == 0
	return u.live.OwnsPod(pod) && !abandoned && slices.Contains(roles, stack.RoleOf(pod))
}

// isUp is false for a node that is not Ready, or gone.
func (u *uninstaller) isUp(ctx context.Context, name string) (bool, error) {
	n, err := u.client.Node(ctx, name)
	if apierrors.IsNotFound(err) {
		return false, nil
	}
	return err == nil && stack.NewNode(n).Up(), err
}

// addDeleteRest ends by looking again, because a deletion that the server accepts can be undone, or held up.
func (u *uninstaller) addDeleteRest(refs []kinds.ID) {
	if len(refs) == 0 && !u.live.Installed() {
		return
	}
	var others, bindings []kinds.ID
	for _, ref := range refs {
		if ref.GroupKind() == kinds.ClusterRoleBinding {
			bindings = append(bindings, ref)
		} else {
			others = append(others, ref)
		}
	}
	u.plan.Add("Remove the stack's other objects.", words.Each(refs), func(ctx context.Context, progress *plan.Progress) error {
		// The bindings go last: they may be all that shows the next run which namespace is the stack's.
		for _, group := range [][]kinds.ID{others, bindings} {
			if err := u.delete(ctx, group); err != nil {
				return err
			}
		}
		return u.client.Await(ctx, u.Timeout, progress.Say, u.objectsLeft)
	})
}

func (u *uninstaller) objectsLeft(ctx context.Context) (string, error) {
	objects, err := u.live.Objects(ctx, u.client)
	if err != nil || len(objects) == 0 {
		return "", err
	}
	if i := slices.IndexFunc(objects, func(o *kube.Object) bool { return o.GetDeletionTimestamp() == nil }); i >= 0 {
		return "", fmt.Errorf("%s has been applied since the plan was made; stop what applies it, and run the command again",
			kinds.IDOf(objects[i]))
	}
	return "waiting for the finalizers of " + words.Some(words.Each(kube.IDs(objects))), nil
}

func (u *uninstaller) addDelete(text string, refs []kinds.ID) {
	if len(refs) > 0 {
		u.plan.Add(text, words.Each(refs), func(ctx context.Context, _ *plan.Progress) error { return u.delete(ctx, refs) })
	}
}

func (u *uninstaller) delete(ctx context.Context, refs []kinds.ID) error {
	return kube.ForEach(ctx, refs, kube.Writers, func(ref kinds.ID) error {
		return u.client.Delete(ctx, ref, metav1.DeletePropagationBackground)
	})
}
