package runcnode

import (
	"cmp"
	"context"
	"encoding/json"
	"net"
	"os"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/opencontainers/runtime-spec/specs-go"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/npu-render/npu-render/test/rig/simulation"
	"github.com/npu-render/npu-render/test/rig/testnode/wire"
)

// runcRoot is where containerd's shim keeps runc's state. Containers that runc starts directly use it too.
const runcRoot = "--root=/run/containerd/runc/default"

// Bundle is a container's directory on the node.
func Bundle(c *simulation.Container) string { return "/var/lib/containers/" + c.ID }

// RootFS is where the caller of RunContainer has put the image's files.
func RootFS(c *simulation.Container) string { return Bundle(c) + "/rootfs" }

// RunContainer runs a container until it ends or ctx does, and returns its exit code. One that
// outlasts its pod's grace period is killed.
//
// With a handler, containerd runs it through that program. Without one runc does, and the
// container outlasts a restart of containerd, as it would under a shim.
func (n *Node) RunContainer(ctx context.Context, c *simulation.Container, spec specs.Spec, handler *Handler) (exit int, err error) {
	config := Bundle(c) + "/config.json"
	text, err := json.Marshal(spec)
	if err != nil {
		return 0, err
	}
	if err := os.WriteFile(n.Path(config), text, 0o600); err != nil {
		return 0, err
	}
	argv := []string{runc, runcRoot, "run", "--bundle", Bundle(c), c.ID}
	if handler != nil {
		argv = []string{Ctr, "run", "--rm", "--runc-binary", handler.Options.BinaryName, "--config", config, c.ID}
	}
	grace := time.Duration(*c.Pod.Spec.TerminationGracePeriodSeconds) * time.Second
	var terminated time.Time
	return n.runUnit(wire.Unit{Name: c.ID, Argv: argv, Log: c.Log}, 200*time.Millisecond, func() {
		// A signal fails before the container has started, and after it has ended.
		switch {
		case ctx.Err() == nil:
		case terminated.IsZero():
			if n.Command(runc, runcRoot, "kill", c.ID, "TERM") == nil {
				terminated = time.Now()
			}
		case time.Since(terminated) > grace:
			_ = n.Command(runc, runcRoot, "kill", c.ID, "KILL")
		}
	})
}

// Probe runs one of a container's probes, in the network that the container is in.
func (n *Node) Probe(ctx context.Context, c *simulation.Container, network *Network, probe *corev1.Probe) error {
	switch {
	case probe.Exec != nil:
		return n.Command(slices.Concat([]string{runc, runcRoot, "exec", c.ID}, probe.Exec.Command)...)
	case probe.TCPSocket != nil:
		conn, err := network.Dial(ctx, "tcp", Address(c, probe.TCPSocket.Port))
		if err != nil {
			return err
		}
		return conn.Close()
	}
	scheme := strings.ToLower(string(cmp.Or(probe.HTTPGet.Scheme, corev1.URISchemeHTTP)))
	_, err := network.Get(ctx, scheme+"://"+Address(c, probe.HTTPGet.Port)+probe.HTTPGet.Path)
	return err
}

// Address is the pod's address with one of a container's ports, given by number or by name.
func Address(c *simulation.Container, port intstr.IntOrString) string {
	number := port.IntVal
	for _, named := range c.Spec.Ports {
		if port.Type == intstr.String && named.Name == port.StrVal {
			number = named.ContainerPort
		}
	}
	return net.JoinHostPort(cmp.Or(c.Pod.Status.PodIP, "127.0.0.1"), strconv.Itoa(int(number)))
}
