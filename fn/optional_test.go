package fn_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/npu-render/npu-render/fn"
	"github.com/npu-render/npu-render/internal/catalog"
)

const withWebhook = "volcano: {version: '1.9', admission: {enabled: true}}"

func volcanoTags(tag string) string {
	return fmt.Sprintf("vcscheduler: {imageSpec: {tag: %s}}, vccontroller: {imageSpec: {tag: %[1]s}}", tag)
}

func TestVolcanosCRDsFollowTheVersionOrTheTag(t *testing.T) {
	t.Parallel()
	const upTo19 = "commands jobflows jobs jobtemplates numatopologies podgroups queues"
	for spec, want := range map[string]string{
		"release: v26.1.1": upTo19,
		"release: v26.1.1, volcano: {version: '1.12'}":  upTo19 + " hypernodes",
		"release: v26.1.1, volcano: {version: v1.12.0}": upTo19 + " hypernodes",
		"release: v26.2.0, volcano: {version: '1.15'}":  upTo19 + " hypernodes colocationconfigurations",
		volcanoTags("v1.15.0-v26.2.0"):                  upTo19 + " hypernodes colocationconfigurations",
		volcanoTags("v1.12.0-v26.1.0"):                  "",
		volcanoTags("v1.13.0-v26.1.0"):                  "",

		volcanoTags("v1.12.0-v26.1.0") + ", volcano: {version: '1.12'}": upTo19 + " hypernodes",
		volcanoTags("nightly") + ", volcano: {version: '1.12'}":         upTo19 + " hypernodes",
		"volcano: {version: '1.12', flavor: external}":                  "",
	} {
		var got []string
		for _, o := range mustRender(t, quietSpec+", "+spec).Objects {
			if plural, _, _ := strings.Cut(o.Name, "."); isCRD(o) && strings.HasSuffix(o.Name, ".volcano.sh") {
				got = append(got, plural)
			}
		}
		if !slices.Equal(got, slices.Sorted(strings.FieldsSeq(want))) {
			t.Errorf("%s: got the CRDs %v, want %s", spec, got, want)
		}
	}
}

func TestTheWebhookIsRenderedOnlyBesideAVersion(t *testing.T) {
	t.Parallel()
	for spec, want := range map[string]bool{
		withWebhook:                             true,
		"volcano: {admission: {enabled: true}}": false,
		"volcano: {version: '1.9'}":             false,
		"volcano: {version: '1.9', flavor: external, admission: {enabled: true}}": false,
	} {
		result := mustRender(t, quietSpec+", "+spec)
		if has := slices.ContainsFunc(result.Objects, func(o fn.Object) bool { return o.Component == catalog.VolcanoAdmission }); has != want {
			t.Errorf("%s: the webhook is rendered: %t", spec, has)
		}
		if text := stream(t, result); strings.Contains(text, "caBundle") || strings.Contains(text, "kind: Secret") {
			t.Errorf("%s renders a certificate", spec)
		}
	}
}

