package cli

import (
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/npu-render/npu-render/cmd/kubectl-npu/internal/stack"
	"github.com/npu-render/npu-render/fn/node"
	"github.com/npu-render/npu-render/internal/host/hostrecord"
	"github.com/npu-render/npu-render/test/rig/hosttree"
	"github.com/npu-render/npu-render/test/rig/testcluster"
	"github.com/npu-render/npu-render/test/rig/testnode"
	"github.com/npu-render/npu-render/test/rig/testtool"
)

// machine is a node. Its agent pod runs the real agent, with the pod's token and
// the rendered ConfigMap. Its device plugin is a stand-in that offers the cards.
type machine struct {
	testcluster.Node
	chip  node.Chip
	cards int
	tree  *hosttree.Host
	agent *testtool.Process
	// host, if set, is the tree, and runs the real npu-setup of the pods that real names.
	host *testnode.Node
	real []node.Component
	// prepare, if set, runs once the cards are on the bus.
	prepare func()
}

// kubelets stands in for the kubelets of all machines.
type kubelets struct {
	mu       sync.Mutex
	machines map[string]*machine
	// fate, if set, can overrule what happens to a pod.
	fate    func(*corev1.Pod) (testcluster.PodFate, bool)
	agents  map[types.UID]*testtool.Process
	setups  map[types.UID]*testnode.Pod
	plugins map[types.UID]bool
	// seen has a line for each pod that started or stopped, in order.
	seen   []string
	logs   map[string]string
	dir    string
	config string
	server *httptest.Server
}

func (w *world) startKubelets() {
	w.kubelets = &kubelets{
		machines: map[string]*machine{}, agents: map[types.UID]*testtool.Process{}, setups: map[types.UID]*testnode.Pod{},
		plugins: map[types.UID]bool{}, logs: map[string]string{}, dir: w.t.TempDir(),
	}
	w.server = httptest.NewTLSServer(http.HandlerFunc(func(out http.ResponseWriter, request *http.Request) {
		pod := strings.Split(request.URL.Path, "/")[3] // /containerLogs/NAMESPACE/POD/CONTAINER
		text, kept := "", false
		w.locked(func() { text, kept = w.logs[pod] })
		if !kept {
			text = "log of " + pod + ", fetching https://ann:hunter2@mirror.example/driver.zip\n"
		}
		fmt.Fprint(out, text)
	}))
	w.t.Cleanup(w.server.Close)
}

func (w *world) locked(do func()) {
	w.mu.Lock()
	defer w.mu.Unlock()
	do()
}

// boot adds the machines and starts running their pods. They stop before the machines' own clean-ups.
func (w *world) boot(machines ...*machine) {
	w.t.Helper()
	for _, m := range machines {
		if m.host != nil {
			m.tree = m.host.Host
		} else {
			m.tree = hosttree.New(w.t).Driver("25.3.RC1")
		}
		if m.cards > 0 {
			m.tree.Cards(m.chip, m.cards)
		}
		if m.prepare != nil {
			m.prepare()
		}
		w.machines[m.Name] = m
		_, err := w.AddNode(w.ctx, m.Node)
		w.must(err)
		w.patchStatus(m.Name, fmt.Sprintf(`"addresses":[{"type":"InternalIP","address":"127.0.0.1"}],"daemonEndpoints":{"kubeletEndpoint":{"Port":%d}}`,
			w.server.Listener.Addr().(*net.TCPAddr).Port))
	}
	program := testtool.Program(w.t, "npu-agent")
	stop := w.StartKubelet(w.ctx, func(pod *corev1.Pod) (fate testcluster.PodFate) {
		w.locked(func() { fate = w.runPod(pod, program) })
		return fate
	})
	w.t.Cleanup(func() {
		stop()
		for _, agent := range w.agents {
			agent.Kill()
		}
	})
}

func server910B(name string, labels map[string]string) *machine {
	return &machine{Node: testcluster.Node{Name: name, Labels: labels}, chip: node.Chip910B, cards: 8}
}

func cpuServer() *machine { return &machine{Node: testcluster.Node{Name: "cpu"}} }

func (w *world) patchStatus(name, fields string) {
	_, err := w.Client.CoreV1().Nodes().PatchStatus(w.ctx, name, []byte(`{"status":{`+fields+`}}`))
	w.check(err)
}

// check is must for the kubelets' goroutine.
func (w *world) check(err error) {
	if err != nil {
		w.t.Error(err)
	}
}

func (w *world) offer(m *machine, allocatable int) {
	w.patchStatus(m.Name, fmt.Sprintf(`"capacity":{%q:"%d"},"allocatable":{%[1]q:"%[3]d"}`, m.chip.Resource(), m.cards, allocatable))
}

