// Package uninstall takes the stack off a cluster and its hosts, in an order
// that leaves every container engine working.
package uninstall

import (
	"context"
	"fmt"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/npu-render/npu-render/cmd/internal/words"
	"github.com/npu-render/npu-render/cmd/kubectl-npu/internal/kube"
	"github.com/npu-render/npu-render/cmd/kubectl-npu/internal/plan"
	"github.com/npu-render/npu-render/cmd/kubectl-npu/internal/stack"
	"github.com/npu-render/npu-render/fn/node"
	"github.com/npu-render/npu-render/internal/catalog"
	"github.com/npu-render/npu-render/internal/catalog/kinds"
)

// Options say how much to remove.
type Options struct {
	// Rendered, if set, supplies what a prune has already taken from the cluster.
	Rendered *stack.Rendered
	// Leftovers removes only what a removed pool or node has left.
	Leftovers                                  bool
	DeleteCRDs, DeleteNamespaces, RemoveDriver bool
	// GitOpsPaused vouches for controllers that cannot be looked at.
	GitOpsPaused bool
	// Parallel is how many hosts are cleaned at once, after the first.
	Parallel int
	// Timeout bounds each wait; 0 is no limit.
	Timeout time.Duration
}

type uninstaller struct {
	client *kube.Client
	Options
	live *stack.Stack
	plan *plan.Plan
	// cleaner is the pod that cleans a host; nil if nothing says which image to use.
	cleaner *corev1.PodTemplate
	// down holds the nodes whose kubelet does not answer, and whose pods therefore never end.
	down map[string]bool
	// classes are the RuntimeClasses that are removed.
	classes []string
	// mounts are the paths that the stack's volumes may have made on the hosts.
	mounts mounts
	// unfinished names the hosts that are not clean yet. The step that cleans the hosts sets it.
	unfinished []string
}

// Plan works out what is left to remove.
func Plan(ctx context.Context, client *kube.Client, options Options) (*plan.Plan, error) {
	live, err := stack.ReadWith(ctx, client, options.Rendered)
	if err != nil {
		return nil, err
	}
	u := &uninstaller{client: client, Options: options, live: live, plan: &plan.Plan{}, down: map[string]bool{}}
	for _, n := range live.Nodes {
		u.down[n.Name] = !n.Up()
	}
	if err := u.findCleaner(ctx); err != nil {
		return nil, err
	}
	if options.Leftovers {
		return u.plan, u.planLeftovers(ctx)
	}
	return u.plan, u.planAll(ctx)
}

func (u *uninstaller) planAll(ctx context.Context) error {
	objects, err := u.live.Objects(ctx, u.client)
	if err != nil {
		return err
	}
	shared, err := u.findShared(ctx)
	if err != nil {
		return err
	}
	hosts, marked, unreachable := u.sortNodes()
	doomed := slices.Concat(objects, shared.doomed(u.Options))
	if len(doomed)+len(marked)+len(unreachable) == 0 && !u.cleanerSaved() {
		return stack.ErrNotInstalled
	}
	u.plan.Summary = fmt.Sprintf("Remove the NPU stack: %s, and its set-up on %s.",
		words.Count(len(doomed), "object"), words.Count(len(hosts), "node"))
	if err := u.refuse(ctx, doomed, hosts); err != nil {
		return err
	}
	var users, installers, rest []kinds.ID
	for _, object := range objects {
		ref, role := kinds.IDOf(object), stack.RoleOf(object)
		switch {
		case !stack.HasPods(ref):
			rest = append(rest, ref)
		case role == catalog.Installer || role == catalog.Reporter:
			installers = append(installers, ref)
		default:
			users = append(users, ref)
		}
	}
	u.addSaveCleaner(hosts, unreachable)
	u.addStop("Remove the workloads that use the NPUs and the runtime handler, and wait for their pods.",
		users, catalog.Service, catalog.DeviceUser)
	u.addStop("Remove the installers and the agent, and wait for their pods.", installers, catalog.Installer, catalog.Reporter)
	u.addCleanHosts(hosts)
	u.addUnmark(marked)
	u.addDelete("Remove the stack's other objects.", rest)
	if len(unreachable) == 0 {
		u.addDropCleaner(len(hosts) > 0)
	} else {
		u.plan.Incomplete = true
		u.plan.Afterwards = append(u.plan.Afterwards, plan.Note{Items: unreachable,
			Text: "These nodes are not Ready, and keep their set-up and labels. Run the command again when they are back:"})
	}
	u.plan.Afterwards = append(u.plan.Afterwards, u.mounts.notes()...)
	return u.addShared(ctx, shared, len(unreachable) > 0)
}

// sortNodes finds the hosts to clean, the Nodes with something of ours on them, and those that have to wait.
func (u *uninstaller) sortNodes() (hosts, marked, unreachable []string) {
	hadStack := u.live.Installed() || u.cleanerSaved() || u.Rendered != nil
	for _, n := range u.live.Nodes {
		// Without the agent, a pool label is the only sign that the installers have run.
		inPool := n.Pool() != "" && hadStack && u.cleaner != nil
		setUp := n.Reported || inPool || metav1.HasLabel(n.ObjectMeta, cleanerLabel)
		switch {
		case setUp && u.down[n.Name]:
			unreachable = append(unreachable, n.Name)
		case setUp:
			hosts, marked = append(hosts, n.Name), append(marked, n.Name)
		case u.isMarked(n):
			marked = append(marked, n.Name)
		}
	}
	return hosts, marked, unreachable
}

// addStop deletes workloads and waits for every pod in the given roles, including those that a prune is still ending.
func (u *uninstaller) addStop(text string, workloads []kinds.ID, roles ...catalog.Role) {
	u.plan.Add(text, words.Each(workloads), func(ctx context.Context, progress *plan.Progress) error {
		if err := u.delete(ctx, workloads); err != nil {
			return err
		}
		return u.awaitGone(ctx, progress, node.LabelComponent, func(pod *corev1.Pod) bool {
			// A Job that was deleted without its pods leaves them behind for good, and they have ended.
			abandoned := stack.Finished(pod) && len(pod.OwnerReferences) == 0
			return !abandoned && slices.Contains(roles, stack.RoleOf(pod))
		})
	})
}

func (u *uninstaller) awaitGone(ctx context.Context, progress *plan.Progress, selector string, counts func(*corev1.Pod) bool) error {
	return u.client.Await(ctx, u.Timeout, progress.Say, func(ctx context.Context) (string, error) {
		var left []string
		err := kube.Each(ctx, u.client.CoreV1().Pods("").List, metav1.ListOptions{LabelSelector: selector}, func(pod *corev1.Pod) {
			if counts(pod) && !u.down[pod.Spec.NodeName] {
				left = append(left, pod.Namespace+"/"+pod.Name)
			}
		})
		if len(left) == 0 {
			return "", err
		}
		return fmt.Sprintf("waiting for %s to end, such as %s", words.Count(len(left), "pod"), left[0]), err
	})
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
