package simulation

import (
	"context"
	"path"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
)

// Runtime runs the containers of one machine.
type Runtime interface {
	// Prepare fails while a pod cannot start, say for want of an image. It is tried again.
	Prepare(context.Context, *corev1.Pod) error
	// Runs reports whether a container is really run. Any other is only reported as
	// running, or as having succeeded if it is meant to end. A device plugin that is not run is played by DevicePlugin.
	Runs(*corev1.Pod, corev1.Container) bool
	// Run runs a container until it ends or ctx does, and returns its exit code.
	Run(context.Context, *Container) (exit int, err error)
	// Ready runs the readiness probe of a container that has one.
	Ready(context.Context, *Container) bool
}

// Container is a pod's container, with its references resolved. Paths are the machine's.
type Container struct {
	// ID differs for each start.
	ID   string
	Pod  *corev1.Pod
	Spec corev1.Container
	// Argv is the command and its arguments. Env has the form NAME=VALUE.
	Argv, Env []string
	Mounts    []Mount
	// PodDir is removed with the pod. Log is the file that the output is added to.
	PodDir, Log string
}

// Variable returns the value of one of the container's variables, or "".
func (c *Container) Variable(name string) string { return lastValue(c.Env, name) }

// Flag returns the value of an argument of the form name=value, or "".
func (c *Container) Flag(name string) string { return lastValue(c.Argv, name) }

func lastValue(words []string, name string) string {
	for _, word := range slices.Backward(words) {
		if value, found := strings.CutPrefix(word, name+"="); found {
			return value
		}
	}
	return ""
}

// OnHost returns where a path of the container lies on its machine.
func (c *Container) OnHost(inside string) string {
	onHost := inside
	for _, mount := range c.Mounts {
		if rest, under := strings.CutPrefix(inside+"/", mount.Target+"/"); under {
			onHost = path.Join(mount.Source, rest)
		}
	}
	return onHost
}

// Mount puts a file or directory of the machine in a container.
type Mount struct {
	Source, Target string
	ReadOnly       bool
}
