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
	if u.needs, err = u.client.MayOn(ctx, "delete", slices.Concat(kube.IDs(objects), found.Reports)...); err != nil {
		return err
	}
	u.addDelete("Remove the objects of pools that the policy no longer has.", kube.IDs(objects))
	u.addDelete("Remove MindCluster's reports on nodes that no longer run it.", found.Reports)
	u.stays = mountsOf(found.Workloads).notes()
	err = u.planLeftoverHosts(ctx, found.Hosts)
	u.setPending(nil)
	return err
}

func (u *uninstaller) planLeftoverHosts(ctx context.Context, nodes []stack.Node) error {
	if len(nodes) == 0 {
		return nil
	}
	// underClass has a line about a pod of each node that has a RuntimeClass. It may be one of the stack's.
	underClass := map[string]string{}
	jobs := map[string][]string{}
	err := u.client.EachRunningPod(ctx, func(pod *corev1.Pod) {
		host := pod.Spec.NodeName
		if class := pod.Spec.RuntimeClassName; class != nil {
			underClass[host] = fmt.Sprintf("%s: %s/%s runs under RuntimeClass %s", host, pod.Namespace, pod.Name, *class)
		}
		jobs[host] = append(jobs[host], words.Each(u.live.JobsAmong([]*corev1.Pod{pod}, stack.UsesNPUs))...)
	})
	if err != nil {
		return err
	}
	var hosts, spared, running []string
	for _, n := range nodes {
		switch {
		case !n.Up():
			spared = append(spared, n.Name+": the node is not Ready")
		case underClass[n.Name] != "":
			spared = append(spared, underClass[n.Name])
		default:
			hosts, running = append(hosts, n.Name), append(running, jobs[n.Name]...)
		}
	}
	u.stays.AddList("These nodes keep their runtime set-up:", spared)
	u.refuseJobs(running)
	u.refuseWithoutCleaner(hosts)
	if len(hosts) == 0 || u.cleaner == nil {
		return nil
	}
	u.addCleanHosts(hosts)
	u.needCleanerPodsDeleted()
	// A template is not this command's to drop: an unfinished removal still needs it.
	u.plan.Add("Remove the clean-up pods, once every node is clean.", nil, func(ctx context.Context, progress *plan.Progress) error {
		u.setPending(hosts)
		if len(u.pending) > 0 {
			progress.Say(keptForNextRun)
			return nil
		}
		return u.deleteCleanerPods(ctx)
	})
	return nil
}
