package adopt

import (
	"cmp"
	"context"
	"slices"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/npu-render/npu-render/cmd/kubectl-npu/internal/kube"
	"github.com/npu-render/npu-render/cmd/kubectl-npu/internal/running"
	"github.com/npu-render/npu-render/cmd/kubectl-npu/internal/settings"
	"github.com/npu-render/npu-render/cmd/kubectl-npu/internal/stack"
	"github.com/npu-render/npu-render/fn/node"
	"github.com/npu-render/npu-render/internal/catalog"
	"github.com/npu-render/npu-render/internal/catalog/kinds"
)

// survey is the cluster as adoption finds it.
type survey struct {
	stack *running.Stack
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
	// orphans stand for the old DaemonSets that an earlier run has deleted, while pods of theirs still run.
	orphans []stack.Workload
	// handedOver holds the components that have old DaemonSets or old pods.
	handedOver map[node.Component]bool
	// otherCRDs holds, by release, the CRDs that Helm installed and the policy does not render.
	otherCRDs map[running.HelmRelease][]kinds.ID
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

// oldPod is what the plan needs of a pod. A fleet has thousands.
type oldPod struct {
	// workload is the old DaemonSet, or the orphan that stands for it.
	workload    kinds.ID
	component   node.Component
	node        string
	hasStopHook bool
}

func newOldPod(pod *corev1.Pod, workload kinds.ID, component node.Component) oldPod {
	hasStopHook := func(c corev1.Container) bool { return c.Lifecycle != nil && c.Lifecycle.PreStop != nil }
	return oldPod{workload, component, pod.Spec.NodeName, slices.ContainsFunc(pod.Spec.Containers, hasStopHook)}
}

func takeSurvey(ctx context.Context, client *kube.Client, options Options) (*survey, error) {
	s := &survey{handedOver: map[node.Component]bool{}}
	var err error
	if s.stack, err = running.Read(ctx, client, options.Options); err != nil {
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
	s.policy = s.stack.Policy
	if s.policy != nil {
		if s.owned, err = findOwned(ctx, client); err != nil {
			return nil, err
		}
	}
	if err := s.findWorkloads(ctx, client); err != nil {
		return nil, err
	}
	if err := s.findOtherCRDs(ctx, client); err != nil {
		return nil, err
	}
	return s, s.findOldPods(ctx, client)
}

func (s *survey) findWorkloads(ctx context.Context, client *kube.Client) (err error) {
	if operator := s.stack.Operator; operator != nil {
		if s.operator, err = client.Get(ctx, operator.ID()); err != nil {
			return err
		}
	}
	if discovery := s.stack.Discovery; discovery != nil {
		if s.discovery, err = client.Get(ctx, discovery.ID()); err != nil {
			return err
		}
	}
	// A DaemonSet with the very name of a rendered one is that component's, whatever it runs.
	unrecognised := slices.DeleteFunc(slices.Clone(s.stack.Foreign), func(w stack.Workload) bool {
		return w.Component() != "" || s.live[w.ID()] == nil
	})
	for _, workload := range slices.Concat(s.stack.Earlier, unrecognised) {
		if stack.Generated(workload) || !s.fileAsOldOrKept(workload) {
			continue
		}
		if s.live[workload.ID()], err = client.Get(ctx, workload.ID()); err != nil {
			return err
		}
	}
	return nil
}

// fileAsOldOrKept adds a component's workload to one of the two lists, and says whether it is old.
func (s *survey) fileAsOldOrKept(workload stack.Workload) bool {
	candidates := slices.DeleteFunc(slices.Clone(s.wanted), func(w stack.Workload) bool { return w.ID() != workload.ID() })
	if len(candidates) == 0 && !running.ServesSoC(workload) {
		component := workload.Component()
		candidates = slices.DeleteFunc(slices.Clone(s.wanted), func(w stack.Workload) bool {
			return w.Component() != component || !sameKind(w, workload)
		})
	}
	switch {
	case len(candidates) > 0:
		successor := settings.MostLike(workload.Template.Spec, candidates)
		s.old = append(s.old, oldWorkload{workload, successor.Component(), successor})
	case workload.Component() != "":
		s.kept = append(s.kept, workload)
	}
	return len(candidates) > 0
}

func sameKind(a, b stack.Workload) bool { return a.Is(b.ID().GroupKind()) }

func (s *survey) findOldPods(ctx context.Context, client *kube.Client) error {
	err := kube.Each(ctx, client.CoreV1().Pods("").List, metav1.ListOptions{LabelSelector: stack.Adopting}, func(pod *corev1.Pod) {
		if !s.isMarked(pod) {
			return
		}
		orphan := orphanOf(pod)
		if !slices.ContainsFunc(s.orphans, func(w stack.Workload) bool { return w.ID() == orphan.ID() }) {
			s.orphans = append(s.orphans, orphan)
		}
		s.oldPods = append(s.oldPods, newOldPod(pod, orphan.ID(), orphan.Component()))
	})
	if err != nil {
		return err
	}
	for _, workload := range s.oldDaemonSets() {
		s.handedOver[workload.component] = true
		err := eachPodOf(ctx, client, workload.Workload, func(pod *corev1.Pod) {
			s.oldPods = append(s.oldPods, newOldPod(pod, workload.ID(), workload.component))
		})
		if err != nil {
			return err
		}
	}
	for _, pod := range s.oldPods {
		s.handedOver[pod.component] = true
	}
	for _, workload := range s.stack.Workloads {
		if workload.Is(kinds.DaemonSet) && running.Adopting(workload) && catalog.RoleOf(workload.Component()) != catalog.Reporter {
			s.handedOver[workload.Component()] = true
		}
	}
	return nil
}

func (s *survey) oldDaemonSets() []oldWorkload {
	return slices.DeleteFunc(slices.Clone(s.old), func(w oldWorkload) bool { return !w.Is(kinds.DaemonSet) })
}

// eachPodOf goes by owner, because MindCluster's device plugins all have one selector.
func eachPodOf(ctx context.Context, client *kube.Client, workload stack.Workload, visit func(*corev1.Pod)) error {
	selected := metav1.ListOptions{LabelSelector: workload.PodSelector()}
	return kube.Each(ctx, client.CoreV1().Pods(workload.GetNamespace()).List, selected, func(pod *corev1.Pod) {
		if metav1.IsControlledBy(pod, workload) {
			visit(pod)
		}
	})
}

// isMarked says whether a pod is an old one that an adoption has taken. A tenant can put the mark on its own.
func (s *survey) isMarked(pod *corev1.Pod) bool {
	component := node.Component(pod.Labels[stack.Adopting])
	return component != "" && s.stack.MayHold(pod.Namespace, component)
}

// podsOn lists the old and the new stack's pods on a node.
func (a *adopter) podsOn(ctx context.Context, name string) ([]*corev1.Pod, error) {
	pods, err := a.client.PodsOn(ctx, name)
	return slices.DeleteFunc(pods, func(pod *corev1.Pod) bool {
		if pod.Labels[stack.Adopting] != "" {
			return !a.isMarked(pod)
		}
		return !a.stack.OwnsPod(pod)
	}), err
}

// orphanOf makes a DaemonSet of a marked pod, whose name still begins with that of its old one.
func orphanOf(pod *corev1.Pod) stack.Workload {
	orphan := &appsv1.DaemonSet{}
	orphan.Spec.Selector, orphan.Spec.Template.Spec = &metav1.LabelSelector{}, pod.Spec
	orphan.Namespace, orphan.Name = pod.Namespace, strings.TrimSuffix(pod.GenerateName, "-")
	orphan.Labels = map[string]string{node.LabelComponent: pod.Labels[stack.Adopting]}
	return stack.Workloads(orphan)[0]
}

// unfinished says whether anything is still the old stack's, or half-way.
func (s *survey) unfinished() bool {
	halfWay := slices.ContainsFunc(s.stack.Nodes, func(n stack.Node) bool { return running.Adopting(n) })
	for _, object := range s.live {
		halfWay = halfWay || running.Adopting(object)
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
