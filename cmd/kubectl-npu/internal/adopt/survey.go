package adopt

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/npu-render/npu-render/cmd/kubectl-npu/internal/kube"
	"github.com/npu-render/npu-render/cmd/kubectl-npu/internal/stack"
	"github.com/npu-render/npu-render/fn/node"
	"github.com/npu-render/npu-render/internal/catalog"
	"github.com/npu-render/npu-render/internal/catalog/kinds"
)

var policyKind = schema.GroupKind{Group: "npu.openfuyao.com", Kind: "NPUClusterPolicy"}

// survey is the cluster as adoption finds it.
type survey struct {
	stack *stack.Stack
	// live holds the cluster's copies of the rendered objects and of the old workloads.
	live map[kinds.ID]*kube.Object
	// wanted are the rendered workloads.
	wanted []stack.Workload
	// policy, operator and discovery are the operator's own parts; each may be nil.
	policy, operator, discovery *kube.Object
	// owned is what deleting the old policy would delete.
	owned []ownedObject
	// old are the workloads that rendered ones take the place of, and kept those that none does.
	old  []oldWorkload
	kept []stack.Workload
	// oldPods are the old DaemonSets' pods, including those that an earlier run has marked.
	oldPods []oldPod
	// handedOver holds the components that have old DaemonSets or old pods.
	handedOver map[node.Component]bool
	// foreign are the rendered objects that exist, and were made by someone else.
	foreign []*kube.Object
}

type oldWorkload struct {
	stack.Workload
	component node.Component
	// successor is the rendered workload of the same name, else the component's that is most like this one.
	successor stack.Workload
}

// inPlace says whether the workload can be updated to its successor, and so keeps its UID.
func (w oldWorkload) inPlace() bool {
	return w.ID() == w.successor.ID() && equality.Semantic.DeepEqual(w.Selector, w.successor.Selector)
}

type oldPod struct {
	*corev1.Pod
	component node.Component
}

func takeSurvey(ctx context.Context, client *kube.Client, options Options) (*survey, error) {
	s := &survey{handedOver: map[node.Component]bool{}}
	var err error
	if s.stack, err = stack.ReadWith(ctx, client, options.Rendered); err != nil {
		return nil, err
	}
	if s.wanted, err = stack.DecodeWorkloads(options.Rendered.Objects...); err != nil {
		return nil, err
	}
	if s.live, err = s.stack.Live(ctx, client, options.Rendered); err != nil {
		return nil, err
	}
	for _, want := range options.Rendered.Objects {
		if live := s.live[kinds.IDOf(want)]; live != nil && !stack.Generated(live) {
			s.foreign = append(s.foreign, live)
		}
	}
	if s.policy, err = client.Get(ctx, kinds.NewID(policyKind, "", "cluster")); err != nil {
		return nil, err
	}
	if s.policy != nil {
		if s.owned, err = findOwned(ctx, client); err != nil {
			return nil, err
		}
	}
	if err := s.findWorkloads(ctx, client, options.Operator); err != nil {
		return nil, err
	}
	return s, s.findOldPods(ctx, client)
}

func (s *survey) findWorkloads(ctx context.Context, client *kube.Client, operator string) error {
	deployments, err := client.Deployments(ctx, "")
	if err != nil {
		return err
	}
	for _, workload := range slices.Concat(s.stack.Foreign, stack.Workloads(deployments...)) {
		switch ref := workload.ID(); {
		case stack.Generated(workload):
		case isOperator(workload, operator):
			s.operator, err = client.Get(ctx, ref)
		case workload.Is(kinds.DaemonSet) && isNamed(workload, "npu-feature-discovery"):
			s.discovery, err = client.Get(ctx, ref)
		case s.fileAsOldOrKept(workload):
			s.live[ref], err = client.Get(ctx, ref)
		}
		if err != nil {
			return err
		}
	}
	if s.operator == nil && operator != "" && operator != NoOperator {
		return &stack.NameError{Message: fmt.Sprintf("there is no Deployment %s", operator)}
	}
	return nil
}

func isOperator(workload stack.Workload, named string) bool {
	if !workload.Is(kinds.Deployment) {
		return false
	}
	if named != "" {
		return named == workload.GetNamespace()+"/"+workload.GetName()
	}
	return isNamed(workload, "npu-operator")
}

// isNamed allows for the release name that Helm puts in front.
func isNamed(workload stack.Workload, name string) bool {
	return strings.HasSuffix(workload.GetName(), name) || workload.RunsImage(name)
}

