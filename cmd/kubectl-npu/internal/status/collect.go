package status

import (
	"cmp"
	"context"
	"net/netip"
	"slices"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/npu-render/npu-render/cmd/internal/words"
	"github.com/npu-render/npu-render/cmd/kubectl-npu/internal/kube"
	"github.com/npu-render/npu-render/cmd/kubectl-npu/internal/stack"
	"github.com/npu-render/npu-render/fn/node"
	"github.com/npu-render/npu-render/internal/catalog/kinds"
)

// Options narrow or extend a report.
type Options struct {
	// Pool, if set, leaves out other pools' nodes and workloads, and the cluster-wide services.
	Pool string
	// Rendered, if set, is compared with the cluster.
	Rendered *stack.Rendered
	// VerdictOnly spares the list of the cluster's pods. The report then shows no card as used.
	VerdictOnly bool
}

// observed is everything that a report is worked out from.
type observed struct {
	*stack.Stack
	published
	now      time.Time
	npuNodes map[string]stack.Node
	// pods holds the pods that are not ready of each workload that has not settled, and unreadyOn the same by node.
	pods      map[kinds.ID][]*corev1.Pod
	unreadyOn map[string][]*corev1.Pod
	// refusals holds the last reason why a workload's pod was not admitted.
	refusals map[kinds.ID]string
	// plugins names the device plugin pods on each node.
	plugins map[string][]string
	// usages and base are keyed by node, and scheduling by pool.
	usages     map[string][]usage
	base       map[string]baseCards
	scheduling map[string]scheduling
	// claimed gives the numbers of the cards that each pod holds through resource claims, unless the user may not list those.
	claimed                 map[types.UID][]int
	resourceClaimsForbidden bool
	// podsForbidden is true if the user may not list every pod.
	podsForbidden bool
	// unplaced holds the jobs that have a pod without a node, and gangJobs every active Volcano Job and AscendJob with NPUs.
	unplaced, gangJobs map[owner]Waiting
	uncounted          []string
	// addresses names the cards that have each address.
	addresses map[netip.Addr][]string
	leftovers stack.Leftovers
	// webhooks call Volcano's webhook. webhooksForbidden is true if the user may not list them.
	webhooks          []stack.WebhookConfiguration
	webhooksForbidden bool
}

func observe(live *stack.Stack, now time.Time) *observed {
	o := &observed{
		Stack: live, published: newPublished(), now: now, npuNodes: map[string]stack.Node{},
		pods: map[kinds.ID][]*corev1.Pod{}, unreadyOn: map[string][]*corev1.Pod{}, refusals: map[kinds.ID]string{},
		plugins: map[string][]string{}, usages: map[string][]usage{}, base: map[string]baseCards{},
		scheduling: map[string]scheduling{}, addresses: map[netip.Addr][]string{}, claimed: map[types.UID][]int{},
		unplaced: map[owner]Waiting{}, gangJobs: map[owner]Waiting{},
	}
	for _, n := range live.NPUNodes() {
		o.npuNodes[n.Name] = n
	}
	o.indexAddresses()
	return o
}

// Collect reports on the cluster. Its requests are paged lists, none of them for one node.
func Collect(ctx context.Context, client *kube.Client, options Options) (*Report, error) {
	live, err := stack.ReadWith(ctx, client, options.Rendered)
	if err != nil {
		return nil, err
	}
	if err := cmp.Or(live.CheckInstalled(), live.CheckPool(options.Pool)); err != nil {
		return nil, err
	}
	seen := observe(live, time.Now())
	// Each of these fills fields of its own.
	var group errgroup.Group
	group.Go(func() error { return seen.readPods(ctx, client) })
	group.Go(func() error { return seen.readPlugins(ctx, client) })
	group.Go(func() error { return seen.read(ctx, client, "") })
	group.Go(func() error { return seen.readWebhooks(ctx, client) })
	if !options.VerdictOnly {
		group.Go(func() error { return seen.readUsage(ctx, client) })
	}
	if !options.VerdictOnly && options.Pool == "" {
		group.Go(func() error { return seen.readGangJobs(ctx, client) })
	}
	if err := group.Wait(); err != nil {
		return nil, err
	}
	// Someone who may not list the leftovers still gets the rest of the report.
	seen.leftovers, err = live.Leftovers(ctx, client)
	if err != nil && !apierrors.IsForbidden(err) {
		return nil, err
	}
	var git *Git
	if options.Rendered != nil {
		objects, err := live.Live(ctx, client, options.Rendered)
		if err != nil {
			return nil, err
		}
		git = compare(options.Rendered, objects)
	}
	return seen.report(options.Pool, git), nil
}

