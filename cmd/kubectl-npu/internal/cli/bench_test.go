package cli

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"os/exec"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	typedcorev1 "k8s.io/client-go/kubernetes/typed/core/v1"

	"github.com/npu-render/npu-render/cmd/kubectl-npu/internal/kube"
	"github.com/npu-render/npu-render/fn/node"
	"github.com/npu-render/npu-render/internal/ascend"
	"github.com/npu-render/npu-render/test/rig/testcluster"
	"github.com/npu-render/npu-render/test/rig/testtool"
)

const (
	fleetSize = 5000
	// auditReads logs every read, so that the requests of status can be checked.
	auditReads = "apiVersion: audit.k8s.io/v1\nkind: Policy\nomitStages: [RequestReceived]\nrules: [{level: Metadata, verbs: [get, list]}]\n"
)

// BenchmarkStatusOn5000Nodes times the built program against kubectl's listing, as JSON, of the
// nodes, the jobs' pods and the ConfigMaps. Every node has a job that holds four cards. Two pools
// make status also read every device plugin's pod, and one crashing plugin makes it read them once
// more. No controller runs, so the workloads' status is written here.
func BenchmarkStatusOn5000Nodes(b *testing.B) {
	listing := []string{"get", "nodes,pods,configmaps", "-A", "-l", "!" + node.LabelComponent}
	raceKubectl(b, newFleet(b), listing, []string{"status"},
		"5000 of 5000 NPU nodes ready", "[CrashLoop]", "40000 20000 20000", "#### ....")
}

// BenchmarkWhyOn5000Nodes asks, on the same fleet, about a job of 64 pods that each need a whole node, so that every
// node is tried and turned down. It reads the device plugins' pods too, for what they take from their nodes.
func BenchmarkWhyOn5000Nodes(b *testing.B) {
	cluster := newFleet(b)
	job, err := cluster.Apply(b.Context(), []byte(`{apiVersion: batch.volcano.sh/v1alpha1, kind: Job,
 metadata: {name: big, namespace: default},
 spec: {schedulerName: volcano, minAvailable: 64, tasks: [{name: w, replicas: 64, template: {spec: {runtimeClassName: ascend,
   nodeSelector: {accelerator-type: module-910b-8}, containers: [{name: main, image: job,
   resources: {requests: {huawei.com/Ascend910: 8}, limits: {huawei.com/Ascend910: 8}}}]}}}]}}`))
	if err != nil {
		b.Fatal(err)
	}
	_, err = cluster.Apply(b.Context(), fmt.Appendf(nil, `{apiVersion: scheduling.volcano.sh/v1beta1, kind: Queue, metadata: {name: default}}
---
{apiVersion: scheduling.volcano.sh/v1beta1, kind: PodGroup, metadata: {name: big-group, namespace: default,
 ownerReferences: [{apiVersion: batch.volcano.sh/v1alpha1, kind: Job, name: big, uid: %q, controller: true}]},
 spec: {minMember: 64, queue: default, minResources: {huawei.com/Ascend910: 512}}, status: {phase: Pending}}`, job[0].GetUID()))
	if err != nil {
		b.Fatal(err)
	}
	const ready = `{"status": {"observedGeneration": 1, "replicas": 1, "updatedReplicas": 1, "readyReplicas": 1, "availableReplicas": 1}}`
	for _, name := range []string{"volcano-scheduler", "volcano-controllers"} {
		_, err := cluster.Client.AppsV1().Deployments(ascend.VolcanoNamespace).
			Patch(b.Context(), name, types.MergePatchType, []byte(ready), metav1.PatchOptions{}, "status")
		if err != nil {
			b.Fatal(err)
		}
	}
	raceKubectl(b, cluster, []string{"get", "nodes,pods,configmaps", "-A"}, []string{"why", "big"},
		"64 pods need 8 cards each, and no node has room", "npu-0000 has 4 free (default/job-npu-0000)", "and 4997 more nodes [CardsInUse]")
}

func newFleet(b *testing.B) *testcluster.Cluster {
	cluster := testcluster.New(b, testcluster.Options{Controllers: []string{"serviceaccount-controller"}, AuditPolicy: auditReads})
	if err := populate(b, cluster); err != nil {
		b.Fatal(err)
	}
	return cluster
}

