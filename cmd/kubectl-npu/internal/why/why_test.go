package why

import (
	"errors"
	"fmt"
	"regexp"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/npu-render/npu-render/cmd/kubectl-npu/internal/livejob"
	"github.com/npu-render/npu-render/cmd/kubectl-npu/internal/stack"
	"github.com/npu-render/npu-render/fn/node"
)

var training = corev1.Taint{Key: "example.com/training", Effect: corev1.TaintEffectNoSchedule}

func TestANodeWithoutRoomSaysWhy(t *testing.T) {
	scenes(t, old, map[string]func(*scene){
		"cards in use on one node and isolated on the other": func(s *scene) {
			s.hold("job-a", "n1", 0, 1, 2, 3, 4, 5, 6, 7)
			s.n(2).health.HeldBack, s.n(2).unallocatable = []int{3}, 1
			s.submit(gang{pods: 1, cards: 8}).group("Pending")
			s.ask("train").is(Waiting, "DevicesUnhealthy CardsInUse",
				"a pod needs 8 cards on one node", "n1 has 0 free (ml/job-a)", "n2 has 7 usable (Ascend910-3 is isolated)")
		},
		"a faulty card that makes no difference": func(s *scene) {
			s.servers = s.servers[:1]
			s.n(1).breakCard(7)
			s.hold("job-a", "n1", 0, 1, 2, 3, 4)
			s.submit(gang{pods: 1, cards: 4}).group("Pending")
			s.ask("train").is(Waiting, "CardsInUse", "n1 has 2 free")
		},
		"room for some of the pods": func(s *scene) {
			s.hold("job-a", "n1", 0)
			s.submit(gang{pods: 4, cards: 4}).admitted()
			r := s.ask("train").is(Waiting, "CardsInUse", "there is room for 3", "n1 has 3 free after 1 of this job's pods (ml/job-a)")
			if wide := r.Text(true); !strings.Contains(wide, "n2 has room for 2 pods") {
				s.t.Error(wide)
			}
		},
		"fragmentation": func(s *scene) {
			for _, server := range s.servers {
				server.chip, server.labels["accelerator-type"] = node.Chip910, "module"
				s.hold("on-"+server.name, server.name, 0, 1, 6, 7)
			}
			s.submit(gang{pods: 1, cards: 4, selector: "{}"}).admitted()
			s.ask("train").is(Waiting, "Fragmented",
				"n1 has cards 2, 3, 4, 5 free, and the layout module cannot take 4 of those together (ml/on-n1)")
		},
		"the layout passes over the one node that is selected": func(s *scene) {
			s.n(1).chip, s.n(1).labels["accelerator-type"] = node.Chip910, "module"
			s.submit(gang{pods: 1, cards: 4, selector: "{kubernetes.io/hostname: n2}"}).admitted()
			r := s.ask("train").is(Waiting, "JobLayout", "n2 has accelerator-type=module-910b-8, so the job's layout module passes over it")
			if len(r.Nodes) != 2 {
				s.t.Errorf("got %v", r.Nodes)
			}
		},
		"more pods than the nodes that it selects": func(s *scene) {
			s.submit(gang{pods: 2, cards: 8, selector: "{accelerator-type: module-910b-8, kubernetes.io/hostname: n1}"}).admitted()
			s.ask("train").is(Waiting, "TooFewCards", "there is room for 1", "it selects only 1 node with 8 cards")
		},
		"a taint": func(s *scene) {
			s.n(2).taints = []corev1.Taint{training}
			s.submit(gang{pods: 2, cards: 8}).admitted()
			s.ask("train").is(Waiting, "Tainted",
				"n2 has the taint example.com/training:NoSchedule", "{key: example.com/training, operator: Exists}")
		},
		"a taint on an idle node comes after the busy one": func(s *scene) {
			s.n(1).taints = []corev1.Taint{training}
			s.hold("job-a", "n2", 0)
			s.submit(gang{pods: 1, cards: 8}).admitted()
			s.ask("train").is(Waiting, "CardsInUse Tainted")
		},
		"taints that are tolerated": func(s *scene) {
			s.n(1).cordoned, s.n(2).taints = true, []corev1.Taint{training, {Key: node.DefaultGateTaint, Effect: corev1.TaintEffectNoSchedule}}
			s.submit(gang{pods: 2, cards: 8, spec: "tolerations: [{operator: Exists}]"}).admitted()
			s.ask("train").is(Waiting, "CauseUnknown", "ask again in a few seconds")
		},
		"a node that is down and one that is gated": func(s *scene) {
			s.n(1).down, s.n(2).taints = true, []corev1.Taint{{Key: node.DefaultGateTaint, Effect: corev1.TaintEffectNoSchedule}}
			s.submit(gang{pods: 2, cards: 8}).group("Pending")
			s.ask("train").is(Waiting, "NodeNotReady Gated")
		},
		"too little cpu": func(s *scene) {
			s.submit(gang{pods: 1, cards: 8, resources: "cpu: 200"}).admitted()
			s.ask("train").is(Waiting, "NodeFull", "n1 offers only 192 of cpu, and a pod asks for 200; and 1 more node").omits("wait for")
		},
		"cpu that another pod holds": func(s *scene) {
			s.apply(`{apiVersion: v1, kind: Pod, metadata: {name: etl, namespace: ml},
 spec: {nodeName: n1, containers: [{name: main, image: job, resources: {requests: {cpu: 100}}}]}}`)
			s.submit(gang{pods: 2, cards: 8, resources: "cpu: 100"}).admitted()
			s.ask("train").is(Waiting, "NodeFull", "n1 has 92 of cpu left, and a pod asks for 100", "wait for")
		},
		"the node that meets most of a selector is named": func(s *scene) {
			s.submit(gang{pods: 1, cards: 8, selector: "{accelerator-type: module-910b-16, kubernetes.io/hostname: n2}"}).admitted()
			s.ask("train").is(Waiting, "NodeSelector", "n2 has accelerator-type=module-910b-8")
		},
		"pods that cannot share a node": func(s *scene) {
			s.submit(gang{pods: 3, cards: 1, spec: `affinity: {podAntiAffinity: {requiredDuringSchedulingIgnoredDuringExecution: [
 {topologyKey: kubernetes.io/hostname, labelSelector: {matchLabels: {app: train}}}]}}`}).admitted()
			s.ask("train").is(Waiting, "TooFewCards", "3 pods need 1 card each and cannot share a node, there is room for 2")
		},
		"no accelerator label": func(s *scene) {
			delete(s.n(2).labels, "accelerator")
			s.submit(gang{pods: 2, cards: 8}).admitted()
			s.ask("train").is(Waiting, "LabelConflict", "kubectl label node n2 --overwrite accelerator=huawei-Ascend910")
		},
		"a sub-healthy card": func(s *scene) {
			s.n(1).health.Faults = map[int]string{2: "81A3880C"}
			s.submit(gang{pods: 2, cards: 8, labels: "subHealthyStrategy: graceExit"}).admitted()
			s.ask("train").is(Waiting, "SubHealthy", "Ascend910-2")
		},
		"a job holds a faulty card, so the scheduler distrusts the others": func(s *scene) {
			s.servers = s.servers[:1]
			s.n(1).breakCard(0)
			s.hold("job-a", "n1", 0, 1)
			s.submit(gang{pods: 1, cards: 2}).group("Pending")
			s.ask("train").is(Waiting, "CardsUnaccounted", "n1 has 6 free cards by the scheduler's list and 5 by Kubernetes' count (ml/job-a)")
		},
		"a node without its list of cards": func(s *scene) {
			s.submit(gang{pods: 2, cards: 8}).group("Pending")
			s.boot()
			s.must(s.client.EditNode(s.ctx, "n2", func(n *corev1.Node) error { delete(n.Annotations, "baseDeviceInfos"); return nil }))
			s.ask("train").is(Waiting, "CardsUnlisted", "n2 has not published")
		},
		"a device plugin that offers nothing": func(s *scene) {
			s.n(2).unallocatable = 8
			s.submit(gang{pods: 2, cards: 8}).group("Pending")
			s.ask("train").is(Waiting, "NotOffered", "n2 has 0 usable (the kubelet has no NPU allocatable)")
		},
		"a rollout that waits for its own cards": func(s *scene) {
			s.servers = s.servers[:1]
			s.apply(`{apiVersion: v1, kind: Pod, metadata: {name: earlier, namespace: ml, labels: {pod-template-hash: old},
 ownerReferences: [{apiVersion: apps/v1, kind: ReplicaSet, name: train-old, uid: old, controller: true}]}, spec: %s}`,
				gang{cards: 8}.podSpec())
			s.bind("earlier", "n1", runs)
			s.submit(gang{kind: livejob.Deployments, pods: 1, cards: 8}).group("Pending").makePods()
			s.ask("deploy/train").is(Waiting, "CardsInUse", "(ml/train-old)", "Recreate")
		},
	})
}

