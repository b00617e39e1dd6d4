package uninstall

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/npu-render/npu-render/cmd/internal/words"
	"github.com/npu-render/npu-render/cmd/kubectl-npu/internal/stack"
	"github.com/npu-render/npu-render/internal/catalog"
)

// maxPods is how many clean-up pods a host gets in one run. Where our runtime is the default, the first
// runs under it and so cannot delete it. The third is for a pod that the engine's restart has cost.
const maxPods = 3

const cleaning = "cleaning"

var errDown = errors.New("left out: the node is not Ready, or is gone")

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
	var ended *corev1.Pod
	current, seenDown := false, 0
	err := u.client.Await(ctx, u.Timeout, say, func(ctx context.Context) (string, error) {
		pod, err := u.client.CoreV1().Pods(want.Namespace).Get(ctx, want.Name, metav1.GetOptions{})
		switch {
		case apierrors.IsNotFound(err):
			current = true
			return u.startPod(ctx, want)
		case err != nil:
			return "", err
		case stack.Finished(pod) && current:
			ended = pod
			return "", nil
		case stack.Finished(pod) && pod.DeletionTimestamp == nil:
			return cleaning, u.deletePod(ctx, pod)
		}
		// A pod that is being deleted may be an old one, whose end proves nothing.
		current = current || pod.DeletionTimestamp == nil
		up, err := u.isUp(ctx, host)
		switch trouble := stack.TroubleOf(pod); {
		case err != nil:
			return "", err
		case !up && seenDown >= downLooks:
			// Left there, it could start when the node is back in use.
			return "", cmp.Or(u.deletePod(ctx, pod), errDown)
		case !up:
			seenDown++
			return "waiting for the node to be Ready again", nil
		case trouble != nil:
			return trouble.Message, nil
		}
		return cleaning, nil
	})
	return ended, err
}

// downLooks is how many looks a node may be not Ready for while it is cleaned. The engine's restart can cause that.
const downLooks = 60

// startPod looks at the host again first. A queued job can start after the plan is
// made, and npu-setup cannot see one that has not yet opened a card.
func (u *uninstaller) startPod(ctx context.Context, want *corev1.Pod) (waiting string, err error) {
	host := want.Spec.NodeName
	if up, err := u.isUp(ctx, host); !up {
		return "", cmp.Or(err, errDown)
	}
	pods, err := u.client.PodsOn(ctx, host)
	if err != nil {
		return "", err
	}
	if jobs := u.live.JobsAmong(pods, u.needsHost); len(jobs) > 0 {
		return "", fmt.Errorf("it has come into use by %s; run the command again when it is idle", words.Some(words.Each(jobs)))
	}
	// A node that was down still has the stack's pods for a moment, and an installer would undo the clean-up.
	roles := []catalog.Role{catalog.Installer, catalog.DeviceUser, catalog.Reporter}
	if u.Leftovers {
		roles = []catalog.Role{catalog.Installer}
	}
	if i := slices.IndexFunc(pods, func(pod *corev1.Pod) bool { return u.isRunningAs(pod, roles) }); i >= 0 {
		return fmt.Sprintf("waiting for %s/%s to end", pods[i].Namespace, pods[i].Name), nil
	}
	_, err = u.client.CoreV1().Pods(want.Namespace).Create(ctx, want, metav1.CreateOptions{})
	return cleaning, ignoreExisting(err)
}

// deletePod spares another run's pod of the same name.
func (u *uninstaller) deletePod(ctx context.Context, pod *corev1.Pod) error {
	err := u.client.CoreV1().Pods(pod.Namespace).Delete(ctx, pod.Name, *metav1.NewPreconditionDeleteOptions(string(pod.UID)))
	if apierrors.IsNotFound(err) || apierrors.IsConflict(err) {
		return nil
	}
	return err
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
