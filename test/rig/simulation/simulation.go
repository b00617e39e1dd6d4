// Package simulation adds simulated NPU nodes to a testcluster. It plays their
// kubelets and device plugins, and leaves the running of containers to a Runtime:
// runc in the end-to-end test, plain processes in the demo.
package simulation

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"sync"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/npu-render/npu-render/test/rig/hosttree"
	"github.com/npu-render/npu-render/test/rig/testcluster"
)

// Annotation is "true" on every simulated Node.
const Annotation = "npu.openfuyao.com/simulated"

// Machine is a simulated server.
type Machine struct {
	testcluster.Node
	// Host holds its files. The cards on its bus are what the device plugin offers.
	Host    *hosttree.Host
	Runtime Runtime
	// Faults gives the fault code that the device plugin reports for a card, by number.
	Faults map[int]string
}

// Simulation is the kubelets of some machines.
type Simulation struct {
	cluster *testcluster.Cluster
	log     *slog.Logger
	server  *httptest.Server
	stop    func()
	running sync.WaitGroup

	mutex    sync.Mutex
	machines map[string]*Machine
	workers  map[types.UID]*worker
}

// Start runs the pods of the machines that Add brings, until Stop. It logs each
// container's start and end, and why a pod waits.
func Start(cluster *testcluster.Cluster, log *slog.Logger) *Simulation {
	s := &Simulation{cluster: cluster, log: log, machines: map[string]*Machine{}, workers: map[types.UID]*worker{}}
	routes := http.NewServeMux()
	routes.HandleFunc("GET /containerLogs/{namespace}/{pod}/{container}", s.serveLog)
	s.server = httptest.NewTLSServer(routes)

	ctx, cancel := context.WithCancel(context.Background())
	stopKubelet := cluster.StartKubelet(ctx, func(pod *corev1.Pod) testcluster.PodFate { return s.sync(ctx, pod) })
	s.stop = func() { stopKubelet(); cancel() }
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
	for _, dir := range []string{"/dev", "/tmp", "/run", "/var/lib/kubelet/device-plugins", "/var/lib/kubelet/pod-resources", "/usr/local/dcmi"} {
		if err := os.MkdirAll(m.Host.Path(dir), 0o755); err != nil {
			return fmt.Errorf("add node %s: %w", m.Name, err)
		}
	}
	s.mutex.Lock()
	s.machines[m.Name] = m
	s.mutex.Unlock()

	described := m.Node
	described.Annotations = map[string]string{Annotation: "true"}
	if _, err := s.cluster.AddNode(ctx, described); err != nil {
		return err
	}
	return s.patchStatus(ctx, m, `{"addresses": [{"type": "InternalIP", "address": "127.0.0.1"}],
		"daemonEndpoints": {"kubeletEndpoint": {"Port": %d}}, "nodeInfo": {"bootID": %q}}`,
		s.server.Listener.Addr().(*net.TCPAddr).Port, hosttree.FirstBootID)
}

func (s *Simulation) patchStatus(ctx context.Context, m *Machine, format string, args ...any) error {
	if _, err := s.cluster.Client.CoreV1().Nodes().PatchStatus(ctx, m.Name, fmt.Appendf(nil, `{"status": `+format+`}`, args...)); err != nil {
		return fmt.Errorf("update node %s: %w", m.Name, err)
	}
	return nil
}

// Starts counts the starts so far of each live pod's main container, by node,
// namespace, name and UID. Whatever restarts or replaces a pod changes its entry.
func (s *Simulation) Starts() map[string]int {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	starts := map[string]int{}
	for _, w := range s.workers {
		if pod := w.pod.Load(); !w.ended() {
			starts[fmt.Sprintf("%s %s/%s %s", pod.Spec.NodeName, pod.Namespace, pod.Name, pod.UID)] = int(w.starts.Load())
		}
	}
	return starts
}

// sync hands a pod to its worker, and never blocks.
func (s *Simulation) sync(ctx context.Context, pod *corev1.Pod) testcluster.PodFate {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	w, machine := s.workers[pod.UID], s.machines[pod.Spec.NodeName]
	if machine == nil {
		return testcluster.PodHeld
	}
	if w == nil {
		w = s.startWorker(ctx, machine, pod.DeepCopy())
		s.workers[pod.UID] = w
	}
	return w.update(pod)
}

// serveLog answers the API server for "kubectl logs".
func (s *Simulation) serveLog(out http.ResponseWriter, request *http.Request) {
	text, err := s.readLog(request.PathValue("namespace"), request.PathValue("pod"), request.PathValue("container"))
	if err != nil {
		http.Error(out, err.Error(), http.StatusNotFound)
		return
	}
	_, _ = out.Write(text) // It fails only if the reader has left.
}

func (s *Simulation) readLog(namespace, name, container string) ([]byte, error) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	for _, w := range s.workers {
		if pod := w.pod.Load(); pod.Namespace == namespace && pod.Name == name && !w.ended() {
			text, err := os.ReadFile(w.machine.Host.Path(w.logPath(container)))
			if errors.Is(err, os.ErrNotExist) {
				return []byte("This container is simulated, or has not started.\n"), nil
			}
			return text, err
		}
	}
	return nil, fmt.Errorf("no pod %s/%s runs here", namespace, name)
}