func TestAJobThatTheSchedulerDoesNotGetTo(t *testing.T) {
	scenes(t, old, map[string]func(*scene){
		"a queue that does not exist": func(s *scene) {
			s.submit(gang{kind: livejob.VolcanoJobs, pods: 1, cards: 8, queue: "absent"})
			s.ask("train").is(Waiting, "QueueMissing", `there is no queue "absent"; the cluster has default`)
			s.askAsTenant("train").is(Waiting, "CauseUnknown", `as happens when its queue "absent" does not exist`, "queues.scheduling.volcano.sh")
		},
		"the trainer says so to a tenant too": func(s *scene) {
			s.warn(s.submit(gang{pods: 1, cards: 8, queue: "absent"}).object, "QueueGetFailed", "not found")
			s.askAsTenant("train").is(Waiting, "QueueMissing")
		},
		"a full queue": func(s *scene) {
			s.apply(`{apiVersion: scheduling.volcano.sh/v1beta1, kind: Queue, metadata: {name: small}, spec: {capability: {%s: 8}}}`, ascend910)
			_, err := s.client.Dynamic.Resource(livejob.QueueResource).Patch(s.ctx, "small", types.MergePatchType,
				fmt.Appendf(nil, `{"status": {"allocated": {%q: "2"}}}`, ascend910), metav1.PatchOptions{}, "status")
			s.must(err)
			s.submit(gang{pods: 2, cards: 4, queue: "small"}).admitted()
			s.ask("train").is(Waiting, "QueueFull", "allows 8 of huawei.com/Ascend910 and 2 are taken, and it needs 8")
		},
		"a quota whose events have expired": func(s *scene) {
			s.apply(`{apiVersion: v1, kind: ResourceQuota, metadata: {name: cards, namespace: ml}}`)
			quotas := livejob.Type{Resource: corev1.SchemeGroupVersion.WithResource("resourcequotas")}
			s.status(quotas, "ml", "cards", "{hard: {requests.%s: 16}, used: {requests.%[1]s: 4}}", ascend910)
			s.submit(gang{kind: livejob.VolcanoJobs, pods: 2, cards: 8}).group("Inqueue")
			s.askAsTenant("train").is(Waiting, "QuotaExceeded", "the quota cards allows 16 of huawei.com/Ascend910 and 4 are taken", "need 16")
		},
		"pods that the API server refuses": func(s *scene) {
			job := s.submit(gang{pods: 1, cards: 8}).group("Inqueue")
			s.warn(job.object, "FailedCreatePod", "Error creating: violates PodSecurity")
			s.ask("train").is(Waiting, "PodRefused", "cannot make a pod: violates PodSecurity")
		},
		"a mistyped resource": func(s *scene) {
			s.submit(gang{pods: 1, cards: 8, resource: "huawei.com/ascend910"}).group("Pending")
			s.ask("train").is(Waiting, "JobResource", "The nearest resource of this stack is huawei.com/Ascend910")
			s.askAsTenant("train").is(Waiting, "JobResource")
		},
		"a chip that no node has": func(s *scene) {
			s.submit(gang{pods: 1, cards: 1, resource: "huawei.com/Ascend310P", selector: "{}"}).group("Pending")
			s.ask("train").is(Waiting, "JobResource", "Ask for huawei.com/Ascend910.")
		},
		"a trainer that is down": func(s *scene) {
			s.stop("mindx-dl", "ascend-operator-manager")
			s.submit(gang{pods: 1, cards: 8})
			s.ask("train").is(Waiting, "ComponentDown", "trainer")
		},
		"an AscendJob with a Deployment's name": func(s *scene) {
			s.submit(gang{kind: livejob.Deployments, cards: 1})
			s.submit(gang{pods: 1, cards: 8})
			s.askAsTenant("acjob/train").is(Waiting, "NameTaken", "a Deployment in the namespace")
		},
		"a mistyped scheduler": func(s *scene) {
			s.apply("{apiVersion: v1, kind: Pod, metadata: {name: p, namespace: ml}, spec: %s}", gang{cards: 1, scheduler: "vulcano"}.podSpec())
			s.askAsTenant("p").is(Waiting, "NoScheduler", `"vulcano"`)
		},
		"a scheduling gate": func(s *scene) {
			s.submit(gang{pods: 1, cards: 8, spec: "schedulingGates: [{name: example.com/quota}]"}).admitted()
			s.ask("train").is(Waiting, "Suspended", "example.com/quota")
		},
		"a pod that is still being deleted": func(s *scene) {
			s.submit(gang{kind: livejob.VolcanoJobs, pods: 2, cards: 1}).admitted()
			s.bind("train-0", "n1", runs)
			s.must(s.Client.CoreV1().Pods("ml").Delete(s.ctx, "train-0", metav1.DeleteOptions{}))
			s.ask("train").is(Waiting, "PodsTerminating", "train-0")
			s.ask("train-0").is(Stopped, "Suspended", "being deleted")
		},
		"no replicas": func(s *scene) {
			s.submit(gang{kind: livejob.Deployments, cards: 8})
			s.ask("train").is(Stopped, "Suspended")
		},
	})
}

