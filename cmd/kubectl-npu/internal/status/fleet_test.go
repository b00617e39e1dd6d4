package status

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/npu-render/npu-render/cmd/kubectl-npu/internal/stack"
	"github.com/npu-render/npu-render/fn/node"
	"github.com/npu-render/npu-render/internal/ascend"
)

const ascend910 = "huawei.com/Ascend910"

var now = time.Date(2026, 1, 2, 3, 4, 5, 0, time.UTC)

// fleet is a cluster's objects. It starts with the healthy nodes a and b, each with
// eight 910B cards, under MindCluster 7.3.0 with Volcano and ClusterD.
type fleet struct {
	t    *testing.T
	pool node.Pool
	a, b *server
	// workloads are keyed by component.
	workloads  map[node.Component]*appsv1.DaemonSet
	clusterD   *appsv1.Deployment
	configMaps []*corev1.ConfigMap
	pods       []*corev1.Pod
}

// server is a Node, with what its programs publish.
type server struct {
	*corev1.Node
	report node.Report
	// own are the lists of the device plugin's ConfigMap, and merged those of ClusterD's. With nil there is no entry.
	own, merged map[string]string
	manual      string
}

func cardNames(numbers ...int) (names []string) {
	for _, number := range numbers {
		names = append(names, fmt.Sprint("Ascend910-", number))
	}
	return names
}

func newServer(name string, subnet int) *server {
	s := &server{Node: &corev1.Node{ObjectMeta: metav1.ObjectMeta{Name: name, Annotations: map[string]string{}, Labels: map[string]string{
		node.LabelPool: "train", "accelerator": "huawei-Ascend910", "accelerator-type": "module-910b-8", "nodeDEnable": "on",
		"kubernetes.io/arch": "arm64", "host-arch": "huawei-arm",
	}}}}
	s.report = node.Report{Version: node.ReportVersion, Chip: node.Chip910B, Expected: 8, Present: 8, Healthy: 8}
	s.report.Seen = node.Seen{KubeletBoot: "first", AcceleratorType: "module-910b-8"}
	s.Status.NodeInfo.BootID = "first"
	s.Status.Conditions = []corev1.NodeCondition{
		{Type: corev1.NodeReady, Status: corev1.ConditionTrue},
		{Type: node.ConditionReady, Status: corev1.ConditionTrue, Reason: "Ready", LastHeartbeatTime: metav1.NewTime(now)},
	}
	s.offer(ascend910, 8, 8)
	var base []string
	for i := range 8 {
		base = append(base, fmt.Sprintf(`"Ascend910-%d":{"IP":"10.0.%d.%d","SuperDeviceID":0}`, i, subnet, i+1))
	}
	s.Annotations["baseDeviceInfos"] = "{" + strings.Join(base, ",") + "}"
	s.own = map[string]string{ascend910: strings.Join(cardNames(0, 1, 2, 3, 4, 5, 6, 7), ","), ascend910 + "-Fault": "[]"}
	s.merged = maps.Clone(s.own)
	return s
}

func (s *server) offer(name corev1.ResourceName, capacity, allocatable int64) {
	if s.Status.Capacity == nil {
		s.Status.Capacity, s.Status.Allocatable = corev1.ResourceList{}, corev1.ResourceList{}
	}
	s.Status.Capacity[name] = *resource.NewQuantity(capacity, resource.DecimalSI)
	s.Status.Allocatable[name] = *resource.NewQuantity(allocatable, resource.DecimalSI)
}

// notReady is the agent's verdict.
func (s *server) notReady(reason node.Reason, healthy int) {
	condition := &s.Status.Conditions[1]
	condition.Status, condition.Reason, condition.Message = corev1.ConditionFalse, string(reason), "says the agent"
	s.report.Healthy = healthy
}

func (s *server) goDown() { s.Status.Conditions[0].Status = corev1.ConditionUnknown }

