package agent

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/npu-render/npu-render/cmd/npu-agent/internal/devices"
	"github.com/npu-render/npu-render/cmd/npu-agent/internal/endpoint"
	"github.com/npu-render/npu-render/cmd/npu-agent/internal/labels"
	"github.com/npu-render/npu-render/cmd/npu-agent/internal/readiness"
	"github.com/npu-render/npu-render/fn/node"
	"github.com/npu-render/npu-render/internal/catalog"
)

// detectInterval is how often the host's processes are searched for the kubelet
// while neither the Node nor the configuration changes.
const detectInterval = 30 * time.Second

// observed is kept from one pass to the next. Losing it costs at most one more hold-down or settling time.
type observed struct {
	since readiness.Since

	endpoint    endpoint.Endpoint
	detectedAt  time.Time
	detectedFor string // the Node's resource version

	published devices.Published
	// handedTo is the plugin that a handover has ended with, also while the report does not say so yet.
	handedTo *node.Plugin
}

// pass is one round of observing and acting.
type pass struct {
	*Agent
	now    time.Time
	config node.Config
	// node is replaced by the answer to each write.
	node     *corev1.Node
	stack    []*corev1.Pod
	facts    labels.Facts
	choice   labels.Choice
	handover readiness.Handover
	verdict  readiness.Verdict
}

// observe returns nil where there is nothing to do: on a node that never had an
// NPU, or until everything has been read once.
func (a *Agent) observe(ctx context.Context, now time.Time) (p *pass, synced bool) {
	config := a.loadConfig()
	npus, err := a.Host.NPUs(now)
	a.trouble("PCI bus", err)

	nodes, synced := a.nodes.List()
	if len(nodes) == 0 {
		if synced {
			a.trouble("node", fmt.Errorf("there is no Node named %s; waiting for it", a.NodeName))
		}
		return nil, false
	}
	a.trouble("node", nil)
	n := nodes[0]
	neverWritten := n.Annotations[node.AnnotationOwned] == "" && readiness.Condition(n, node.ConditionReady) == nil
	if len(npus) == 0 && neverWritten {
		return nil, true
	}

	a.watchStack()
	pods, podsSynced := a.pods.List()
	deviceInfo, deviceInfoSynced := a.deviceInfo.List()
	if !podsSynced || !deviceInfoSynced {
		return nil, false
	}

	last := decode[node.Report](n, node.AnnotationReport)
	p = &pass{Agent: a, now: now, config: config, node: n, stack: stackPods(config, pods)}
	p.facts = labels.Facts{Node: n, Owned: decode[node.Owned](n, node.AnnotationOwned).Labels}
	p.facts.Chip, p.facts.Seen = readiness.Remember(last, npus)
	p.choice = labels.Choose(config, p.facts)
	software, err := a.Host.Software(p.choice.Pool.DriverPath)
	var nextPool *node.Pool
	if p.choice, nextPool = holdForLayout(config, n, p.choice, software.Layout.String()); nextPool != nil {
		software, err = a.Host.Software(p.choice.Pool.DriverPath)
	}
	a.trouble("host files", err)
	resourceSlices, slicesKnown := p.observeSlices(ctx)
	handover, handoverKnown := p.observeHandover(ctx, last.Plugin)
	if !slicesKnown || !handoverKnown {
		return nil, false
	}
	p.handover = handover

	a.detectEndpoint(n, p.choice.Pool, now)

	var configMap *corev1.ConfigMap
	if len(deviceInfo) > 0 {
		configMap = deviceInfo[0]
	}
	a.observed.published.Update(n, configMap)

	p.verdict = readiness.Evaluate(readiness.Observation{
		Node: n, Pods: p.stack, NPUs: npus, Software: software, Published: a.observed.published,
		Slices: resourceSlices, Handover: handover, NextPool: nextPool,
		Pool: p.choice.Pool, Conflict: p.choice.Conflict, GateTaint: config.GateTaint, HoldDown: a.HoldDown, Settle: a.Settle,
		Last: last, Since: a.observed.since,
	}, now)
	a.observed.since = p.verdict.Since
	return p, true
}

func (a *Agent) loadConfig() node.Config {
	config, reloaded, err := a.Config.Load()
	if reloaded {
		a.observed.detectedFor = ""
		a.Log.Info("configuration reloaded", "pools", len(config.Pools), "needs", Permissions(config))
	}
	a.metrics.ConfigValid.Set(1)
	if err != nil {
		a.metrics.ConfigValid.Set(0)
		err = fmt.Errorf("keeping the last good configuration: %w", err)
	}
	a.trouble("configuration", err)
	return config
}

func (a *Agent) detectEndpoint(n *corev1.Node, pool node.Pool, now time.Time) {
	if a.observed.detectedFor == n.ResourceVersion && now.Sub(a.observed.detectedAt) < detectInterval {
		return
	}
	found, err := endpoint.Detect(a.Host.Root(), n, pool)
	if found.URL == "" && err == nil {
		err = fmt.Errorf("no endpoint is known for engine %q; set host.runtimeEndpoint", endpoint.Engine(n))
	}
	a.trouble("endpoint", err)
	a.observed.endpoint, a.observed.detectedAt, a.observed.detectedFor = found, now, n.ResourceVersion
}

// stackPods drops pods that have ended, and those that carry the stack's labels in
// a namespace where it runs no node pod.
func stackPods(config node.Config, pods []*corev1.Pod) []*corev1.Pod {
	namespaces := []string{config.Namespace}
	for _, component := range catalog.All() {
		if component.Role != catalog.Service {
			namespaces = append(namespaces, cmp.Or(component.Namespace, config.Namespace))
		}
	}
	return slices.DeleteFunc(pods, func(pod *corev1.Pod) bool {
		return hasEnded(pod) || !slices.Contains(namespaces, pod.Namespace)
	})
}

func hasEnded(pod *corev1.Pod) bool {
	return pod.Status.Phase == corev1.PodSucceeded || pod.Status.Phase == corev1.PodFailed
}

// decode reads one of the agent's annotations. One that is missing or damaged
// gives the zero value, and is then written anew.
func decode[T node.Report | node.Owned](n *corev1.Node, key string) T {
	var value, zero T
	if json.Unmarshal([]byte(n.Annotations[key]), &value) != nil {
		return zero
	}
	return value
}