// raceKubectl runs a listing and one of our commands in turn. Ours must exit with 1, and print each of the texts.
func raceKubectl(b *testing.B, cluster *testcluster.Cluster, listing, args []string, texts ...string) {
	timed := func(code int, program string, args ...string) (time.Duration, string) {
		command := exec.CommandContext(b.Context(), program, append(args, "--kubeconfig", cluster.Kubeconfig)...)
		var stdout, stderr strings.Builder
		command.Stdout, command.Stderr = &stdout, &stderr
		if code == exitOK {
			command.Stdout = io.Discard
		}
		begin := time.Now()
		if err := command.Run(); command.ProcessState.ExitCode() != code {
			b.Fatalf("%s: %v: %s", program, err, &stderr)
		}
		return time.Since(begin), stdout.String()
	}
	kubectl, plugin, cache := testtool.Require(b, "kubectl"), testtool.Program(b, "kubectl-npu"), b.TempDir()
	var theirs, ours []time.Duration
	for b.Loop() {
		for range 3 {
			took, _ := timed(exitOK, kubectl, append(listing, "-o", "json", "--cache-dir", cache)...)
			theirs = append(theirs, took)
			took, text := timed(exitFailed, plugin, args...)
			ours = append(ours, took)
			for _, want := range texts {
				if !strings.Contains(strings.Join(strings.Fields(text), " "), want) {
					b.Fatalf("no %q in:\n%s", want, text)
				}
			}
		}
	}
	slices.Sort(theirs)
	slices.Sort(ours)
	ratio := ours[len(ours)/2].Seconds() / theirs[len(theirs)/2].Seconds()
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(ours[len(ours)/2].Seconds(), "s/"+args[0])
	b.ReportMetric(theirs[len(theirs)/2].Seconds(), "s/kubectl")
	b.ReportMetric(ratio, "ratio")
	b.ReportMetric(float64(countPagedLists(b, cluster.AuditLog))/float64(len(ours)), "requests/"+args[0])
	if ratio > 2 {
		b.Errorf("%s takes %.2f times as long as kubectl, want at most 2", args[0], ratio)
	}
}

type auditedRead struct{ Verb, RequestURI, UserAgent string }

// auditedReads returns our program's requests.
func auditedReads(b *testing.B, auditLog string) (reads []auditedRead) {
	log, err := os.ReadFile(auditLog)
	if err != nil {
		b.Fatal(err)
	}
	for line := range strings.Lines(string(log)) {
		var read auditedRead
		if json.Unmarshal([]byte(line), &read) == nil && strings.HasPrefix(read.UserAgent, "kubectl-npu/") {
			reads = append(reads, read)
		}
	}
	return reads
}

// countPagedLists fails on any request of ours that is not a paged list, or that names a node.
func countPagedLists(b *testing.B, auditLog string) int {
	reads := auditedReads(b, auditLog)
	for _, read := range reads {
		if read.Verb != "list" || !strings.Contains(read.RequestURI, "limit=") || strings.Contains(read.RequestURI, "nodeName%3D") {
			b.Errorf("not a paged list of the cluster: %s %s", read.Verb, read.RequestURI)
		}
	}
	if len(reads) == 0 {
		b.Error("the audit log has no request of ours")
	}
	return len(reads)
}

func populate(b *testing.B, cluster *testcluster.Cluster) error {
	ctx, core := b.Context(), cluster.Client.CoreV1()
	file := policyFile(b, noExtras+"driver: {version: 25.5.0}\npools: [{name: infer, chip: 310P}]")
	if _, err := cluster.Apply(ctx, manifests(b, file)); err != nil {
		return err
	}
	daemonSets, err := kube.All[*appsv1.DaemonSet](ctx, cluster.Client.AppsV1().DaemonSets("").List, metav1.ListOptions{})
	if err != nil {
		return err
	}
	var plugin *appsv1.DaemonSet
	for _, d := range daemonSets {
		d.Status = appsv1.DaemonSetStatus{ObservedGeneration: d.Generation}
		if d.Labels[node.LabelPool] != "infer" {
			d.Status.DesiredNumberScheduled, d.Status.CurrentNumberScheduled = fleetSize, fleetSize
			d.Status.UpdatedNumberScheduled, d.Status.NumberAvailable = fleetSize, fleetSize
		}
		if d.Name == "ascend-device-plugin" {
			plugin = d
			d.Status.NumberAvailable--
		}
		if _, err := cluster.Client.AppsV1().DaemonSets(d.Namespace).UpdateStatus(ctx, d, metav1.UpdateOptions{}); err != nil {
			return err
		}
	}
	report, err := json.Marshal(node.Report{
		Chip: node.Chip910B, Expected: 8, Present: 8, Healthy: 8, DriverInstalled: "25.5.0", DriverDesired: "25.5.0",
	})
	if err != nil {
		return err
	}
	names := make([]string, fleetSize)
	for i := range names {
		names[i] = fmt.Sprintf("npu-%04d", i)
	}
	// The heartbeats are dated ahead, so that none goes stale on a slow machine.
	heartbeat := metav1.NewTime(time.Now().Add(time.Hour))
	if err := publishClusterView(ctx, core, names); err != nil {
		return err
	}
	return kube.ForEach(ctx, names, 32, func(name string) error {
		cards := corev1.ResourceList{"huawei.com/Ascend910": resource.MustParse("8"), corev1.ResourcePods: resource.MustParse("110")}
		_, err := core.Nodes().Create(ctx, &corev1.Node{
			ObjectMeta: metav1.ObjectMeta{
				Name: name, Labels: map[string]string{
					node.LabelPool: node.DefaultPool, node.LabelPresent: "", ascend.LabelAcceleratorType: "module-910b-8",
					ascend.LabelAccelerator: "huawei-Ascend910",
				},
				Annotations: map[string]string{
					node.AnnotationReport: string(report), node.AnnotationEndpoint: "unix:///run/containerd/containerd.sock",
					"baseDeviceInfos": cardAddresses(name),
				},
			},
			Status: corev1.NodeStatus{Capacity: cards, Allocatable: cards, Conditions: []corev1.NodeCondition{
				{Type: corev1.NodeReady, Status: corev1.ConditionTrue, LastHeartbeatTime: heartbeat},
				{Type: node.ConditionReady, Status: corev1.ConditionTrue, Reason: string(node.ReasonReady), LastHeartbeatTime: heartbeat},
			}},
		}, metav1.CreateOptions{})
		if err == nil {
			err = startJob(ctx, core, name)
		}
		if err != nil {
			return err
		}
		pod := &corev1.Pod{
			ObjectMeta: metav1.ObjectMeta{Name: "plugin-" + name, Labels: plugin.Spec.Template.Labels}, Spec: plugin.Spec.Template.Spec,
		}
		pod.Spec.NodeName = name
		if pod, err = core.Pods("kube-system").Create(ctx, pod, metav1.CreateOptions{}); err != nil || name != names[0] {
			return err
		}
		pod.Status.ContainerStatuses = []corev1.ContainerStatus{{
			Name: pod.Spec.Containers[0].Name, State: corev1.ContainerState{Waiting: &corev1.ContainerStateWaiting{Reason: "CrashLoopBackOff"}},
		}}
		_, err = core.Pods("kube-system").UpdateStatus(ctx, pod, metav1.UpdateOptions{})
		return err
	})
}

