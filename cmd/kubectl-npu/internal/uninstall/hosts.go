package uninstall

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"

	"github.com/npu-render/npu-render/cmd/kubectl-npu/internal/kube"
	"github.com/npu-render/npu-render/cmd/kubectl-npu/internal/plan"
)

const keptForNextRun = "kept, because a node is not clean yet"

// addCleanHosts shows the hosts as they are now. A whole removal looks for them again when the installers have stopped.
func (u *uninstaller) addCleanHosts(planned []string) {
	u.need("get", "nodes", "")
	u.need("get create delete", "pods", u.cleaner.namespace)
	u.need("get", "pods/log", u.cleaner.namespace)
	text := fmt.Sprintf("Run npu-setup remove from the image %s, as root, on each node, one first. "+
		"It restores the engine's configuration and restarts the engine.", u.cleaner.image)
	u.plan.Add(text, planned, func(ctx context.Context, progress *plan.Progress) error {
		if u.Leftovers {
			return u.cleanHosts(ctx, progress, planned)
		}
		nodes, err := u.readNodes(ctx)
		if err != nil {
			return err
		}
		return u.cleanHosts(ctx, progress, nodes.hosts)
	})
}

// findLayouts names the hosts whose slices and device sharing go with the rest of their set-up.
func (u *uninstaller) findLayouts(hosts []string) {
	var layouts []string
	for _, n := range u.live.Nodes {
		if !n.Layout().IsNone() && slices.Contains(hosts, n.Name) {
			layouts = append(layouts, n.Name+": "+n.Layout().Describe())
		}
	}
	u.plan.Findings.AddList("These nodes get their whole cards back:", layouts)
}

// cleanHosts fills u.reports. A host that goes down is left without a report.
func (u *uninstaller) cleanHosts(ctx context.Context, progress *plan.Progress, hosts []string) error {
	var mutex sync.Mutex
	clean := func(name string) error {
		say := progress.About(name)
		last, err := u.clean(ctx, name, say)
		if errors.Is(err, errDown) {
			say(err.Error())
			return nil
		}
		if err != nil {
			return fmt.Errorf("cleaning node %s: %w", name, err)
		}
		mutex.Lock()
		defer mutex.Unlock()
		u.reports[name] = last
		return nil
	}
	// One host goes first, in case the clean-up harms it.
	for len(hosts) > 0 && len(u.reports) == 0 {
		if err := clean(hosts[0]); err != nil {
			return err
		}
		hosts = hosts[1:]
	}
	return kube.ForEach(ctx, hosts, u.Parallel, clean)
}

// setPending tells the later steps, and the user, which of the hosts need another run.
func (u *uninstaller) setPending(hosts []string) {
	u.pending = slices.DeleteFunc(slices.Clone(hosts), func(name string) bool { return u.reports[name].finished() })
	var down, waiting, unread []string
	for _, name := range u.pending {
		switch last, reported := u.reports[name]; {
		case !reported:
			down = append(down, name)
		case last.read:
			waiting = append(waiting, name+": "+last.pending)
		default:
			unread = append(unread, name)
		}
	}
	var notes plan.Notes
	notes.AddList("These nodes are not Ready, and keep their set-up and labels. Run the command again when they are back:", down)
	notes.AddList("These nodes are not clean yet. A pod that started under our runtime needs it in order to stop: "+
		"delete such pods, or reboot the node. Then run this command again:", waiting)
	notes.AddList("The clean-up pod's log cannot be read, so these nodes may not be clean. Run this command again when kubectl logs works, "+
		"or after npu-setup remove --host-root=/ on the node and kubectl label node NAME "+cleanerLabel+"-:", unread)
	u.plan.Afterwards, u.plan.Incomplete = append(notes, u.stays...), len(u.pending) > 0
}
