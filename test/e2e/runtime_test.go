package e2e

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"os"
	"path"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	cri "k8s.io/cri-api/pkg/apis/runtime/v1"

	"github.com/npu-render/npu-render/test/rig/simulation"
	"github.com/npu-render/npu-render/test/rig/testnode/wire"
)

// This file makes a server a simulation.Runtime. Its containerd pulls and unpacks
// the images, and runc runs the containers.

const (
	ctr  = "/usr/sbin/ctr"
	runc = "/usr/sbin/runc"
)

// Prepare refuses a pod whose handler containerd lacks, and pulls every image, also those that are not run.
func (s *server) Prepare(ctx context.Context, pod *corev1.Pod) error {
	// The stack's RuntimeClass has the name of its handler.
	if class := pod.Spec.RuntimeClassName; class != nil {
		if handlers, err := s.handlers(ctx); err != nil || !slices.Contains(handlers, *class) {
			return errors.Join(fmt.Errorf("no runtime for %q is configured", *class), err)
		}
	}
	images := cri.NewImageServiceClient(s.cri)
	for _, container := range slices.Concat(pod.Spec.InitContainers, pod.Spec.Containers) {
		image := &cri.ImageSpec{Image: container.Image}
		status, err := images.ImageStatus(ctx, &cri.ImageStatusRequest{Image: image})
		if err == nil && status.Image == nil {
			if !strings.HasPrefix(container.Image, "127.0.0.1:") {
				return fmt.Errorf("%s is not in the mirror", container.Image)
			}
			_, err = images.PullImage(ctx, &cri.PullImageRequest{Image: image})
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// handlers lists the runtimes that the running containerd knows.
func (s *server) handlers(ctx context.Context) (names []string, err error) {
	status, err := cri.NewRuntimeServiceClient(s.cri).Status(ctx, &cri.StatusRequest{Verbose: true})
	if err != nil {
		return nil, err
	}
	var config struct {
		Containerd struct{ Runtimes map[string]struct{} }
	}
	err = json.Unmarshal([]byte(status.Info["config"]), &config)
	for name := range config.Containerd.Runtimes {
		names = append(names, name)
	}
	slices.Sort(names)
	return names, err
}

// Runs is true of our programs and of the test's job. The vendor's images hold no program.
func (s *server) Runs(_ *corev1.Pod, c corev1.Container) bool {
	return len(c.Command) > 0 && slices.Contains([]string{"npu-agent", "npu-setup", path.Base(wire.Program)}, path.Base(c.Command[0]))
}

func (s *server) Run(ctx context.Context, c *simulation.Container) (exit int, err error) {
	status, err := cri.NewImageServiceClient(s.cri).ImageStatus(ctx, &cri.ImageStatusRequest{Image: &cri.ImageSpec{Image: c.Spec.Image}})
	if err != nil {
		return 0, err
	}
	bundle := "/var/lib/containers/" + c.ID
	config, err := json.Marshal(ociSpec(c, status.Image.GetUid().GetValue()))
	err = errors.Join(err, os.MkdirAll(s.Path(bundle+"/rootfs"), 0o755), os.WriteFile(s.Path(bundle+"/config.json"), config, 0o600))
	if err != nil {
		return 0, err
	}
	err = s.command(ctr, "--namespace=k8s.io", "images", "mount", "--snapshotter=native", "--rw", c.Spec.Image, bundle+"/rootfs")
	if err != nil {
		return 0, err
	}
	// Like a container under its shim, the unit outlasts a restart of containerd.
	unit := wire.Unit{Name: c.ID, Argv: []string{runc, "run", "--bundle", bundle, c.ID}, Log: c.Log}
	if _, err := wire.Call(s.Root, wire.Request{Op: wire.Start, Unit: unit}); err != nil {
		return 0, err
	}
	return s.await(unit, 200*time.Millisecond, func() {
		if ctx.Err() != nil {
			_ = s.command(runc, "kill", c.ID, "TERM") // It fails before the container has started, and after it has ended.
		}
	})
}

func (s *server) Ready(ctx context.Context, c *simulation.Container) bool {
	probe := c.Spec.ReadinessProbe
	if probe.Exec != nil {
		return s.command(append([]string{runc, "exec", c.ID}, probe.Exec.Command...)...) == nil
	}
	port := probe.HTTPGet.Port.IntVal
	for _, named := range c.Spec.Ports {
		if named.Name == probe.HTTPGet.Port.StrVal {
			port = named.ContainerPort
		}
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, fmt.Sprintf("http://127.0.0.1:%d%s", port, probe.HTTPGet.Path), nil)
	if err != nil {
		return false
	}
	reply, err := (&http.Transport{DialContext: s.dial, DisableKeepAlives: true}).RoundTrip(request)
	return err == nil && reply.Body.Close() == nil && reply.StatusCode == http.StatusOK
}

// command runs a program on the node, and fails unless it exits with 0.
func (s *server) command(argv ...string) error {
	unit := wire.Unit{Name: rand.Text(), Argv: argv}
	unit.Log = "/run/standin/" + unit.Name
	if _, err := wire.Call(s.Root, wire.Request{Op: wire.Start, Unit: unit}); err != nil {
		return err
	}
	exit, err := s.await(unit, 20*time.Millisecond, func() {})
	if err != nil || exit == 0 {
		return err
	}
	output, _ := os.ReadFile(s.Path(unit.Log)) // There is no file if it printed nothing.
	return fmt.Errorf("%s exited with %d: %s", strings.Join(argv, " "), exit, output)
}

// await returns a unit's exit code, and calls meanwhile after each look at it.
func (s *server) await(unit wire.Unit, every time.Duration, meanwhile func()) (exit int, err error) {
	for {
		time.Sleep(every)
		reply, err := wire.Call(s.Root, wire.Request{Op: wire.Show, Unit: unit})
		if err != nil || !reply.Active {
			return reply.Exit, err
		}
		meanwhile()
	}
}