// halfFree is the device plugin's report on a node whose first four cards are in use.
func halfFree() string {
	return fmt.Sprintf(`{"DeviceList":{"huawei.com/Ascend910":"Ascend910-4,Ascend910-5,Ascend910-6,Ascend910-7",`+
		`"huawei.com/Ascend910-Fault":"[]","huawei.com/Ascend910-NetworkUnhealthy":"","huawei.com/Ascend910-Recovering":"",`+
		`"huawei.com/Ascend910-Unhealthy":""},"UpdateTime":%d}`, time.Now().Add(10*time.Minute).Unix())
}

func cardAddresses(nodeName string) string {
	number, _ := strconv.Atoi(nodeName[strings.LastIndex(nodeName, "-")+1:])
	var cards []string
	for card := range 8 {
		cards = append(cards, fmt.Sprintf(`"Ascend910-%d":{"IP":"10.%d.%d.%d","SuperDeviceID":0}`, card, number/256, number%256, card+1))
	}
	return "{" + strings.Join(cards, ",") + "}"
}

// publishClusterView splits the nodes by the thousand, as ClusterD does.
func publishClusterView(ctx context.Context, core typedcorev1.CoreV1Interface, names []string) error {
	for i, part := range slices.Collect(slices.Chunk(names, 1000)) {
		var entries []string
		for _, name := range part {
			entries = append(entries, fmt.Sprintf(`"mindx-dl-deviceinfo-%s":%s`, name, halfFree()))
		}
		name := fmt.Sprint("cluster-info-device-", i)
		view := &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Name: name}}
		view.Data = map[string]string{name: "{" + strings.Join(entries, ",") + "}"}
		if _, err := core.ConfigMaps("mindx-dl").Create(ctx, view, metav1.CreateOptions{}); err != nil {
			return err
		}
	}
	return nil
}

// startJob adds a node's job pod, and the device plugin's report that goes with it.
func startJob(ctx context.Context, core typedcorev1.CoreV1Interface, nodeName string) error {
	_, err := core.ConfigMaps("kube-system").Create(ctx, &corev1.ConfigMap{
		ObjectMeta: metav1.ObjectMeta{Name: "mindx-dl-deviceinfo-" + nodeName},
		Data:       map[string]string{"DeviceInfoCfg": `{"DeviceInfo":` + halfFree() + "}"},
	}, metav1.CreateOptions{})
	if err != nil {
		return err
	}
	cards := corev1.ResourceRequirements{Limits: corev1.ResourceList{"huawei.com/Ascend910": resource.MustParse("4")}}
	_, err = core.Pods("default").Create(ctx, &corev1.Pod{
		ObjectMeta: metav1.ObjectMeta{
			Name: "job-" + nodeName, Annotations: map[string]string{"huawei.com/AscendReal": "Ascend910-0,Ascend910-1,Ascend910-2,Ascend910-3"},
		},
		Spec: corev1.PodSpec{NodeName: nodeName, Containers: []corev1.Container{{Name: "main", Image: "job", Resources: cards}}},
	}, metav1.CreateOptions{})
	return err
}