// readPods spares a healthy cluster the list of all its pods: a workload whose
// own status says that it has settled needs no explaining.
func (o *observed) readPods(ctx context.Context, client *kube.Client) error {
	lackingByKind := map[string][]stack.Workload{}
	for _, workload := range o.Workloads {
		id, p := workload.ID(), progressOf(workload)
		if p.settled {
			continue
		}
		options := metav1.ListOptions{LabelSelector: workload.PodSelector()}
		err := kube.Each(ctx, client.CoreV1().Pods(id.Namespace).List, options, func(pod *corev1.Pod) {
			o.addPod(id, pod)
		})
		if err != nil {
			return err
		}
		if p.lacksPods {
			lackingByKind[id.Kind] = append(lackingByKind[id.Kind], workload)
		}
	}
	for kind, workloads := range lackingByKind {
		if err := o.readRefusals(ctx, client, kind, workloads); err != nil {
			return err
		}
	}
	return nil
}

func (o *observed) addPod(workload kinds.ID, pod *corev1.Pod) {
	if !stack.PodReady(pod) && !stack.Completed(pod) {
		o.pods[workload] = append(o.pods[workload], pod)
		o.unreadyOn[pod.Spec.NodeName] = append(o.unreadyOn[pod.Spec.NodeName], pod)
	}
}

// readRefusals reads events, because a DaemonSet or a Job has no condition for pods that it could not create.
func (o *observed) readRefusals(ctx context.Context, client *kube.Client, kind string, workloads []stack.Workload) error {
	events, err := client.Events(ctx, "", "reason=FailedCreate,involvedObject.kind="+kind)
	if err != nil && !apierrors.IsForbidden(err) {
		return err
	}
	for _, workload := range workloads {
		onHold := workload.Template.Spec.ServiceAccountName == stack.HoldAccount
		for _, event := range events {
			fromEndedHold := !onHold && strings.Contains(event.Message, stack.HoldAccount)
			aboutIt := event.Namespace == workload.GetNamespace() && event.InvolvedObject.UID == workload.GetUID()
			if aboutIt && !fromEndedHold {
				o.refusals[workload.ID()] = words.Line(strings.TrimPrefix(event.Message, "Error creating: "))
			}
		}
	}
	return nil
}

func (o *observed) report(pool string, git *Git) *Report {
	var found problems
	report := &Report{Git: git, Nodes: []Node{}, Ignored: words.Each(o.LookAlikes)}
	report.Components = o.components(pool, &found)
	for _, n := range o.NPUNodes() {
		if shown(n.Pool(), pool) {
			report.Nodes = append(report.Nodes, o.node(n, &found))
		}
	}
	report.Pools = o.pools(pool, report.Nodes, &found)
	if pool == "" {
		report.Waiting, report.Uncounted = o.waiting(), o.uncounted
	}
	if git != nil && !git.InSync {
		found.add(Error, codeOutOfSync, "cluster", "does not run what the policy says: "+words.Some(words.Each(git.Differences)))
	}
	if slices.ContainsFunc(o.Workloads, func(w stack.Workload) bool { return w.GetAnnotations()[stack.Adopting] != "" }) {
		found.add(Warning, codeAdoptionUnfinished, "cluster", "is in the middle of an adoption")
	}
	if lines := o.leftovers.Descriptions(); len(lines) > 0 && pool == "" {
		found.add(Warning, codeLeftovers, "cluster", "a removed pool or node has left "+words.Some(lines))
	}
	o.finish(report, &found)
	return report
}

// finish adds what a report on one node has too.
func (o *observed) finish(report *Report, found *problems) {
	report.Holders = holdersOf(report.Nodes)
	for _, message := range o.unreadable {
		found.add(Warning, codeNoEvidence, string(node.ClusterD), message)
	}
	if o.forbidden {
		found.add(Warning, codeNotPermitted, "cluster", "you may not list MindCluster's ConfigMaps, so their verdicts are left out")
	}
	if o.podsForbidden {
		found.add(Warning, codeNotPermitted, "cluster", "you may not list every pod, so cards that are in use show as free")
	}
	if o.resourceClaimsForbidden {
		found.add(Warning, codeNotPermitted, "cluster", "you may not list resourceclaims, so cards that claims hold show as free")
	}
	report.conclude(found)
}
