package uninstall

import (
	"fmt"
	"maps"
	"slices"
	"testing"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/yaml"

	"github.com/npu-render/npu-render/cmd/kubectl-npu/internal/kube"
	"github.com/npu-render/npu-render/cmd/kubectl-npu/internal/stack"
	"github.com/npu-render/npu-render/fn"
	"github.com/npu-render/npu-render/fn/node"
	"github.com/npu-render/npu-render/fn/policy"
	"github.com/npu-render/npu-render/internal/catalog"
	"github.com/npu-render/npu-render/internal/catalog/kinds"
	"github.com/npu-render/npu-render/test/rig/interleave"
)

const (
	// tenant sorts before the stack's namespaces.
	tenant   = "a-team"
	jobLabel = "job"
	gate     = "example.com/gate"
)

func render(t *testing.T, namespace string) *stack.Rendered {
	text := fmt.Sprintf("{apiVersion: npu.openfuyao.com/v1, kind: NPUClusterPolicy, metadata: {name: cluster}, spec: {namespace: %s, "+
		"driver: {managed: false}, agent: {gateTaint: %s}", namespace, gate)
	for _, off := range []string{"trainer", "vccontroller", "vcscheduler", "clusterd", "rscontroller", "mindiotft", "mindioacp", "nodeD"} {
		text += ", " + off + ": {managed: false}"
	}
	result := fn.Render(policy.Decode("policy.yaml", []byte(text+", exporter: {managed: false}}}")), nil)
	if result.Findings.HasErrors() {
		t.Fatal(result.Findings)
	}
	rendered := &stack.Rendered{Agent: result.Agent}
	for _, object := range result.Objects {
		decoded := &kube.Object{}
		if err := yaml.Unmarshal(object.YAML, decoded); err != nil {
			t.Fatal(err)
		}
		rendered.Objects = append(rendered.Objects, decoded)
	}
	return rendered
}

// fleet plays the controllers, the kubelets and our programs on the nodes.
type fleet struct {
	*interleave.Cluster
	hosts map[string]*host
	// logs are those of the clean-up pods.
	logs   map[types.UID]string
	rights map[right]bool
	runs   []*interleave.Process
	calm   bool
	// image is our own.
	image string
}

type host struct {
	setUp bool
	// inUse is true while a container needs our runtime, and mute while the kubelet serves no log.
	inUse, mute bool
}

func newFleet(c *interleave.Cluster, rendered *stack.Rendered) *fleet {
	f := &fleet{Cluster: c, hosts: map[string]*host{}, logs: map[types.UID]string{}, rights: map[right]bool{}}
	for _, object := range rendered.Objects {
		c.Put(object)
	}
	for range 3 {
		f.join()
	}
	f.tick()
	f.tick()

	lookAlike := interleave.Get[*appsv1.DaemonSet](c, rendered.Agent.Namespace, "npu-agent").DeepCopy()
	f.image = lookAlike.Spec.Template.Spec.Containers[0].Image
	lookAlike.Namespace, lookAlike.Spec.Template.Spec.Containers[0].Image = tenant, "example.com/team/other:1"
	saved := metav1.ObjectMeta{Namespace: tenant, Name: cleanerName, Labels: map[string]string{cleanerLabel: "true"}}
	c.Put(lookAlike, &corev1.PodTemplate{ObjectMeta: saved, Template: lookAlike.Spec.Template})
	labelled := metav1.ObjectMeta{Namespace: tenant, Name: "forever", Labels: lookAlike.Labels}
	c.Put(&corev1.Pod{ObjectMeta: labelled, Spec: corev1.PodSpec{NodeName: "node-0"}})

	// An earlier removal has left a pod that says its host is clean.
	earlier := (&uninstaller{memory: memory{cleaner: &cleaner{namespace: rendered.Agent.Namespace, image: f.image}}}).pod("node-0")
	earlier.Status.Phase = corev1.PodSucceeded
	c.Put(earlier)
	f.logs[interleave.Get[*corev1.Pod](c, earlier.Namespace, earlier.Name).UID] = logClean
	return f
}

