package uninstall

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"sync"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/npu-render/npu-render/cmd/internal/words"
	"github.com/npu-render/npu-render/cmd/kubectl-npu/internal/kube"
	"github.com/npu-render/npu-render/cmd/kubectl-npu/internal/plan"
	"github.com/npu-render/npu-render/cmd/kubectl-npu/internal/stack"
)

// maxPods is how many clean-up pods a host gets in one run. Where our runtime is the default, the first
// runs under it and so cannot delete it. The third is for a pod that the engine's restart has cost.
const maxPods = 3

const keptForNextRun = "kept, because a node is not clean yet"

func (u *uninstaller) addCleanHosts(hosts []string) {
	if len(hosts) == 0 {
		return
	}
	text := "Run npu-setup remove on each node, one first. It restores the engine's configuration and restarts the engine."
	u.plan.Add(text, hosts, func(ctx context.Context, progress *plan.Progress) error {
		var mutex sync.Mutex
		reports := map[string]report{}
		clean := func(name string) error {
			last, err := u.clean(ctx, name, progress.About(name))
			if err != nil {
				return fmt.Errorf("cleaning node %s: %w", name, err)
			}
			mutex.Lock()
			defer mutex.Unlock()
			reports[name] = last
			return nil
		}
		if err := clean(hosts[0]); err != nil {
			return err
		}
		if err := kube.ForEach(ctx, hosts[1:], u.Parallel, clean); err != nil {
			return err
		}
		u.noteUnfinished(hosts, reports)
		return nil
	})
}

// noteUnfinished tells the later steps, and the user, which hosts need another run.
func (u *uninstaller) noteUnfinished(hosts []string, reports map[string]report) {
	var waiting, unread []string
	for _, name := range hosts {
		switch last := reports[name]; {
		case last.finished():
			continue
		case last.read:
			waiting = append(waiting, name+": "+last.pending)
		default:
			unread = append(unread, name)
		}
		u.unfinished = append(u.unfinished, name)
	}
	add := func(text string, items []string) {
		if len(items) > 0 {
			u.plan.Incomplete = true
			u.plan.Afterwards = append(u.plan.Afterwards, plan.Note{Text: text, Items: items})
		}
	}
	add("These nodes are not clean yet. A pod that started under our runtime needs it in order to stop: "+
		"delete such pods, or reboot the node. Then run this command again:", waiting)
	add("The clean-up pod's log cannot be read, so these nodes may not be clean. Run this command again when kubectl logs works, "+
		"or after npu-setup remove --host-root=/ on the node and kubectl label node NAME "+cleanerLabel+"-:", unread)
}

// clean runs clean-up pods on a host until one finishes the work, and says what the last one leaves.
func (u *uninstaller) clean(ctx context.Context, host string, say func(string)) (report, error) {
	var last report
	for attempt := 1; attempt <= maxPods && !last.finished(); attempt++ {
		pod, err := u.runPod(ctx, host, say)
		if err != nil {
			return report{}, err
		}
		if wasLost(pod) && attempt < maxPods {
			continue
		}
		if pod.Status.Phase == corev1.PodFailed {
			return report{}, fmt.Errorf("%s; see kubectl -n %s logs %s", failureMessage(pod), pod.Namespace, pod.Name)
		}
		if last, err = u.readReport(ctx, pod); err != nil {
			return report{}, err
		}
	}
	for _, line := range last.leaves {
		say(line)
	}
	say(last.verdict())
	return last, nil
}

// runPod returns a clean-up pod that has ended, and that stays for its log. It waits for one that is still
// running. One that had ended before says nothing of the host as it is now, and is replaced.
func (u *uninstaller) runPod(ctx context.Context, host string, say func(string)) (*corev1.Pod, error) {
	want := u.pod(host)
	pods := u.client.CoreV1().Pods(want.Namespace)
	var ended *corev1.Pod
	current := false
	err := u.client.Await(ctx, u.Timeout, say, func(ctx context.Context) (string, error) {
		pod, err := pods.Get(ctx, want.Name, metav1.GetOptions{})
		switch {
		case apierrors.IsNotFound(err):
			current = true
			if err = u.stillIdle(ctx, host); err == nil {
				_, err = pods.Create(ctx, want, metav1.CreateOptions{})
			}
			return "cleaning", err
		case err != nil || pod.DeletionTimestamp != nil:
			return "cleaning", err
		case stack.Finished(pod) && current:
			ended = pod
			return "", nil
		case stack.Finished(pod):
			return "cleaning", kube.IgnoreNotFound(pods.Delete(ctx, pod.Name, metav1.DeleteOptions{}))
		}
		current = true
		if trouble := stack.TroubleOf(pod); trouble != nil {
			return trouble.Message, nil
		}
		return "cleaning", nil
	})
	return ended, err
}

// wasLost reports whether a pod failed because the engine or the kubelet lost track of its container.
func wasLost(pod *corev1.Pod) bool {
	return slices.ContainsFunc(pod.Status.ContainerStatuses, func(container corev1.ContainerStatus) bool {
		ended := container.State.Terminated
		return ended != nil && slices.Contains([]string{"Unknown", "ContainerStatusUnknown"}, ended.Reason)
	})
}

func failureMessage(pod *corev1.Pod) string {
	message := pod.Status.Message
	for _, container := range pod.Status.ContainerStatuses {
		if ended := container.State.Terminated; ended != nil {
			message = cmp.Or(ended.Message, message)
		}
	}
	return cmp.Or(words.Line(message), "npu-setup remove failed")
}
