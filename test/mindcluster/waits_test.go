//go:build vendorsuite

package mindcluster

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"os/exec"
	"strings"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/npu-render/npu-render/internal/ascend"
	"github.com/npu-render/npu-render/test/rig/testtool"
	"github.com/npu-render/npu-render/test/rig/vendorrig"
)

// This file has the waits whose cause is in the cluster, and not in the job. Each is ended by following the
// advice of "kubectl npu why", which shows that the cause was the true one.

type waitingRoom struct{ *suite }

func TestWhyOnTheVendorsPrograms(t *testing.T) {
	programs := findPrograms(t)
	servers := []vendorrig.Hardware{
		{Name: control}, {Name: "train-1", Chip: ascend.Chip910B, Cards: 8}, {Name: "first-1", Chip: ascend.Chip910, Cards: 8},
	}
	r := waitingRoom{&suite{Stack: vendorrig.Start(t, programs, servers...)}}
	r.install(t, "")
	r.apply(t, []byte(forJobs))
	for _, server := range servers[1:] {
		testtool.Eventually(t, func() error { return r.offersCards(t.Context(), server) })
	}
	first := r.create(t, plainPod("first", "train-1", 8))
	r.await(t, "first", "running")
	r.remove(t, first)

	t.Run("a queue that is missing, and then too small", r.queueHoldsJob)
	t.Run("a quota, and then cards that are in use", r.quotaHoldsJob)
	t.Run("fragmentation", r.gapsHoldPod)
	t.Run("a faulty card that is in use", r.heldFaultClosesNode)
	t.Run("a scheduler without its plugin", r.pluginIsMissing)
}

func (r waitingRoom) install(t *testing.T, pluginName string) {
	render := exec.Command(testtool.Program(t, "npu-render"), "render", "-")
	render.Stdin = strings.NewReader(fmt.Sprintf(`{apiVersion: npu.openfuyao.com/v1, kind: NPUClusterPolicy, spec: {release: %s,
 driver: {managed: false}, rscontroller: {managed: false}, mindiotft: {managed: false}, mindioacp: {managed: false},
 exporter: {managed: false}, nodeD: {managed: false}, vcscheduler: {pluginName: %q},
 pools: [{name: train, chip: 910B, acceleratorType: module-910b-8}, {name: first, chip: "910", acceleratorType: module}]}}`,
		r.Programs.Release, pluginName))
	manifests, err := render.Output()
	testtool.Must(t, err)
	r.apply(t, manifests)
}

func podSpecOn(server string, cards int) string {
	layout := map[string]string{"train-1": "module-910b-8", "first-1": "module"}[server]
	return fmt.Sprintf(`{schedulerName: volcano, nodeSelector: {accelerator-type: %s}, containers: [
 {name: ascend, image: %s, resources: {requests: {huawei.com/Ascend910: %d}, limits: {huawei.com/Ascend910: %[3]d}}}]}`,
		layout, vendorrig.NotRun, cards)
}

func plainPod(name, server string, cards int) string {
	return fmt.Sprintf("{apiVersion: v1, kind: Pod, metadata: {name: %s, namespace: %s}, spec: %s}", name, jobs, podSpecOn(server, cards))
}

func (r waitingRoom) create(t *testing.T, manifest string) *unstructured.Unstructured {
	t.Helper()
	objects, err := r.Apply(t.Context(), []byte(manifest))
	testtool.Must(t, err)
	return objects[0]
}

func (r waitingRoom) remove(t *testing.T, object *unstructured.Unstructured) {
	t.Helper()
	client, err := r.Resource(object.GroupVersionKind(), object.GetNamespace())
	testtool.Must(t, err)
	testtool.Must(t, client.Delete(t.Context(), object.GetName(), metav1.DeleteOptions{}))
}

// await waits until a job has that state, or waits for that cause.
func (r waitingRoom) await(t *testing.T, name, want string) {
	t.Helper()
	testtool.Eventually(t, func() error {
		var stderr bytes.Buffer
		command := exec.Command(testtool.Program(t, "kubectl-npu"), "why", name, "-n", jobs, "-o", "json", "--kubeconfig", r.Kubeconfig)
		command.Stderr = &stderr
		text, exit := command.Output()
		var answer struct {
			State  string
			Causes []struct{ Code, Message string }
		}
		if err := json.Unmarshal(text, &answer); err != nil {
			return errors.Join(fmt.Errorf("why printed no answer: %s", &stderr), exit)
		}
		if hasCause := len(answer.Causes) > 0 && answer.Causes[0].Code == want; !hasCause && answer.State != want {
			return fmt.Errorf("want %s, got %s", want, text)
		}
		t.Logf("%s: %+v", name, answer)
		return nil
	})
}

// stays also requires that the scheduler has had its chance to prove the answer wrong.
func (r waitingRoom) stays(t *testing.T, name, cause string) {
	t.Helper()
	r.await(t, name, cause)
	for range quietRounds {
		r.awaitSchedulerRound(t)
	}
	r.await(t, name, cause)
}

