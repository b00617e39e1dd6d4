// Package adopt takes a running stack over from openFuyao's operator, or from
// MindCluster's manifests or charts, without ending a job.
package adopt

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/npu-render/npu-render/cmd/internal/words"
	"github.com/npu-render/npu-render/cmd/kubectl-npu/internal/gitops"
	"github.com/npu-render/npu-render/cmd/kubectl-npu/internal/kube"
	"github.com/npu-render/npu-render/cmd/kubectl-npu/internal/plan"
	"github.com/npu-render/npu-render/cmd/kubectl-npu/internal/running"
	"github.com/npu-render/npu-render/cmd/kubectl-npu/internal/stack"
	"github.com/npu-render/npu-render/fn/node"
	"github.com/npu-render/npu-render/internal/catalog/kinds"
)

// ErrNothingToAdopt means that the cluster runs no NPU stack of any kind.
var ErrNothingToAdopt = errors.New("nothing to adopt: this cluster runs neither openFuyao's operator nor MindCluster")

// Options say what to adopt and how.
type Options struct {
	running.Options
	// AllowDowngrade and AcceptLosses let the rendered stack have older images, and lack settings of the running one.
	AllowDowngrade, AcceptLosses bool
	// Recreate allows replacing a workload whose selector or namespace differs.
	Recreate bool
	// Canary is the node to move first; "" picks an idle one. CanaryOnly stops after it.
	Canary     string
	CanaryOnly bool
	// BackupDir is where the backup's own directory is made.
	BackupDir string
	// FieldManager owns the adopted fields afterwards.
	FieldManager string
	// GitOpsPaused vouches for controllers that cannot be looked at.
	GitOpsPaused bool
	// Settle is how long a moved node must stay healthy. Timeout bounds each wait; 0 is no limit.
	Settle, Timeout time.Duration
}

type adopter struct {
	client *kube.Client
	Options
	*survey
	plan *plan.Plan
	// nodes are the NPU nodes, with the labels that they will have.
	nodes []placed
}

// Plan compares the cluster with what the policy renders, and works out what is left to do.
func Plan(ctx context.Context, client *kube.Client, options Options) (*plan.Plan, error) {
	found, err := takeSurvey(ctx, client, options)
	if err != nil {
		return nil, err
	}
	a := &adopter{client: client, Options: options, survey: found, plan: &plan.Plan{}}
	if !found.unfinished() {
		if !found.stack.Installed() {
			return nil, ErrNothingToAdopt
		}
		a.plan.Summary = "Everything has been adopted."
		a.addAfterwards(kube.IDs(a.pending(everything)))
		return a.plan, nil
	}
	a.placeNodes()
	a.plan.Summary = fmt.Sprintf("Adopt the NPU stack on %s from %s.", words.Count(len(a.nodes), "node"), found.stack.Origin())
	if err := a.compare(ctx); err != nil {
		return nil, err
	}
	order, err := a.moveOrder(ctx)
	if err != nil {
		return nil, err
	}
	if err := a.refuseOldControllers(ctx); err != nil {
		return nil, err
	}
	if err := a.refuseStrayWebhooks(ctx); err != nil {
		return nil, err
	}
	backup := a.newBackup(time.Now())

	a.addDryRun()
	a.plan.Add("Save a backup in "+backup.dir+".", nil, backup.save)
	a.addStopOperator()
	a.addLabelNodes()
	a.addDisown()
	a.addStartAgent()
	a.addHandOver(order)
	a.addMove(order)
	if a.CanaryOnly {
		a.plan.Afterwards.Add(plan.Note{Items: order.first, Text: "Look at the canary's host, " +
			"then run the command again without --canary-only. " +
			"Do not sync from Git before that. Meanwhile, a node whose old device plugin ends may get no new one."})
	} else {
		a.addFinish()
		a.addAfterwards(nil)
	}
	a.plan.Afterwards.Add(backup.wayBack())
	return a.plan, a.requireRights(ctx)
}

// refuseGitOps blocks while a controller would restart the operator or put an old object back.
func (a *adopter) refuseGitOps(ctx context.Context) error {
	if a.policy != nil && a.operator == nil && a.Operator != running.NoOperator {
		a.plan.Blockers.Add(plan.Note{Text: "The cluster has an NPUClusterPolicy, but its operator was not found, " +
			"and a running one undoes every change. Pass --operator NAMESPACE/NAME, or --operator " + running.NoOperator + " if it is gone."})
	}
	watched := slices.DeleteFunc(a.touched(), func(o *kube.Object) bool { return stack.Generated(o) })
	blockers, err := gitops.Blockers(ctx, a.client, watched, a.GitOpsPaused)
	a.plan.Blockers = append(a.plan.Blockers, blockers...)
	return err
}

// addAfterwards takes the rendered objects that the cluster will not hold as rendered.
func (a *adopter) addAfterwards(differing []kinds.ID) {
	effect := "It will change nothing."
	if len(differing) > 0 {
		effect = "It will change these:"
	}
	const commit = "Commit the policy, in a repository that npu-render init --policy can lay out, and let your GitOps tool apply it. "
	a.plan.Afterwards.Add(plan.Note{Text: commit + effect, Items: words.Each(differing)})
	if a.policy != nil {
		a.plan.Afterwards.Add(plan.Note{Text: "The old policy now owns nothing, and can go:",
			Snippet: "kubectl delete npuclusterpolicy " + a.policy.GetName()})
	}
	a.addHelmAdvice()
}

// pending returns the rendered objects of the chosen components that the cluster does not hold as rendered.
func (a *adopter) pending(chosen func(node.Component) bool) []*kube.Object {
	return slices.DeleteFunc(slices.Clone(a.Rendered.Objects), func(want *kube.Object) bool {
		component := stack.ComponentOf(want)
		if !chosen(component) {
			return true
		}
		// A hand-over writes its components' objects several times, whatever their state.
		return !a.handedOver[component] && isAsRendered(want, a.live[kinds.IDOf(want)])
	})
}

// isAsRendered does not go by the hash alone, which stays on an object that is edited.
func isAsRendered(want, live *kube.Object) bool {
	return live != nil && !running.Adopting(live) && stack.Differs(want, live) == ""
}

func everything(node.Component) bool { return true }
