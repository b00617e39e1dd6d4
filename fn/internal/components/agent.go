package components

import (
	"slices"
	"strconv"
	"strings"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/npu-render/npu-render/fn/internal/build"
	"github.com/npu-render/npu-render/fn/internal/finding"
	"github.com/npu-render/npu-render/fn/internal/object"
	"github.com/npu-render/npu-render/fn/internal/pool"
	"github.com/npu-render/npu-render/fn/internal/release"
	"github.com/npu-render/npu-render/fn/node"
	"github.com/npu-render/npu-render/fn/policy"
	"github.com/npu-render/npu-render/internal/ascend"
	"github.com/npu-render/npu-render/internal/ascend/sharing"
	"github.com/npu-render/npu-render/internal/catalog"
)

// admissionSince is the minor version of Kubernetes from which the agent's admission policy works.
const admissionSince = 30

// endpointRole names the Role, and its binding, with which the agent annotates runtime pods.
const endpointRole = "npu-agent-endpoint"

var agent = build.Row{
	Name: catalog.Agent, Base: "agent",
	Section: func(s *policy.Spec) build.Section {
		whole := s.Agent
		whole.GateTaint = ""
		section := build.WorkloadSection(whole, whole.Workload)
		section.Flags = whole.Flags
		// The agent's image has no shell with which to extend them.
		section.AppendPath, section.AppendLibraryPath = nil, nil
		return section
	},
	Workloads: []build.Workload{{
		Container: "npu-agent", Dialect: build.FlagsOf(release.Agent), Configure: configureAgent, FitToCommandLine: fitAgent,
	}},
	Check: checkAgentObjects,
}

// AgentConfig returns the agent's configuration, whether or not the agent is managed.
func AgentConfig(stack build.View) node.Config {
	settings := stack.Spec.Agent
	config := node.Config{
		APIVersion: node.ConfigAPIVersion, Kind: node.ConfigKind, Namespace: stack.Spec.Namespace,
		NodeLabels: *settings.NodeLabels, Gate: settings.Gate, GateTaint: settings.GateTaint,
		Pools: make([]node.Pool, len(stack.Pools)),
	}
	byName := map[string]*node.Pool{}
	for i, p := range stack.Pools {
		config.Pools[i] = p.Node()
		config.Pools[i].LegacyLabels = release.AdministratorLabelsNodes.Has(stack.Release)
		byName[p.Name] = &config.Pools[i]
	}
	for _, name := range stack.Components() {
		if !catalog.RoleOf(name).PerPool() {
			continue
		}
		for _, built := range stack.All(name) {
			p := byName[built.Pool.Name]
			p.Managed = append(p.Managed, name)
		}
	}
	for _, installer := range stack.All(catalog.Driver) {
		byName[installer.Pool.Name].DriverVersion = pool.DriverVersion(installer.Spec.Driver)
	}
	for _, plugin := range stack.All(catalog.DevicePlugin) {
		p := byName[plugin.Pool.Name]
		p.LegacyLabels = release.AdministratorLabelsNodes.Has(plugin.Versions.MindCluster)
		p.ShareCount = shareCount(plugin)
		p.Settings.LinkRule = linkRule(plugin, stack.ClusterWide(catalog.ClusterD))
	}
	describePlugins(stack, byName)
	return config
}

// shareCount returns how many times a plugin may offer each card, or 0 if it offers it once.
func shareCount(plugin *build.Built) int {
	if layout := pluginFlags(plugin.Line).Layout(plugin.Pool.Chip); layout.Mode.NeedsDeviceShare() {
		return layout.SharesPerCard()
	}
	return 0
}

// linkRule takes a nil clusterD if there is none.
func linkRule(plugin, clusterD *build.Built) ascend.LinkRule {
	if chip := plugin.Pool.Chip; chip != "" && !chip.HasLinks() {
		return ascend.LinkIgnored
	}
	version := ""
	if clusterD != nil {
		version = clusterD.Versions.MindCluster.String()
	}
	return ascend.LinkRuleOf(plugin.Line.Is(sharing.VolcanoFlag, "true"), version)
}

// writeAgentConfig fills the agent's ConfigMap.
func writeAgentConfig(config node.Config, data map[string]string) error {
	text, err := object.Marshal(config)
	data[node.ConfigKey] = string(text)
	if settings := config.Settings(); err == nil && len(settings.Pools) > 0 {
		text, err = object.Marshal(settings)
		data[node.SettingsKey] = string(text)
	}
	return err
}

