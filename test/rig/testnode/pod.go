package testnode

import (
	"os"
	"path"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/npu-render/npu-render/test/rig/testnode/wire"
	"github.com/npu-render/npu-render/test/rig/testtool"
)

// Images gives the files in each container's image, by container name. A container
// whose command is /npu-setup also gets the real program. No image has a shell.
type Images map[string][]File

// Pod is a pod on a Node. Its containers get the command, arguments, environment,
// mounts and PID namespace of its spec. Privileges and resources are not modelled.
type Pod struct {
	node      *Node
	name, dir string
	spec      corev1.PodSpec
	images    Images
	main      wire.Unit
}

// RunPod runs the init containers, which must succeed, and starts the first container.
func (n *Node) RunPod(spec corev1.PodSpec, images Images) *Pod {
	n.t.Helper()
	p := n.PreparePod(spec, images)
	p.Start()
	return p
}

// PreparePod is RunPod without the last step.
func (n *Node) PreparePod(spec corev1.PodSpec, images Images) *Pod {
	n.t.Helper()
	name := n.name("pod")
	p := &Pod{node: n, name: name, dir: "/var/lib/kubelet/" + name, spec: spec, images: images}
	for _, container := range spec.InitContainers {
		if output, exit := p.run(p.unit(container)); exit != 0 {
			n.t.Fatalf("init container %s exited with %d: %s", container.Name, exit, output)
		}
	}
	p.main = p.unit(spec.Containers[0])
	p.main.Counted = true
	return p
}

// Start starts the first container, anew if it has ended.
func (p *Pod) Start() {
	p.node.t.Helper()
	p.node.call(wire.Request{Op: wire.Start, Unit: p.main})
}

func (p *Pod) unit(container corev1.Container) wire.Unit {
	n := p.node
	n.t.Helper()
	unit := wire.Unit{
		Name:    p.name + "-" + container.Name,
		Argv:    slices.Concat(container.Command, container.Args),
		Root:    path.Join(p.dir, "images", container.Name),
		HostPID: p.spec.HostPID,
	}
	unit.Log = "/var/log/units/" + unit.Name
	if security := container.SecurityContext; security != nil && security.ReadOnlyRootFilesystem != nil {
		unit.ReadOnlyRoot = *security.ReadOnlyRootFilesystem
	}
	n.must(os.MkdirAll(n.Path(unit.Root), 0o755))
	n.Put(unit.Root, p.images[container.Name]...)
	if unit.Argv[0] == "/npu-setup" {
		program, err := os.ReadFile(testtool.Program(n.t, "npu-setup"))
		n.must(err)
		n.Program(unit.Root+"/npu-setup", program)
	}
	for _, variable := range container.Env {
		unit.Env = append(unit.Env, variable.Name+"="+variable.Value)
	}
	for _, mount := range container.VolumeMounts {
		unit.Mounts = append(unit.Mounts, wire.Mount{Source: p.volume(mount.Name), Target: mount.MountPath, ReadOnly: mount.ReadOnly})
	}
	return unit
}

// volume returns the directory of the node that backs a volume.
func (p *Pod) volume(name string) string {
	n := p.node
	n.t.Helper()
	i := slices.IndexFunc(p.spec.Volumes, func(v corev1.Volume) bool { return v.Name == name })
	if i < 0 {
		n.t.Fatalf("the pod has no volume %s", name)
	}
	volume, dir := p.spec.Volumes[i], path.Join(p.dir, "volumes", name)
	if host := volume.HostPath; host != nil {
		if dir = host.Path; host.Type == nil || *host.Type != corev1.HostPathDirectoryOrCreate {
			return dir
		}
	}
	n.must(os.MkdirAll(n.Path(dir), 0o755))
	return dir
}

// Annotate sets an annotation, as far as the pod can tell: in its downward API volumes.
func (p *Pod) Annotate(key, value string) {
	p.node.t.Helper()
	for _, volume := range p.spec.Volumes {
		if volume.DownwardAPI == nil {
			continue
		}
		for _, item := range volume.DownwardAPI.Items {
			if item.FieldRef != nil && item.FieldRef.FieldPath == "metadata.annotations['"+key+"']" {
				p.node.File(path.Join(p.volume(volume.Name), item.Path), value)
			}
		}
	}
}

func (p *Pod) run(unit wire.Unit) (output string, exit int) {
	p.node.t.Helper()
	p.node.call(wire.Request{Op: wire.Start, Unit: unit})
	return p.wait(unit)
}

func (p *Pod) wait(unit wire.Unit) (output string, exit int) {
	p.node.t.Helper()
	p.node.Eventually(unit.Name+" to end", func() bool {
		reply := p.node.control(wire.Show, unit.Name)
		exit = reply.Exit
		return !reply.Active
	})
	return p.node.Read(unit.Log), exit
}

// Wait waits for the first container to end. The exit code after a kill is -1.
func (p *Pod) Wait() (output string, exit int) {
	p.node.t.Helper()
	return p.wait(p.main)
}

// Exec runs a command with the first container's files and environment.
func (p *Pod) Exec(argv ...string) (output string, exit int) {
	p.node.t.Helper()
	unit := p.main
	unit.Name, unit.Argv = p.node.name(p.name+"-exec"), argv
	unit.Log = "/var/log/units/" + unit.Name
	return p.run(unit)
}

// Once runs the first container's command for a single pass, with more flags.
func (p *Pod) Once(flags ...string) (output string, exit int) {
	p.node.t.Helper()
	return p.Exec(slices.Concat(p.main.Argv, []string{"--once"}, flags)...)
}

// Ready runs the readiness probe.
func (p *Pod) Ready() bool {
	p.node.t.Helper()
	_, exit := p.Exec(p.spec.Containers[0].ReadinessProbe.Exec.Command...)
	return exit == 0
}

// Log returns what a container has written so far.
func (p *Pod) Log(container string) string {
	p.node.t.Helper()
	return strings.TrimSpace(p.node.Read("/var/log/units/" + p.name + "-" + container))
}

// Delete kills the pod's processes and removes its volumes and images.
func (p *Pod) Delete() {
	p.node.t.Helper()
	p.node.control(wire.Stop, p.main.Name)
	p.node.Delete(p.dir)
}
