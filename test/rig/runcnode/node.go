// Package runcnode gives a test node what it needs to run pods' containers with runc:
// ctr, their description for runc, and ways for a test to reach into its namespaces.
package runcnode

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path"
	"strings"
	"testing"
	"time"

	"google.golang.org/grpc"
	"google.golang.org/grpc/credentials/insecure"
	corev1 "k8s.io/api/core/v1"
	cri "k8s.io/cri-api/pkg/apis/runtime/v1"

	"github.com/npu-render/npu-render/test/rig/testnode"
	"github.com/npu-render/npu-render/test/rig/testnode/wire"
	"github.com/npu-render/npu-render/test/rig/testtool"
)

// Paths on the node.
const (
	Ctr          = "/usr/sbin/ctr"
	runc         = "/usr/bin/runc"
	engineSocket = "/run/containerd/containerd.sock"
	engineConfig = "/etc/containerd/config.toml"
)

// stockConfig is containerd's configuration at boot. The native snapshotter works on any file system.
const stockConfig = `version = 2
[plugins."io.containerd.grpc.v1.cri".containerd]
  snapshotter = "native"
  [plugins."io.containerd.grpc.v1.cri".containerd.runtimes.runc]
    runtime_type = "io.containerd.runc.v2"
`

// Node is a test node that can run containers.
type Node struct {
	*testnode.Node
	// CRI is a connection to its containerd.
	CRI *grpc.ClientConn
	// Network is the node's own, which has only a loopback.
	Network *Network

	t      testing.TB
	mounts *os.File
}

// Start boots a node with containerd. It ends, with all its containers, when the test does.
func Start(t testing.TB) *Node {
	t.Helper()
	// The second file makes /var/lib open to all, before containerd makes it for root alone.
	files := map[string]string{engineConfig: stockConfig, "/var/lib/misc/empty": ""}
	n := &Node{Node: testnode.StartWithEngine(t, testnode.Engine{Files: files}), t: t}
	testtool.Must(n.t, n.openNamespaces())
	n.install(Ctr)
	var err error
	n.CRI, err = grpc.NewClient("unix://"+n.Path(engineSocket), grpc.WithTransportCredentials(insecure.NewCredentials()))
	testtool.Must(n.t, err)
	t.Cleanup(func() { _ = n.CRI.Close() })
	return n
}

// install copies this machine's program of the same name to a path of the node, with the libraries that the node lacks.
func (n *Node) install(hostPath string) {
	n.t.Helper()
	for to, from := range testtool.WithLibraries(n.t, path.Base(hostPath), hostPath) {
		if _, err := os.Stat(n.Path(to)); err != nil {
			n.Program(to, []byte(testtool.ReadFile(n.t, from)))
		}
	}
}

// Handler is one of containerd's runtimes.
type Handler struct {
	Options struct{ BinaryName string }
}

// Handlers returns the runtimes that the running containerd knows, by name.
func (n *Node) Handlers(ctx context.Context) (map[string]Handler, error) {
	status, err := cri.NewRuntimeServiceClient(n.CRI).Status(ctx, &cri.StatusRequest{Verbose: true})
	if err != nil {
		return nil, err
	}
	var config struct {
		Containerd struct{ Runtimes map[string]Handler }
	}
	err = json.Unmarshal([]byte(status.Info["config"]), &config)
	return config.Containerd.Runtimes, err
}

// HandlerOf returns nil for a pod that names no RuntimeClass. The stack's class has the name of its handler.
func (n *Node) HandlerOf(ctx context.Context, pod *corev1.Pod) (*Handler, error) {
	class := pod.Spec.RuntimeClassName
	if class == nil {
		return nil, nil
	}
	handlers, err := n.Handlers(ctx)
	handler, known := handlers[*class]
	if !known {
		return nil, errors.Join(fmt.Errorf("no runtime for %q is configured", *class), err)
	}
	return &handler, nil
}

// Command runs a program on the node, and fails unless it exits with 0.
func (n *Node) Command(argv ...string) error {
	unit := wire.Unit{Name: rand.Text(), Argv: argv}
	unit.Log = "/run/standin/" + unit.Name
	exit, err := n.runUnit(unit, 20*time.Millisecond, func() {})
	if err != nil || exit == 0 {
		return err
	}
	output, _ := os.ReadFile(n.Path(unit.Log)) // There is no file if it printed nothing.
	return fmt.Errorf("%s exited with %d: %s", strings.Join(argv, " "), exit, output)
}

// runUnit returns a unit's exit code, and calls meanwhile after each look at it.
func (n *Node) runUnit(unit wire.Unit, every time.Duration, meanwhile func()) (exit int, err error) {
	if _, err := wire.Call(n.Root, wire.Request{Op: wire.Start, Unit: unit}); err != nil {
		return 0, err
	}
	for {
		time.Sleep(every)
		reply, err := wire.Call(n.Root, wire.Request{Op: wire.Show, Unit: wire.Unit{Name: unit.Name}})
		if err != nil || !reply.Active {
			return reply.Exit, err
		}
		meanwhile()
	}
}
