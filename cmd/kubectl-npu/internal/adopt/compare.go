package adopt

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/yaml"

	"github.com/npu-render/npu-render/cmd/internal/words"
	"github.com/npu-render/npu-render/cmd/kubectl-npu/internal/kube"
	"github.com/npu-render/npu-render/cmd/kubectl-npu/internal/plan"
	"github.com/npu-render/npu-render/cmd/kubectl-npu/internal/stack"
	"github.com/npu-render/npu-render/fn/node"
	"github.com/npu-render/npu-render/internal/catalog"
	"github.com/npu-render/npu-render/internal/catalog/kinds"
)

// compare fills in the plan's findings and blockers.
func (a *adopter) compare(ctx context.Context) error {
	if err := a.compareWorkloads(); err != nil {
		return err
	}
	a.compareOwned()
	a.compareRestarts()
	a.compareSettings()
	a.compareServices()
	a.compareOthers()
	// The rendered CRDs come before the objects of their kinds.
	defined := map[schema.GroupKind]bool{}
	for _, want := range a.Rendered.Objects {
		ref := kinds.IDOf(want)
		if ref.GroupKind() == kinds.CRD {
			kind, err := kube.Defines(want)
			if err != nil {
				return err
			}
			defined[kind] = true
		}
		if _, err := a.resource(ctx, want); meta.IsNoMatchError(err) && !defined[ref.GroupKind()] {
			a.plan.Blockers.Add(plan.Note{Text: fmt.Sprintf("The cluster does not serve %s %s. Install its CRD, or switch %s off in the policy.",
				want.GetAPIVersion(), ref.Kind, ref)})
		}
		if live := a.live[ref]; live != nil && ref.GroupKind() == kinds.CRD {
			if err := a.compareCRD(want, live); err != nil {
				return err
			}
		}
	}
	if err := a.compareLabels(); err != nil {
		return err
	}
	return a.refuseGitOps(ctx)
}

// compareWorkloads names those that cannot be updated in place, and the settings that would let them.
func (a *adopter) compareWorkloads() error {
	var namespace string
	sections := map[string]any{} // A section may lie within others.
	var differing, renamed []string
	for _, w := range a.old {
		sameName, moved := w.GetName() == w.successor.GetName(), w.GetNamespace() != w.successor.GetNamespace()
		if sameName && !equality.Semantic.DeepEqual(w.Selector, w.successor.Selector) {
			differing = append(differing,
				fmt.Sprintf("%s selects %s; the rendered one selects %s", w, w.PodSelector(), w.successor.PodSelector()))
			if len(w.Selector.MatchExpressions) == 0 {
				at := append(strings.Split(string(w.component), "."), "selectorLabels")
				_ = unstructured.SetNestedStringMap(sections, w.Selector.MatchLabels, at...) // Only maps lie on the way.
			}
		}
		switch {
		case moved && catalog.OffersCards(w.component):
			a.plan.Blockers.Add(plan.Note{Text: fmt.Sprintf("%s is outside %s, so its pods cannot be handed over, "+
				"and each node would run two device plugins. Delete it first.", w, w.successor.GetNamespace())})
		case moved:
			differing = append(differing, fmt.Sprintf("%s would be duplicated by %s", w, w.successor))
			if catalog.RoleOf(w.component) == catalog.Installer {
				namespace = w.GetNamespace()
			}
		case !sameName:
			renamed = append(renamed, fmt.Sprintf("%s, by %s", w, w.successor.GetName()))
		}
	}
	a.plan.Findings.AddList(
		"A plain apply would duplicate these under another name. Adoption deletes them, and never runs both on a node:", renamed)
	a.plan.Findings.AddList("The policy renders nothing in place of these, and they stay as they are:", words.Each(a.kept))
	if len(differing) == 0 {
		return nil
	}
	if a.Recreate {
		a.plan.Findings.AddList("These are deleted and made again (--recreate):", differing)
		return nil
	}
	note := plan.Note{Text: "These cannot be updated in place. Pass --recreate to replace them:", Items: differing}
	var settings strings.Builder
	if namespace != "" {
		fmt.Fprintf(&settings, "namespace: %q\n", namespace)
	}
	if len(sections) > 0 {
		text, err := yaml.Marshal(sections)
		if err != nil {
			return err
		}
		settings.Write(text)
	}
	if settings.Len() > 0 {
		note.Text = "These cannot be updated in place. Add the settings below to the policy, or pass --recreate to replace them:"
		note.Snippet = underSpec(settings.String())
	}
	a.plan.Blockers.Add(note)
	return nil
}

func underSpec(settings string) string {
	return "spec:\n  " + strings.ReplaceAll(strings.TrimSuffix(settings, "\n"), "\n", "\n  ") + "\n"
}

