package adopt

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/npu-render/npu-render/cmd/internal/words"
	"github.com/npu-render/npu-render/cmd/kubectl-npu/internal/kube"
	"github.com/npu-render/npu-render/cmd/kubectl-npu/internal/plan"
	"github.com/npu-render/npu-render/cmd/kubectl-npu/internal/running"
	"github.com/npu-render/npu-render/cmd/kubectl-npu/internal/stack"
	"github.com/npu-render/npu-render/fn/node"
	"github.com/npu-render/npu-render/internal/ascend"
	"github.com/npu-render/npu-render/internal/catalog"
)

// placed is an NPU node with the pool that it will be in.
type placed struct {
	running.Server
	pool node.Pool
	// after is the Node with its pool label.
	after *corev1.Node
}

func (a *adopter) placeNodes() {
	pools := a.Rendered.Agent.Pools
	var conflicts, unknown []string
	for _, n := range a.stack.Servers() {
		names := n.Pools(pools)
		if len(names) > 1 {
			conflicts = append(conflicts, n.Name+": "+strings.Join(names, ", "))
		}
		if n.Chip == "" && slices.ContainsFunc(pools, func(p node.Pool) bool { return p.Chip != "" && p.Name != node.DefaultPool }) {
			unknown = append(unknown, n.Name)
		}
		p := placed{Server: n, pool: node.Pool{Name: names[0]}, after: new(*n.Node.Node)}
		p.after.Labels = maps.Clone(n.Labels)
		if i := slices.IndexFunc(pools, func(pool node.Pool) bool { return pool.Name == names[0] }); i >= 0 {
			p.pool = pools[i]
		}
		metav1.SetMetaDataLabel(&p.after.ObjectMeta, node.LabelPool, p.pool.Name)
		// The agent writes these before any pod moves.
		if plugin := p.pool.Settings.Plugin; plugin != node.PluginDefault {
			metav1.SetMetaDataLabel(&p.after.ObjectMeta, node.LabelPlugin, string(plugin))
		}
		if p.pool.Settings.VNPULabel {
			metav1.SetMetaDataLabel(&p.after.ObjectMeta, ascend.LabelVNPU, ascend.VNPUValue)
		}
		a.nodes = append(a.nodes, p)
	}
	a.plan.Blockers.AddList("These nodes match more than one pool:", conflicts)
	a.plan.Findings.AddList(
		"No label gives these nodes' chip, so the plan assumes a pool for them. The agent corrects it before any pod moves:", unknown)
	onNFDLabel := func(r corev1.NodeSelectorRequirement) bool { return strings.HasPrefix(r.Key, running.NFDPrefix) }
	for _, pool := range pools {
		if slices.ContainsFunc(pool.Requirements, onNFDLabel) {
			a.plan.Findings.Add(plan.Note{Text: "Pool " + pool.Name + " selects on a label of NFD. Keep an NFD running, or select on chip."})
		}
	}
}

func (a *adopter) addLabelNodes() {
	members := map[string][]string{}
	for _, n := range a.nodes {
		members[n.pool.Name] = append(members[n.pool.Name], n.Name)
	}
	var items []string
	for _, pool := range slices.Sorted(maps.Keys(members)) {
		items = append(items, fmt.Sprintf("%s=%s on %s", node.LabelPool, pool, words.Some(members[pool])))
	}
	a.plan.Add("Label the nodes, before any DaemonSet selects on the label.", items, func(ctx context.Context, _ *plan.Progress) error {
		return kube.ForEach(ctx, a.nodes, kube.Writers, func(n placed) error {
			return kube.IgnoreNotFound(a.client.EditNode(ctx, n.Name, n.label))
		})
	})
}

// label sets the pool label and hands it to the agent. It leaves a node that the agent already looks after.
func (p placed) label(n *corev1.Node) error {
	if stack.NewNode(n).Reported {
		return nil
	}
	// Whether npu-feature-discovery takes its labels away when it stops is unconfirmed.
	for _, key := range discoveryLabels() {
		if value, had := p.Labels[key]; had && !metav1.HasLabel(n.ObjectMeta, key) {
			metav1.SetMetaDataLabel(&n.ObjectMeta, key, value)
		}
	}
	if n.Labels[node.LabelPool] == p.pool.Name {
		return nil
	}
	owned, err := stack.Owned(n)
	if err != nil {
		return err
	}
	if owned.Labels == nil {
		owned.Labels = map[string]string{}
	}
	owned.Labels[node.LabelPool] = p.pool.Name
	text, err := json.Marshal(owned)
	metav1.SetMetaDataAnnotation(&n.ObjectMeta, node.AnnotationOwned, string(text))
	metav1.SetMetaDataLabel(&n.ObjectMeta, node.LabelPool, p.pool.Name)
	return err
}

// addStartAgent also proves that our image can be pulled, while the old stack is still whole.
func (a *adopter) addStartAgent() {
	objects := a.pending(func(c node.Component) bool { return c == "" || catalog.RoleOf(c) == catalog.Reporter })
	text := "Apply the namespaces, the CRDs and the agent, and wait until it has confirmed each node's pool."
	a.plan.Add(text, nil, func(ctx context.Context, progress *plan.Progress) error {
		if err := a.writeAll(ctx, objects, asRendered); err != nil {
			return err
		}
		return a.client.Await(ctx, a.Timeout, progress.Say, func(ctx context.Context) (string, error) {
			nodes, err := a.currentNodes(ctx)
			var silent []string
			for _, p := range a.nodes {
				n := nodes[p.Name]
				if !a.rendersOn(node.Agent, n.Node) || !n.Up() {
					continue
				}
				if !n.Reported || n.Pool() == "" {
					silent = append(silent, n.Name)
				}
			}
			if len(silent) == 0 {
				return "", err
			}
			pods, err := a.podsOn(ctx, silent[0])
			state := "no pod yet"
			if pod := stack.PodOf(pods, node.Agent); pod != nil {
				state = stack.PodState(pod)
			}
			return fmt.Sprintf("waiting for the agent on %s (%s)", words.Some(silent), state), err
		})
	})
}

func (a *adopter) currentNodes(ctx context.Context) (map[string]stack.Node, error) {
	nodes, err := a.client.Nodes(ctx)
	byName := make(map[string]stack.Node, len(nodes))
	for _, n := range nodes {
		byName[n.Name] = stack.NewNode(n)
	}
	return byName, err
}

// daemonSetsOn returns the component's DaemonSets that would start a pod on the node.
func daemonSetsOn(workloads []stack.Workload, component node.Component, n *corev1.Node) []stack.Workload {
	return slices.DeleteFunc(slices.Clone(workloads), func(w stack.Workload) bool { return w.Component() != component || !w.RunsOn(n) })
}

// rendersOn says whether the policy puts a pod of the component on the node.
func (a *adopter) rendersOn(component node.Component, n *corev1.Node) bool {
	return len(daemonSetsOn(a.wanted, component, n)) > 0
}
