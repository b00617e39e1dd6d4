//go:build linux

package cli

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"regexp"
	"strconv"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/npu-render/npu-render/cmd/kubectl-npu/internal/kube"
	"github.com/npu-render/npu-render/cmd/kubectl-npu/internal/stack"
	"github.com/npu-render/npu-render/fn/node"
	"github.com/npu-render/npu-render/internal/ascend"
	"github.com/npu-render/npu-render/internal/catalog/kinds"
	"github.com/npu-render/npu-render/test/rig/testcluster"
	"github.com/npu-render/npu-render/test/rig/testtool"
)

const (
	planNodes = 1500
	// planMemory is the most that a command may hold, in MiB.
	planMemory = 100
	planPolicy = noExtras + "driver: {version: 25.5.0}\n"
)

// fleetCommand is one row of the benchmark. POLICY among its arguments stands for the fleet's policy.
type fleetCommand struct {
	name, line string
	code       int
	// want shows that the command has got to the end of its work.
	want string
	// prepare, if set, changes the cluster first, for the later rows too.
	prepare func(context.Context, *testcluster.Cluster) error
}

var fleetCommands = []fleetCommand{
	{name: "uninstall", line: "uninstall POLICY --delete-crds --delete-namespaces", code: exitFailed, want: "its set-up on 1500 nodes"},
	{name: "upgrade", line: "upgrade", want: "Upgrade 1500 nodes"},
	{name: "upgrade-unattended", line: "upgrade --drain --reboot", want: "Upgrade 1500 nodes"},
	{name: "upgrade-abort", line: "upgrade --abort", want: "No chosen node is held"},
	{name: "export", line: "export", want: "came from npu-render"},
	{name: "export-earlier", line: "export", want: "acceleratorType: module-910b-8", prepare: makeStackEarlier},
	{name: "adopt", line: "adopt POLICY --canary npu-node-0000", want: "nodeD on 1500 nodes"},
}

// makeStackEarlier takes the renderer's mark off the workloads and removes the agent. Every node gets a pod of each DaemonSet.
func makeStackEarlier(ctx context.Context, cluster *testcluster.Cluster) error {
	client, err := kube.New(cluster.Config, 0)
	if err != nil {
		return err
	}
	live, err := stack.Read(ctx, client)
	if err != nil {
		return err
	}
	unmark := fmt.Appendf(nil, `{"metadata": {"annotations": {%q: null}}}`, node.AnnotationGenerated)
	var pods []*corev1.Pod
	for _, w := range live.Workloads {
		if w.Component() == node.Agent {
			err = client.Delete(ctx, w.ID(), metav1.DeletePropagationBackground)
		} else {
			err = client.Patch(ctx, w.ID(), types.MergePatchType, unmark)
		}
		if err != nil {
			return err
		}
		if w.Pool() == "" || w.Component() == node.DevicePlugin {
			continue
		}
		for _, n := range live.Nodes {
			pod := &corev1.Pod{ObjectMeta: metav1.ObjectMeta{Namespace: w.GetNamespace(), Name: w.GetName() + "-" + n.Name}, Spec: w.Template.Spec}
			pod.Labels, pod.Spec.NodeName = w.Template.Labels, n.Name
			pod.OwnerReferences = []metav1.OwnerReference{*metav1.NewControllerRef(w, kinds.DaemonSet.WithVersion("v1"))}
			pods = append(pods, pod)
		}
	}
	return kube.ForEach(ctx, pods, 16, func(pod *corev1.Pod) error {
		_, err := client.CoreV1().Pods(pod.Namespace).Create(ctx, pod, metav1.CreateOptions{})
		return err
	})
}

// BenchmarkPlansOn1500Nodes runs the built program, and checks its peak memory and its requests. Each node
// lists 50 images, has an old driver, and runs two jobs' pods and the device plugin's. No controller runs.
func BenchmarkPlansOn1500Nodes(b *testing.B) {
	cluster := testcluster.New(b, testcluster.Options{Controllers: []string{}, AuditPolicy: auditReads})
	policy, plugin := policyFile(b, planPolicy), testtool.Program(b, "kubectl-npu")
	if err := populateForPlans(b, cluster, policy); err != nil {
		b.Fatal(err)
	}
	for _, row := range fleetCommands {
		if row.prepare != nil {
			if err := row.prepare(b.Context(), cluster); err != nil {
				b.Fatal(err)
			}
		}
		b.Run(row.name, func(b *testing.B) {
			args := append(strings.Fields(strings.ReplaceAll(row.line, "POLICY", policy)), "--kubeconfig", cluster.Kubeconfig)
			before, peak := len(auditedReads(b, cluster.AuditLog)), 0.0
			for b.Loop() {
				peak = max(peak, peakMemory(b, row, exec.CommandContext(b.Context(), plugin, args...)))
			}
			reads := auditedReads(b, cluster.AuditLog)[before:]
			b.ReportMetric(peak, "MiB")
			b.ReportMetric(float64(len(reads))/float64(b.N), "reads/op")
			if peak > planMemory {
				b.Errorf("it holds %.0f MiB, want at most %d", peak, planMemory)
			}
			for _, read := range reads {
				if strings.Contains(read.RequestURI, "npu-node-") {
					b.Fatalf("a request for one node: %s", read.RequestURI)
				}
			}
		})
	}
}

