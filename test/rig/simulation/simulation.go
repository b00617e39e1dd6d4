// Package simulation plays the kubelets and device plugins of a testcluster, for
// every suite and the demo.
//
// A pod on a plain Node is only reported as running. A pod on a Machine gets its
// volumes, and the machine's Runtime runs its containers: as plain processes, on a
// testnode, or with runc in the end-to-end test.
package simulation

import (
	"cmp"
	"context"
	"fmt"
	"log/slog"
	"net"
	"net/http/httptest"
	"os"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/npu-render/npu-render/fn/node"
	"github.com/npu-render/npu-render/internal/ascend"
	"github.com/npu-render/npu-render/internal/catalog"
	"github.com/npu-render/npu-render/test/rig/hosttree"
	"github.com/npu-render/npu-render/test/rig/testcluster"
)

// Annotation is "true" on the Node of every Machine.
const Annotation = "npu.openfuyao.com/simulated"

// Machine is a simulated server.
type Machine struct {
	testcluster.Node
	// Host holds its files. The cards on its bus are what the device plugin offers.
	Host    *hosttree.Host
	Runtime Runtime
	// Undetected is how many cards on the bus the next device plugin to start will not find.
	Undetected atomic.Int32
	// Slices, if set, asks the driver for the templates of each card's slices. A device plugin does so once, when it starts.
	Slices func() map[int][]string

	health atomic.Pointer[Health]
}

// SetHealth changes what is wrong with the cards. The device plugin reports it, also after a restart.
func (m *Machine) SetHealth(health Health) { m.health.Store(&health) }

// Options are all optional.
type Options struct {
	// Log gets each container's start and end, and why a pod waits.
	Log *slog.Logger
	// Output is added to what "kubectl logs" shows of a container that is not really run.
	Output string
	// Frugal makes the kubelets look at pods and volumes less often, which saves much CPU where many pods run.
	Frugal bool
}

// periods returns how often the pods are listed, and how often a running container's volumes are refreshed.
func (o Options) periods() (pods, volumes time.Duration) {
	if o.Frugal {
		return 400 * time.Millisecond, 5 * time.Second
	}
	return 100 * time.Millisecond, tick
}

// Event is the moment when the kubelet of a Machine began to start or to stop a pod.
type Event struct {
	Stop      bool
	Pod       string
	Component catalog.Name
}

// Rule gives a pod a fate of the test's choosing, if it applies to the pod.
type Rule func(*corev1.Pod) (fate PodFate, applies bool)

// Simulation is the kubelets of all the nodes of a cluster.
type Simulation struct {
	cluster *testcluster.Cluster
	options Options
	server  *httptest.Server
	stop    func()
	running sync.WaitGroup

	mutex    sync.Mutex
	machines map[string]*Machine
	workers  map[types.UID]*worker
	rule     Rule
	events   []Event
}

// Start looks after every pod that is bound to a node, until Stop.
func Start(cluster *testcluster.Cluster, options Options) *Simulation {
	options.Log = cmp.Or(options.Log, slog.New(slog.DiscardHandler))
	ctx, cancel := context.WithCancel(context.Background())
	s := &Simulation{cluster: cluster, options: options, stop: cancel, machines: map[string]*Machine{}, workers: map[types.UID]*worker{}}
	s.server = httptest.NewTLSServer(s.logRoutes())
	s.running.Go(func() {
		for period, _ := options.periods(); pause(ctx, period); {
			s.syncPods(ctx)
		}
	})
	return s
}

// Stop ends every container, and waits until they are gone.
func (s *Simulation) Stop() {
	s.stop()
	s.running.Wait()
	s.server.Close()
}

