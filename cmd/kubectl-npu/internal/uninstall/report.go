package uninstall

import (
	"cmp"
	"context"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/npu-render/npu-render/cmd/internal/words"
	"github.com/npu-render/npu-render/cmd/kubectl-npu/internal/kube"
)

// report is what npu-setup remove said of a host. Its text is all that there is to go by:
// the image may be of any release, and each exits 0 once the engine's configuration is restored.
type report struct {
	// read is false if the log held no word from npu-setup.
	read bool
	// leaves has a line for each thing that stays.
	leaves []string
	// pending is the first of those that a later run can remove, or "".
	pending string
}

// pendingMarks are the words by which a line says that a later run can do more.
var pendingMarks = []string{"run remove again", "a driver install has not finished"}

func parseReport(log string) report {
	var r report
	for line := range strings.Lines(log) {
		line = words.Line(line)
		switch {
		case strings.HasPrefix(line, "npu-setup has "):
			r.read = true
		case strings.HasPrefix(line, "leaves "):
			r.read, r.leaves = true, append(r.leaves, line)
			if slices.ContainsFunc(pendingMarks, func(mark string) bool { return strings.Contains(line, mark) }) {
				r.pending = cmp.Or(r.pending, line)
			}
		}
	}
	return r
}

func (r report) finished() bool { return r.read && r.pending == "" }

func (r report) verdict() string {
	switch {
	case !r.read:
		return "unfinished: the clean-up pod's log cannot be read"
	case r.pending != "":
		return "unfinished: some of what it leaves is still in use"
	case len(r.leaves) > 0:
		return "clean, apart from what it leaves"
	}
	return "clean"
}

// readReport asks a few times: just after the engine's restart the kubelet answers with an error of its own in place of the log.
func (u *uninstaller) readReport(ctx context.Context, pod *corev1.Pod) (report, error) {
	const tries = 5
	end := &corev1.PodLogOptions{TailLines: new(int64(1000)), LimitBytes: new(int64(1 << 20))}
	for range tries {
		log, err := u.client.Log(ctx, pod, end)
		if r := parseReport(log); err == nil && r.read {
			return u.ifStillThere(ctx, pod, r)
		}
		if err := u.client.Pause(ctx); err != nil {
			return report{}, err
		}
	}
	return report{}, nil
}

// ifStillThere drops a report that may be that of another run's pod of the same name, which need not have ended.
func (u *uninstaller) ifStillThere(ctx context.Context, pod *corev1.Pod, r report) (report, error) {
	now, err := u.client.CoreV1().Pods(pod.Namespace).Get(ctx, pod.Name, metav1.GetOptions{})
	if err != nil || now.UID != pod.UID {
		return report{}, kube.IgnoreNotFound(err)
	}
	return r, nil
}
