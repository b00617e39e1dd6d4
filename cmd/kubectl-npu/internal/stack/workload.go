package stack

import (
	"path"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	corev1helpers "k8s.io/component-helpers/scheduling/corev1"
	"k8s.io/component-helpers/scheduling/corev1/nodeaffinity"
	"k8s.io/klog/v2"
	kustomizeutil "sigs.k8s.io/kustomize/api/pkg/util"

	"github.com/npu-render/npu-render/cmd/kubectl-npu/internal/kube"
	"github.com/npu-render/npu-render/fn/node"
	"github.com/npu-render/npu-render/internal/catalog"
	"github.com/npu-render/npu-render/internal/catalog/kinds"
)

// Components lists the catalogue's components, and then any other that one of the workloads belongs to.
func Components(workloads ...Workload) []node.Component {
	var names []node.Component
	for _, component := range catalog.All() {
		names = append(names, component.Name)
	}
	for _, w := range workloads {
		if name := w.Component(); name != "" && !slices.Contains(names, name) {
			names = append(names, name)
		}
	}
	return names
}

// Workload is an object with pods, ours or someone else's.
type Workload struct{ kinds.Workload }

// Workloads returns those of the typed objects that have pods.
func Workloads[T kinds.Object](objects ...T) []Workload {
	var all []Workload
	for _, object := range objects {
		if workload, hasPods := kinds.WorkloadOf(object); hasPods {
			all = append(all, Workload{workload})
		}
	}
	return all
}

// DecodeWorkloads returns those of the untyped objects that have pods.
func DecodeWorkloads(objects ...*kube.Object) ([]Workload, error) {
	var all []Workload
	for _, object := range objects {
		kind, _ := kinds.Find(kinds.IDOf(object).GroupKind())
		if !kind.HasPods() {
			continue
		}
		typed := kind.New()
		if err := kube.Convert(object, typed); err != nil {
			return nil, err
		}
		all = append(all, Workloads(typed)...)
	}
	return all, nil
}

// HasPods says whether an object is a workload.
func HasPods(id kinds.ID) bool {
	kind, _ := kinds.Find(id.GroupKind())
	return kind.HasPods()
}

func (w Workload) String() string { return w.ID().String() }

// Pool is the pool that the workload serves, or "".
func (w Workload) Pool() string { return w.GetLabels()[node.LabelPool] }

// PodSelector is the selector in the form that list requests take.
func (w Workload) PodSelector() string { return metav1.FormatLabelSelector(w.Selector) }

// Component says which component the workload is: by its label or, for one
// that was not rendered, by its name or image. It is "" for anything else.
func (w Workload) Component() node.Component {
	if name := ComponentOf(w); name != "" {
		return name
	}
	for _, component := range catalog.All() {
		if w.isEarlierFormOf(component) {
			return component.Name
		}
	}
	return ""
}

// isEarlierFormOf recognises what openFuyao's operator or MindCluster's manifests installed.
func (w Workload) isEarlierFormOf(component catalog.Component) bool {
	kind := kinds.DaemonSet
	if component.Role == catalog.Service {
		kind = kinds.Deployment
	}
	if !w.Is(kind) {
		return false
	}
	named := slices.ContainsFunc(component.Earlier.Workloads, func(pattern string) bool {
		matched, _ := path.Match(pattern, w.GetName()) // The catalogue's patterns are well-formed.
		return matched
	})
	hasOwnImage := component.Earlier.Image != "" && w.RunsImage(component.Earlier.Image)
	return named || hasOwnImage
}

// RunsImage says whether a main container's ImageName is name.
func (w Workload) RunsImage(name string) bool {
	return slices.ContainsFunc(w.Template.Spec.Containers, func(c corev1.Container) bool { return ImageName(c.Image) == name })
}

// ImageName is the last element of an image's repository.
func ImageName(image string) string {
	repository, _, _ := kustomizeutil.SplitImageName(image)
	return path.Base(repository)
}

// ImageTag is an image's tag, or "".
func ImageTag(image string) string {
	_, tag, _ := kustomizeutil.SplitImageName(image)
	return tag
}

// RunsOn says whether the workload is a DaemonSet that would start a pod on the node.
func (w Workload) RunsOn(n *corev1.Node) bool {
	if n == nil || !w.Is(kinds.DaemonSet) {
		return false
	}
	if w.Pool() != "" && w.Pool() != n.Labels[node.LabelPool] {
		return false
	}
	pod := w.Template.Spec
	// An affinity that cannot be parsed matches nothing, for the controller too.
	selected, _ := nodeaffinity.GetRequiredNodeAffinity(&corev1.Pod{Spec: pod}).Match(n)
	_, repelled := corev1helpers.FindMatchingUntoleratedTaint(klog.Background(), n.Spec.Taints, pod.Tolerations, repels, true)
	return selected && !repelled
}

// repels leaves out the taints for a node's conditions, which every DaemonSet's pods tolerate.
func repels(taint *corev1.Taint) bool {
	return taint.Effect != corev1.TaintEffectPreferNoSchedule && !IsConditionTaint(taint)
}

// PodAmong returns a DaemonSet's current pod among those of one node, or nil.
// It goes by name, so it also serves a workload that was rendered and has no UID.
func (w Workload) PodAmong(pods []*corev1.Pod) *corev1.Pod {
	id := w.ID()
	return currentPod(pods, func(pod *corev1.Pod) bool { return ControllerOf(pod) == id })
}
