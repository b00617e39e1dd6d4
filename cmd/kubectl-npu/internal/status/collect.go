package status

import (
	"context"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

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
}

// observed is everything that a report is worked out from.
type observed struct {
	*stack.Stack
	now time.Time
	// pods holds the pods of each workload that has not settled.
	pods map[kinds.ID][]*corev1.Pod
	// refusals holds the last reason why a workload's pod was not admitted.
	refusals map[kinds.ID]string
	// plugins names the device plugin pods on each node.
	plugins   map[string][]string
	leftovers stack.Leftovers
}

// Collect reports on the cluster. Its requests are paged lists, none of them for one node.
func Collect(ctx context.Context, client *kube.Client, options Options) (*Report, error) {
	live, err := stack.ReadInstalled(ctx, client)
	if err != nil {
		return nil, err
	}
	if err := live.CheckPool(options.Pool); err != nil {
		return nil, err
	}
	seen := &observed{Stack: live, now: time.Now()}
	if err := seen.readPods(ctx, client); err != nil {
		return nil, err
	}
	if err := seen.readPlugins(ctx, client); err != nil {
		return nil, err
	}
	// Someone who may not list the leftovers still gets the rest of the report.
	seen.leftovers, err = live.Leftovers(ctx, client)
	if err != nil && !apierrors.IsForbidden(err) {
		return nil, err
	}
	var git *Git
	if options.Rendered != nil {
		objects, err := stack.Live(ctx, client, options.Rendered)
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
	o.pods, o.refusals = map[kinds.ID][]*corev1.Pod{}, map[kinds.ID]string{}
	lackingByKind := map[string][]stack.Workload{}
	for _, workload := range o.Workloads {
		id, p := workload.ID(), progressOf(workload)
		if p.settled {
			continue
		}
		options := metav1.ListOptions{LabelSelector: workload.PodSelector()}
		err := kube.Each(ctx, client.CoreV1().Pods(id.Namespace).List, options, func(pod *corev1.Pod) {
			if !stack.PodReady(pod) && !stack.Completed(pod) {
				o.pods[id] = append(o.pods[id], pod)
			}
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

// readRefusals reads events, because a DaemonSet or a Job has no condition for pods that it could not create.
func (o *observed) readRefusals(ctx context.Context, client *kube.Client, kind string, workloads []stack.Workload) error {
	options := metav1.ListOptions{FieldSelector: "reason=FailedCreate,involvedObject.kind=" + kind}
	events, err := kube.All[*corev1.Event](ctx, client.CoreV1().Events("").List, options)
	if err != nil && !apierrors.IsForbidden(err) {
		return err
	}
	slices.SortStableFunc(events, func(a, b *corev1.Event) int { return a.LastTimestamp.Compare(b.LastTimestamp.Time) })
	for _, workload := range workloads {
		onHold := workload.Template.Spec.ServiceAccountName == stack.HoldAccount
		for _, event := range events {
			fromEndedHold := !onHold && strings.Contains(event.Message, stack.HoldAccount)
			if event.InvolvedObject.UID == workload.GetUID() && !fromEndedHold {
				o.refusals[workload.ID()] = words.Line(strings.TrimPrefix(event.Message, "Error creating: "))
			}
		}
	}
	return nil
}

// readPlugins finds the device plugins on each node, where there can be more than one.
func (o *observed) readPlugins(ctx context.Context, client *kube.Client) error {
	type query struct{ namespace, selector string }
	var queries []query
	daemonSets := 0
	for _, workload := range slices.Concat(o.Workloads, o.Foreign) {
		if workload.Component() != node.DevicePlugin {
			continue
		}
		daemonSets++
		next := query{workload.GetNamespace(), workload.PodSelector()}
		if stack.Generated(workload) {
			next.selector = node.LabelComponent + "=" + string(node.DevicePlugin)
		}
		if !slices.Contains(queries, next) {
			queries = append(queries, next)
		}
	}
	if daemonSets < 2 {
		return nil
	}
	o.plugins = map[string][]string{}
	for _, q := range queries {
		err := kube.Each(ctx, client.CoreV1().Pods(q.namespace).List, metav1.ListOptions{LabelSelector: q.selector}, func(pod *corev1.Pod) {
			name, on := pod.Namespace+"/"+pod.Name, pod.Spec.NodeName
			if !stack.Finished(pod) && !slices.Contains(o.plugins[on], name) {
				o.plugins[on] = append(o.plugins[on], name)
			}
		})
		if err != nil {
			return err
		}
	}
	return nil
}

func (o *observed) report(pool string, git *Git) *Report {
	var found problems
	report := &Report{Git: git, Nodes: []Node{}}
	report.Components = o.components(pool, &found)
	for _, n := range o.NPUNodes() {
		if shown(n.Pool(), pool) {
			report.Nodes = append(report.Nodes, o.node(n, &found))
		}
	}
	report.Pools = o.pools(pool, report.Nodes, &found)
	if git != nil && !git.InSync {
		found.add(Error, "OutOfSync", "cluster", "does not run what the policy says: "+words.Some(words.Each(git.Differences)),
			"sync or apply the rendered manifests, with pruning")
	}
	if slices.ContainsFunc(o.Workloads, func(w stack.Workload) bool { return w.GetAnnotations()[stack.Adopting] != "" }) {
		found.add(Warning, "AdoptionUnfinished", "cluster", "is in the middle of an adoption", "kubectl npu adopt POLICY --apply")
	}
	if lines := o.leftovers.Descriptions(); len(lines) > 0 && pool == "" {
		found.add(Warning, "Leftovers", "cluster", "a removed pool or node has left "+words.Some(lines), "kubectl npu uninstall --leftovers")
	}
	report.conclude(&found)
	return report
}

// Explain reports on one node, with the pods and jobs that are on it.
func Explain(ctx context.Context, client *kube.Client, name string) (*Report, error) {
	live, err := stack.ReadInstalled(ctx, client)
	if err != nil {
		return nil, err
	}
	n, err := live.NPUNode(name)
	if err != nil {
		return nil, err
	}
	pods, err := client.PodsOn(ctx, name)
	if err != nil {
		return nil, err
	}
	seen := &observed{Stack: live, now: time.Now()}
	if err := seen.readPlugins(ctx, client); err != nil {
		return nil, err
	}
	var found problems
	row := seen.node(n, &found)
	for _, pod := range pods {
		component := stack.ComponentOf(pod)
		if component == "" {
			continue
		}
		row.Pods = append(row.Pods, Pod{component, pod.Namespace, pod.Name, stack.PodState(pod)})
		if trouble := stack.TroubleOf(pod); trouble != nil {
			found.add(Error, string(trouble.Cause), string(component), trouble.Message, trouble.Next)
		}
	}
	row.Jobs = words.Each(stack.JobsAmong(pods, stack.UsesNPUs))
	report := &Report{Nodes: []Node{row}}
	report.conclude(&found)
	return report, nil
}
