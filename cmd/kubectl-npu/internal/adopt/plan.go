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
	"github.com/npu-render/npu-render/cmd/kubectl-npu/internal/stack"
	"github.com/npu-render/npu-render/fn/node"
	"github.com/npu-render/npu-render/internal/catalog/kinds"
)

// ErrNothingToAdopt means that the cluster runs no NPU stack of any kind.
var ErrNothingToAdopt = errors.New("nothing to adopt: this cluster runs neither openFuyao's operator nor MindCluster")

// NoOperator is the Options.Operator of a cluster whose old policy has no operator any more.
const NoOperator = "none"

// Options say what to adopt and how.
type Options struct {
	Rendered *stack.Rendered
	// Operator is "namespace/name" of the operator's Deployment, if it cannot be recognised.
	Operator string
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
		a.addAfterwards()
		return a.plan, nil
	}
	origin := "MindCluster's manifests"
	if found.policy != nil || found.operator != nil {
		origin = "openFuyao's operator"
	}
	a.placeNodes()
	a.plan.Summary = fmt.Sprintf("Adopt the NPU stack on %s from %s.", words.Count(len(a.nodes), "node"), origin)
	if err := a.compare(ctx); err != nil {
		return nil, err
	}
	order, err := a.moveOrder(ctx)
	if err != nil {
		return nil, err
	}
	backup := a.newBackup(time.Now())

	a.addDryRun()
	a.plan.Add("Save a backup in "+backup.dir+".", nil, backup.save)
	a.addStopOperator()
	a.addLabelNodes()
	a.addDisown()
	a.addStartAgent()
	a.addHandOver()
	a.addMove(order)
	if a.CanaryOnly {
		a.afterwards(plan.Note{Text: "Look at the canary's host, then run the command again without --canary-only. " +
			"Do not sync from Git before that."})
	} else {
		a.addFinish()
		a.addAfterwards()
	}
	a.afterwards(backup.wayBack())
	return a.plan, nil
}

func (a *adopter) find(note plan.Note)       { a.plan.Findings = append(a.plan.Findings, note) }
func (a *adopter) block(note plan.Note)      { a.plan.Blockers = append(a.plan.Blockers, note) }
func (a *adopter) afterwards(note plan.Note) { a.plan.Afterwards = append(a.plan.Afterwards, note) }

// findList adds a finding unless its list is empty.
func (a *adopter) findList(text string, items []string) {
	if len(items) > 0 {
		a.find(plan.Note{Text: text, Items: items})
	}
}

// refuseGitOps blocks while a controller would restart the operator or put an old object back.
func (a *adopter) refuseGitOps(ctx context.Context) error {
	if a.policy != nil && a.operator == nil && a.Operator != NoOperator {
		a.block(plan.Note{Text: "The cluster has an NPUClusterPolicy, but its operator was not found, and a running one undoes every change. " +
			"Pass --operator NAMESPACE/NAME, or --operator " + NoOperator + " if it is gone."})
	}
	watched := slices.DeleteFunc(a.touched(), func(o *kube.Object) bool { return stack.Generated(o) })
	blockers, err := gitops.Blockers(ctx, a.client, watched, a.GitOpsPaused)
	a.plan.Blockers = append(a.plan.Blockers, blockers...)
	return err
}

func (a *adopter) addAfterwards() {
	a.afterwards(plan.Note{Text: "Commit the policy and let your GitOps tool apply it. It will change nothing."})
	if a.policy != nil {
		a.afterwards(plan.Note{Text: "The old policy now owns nothing, and can go:",
			Snippet: "kubectl delete npuclusterpolicy " + a.policy.GetName()})
	}
	holding := map[helmRelease]bool{}
	for _, object := range a.Rendered.Objects {
		if release, ok := helmReleaseOf(a.live[kinds.IDOf(object)]); ok && !holding[release] {
			holding[release] = true
			a.afterwards(plan.Note{
				Text:    fmt.Sprintf("Never uninstall the Helm release %s: that would delete adopted objects. Make Helm forget it:", release.name),
				Snippet: fmt.Sprintf("kubectl -n %s delete secret -l owner=helm,name=%s", release.namespace, release.name),
			})
		}
	}
	if release, ok := helmReleaseOf(a.operator); ok && !holding[release] {
		a.afterwards(plan.Note{Text: "The operator, npu-feature-discovery and the NFD that came with them can go now, and not earlier:",
			Snippet: fmt.Sprintf("helm uninstall -n %s %s", release.namespace, release.name)})
	} else if a.operator != nil {
		a.afterwards(plan.Note{Text: "The operator and npu-feature-discovery can be deleted, and after them NFD if nothing else needs it."})
	}
}

type helmRelease struct{ namespace, name string }

func helmReleaseOf(object *kube.Object) (helmRelease, bool) {
	if object == nil {
		return helmRelease{}, false
	}
	annotations := object.GetAnnotations()
	release := helmRelease{annotations["meta.helm.sh/release-namespace"], annotations["meta.helm.sh/release-name"]}
	return release, release.name != ""
}

// pending returns the rendered objects of the chosen components that the cluster does not hold as rendered.
func (a *adopter) pending(chosen func(node.Component) bool) []*kube.Object {
	return slices.DeleteFunc(slices.Clone(a.Rendered.Objects), func(want *kube.Object) bool {
		live := a.live[kinds.IDOf(want)]
		done := live != nil && stack.Generated(live) && !adopting(live) &&
			live.GetAnnotations()[node.AnnotationHash] == want.GetAnnotations()[node.AnnotationHash]
		component := stack.ComponentOf(want)
		// A hand-over writes its components' objects several times, whatever their state.
		needsWrite := !done || a.handedOver[component]
		return !chosen(component) || !needsWrite
	})
}

func everything(node.Component) bool { return true }