func TestWhatWouldBreakVolcanoOrAnOptionalProgramIsReported(t *testing.T) {
	t.Parallel()
	patch := func(kind, name, text string) string {
		return fmt.Sprintf(", patches: [{target: {kind: %s, name: %s}, patch: %q}]", kind, name, text)
	}
	rdma := func(entry string) string {
		return fmt.Sprintf(`release: v26.1.1, rdmaDevicePlugin: {managed: true, config: {config.json: '{"configList": [{%s}]}'}}`, entry)
	}
	const (
		roce    = `"resourceName": "roce", "devices": ["eth0"]`
		sound   = roce + `, "rdmaHcaMax": 8`
		on115   = "release: v26.2.0, volcano: {version: '1.15'}, ignoreWarnings: [UnconfirmedRelease], "
		deleted = "{apiVersion: v1, kind: Any, metadata: {name: any}, $patch: delete}"
	)
	for _, c := range []struct{ spec, want string }{
		{withWebhook, ""},
		{rdma(sound), ""},
		{on115 + "vcscheduler: {flags: {resource-sync-timeout: 0s}}", ""},
		{"release: v26.1.1, volcano: {version: '1.15'}, " + volcanoTags("v1.15.0-v26.1.1"), ""},
		{"release: v26.1.1, images: {os: ubuntu22.04}, inferOperator: {managed: true}, " + withWebhook, ""},

		{"volcano: {version: '1.12'}", "error InvalidValue: spec.volcano.version: MindCluster v7.3.0 ships no images of Volcano 1.12"},
		{"release: v26.1.1, volcano: {version: '1.15'}, vcscheduler: {imageSpec: {tag: v1.15.0-v26.1.1}}", "Use one of 1.7, 1.9, 1.12,"},
		{"volcano: {version: 1.10}", `error InvalidValue: spec.volcano.version: "1.10" is not a version`},
		{"volcano: {version: '1.9'}, " + volcanoTags("v1.7.0-v7.3.0"), "InvalidValue: spec.vcscheduler.imageSpec: the image is Volcano 1.7"},
		{"volcano: {version: '1.9', flavor: external}", "warning NoEffect: spec.volcano.version"},
		{on115 + "vccontroller: {flags: {controllers: '*'}}", "cronjob-controller is on"},
		{on115 + "vcscheduler: {flags: {scheduler-sharding-mode: hard}}", "nodeshards"},

		{"volcano: {admission: {enabled: true}}", "warning NoEffect: spec.volcano.admission: has no effect: under this flavor"},
		{"volcano: {version: '1.9', admission: {log: {level: 4}}}", "SectionOff: spec.volcano.admission"},
		{"volcano: {version: '1.9', admission: {enabled: true, flags: {enabled-admission: /pods/mutate}}}", `rendered for "/pods/mutate"`},
		{"volcano: {version: '1.9', admission: {enabled: true, flags: {max-queue-depth: 3}}}", "error UnknownFlag"},
		{withWebhook + patch("Deployment", "volcano-admission", "spec: {replicas: 2}"), "trusts only the last"},
		{withWebhook + patch("Service", "volcano-admission-service", deleted), "needs Service volcano-system/volcano-admission-service"},
		{withWebhook + patch("MutatingWebhookConfiguration", ".*jobs-mutate", deleted), `no configuration is rendered for "/jobs/mutate"`},

		{"inferOperator: {managed: true, config: {fault_handling: 'yes'}}", "error InvalidValue: spec.inferOperator.config[fault_handling]"},
		{"inferOperator: {managed: true, config: {'a b': x}}", "error InvalidValue: spec.inferOperator.config[a b]"},
		{"inferOperator: {managed: true, imageSpec: {tag: v7.3.0}}", "MindCluster v7.3.0 has no infer-operator"},

		{rdma(roce), "rdma/roce is offered to no pod"},
		{rdma(sound + `, "resourcePrefx": "x"`), `ignores the unknown field "resourcePrefx"`},
		{rdma(sound + `}, {"resourceName": "ub", "rdmaHcaMax": 8, "selectors": {"buses": ["ub"]}`), "both the UB bus and PCI"},
		{rdma(sound + `, "resourcePrefix": "rdma.huawei.com"`), "warning AmbiguousResource"},
		{rdma(sound) + ", pools: [{name: a, chip: 910B, rdmaDevicePlugin: {config: {config.json: '[]'}}}]", "RDMAConfig: spec.pools[0]"},
		{rdma(sound) + patch("ConfigMap", "rdma-devices", "data: {config.json: '{}'}"), "error RDMAConfig: spec.patches[0]"},
		{"release: v26.1.1, pools: [{name: a, chip: 910B, rdmaDevicePlugin: {managed: true}}]", `the 910B nodes of pool "a" lack`},
		{"release: v26.1.1, rdmaDevicePlugin: {managed: true, flags: {config-file: /etc/x.json}}", "nothing is mounted at /etc/x.json"},
		{"release: v26.1.1, rdmaDevicePlugin: {managed: true, flags: {v: 'true'}}", "error FlagConflict"},
	} {
		got := findingsText(renderText(header + "spec: {" + quietSpec + ", " + c.spec + "}"))
		if quiet := c.want == ""; quiet != (got == "") || !strings.Contains(got, c.want) {
			t.Errorf("%s: want %q, got:\n%s", c.spec, c.want, got)
		}
	}
}