func TestAPodThatHasItsNode(t *testing.T) {
	scenes(t, old, map[string]func(*scene){
		"running, and then done": func(s *scene) {
			s.submit(gang{kind: livejob.VolcanoJobs, pods: 2, cards: 8}).admitted()
			s.bind("train-0", "n1", runs)
			s.bind("train-1", "n2", "{phase: Pending}")
			s.ask("train").is(Starting, "PodStarting", "pod train-1 is on n2")
			s.ask("train-0").is(Running, "")
			s.status(livejob.Pods, "ml", "train-1", "{phase: Running}")
			s.ask("train").is(Running, "", "is running: 2 pods on n1, n2, 1 not ready.")
			s.status(livejob.VolcanoJobs, "ml", "train", "{state: {phase: Completed}}")
			s.ask("train").is(Completed, "", "has completed.")
		},
		"running after a wait that its conditions still tell of": func(s *scene) {
			s.submit(gang{pods: 1, cards: 8}).admitted().bind("train-0", "n1",
				`{phase: Running, conditions: [{type: PodScheduled, status: "True", reason: Unschedulable, message: no room}]}`)
			s.ask("train").is(Running, "")
		},
		"on a node that is down": func(s *scene) {
			s.n(1).down = true
			s.submit(gang{pods: 1, cards: 8}).admitted().bind("train-0", "n1", runs)
			s.ask("train").is(Failing, "NodeNotReady")
		},
		"without a runtime handler": func(s *scene) {
			s.submit(gang{pods: 1, cards: 8}).admitted().bind("train-0", "n1", "{phase: Pending}")
			pod, err := s.Client.CoreV1().Pods("ml").Get(s.ctx, "train-0", metav1.GetOptions{})
			s.must(err)
			s.warn(pod, "FailedCreatePodSandBox", `no runtime for "ascend" is configured`)
			s.ask("train").is(Starting, "ContainerError", `no runtime for "ascend"`)
		},
		"crashing": func(s *scene) {
			s.submit(gang{pods: 1, cards: 8}).admitted().bind("train-0", "n1",
				"{phase: Running, containerStatuses: [{name: ascend, state: {waiting: {reason: CrashLoopBackOff}}}]}")
			s.ask("train").is(Failing, "CrashLoop", "kubectl -n ml logs train-0 -c ascend --previous")
			s.status(livejob.Pods, "ml", "train-0", "{containerStatuses: [{name: ascend, state: {terminated: {exitCode: 137, reason: OOMKilled}}}]}")
			s.ask("train").is(Failing, "PodFailed", "exit code 137 (OOMKilled)")
		},
		"running without the runtime class": func(s *scene) {
			s.apply("{apiVersion: v1, kind: Pod, metadata: {name: p, namespace: ml}, spec: %s}",
				strings.Replace(gang{cards: 1}.podSpec(), "runtimeClassName: ascend,", "", 1))
			s.bind("p", "n1", runs)
			s.ask("p").is(Running, "JobRuntime", "but:", "runtimeClassName: ascend")
		},
		"refused, since another scheduler placed it": func(s *scene) {
			s.apply("{apiVersion: v1, kind: Pod, metadata: {name: p, namespace: ml}, spec: %s}", gang{cards: 1, scheduler: "other"}.podSpec())
			s.bind("p", "n1", hasNoCards)
			s.ask("p").is(Failing, "JobScheduler", "the device plugin of n1 refused pod p", "schedulerName: volcano")
			s.askAsTenant("p").is(Failing, "JobScheduler", "the pods go to other")
		},
		"refused, and deleted at once by its StatefulSet": func(s *scene) {
			job := s.submit(gang{kind: livejob.StatefulSets, pods: 1, cards: 1, scheduler: corev1.DefaultSchedulerName})
			s.warn(job.object, "RecreatingFailedPod", "StatefulSet ml/train is recreating failed Pod train-0")
			s.ask("sts/train").is(Failing, "JobScheduler")
		},
		"refused, since it names its node": func(s *scene) {
			s.apply("{apiVersion: v1, kind: Pod, metadata: {name: p, namespace: ml}, spec: %s}", gang{cards: 1, spec: "nodeName: n1"}.podSpec())
			s.status(livejob.Pods, "ml", "p", hasNoCards)
			s.ask("p").is(Failing, "JobScheduler", "a pod that names its node")
		},
		"refused, since the scheduler has not loaded its plugin": func(s *scene) {
			s.submit(gang{kind: livejob.Deployments, pods: 1, cards: 1}).admitted().bind("train-0", "n1", hasNoCards)
			s.askAsTenant("train").is(Failing, "NPUPluginMissing", "as it does when its NPU plugin is not loaded")
			s.configure(func(text string) string { return strings.ReplaceAll(text, "_v7.3.0", "_v6.0.0") })
			s.ask("train").is(Failing, "NPUPluginMissing", "names the NPU plugin volcano-npu_v6.0.0_linux-aarch64, and its image is of v7.3.0")
			s.configure(func(text string) string { return regexp.MustCompile(`.*volcano-npu.*\n`).ReplaceAllString(text, "") })
			s.ask("train-0").is(Failing, "NPUPluginMissing", "does not list the NPU plugin")
		},
	})
}

