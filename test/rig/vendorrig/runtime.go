package vendorrig

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path"
	"slices"

	"github.com/opencontainers/runtime-spec/specs-go"
	"golang.org/x/sys/unix"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/npu-render/npu-render/test/rig/runcnode"
	"github.com/npu-render/npu-render/test/rig/simulation"
)

// NotRun is an image whose containers are only reported as running. Its pods still get their cards from the device plugin.
const NotRun = "localhost/not-run"

const defaultPath = "PATH=/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin"

// Container is a container that is running.
type Container struct {
	*simulation.Container

	server  *Server
	network *runcnode.Network
}

// Prepare admits a pod, waits for its runtime handler, and gives it an address.
func (s *Server) Prepare(ctx context.Context, pod *corev1.Pod) error {
	if pod.Status.Phase == corev1.PodFailed {
		return errors.New("the pod was not admitted")
	}
	if err := s.manager.admit(ctx, pod); err != nil {
		return errors.Join(err, s.patchStatus(ctx, pod, `{"phase": "Failed", "reason": "UnexpectedAdmissionError", "message": %q}`, err))
	}
	if _, err := s.node.HandlerOf(ctx, pod); err != nil {
		return err
	}
	if pod.Status.PodIP != "" {
		return nil
	}
	err := s.patchStatus(ctx, pod, `{"hostIP": %q, "podIP": %q}`, s.hostAddress(), s.podAddress(pod))
	return errors.Join(errAddressUnseen, err)
}

// errAddressUnseen makes the kubelet try again, with the pod that has the address.
var errAddressUnseen = errors.New("the pod is getting its address")

func (s *Server) patchStatus(ctx context.Context, pod *corev1.Pod, format string, args ...any) error {
	patch := fmt.Appendf(nil, `{"metadata": {"uid": %q}, "status": %s}`, pod.UID, fmt.Sprintf(format, args...))
	_, err := s.stack.Client.CoreV1().Pods(pod.Namespace).Patch(ctx, pod.Name, types.MergePatchType, patch, metav1.PatchOptions{}, "status")
	return err
}

// Runs is true of every image but NotRun.
func (*Server) Runs(_ *corev1.Pod, c corev1.Container) bool { return c.Image != NotRun }

// Run runs a container in a copy of its image and, unless its pod asks for the host's, a network of its own.
func (s *Server) Run(ctx context.Context, c *simulation.Container) (exit int, err error) {
	handler, err := s.node.HandlerOf(ctx, c.Pod)
	if err != nil {
		return 0, err
	}
	if err := s.mountImage(c); err != nil {
		return 0, fmt.Errorf("mount the image %s: %w", c.Spec.Image, err)
	}
	spec, network := s.spec(c), s.node.Network
	if !c.Pod.Spec.HostNetwork {
		if network, err = s.node.NewNetwork(runcnode.Bundle(c) + "/network"); err != nil {
			return 0, err
		}
		defer network.Close()
		if err := s.connect(network); err != nil {
			return 0, err
		}
		spec.Linux.Namespaces = append(spec.Linux.Namespaces, specs.LinuxNamespace{Type: specs.NetworkNamespace, Path: network.Path})
	}

	s.mutex.Lock()
	s.running[c.ID] = &Container{c, s, network}
	s.mutex.Unlock()
	defer func() {
		s.mutex.Lock()
		defer s.mutex.Unlock()
		delete(s.running, c.ID)
	}()
	return s.node.RunContainer(ctx, c, spec, handler)
}

// mountImage lays a writable layer over the image's files, which stay as they are.
func (s *Server) mountImage(c *simulation.Container) error {
	lower := ourImageDir
	if image, isVendors := vendorImage(c.Spec.Image); isVendors {
		lower = path.Join(vendorImagesDir, image.name)
	}
	upper, work := path.Join(layersDir, c.ID, "upper"), path.Join(layersDir, c.ID, "work")
	return s.node.Inside(func() error {
		for _, dir := range []string{upper, work, runcnode.RootFS(c)} {
			if err := os.MkdirAll(dir, 0o755); err != nil {
				return err
			}
		}
		return unix.Mount("overlay", runcnode.RootFS(c), "overlay", 0, fmt.Sprintf("lowerdir=%s,upperdir=%s,workdir=%s", lower, upper, work))
	})
}

// spec adds to what the pod asks for: the image's environment, what the device plugin has
// allocated, and for a privileged container the host's cards. Of two variables the later wins.
func (s *Server) spec(c *simulation.Container) specs.Spec {
	spec := runcnode.Spec(c, 0)
	environment := []string{defaultPath}
	if image, _ := vendorImage(c.Spec.Image); image.libraryPath != "" {
		environment = append(environment, "LD_LIBRARY_PATH="+image.libraryPath)
	}
	var devices []string
	if given, has := s.manager.grantOf(c.Pod).containers[c.Spec.Name]; has {
		for name, value := range given.response.Envs {
			environment = append(environment, name+"="+value)
		}
		for _, device := range given.response.Devices {
			devices = append(devices, device.HostPath)
		}
		for _, mount := range given.response.Mounts {
			access := map[bool]string{true: "ro", false: "rw"}[mount.ReadOnly]
			spec.Mounts = append(spec.Mounts,
				specs.Mount{Destination: mount.ContainerPath, Type: "bind", Source: mount.HostPath, Options: []string{"rbind", access}})
		}
	}
	spec.Process.Env = (&exec.Cmd{Env: slices.Concat(environment, c.Env)}).Environ()

	if isPrivileged(c.Spec) {
		devices = s.devices
	}
	for minor, device := range s.devices {
		if slices.Contains(devices, device) {
			spec.Linux.Devices = append(spec.Linux.Devices, specs.LinuxDevice{Path: device, Type: "c", Major: deviceMajor, Minor: int64(minor)})
		}
	}
	spec.Linux.Resources = &specs.LinuxResources{} // The Ascend runtime adds its devices to this.
	return spec
}

func isPrivileged(c corev1.Container) bool {
	return c.SecurityContext != nil && c.SecurityContext.Privileged != nil && *c.SecurityContext.Privileged
}

// Ready runs a container's readiness probe.
func (s *Server) Ready(ctx context.Context, c *simulation.Container) bool {
	s.mutex.Lock()
	running := s.running[c.ID]
	s.mutex.Unlock()
	return running != nil && s.node.Probe(ctx, c, running.network, c.Spec.ReadinessProbe) == nil
}

// Probe runs each probe that the container has, once.
func (c *Container) Probe(ctx context.Context) (err error) {
	for _, probe := range []*corev1.Probe{c.Spec.StartupProbe, c.Spec.LivenessProbe, c.Spec.ReadinessProbe} {
		if probe != nil {
			err = errors.Join(err, c.server.node.Probe(ctx, c.Container, c.network, probe))
		}
	}
	return err
}

// Get fetches a page from one of the container's named ports.
func (c *Container) Get(ctx context.Context, port, page string) (string, error) {
	return c.network.Get(ctx, "http://"+runcnode.Address(c.Container, intstr.FromString(port))+page)
}

// Output is what the container has printed so far.
func (c *Container) Output() string { return c.server.node.Read(c.Log) }