func (a *adopter) compareOwned() {
	rendered := kube.IDs(a.Rendered.Objects)
	var crds, spare []string
	for _, object := range a.owned {
		if object.GroupKind() == kinds.CRD {
			crds = append(crds, object.Name)
		}
		if !slices.Contains(rendered, object.ID) && !a.isRemoved(object.ID) {
			spare = append(spare, object.String())
		}
	}
	if len(a.owned) > 0 {
		text := fmt.Sprintf("The old policy owns %s. Deleting it now would delete them all.", words.Count(len(a.owned), "object"))
		note := plan.Note{Text: text, Items: crds}
		if len(crds) > 0 {
			note.Text += " These CRDs would take their jobs and queues with them:"
		}
		a.plan.Findings.Add(note)
	}
	a.plan.Findings.AddList("The operator made these, and the policy does not render them. They stay until you delete them:", spare)
}

// compareRestarts says which pods restart, which are new, and which end for good.
func (a *adopter) compareRestarts() {
	// Both hold the names of nodes.
	restarted, ended := map[node.Component][]string{}, map[node.Component][]string{}
	byName := map[string]placed{}
	for _, n := range a.nodes {
		byName[n.Name] = n
	}
	var stranded []string
	for _, pod := range a.oldPods {
		n, npus := byName[pod.node]
		switch {
		case pod.node == "":
		case npus && a.rendersOn(pod.component, n.after):
			restarted[pod.component] = append(restarted[pod.component], n.Name)
		case npus && pod.component == node.DevicePlugin && n.Capacity() > 0,
			npus && pod.component != node.DevicePlugin && catalog.OffersCards(pod.component):
			stranded = append(stranded, fmt.Sprintf("%s (pool %s)", n.Name, n.pool.Name))
		default:
			ended[pod.component] = append(ended[pod.component], pod.node)
		}
	}
	var restarts, added []string
	for _, component := range stack.Components() {
		if count := len(slices.Compact(slices.Sorted(slices.Values(restarted[component])))); count > 0 {
			restarts = append(restarts, fmt.Sprintf("%s on %s, node by node", component, words.Count(count, "node")))
		}
		if nodes := ended[component]; len(nodes) > 0 {
			a.plan.Findings.AddList(fmt.Sprintf("The old %s pod ends on these nodes, and the policy puts none in its place:", component), nodes)
		}
	}
	for _, w := range a.wanted {
		hasOld := slices.ContainsFunc(a.old, func(old oldWorkload) bool { return old.component == w.Component() && sameKind(old.Workload, w) })
		switch {
		case hasOld && w.Is(kinds.Deployment):
			restarts = append(restarts, w.String()+", after the nodes")
		case !hasOld && a.live[w.ID()] == nil:
			added = append(added, w.String())
		}
	}
	a.plan.Findings.AddList("These restart once. Running jobs keep their NPUs:", restarts)
	a.plan.Findings.AddList("These are new. The agent starts on every node at once, and the other DaemonSets on the canary first:", added)
	a.plan.Blockers.AddList(
		"These nodes would lose their device plugin, because the rendered one does not select them or tolerate their taints:", stranded)
}

func (a *adopter) compareCRD(rendered, live *kube.Object) error {
	ours, err := kube.As[kube.Definition](rendered)
	if err != nil {
		return err
	}
	theirs, err := kube.As[kube.Definition](live)
	if err != nil {
		return err
	}
	for _, version := range theirs.Spec.Versions {
		i := slices.IndexFunc(ours.Spec.Versions, func(v kube.DefinitionVersion) bool { return v.Name == version.Name })
		switch {
		case i >= 0:
			a.plan.Findings.AddList(fmt.Sprintf("The rendered CRD %s lacks fields of the live %s, and objects would lose them. "+
				"Check that the policy names the live release:", live.GetName(), version.Name),
				lostFields("", version.Schema.Root, ours.Spec.Versions[i].Schema.Root))
		case slices.Contains(theirs.Status.StoredVersions, version.Name):
			a.plan.Blockers.Add(plan.Note{Text: fmt.Sprintf("CRD %s stores objects as %s, which the rendered one lacks. "+
				"Migrate them, or leave the component unmanaged.", live.GetName(), version.Name)})
		case version.Served:
			a.plan.Findings.Add(plan.Note{Text: fmt.Sprintf("CRD %s stops serving %s.", live.GetName(), version.Name)})
		}
	}
	return nil
}

// lostFields lists the fields that the API server keeps under live and would drop under rendered.
func lostFields(path string, live, rendered kube.Schema) []string {
	if live.Items != nil && rendered.Items != nil {
		return lostFields(path+"[]", *live.Items, *rendered.Items)
	}
	var lost []string
	for _, name := range slices.Sorted(maps.Keys(live.Properties)) {
		at := strings.TrimPrefix(path+"."+name, ".")
		if kept, named := rendered.Properties[name]; named {
			lost = append(lost, lostFields(at, live.Properties[name], kept)...)
		} else if !rendered.Open {
			lost = append(lost, at)
		}
	}
	return lost
}