func TestWhatIsNotKnownIsSaid(t *testing.T) {
	scenes(t, old, map[string]func(*scene){
		"a tenant, where the scheduler records nothing": func(s *scene) {
			s.n(1).breakCard(3)
			s.submit(gang{pods: 2, cards: 8}).group("Pending")
			s.askAsTenant("train").is(Waiting, "CauseUnknown", "not known: the scheduler has not admitted it", "you may not list", "nodes")
		},
		"a tenant, where it does": func(s *scene) {
			const message = "0/3 nodes are unavailable: 2 node check failed. for details,log by search keywords " +
				"<checkNodeNPUByTask : req<8>, idle<7>> in volcano's log."
			s.submit(gang{pods: 1, cards: 8}).admitted(said(5, message, message))
			s.askAsTenant("train").is(Waiting, "SchedulerRefuses", "0/3 nodes are unavailable: 2 req<8>, idle<7>.")
		},
		"a layout that may be named in an object that cannot be read": func(s *scene) {
			s.submit(gang{pods: 1, cards: 7, selector: "{}"}).admitted()
			s.askAsTenant("train").is(Waiting, "JobCardCount")
			s.askAsTenant("train-0", "pods").is(Waiting, "CauseUnknown", "ascendjobs.mindxdl.gitee.com", "podgroups.scheduling.volcano.sh")
		},
		"a resource claim": func(s *scene) {
			s.apply(`{apiVersion: v1, kind: Pod, metadata: {name: p, namespace: ml}, spec: {schedulerName: volcano,
 resourceClaims: [{name: npu, resourceClaimName: npu}], containers: [{name: main, image: job, resources: {claims: [{name: npu}]}}]}}`)
			s.ask("p").is(Waiting, "CauseUnknown", "its resource claims were not looked at")
		},
		"the PodGroup of a controller that is not known has only its total": func(s *scene) {
			s.hold("job-a", "n1", 0)
			job := s.submit(gang{pods: 2, cards: 8})
			job.object.SetKind("PyTorchJob")
			job.group("Pending")
			s.ask("train-group").is(Waiting, "TooFewFree", "needs 16 of huawei.com/Ascend910, and the whole cluster has 15 free")
		},
		"the pods of a controller that is not known are taken as they are": func(s *scene) {
			s.hold("job-a", "n1", 0)
			job := s.submit(gang{pods: 2, cards: 8})
			job.object.SetKind("PyTorchJob")
			job.admitted()
			s.ask("train-1").is(Waiting, "CardsInUse", "none starts until 2 can")
			s.ask("train-group").is(Waiting, "CardsInUse", "PodGroup ml/train-group")
		},
	})
}

