package export

import (
	"cmp"
	"slices"
	"strings"

	"github.com/npu-render/npu-render/cmd/kubectl-npu/internal/kube"
	"github.com/npu-render/npu-render/cmd/kubectl-npu/internal/settings"
	"github.com/npu-render/npu-render/cmd/kubectl-npu/internal/stack"
	"github.com/npu-render/npu-render/fn"
	"github.com/npu-render/npu-render/fn/node"
	"github.com/npu-render/npu-render/fn/policy"
	"github.com/npu-render/npu-render/internal/ascend"
	"github.com/npu-render/npu-render/internal/catalog"
)

// This file fits the sections vnpu and dra, whose fields lie beside their components' own sections.

// groupOf returns "vnpu" or "dra" for a part of those, and else "".
func groupOf(component node.Component) string {
	if group := component.Section(); group == "vnpu" || group == "dra" {
		return group
	}
	return ""
}

// switchPart writes the switches around a part that runs somewhere. A part that has settings is on unless it says otherwise.
func switchPart(at scope, component node.Component, on bool) {
	at.editWorkload(component, func(w *policy.Workload) { w.Managed = &on })
	*fieldOf[*bool](scope{draft: at.draft}, node.Component(groupOf(component)), "managed") = new(true)
	offInOnePool := !on && at.Pool != clusterWide
	if component == catalog.DRAInstaller && !offInOnePool {
		*fieldOf[*bool](at, "dra.softVNPU", "managed") = &on
	}
}

// hasRival says whether a part cannot be on cluster-wide, since some nodes run what it conflicts with.
func (e *exporter) hasRival(part node.Component) bool {
	installers := []node.Component{catalog.VNPUClientUpdate, catalog.DRAInstaller}
	return groupOf(part) != "" && slices.ContainsFunc(e.live, func(w stack.Workload) bool {
		other := w.Component()
		bothOffer := catalog.OffersCards(part) && catalog.OffersCards(other)
		bothInstall := slices.Contains(installers, part) && slices.Contains(installers, other)
		conflict := bothOffer || bothInstall
		return other != part && conflict
	})
}

// runsVNPUFlavor goes by the scheduler's plugin, or else by where the images come from.
func (e *exporter) runsVNPUFlavor() bool {
	if e.scheduler().Has(ascend.VNPUSchedulerPlugin) {
		return true
	}
	return slices.ContainsFunc(e.live, func(w stack.Workload) bool {
		return isVolcano(w.Component()) && strings.Contains(settings.NewSide(w).Main.Image, "/vnpu/vc-")
	})
}

// isOpenFuyaos says whether a workload's tag is a version of openFuyao, and not of MindCluster.
func (e *exporter) isOpenFuyaos(w stack.Workload) bool {
	if isVolcano(w.Component()) {
		return e.runsVNPUFlavor()
	}
	return groupOf(w.Component()) != ""
}

func (e *exporter) flavorEdits() []edit {
	if !e.runsVNPUFlavor() {
		return nil
	}
	return []edit{{"Volcano's flavor", func(d *draft) {
		d.Volcano.Flavor = policy.FlavorVNPU
		if len(e.of(catalog.VolcanoAdmission)) == 0 {
			d.Volcano.Admission.Enabled = new(false)
		}
	}}}
}

// fitVNPUVolcanoVersion leaves the version unset unless an image's tag names one.
func (e *exporter) fitVNPUVolcanoVersion() {
	for _, w := range e.of(node.VCScheduler) {
		if version := fn.VolcanoVersion(settings.NewSide(w).Tag()); version != "" {
			e.keep(edit{"Volcano's version", func(d *draft) { d.Volcano.Version = version }})
		}
	}
}

// flagFields gives the field behind each generated flag.
var flagFields = map[node.Component]map[string]string{
	catalog.VNPUDevicePlugin: {
		ascend.VNPUSplitFlag: "vnpu.devicePlugin.deviceSplitCount", "logging-console": "vnpu.devicePlugin.loggingConsole",
	},
	catalog.VNPUExporter: {"port": "vnpu.exporter.port"},
	catalog.DRAKubeletPlugin: {
		"device-profile": "dra.deviceProfile", "driver-name": "dra.driverName", "cdi-root": "dra.cdiRoot",
		"kubelet-registrar-directory-path": "dra.kubeletRegistrarDirectoryPath",
		"kubelet-plugins-directory-path":   "dra.kubeletPluginsDirectoryPath",
		"healthcheck-port":                 "dra.healthcheckPort", "num-devices": "dra.numDevices", "kubeconfig": "dra.kubeconfig",
		"kube-api-qps": "dra.kubeAPIQPS", "kube-api-burst": "dra.kubeAPIBurst", "feature-gates": "dra.featureGates",
		"share-count": "dra.softVNPU.shareCount", "npu-profile-config": "dra.softVNPU.npuProfileConfigPath",
		"soft-share-dev-config-dir": "dra.softVNPU.softShareDevConfigDir", "soft-share-shm-dir": "dra.softVNPU.softShareShmDir",
		"chip-capabilities-configmap": "dra.softVNPU.chipCapabilitiesConfigMap",
		"chip-capabilities-namespace": "dra.softVNPU.chipCapabilitiesNamespace",
	},
	catalog.DRAWebhook: {
		"tls-cert-file": "dra.webhook.tlsCertFile", "tls-private-key-file": "dra.webhook.tlsPrivateKeyFile", "port": "dra.webhook.port",
		"driver-name": "dra.driverName",
	},
}

