package cli

import (
	"context"
	"log/slog"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"

	"github.com/npu-render/npu-render/fn/node"
	"github.com/npu-render/npu-render/internal/catalog"
	"github.com/npu-render/npu-render/test/rig/hosttree"
	"github.com/npu-render/npu-render/test/rig/simulation"
	"github.com/npu-render/npu-render/test/rig/testcluster"
	"github.com/npu-render/npu-render/test/rig/testnode"
	"github.com/npu-render/npu-render/test/rig/testnode/smi"
	"github.com/npu-render/npu-render/test/rig/testtool"
)

// machine is a node, and its own simulation.Runtime. Its agent is the real one.
type machine struct {
	testcluster.Node
	chip  node.Chip
	cards int
	// host, if set, runs the real npu-setup: in the clean-up pod, and in the pod of installer.
	host      *testnode.Node
	installer catalog.Name
	// prepare, if set, runs once the cards are on the bus.
	prepare func()
	// test is what the pod of kubectl npu test finds.
	test simulation.NodeTest

	*simulation.AgentRuntime
	simulated simulation.Machine
}

func server910B(name string, labels map[string]string) *machine {
	return &machine{Node: testcluster.Node{Name: name, Labels: labels}, chip: node.Chip910B, cards: 8}
}

func cpuServer() *machine { return &machine{Node: testcluster.Node{Name: "cpu"}} }

func (m *machine) withIdleResource() *machine {
	m.Capacity = corev1.ResourceList{corev1.ResourceName(m.chip.Resource()): resource.MustParse("0")}
	return m
}

func isCleaner(podName string) bool { return strings.HasPrefix(podName, "npu-uninstall-") }

func (m *machine) runsSetup(pod *corev1.Pod) bool {
	isInstaller := m.installer != "" && simulation.ComponentOf(pod) == m.installer
	return isInstaller || isCleaner(pod.Name)
}

func (m *machine) setup() testnode.Runtime {
	runtime := testnode.Runtime{Node: m.host}
	if m.installer == catalog.OCIRuntime {
		runtime.Images = testnode.Images{"payload": {testnode.RuntimeArchive("7.3.0")}}
	}
	return runtime
}

func (m *machine) Runs(pod *corev1.Pod, c corev1.Container) bool {
	return m.runsSetup(pod) || simulation.IsNodeTest(pod) || m.AgentRuntime.Runs(pod, c)
}

func (m *machine) Run(ctx context.Context, c *simulation.Container) (exit int, err error) {
	switch {
	case simulation.IsNodeTest(c.Pod):
		return m.test.Run(ctx, m.Host, c)
	case !m.runsSetup(c.Pod):
		return m.AgentRuntime.Run(ctx, c)
	case isCleaner(c.Pod.Name):
		return m.runCleaner(ctx, c)
	}
	return m.setup().Run(ctx, c)
}

func (m *machine) Ready(ctx context.Context, c *simulation.Container) bool {
	return !m.runsSetup(c.Pod) || m.setup().Ready(ctx, c)
}

// slices asks the stand-in for the driver.
func (m *machine) slices() map[int][]string {
	byCard := map[int][]string{}
	for _, slice := range smi.Host(m.Host.Root).Slices() {
		byCard[slice.Chip] = append(byCard[slice.Chip], slice.Template)
	}
	return byCard
}

// boot adds the machines and starts their kubelets, which stop before the machines' own clean-ups.
func (w *world) boot(machines ...*machine) {
	w.t.Helper()
	program := testtool.Program(w.t, "npu-agent")
	for _, m := range machines {
		m.AgentRuntime = &simulation.AgentRuntime{Cluster: w.Cluster, Program: program, Flags: []string{"--hold-down=200ms"}}
		if m.host != nil {
			m.Host = m.host.Host
		} else {
			m.Host = hosttree.New(w.t).Driver("25.3.RC1")
		}
		if m.cards > 0 {
			m.Host.Cards(m.chip, m.cards)
		}
		if m.prepare != nil {
			m.prepare()
		}
	}
	w.kubelets = simulation.Start(w.Cluster, simulation.Options{
		Log:    slog.New(slog.NewTextHandler(w.t.Output(), &slog.HandlerOptions{Level: slog.LevelWarn})),
		Output: "fetching https://ann:hunter2@mirror.example/driver.zip\n",
	})
	w.t.Cleanup(w.kubelets.Stop)
	for _, m := range machines {
		w.machines[m.Name] = m
		m.simulated = simulation.Machine{Node: m.Node, Host: m.Host, Runtime: m, Slices: m.slices}
		w.must(w.kubelets.Add(w.ctx, &m.simulated))
	}
}

func (w *world) patchStatus(name, fields string) {
	_, err := w.Client.CoreV1().Nodes().PatchStatus(w.ctx, name, []byte(`{"status":{`+fields+`}}`))
	w.must(err)
}

// offer changes a node's count, and names no faulty card. It lasts until the device plugin restarts.
func (w *world) offer(name string, allocatable int) {
	m := w.machines[name]
	w.must(simulation.DevicePlugin{Client: w.Client, Node: name, Resource: m.chip.Resource()}.Offer(w.ctx, m.cards, allocatable))
}