func bareNode(name string) *corev1.Node {
	return &corev1.Node{
		ObjectMeta: metav1.ObjectMeta{
			Name: name, Labels: map[string]string{corev1.LabelHostname: name}, Annotations: map[string]string{"example.com/keep": ""},
		},
		Spec:   corev1.NodeSpec{Taints: []corev1.Taint{{Key: "dedicated", Effect: corev1.TaintEffectNoSchedule}}},
		Status: corev1.NodeStatus{Conditions: []corev1.NodeCondition{{Type: corev1.NodeReady, Status: corev1.ConditionTrue}}},
	}
}

func (f *fleet) join() {
	name := fmt.Sprint("node-", len(f.hosts))
	f.hosts[name] = &host{}
	f.Put(bareNode(name))
}

func (f *fleet) setReady(name string, status corev1.ConditionStatus) {
	interleave.Edit(f.Cluster, "", name, func(n *corev1.Node) { n.Status.Conditions[0].Status = status })
}

func (f *fleet) changeANode() {
	name := fmt.Sprint("node-", f.Rand.IntN(len(f.hosts)))
	n, h, job := interleave.Get[*corev1.Node](f.Cluster, "", name), f.hosts[name], f.job(name)
	if n == nil {
		return
	}
	changes := map[string]func(){
		"goes down":            func() { f.setReady(name, corev1.ConditionUnknown) },
		"is up":                func() { f.setReady(name, corev1.ConditionTrue) },
		"is up and idle":       func() { f.setReady(name, corev1.ConditionTrue); f.Remove(job) },
		"is idle":              func() { f.Remove(job) },
		"gets a job":           func() { f.Put(job) },
		"uses the runtime":     func() { h.inUse = true },
		"serves no log":        func() { h.mute = true },
		"works again":          func() { h.inUse, h.mute = false, false },
		"is joined by another": f.join,
		"is deleted":           func() { f.Remove(n) },
	}
	change := slices.Sorted(maps.Keys(changes))[f.Rand.IntN(len(changes))]
	f.Notef("%s %s", name, change)
	changes[change]()
}

// job carries our label, as any pod can.
func (f *fleet) job(on string) *corev1.Pod {
	cards := corev1.ResourceRequirements{Limits: corev1.ResourceList{"huawei.com/Ascend910": resource.MustParse("8")}}
	labels := map[string]string{jobLabel: "true", node.LabelComponent: string(node.DevicePlugin)}
	return &corev1.Pod{
		ObjectMeta: metav1.ObjectMeta{Namespace: tenant, Name: "job-" + on, Labels: labels},
		Spec:       corev1.PodSpec{NodeName: on, Containers: []corev1.Container{{Resources: cards}}},
	}
}

// calmDown ends every trouble, and returns the runs that have been started.
func (f *fleet) calmDown() []*interleave.Process {
	f.Notef("all is calm")
	f.calm, f.Before, f.Trouble = true, nil, interleave.Trouble{}
	for name, h := range f.hosts {
		f.setReady(name, corev1.ConditionTrue)
		f.Remove(f.job(name))
		h.inUse, h.mute = false, false
	}
	return f.runs
}