func faultRecord(kind string, number int, code, level string) string {
	return fmt.Sprintf(`[{"fault_type":%q,"npu_name":"Ascend910-%d","fault_level":%q,"fault_handling":%[3]q,"fault_code":%q}]`,
		kind, number, level, code)
}

// breakCard leaves one card unhealthy in everyone's eyes.
func (s *server) breakCard(number int, code, level string) {
	for _, lists := range []map[string]string{s.own, s.merged} {
		lists[ascend910+"-Fault"], lists[ascend910+"-Unhealthy"] = faultRecord("CardUnhealthy", number, code, level), cardNames(number)[0]
	}
	s.offer(ascend910, 8, 7)
	s.notReady(node.ReasonDevicesUnhealthy, 7)
	s.report.Faults = []node.Fault{{Card: cardNames(number)[0], Code: code, Level: level}}
}

// dropLink leaves the kubelet's counts and the agent's verdict as they are.
func (s *server) dropLink(number int) {
	for _, lists := range []map[string]string{s.own, s.merged} {
		lists[ascend910+"-Fault"] = faultRecord("CardNetworkUnhealthy", number, "81078603", "PreSeparateNPU")
		lists[ascend910+"-NetworkUnhealthy"] = cardNames(number)[0]
	}
	s.report.Warnings = []node.Fault{{Card: cardNames(number)[0], Code: "81078603", Level: "PreSeparateNPU"}}
}

func labelled(component node.Component, name string) metav1.ObjectMeta {
	return metav1.ObjectMeta{Namespace: "ns", Name: name, Labels: map[string]string{node.LabelComponent: string(component)}}
}

func newFleet(t *testing.T) *fleet {
	f := &fleet{t: t, a: newServer("a", 1), b: newServer("b", 2), workloads: map[node.Component]*appsv1.DaemonSet{}}
	f.pool = node.Pool{Name: "train", LegacyLabels: true}
	f.pool.Managed = []node.Component{node.Driver, node.OCIRuntime, node.DevicePlugin, node.NodeD}
	for _, component := range f.pool.Managed {
		set := &appsv1.DaemonSet{ObjectMeta: labelled(component, string(component))}
		set.Labels[node.LabelPool], set.Spec.Template.Spec.Containers = "train", make([]corev1.Container, 1)
		set.Status = appsv1.DaemonSetStatus{DesiredNumberScheduled: 2, CurrentNumberScheduled: 2, UpdatedNumberScheduled: 2, NumberAvailable: 2}
		f.workloads[component] = set
	}
	f.startPluginWith("-volcanoType=true")
	f.clusterD = &appsv1.Deployment{ObjectMeta: labelled(node.ClusterD, "clusterd")}
	f.clusterD.Spec.Replicas = new(int32(1))
	f.clusterD.Status = appsv1.DeploymentStatus{Replicas: 1, UpdatedReplicas: 1, AvailableReplicas: 1}
	f.useClusterD("v7.3.0")
	return f
}

func (f *fleet) useClusterD(release string) {
	f.clusterD.Spec.Template.Spec.Containers = []corev1.Container{{Name: "clusterd", Image: "example.com/clusterd:" + release}}
}

func (f *fleet) startPluginWith(args ...string) {
	f.workloads[node.DevicePlugin].Spec.Template.Spec.Containers[0].Args = args
}

func (f *fleet) withoutVolcano() { f.startPluginWith() }

func (f *fleet) configMap(namespace, name, key, text string) *corev1.ConfigMap {
	configMap := &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: name}, Data: map[string]string{key: text}}
	f.configMaps = append(f.configMaps, configMap)
	return configMap
}

