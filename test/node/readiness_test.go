//go:build nodesuite

package node

import (
	"fmt"
	"slices"
	"strings"
	"sync"
	"testing"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/client-go/tools/cache"

	"github.com/npu-render/npu-render/fn/node"
	"github.com/npu-render/npu-render/test/rig/testcluster"
)

// verdict is one state of NPUReady, with the boot that the Node reported at the time.
type verdict struct {
	Boot    string
	Ready   bool
	Reason  node.Reason
	Message string
}

// readiness is every verdict that the node has had, however briefly.
type readiness struct {
	mutex    sync.Mutex
	verdicts []verdict
}

func condition(n *corev1.Node, kind corev1.NodeConditionType) corev1.NodeCondition {
	for _, c := range n.Status.Conditions {
		if c.Type == kind {
			return c
		}
	}
	return corev1.NodeCondition{}
}

func watchReadiness(t *testing.T, cluster *testcluster.Cluster, note func(string)) *readiness {
	r := &readiness{verdicts: []verdict{{}}}
	see := func(object any) {
		n := object.(*corev1.Node)
		c := condition(n, node.ConditionReady)
		now := verdict{n.Status.NodeInfo.BootID, c.Status == corev1.ConditionTrue, node.Reason(c.Reason), c.Message}
		r.mutex.Lock()
		defer r.mutex.Unlock()
		if c.Type != "" && now != r.verdicts[len(r.verdicts)-1] {
			r.verdicts = append(r.verdicts, now)
			note(fmt.Sprintf("NPUReady in boot %.8s: %s: %s", now.Boot, now.Reason, now.Message))
		}
	}
	_, informer := cache.NewInformerWithOptions(cache.InformerOptions{
		ListerWatcher: cache.NewListWatchFromClient(cluster.Client.CoreV1().RESTClient(), "nodes", "", fields.Everything()),
		ObjectType:    &corev1.Node{},
		Handler:       cache.ResourceEventHandlerFuncs{AddFunc: see, UpdateFunc: func(_, object any) { see(object) }},
	})
	var running sync.WaitGroup
	running.Go(func() { informer.RunWithContext(t.Context()) })
	t.Cleanup(running.Wait)
	return r
}

// mark returns the place of the present verdict, for since.
func (r *readiness) mark() int {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	return len(r.verdicts) - 1
}

// since returns the verdict at a mark, and all that followed.
func (r *readiness) since(mark int) []verdict {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	return slices.Clone(r.verdicts[mark:])
}

// awaitVerdict waits until NPUReady has that reason and mentions a text, and returns the mark of that verdict.
func (s *site) awaitVerdict(reason node.Reason, text string) (mark int) {
	s.t.Helper()
	s.await(strings.TrimSpace(fmt.Sprint("NPUReady is ", reason, " ", text)), func() error {
		mark = s.readiness.mark()
		if now := s.readiness.since(mark)[0]; now.Reason != reason || !strings.Contains(now.Message, text) {
			return fmt.Errorf("it is %s: %s", now.Reason, now.Message)
		}
		return nil
	})
	return mark
}

// neverReadySince fails if NPUReady has been true at any time since the mark.
func (s *site) neverReadySince(mark int) {
	s.t.Helper()
	equal(s, "the times that the node was ready", slices.DeleteFunc(s.readiness.since(mark), func(v verdict) bool { return !v.Ready }), nil)
}

// alwaysReadySince fails if NPUReady has been anything but true since the mark.
func (s *site) alwaysReadySince(mark int) {
	s.t.Helper()
	equal(s, "the times that the node was not ready", slices.DeleteFunc(s.readiness.since(mark), func(v verdict) bool { return v.Ready }), nil)
}

// gated reports whether the node has the taint that it registered with.
func (s *site) gated() bool {
	return slices.ContainsFunc(s.node().Spec.Taints, func(taint corev1.Taint) bool { return taint.Key == node.DefaultGateTaint })
}