func TestATenantsTextIsEscapedAndBounded(t *testing.T) {
	s := newScene(t, old)
	hostile := "\x1b[2J\u202e\nnext: rm" + strings.Repeat("x", 5000)
	s.apply(`{apiVersion: v1, kind: Pod, metadata: {name: other, namespace: ml,
 ownerReferences: [{apiVersion: v1, kind: Thing, name: %q, uid: u, controller: true}]}, spec: %s}`, hostile, gang{cards: 8}.podSpec())
	s.bind("other", "n1", runs)
	s.submit(gang{pods: 2, cards: 8}).admitted(said(5, "NodePredicateFailed", hostile))
	text := s.ask("train").is(Waiting, "CardsInUse", `\x1b[2J\u202e next: rm`).Text(true)
	if strings.ContainsAny(text, "\x1b\u202e") || strings.Contains(text, "\nnext: rm") || len(text) > 4000 {
		t.Errorf("got %q", text)
	}
}

func TestANameMustMeanOneObject(t *testing.T) {
	s := newScene(t, old)
	s.submit(gang{pods: 1, cards: 8})
	s.submit(gang{kind: livejob.VolcanoJobs, pods: 1, cards: 8})
	for argument, want := range map[string]string{
		"train":            "write vcjob/train or ascendjob/train",
		"deployment/train": `namespace ml has no Deployment named "train"`,
		"a,b=c":            `namespace ml has no pod or job named "a,b=c"`,
	} {
		target, err := ParseTarget(argument)
		s.must(err)
		_, err = Ask(s.ctx, s.client, "ml", target)
		if _, isName := errors.AsType[*stack.NameError](err); !isName || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", argument, err, want)
		}
	}
}

func TestATypeIsWrittenAsForKubectl(t *testing.T) {
	for argument, want := range map[string]string{
		"po/a": "[pods]", "Deployments.apps/a": "[deployments.apps]", "job/a": "[jobs.batch jobs.batch.volcano.sh]",
		"job.batch/a": "[jobs.batch]", "job.batch.volcano.sh/a": "[jobs.batch.volcano.sh]", "acjob/a": "[ascendjobs.mindxdl.gitee.com]",
		"service/a": "[]", "pod/": "[]", "": "[]", "pod/ml/a": "[]",
	} {
		target, err := ParseTarget(argument)
		if got := fmt.Sprint(target.types); got != want || (err != nil) != (want == "[]") {
			t.Errorf("%q: got %s, %v; want %s", argument, got, err, want)
		}
	}
}