// job adds a pod of a Job. cards is what the device plugin has written on it.
func (f *fleet) job(name, on string, limit corev1.ResourceName, units int64, cards ...string) *corev1.Pod {
	pod := &corev1.Pod{ObjectMeta: metav1.ObjectMeta{
		Namespace: "team", Name: name + "-" + on, Annotations: map[string]string{"huawei.com/AscendReal": strings.Join(cards, ",")},
		OwnerReferences: []metav1.OwnerReference{{APIVersion: "batch/v1", Kind: "Job", Name: name, Controller: new(true)}},
	}}
	limits := corev1.ResourceList{limit: *resource.NewQuantity(units, resource.DecimalSI)}
	pod.Spec = corev1.PodSpec{NodeName: on, Containers: []corev1.Container{{Resources: corev1.ResourceRequirements{Limits: limits}}}}
	f.pods = append(f.pods, pod)
	return pod
}

// unready gives a component a pod that is not ready. Its container waits for that reason, if there is one.
func (f *fleet) unready(component node.Component, on, reason string) {
	f.workloads[component].Status.NumberAvailable--
	pod := &corev1.Pod{ObjectMeta: labelled(component, string(component)+"-"+on), Spec: corev1.PodSpec{NodeName: on}}
	pod.OwnerReferences = []metav1.OwnerReference{{APIVersion: "apps/v1", Kind: "DaemonSet", Name: string(component), Controller: new(true)}}
	pod.Status.ContainerStatuses = []corev1.ContainerStatus{
		{Name: "main", Image: "image", State: corev1.ContainerState{Waiting: &corev1.ContainerStateWaiting{Reason: reason}}},
	}
	f.pods = append(f.pods, pod)
}

func (f *fleet) encode(value any) string {
	text, err := json.Marshal(value)
	if err != nil {
		f.t.Fatal(err)
	}
	return string(text)
}

func (f *fleet) observe() *observed {
	type lists struct {
		DeviceList map[string]string
		UpdateTime int64
	}
	live := &stack.Stack{Config: &node.Config{GateTaint: node.DefaultGateTaint, Pools: []node.Pool{f.pool}}}
	live.Territory = live.With("ns")
	live.Workloads = stack.Workloads(slices.Collect(maps.Values(f.workloads))...)
	if f.clusterD != nil {
		live.Workloads = append(live.Workloads, stack.Workloads(f.clusterD)...)
	}
	merged := map[string]lists{}
	for _, s := range []*server{f.a, f.b} {
		s.Annotations[node.AnnotationReport] = f.encode(s.report)
		live.Nodes = append(live.Nodes, stack.NewNode(s.Node))
		name := ascend.DeviceInfo.Prefix + s.Name
		if s.own != nil {
			text := f.encode(struct{ DeviceInfo lists }{lists{s.own, now.Unix()}})
			f.configMap("kube-system", name, "DeviceInfoCfg", text).Data["ManuallySeparateNPU"] = s.manual
		}
		if s.merged != nil {
			merged[name] = lists{s.merged, now.Unix()}
		}
	}
	f.configMap("mindx-dl", "cluster-info-device-0", "cluster-info-device-0", f.encode(merged))
	seen := observe(live, now)
	for _, configMap := range f.configMaps {
		seen.add(configMap)
	}
	return seen
}

func (f *fleet) report() *Report {
	seen := f.observe()
	for _, pod := range f.pods {
		if stack.ComponentOf(pod) == "" {
			seen.addUsage(pod)
		} else {
			seen.addPod(stack.ControllerOf(pod), pod)
		}
	}
	return seen.report("", nil)
}

// codes gives each problem as "error Code".
func codes(report *Report) string {
	var all []string
	for _, problem := range report.Problems {
		all = append(all, fmt.Sprint(problem.Severity, " ", problem.Code))
	}
	return strings.Join(all, ", ")
}

// shows compares without regard to the width of columns.
func shows(t *testing.T, text string, wanted ...string) {
	t.Helper()
	for _, want := range wanted {
		if !strings.Contains(strings.Join(strings.Fields(text), " "), want) {
			t.Errorf("no %q in:\n%s", want, text)
		}
	}
}
