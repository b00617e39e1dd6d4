package simulation

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"slices"
	"syscall"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/npu-render/npu-render/fn/node"
	"github.com/npu-render/npu-render/internal/ascend"
	"github.com/npu-render/npu-render/test/rig/hosttree"
)

// IsNodeTest reports whether a pod is one of kubectl npu test.
func IsNodeTest(pod *corev1.Pod) bool { return metav1.HasLabel(pod.ObjectMeta, node.LabelTest) }

// NodeTest stands in for the Ascend runtime, for the pod of kubectl npu test. The pod's own
// command runs as a plain process, and finds a file for each card that it has requested.
type NodeTest struct {
	// Runc gives the container no device, as any other runtime would.
	Runc bool
	// Lost is how many of its cards the container does not get.
	Lost int
	// SMI is the shell code that plays npu-smi.
	SMI string
}

// Run runs the container, and returns its exit code.
func (n NodeTest) Run(ctx context.Context, host *hosttree.Host, c *Container) (int, error) {
	root := host.Path(path.Join(c.PodDir, "root"))
	devices := path.Dir(ascend.ManagerDevice)
	err := os.MkdirAll(filepath.Join(root, devices), 0o755)
	for _, device := range n.devices(c) {
		err = errors.Join(err, os.WriteFile(filepath.Join(root, device), nil, 0o666))
	}
	// A fork while the program is open for writing would keep it from being started.
	syscall.ForkLock.RLock()
	err = errors.Join(err, os.WriteFile(filepath.Join(root, "npu-smi"), []byte("#!/bin/sh\n"+n.SMI+"\n"), 0o755))
	syscall.ForkLock.RUnlock()
	log, openErr := os.Create(host.Path(c.Log))
	if err := errors.Join(err, openErr); err != nil {
		return 0, err
	}
	argv := slices.Clone(c.Argv)
	argv[slices.Index(argv, devices)] = filepath.Join(root, devices)
	command := exec.CommandContext(ctx, argv[0], argv[1:]...)
	command.Env = append(slices.Clone(c.Env), "PATH="+root+":"+os.Getenv("PATH"), "HOME="+root)
	command.Stdout, command.Stderr = log, log
	err = command.Run()
	if _, ended := errors.AsType[*exec.ExitError](err); ended {
		err = nil
	}
	return command.ProcessState.ExitCode(), errors.Join(err, log.Close())
}

func (n NodeTest) devices(c *Container) []string {
	if n.Runc {
		return nil
	}
	devices := []string{ascend.ManagerDevice}
	for name, count := range c.Spec.Resources.Limits {
		for card := range int(count.Value()) - n.Lost {
			if ascend.IsNPUResource(string(name)) {
				devices = append(devices, fmt.Sprint(ascend.CardDevicePrefix, card))
			}
		}
	}
	return devices
}