// peakMemory runs a command, and returns its largest resident set in MiB. It asks /proc, because the figure
// that wait4 gives includes what this process held when it forked.
func peakMemory(b *testing.B, row fleetCommand, command *exec.Cmd) (peak float64) {
	var printed strings.Builder
	command.Stdout, command.Stderr, command.Dir = &printed, &printed, b.TempDir()
	if err := command.Start(); err != nil {
		b.Fatal(err)
	}
	status, highWater := fmt.Sprintf("/proc/%d/status", command.Process.Pid), regexp.MustCompile(`VmHWM:\s*(\d+) kB`)
	ended := make(chan error, 1)
	go func() { ended <- command.Wait() }()
	for len(ended) == 0 {
		text, _ := os.ReadFile(status) // The process may have ended.
		if match := highWater.FindSubmatch(text); match != nil {
			kiB, _ := strconv.ParseFloat(string(match[1]), 64)
			peak = max(peak, kiB/1024)
		}
		time.Sleep(2 * time.Millisecond)
	}
	if err := <-ended; command.ProcessState.ExitCode() != row.code || !strings.Contains(printed.String(), row.want) || peak == 0 {
		b.Fatalf("%v; want exit code %d and %q:\n%s", err, row.code, row.want, &printed)
	}
	return peak
}

func populateForPlans(b *testing.B, cluster *testcluster.Cluster, policy string) error {
	ctx, core := b.Context(), cluster.Client.CoreV1()
	if _, err := cluster.Apply(ctx, manifests(b, policy)); err != nil {
		return err
	}
	plugin, err := cluster.Client.AppsV1().DaemonSets("kube-system").Get(ctx, "ascend-device-plugin", metav1.GetOptions{})
	if err != nil {
		return err
	}
	names := make([]string, planNodes)
	for i := range names {
		names[i] = fmt.Sprintf("npu-node-%04d", i)
	}
	return kube.ForEach(ctx, names, 16, func(name string) error {
		if _, err := core.Nodes().Create(ctx, busyNode(name), metav1.CreateOptions{}); err != nil {
			return err
		}
		ours := &corev1.Pod{
			ObjectMeta: metav1.ObjectMeta{Namespace: plugin.Namespace, Name: "plugin-" + name, Labels: plugin.Spec.Template.Labels},
			Spec:       plugin.Spec.Template.Spec,
		}
		ours.OwnerReferences = []metav1.OwnerReference{*metav1.NewControllerRef(plugin, kinds.DaemonSet.WithVersion("v1"))}
		for _, pod := range []*corev1.Pod{ours, trainingPod("first-" + name), trainingPod("second-" + name)} {
			pod.Spec.NodeName = name
			if _, err := core.Pods(pod.Namespace).Create(ctx, pod, metav1.CreateOptions{}); err != nil {
				return err
			}
		}
		return nil
	})
}

// busyNode is about as large as a real one.
func busyNode(name string) *corev1.Node {
	report, _ := json.Marshal(node.Report{ // It is plain data.
		Version: node.ReportVersion, Chip: node.Chip910B, Expected: 8, Present: 8, Healthy: 8, DriverInstalled: "25.3.RC1",
		DriverDesired: "25.5.0", Driver: &node.Step{State: node.StepUpgradePending, Version: "25.5.0"}, CanReboot: true,
	})
	n := &corev1.Node{ObjectMeta: metav1.ObjectMeta{
		Name: name,
		Labels: map[string]string{
			node.LabelPool: node.DefaultPool, node.LabelPresent: "", corev1.LabelHostname: name, corev1.LabelOSStable: "linux",
			ascend.LabelAccelerator: "huawei-Ascend910", ascend.LabelAcceleratorType: "module-910b-8",
		},
		Annotations: map[string]string{node.AnnotationReport: string(report), "baseDeviceInfos": cardAddresses(name)},
	}}
	for i := range 30 {
		n.Labels[fmt.Sprint("feature.node.kubernetes.io/cpu-cpuid.FEATURE", i)] = "true"
	}
	for i := range 50 {
		image := fmt.Sprintf("registry.example.com/team/image-%d", i)
		n.Status.Images = append(n.Status.Images, corev1.ContainerImage{Names: []string{fmt.Sprintf("%s@sha256:%064d", image, i), image + ":1"}})
	}
	cards := corev1.ResourceList{"huawei.com/Ascend910": resource.MustParse("8"), corev1.ResourcePods: resource.MustParse("110")}
	// The heartbeats are dated ahead, so that none goes stale on a slow machine.
	heartbeat := metav1.NewTime(time.Now().Add(time.Hour))
	n.Status.Capacity, n.Status.Allocatable = cards, cards
	n.Status.Conditions = []corev1.NodeCondition{
		{Type: corev1.NodeReady, Status: corev1.ConditionTrue, LastHeartbeatTime: heartbeat},
		{Type: node.ConditionReady, Status: corev1.ConditionTrue, Reason: string(node.ReasonReady), LastHeartbeatTime: heartbeat},
	}
	return n
}

func trainingPod(name string) *corev1.Pod {
	container := corev1.Container{Name: "main", Image: "job"}
	container.Resources.Limits = corev1.ResourceList{"huawei.com/Ascend910": resource.MustParse("4")}
	for i := range 30 {
		container.Env = append(container.Env, corev1.EnvVar{Name: fmt.Sprint("SETTING_", i), Value: strings.Repeat("x", 40)})
	}
	return &corev1.Pod{
		ObjectMeta: metav1.ObjectMeta{Namespace: "default", Name: name}, Spec: corev1.PodSpec{Containers: []corev1.Container{container}},
	}
}
