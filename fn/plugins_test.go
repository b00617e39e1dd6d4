package fn_test

import (
	"encoding/base64"
	"slices"
	"strings"
	"testing"

	admissionv1 "k8s.io/api/admissionregistration/v1"

	"github.com/npu-render/npu-render/fn"
	"github.com/npu-render/npu-render/fn/node"
	"github.com/npu-render/npu-render/fn/policy"
)

const (
	withoutPlugin = quietSpec + ", kubernetesVersion: '1.34', ignoreWarnings: [InferredManifests, KubernetesCompatibility], " +
		"devicePlugin: {managed: false}, "
	vnpuParts = "managed: true, clientUpdate: {}, devicePlugin: {}"
	draParts  = "managed: true, kubeletPlugin: {}, deviceClasses: {}"
	asVNPU    = "volcano: {flavor: vnpu}, "

	someCertificate = "-----BEGIN CERTIFICATE-----\nYQ==\n-----END CERTIFICATE-----\n"
)

func TestVNPUAndDRALeaveNoTraceWhileTheyAreOff(t *testing.T) {
	t.Parallel()
	plain := mustRender(t, quietSpec)
	off := mustRender(t, quietSpec+", vnpu: {clientUpdate: {}, devicePlugin: {deviceSplitCount: -1}}, "+
		"dra: {managed: false, driverName: '?', kubeletPlugin: {}, deviceClasses: {}, softVNPU: {vcannrtInstaller: {}}, webhook: {}}")
	if stream(t, off) != stream(t, plain) {
		t.Errorf("sections that are off changed %v", changed(plain, off))
	}
	for _, f := range off.Findings {
		if f.Severity != policy.Info {
			t.Errorf("a section that is off drew %s", f)
		}
	}
	for _, word := range []string{"resourceslices", "npu.openfuyao.com/plugin", "huawei.com/vnpu", "xpu"} {
		if strings.Contains(stream(t, plain), word) {
			t.Errorf("the plain stack holds %q", word)
		}
	}
}

func TestAPoolThatTakesDRARestartsNoPodOfAnother(t *testing.T) {
	t.Parallel()
	const spec = quietSpec + ", kubernetesVersion: '1.34', dra: {deviceClasses: {}}, pools: [{name: a, chip: 910B}, {name: b, chip: 310P"
	before := mustRender(t, spec+"}]")
	after := mustRender(t, spec+", devicePlugin: {managed: false}, dra: {managed: true, kubeletPlugin: {}}}]")
	workloads := slices.DeleteFunc(changed(before, after), func(o fn.Object) bool { return !isWorkload(o) })
	for _, o := range workloads {
		if o.Pool != "b" {
			t.Errorf("%s changed", id(o))
		}
	}
	if len(workloads) == 0 {
		t.Error("no workload changed")
	}
}

func TestOnlyDRALetsTheAgentReadSlices(t *testing.T) {
	t.Parallel()
	for spec, want := range map[string]bool{
		"dra: {" + draParts + "}": true, "dra: {managed: true, deviceClasses: {}}": false, asVNPU + "vnpu: {" + vnpuParts + "}": false,
	} {
		got := slices.ContainsFunc(mustRender(t, withoutPlugin+spec).Objects, func(o fn.Object) bool {
			return o.Component == node.Agent && strings.Contains(string(o.YAML), "resourceslices")
		})
		if got != want {
			t.Errorf("%s: the agent may read slices: %t", spec, got)
		}
	}
}

func TestTheDRAWebhookTakesItsCAAsPEMOrAsBase64(t *testing.T) {
	t.Parallel()
	asPEM := strings.ReplaceAll(someCertificate, "\n", `\n`)
	for _, bundle := range []string{asPEM, base64.StdEncoding.EncodeToString([]byte(someCertificate))} {
		result := mustRender(t, withoutPlugin+"dra: {"+draParts+`, webhook: {caBundle: "`+bundle+`"}}`)
		i := slices.IndexFunc(result.Objects, func(o fn.Object) bool { return o.Kind == "ValidatingWebhookConfiguration" })
		got := decode[admissionv1.ValidatingWebhookConfiguration](t, result.Objects[i].YAML).Webhooks[0].ClientConfig.CABundle
		if string(got) != someCertificate {
			t.Errorf("%s gives the bundle %q", bundle, got)
		}
	}
}