func configureAgent(in build.Input, draft *build.Draft, found *finding.Collector) {
	settings, config := in.Spec.Agent, AgentConfig(in.Stack)
	if err := writeAgentConfig(config, object.Find[*corev1.ConfigMap](draft.Objects()).Data); err != nil {
		found.Add(finding.InvalidValue, in.AtTop("pools"), "the agent's configuration cannot be written: %v", err)
	}

	// The agent's other duties are always on, or need no further right.
	if !in.Stack.Has(catalog.OCIRuntime) {
		draft.DropObjects(endpointRole)
	}
	if config.UsesDRA() {
		draft.Include("agent-dra")
	}
	if minor, _ := release.KubernetesMinor(in.Spec.KubernetesVersion); minor >= admissionSince {
		admission := object.Find[*admissionv1.ValidatingAdmissionPolicy](draft.Include("agent-admission"))
		confineAgent(admission, agentOnly(in.Spec.Namespace, draft.Pod.ServiceAccountName), config)
	}
	includeMonitor(draft, "agent-podmonitor", settings.PodMonitor)
	includeMonitor(draft, "agent-alerts", settings.PrometheusRule)
	if len(settings.AppendPath)+len(settings.AppendLibraryPath) > 0 {
		found.Add(finding.NoEffect, in.At(""),
			"appendPath and appendLibraryPath have no effect: the agent runs no other program and loads no library")
	}
}

// confineAgent fits the admission policy to the agent's requests and settings. CEL reads Go's quoted strings.
func confineAgent(admission *admissionv1.ValidatingAdmissionPolicy, requests []admissionv1.MatchCondition, config node.Config) {
	admission.Spec.MatchConditions = requests
	optional := optionalLabels(config)
	for i := range admission.Spec.Variables {
		switch variable := &admission.Spec.Variables[i]; {
		case variable.Name == "gateTaint":
			// Also with the gate off: the agent then removes a taint that it added before.
			variable.Expression = strconv.Quote(config.GateTaint)
		case variable.Name == "presenceLabels" && !config.NodeLabels:
			variable.Expression = "[]"
		case variable.Name == "labels" && len(optional) > 0:
			variable.Expression += ` + ["` + strings.Join(optional, `", "`) + `"]`
		}
	}
}

// optionalLabels lists the labels that the agent may write only because some pool needs them.
func optionalLabels(config node.Config) (keys []string) {
	if config.UsesPluginLabels() {
		keys = node.PluginLabels()
	}
	if config.UsesSoftSharing() {
		keys = append(keys, sharing.SoftLabel)
	}
	return keys
}

// checkNetworkRequired warns where nothing would act on a pool's network.required.
func checkNetworkRequired(stack build.View, found *finding.Collector) {
	for _, p := range stack.Pools {
		if !p.Network.Required {
			continue
		}
		at := p.Path.Child("network", "required")
		switch {
		case !stack.Has(catalog.Agent):
			found.Put(finding.New(finding.NoEffect, at, "has no effect: only the agent checks the network").
				WithFix("Remove it, or set agent.managed to true."))
		case p.Chip != "" && !p.Chip.HasLinks():
			found.Put(finding.New(finding.NoEffect, at, "has no effect: the %s has no network port of its own", p.Chip).WithFix("Remove it."))
		case pluginOf(stack, p.Name) != nil:
			found.Put(finding.New(finding.CannotWork, at,
				"only MindCluster's device plugin reports the links, so the nodes of pool %q would never be ready", p.Name).WithFix("Remove it."))
		}
	}
}

func checkAgentUnmanaged(stack build.View, found *finding.Collector) {
	if stack.Has(catalog.Agent) {
		return
	}
	duties := "label each NPU node " + node.LabelPool +
		"=<its pool, or default>; before MindCluster 26.1.0, also accelerator, accelerator-type and nodeDEnable=on"
	if slices.ContainsFunc(stack.All(catalog.OCIRuntime), func(b *build.Built) bool { return b.Spec.Host.RuntimeEndpoint == "" }) {
		duties += "; and set host.runtimeEndpoint, which the runtime's installer waits for"
	}
	if stack.Has(catalog.VNPUDevicePlugin) || stack.Has(catalog.DRAKubeletPlugin) {
		duties += "; and label the nodes of vNPU or DRA " + node.LabelPlugin + "=vnpu or =dra, once no other plugin's job runs there"
	}
	if len(poolsIn(stack, sharing.Soft)) > 0 {
		duties += "; and label the nodes of soft sharing " + sharing.SoftLabel + "=" + sharing.SoftLabelValue
	}
	found.Add(finding.AgentUnmanaged, field.NewPath("spec", "agent", "managed"),
		"without the agent nothing reports readiness or removes the gate taint, and you must %s", duties)
}
