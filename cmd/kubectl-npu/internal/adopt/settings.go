package adopt

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/npu-render/npu-render/cmd/internal/words"
	"github.com/npu-render/npu-render/cmd/kubectl-npu/internal/kube"
	"github.com/npu-render/npu-render/cmd/kubectl-npu/internal/plan"
	"github.com/npu-render/npu-render/cmd/kubectl-npu/internal/running"
	"github.com/npu-render/npu-render/cmd/kubectl-npu/internal/settings"
	"github.com/npu-render/npu-render/cmd/kubectl-npu/internal/stack"
	"github.com/npu-render/npu-render/internal/catalog/kinds"
)

// compareSettings shows how the rendered stack differs from the running one, and blocks on what the user has not accepted.
func (a *adopter) compareSettings() {
	var old []stack.Workload
	for _, w := range a.old {
		old = append(old, w.Workload)
	}
	pairs := settings.Pairs(old, running.PoolsServed(old, a.stack.Servers(), a.Rendered.Agent.Pools), a.wanted)
	earlier := maps.Clone(a.live)
	maps.DeleteFunc(earlier, func(_ kinds.ID, object *kube.Object) bool { return object == nil || stack.Generated(object) })
	differences := append(settings.Compare(pairs, earlier, a.Rendered.Objects), a.compareOrphans(old)...)
	with := func(verdict settings.Verdict) []string { return settings.Describe(settings.With(verdict, differences)) }

	a.blockUnless(a.AllowDowngrade, with(settings.Downgrade),
		"The policy names an older release than the one that runs. Set release, or pass --allow-downgrade:",
		"These go back to an older release (--allow-downgrade):")
	a.blockUnless(a.AcceptLosses, with(settings.Lost),
		"The policy loses these settings. kubectl npu export prints one that keeps them; or pass --accept-losses:",
		"These settings are lost (--accept-losses):")
	a.warnOfMovedDirectories(settings.With(settings.Lost, differences))
	a.plan.Findings.AddList("These move to a newer release:", with(settings.Upgrade))
	a.plan.Findings.AddList("The rendered stack does these in its own way:", with(settings.Replaced))
	a.plan.Findings.AddList("The rendered stack adds these settings:", with(settings.Added))
	a.plan.Findings.AddList("These run on no NPU node that gets a successor, so their settings are not compared:",
		words.Each(settings.Unpaired(old, pairs)))
	inUse := slices.Concat(old, a.orphans, a.kept, a.stack.Workloads)
	a.plan.Findings.AddList("Nothing runs these images today, and the nodes must be able to pull them:", settings.NewImages(inUse, a.wanted))
}

// compareServices names those that adoption replaces with other ports, selectors or rules. No field of a policy holds these.
func (a *adopter) compareServices() {
	var replaced []string
	for _, want := range a.Rendered.Objects {
		id := kinds.IDOf(want)
		live, isNetworks := a.live[id], id.GroupKind() == kinds.Service || id.Kind == "NetworkPolicy"
		if live == nil || !isNetworks || stack.Generated(live) {
			continue
		}
		exposure, _, _ := unstructured.NestedString(live.Object, "spec", "type")
		wanted, _, _ := unstructured.NestedString(want.Object, "spec", "type")
		switch internal := string(corev1.ServiceTypeClusterIP); {
		case cmp.Or(exposure, internal) != cmp.Or(wanted, internal):
			replaced = append(replaced, fmt.Sprintf("%s, which is of type %s", id, exposure))
		case stack.DiffersIn("spec", want, live):
			replaced = append(replaced, id.String())
		}
	}
	a.plan.Findings.AddList("These get the rendered ports and rules. To keep yours, add a patch to the policy:", replaced)
}

// blockUnless shows every item, since the user is asked to accept them all.
func (a *adopter) blockUnless(accepted bool, items []string, refusal, finding string) {
	switch {
	case len(items) == 0:
	case accepted:
		a.plan.Findings.Add(plan.Note{Text: finding, Items: items, Whole: true})
	default:
		a.plan.Blockers.Add(plan.Note{Text: refusal, Items: items, Whole: true})
	}
}

// compareOrphans keeps a later run, with another policy, from changing the remaining nodes without a word. It compares only
// images and command lines, since admission adds much else to a pod.
func (a *adopter) compareOrphans(old []stack.Workload) []settings.Difference {
	orphans := slices.DeleteFunc(slices.Clone(a.orphans), func(orphan stack.Workload) bool {
		return slices.ContainsFunc(old, func(w stack.Workload) bool { return w.ID() == orphan.ID() })
	})
	poolOf := map[string]string{}
	for _, n := range a.nodes {
		poolOf[n.Name] = n.pool.Name
	}
	served := map[kinds.ID][]string{}
	for _, pod := range a.oldPods {
		if pool := poolOf[pod.node]; pool != "" && !slices.Contains(served[pod.workload], pool) {
			served[pod.workload] = append(served[pod.workload], pool)
		}
	}
	return slices.DeleteFunc(settings.Compare(settings.Pairs(orphans, served, a.wanted), nil, nil), func(d settings.Difference) bool {
		return !slices.Contains([]settings.Kind{settings.Image, settings.Command, settings.Flag}, d.Kind)
	})
}

// warnOfMovedDirectories names those below /user, through which MindCluster passes rank tables and recovery signals to jobs.
func (a *adopter) warnOfMovedDirectories(lost []settings.Difference) {
	var moved []string
	for _, d := range lost {
		if d.Kind == settings.Mount && strings.HasPrefix(d.Name, "/user/") {
			if was, now := d.Live.HostPath(d.Name), d.Rendered.HostPath(d.Name); was != "" && now != "" && was != now {
				moved = append(moved, fmt.Sprintf("%s: %s becomes %s", d.Component, was, now))
			}
		}
	}
	slices.Sort(moved)
	a.plan.Findings.AddList("These host directories move, and a job that mounts the old one gets no more rank tables or recovery signals. "+
		"To keep one, replace its volume in the section's volumeSpec:", slices.Compact(moved))
}

// compareOthers names the workloads that adoption leaves alone, and that a user might expect it to take.
func (a *adopter) compareOthers() {
	a.plan.Findings.AddList("These came with the stack, and no component stands for them. "+
		"They keep running, and no policy will describe them:", words.Each(a.stack.Unknown))
	var harmless, duplicated []string
	for _, w := range a.stack.Strays {
		rendered := slices.ContainsFunc(a.wanted, func(r stack.Workload) bool { return r.Component() == w.Component() })
		if rendered && runsOnHosts(w) {
			duplicated = append(duplicated, w.String())
		} else {
			harmless = append(harmless, w.String())
		}
	}
	a.plan.Findings.AddList("These resemble a component, in a namespace that may be a tenant's, and are left alone. "+
		"If one is yours, pass --trust-namespace:", harmless)
	a.plan.Blockers.AddList("These resemble a component and have pods that mount the host, "+
		"so ours would run beside them. Pass --trust-namespace to adopt one, or delete it:", duplicated)
}

// runsOnHosts says whether a workload has pods that mount the host, which an ordinary namespace does not admit.
func runsOnHosts(w stack.Workload) bool {
	var pods int32
	switch object := w.Object.(type) {
	case *appsv1.DaemonSet:
		pods = object.Status.CurrentNumberScheduled
	case *appsv1.Deployment:
		pods = object.Status.Replicas
	}
	return pods > 0 && slices.ContainsFunc(w.Template.Spec.Volumes, func(v corev1.Volume) bool { return v.HostPath != nil })
}
