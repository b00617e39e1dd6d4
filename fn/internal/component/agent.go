package component

import (
	"reflect"
	"slices"
	"strconv"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	corev1 "k8s.io/api/core/v1"

	"github.com/npu-render/npu-render/fn/internal/finding"
	"github.com/npu-render/npu-render/fn/internal/object"
	"github.com/npu-render/npu-render/fn/internal/release"
	"github.com/npu-render/npu-render/fn/node"
	"github.com/npu-render/npu-render/fn/policy"
)

// admissionSince is the minor version of Kubernetes from which the agent's admission policy works.
const admissionSince = 30

// endpointRole names the Role, and its binding, with which the agent annotates runtime pods.
const endpointRole = "npu-agent-endpoint"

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

	// The other duties are always on, or need no more than those that are.
	if !slices.ContainsFunc(b.stack.Agent.Pools, func(p node.Pool) bool { return slices.Contains(p.Managed, node.OCIRuntime) }) {
		b.objects = slices.DeleteFunc(b.objects, func(o object.Object) bool { return o.GetName() == endpointRole })
	}
	if minor, _ := release.KubernetesMinor(b.spec.KubernetesVersion); minor >= admissionSince {
		confineAgent(b, object.Find[*admissionv1.ValidatingAdmissionPolicy](b.include("agent-admission")))
	}
	if b.spec.Agent.PodMonitor.On() {
		b.include("agent-podmonitor")
	}
	if b.spec.Agent.PrometheusRule.On() {
		b.include("agent-alerts")
	}
}

// confineAgent makes the admission policy follow the settings. CEL reads Go's quoted strings.
func confineAgent(b *build, admission *admissionv1.ValidatingAdmissionPolicy) {
	user := "system:serviceaccount:" + b.spec.Namespace + ":" + b.Pod.ServiceAccountName
	admission.Spec.MatchConditions = []admissionv1.MatchCondition{{Name: "agent", Expression: "request.userInfo.username == " + strconv.Quote(user)}}
	for i := range admission.Spec.Variables {
		switch variable := &admission.Spec.Variables[i]; {
		case variable.Name == "gateTaint":
			// Also with the gate off: the agent then removes a taint that it added before.
			variable.Expression = strconv.Quote(b.stack.Agent.GateTaint)
		case variable.Name == "presenceLabels" && !b.stack.Agent.NodeLabels:
			variable.Expression = "[]"
		}
	}
}
