package nodetest

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/yaml"

	"github.com/npu-render/npu-render/cmd/kubectl-npu/internal/kube"
	"github.com/npu-render/npu-render/cmd/kubectl-npu/internal/stack"
	"github.com/npu-render/npu-render/fn"
	"github.com/npu-render/npu-render/fn/node"
	"github.com/npu-render/npu-render/fn/policy"
	"github.com/npu-render/npu-render/internal/ascend"
	"github.com/npu-render/npu-render/internal/catalog/kinds"
	"github.com/npu-render/npu-render/test/rig/interleave"
)

const interval, tick = 2 * time.Second, 3 * time.Second

// fleet is a cluster in memory that plays the scheduler and the kubelets. The tests of package cli run the pods' command.
type fleet struct {
	*interleave.Cluster
	t *testing.T
	// faults holds the stage at which a node's pod fails. Under hangs it stays there instead.
	faults, hangs map[string]Stage
	// unplaced keeps every pod from its node.
	unplaced bool
	// exitsUnseen makes every container fail, and stay Running.
	exitsUnseen bool
	runs        int
}

// render returns the objects of a policy without ClusterD, whose view no node would be in.
func render(t *testing.T, spec string) (objects []interleave.Object) {
	const header = "{apiVersion: npu.openfuyao.com/v1, kind: NPUClusterPolicy, metadata: {name: cluster}, spec: " +
		"{driver: {managed: false}, clusterd: {managed: false}, tests: {pytorch: [{chip: 910B}, {chip: 310P}]}, "
	result := fn.Render(policy.Decode("policy.yaml", []byte(header+spec+"}}")), nil)
	if result.Findings.HasErrors() {
		t.Fatal(result.Findings)
	}
	for _, object := range result.Objects {
		decoded := &kube.Object{}
		if strings.Contains(string(object.YAML), "\nkind: "+kinds.CRD.Kind) {
			continue
		}
		if err := yaml.Unmarshal(object.YAML, decoded); err != nil {
			t.Fatal(err)
		}
		objects = append(objects, decoded)
	}
	return objects
}

func newFleet(t *testing.T, c *interleave.Cluster, rendered []interleave.Object, names ...string) *fleet {
	f := &fleet{Cluster: c, t: t, faults: map[string]Stage{}, hangs: map[string]Stage{}}
	c.Put(rendered...)
	for _, name := range names {
		f.addNode(name, node.Chip910B, node.Chip910B.Resource(), 8)
	}
	c.Answer = f.answerLog
	c.Every(tick, f.tick)
	return f
}

func resources(name string, count int) corev1.ResourceList {
	return corev1.ResourceList{corev1.ResourceName(name): *resource.NewQuantity(int64(count), resource.DecimalSI)}
}

// addNode adds a server with eight cards.
func (f *fleet) addNode(name string, chip node.Chip, offered string, count int) {
	report, _ := json.Marshal(node.Report{Chip: chip, Expected: 8, Present: 8, Healthy: 8})
	f.Put(&corev1.Node{
		ObjectMeta: metav1.ObjectMeta{
			Name: name, Labels: map[string]string{node.LabelPool: node.DefaultPool},
			Annotations: map[string]string{node.AnnotationReport: string(report)},
		},
		Status: corev1.NodeStatus{
			Capacity: resources(offered, count), Allocatable: resources(offered, count),
			Conditions: []corev1.NodeCondition{
				{Type: corev1.NodeReady, Status: corev1.ConditionTrue},
				{Type: node.ConditionReady, Status: corev1.ConditionTrue, LastHeartbeatTime: metav1.NewTime(time.Now().Add(24 * time.Hour))},
			},
		},
	})
}

func (f *fleet) addJob(on, resource string, count int) *corev1.Pod {
	pod := &corev1.Pod{ObjectMeta: metav1.ObjectMeta{Namespace: "ml", Name: fmt.Sprint("job-", len(interleave.List[*corev1.Pod](f.Cluster)))}}
	pod.Spec.NodeName = on
	pod.Spec.Containers = []corev1.Container{{Resources: corev1.ResourceRequirements{Limits: resources(resource, count)}}}
	f.Put(pod)
	return pod
}

func (f *fleet) testPods() []*corev1.Pod {
	return slices.DeleteFunc(interleave.List[*corev1.Pod](f.Cluster), func(pod *corev1.Pod) bool { return nodeOf(pod) == "" })
}

func (f *fleet) free(name string) int {
	free := stack.CountNPUs(interleave.Get[*corev1.Node](f.Cluster, "", name).Status.Allocatable)
	for _, pod := range interleave.List[*corev1.Pod](f.Cluster) {
		if pod.Spec.NodeName == name && !stack.Finished(pod) {
			free -= stack.CountNPUs(limitsOf(pod))
		}
	}
	return free
}