func (m *machine) withIdleResource() *machine {
	m.Capacity = corev1.ResourceList{corev1.ResourceName(m.chip.Resource()): resource.MustParse("0")}
	return m
}

func isPlugin(pod *corev1.Pod) bool {
	return slices.ContainsFunc(pod.Spec.Containers, func(c corev1.Container) bool { return strings.Contains(c.Image, "ascend-k8sdeviceplugin") })
}

func (w *world) runPod(pod *corev1.Pod, agentProgram string) testcluster.PodFate {
	m, ending := w.machines[pod.Spec.NodeName], pod.DeletionTimestamp != nil
	if m == nil {
		return testcluster.PodHeld
	}
	if w.fate != nil {
		if fate, overruled := w.fate(pod); overruled {
			return fate
		}
	}
	component, event := stack.ComponentOf(pod), "start "
	if ending {
		event = "stop "
	}
	if line := event + pod.Name + " " + string(component); !slices.Contains(w.seen, line) {
		w.seen = append(w.seen, line)
	}
	switch {
	case isPlugin(pod) && w.plugins[pod.UID] == ending:
		w.plugins[pod.UID] = !ending
		if ending {
			w.offer(m, 0)
		} else {
			w.offer(m, m.cards)
		}
	case component == node.Agent:
		w.runAgent(pod, m, agentProgram)
	case strings.HasPrefix(pod.Name, "npu-uninstall-") && !ending:
		w.runOnce(pod, m)
		return testcluster.PodHeld
	case slices.Contains(m.real, component):
		w.runSetup(pod, m)
	}
	return testcluster.PodReady
}

func (w *world) runAgent(pod *corev1.Pod, m *machine, program string) {
	agent, config := w.agents[pod.UID], filepath.Join(w.dir, node.ConfigKey)
	if pod.DeletionTimestamp != nil {
		if agent != nil {
			agent.Kill()
		}
		return
	}
	mounted, err := w.Client.CoreV1().ConfigMaps(pod.Namespace).Get(w.ctx, node.ConfigMapName, metav1.GetOptions{ResourceVersion: "0"})
	if err != nil {
		return
	}
	if text := mounted.Data[node.ConfigKey]; text != w.config {
		w.config = text
		w.check(os.WriteFile(config+".new", []byte(text), 0o644))
		w.check(os.Rename(config+".new", config))
	}
	if agent != nil {
		return
	}
	// The pod may have been deleted since it was listed.
	if identity, err := w.AsPod(w.ctx, pod); err == nil {
		command := exec.CommandContext(w.ctx, program,
			"--node-name", m.Name, "--config", config, "--kubeconfig", identity.Kubeconfig, "--host-root", m.tree.Root, "--hold-down", "200ms")
		if agent, err = testtool.StartProcess(command, filepath.Join(w.dir, m.Name+".log")); err == nil {
			w.agents[pod.UID], m.agent = agent, agent
		}
		w.check(err)
	}
}

func (w *world) runSetup(pod *corev1.Pod, m *machine) {
	running, known := w.setups[pod.UID]
	switch {
	case pod.DeletionTimestamp != nil:
		if running != nil {
			running.Delete()
		}
		w.setups[pod.UID] = nil
		return
	case !known:
		var images testnode.Images
		if stack.ComponentOf(pod) == node.OCIRuntime {
			images = testnode.Images{"payload": {testnode.RuntimeArchive("7.3.0")}}
		}
		running = m.host.RunPod(pod.Spec, images)
		w.setups[pod.UID] = running
	}
	for _, key := range []string{node.AnnotationApprovedDriver, node.AnnotationEndpoint} {
		if running != nil {
			running.Annotate(key, pod.Annotations[key])
		}
	}
}

// runOnce runs a one-shot pod to its end; a machine that is only a tree just loses its record.
func (w *world) runOnce(pod *corev1.Pod, m *machine) {
	if _, ran := w.setups[pod.UID]; ran {
		return
	}
	w.setups[pod.UID] = nil
	text, exit := "", 0
	if m.host != nil {
		text, exit = m.host.RunPod(pod.Spec, nil).Wait()
	} else {
		w.check(os.RemoveAll(m.tree.Path(hostrecord.Dir)))
	}
	w.logs[pod.Name] = text
	ended := &corev1.ContainerStateTerminated{ExitCode: int32(exit)}
	if pod.Status.Phase = corev1.PodSucceeded; exit != 0 {
		pod.Status.Phase, ended.Message = corev1.PodFailed, text
	}
	pod.Status.ContainerStatuses = []corev1.ContainerStatus{{Name: pod.Spec.Containers[0].Name, State: corev1.ContainerState{Terminated: ended}}}
	pod.ResourceVersion = ""
	_, err := w.Client.CoreV1().Pods(pod.Namespace).UpdateStatus(w.ctx, pod, metav1.UpdateOptions{})
	w.check(err)
}
