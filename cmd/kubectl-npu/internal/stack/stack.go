// Package stack reads what is installed in a cluster: the workloads, the
// agent's configuration and reports, and who is using the NPUs.
package stack

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/npu-render/npu-render/cmd/internal/words"
	"github.com/npu-render/npu-render/cmd/kubectl-npu/internal/kube"
	"github.com/npu-render/npu-render/fn/node"
	"github.com/npu-render/npu-render/internal/catalog"
	"github.com/npu-render/npu-render/internal/catalog/kinds"
)

// ErrNotInstalled means that the cluster holds none of the rendered workloads.
var ErrNotInstalled = errors.New("the NPU stack is not installed in this cluster")

// Stack is a cluster at one moment.
type Stack struct {
	Territory
	// Config is nil where the agent is unmanaged or gone.
	Config *node.Config
	// Workloads are the rendered ones.
	Workloads []Workload
	// Foreign are the other DaemonSets, of any namespace and any author.
	Foreign []Workload
	// LookAlikes have the marks of a rendered workload or agent's configuration, outside the Territory.
	LookAlikes []kinds.ID
	// Nodes are all nodes, with or without NPUs, by name.
	Nodes []Node
}

// Read takes a few paged lists, whatever the size of the cluster.
func Read(ctx context.Context, client *kube.Client) (*Stack, error) {
	return ReadWith(ctx, client, nil)
}

// ReadWith is Read for a user who may have named a policy, whose namespaces then count as the stack's.
func ReadWith(ctx context.Context, client *kube.Client, rendered *Rendered) (*Stack, error) {
	var (
		stack       Stack
		daemonSets  []*appsv1.DaemonSet
		deployments []*appsv1.Deployment
		configs     []*corev1.ConfigMap
		others      []Workload
		group       sync.WaitGroup
		errs        [6]error
	)
	for i, read := range []func() error{
		func() error {
			return kube.Each(ctx, client.CoreV1().Nodes().List, metav1.ListOptions{}, func(n *corev1.Node) {
				n.ManagedFields, n.Status.Images = nil, nil
				stack.Nodes = append(stack.Nodes, NewNode(n))
			})
		},
		func() (err error) { daemonSets, err = client.DaemonSets(ctx); return err },
		func() (err error) { deployments, err = client.Deployments(ctx, node.LabelComponent); return err },
		func() (err error) { configs, err = listConfigs(ctx, client); return err },
		func() (err error) { others, err = readOtherWorkloads(ctx, client); return err },
		func() (err error) { stack.Territory, err = readTerritory(ctx, client, rendered); return err },
	} {
		group.Go(func() { errs[i] = read() })
	}
	group.Wait()
	// The first in the list rather than in time, so that the message is always the same.
	if err := cmp.Or(errs[:]...); err != nil {
		return nil, err
	}
	workloads := slices.Concat(Workloads(daemonSets...), Workloads(deployments...), others)
	if rendered == nil {
		if err := stack.presume(workloads); err != nil {
			return nil, err
		}
	}
	stack.sortWorkloads(workloads)
	if err := stack.chooseConfig(configs); err != nil {
		return nil, err
	}
	return &stack, nil
}

func (s *Stack) sortWorkloads(workloads []Workload) {
	for _, workload := range workloads {
		if s.Owns(workload) {
			s.Workloads = append(s.Workloads, workload)
			continue
		}
		if workload.Is(kinds.DaemonSet) {
			s.Foreign = append(s.Foreign, workload)
		}
		if Generated(workload) {
			s.LookAlikes = append(s.LookAlikes, workload.ID())
		}
	}
}

// readOtherWorkloads lists the kinds of workload besides DaemonSet and Deployment that some
// component has. Those two go through the typed client, which needs no discovery.
func readOtherWorkloads(ctx context.Context, client *kube.Client) ([]Workload, error) {
	var objects []*kube.Object
	for _, kind := range kinds.Rendered() {
		if !kind.HasPods() || kind.GroupKind == kinds.DaemonSet || kind.GroupKind == kinds.Deployment {
			continue
		}
		found, err := client.List(ctx, kind.GroupKind, metav1.ListOptions{LabelSelector: node.LabelComponent})
		if err != nil {
			return nil, err
		}
		objects = append(objects, found...)
	}
	return DecodeWorkloads(objects...)
}

