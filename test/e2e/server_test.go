package e2e

import (
	"context"
	"fmt"
	"os"
	"path"
	"slices"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	cri "k8s.io/cri-api/pkg/apis/runtime/v1"

	"github.com/npu-render/npu-render/test/rig/runcnode"
	"github.com/npu-render/npu-render/test/rig/simulation"
	"github.com/npu-render/npu-render/test/rig/testnode/wire"
	"github.com/npu-render/npu-render/test/rig/testtool"
)

// server is a simulation.Runtime. Its containerd pulls and unpacks the images, and runc runs the containers.
type server struct{ *runcnode.Node }

// startServer boots a server that can reach these loopback addresses, and no other.
func startServer(t *testing.T, addresses ...string) *server {
	s := &server{runcnode.Start(t)}
	for _, address := range addresses {
		testtool.Must(t, s.Network.Forward(address, address))
	}
	return s
}

// Prepare refuses a pod whose handler containerd lacks, and pulls every image, also those that are not run.
func (s *server) Prepare(ctx context.Context, pod *corev1.Pod) error {
	if _, err := s.HandlerOf(ctx, pod); err != nil {
		return err
	}
	images := cri.NewImageServiceClient(s.CRI)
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

// Runs is true of our programs and of the test's job. The vendor's images hold no program.
func (s *server) Runs(_ *corev1.Pod, c corev1.Container) bool {
	return len(c.Command) > 0 && slices.Contains([]string{"npu-agent", "npu-setup", path.Base(wire.Program)}, path.Base(c.Command[0]))
}

func (s *server) Run(ctx context.Context, c *simulation.Container) (exit int, err error) {
	status, err := cri.NewImageServiceClient(s.CRI).ImageStatus(ctx, &cri.ImageStatusRequest{Image: &cri.ImageSpec{Image: c.Spec.Image}})
	if err != nil {
		return 0, err
	}
	files := runcnode.RootFS(c)
	if err := os.MkdirAll(s.Path(files), 0o755); err != nil {
		return 0, err
	}
	err = s.Command(runcnode.Ctr, "--namespace=k8s.io", "images", "mount", "--snapshotter=native", "--rw", status.Image.GetId(), files)
	if err != nil {
		return 0, err
	}
	return s.RunContainer(ctx, c, runcnode.Spec(c, status.Image.GetUid().GetValue()), nil)
}

func (s *server) Ready(ctx context.Context, c *simulation.Container) bool {
	return s.Probe(ctx, c, s.Network, c.Spec.ReadinessProbe) == nil
}
