package main

import (
	"fmt"
	"io/fs"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"

	corev1 "k8s.io/api/core/v1"

	"github.com/npu-render/npu-render/fn/node"
	"github.com/npu-render/npu-render/test/rig/testnode"
	"github.com/npu-render/npu-render/test/rig/testtool"
)

// pass makes one pass in a pod, which must end in that state with a message that has every phrase.
func pass(t *testing.T, n *testnode.Node, pod *testnode.Pod, component node.Component, state node.StepState, phrases ...string) {
	t.Helper()
	output, exit := pod.Once()
	step := n.Step(component)
	succeeded, wantReady := exit == 0, state == node.StepReady || state == node.StepUpgradePending
	if step.State != state || succeeded != wantReady || pod.Ready() != wantReady {
		t.Fatalf("want %s, got %s (%s), exit %d and probe %t\n%s", state, step.State, step.Message, exit, pod.Ready(), output)
	}
	testtool.Contains(t, step.Message, phrases...)
}

// snapshot identifies the last write to each file and directory, apart from those
// of the test's own machinery and of the engine.
func snapshot(t *testing.T, n *testnode.Node) map[string]string {
	t.Helper()
	files := map[string]string{}
	err := filepath.WalkDir(n.Root, func(local string, entry fs.DirEntry, err error) error {
		path := strings.TrimPrefix(local, n.Root)
		if slices.Contains([]string{"/run", "/var/log", "/var/lib/kubelet", "/var/lib/containerd"}, path) {
			return fs.SkipDir
		}
		if err != nil {
			return err
		}
		info, err := entry.Info()
		if err == nil {
			stat := info.Sys().(*syscall.Stat_t)
			files[path] = fmt.Sprint(stat.Ino, stat.Ctim)
		}
		return err
	})
	testtool.Must(t, err)
	return files
}

// staysPut makes another pass, which must write nothing and run nothing.
func staysPut(t *testing.T, n *testnode.Node, pod *testnode.Pod, component node.Component, state node.StepState) {
	t.Helper()
	files, calls := snapshot(t, n), n.Calls("")
	pass(t, n, pod, component, state)
	testtool.Equal(t, "files", snapshot(t, n), files)
	testtool.Equal(t, "commands", n.Calls(""), calls)
}

// remove runs npu-setup remove as kubectl npu uninstall does.
func remove(t *testing.T, n *testnode.Node, wantExit int, flags ...string) string {
	t.Helper()
	output, exit := n.RunPod(corev1.PodSpec{
		HostPID: true,
		Containers: []corev1.Container{{
			Name: "remove", Command: []string{"/npu-setup", "remove", "--host-root=/host"}, Args: flags,
			VolumeMounts: []corev1.VolumeMount{{Name: "host", MountPath: "/host"}},
		}},
		Volumes: []corev1.Volume{{Name: "host", VolumeSource: corev1.VolumeSource{HostPath: &corev1.HostPathVolumeSource{Path: "/"}}}},
	}, nil).Wait()
	if exit != wantExit {
		t.Fatalf("remove exited with %d, not %d:\n%s", exit, wantExit, output)
	}
	return output
}

// interruptAtEachLine interrupts a pass at each line that it or its job logs, until a pass has no such line.
// After each interruption it calls check, which must also put the node back as it was.
func interruptAtEachLine(t *testing.T, n *testnode.Node, pod *testnode.Pod, interrupt func(line int), atLeast int, check func()) {
	t.Helper()
	for line := 1; !t.Failed(); line++ {
		t.Log("line", line)
		interrupt(line)
		pod.Once()
		if len(n.Calls("killed")) < line {
			n.KillAtLine(0)
			if line <= atLeast {
				t.Errorf("only %d lines were reached", line-1)
			}
			return
		}
		check()
	}
}
