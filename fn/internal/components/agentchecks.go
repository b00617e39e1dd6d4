package components

import (
	"maps"
	"reflect"
	"slices"
	"strconv"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"sigs.k8s.io/yaml"

	"github.com/npu-render/npu-render/fn/internal/build"
	"github.com/npu-render/npu-render/fn/internal/finding"
	"github.com/npu-render/npu-render/fn/node"
	"github.com/npu-render/npu-render/internal/catalog"
)

// fitAgent checks the flags that the agent's pod depends on.
func fitAgent(in build.Input, line build.CommandLine, draft *build.Draft, found *finding.Collector) {
	line.Expect("host-root", "/host", "the pod has the host's files at /host", found)
	if file, _ := line.Value("config"); file != "" && draft.MountOf(file) == nil && len(in.Settings.VolumeSpec.VolumeMounts) == 0 {
		found.Add(finding.WiredSetting, line.At("config"), "config is %s, but nothing is mounted there", file)
	}
	if port, known := line.Port("listen"); known {
		draft.Port("metrics", port)
	} else if line.WasRead() {
		draft.DropPort("metrics")
		draft.Main.LivenessProbe, draft.Main.ReadinessProbe = nil, nil
	}
}

// agentOnly matches the requests of the agent's service account.
func agentOnly(namespace, account string) []admissionv1.MatchCondition {
	return requestsOf("agent", namespace, account)
}

// requestsOf matches the requests of a service account. CEL reads Go's quoted strings.
func requestsOf(name, namespace, account string) []admissionv1.MatchCondition {
	user := "system:serviceaccount:" + namespace + ":" + account
	return []admissionv1.MatchCondition{{Name: name, Expression: "request.userInfo.username == " + strconv.Quote(user)}}
}

// checkAgentObjects makes sure that patches leave the agent its configuration, and leave it confined.
func checkAgentObjects(stack build.View, found *finding.Collector) {
	if !stack.IsPatched() {
		return
	}
	agent := stack.ClusterWide(catalog.Agent)
	generated := build.Copy[*corev1.ConfigMap](stack.Unpatched(), catalog.Agent)
	if configMap := build.Copy[*corev1.ConfigMap](stack, catalog.Agent); configMap != nil {
		checkAgentConfig(configMap.Data, generated.Data, agent.At(""), found)
	}

	want := build.Copy[*admissionv1.ValidatingAdmissionPolicy](stack.Unpatched(), catalog.Agent)
	if want == nil {
		return
	}
	report := func(why string) {
		found.Put(finding.New(finding.WiredSetting, agent.At(""), "the agent may no longer be confined to its own Node: %s", why).
			WithFix("Leave the agent's account and its admission policy as they are rendered, or change both alike."))
	}
	admission := build.Copy[*admissionv1.ValidatingAdmissionPolicy](stack, catalog.Agent)
	binding := build.Copy[*admissionv1.ValidatingAdmissionPolicyBinding](stack, catalog.Agent)
	if admission == nil || binding == nil {
		report("its admission policy or that policy's binding is deleted")
		return
	}
	account := agent.Pod().Pod.ServiceAccountName
	want.Spec.MatchConditions = agentOnly(agent.Namespace(), account)
	switch {
	case !reflect.DeepEqual(admission.Spec.MatchConditions, want.Spec.MatchConditions):
		report("the admission policy does not name its service account, " + account)
	case !equality.Semantic.DeepEqual(admission.Spec, want.Spec):
		report("the admission policy's rules are changed")
	case !slices.Contains(binding.Spec.ValidationActions, admissionv1.Deny) || binding.Spec.MatchResources != nil:
		report("the policy's binding does not deny every request that fails")
	}
}

func checkAgentConfig(data, generated map[string]string, at *field.Path, found *finding.Collector) {
	if maps.Equal(data, generated) {
		return
	}
	const useFields = "Change the policy's own fields, from which the configuration is written."
	var config node.Config
	err := yaml.UnmarshalStrict([]byte(data[node.ConfigKey]), &config)
	hasDefaultPool := slices.ContainsFunc(config.Pools, func(p node.Pool) bool { return p.Name == node.DefaultPool })
	complete := config.APIVersion == node.ConfigAPIVersion && config.Kind == node.ConfigKind && config.Namespace != "" &&
		config.Gate != "" && config.GateTaint != "" && hasDefaultPool
	switch {
	case err != nil:
		found.Put(finding.New(finding.InvalidValue, at, "the agent cannot read its %s: %v", node.ConfigKey, err).WithFix(useFields))
	case !complete:
		found.Put(finding.New(finding.InvalidValue, at, "the agent's %s is incomplete, so it would not start", node.ConfigKey).WithFix(useFields))
	default:
		found.Put(finding.New(finding.WiredSetting, at, "the agent's configuration no longer describes the rendered stack").WithFix(useFields))
	}
}
