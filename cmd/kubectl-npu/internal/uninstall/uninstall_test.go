package uninstall

import (
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/yaml"

	"github.com/npu-render/npu-render/cmd/kubectl-npu/internal/stack"
)

// The first four logs are as the released npu-setup writes them, which a pinned image still does.
func TestAHostIsCleanOnlyIfItsLogSaysSo(t *testing.T) {
	const (
		logged = "time=2026-01-01T00:00:00.000Z level=INFO msg=\"leaves nothing; run remove again\"\n"
		record = "leaves /var/lib/npu-setup: the record\n"
		inUse  = "leaves /etc/ascend-docker-runtime.d/base.list: 2 running containers need it to stop; run remove again when they are gone\n"
	)
	for log, want := range map[string]string{
		"npu-setup has changed nothing on this host\n": "clean",
		logged + record:         "clean, apart from what it leaves",
		logged + inUse + record: "unfinished: some of what it leaves is still in use",
		"leaves /var/lib/npu-setup: a driver install has not finished\n": "unfinished: some of what it leaves is still in use",
		"unable to retrieve container logs for containerd://4f1c":        "unfinished: the clean-up pod's log cannot be read",
		logged: "unfinished: the clean-up pod's log cannot be read",
	} {
		r := parseReport(log)
		if r.verdict() != want || r.finished() != strings.HasPrefix(want, "clean") {
			t.Errorf("%q: %q, finished: %t; want %q", log, r.verdict(), r.finished(), want)
		}
	}
}

func TestMountsListWhatAHostGetsForAPodAndSurviveInTheTemplate(t *testing.T) {
	var daemonSet appsv1.DaemonSet
	err := yaml.UnmarshalStrict([]byte(`
metadata: {labels: {npu.openfuyao.com/component: nodeD}}
spec:
  template:
    spec:
      initContainers:
      - {name: init, volumeMounts: [{name: present, mountPath: /a, subPath: below}, {name: empty, mountPath: /b, subPath: other}]}
      volumes:
      - {name: present, hostPath: {path: /data, type: Directory}}
      - {name: made, hostPath: {path: /user/made/, type: DirectoryOrCreate}}
      - {name: file, hostPath: {path: "/etc/made\e[2J\n.cfg", type: FileOrCreate}}
      - {name: untyped, hostPath: {path: /untyped}}
      - {name: standard, hostPath: {path: /opt, type: DirectoryOrCreate}}
      - {name: engine, hostPath: {path: /run/containerd, type: DirectoryOrCreate}}
      - {name: empty, emptyDir: {}}
`), &daemonSet)
	if err != nil {
		t.Fatal(err)
	}
	first := memory{cleaner: &cleaner{namespace: "ns", image: "ours"}, mounts: mountsOf(stack.Workloads(&daemonSet))}
	template, err := first.template("kube-system")
	later := memory{mounts: mounts{"/user/made": {"trainer"}}}
	if err != nil || later.load(template) != nil || later.cleaner.namespace != "ns" || later.cleaner.image != "ours" {
		t.Fatal(err, later.cleaner)
	}
	var got []string
	for _, note := range later.mounts.notes() {
		got = append(got, note.Snippet)
	}
	want := []string{
		"/data/below: nodeD\n/etc/made\\x1b[2J .cfg: nodeD\n/untyped: nodeD\n/user/made: nodeD, trainer\n",
		"/run/containerd: nodeD\n",
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
}

func TestOnlyAContainerThatWasLostTrackOfIsTriedAgain(t *testing.T) {
	for reason, want := range map[string]bool{"Unknown": true, "ContainerStatusUnknown": true, "Error": false, "OOMKilled": false} {
		ended := corev1.ContainerState{Terminated: &corev1.ContainerStateTerminated{Reason: reason}}
		pod := &corev1.Pod{Status: corev1.PodStatus{ContainerStatuses: []corev1.ContainerStatus{{State: ended}}}}
		if got := wasLost(pod); got != want {
			t.Errorf("%s: lost is %t", reason, got)
		}
	}
}
