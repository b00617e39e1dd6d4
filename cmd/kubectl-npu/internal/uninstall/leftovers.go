package uninstall

import (
	"context"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/npu-render/npu-render/cmd/internal/words"
	"github.com/npu-render/npu-render/cmd/kubectl-npu/internal/gitops"
	"github.com/npu-render/npu-render/cmd/kubectl-npu/internal/kube"
	"github.com/npu-render/npu-render/cmd/kubectl-npu/internal/plan"
	"github.com/npu-render/npu-render/cmd/kubectl-npu/internal/stack"
	"github.com/npu-render/npu-render/fn/node"
)

// planLeftovers does not touch the running stack.
func (u *uninstaller) planLeftovers(ctx context.Context) error {
	found, err := u.live.Leftovers(ctx, u.client)
	if err != nil {
		return err
	}
	objects, err := u.live.Objects(ctx, u.client)
	if err != nil {
		return err
	}
	objects = slices.DeleteFunc(objects, func(o *kube.Object) bool { return !u.live.PoolRemoved(o) })
	count := len(found.Descriptions())
	// A pool's other objects count as part of its workloads, while it has any.
	for _, object := range objects {
		pool := object.GetLabels()[node.LabelPool]
		if !slices.ContainsFunc(found.Workloads, func(w stack.Workload) bool { return w.Pool() == pool }) {
			count++
		}
	}
	if count == 0 {
		u.plan.Summary = "No removed pool or node has left anything behind."
		return nil
	}
	u.plan.Summary = fmt.Sprintf("Remove %s of removed pools and nodes.", words.Count(count, "leftover"))
	if u.plan.Blockers, err = gitops.Blockers(ctx, u.client, objects, u.GitOpsPaused); err != nil {
		return err
	}
	u.addDelete("Remove the objects of pools that the policy no longer has.", kube.IDs(objects))
	u.addDelete("Remove MindCluster's reports on nodes that no longer run it.", found.Reports)
	u.plan.Afterwards = append(u.plan.Afterwards, mountsOf(found.Workloads).notes()...)
	return u.planLeftoverHosts(ctx, found.Hosts)
}

func (u *uninstaller) planLeftoverHosts(ctx context.Context, nodes []stack.Node) error {
	if len(nodes) == 0 {
		return nil
	}
	jobs, err := u.live.Jobs(ctx, u.client, stack.UsesNPUs)
	if err != nil {
		return err
	}
	var hosts, spared []string
	for _, n := range nodes {
		pods, err := u.client.PodsOn(ctx, n.Name)
		if err != nil {
			return err
		}
		// The pool may rely on the handler that we set up, through ociRuntime.existingClass.
		i := slices.IndexFunc(pods, func(pod *corev1.Pod) bool { return pod.Spec.RuntimeClassName != nil && !stack.Finished(pod) })
		switch {
		case u.down[n.Name]:
			spared = append(spared, n.Name+": the node is not Ready")
		case i >= 0:
			pod, class := pods[i], *pods[i].Spec.RuntimeClassName
			spared = append(spared, fmt.Sprintf("%s: %s/%s runs under RuntimeClass %s", n.Name, pod.Namespace, pod.Name, class))
		default:
			hosts = append(hosts, n.Name)
		}
	}
	if len(spared) > 0 {
		u.plan.Afterwards = append(u.plan.Afterwards, plan.Note{Text: "These nodes keep their runtime set-up:", Items: spared})
	}
	u.refuseJobs(hosts, jobs)
	u.refuseWithoutCleaner(hosts)
	u.addCleanHosts(hosts)
	u.addDropCleaner(len(hosts) > 0)
	return nil
}