func TestMistakesWithVNPUAndDRAAreFoundAtTheirField(t *testing.T) {
	t.Parallel()
	dra := func(more string) string { return "dra: {" + draParts + ", " + more + "}" }
	vnpu := "vnpu: {" + vnpuParts + "}"
	const issued, key = "certificate: {issuerRef: {name: ca}}", `"-----BEGIN PRIVATE KEY-----\nYQ==\n-----END PRIVATE KEY-----\n"`
	const unselect = `patches: [{target: {name: npu-dra-kubeletplugin, kind: DaemonSet}, patch: '[{op: remove, path: /spec/template/spec/`
	for _, c := range [][2]string{
		{"vnpu: {managed: true}", "NoEffect spec.vnpu.managed"},
		{"pools: [{name: a, chip: 910B, dra: {managed: true}}]", "NoEffect spec.pools[0].dra.managed"},
		{vnpu, "MissingDependency spec.vnpu.managed"},
		{asVNPU + "vnpu: {managed: true, devicePlugin: {}}", "MissingDependency spec.vnpu.clientUpdate.managed"},
		{asVNPU + vnpu + ", pools: [{name: a, chip: A3}]", "DriverCompatibility spec.pools[0].chip"},
		{asVNPU + vnpu + ", pools: [{name: a, chip: 910B, vnpu: {nodeModeConfig: x}}]", "NoEffect spec.pools[0].vnpu.nodeModeConfig"},
		{asVNPU + vnpu + ", vcscheduler: {schedulerConfigMap: '{actions: allocate, tiers: [{plugins: [{name: gang}]}]}'}",
			"WiredSetting spec.vcscheduler.schedulerConfigMap"},
		{asVNPU + "vnpu: {" + vnpuParts + ", exporter: {managed: true, port: 80}}", "InvalidValue spec.vnpu.exporter.port"},
		{"vcscheduler: {imageSpec: {repository: cr.openfuyao.cn/openfuyao/vnpu/vc-scheduler}}", "CannotWork spec.vcscheduler.imageSpec"},
		{"dra: {managed: true, kubeletPlugin: {}}", "MissingDependency spec.dra.deviceClasses.managed"},
		{dra("driverName: Npu"), "InvalidValue spec.dra.driverName"},
		{dra("softVNPU: {shareCount: 64}"), "InvalidValue spec.dra.softVNPU.shareCount"},
		{dra("softVNPU: {npuProfileConfigPath: /etc/dra/other}"), "CannotWork spec.dra.softVNPU.npuProfileConfigPath"},
		{dra("softVNPU: {chipCapabilitiesNamespace: other}"), "MissingDependency spec.dra.softVNPU.chipCapabilitiesNamespace"},
		{dra("webhook: {}"), "CannotWork spec.dra.webhook.caBundle"},
		{dra("webhook: {caBundle: " + key + "}"), "InvalidValue spec.dra.webhook.caBundle"},
		{dra("webhook: {caBundle: x, " + issued + "}"), "InvalidValue spec.dra.webhook.caBundle"},
		{dra("webhook: {tlsCertFile: /certs/tls.crt, " + issued + "}"), "WiredSetting spec.dra.webhook.tlsCertFile"},
		{"dra: {managed: true, deviceClasses: {templates: [{name: a}]}}", "MissingField spec.dra.deviceClasses.templates[0].selectorCEL"},
		{dra("cdiRoot: /cdi") + ", " + unselect + "affinity/podAntiAffinity}]'}]", "WiredSetting spec.patches[0]"},
	} {
		result := renderText(header + "spec: {" + withoutPlugin + c[0] + "}")
		if !slices.ContainsFunc(result.Findings, func(f policy.Finding) bool { return string(f.Code)+" "+f.Field == c[1] }) {
			t.Errorf("%s: want %s, got\n%s", c[0], c[1], findingsText(result))
		}
	}
	old := renderText(header + "spec: {" + quietSpec + ", kubernetesVersion: '1.33', devicePlugin: {managed: false}, dra: {" + draParts + "}}")
	if !old.Findings.HasErrors() || !strings.Contains(findingsText(old), "serves from 1.34") {
		t.Errorf("Kubernetes 1.33 gives\n%s", findingsText(old))
	}
}
