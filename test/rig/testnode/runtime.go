package testnode

import (
	"cmp"
	"context"
	"os"
	"path"
	"time"

	"github.com/npu-render/npu-render/test/rig/simulation"
	"github.com/npu-render/npu-render/test/rig/testnode/wire"
	"github.com/npu-render/npu-render/test/rig/testtool"
)

// Images gives the files in each container's image, by container name. A container
// whose command is /npu-setup also gets the real program. No image has a shell.
type Images map[string][]File

// Runtime runs containers on a Node, with the command line, environment, mounts and
// PID namespace of their pod. Privileges and resources are not modelled.
type Runtime struct {
	Node   *Node
	Images Images
}

// Run runs a container until it ends or ctx does. The exit code after a kill is -1.
func (r Runtime) Run(ctx context.Context, c *simulation.Container) (exit int, err error) {
	r.unpack(c)
	return r.Node.run(ctx, unitOf(c))
}

// Ready runs a container's readiness probe.
func (r Runtime) Ready(ctx context.Context, c *simulation.Container) bool {
	exit, err := r.Node.run(ctx, r.Node.execUnit(c, c.Spec.ReadinessProbe.Exec.Command))
	return err == nil && exit == 0
}

func (r Runtime) unpack(c *simulation.Container) {
	n, root := r.Node, unitOf(c).Root
	n.t.Helper()
	testtool.Must(n.t, os.MkdirAll(n.Path(root), 0o755))
	n.Put(root, r.Images[c.Spec.Name]...)
	if c.Argv[0] == "/npu-setup" {
		n.Program(root+"/npu-setup", []byte(testtool.ReadFile(n.t, testtool.Program(n.t, "npu-setup"))))
	}
}

func unitOf(c *simulation.Container) wire.Unit {
	unit := wire.Unit{
		Name: c.ID, Argv: c.Argv, Env: c.Env, Log: c.Log,
		Root: path.Join(c.PodDir, "images", c.Spec.Name), HostPID: c.Pod.Spec.HostPID,
	}
	if security := c.Spec.SecurityContext; security != nil && security.ReadOnlyRootFilesystem != nil {
		unit.ReadOnlyRoot = *security.ReadOnlyRootFilesystem
	}
	for _, mount := range c.Mounts {
		unit.Mounts = append(unit.Mounts, wire.Mount(mount))
	}
	return unit
}

// execUnit is another command with a container's files and environment.
func (n *Node) execUnit(c *simulation.Container, argv []string) wire.Unit {
	unit := unitOf(c)
	unit.Name, unit.Argv = n.name("exec"), argv
	unit.Log = "/var/log/units/" + unit.Name
	return unit
}

func (n *Node) run(ctx context.Context, unit wire.Unit) (exit int, err error) {
	if _, err := wire.Call(n.Root, wire.Request{Op: wire.Start, Unit: unit}); err != nil {
		return 0, err
	}
	return n.wait(ctx, unit)
}

// wait returns a unit's exit code. It kills the unit when ctx ends.
func (n *Node) wait(ctx context.Context, unit wire.Unit) (exit int, err error) {
	for pause := 10 * time.Millisecond; ; pause = min(pause+5*time.Millisecond, 200*time.Millisecond) {
		select {
		case <-ctx.Done():
			_, err := wire.Call(n.Root, wire.Request{Op: wire.Stop, Unit: unit})
			return -1, cmp.Or(err, ctx.Err())
		case <-time.After(pause):
		}
		if reply, err := wire.Call(n.Root, wire.Request{Op: wire.Show, Unit: unit}); err != nil || !reply.Active {
			return reply.Exit, err
		}
	}
}
