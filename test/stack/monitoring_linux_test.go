package stack

import (
	"context"
	"fmt"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/npu-render/npu-render/fn/node"
	"github.com/npu-render/npu-render/internal/ascend"
	"github.com/npu-render/npu-render/internal/catalog"
	"github.com/npu-render/npu-render/test/rig/hosttree"
	"github.com/npu-render/npu-render/test/rig/promrig"
	"github.com/npu-render/npu-render/test/rig/simulation"
	"github.com/npu-render/npu-render/test/rig/testcluster"
	"github.com/npu-render/npu-render/test/rig/testtool"
)

const monitoredPolicy = `kubernetesVersion: "1.34", driver: {managed: false}, ociRuntime: {managed: false}, nodeD: {managed: false},
	clusterd: {managed: false}, trainer: {managed: false}, rscontroller: {managed: false}, mindiotft: {managed: false},
	mindioacp: {managed: false}, vcscheduler: {managed: false}, vccontroller: {managed: false},
	agent: {podMonitor: {enabled: true}, prometheusRule: {enabled: true}},
	exporter: {serviceMonitor: {enabled: true}, prometheusRule: {enabled: true}, dashboard: {enabled: true}},
	pools: [{name: train, chip: 910B}, {name: infer, chip: 310P}]`

var monitoredNodes = map[string]struct {
	chip   ascend.Chip
	cards  []exportedCard
	health simulation.Health
}{
	"train-1": {ascend.Chip910B, []exportedCard{
		{board: 1, pods: []string{"lab/trainer"}, processes: 1, utilisation: 80, memory: 30000},
		{board: 2, processes: 2, utilisation: 40, memory: 30000}, // The exporter names no pod for a slice of a 910.
		{board: 3, faulty: true},
		{board: 4, linkDown: true},
	}, simulation.Health{Faults: map[int]string{2: "80E01801"}}},
	"infer-1": {ascend.Chip310P, []exportedCard{
		{board: 1, pods: []string{"shop/a", "shop/b", "lab/c", ""}, vNPUs: true, utilisation: 60, memory: 8000},
		{board: 1, pods: []string{""}, vNPUs: true},
		{board: 2, pods: []string{"shop/first"}, utilisation: 30, memory: 4000},
	}, simulation.Health{}},
}

// monitoredFleet runs the real agent on each node, beside a stand-in for the exporter.
type monitoredFleet struct {
	agents map[string]string
	// handedOver gives a card to another pod. oldAgent hides what the released agent does not serve.
	handedOver, oldAgent atomic.Bool
}

func startMonitoredFleet(t *testing.T, c *testcluster.Cluster, kubelets *simulation.Simulation) *monitoredFleet {
	fleet := &monitoredFleet{agents: map[string]string{}}
	apply(t, c, render(t, monitoredPolicy))
	for name, n := range monitoredNodes {
		host := hosttree.New(t)
		host.Cards(n.chip, len(n.cards)).Driver("25.5.0")
		fleet.agents[name] = promrig.FreeAddress(t)
		machine := &simulation.Machine{Node: testcluster.Node{Name: name}, Host: host, Runtime: &simulation.AgentRuntime{
			Cluster: c, Host: host, Program: testtool.Program(t, "npu-agent"), Flags: []string{"--listen=" + fleet.agents[name]},
		}}
		machine.SetHealth(n.health)
		testtool.Must(t, kubelets.Add(t.Context(), machine))
	}
	t.Cleanup(kubelets.Stop) // Before the hosts' files are removed.
	testtool.Eventually(t, func() error {
		exporters := metav1.ListOptions{LabelSelector: node.LabelComponent + "=" + string(catalog.Exporter), FieldSelector: "spec.nodeName!="}
		pods, err := c.Client.CoreV1().Pods("").List(t.Context(), exporters)
		if err == nil && len(pods.Items) != len(monitoredNodes) {
			return fmt.Errorf("%d exporters are placed", len(pods.Items))
		}
		return err
	})
	return fleet
}

var poolInfo = regexp.MustCompile(`(?m)^npu_agent_pool_info.*\n`)

func (f *monitoredFleet) page(ctx context.Context, pod *corev1.Pod, _, path string) (string, error) {
	name := pod.Spec.NodeName
	if simulation.ComponentOf(pod) == catalog.Exporter {
		cards := slices.Clone(monitoredNodes[name].cards)
		if name == "infer-1" && f.handedOver.Load() {
			cards[2].pods = []string{"lab/second"}
		}
		return exporterPage(monitoredNodes[name].chip, cards), nil
	}
	text, err := testtool.Get(ctx, http.DefaultClient, "http://"+f.agents[name]+path)
	if f.oldAgent.Load() {
		text = poolInfo.ReplaceAllString(text, "")
	}
	return text, err
}