// fileAsOldOrKept adds a component's workload to one of the two lists, and says whether it is old.
func (s *survey) fileAsOldOrKept(workload stack.Workload) bool {
	candidates := slices.DeleteFunc(slices.Clone(s.wanted), func(w stack.Workload) bool { return w.ID() != workload.ID() })
	// The Atlas 200I SoC needs images of its own, so nothing rendered stands in for its DaemonSets.
	if len(candidates) == 0 && !strings.HasSuffix(workload.GetName(), "-1usoc") {
		component := workload.Component()
		candidates = slices.DeleteFunc(slices.Clone(s.wanted), func(w stack.Workload) bool {
			return w.Component() != component || !sameKind(w, workload)
		})
	}
	switch {
	case len(candidates) > 0:
		successor := mostLike(workload.Template.Spec, candidates)
		s.old = append(s.old, oldWorkload{workload, successor.Component(), successor})
	case workload.Component() != "":
		s.kept = append(s.kept, workload)
	}
	return len(candidates) > 0
}

func sameKind(a, b stack.Workload) bool { return a.Is(b.ID().GroupKind()) }

func (s *survey) findOldPods(ctx context.Context, client *kube.Client) error {
	marked, err := client.Pods(ctx, "", stack.Adopting)
	if err != nil {
		return err
	}
	for _, pod := range marked {
		s.oldPods = append(s.oldPods, oldPod{pod, node.Component(pod.Labels[stack.Adopting])})
	}
	for _, workload := range s.oldDaemonSets() {
		s.handedOver[workload.component] = true
		pods, err := podsOf(ctx, client, workload.Workload)
		if err != nil {
			return err
		}
		for _, pod := range pods {
			s.oldPods = append(s.oldPods, oldPod{pod, workload.component})
		}
	}
	for _, pod := range s.oldPods {
		s.handedOver[pod.component] = true
	}
	for _, workload := range s.stack.Workloads {
		if workload.Is(kinds.DaemonSet) && adopting(workload) && catalog.RoleOf(workload.Component()) != catalog.Reporter {
			s.handedOver[workload.Component()] = true
		}
	}
	return nil
}

func (s *survey) oldDaemonSets() []oldWorkload {
	return slices.DeleteFunc(slices.Clone(s.old), func(w oldWorkload) bool { return !w.Is(kinds.DaemonSet) })
}

// podsOf goes by owner, because MindCluster's device plugins all have one selector.
func podsOf(ctx context.Context, client *kube.Client, workload stack.Workload) ([]*corev1.Pod, error) {
	pods, err := client.Pods(ctx, workload.GetNamespace(), workload.PodSelector())
	return slices.DeleteFunc(pods, func(pod *corev1.Pod) bool { return !metav1.IsControlledBy(pod, workload) }), err
}

func adopting(object metav1.Object) bool {
	_, marked := object.GetAnnotations()[stack.Adopting]
	return marked
}

// unfinished says whether anything is still the old stack's, or half-way.
func (s *survey) unfinished() bool {
	halfWay := slices.ContainsFunc(s.stack.Nodes, func(n stack.Node) bool { return adopting(n) })
	for _, object := range s.live {
		halfWay = halfWay || adopting(object)
	}
	// On its own, a namespace or CRD of the right name is no stack.
	taken := len(s.foreign) > 0 && s.stack.Installed()
	return halfWay || taken || len(s.old)+len(s.oldPods)+len(s.owned) > 0
}

// touched returns every existing object that adoption changes or deletes, and the old policy.
func (s *survey) touched() []*kube.Object {
	all := slices.Concat([]*kube.Object{s.policy, s.operator, s.discovery}, s.foreign)
	for _, workload := range s.old {
		if workload.ID() != workload.successor.ID() {
			all = append(all, s.live[workload.ID()])
		}
	}
	return slices.DeleteFunc(all, func(o *kube.Object) bool { return o == nil })
}

// removed returns the old workloads that have to be deleted, by name.
func (s *survey) removed(kind schema.GroupKind) []kinds.ID {
	var refs []kinds.ID
	for _, workload := range s.old {
		if !workload.inPlace() && workload.ID().GroupKind() == kind {
			refs = append(refs, workload.ID())
		}
	}
	slices.SortFunc(refs, func(a, b kinds.ID) int { return cmp.Compare(a.String(), b.String()) })
	return refs
}

func (s *survey) isRemoved(ref kinds.ID) bool {
	return slices.Contains(s.removed(ref.GroupKind()), ref)
}
