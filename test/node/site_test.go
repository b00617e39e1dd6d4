//go:build nodesuite

package node

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/npu-render/npu-render/fn/node"
	"github.com/npu-render/npu-render/internal/host/hostrecord"
	"github.com/npu-render/npu-render/test/rig/engineer"
	"github.com/npu-render/npu-render/test/rig/nodevm"
	"github.com/npu-render/npu-render/test/rig/testcluster"
	"github.com/npu-render/npu-render/test/rig/testnode"
	"github.com/npu-render/npu-render/test/rig/testnode/wire"
	"github.com/npu-render/npu-render/test/rig/testtool"
)

const (
	oldDriver    = "25.5.0"
	newDriver    = "25.5.1"
	firmware     = "7.8.0"
	engineConfig = "/etc/containerd/config.toml"
)

// Parts of a policy's spec.
const (
	basePolicy = `apiVersion: npu.openfuyao.com/v1
kind: NPUClusterPolicy
metadata: {name: cluster}
spec:
  release: v7.3.0
  kubernetesVersion: "1.34"
  ignoreWarnings: [KubernetesCompatibility, AgentImage]
  driver: {version: "` + oldDriver + `"}
  pools: [{name: default, chip: 910B, devices: 8}]
  rscontroller: {managed: false}
  mindiotft: {managed: false}
  mindioacp: {managed: false}
`
	// Each pod costs an emulated node time, so a test leaves out those that it has no use for.
	noControllers = `  trainer: {managed: false}
  clusterd: {managed: false}
  vccontroller: {managed: false}
  vcscheduler: {managed: false}
`
	noMonitors = `  nodeD: {managed: false}
  exporter: {managed: false}
`
)

// site is a cluster of one node, and its engineer.
type site struct {
	*engineer.Engineer
	t         *testing.T
	cluster   *testcluster.Cluster
	machine   *nodevm.Machine
	readiness *readiness
	// clean is the node's files before anything was applied.
	clean fileTree
	began time.Time
}

// newSite returns when a clean node is Ready. The policy is written, and not yet applied. The drivers are those that it can install.
func newSite(t *testing.T, spec string, drivers ...testnode.Package) *site {
	s := &site{t: t, began: time.Now(), cluster: nodevm.NewCluster(t)}
	s.Engineer = engineer.New(t, nodevm.Dist(), s.cluster.Kubeconfig)
	testtool.Must(s.t, os.WriteFile(filepath.Join(s.Home, "policy.yaml"), []byte(basePolicy+spec), 0o644))
	images := strings.Fields(s.Run("npu-render images policy.yaml 2>/dev/null"))
	s.readiness = watchReadiness(t, s.cluster, s.note)
	s.machine = nodevm.Start(t, s.cluster, nodevm.Options{Images: images, Drivers: drivers})
	t.Cleanup(s.describeFailure)
	s.awaitKubelet()
	s.clean = s.files()
	return s
}

// step runs a subtest, and ends the test if it fails: the next would find the node in an unknown state.
func (s *site) step(name string, do func(*site)) {
	passed := s.t.Run(name, func(t *testing.T) {
		inner := *s
		inner.t, inner.Engineer = t, s.In(t)
		do(&inner)
	})
	if !passed {
		s.t.FailNow()
	}
}

func (s *site) describeFailure() {
	if !s.t.Failed() {
		return
	}
	events, _ := s.cluster.Client.CoreV1().Events("").List(context.Background(), metav1.ListOptions{
		FieldSelector: "type=Warning,reason!=FailedScheduling,reason!=FailedNodeAllocatableEnforcement",
	})
	for _, event := range events.Items {
		s.t.Logf("%s: %s, %d times: %.300s", event.InvolvedObject.Name, event.Reason, event.Count, event.Message)
	}
	record, err := s.machine.Run("cat " + hostrecord.Path)
	s.t.Log(record, err)
}

// equal ends the test on a difference, since what follows it would wait for minutes.
func equal[T any](s *site, what string, got, want T) {
	s.t.Helper()
	testtool.Must(s.t, testtool.Diff(what, got, want))
}

// note logs a line with the time since the test began.
func (s *site) note(text string) {
	fmt.Fprintf(s.t.Output(), "[%4.0f s] %s\n", time.Since(s.began).Seconds(), text)
}