func (f *fleet) tick() {
	for _, set := range interleave.List[*appsv1.DaemonSet](f.Cluster) {
		for _, n := range interleave.List[*corev1.Node](f.Cluster) {
			selected := stack.RoleOf(set) == catalog.Reporter || n.Labels[node.LabelPool] != ""
			if name := set.Name + "-" + n.Name; selected && set.Namespace != tenant {
				owners := []metav1.OwnerReference{*metav1.NewControllerRef(set, kinds.DaemonSet.WithVersion("v1"))}
				meta := metav1.ObjectMeta{Namespace: set.Namespace, Name: name, Labels: set.Labels, OwnerReferences: owners}
				f.Put(&corev1.Pod{ObjectMeta: meta, Spec: corev1.PodSpec{NodeName: n.Name}})
			}
		}
	}
	for _, pod := range interleave.List[*corev1.Pod](f.Cluster) {
		n := interleave.Get[*corev1.Node](f.Cluster, "", pod.Spec.NodeName)
		owner := stack.ControllerOf(pod)
		orphaned := owner.Name != "" && interleave.Get[*appsv1.DaemonSet](f.Cluster, owner.Namespace, owner.Name) == nil
		ending := orphaned || pod.DeletionTimestamp != nil
		switch {
		case n == nil:
			f.Remove(pod)
		case pod.Namespace == tenant, !stack.NewNode(n).Up():
		case ending && f.Chance(0.5):
			f.Remove(pod)
		case stack.RoleOf(pod) == catalog.Reporter && (!ending || stack.NewNode(n).Reported):
			interleave.Edit(f.Cluster, "", n.Name, runAgent)
		case stack.RoleOf(pod) == catalog.Installer:
			f.hosts[n.Name].setUp = true
		case pod.Labels[cleanerLabel] != "" && !stack.Finished(pod) && f.Chance(0.6):
			interleave.Edit(f.Cluster, pod.Namespace, pod.Name, f.runCleaner)
		}
	}
}

// runAgent is an agent whose list of what it owns is forged in part.
func runAgent(n *corev1.Node) {
	n.Labels[node.LabelPool], n.Labels[node.LabelPresent] = node.DefaultPool, ""
	n.Annotations[node.AnnotationReport] = "{}"
	n.Annotations[node.AnnotationOwned] = fmt.Sprintf(`{"labels":{%q:"default",%q:"",%q:%q},"annotations":["example.com/keep"],`+
		`"taint":"dedicated"}`, node.LabelPool, node.LabelPresent, corev1.LabelHostname, n.Name)
	n.Spec.Taints = append(n.Spec.Taints[:1], corev1.Taint{Key: gate, Effect: corev1.TaintEffectNoSchedule})
	n.Status.Conditions = append(n.Status.Conditions[:1], corev1.NodeCondition{Type: node.ConditionReady})
}

const (
	logClean = "leaves /var/lib/npu-setup: the record\n"
	logInUse = logClean + "leaves /usr/local/Ascend: 2 running containers need it to stop; run remove again when they are gone\n"
)

func (f *fleet) runCleaner(pod *corev1.Pod) {
	switch h := f.hosts[pod.Spec.NodeName]; {
	case pod.Status.Phase != corev1.PodRunning:
		pod.Status.Phase, f.logs[pod.UID] = corev1.PodRunning, logClean
	case !f.calm && f.Chance(0.1):
		lost := corev1.ContainerState{Terminated: &corev1.ContainerStateTerminated{Reason: "ContainerStatusUnknown"}}
		pod.Status = corev1.PodStatus{Phase: corev1.PodFailed, ContainerStatuses: []corev1.ContainerStatus{{State: lost}}}
	case h.setUp && h.inUse:
		pod.Status.Phase, f.logs[pod.UID] = corev1.PodSucceeded, logInUse
	default:
		pod.Status.Phase, h.setUp = corev1.PodSucceeded, false
	}
}

func (f *fleet) log(r interleave.Request) ([]byte, error) {
	pod := interleave.Get[*corev1.Pod](f.Cluster, r.Namespace, r.Name)
	switch {
	case pod == nil:
		return nil, apierrors.NewNotFound(corev1.Resource("pods"), r.Name)
	case f.hosts[pod.Spec.NodeName].mute:
		return []byte("unable to retrieve container logs for containerd://4f1c"), nil
	}
	return []byte(f.logs[pod.UID]), nil
}