func (f *fleet) tick() {
	for _, pod := range f.testPods() {
		if pod.DeletionTimestamp != nil {
			f.Remove(pod)
		} else if !stack.Finished(pod) {
			interleave.Edit(f.Cluster, pod.Namespace, pod.Name, f.advance)
		}
	}
}

func (f *fleet) advance(pod *corev1.Pod) {
	name := nodeOf(pod)
	setState := func(phase corev1.PodPhase, state corev1.ContainerState) {
		pod.Status.Phase, pod.Status.ContainerStatuses = phase, []corev1.ContainerStatus{{Name: ascend.TrainerContainer, State: state}}
	}
	fail := func(stage Stage) {
		log := fmt.Sprintf("npu-test: failed at %s: broken\n", stage)
		setState(corev1.PodFailed, corev1.ContainerState{Terminated: &corev1.ContainerStateTerminated{ExitCode: 1, Message: log}})
	}
	switch fault, partner := f.faults[name], f.partnerOf(pod); {
	case pod.Spec.NodeName == "":
		if !f.unplaced && f.free(name) >= stack.CountNPUs(limitsOf(pod)) {
			pod.Spec.NodeName = name
		}
	case fault == StageImage:
		setState(corev1.PodPending, corev1.ContainerState{Waiting: &corev1.ContainerStateWaiting{Reason: "ImagePullBackOff"}})
	case pod.Status.Phase != corev1.PodRunning:
		pod.Status.PodIP = "address-of-" + pod.Name
		setState(corev1.PodRunning, corev1.ContainerState{Running: &corev1.ContainerStateRunning{}})
	case f.hangs[name] != "", f.exitsUnseen:
	case fault != "" && !fault.needsPartner():
		fail(fault)
	case pod.Labels[node.LabelTest] != string(Collective):
		pod.Status.Phase = corev1.PodSucceeded
	case partner == "":
	case f.hangs[partner] != "":
		fail(StageRendezvous)
	case fault != "":
		fail(fault)
	case f.faults[partner] == "":
		pod.Status.Phase = corev1.PodSucceeded
	}
}

// partnerOf finds the node whose pod has been given the other place, and the same address.
func (f *fleet) partnerOf(pod *corev1.Pod) string {
	place, address, _ := strings.Cut(pod.Annotations[annotationPlace], " ")
	if place == "0" && address != pod.Status.PodIP {
		f.Failf("the first pod of a pair is sent to %s", address)
	}
	for _, other := range f.testPods() {
		if other.Annotations[annotationPlace] == map[string]string{"0": "1 ", "1": "0 "}[place]+address && place != "" {
			return nodeOf(other)
		}
	}
	return ""
}

func (f *fleet) answerLog(r interleave.Request) (any, error) {
	pod := interleave.Get[*corev1.Pod](f.Cluster, r.Namespace, r.Name)
	switch {
	case r.Subresource != "log" || pod == nil:
		return nil, nil
	case f.exitsUnseen:
		return []byte("npu-test: failed at devices: broken\n"), nil
	case f.hangs[nodeOf(pod)] != "":
		return []byte("npu-test: stage " + f.hangs[nodeOf(pod)]), nil
	}
	return []byte("npu-test: stage " + StageRendezvous), nil
}

// command is kubectl npu test --apply.
type command struct {
	*interleave.Process
	report *Report
}

// start needs the cluster locked.
func (f *fleet) start(options Options) *command {
	options.Parallel = max(options.Parallel, 3)
	f.runs++
	c := &command{}
	c.Process = f.Start(fmt.Sprint("test-", f.runs), func(ctx context.Context, config *rest.Config, out *interleave.Process) error {
		client, err := kube.New(config, interval)
		if err != nil {
			return err
		}
		run, err := Prepare(ctx, client, options)
		if err != nil {
			return err
		}
		err = run.Plan.Run(ctx, out)
		c.report = run.Report()
		return err
	})
	return c
}

// verdicts runs a command to its end, which must leave no pod, and returns a line for each node.
func (f *fleet) verdicts(level Level, named ...string) (lines []string) {
	f.t.Helper()
	var c *command
	f.Do(func() { c = f.start(Options{Settings: Settings{Level: level}, Nodes: named}) })
	if err := c.Wait(24 * time.Hour); err != nil {
		f.t.Fatal(err)
	}
	f.checkNoPodIsLeft()
	for _, result := range c.report.Nodes {
		lines = append(lines, result.Node+" "+result.String())
	}
	return lines
}

func (f *fleet) checkNoPodIsLeft() {
	time.Sleep(2 * tick)
	f.Do(func() {
		for _, pod := range f.testPods() {
			f.Failf("%s is left on %s", pod.Name, nodeOf(pod))
		}
	})
}
