package why

import (
	"maps"
	"testing"

	"github.com/npu-render/npu-render/cmd/kubectl-npu/internal/livejob"
)

// These are the waits that MindCluster 7.3.0 and 26.1.0 were seen to have, each at the stage where the real job stood.
// None has the scheduler's words, so the cause must be worked out.

var seenOnBoth = map[string]func(*scene){
	"a Volcano Job without a queue": func(s *scene) {
		s.submit(gang{kind: livejob.VolcanoJobs, pods: 2, cards: 8, queue: `""`})
		s.ask("train").is(Waiting, "JobGang", "a job without a queue gets no pods", "queue: default")
	},
	"nine cards": func(s *scene) {
		s.submit(gang{pods: 1, cards: 9}).admitted()
		s.ask("train").is(Waiting, "JobCardCount", "allows 1 to 8 cards a pod, not 9")
	},
	"seven cards and no layout": func(s *scene) {
		s.submit(gang{pods: 1, cards: 7, selector: "{}"}).admitted()
		// 7.3.0 would also pass over the nodes.
		codes := map[string]string{old: "JobCardCount JobLayout", next: "JobCardCount"}
		s.ask("train").is(Waiting, codes[s.release], "allows 1, 2, 4 or 8 cards a pod, not 7")
	},
	"more pods than nodes": func(s *scene) {
		s.submit(gang{pods: 3, cards: 8}).group("Pending")
		s.ask("train").is(Waiting, "TooFewCards", "3 pods need 8 cards each, there is room for 2", "the cluster has 16 cards on 2 nodes")
	},
	"a faulty card": func(s *scene) {
		s.n(1).breakCard(3)
		s.submit(gang{pods: 2, cards: 8}).group("Pending")
		s.ask("train").is(Waiting, "DevicesUnhealthy", "n1 has 7 usable (Ascend910-3 (80E3A201) is faulty)", "call hardware support")
	},
	"a faulty card and a Volcano Job": func(s *scene) {
		s.n(1).breakCard(3)
		s.submit(gang{kind: livejob.VolcanoJobs, pods: 2, cards: 8}).group("Pending")
		s.ask("job/train").is(Waiting, "DevicesUnhealthy", "Volcano Job ml/train is waiting")
	},
	"a fault under a job that still says Running": func(s *scene) {
		s.n(1).breakCard(3)
		s.submit(gang{pods: 2, cards: 8}).group("Pending").makePods()
		s.status(livejob.AscendJobs, "ml", "train", `{replicaStatuses: {}, conditions: [{type: Running, status: "True"}]}`)
		for _, target := range []string{"train", "pod/train-1", "pg/train-group"} {
			s.ask(target).is(Waiting, "DevicesUnhealthy", "none starts until 2 can")
		}
	},
	"another accelerator-type": func(s *scene) {
		s.submit(gang{pods: 2, cards: 8, selector: "{accelerator-type: module-910b-16}"}).admitted()
		s.ask("train").is(Waiting, "NodeSelector", "n1 has accelerator-type=module-910b-8, and the job selects module-910b-16; likewise n2")
	},
}

var seenOn7 = map[string]func(*scene){
	"an AscendJob without a queue": func(s *scene) {
		job := s.submit(gang{pods: 2, cards: 8, queue: `""`})
		s.warn(job.object, "QueueGetFailed", "resource name may not be empty")
		s.ask("train").is(Waiting, "JobGang", "a job without a queue gets no pods")
	},
	"every link down": func(s *scene) {
		s.dropEveryLink()
		s.submit(gang{pods: 1, cards: 1}).group("Pending")
		s.ask("train").is(Waiting, "NetworkNotReady", "n1 has 0 usable (the link is down on 8 cards); likewise n2", "optics")
	},
	"one link down": func(s *scene) {
		s.n(2).health.NetworkFaults = []int{6}
		s.submit(gang{pods: 2, cards: 8}).group("Pending")
		s.ask("train").is(Waiting, "NetworkNotReady", "n2 has 7 usable (the link is down on Ascend910-6 (81078603))")
	},
	"one link down and the other node cordoned": func(s *scene) {
		s.n(1).cordoned, s.n(2).health.NetworkFaults = true, []int{6}
		s.submit(gang{pods: 1, cards: 8}).admitted()
		s.ask("train").is(Waiting, "Cordoned NetworkNotReady", "n1 is cordoned", "kubectl uncordon n1", "n2 has 7 usable")
	},
	"no ClusterD": func(s *scene) {
		s.clusterDSilent = true
		s.stop("mindx-dl", "clusterd")
		s.submit(gang{kind: livejob.VolcanoJobs, pods: 2, cards: 8}).group("Pending")
		s.ask("train").is(Waiting, "ComponentDown NotInClusterD", "clusterd, which tells the scheduler of the cards, is not running")
	},
	"no layout": func(s *scene) {
		s.submit(gang{pods: 2, cards: 8, selector: "{}"}).admitted()
		s.ask("train").is(Waiting, "JobLayout", "the job names no layout", "accelerator-type: module-910b-8")
	},
}