// ReadInstalled is Read, but fails with ErrNotInstalled where there is no stack.
func ReadInstalled(ctx context.Context, client *kube.Client) (*Stack, error) {
	stack, err := Read(ctx, client)
	if err != nil {
		return nil, err
	}
	return stack, stack.CheckInstalled()
}

// CheckInstalled fails with ErrNotInstalled where there is no stack.
func (s *Stack) CheckInstalled() error {
	switch {
	case s.Installed():
		return nil
	case len(s.LookAlikes) > 0:
		return fmt.Errorf("%w (outside its namespaces, and so ignored: %s)", ErrNotInstalled, words.Some(words.Each(s.LookAlikes)))
	}
	return ErrNotInstalled
}

// Generated says whether an object has the renderer's mark. Anyone can set that: see Territory.Owns.
func Generated(object metav1.Object) bool {
	return object.GetAnnotations()[node.AnnotationGenerated] == "true"
}

// ComponentOf returns the component that an object or pod says it belongs to, or "".
func ComponentOf(object metav1.Object) node.Component {
	return node.Component(object.GetLabels()[node.LabelComponent])
}

// RoleOf returns the role of the component that an object or pod belongs to.
func RoleOf(object metav1.Object) catalog.Role { return catalog.RoleOf(ComponentOf(object)) }

// Installed says whether any rendered workload exists.
func (s *Stack) Installed() bool { return len(s.Workloads) > 0 }

// Pool returns a pool of the agent's configuration, or nil.
func (s *Stack) Pool(name string) *node.Pool {
	if s.Config != nil {
		for i := range s.Config.Pools {
			if s.Config.Pools[i].Name == name {
				return &s.Config.Pools[i]
			}
		}
	}
	return nil
}

// Gate is the taint that keeps pods off a node until its NPUs are ready.
func (s *Stack) Gate() *corev1.Taint {
	taint := &corev1.Taint{Key: node.DefaultGateTaint, Effect: corev1.TaintEffectNoSchedule}
	if s.Config != nil {
		taint.Key = s.Config.GateTaint
	}
	return taint
}

// PoolNames lists the configured pools or, without a configuration, those that have workloads.
func (s *Stack) PoolNames() []string {
	var names []string
	if s.Config != nil {
		for _, pool := range s.Config.Pools {
			names = append(names, pool.Name)
		}
		return names
	}
	for _, workload := range s.Workloads {
		if pool := workload.Pool(); pool != "" {
			names = append(names, pool)
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// NPUNodes returns the nodes that have, or have had, NPUs.
func (s *Stack) NPUNodes() []Node {
	return slices.DeleteFunc(slices.Clone(s.Nodes), func(n Node) bool { return !n.HasNPUs() })
}

// NPUNode returns the node of that name, which must have NPUs.
func (s *Stack) NPUNode(name string) (Node, error) {
	i := slices.IndexFunc(s.Nodes, func(n Node) bool { return n.Name == name })
	switch {
	case i < 0:
		return Node{}, &NameError{fmt.Sprintf("there is no node %q", name)}
	case !s.Nodes[i].HasNPUs():
		return Node{}, &NameError{fmt.Sprintf("no NPU has been seen on node %s; if it has some, check that the agent runs there", name)}
	}
	return s.Nodes[i], nil
}

// CheckPool fails for a name that is neither empty nor a pool's.
func (s *Stack) CheckPool(name string) error {
	if known := s.PoolNames(); name != "" && !slices.Contains(known, name) {
		return &NameError{fmt.Sprintf("there is no pool %q; the cluster has %s", name, words.Some(known))}
	}
	return nil
}

// NameError means that the user named a node or pool that cannot be meant.
type NameError struct{ Message string }

func (e *NameError) Error() string { return e.Message }

// AgentBehind says whether a node's report still names another driver or layout than its
// pool does. A kubelet takes a minute or two to show a pod a changed ConfigMap.
func (s *Stack) AgentBehind(n Node) bool {
	pool := s.Pool(n.Pool())
	behindOnDriver := pool != nil && n.Report.DriverDesired != pool.DriverVersion
	behind := behindOnDriver || s.agentBehindOnLayout(n)
	return n.Reported && behind
}
