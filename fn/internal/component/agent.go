package component

import (
	"reflect"

	corev1 "k8s.io/api/core/v1"

	"github.com/npu-render/npu-render/fn/internal/finding"
	"github.com/npu-render/npu-render/fn/internal/object"
	"github.com/npu-render/npu-render/fn/internal/release"
	"github.com/npu-render/npu-render/fn/node"
	"github.com/npu-render/npu-render/fn/policy"
)

// admissionSince is the minor version of Kubernetes from which the agent's admission policy works.
const admissionSince = 30

var agent = component{
	name: node.Agent, base: "agent", container: "npu-agent",
	section: func(s *policy.Spec) section {
		whole := s.Agent
		whole.GateTaint = ""
		return section{whole: reflect.ValueOf(whole), Workload: whole.Workload}
	},
	shape: shapeAgent,
}

// agentConfig starts the agent's configuration. Each node component adds itself to
// the pools that it is built for.
func (s *Stack) agentConfig() node.Config {
	config := node.Config{
		APIVersion: node.ConfigAPIVersion, Kind: node.ConfigKind, Namespace: s.spec.Namespace,
		NodeLabels: *s.spec.Agent.NodeLabels, Gate: s.spec.Agent.Gate, GateTaint: s.spec.Agent.GateTaint,
	}
	for _, p := range s.pools {
		described := p.Node()
		described.LegacyLabels = release.AdministratorLabelsNodes.Has(s.release)
		config.Pools = append(config.Pools, described)
	}
	return config
}

func shapeAgent(b *build) {
	text, err := object.Marshal(b.stack.Agent)
	if err != nil {
		b.found.Add(finding.InvalidValue, b.within("pools"), "the agent's configuration cannot be written: %v", err)
	}
	object.Find[*corev1.ConfigMap](b.objects).Data[node.ConfigKey] = string(text)

	if minor, _ := release.KubernetesMinor(b.spec.KubernetesVersion); minor >= admissionSince {
		b.include("agent-admission")
	}
	if b.spec.Agent.PodMonitor.On() {
		b.include("agent-podmonitor")
	}
	if b.spec.Agent.PrometheusRule.On() {
		b.include("agent-alerts")
	}
}