var seenOn26 = map[string]func(*scene){
	"an AscendJob without a queue": func(s *scene) {
		s.submit(gang{pods: 2, cards: 8, queue: `""`})
		s.status(livejob.AscendJobs, "ml", "train",
			`{replicaStatuses: {}, conditions: [{type: Failed, status: "True", reason: JobValidFailed, message: "InvalidQueue: no such queue"}]}`)
		s.ask("train").is(Failing, "JobGang JobFailed", "a job without a queue gets no pods", "InvalidQueue")
	},
	"a label that the nodes no longer have": func(s *scene) {
		s.isolate("n1", "Ascend910-3")
		s.submit(gang{kind: livejob.VolcanoJobs, pods: 1, cards: 8, selector: "{host-arch: huawei-arm}"}).admitted()
		s.ask("train").is(Waiting, "NodeSelector", "n2 has no label host-arch, and the job selects host-arch=huawei-arm; and 1 more node")
	},
	"that label and every link down": func(s *scene) {
		s.dropEveryLink()
		s.submit(gang{kind: livejob.VolcanoJobs, pods: 2, cards: 8, selector: "{host-arch: huawei-arm}"}).admitted()
		s.ask("train").is(Waiting, "NodeSelector NetworkNotReady")
	},
	"a card that ClusterD has isolated": func(s *scene) {
		s.isolate("n1", "Ascend910-3")
		s.submit(gang{pods: 2, cards: 8}).group("Pending")
		s.ask("train").is(Waiting, "CardsIsolated", "n1 has 7 usable (Ascend910-3 is isolated)", "under the key n1")
	},
}

func withBoth(cases map[string]func(*scene)) map[string]func(*scene) {
	all := maps.Clone(seenOnBoth)
	maps.Copy(all, cases)
	return all
}

func TestTheWaitsSeenOn26(t *testing.T) { scenes(t, next, withBoth(seenOn26)) }

func TestOnlyTheSchedulersLastCycleCounts(t *testing.T) {
	const refused = "0/3 nodes are unavailable: 2 the super-pod-id of node is invalid."
	scenes(t, next, map[string]func(*scene){
		"its words explain what was not worked out": func(s *scene) {
			s.submit(gang{pods: 2, cards: 8}).admitted(
				said(3, "JobValidateFailed", "NotEnoughPod: too few"), said(5, "NodePredicateFailed", refused))
			s.ask("train").is(Waiting, "SchedulerRefuses", refused).omits("NotEnoughPod")
		},
		"old words explain nothing": func(s *scene) {
			s.submit(gang{pods: 2, cards: 8}).admitted(said(4, "NodePredicateFailed", refused))
			s.ask("train").is(Waiting, "CauseUnknown", "not known: the nodes seem to have room").omits("super-pod-id")
		},
		"nor do those of a stage that the job has passed": func(s *scene) {
			s.submit(gang{pods: 2, cards: 8}).admitted(said(5, "JobEnqueueFailed", "require npu num is 16, but cluster npu num is 15"))
			s.ask("train").is(Waiting, "CauseUnknown").omits("require npu num")
		},
		"nor those of a scheduler that is down": func(s *scene) {
			s.stop("volcano-system", "volcano-scheduler")
			s.submit(gang{pods: 2, cards: 8}).admitted(said(5, "NodePredicateFailed", refused))
			s.ask("train").is(Waiting, "ComponentDown", "vcscheduler").omits("super-pod-id")
		},
		"a refusal of the job comes before the lack of room": func(s *scene) {
			s.hold("other", "n1", 0)
			s.submit(gang{pods: 2, cards: 8}).admitted(said(5, "JobValidateFailed", "InvalidArgument: a rule of tomorrow"))
			s.ask("train").is(Waiting, "SchedulerRefuses", "a rule of tomorrow")
		},
		"its words stand beside a cause that was worked out, and serve a tenant alone": func(s *scene) {
			const short = "require npu num is 16, but cluster npu num is 15"
			s.hold("other", "n1", 0)
			s.submit(gang{pods: 2, cards: 8}).group("Pending", said(5, "JobEnqueueFailed", short))
			s.ask("train").is(Waiting, "CardsInUse", "scheduler: "+short)
			s.askAsTenant("train").is(Waiting, "TooFewFree", "too few free cards", short, "you may not list")
		},
	})
}

func TestOn26ALinkMattersOnlyToAJobOfSeveralPods(t *testing.T) {
	for pods, codes := range map[int]string{1: "CauseUnknown", 2: "NetworkNotReady"} {
		scenes(t, next, map[string]func(*scene){codes: func(s *scene) {
			s.dropEveryLink()
			s.submit(gang{pods: pods, cards: 8}).admitted()
			s.ask("train").is(Waiting, codes)
		}})
	}
}

func TestTheWaitsSeenOn7(t *testing.T) { scenes(t, old, withBoth(seenOn7)) }
