package cli

import (
	"context"
	"testing"
	"time"

	"golang.org/x/sync/errgroup"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/rest"

	"github.com/npu-render/npu-render/cmd/kubectl-npu/internal/kube"
	"github.com/npu-render/npu-render/test/rig/testcluster"
)

// The administrator is in system:masters, and never sees the 403s of a server that has not read its roles yet.
// The cluster is this test's own, as the shared one's controllers would take long to reconnect.
func TestAUserWithARoleOutlastsARestartOfTheAPIServer(t *testing.T) {
	w := &world{Cluster: testcluster.New(t, testcluster.Options{Controllers: []string{}}), t: t, ctx: t.Context()}
	var err error
	w.client, err = kube.New(w.Config, 0)
	w.must(err)
	w.grant("viewer", "npu-status")
	waiting := w.npu("wait", "--as", "viewer").says("not installed")

	// These requests are outside any wait, as are the writes between the steps of an upgrade.
	config := rest.CopyConfig(w.Config)
	config.Impersonate.UserName = "viewer"
	viewer, err := kube.New(config, 0)
	w.must(err)
	list := func() error {
		return kube.Each(w.ctx, viewer.CoreV1().Nodes().List, metav1.ListOptions{}, func(*corev1.Node) {})
	}
	w.must(list())
	restarting, restarted := context.WithCancel(w.ctx)
	var requests errgroup.Group
	requests.Go(func() (err error) {
		for err == nil && restarting.Err() == nil {
			err = list()
			time.Sleep(10 * time.Millisecond)
		}
		return err
	})
	err = w.RestartAPIServer(w.ctx)
	restarted()
	w.must(err)
	w.must(requests.Wait())

	w.sync(pluginOnly)
	waiting.says("0 of 1 NPU node have joined").interrupt()
	waiting.exits(exitInterrupted)
}