// await polls a check that does not log in to the node.
func (s *site) await(what string, check func() error) {
	s.t.Helper()
	if err := testtool.PollFor(context.Background(), nodevm.Patience, 2*time.Second, check); err != nil {
		s.t.Fatalf("until %s: %v", what, err)
	}
	s.note(what)
}

// onNode runs a script on the node, which must succeed.
func (s *site) onNode(script string) string {
	s.t.Helper()
	output, err := s.machine.Run(script)
	testtool.Must(s.t, err)
	return output
}

// awaitOnNode waits until a command on the node succeeds.
func (s *site) awaitOnNode(what, command string) {
	s.t.Helper()
	s.onNode("until " + command + "; do sleep 3; done")
	s.note(what)
}

func (s *site) node() *corev1.Node {
	s.t.Helper()
	n, err := s.cluster.Client.CoreV1().Nodes().Get(s.t.Context(), nodevm.Name, metav1.GetOptions{})
	testtool.Must(s.t, err)
	return n
}

// awaitKubelet waits until the Node is Ready in the machine's present boot, and returns that boot's id.
func (s *site) awaitKubelet() string {
	s.t.Helper()
	boot, err := s.machine.BootID()
	testtool.Must(s.t, err)
	s.await("the node is Ready", func() error {
		n, err := s.cluster.Client.CoreV1().Nodes().Get(s.t.Context(), nodevm.Name, metav1.GetOptions{})
		if err != nil {
			return err
		}
		if ready := condition(n, corev1.NodeReady); n.Status.NodeInfo.BootID != boot || ready.Status != corev1.ConditionTrue {
			return fmt.Errorf("in boot %s: %s", n.Status.NodeInfo.BootID, ready.Message)
		}
		return nil
	})
	return boot
}

// sync does what a merge and a GitOps controller would.
func (s *site) sync() {
	s.t.Helper()
	s.Run("npu-render render policy.yaml -o rendered && kubectl apply --server-side -k rendered >/dev/null")
	s.note("the policy is applied")
}

// awaitStack waits until every workload has rolled out and the node's NPUs are ready.
func (s *site) awaitStack() {
	s.t.Helper()
	s.Run(fmt.Sprint("kubectl npu wait --policy policy.yaml --nodes 1 --timeout ", nodevm.Patience))
	s.note("the stack is ready")
}

// awaitStep waits until the host's record shows a step in a state.
func (s *site) awaitStep(component node.Component, state node.StepState) hostrecord.Step {
	s.t.Helper()
	// The node does the waiting, since a login costs it more than a look at the file.
	s.awaitOnNode(fmt.Sprintf("%s is %s", component, state),
		fmt.Sprintf(`grep -szqP '"%s": \{\s*"state": "%s"' %s`, component, state, hostrecord.Path))
	var record hostrecord.Record
	testtool.Must(s.t, json.Unmarshal([]byte(s.onNode("cat "+hostrecord.Path)), &record))
	return record.Steps[component]
}

// installerRuns lists the runs of Huawei's installers in this boot, as in "driver 25.5.0 --full".
func (s *site) installerRuns() (runs []string) {
	s.t.Helper()
	for line := range strings.Lines(s.onNode("cat " + wire.Calls)) {
		if words := strings.Fields(line); words[0] == "driver" || words[0] == "firmware" {
			runs = append(runs, strings.Join(words[:3], " "))
		}
	}
	return runs
}

// engineStarts counts containerd's starts in this boot.
func (s *site) engineStarts() int {
	s.t.Helper()
	return strings.Count(s.onNode("journalctl --boot --output=cat UNIT=containerd.service"), "Starting ")
}

// podOf returns the pod of a component of the stack.
func (s *site) podOf(component node.Component) *corev1.Pod {
	s.t.Helper()
	pods, err := s.cluster.Client.CoreV1().Pods("").List(s.t.Context(),
		metav1.ListOptions{LabelSelector: node.LabelComponent + "=" + string(component)})
	testtool.Must(s.t, err)
	equal(s, "the number of pods of "+string(component), len(pods.Items), 1)
	return &pods.Items[0]
}
