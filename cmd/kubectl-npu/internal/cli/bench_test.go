package cli

import (
	"encoding/json"
	"fmt"
	"io"
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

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

// BenchmarkStatusOn5000Nodes times the built program against "kubectl get nodes
// -o json". Two pools make it read every device plugin's pod, and one crashing
// plugin makes it read them once more. No controller runs, so the workloads'
// status is written here.
func BenchmarkStatusOn5000Nodes(b *testing.B) {
	cluster := testcluster.New(b, testcluster.Options{Controllers: []string{"namespace-controller"}, AuditPolicy: auditReads})
	if err := populate(b, cluster); err != nil {
		b.Fatal(err)
	}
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
			took, _ := timed(exitOK, kubectl, "get", "nodes", "-o", "json", "--cache-dir", cache)
			theirs = append(theirs, took)
			took, text := timed(exitFailed, plugin, "status")
			ours = append(ours, took)
			if !strings.HasPrefix(text, "Not ready: 5000 of 5000 NPU nodes ready") || !strings.Contains(text, "[CrashLoop]") {
				b.Fatalf("status printed:\n%s", text)
			}
		}
	}
	slices.Sort(theirs)
	slices.Sort(ours)
	ratio := ours[len(ours)/2].Seconds() / theirs[len(theirs)/2].Seconds()
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(ours[len(ours)/2].Seconds(), "s/status")
	b.ReportMetric(theirs[len(theirs)/2].Seconds(), "s/kubectl")
	b.ReportMetric(ratio, "ratio")
	b.ReportMetric(float64(countPagedLists(b, cluster.AuditLog))/float64(len(ours)), "requests/status")
	if ratio > 2 {
		b.Errorf("status takes %.2f times as long as kubectl, want at most 2", ratio)
	}
}

// countPagedLists fails on any request of ours that is not a paged list, or that names a node.
func countPagedLists(b *testing.B, auditLog string) (count int) {
	log, err := os.ReadFile(auditLog)
	if err != nil {
		b.Fatal(err)
	}
	for line := range strings.Lines(string(log)) {
		var event struct{ Verb, RequestURI, UserAgent string }
		if json.Unmarshal([]byte(line), &event) != nil || !strings.HasPrefix(event.UserAgent, "kubectl-npu/") {
			continue
		}
		count++
		if event.Verb != "list" || !strings.Contains(event.RequestURI, "limit=500") || strings.Contains(event.RequestURI, "nodeName") {
			b.Errorf("not a paged list of the cluster: %s %s", event.Verb, event.RequestURI)
		}
	}
	if count == 0 {
		b.Error("the audit log has no request of ours")
	}
	return count
}

func populate(b *testing.B, cluster *testcluster.Cluster) error {
	ctx, core := b.Context(), cluster.Client.CoreV1()
	file := policyFile(b, noServices+noExtras+"driver: {version: 25.5.0}\npools: [{name: infer, chip: 310P}]")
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
	return kube.ForEach(ctx, names, 32, func(name string) error {
		cards := corev1.ResourceList{"huawei.com/Ascend910": resource.MustParse("8"), corev1.ResourcePods: resource.MustParse("110")}
		_, err := core.Nodes().Create(ctx, &corev1.Node{
			ObjectMeta: metav1.ObjectMeta{
				Name: name, Labels: map[string]string{
					node.LabelPool: node.DefaultPool, node.LabelPresent: "", ascend.LabelAcceleratorType: "module-910b-8",
				},
				Annotations: map[string]string{
					node.AnnotationReport: string(report), node.AnnotationEndpoint: "unix:///run/containerd/containerd.sock",
				},
			},
			Status: corev1.NodeStatus{Capacity: cards, Allocatable: cards, Conditions: []corev1.NodeCondition{
				{Type: corev1.NodeReady, Status: corev1.ConditionTrue, LastHeartbeatTime: heartbeat},
				{Type: node.ConditionReady, Status: corev1.ConditionTrue, Reason: string(node.ReasonReady), LastHeartbeatTime: heartbeat},
			}},
		}, metav1.CreateOptions{})
		if err == nil {
			_, err = core.ConfigMaps("kube-system").Create(ctx,
				&corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Name: "mindx-dl-deviceinfo-" + name}}, metav1.CreateOptions{})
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
