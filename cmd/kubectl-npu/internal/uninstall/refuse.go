package uninstall

import (
	"context"
	"fmt"
	"maps"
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

// refuse adds a blocker for whatever would break, or would undo the removal.
func (u *uninstaller) refuse(ctx context.Context, doomed []*kube.Object, hosts []string) error {
	customKinds, namespaces := map[schema.GroupKind]bool{}, map[string]bool{}
	for _, object := range doomed {
		switch kinds.IDOf(object).GroupKind() {
		case kinds.RuntimeClass:
			u.classes = append(u.classes, object.GetName())
		case kinds.Namespace:
			namespaces[object.GetName()] = true
		case kinds.CRD:
			kind, err := kube.Defines(object)
			if err != nil {
				return err
			}
			customKinds[kind] = true
		}
	}
	jobs, err := u.live.Jobs(ctx, u.client, func(pod *corev1.Pod) string {
		if why := u.needsHost(pod); why != "" {
			return why
		}
		for _, owner := range pod.OwnerReferences {
			if customKinds[schema.FromAPIVersionAndKind(owner.APIVersion, owner.Kind).GroupKind()] {
				return fmt.Sprintf("--delete-crds would delete its %s %s", owner.Kind, owner.Name)
			}
		}
		if namespaces[pod.Namespace] && pod.Labels[cleanerLabel] == "" {
			return "--delete-namespaces would delete it"
		}
		return ""
	})
	if err != nil {
		return err
	}
	u.refuseJobs(slices.Sorted(maps.Keys(jobs)), jobs)
	u.refuseWithoutCleaner(hosts)
	blockers, err := gitops.Blockers(ctx, u.client, doomed, u.GitOpsPaused)
	u.plan.Blockers = append(u.plan.Blockers, blockers...)
	return err
}

// needsHost says why a pod needs its host to stay as it is, or "".
func (u *uninstaller) needsHost(pod *corev1.Pod) string {
	why := stack.UsesNPUs(pod)
	if class := pod.Spec.RuntimeClassName; why == "" && class != nil && slices.Contains(u.classes, *class) {
		return "runs under RuntimeClass " + *class
	}
	return why
}

func (u *uninstaller) refuseJobs(nodes []string, jobs map[string][]stack.Job) {
	var running []string
	for _, name := range nodes {
		running = append(running, words.Each(jobs[name])...)
	}
	if len(running) > 0 {
		u.plan.Blockers = append(u.plan.Blockers, plan.Note{Text: "These pods would break. End them first:", Items: running})
	}
}

// stillIdle looks again just before a host is changed. A queued job can start after
// the plan is made, and npu-setup cannot see one that has not yet opened a card.
func (u *uninstaller) stillIdle(ctx context.Context, host string) error {
	pods, err := u.client.PodsOn(ctx, host)
	if jobs := u.live.JobsAmong(pods, u.needsHost); len(jobs) > 0 {
		return fmt.Errorf("it has come into use by %s; run the command again when it is idle", words.Some(words.Each(jobs)))
	}
	return err
}