func (r waitingRoom) queueHoldsJob(t *testing.T) {
	const queue = `{apiVersion: scheduling.volcano.sh/v1beta1, kind: Queue, metadata: {name: late},
 spec: {weight: 1, capability: {huawei.com/Ascend910: %d}}}`
	defer r.removePods(t)
	defer r.remove(t, r.create(t, fmt.Sprintf(`{apiVersion: batch.volcano.sh/v1alpha1, kind: Job, metadata: {name: queued, namespace: %s},
 spec: {queue: late, minAvailable: 2, tasks: [{name: w, replicas: 2, template: {spec: %s}}]}}`, jobs, podSpecOn("train-1", 4))))
	r.await(t, "queued", "QueueMissing")
	r.create(t, fmt.Sprintf(queue, 4))
	r.stays(t, "queued", "QueueFull")
	r.create(t, fmt.Sprintf(queue, 8))
	r.await(t, "queued", "running")
}

func (r waitingRoom) quotaHoldsJob(t *testing.T) {
	defer r.removePods(t)
	holder := r.create(t, plainPod("holder", "train-1", 4))
	r.await(t, "holder", "running")
	quota := r.create(t, `{apiVersion: v1, kind: ResourceQuota, metadata: {name: cards, namespace: `+jobs+`},
 spec: {hard: {requests.huawei.com/Ascend910: 8}}}`)
	testtool.Eventually(t, func() error {
		counted, err := r.Client.CoreV1().ResourceQuotas(jobs).Get(t.Context(), "cards", metav1.GetOptions{})
		if err == nil && len(counted.Status.Used) == 0 {
			err = errors.New("the quota is not in force yet")
		}
		return err
	})
	defer r.remove(t, r.create(t, fmt.Sprintf(`{apiVersion: mindxdl.gitee.com/v1, kind: AscendJob,
 metadata: {name: limited, namespace: %s, labels: {framework: pytorch}},
 spec: {runPolicy: {schedulingPolicy: {minAvailable: 1, queue: default}},
  replicaSpecs: {Master: {replicas: 1, restartPolicy: Always, template: {spec: %s}}}}}`,
		jobs, podSpecOn("train-1", 8))))
	r.stays(t, "limited", "QuotaExceeded")
	r.remove(t, quota)
	r.stays(t, "limited", "CardsInUse")
	r.remove(t, holder)
	r.await(t, "limited", "running")
}

// gapsHoldPod leaves two cards free in each of a first-generation server's two rings.
func (r waitingRoom) gapsHoldPod(t *testing.T) {
	defer r.removePods(t)
	rings := map[int][]*unstructured.Unstructured{}
	for i := range 4 {
		pod := r.create(t, plainPod(fmt.Sprint("pair-", i), "first-1", 2))
		r.await(t, pod.GetName(), "running")
		placed, err := r.Client.CoreV1().Pods(jobs).Get(t.Context(), pod.GetName(), metav1.GetOptions{})
		testtool.Must(t, err)
		ring := r.chosenCards(t, placed)[0] / 4
		rings[ring] = append(rings[ring], pod)
	}
	r.remove(t, rings[0][0])
	r.remove(t, rings[1][0])
	r.create(t, plainPod("four", "first-1", 4))
	r.stays(t, "four", "Fragmented")
	r.remove(t, rings[0][1])
	r.await(t, "four", "running")
}

func (r waitingRoom) heldFaultClosesNode(t *testing.T) {
	defer r.removePods(t)
	holder := r.create(t, plainPod("holder", "train-1", 2))
	r.await(t, "holder", "running")
	placed, err := r.Client.CoreV1().Pods(jobs).Get(t.Context(), "holder", metav1.GetOptions{})
	testtool.Must(t, err)
	faulty := r.chosenCards(t, placed)[0]
	r.Servers["train-1"].SetCards(cards{faulty: {Fault: separate}})
	r.awaitLevels(t, "train-1", levels{faulty: "SeparateNPU"})
	testtool.Eventually(t, func() error {
		n, err := r.Client.CoreV1().Nodes().Get(t.Context(), "train-1", metav1.GetOptions{})
		if err == nil && n.Status.Allocatable.Name("huawei.com/Ascend910", "").Value() != 7 {
			err = errors.New("the kubelet still offers the card")
		}
		return err
	})
	r.create(t, plainPod("one", "train-1", 1))
	r.stays(t, "one", "CardsUnaccounted")
	r.remove(t, holder)
	r.await(t, "one", "running")
}

func (r waitingRoom) pluginIsMissing(t *testing.T) {
	r.install(t, "volcano-npu_v6.0.0_linux-aarch64")
	testtool.Eventually(t, func() error {
		scheduler, err := r.Client.AppsV1().Deployments(ascend.VolcanoNamespace).Get(t.Context(), "volcano-scheduler", metav1.GetOptions{})
		if err != nil {
			return err
		}
		own := metav1.ListOptions{LabelSelector: metav1.FormatLabelSelector(scheduler.Spec.Selector)}
		pods, err := r.Client.CoreV1().Pods(ascend.VolcanoNamespace).List(t.Context(), own)
		if err == nil && (!rolledOut(*scheduler) || len(pods.Items) != 1) {
			err = errors.New("the scheduler is still rolling out")
		}
		return err
	})
	r.create(t, plainPod("unpicked", "first-1", 1))
	r.await(t, "unpicked", "NPUPluginMissing")
}
