package testnode

import (
	"context"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/npu-render/npu-render/test/rig/simulation"
	"github.com/npu-render/npu-render/test/rig/testnode/wire"
	"github.com/npu-render/npu-render/test/rig/testtool"
)

// Pod is a pod whose containers a test starts by hand, with no cluster.
type Pod struct {
	node    *Node
	sandbox *simulation.Sandbox
	main    *simulation.Container
}

// RunPod runs the init containers, which must succeed, and starts the main container.
func (n *Node) RunPod(spec corev1.PodSpec, images Images) *Pod {
	n.t.Helper()
	p := n.PreparePod(spec, images)
	p.Start()
	return p
}

// PreparePod is RunPod without the last step.
func (n *Node) PreparePod(spec corev1.PodSpec, images Images) *Pod {
	n.t.Helper()
	runtime := Runtime{n, images}
	sandbox := simulation.NewSandbox(nil, n.Host, &corev1.Pod{ObjectMeta: metav1.ObjectMeta{UID: types.UID(n.name("pod"))}, Spec: spec})
	p := &Pod{n, sandbox, sandbox.MainContainer()}
	testtool.Must(n.t, sandbox.Refresh(n.t.Context()))
	for _, container := range spec.InitContainers {
		c := sandbox.Container(container)
		runtime.unpack(c)
		if output, exit := n.runToEnd(unitOf(c)); exit != 0 {
			n.t.Fatalf("init container %s exited with %d: %s", container.Name, exit, output)
		}
	}
	runtime.unpack(p.main)
	return p
}

// Run runs one of the node's programs as root would at its console, in the directory /. Variables may come first, as in a shell.
func (n *Node) Run(argv ...string) (output string, exit int) {
	n.t.Helper()
	name := n.name("console")
	program := slices.IndexFunc(argv, func(word string) bool { return !strings.Contains(word, "=") })
	return n.runToEnd(wire.Unit{Name: name, Env: argv[:program], Argv: argv[program:], Log: "/var/log/units/" + name})
}

// Start starts the main container, anew if it has ended.
func (p *Pod) Start() {
	p.node.t.Helper()
	unit := unitOf(p.main)
	unit.Counted = true
	p.node.call(wire.Request{Op: wire.Start, Unit: unit})
}

// Annotate sets an annotation, which the pod sees in its downward API volumes.
func (p *Pod) Annotate(key, value string) {
	p.node.t.Helper()
	metav1.SetMetaDataAnnotation(&p.sandbox.Pod().ObjectMeta, key, value)
	testtool.Must(p.node.t, p.sandbox.Refresh(p.node.t.Context()))
}

func (n *Node) runToEnd(unit wire.Unit) (output string, exit int) {
	n.t.Helper()
	n.call(wire.Request{Op: wire.Start, Unit: unit})
	return n.awaitEnd(unit)
}

func (n *Node) awaitEnd(unit wire.Unit) (output string, exit int) {
	n.t.Helper()
	ctx, cancel := context.WithTimeout(n.t.Context(), testtool.Patience)
	defer cancel()
	exit = testtool.Value(n.wait(ctx, unit))(n.t)
	return n.Read(unit.Log), exit
}

// Wait waits for the main container to end. The exit code after a kill is -1.
func (p *Pod) Wait() (output string, exit int) {
	p.node.t.Helper()
	return p.node.awaitEnd(unitOf(p.main))
}

// Exec runs a command with the main container's files and environment.
func (p *Pod) Exec(argv ...string) (output string, exit int) {
	p.node.t.Helper()
	unit := p.node.execUnit(p.main, argv)
	unit.Counted = true
	return p.node.runToEnd(unit)
}

// Once runs the main container's command for a single pass, with more flags.
func (p *Pod) Once(flags ...string) (output string, exit int) {
	p.node.t.Helper()
	return p.Exec(slices.Concat(p.main.Argv, []string{"--once"}, flags)...)
}

// Ready runs the readiness probe.
func (p *Pod) Ready() bool {
	p.node.t.Helper()
	_, exit := p.Exec(p.main.Spec.ReadinessProbe.Exec.Command...)
	return exit == 0
}

// Log returns what a container has written so far.
func (p *Pod) Log(container string) string {
	p.node.t.Helper()
	return strings.TrimSpace(p.node.Read(p.sandbox.LogPath(container)))
}

// Delete kills the pod's processes and removes its volumes and images.
func (p *Pod) Delete() {
	p.node.t.Helper()
	p.node.control(wire.Stop, p.main.ID)
	p.node.Delete(p.sandbox.Dir)
}
