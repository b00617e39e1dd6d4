// Package uninstall takes the stack off a cluster and its hosts, in an order
// that leaves every container engine working.
//
// Runs take no lock. Two rules let any run be repeated, or overlap with another: a Node loses its last
// mark only when its host has reported that it is clean, and the template of the clean-up pod goes only
// when no Node is left to clean.
package uninstall

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/npu-render/npu-render/cmd/internal/words"
	"github.com/npu-render/npu-render/cmd/kubectl-npu/internal/kube"
	"github.com/npu-render/npu-render/cmd/kubectl-npu/internal/plan"
	"github.com/npu-render/npu-render/cmd/kubectl-npu/internal/stack"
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
	memory
	// cleanerPods are the clean-up pods that earlier runs have left.
	cleanerPods []kinds.ID
	// reach is what the deletions would break.
	reach reach
	// needs are the rights that the steps use.
	needs []kube.Right
	// stays lists what stays even if every host ends clean.
	stays plan.Notes

	// reports has what each host has said in this run, and pending the hosts that are not clean. The steps set them.
	reports map[string]report
	pending []string
}

// Plan works out what is left to remove.
func Plan(ctx context.Context, client *kube.Client, options Options) (*plan.Plan, error) {
	live, err := stack.ReadWith(ctx, client, options.Rendered)
	if err != nil {
		return nil, err
	}
	u := &uninstaller{client: client, Options: options, live: live, plan: &plan.Plan{}, reports: map[string]report{}}
	if err := u.recall(ctx); err != nil {
		return nil, err
	}
	if namespace := live.Presumed(); namespace != "" {
		return &plan.Plan{Summary: "It is not certain which objects are the stack's.", Blockers: []plan.Note{{
			Text: fmt.Sprintf("Only their own labels say that the DaemonSets in namespace %s are. "+namePolicy, namespace),
		}}}, nil
	}
	if u.cleanerPods, err = u.listCleanerPods(ctx); err != nil {
		return nil, err
	}
	if options.Leftovers {
		err = u.planLeftovers(ctx)
	} else {
		err = u.planAll(ctx)
	}
	if err != nil {
		return nil, err
	}
	return u.plan, u.plan.Require(ctx, client, u.needs...)
}

const namePolicy = "Name the policy: kubectl npu uninstall POLICY"

func (u *uninstaller) planAll(ctx context.Context) error {
	objects, err := u.live.Objects(ctx, u.client)
	if err != nil {
		return err
	}
	shared, err := u.findShared(ctx)
	if err != nil {
		return err
	}
	nodes := u.sortNodes(u.live.Nodes)
	doomed := slices.Concat(objects, shared.doomed(u.Options))
	if len(doomed)+len(nodes.marked)+len(nodes.down)+len(u.templates)+len(u.cleanerPods) == 0 {
		return u.live.CheckInstalled()
	}
	u.plan.Summary = fmt.Sprintf("Remove the NPU stack: %s, and its set-up on %s.",
		words.Count(len(doomed), "object"), words.Count(len(nodes.hosts), "node"))
	u.plan.Findings.AddList("These have the stack's marks outside its namespaces, and are left alone:", words.Each(u.live.LookAlikes))
	u.findFalseClaims()
	u.findLayouts(nodes.hosts)
	if err := u.refuse(ctx, doomed, nodes.hosts); err != nil {
		return err
	}
	if u.needs, err = u.client.MayOn(ctx, "delete", kube.IDs(doomed)...); err != nil {
		return err
	}
	var users, installers, rest []kinds.ID
	for _, object := range objects {
		ref, role := kinds.IDOf(object), stack.RoleOf(object)
		switch {
		case kinds.IsWebhook(ref.GroupKind()):
			users = append(users, ref) // The API server would go on calling a server that is gone.
		case !stack.HasPods(ref):
			rest = append(rest, ref)
		case role == catalog.Installer || role == catalog.Reporter:
			installers = append(installers, ref)
		default:
			users = append(users, ref)
		}
	}
	// While the agent runs, a node can still join and be set up.
	mayFindHosts := u.cleaner != nil && len(installers)+len(nodes.hosts)+len(nodes.down) > 0
	if mayFindHosts {
		u.addRemember()
	}
	u.addStop("Remove the workloads that use the NPUs and the runtime handler, and wait for their pods.",
		users, catalog.Service, catalog.DeviceUser)
	u.addStop("Remove the installers and the agent, and wait for their pods.", installers, catalog.Installer, catalog.Reporter)
	if mayFindHosts {
		u.addCleanHosts(nodes.hosts)
	}
	if mayFindHosts || len(nodes.marked) > 0 {
		u.addUnmark(nodes.marked)
	}
	u.addDeleteRest(rest)
	u.addForget(mayFindHosts)
	u.stays = u.mounts.notes()
	err = u.addShared(ctx, shared)
	u.setPending(nodes.down)
	return err
}

// need notes rights that a step uses.
func (u *uninstaller) need(verbs, resource, namespace string) {
	u.needs = append(u.needs, kube.May(verbs, resource, namespace)...)
}