func TestARealPrometheusFeedsTheAlertsAndTheDashboard(t *testing.T) {
	testtool.Require(t, "prometheus")
	c, kubelets := emptyClusterAndKubelets(t)
	promrig.InstallCRDs(t, c)
	fleet := startMonitoredFleet(t, c, kubelets)
	prometheus, dashboard := promrig.Start(t, c, fleet.page), promrig.ReadDashboard(t, c)

	t.Run("every query answers, and no card counts twice", func(t *testing.T) {
		prometheus.Await(t, dashboard, nil, wholeFleet)
		view, silent, err := prometheus.Show(t.Context(), dashboard, nil)
		if err != nil || len(silent) > 0 || len(view) != len(wholeFleet) {
			t.Errorf("%d of %d panels and variables are checked, and %q show nothing: %v", len(wholeFleet), len(view), silent, err)
		}
	})
	t.Run("a card has its node's and its workload's labels", func(t *testing.T) {
		count := func(want int, query string) {
			if got := testtool.Value(prometheus.Query(t.Context(), query))(t); len(got) != want {
				t.Errorf("%s gives %v, want %d series", query, got, want)
			}
		}
		count(1, health+`{node="train-1", pool="train", namespace="lab", exported_namespace="lab", pod_name="trainer", container_name!=""}`)
		count(3, health+`{node="train-1", namespace="", pod_name=""}`)
		count(2, `{__name__=~"up|machine_npu_nums", node="infer-1", pool="infer", namespace="npu-exporter", `+exporterJob+`}`)
		count(1, `up{job="npu-agent", node="train-1"}`)
	})
	t.Run("just the faults raise alerts", func(t *testing.T) {
		testtool.Eventually(t, func() error {
			return prometheus.AlertsAre(t.Context(), "NPUCardUnhealthy train-1 2", "NPUDevicesUnhealthy train-1", "NPULinkDown train-1 3")
		})
	})
	t.Run("the variables narrow it", func(t *testing.T) {
		prometheus.Await(t, dashboard, promrig.Choice{"pool": "infer", "namespace": "lab"}, promrig.View{
			"$node": "infer-1", "Nodes ready": "=1", "Nodes not ready": "=0", "Cards": "=3", "Cards idle and unhealthy": "=0",
			"Links down by pool": "", "Memory by namespace": "lab=1000", "Driver versions": "25.5.0 infer=1",
		})
		prometheus.Await(t, dashboard, promrig.Choice{"node": "train-1"},
			promrig.View{"Nodes ready": "=0", "Cards free": "=0", "Power by pool": "train=400"})
		prometheus.Await(t, dashboard, promrig.Choice{"node": "unscraped"}, promrig.View{"Nodes not ready": "", "Cards free": ""})
	})
	t.Run("a card changes hands, and the agents are older", func(t *testing.T) {
		fleet.handedOver.Store(true)
		fleet.oldAgent.Store(true)
		// Prometheus would keep a series with the exporter's own timestamps for longer than this waits.
		prometheus.Await(t, dashboard, nil, promrig.View{
			"Cards in use": "=4", "Cards by namespace": "lab=3; shop=1", "Memory by namespace": "lab=35000; shop=2000",
			"Nodes ready": "=1", "Nodes not ready": "=1", "Driver versions": "25.5.0=2",
		})
	})
}

var wholeFleet = promrig.View{
	"$pool": "infer; train", "$node": "infer-1; train-1", "$namespace": "lab; shop",

	"Nodes ready": "=1", "Nodes not ready": "=1", "Cards": "=7", "Cards in use": "=4", "Cards free": "=1", "Cards idle and unhealthy": "=2",
	"Nodes by readiness":         "DevicesUnhealthy=1; Ready=1",
	"Nodes that are not ready":   "train-1 train DevicesUnhealthy=1",
	"Cards that are not healthy": "2 train-1 train=0; 3 train-1 train=0",

	"Cards in use and free by pool":     "infer free=1; infer in use=2; train free=0; train in use=2",
	"Cards expected and usable by pool": "infer expected=3; infer usable=3; train expected=4; train usable=3",
	"Utilisation by pool":               "infer=30; train=30",
	"Memory by pool":                    "infer=0.2; train=0.25",

	"Cards by namespace":       "lab=2; shop=2",
	"Utilisation by namespace": "lab=55; shop=20",
	"Memory by namespace":      "lab=31000; shop=6000",

	"Utilisation by card": byCard("60 0 30", "80 40 0 0"),
	"Memory by card":      byCard("8000 0 4000", "30000 30000 0 0"),
	"Pods by card": "0 lab infer-1 c infer=1; 0 lab train-1 trainer train=1; 0 shop infer-1 a infer=1; 0 shop infer-1 b infer=1; " +
		"2 shop infer-1 first infer=1",

	"Temperature by card": byCard("40 41 42", "40 41 42 43"),
	"Power by card":       byCard("100 100 100", "100 100 100 100"),
	"Power by pool":       "infer=200; train=400",

	"Links down by pool":      "train no link=1; train probe fails=1",
	"Traffic by pool":         "train received=40; train sent=80",
	"Retransmissions by card": byCard("", "0 0 0 0"),
	"Damaged packets by card": byCard("", "0 0 0 0"),
	"Pause frames by card":    byCard("", "0 0 0 0"),

	"Driver versions":   "25.5.0 infer=1; 25.5.0 train=1",
	"Exporter versions": "v7.3.0 infer=1; v7.3.0 train=1",
}

// byCard is a graph with a line for each card of the two nodes.
func byCard(infer, train string) string {
	var lines []string
	for name, values := range map[string]string{"infer-1": infer, "train-1": train} {
		for id, value := range strings.Fields(values) {
			lines = append(lines, fmt.Sprintf("%s card %d=%s", name, id, value))
		}
	}
	slices.Sort(lines)
	return strings.Join(lines, "; ")
}