// Add registers a machine as a Node.
func (s *Simulation) Add(ctx context.Context, m *Machine) error {
	// What the stack's pods expect of any node. The last one comes with the driver.
	for _, dir := range []string{"/dev", "/tmp", "/run", "/var/lib/kubelet/device-plugins", "/var/lib/kubelet/pod-resources", ascend.DCMIDir} {
		if err := os.MkdirAll(m.Host.Path(dir), 0o755); err != nil {
			return fmt.Errorf("add node %s: %w", m.Name, err)
		}
	}
	m.health.CompareAndSwap(nil, &Health{})
	s.mutex.Lock()
	s.machines[m.Name] = m
	s.mutex.Unlock()

	described := m.Node
	described.Annotations = map[string]string{Annotation: "true"}
	if _, err := s.cluster.AddNode(ctx, described); err != nil {
		return err
	}
	return patchStatus(ctx, s.cluster.Client, m.Name, `{"addresses": [{"type": "InternalIP", "address": "127.0.0.1"}],
		"daemonEndpoints": {"kubeletEndpoint": {"Port": %d}}, "nodeInfo": {"bootID": %q}}`,
		s.server.Listener.Addr().(*net.TCPAddr).Port, hosttree.FirstBootID)
}

// Overrule replaces the rule; nil lifts it. While it applies to a pod, the pod's
// containers are neither started nor stopped, unless the pod is gone.
func (s *Simulation) Overrule(rule Rule) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	s.rule = rule
}

// Events lists the events so far, in order.
func (s *Simulation) Events() []Event {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	return slices.Clone(s.events)
}

// Starts counts the starts so far of each live pod's main container, by node,
// namespace, name and UID. Whatever restarts or replaces a pod changes its entry.
func (s *Simulation) Starts() map[string]int {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	starts := map[string]int{}
	for _, w := range s.workers {
		if pod := w.Pod(); !w.ended() {
			starts[fmt.Sprintf("%s %s/%s %s", pod.Spec.NodeName, pod.Namespace, pod.Name, pod.UID)] = int(w.starts.Load())
		}
	}
	return starts
}

// ComponentOf returns the component that a pod's label names, or "".
func ComponentOf(pod *corev1.Pod) catalog.Name { return catalog.Name(pod.Labels[node.LabelComponent]) }

// syncPods is one round. Its errors are conflicts and outages, and the next round repairs both.
func (s *Simulation) syncPods(ctx context.Context) {
	pods, err := s.cluster.Client.CoreV1().Pods("").List(ctx, metav1.ListOptions{FieldSelector: "spec.nodeName!=", ResourceVersion: "0"})
	if err != nil {
		return
	}
	s.endRemoved(pods.Items)
	for _, pod := range pods.Items {
		_ = s.report(ctx, &pod, s.decide(ctx, &pod))
	}
}

// endRemoved ends the pods that are gone. Some go without a grace period, as a finished one does.
func (s *Simulation) endRemoved(live []corev1.Pod) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	for uid, w := range s.workers {
		if !slices.ContainsFunc(live, func(pod corev1.Pod) bool { return pod.UID == uid }) {
			w.cancel()
			delete(s.workers, uid)
		}
	}
}

// decide hands a pod to its worker and returns its fate. It never blocks.
func (s *Simulation) decide(ctx context.Context, pod *corev1.Pod) PodFate {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	if s.rule != nil {
		if fate, applies := s.rule(pod); applies {
			return fate
		}
	}
	machine := s.machines[pod.Spec.NodeName]
	if machine == nil {
		return PodReady
	}
	event := Event{Stop: pod.DeletionTimestamp != nil, Pod: pod.Name, Component: ComponentOf(pod)}
	if !slices.Contains(s.events, event) {
		s.events = append(s.events, event)
	}
	w := s.workers[pod.UID]
	switch {
	case w != nil:
		return w.update(pod)
	case event.Stop:
		return PodNotReady // It never started, so it can go at once.
	}
	s.workers[pod.UID] = s.startWorker(ctx, machine, pod.DeepCopy())
	return PodHeld
}

// pause reports whether ctx outlasts the wait.
func pause(ctx context.Context, wait time.Duration) bool {
	select {
	case <-ctx.Done():
		return false
	case <-time.After(wait):
		return true
	}
}