// fileFields gives the field behind each key of the two sections' ConfigMaps.
var fileFields = map[string]string{
	"node-mode.config.yaml": "vnpu.nodeModeConfig", "virtual-template-config.yaml": "vnpu.virtualTemplateConfig",
	"dra.config": "dra.softVNPU.profileConfig", "capabilities.yaml": "dra.softVNPU.chipCapabilities",
}

// fitPlugins comes before the other settings, which then take only what these fields cannot say.
func (e *exporter) fitPlugins() {
	e.fit(setSoftVNPU, settings.Command)
	e.fit(setFlagFields, settings.Command)
	e.fit(setHTTPS, settings.Env)
	if !e.ours && e.Policy != nil {
		e.keep(e.oldPolicyEdits()...)
	}
	e.fit(setFileField, settings.ConfigKey)
	if e.ours {
		e.keep(slices.Concat(e.vnpuLabelEdits(), e.webhookEdits())...)
		e.fitDeviceClasses()
	}
}

func setSoftVNPU(d settings.Difference) setter {
	const onlyThere = "share-count"
	isSoft := d.Live.Flag(onlyThere) != ""
	if d.Component != catalog.DRAKubeletPlugin || isSoft == (d.Rendered.Flag(onlyThere) != "") {
		return nil
	}
	return func(at scope) { *fieldOf[*bool](at, "dra.softVNPU", "managed") = &isSoft }
}

func setFlagFields(d settings.Difference) setter {
	values := map[string]string{}
	for flag, path := range flagFields[d.Component] {
		if value := d.Live.Flag(flag); value != "" && value != d.Rendered.Flag(flag) {
			values[path] = unescape(value)
		}
	}
	if len(values) == 0 {
		return nil
	}
	return func(at scope) {
		for path, value := range values {
			setInGroup(at, path, value)
		}
	}
}

// setInGroup keeps softVNPU off in a scope that only passes a setting on to its pools.
func setInGroup(at scope, path, value string) {
	if path == "dra.driverName" {
		at.Pool = clusterWide
	}
	setText(at.field(path), value)
	if soft := &at.DRA.SoftVNPU; at.Pool == clusterWide && strings.HasPrefix(path, "dra.softVNPU.") && soft.Managed == nil {
		soft.Managed = new(false)
	}
}

func setHTTPS(d settings.Difference) setter {
	if d.Component != catalog.VNPUExporter || d.Name != "HTTPS_ENABLE" || d.Live.Env(d.Name).Value != "on" {
		return nil
	}
	return func(at scope) { *fieldOf[bool](at, d.Component, "https") = true }
}

func setFileField(d settings.Difference) setter {
	path, listed := fileFields[d.Name]
	if !listed || groupOf(d.Component) == "" {
		return nil
	}
	return func(at scope) { setInGroup(at, path, d.Value) }
}

// vnpuLabelEdits switches the section in each pool as the agent's configuration has it.
func (e *exporter) vnpuLabelEdits() (edits []edit) {
	for _, rendered := range e.now.pools {
		if live := e.Pool(rendered.Name); live != nil && live.Settings.VNPULabel != rendered.Settings.VNPULabel {
			edits = append(edits, edit{"vnpu in pool " + live.Name, func(d *draft) {
				d.pool(live.Name).VNPU.Managed = new(live.Settings.VNPULabel)
			}})
		}
	}
	return edits
}

// oldPolicyEdits takes from the operator's policy what no workload shows.
func (e *exporter) oldPolicyEdits() []edit {
	old, err := kube.As[struct {
		Spec struct {
			DRA policy.DRA `json:"dra"`
		} `json:"spec"`
	}](e.Policy)
	if err != nil || !old.Spec.DRA.On() {
		return nil
	}
	was := old.Spec.DRA
	edits := []edit{{"the DeviceClasses", func(d *draft) { d.DRA.Managed, d.DRA.DeviceClasses = new(true), was.DeviceClasses }}}
	if len(e.of(catalog.DRAWebhook)) > 0 {
		edits = append(edits, edit{"the DRA webhook's configuration", func(d *draft) {
			d.DRA.Webhook.CABundle = was.Webhook.CABundle
			d.DRA.Webhook.FailurePolicy = unless(was.Webhook.FailurePolicy, defaults().DRA.Webhook.FailurePolicy)
		}})
	}
	if soft := was.SoftVNPU; soft.On() {
		edits = append(edits, edit{"the files of soft vNPU", func(d *draft) {
			d.DRA.SoftVNPU.ProfileConfig = cmp.Or(soft.ProfileConfig, d.DRA.SoftVNPU.ProfileConfig)
			d.DRA.SoftVNPU.ChipCapabilities = cmp.Or(soft.ChipCapabilities, d.DRA.SoftVNPU.ChipCapabilities)
		}})
	}
	return edits
}
