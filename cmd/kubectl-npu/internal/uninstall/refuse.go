package uninstall

import (
	"context"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/npu-render/npu-render/cmd/internal/words"
	"github.com/npu-render/npu-render/cmd/kubectl-npu/internal/gitops"
	"github.com/npu-render/npu-render/cmd/kubectl-npu/internal/kube"
	"github.com/npu-render/npu-render/cmd/kubectl-npu/internal/plan"
	"github.com/npu-render/npu-render/cmd/kubectl-npu/internal/stack"
	"github.com/npu-render/npu-render/internal/catalog/kinds"
)

// reach is what is deleted, of the things that other people's pods depend on.
type reach struct {
	classes, namespaces []string
	customKinds         []schema.GroupKind
}

// refuse adds a blocker for whatever would break, or would undo the removal.
func (u *uninstaller) refuse(ctx context.Context, doomed []*kube.Object, hosts []string) error {
	for _, object := range doomed {
		switch kinds.IDOf(object).GroupKind() {
		case kinds.RuntimeClass:
			u.reach.classes = append(u.reach.classes, object.GetName())
		case kinds.Namespace:
			u.reach.namespaces = append(u.reach.namespaces, object.GetName())
		case kinds.CRD:
			kind, err := kube.Defines(object)
			if err != nil {
				return err
			}
			u.reach.customKinds = append(u.reach.customKinds, kind)
		}
	}
	jobs, err := u.live.Jobs(ctx, u.client, func(pod *corev1.Pod) string {
		if why := u.needsHost(pod); why != "" {
			return why
		}
		return u.goesWithShared(pod)
	})
	if err != nil {
		return err
	}
	u.refuseJobs(stack.DescribeJobs(jobs))
	u.refuseWithoutCleaner(hosts)
	blockers, err := gitops.Blockers(ctx, u.client, doomed, u.GitOpsPaused)
	u.plan.Blockers = append(u.plan.Blockers, blockers...)
	return err
}

// needsHost says why a pod needs its host to stay as it is, or "".
func (u *uninstaller) needsHost(pod *corev1.Pod) string {
	why, class := stack.UsesNPUs(pod), pod.Spec.RuntimeClassName
	if why == stack.HasClaim && !u.hasNPUs(pod.Spec.NodeName) {
		why = "" // The claim is another driver's.
	}
	if why != "" || class == nil {
		return why
	}
	// A pool that runs no installer may rely on the handler that we set up, through ociRuntime.existingClass.
	if u.Leftovers || slices.Contains(u.reach.classes, *class) {
		return "runs under RuntimeClass " + *class
	}
	return ""
}

func (u *uninstaller) hasNPUs(nodeName string) bool {
	_, err := u.live.NPUNode(nodeName)
	return err == nil
}

// goesWithShared says why deleting the CRDs or the namespaces would end a pod, or "".
func (u *uninstaller) goesWithShared(pod *corev1.Pod) string {
	for _, owner := range pod.OwnerReferences {
		if slices.Contains(u.reach.customKinds, schema.FromAPIVersionAndKind(owner.APIVersion, owner.Kind).GroupKind()) {
			return fmt.Sprintf("--delete-crds would delete its %s %s", owner.Kind, owner.Name)
		}
	}
	if slices.Contains(u.reach.namespaces, pod.Namespace) && !u.isCleanerPod(pod) {
		return "--delete-namespaces would delete it"
	}
	return ""
}

// deleteShared looks for pods again first. Cleaning the hosts can take hours.
func (u *uninstaller) deleteShared(ctx context.Context, refs []kinds.ID) error {
	jobs, err := u.live.Jobs(ctx, u.client, u.goesWithShared)
	if err != nil {
		return err
	}
	if started := stack.DescribeJobs(jobs); len(started) > 0 {
		return fmt.Errorf("pods have started since the plan was made: %s; run the command again when they have ended", words.Some(started))
	}
	return u.delete(ctx, refs)
}

func (u *uninstaller) refuseJobs(running []string) {
	u.plan.Blockers.AddList("These pods would break. End them first:", running)
}

func (u *uninstaller) refuseWithoutCleaner(hosts []string) {
	if len(hosts) > 0 && u.cleaner == nil {
		const text = "The workloads are gone, so nothing says which image cleans the hosts. " + namePolicy
		u.plan.Blockers.Add(plan.Note{Text: text})
	}
}
