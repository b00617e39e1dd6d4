package fn_test

import (
	"cmp"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/util/validation/field"
	"sigs.k8s.io/kustomize/kyaml/yaml"

	"github.com/npu-render/npu-render/fn"
	"github.com/npu-render/npu-render/fn/node"
	"github.com/npu-render/npu-render/fn/policy"
	"github.com/npu-render/npu-render/internal/catalog"
	"github.com/npu-render/npu-render/internal/fields"
)

// samples gives a valid value other than the default, by the end of a field's path
// or by its Go type.
var samples = map[string]string{
	".release": "v26.0.0", ".kubernetesVersion": "'1.31'", ".ignoreWarnings": "[AgentImage]",
	".mirror": "m.example.com", ".registry": "r.example.com", ".repository": "r.example.com/x:v7.3.0", ".tag": "v7.3.1",
	".digests":    "{'localhost/npu-agent:dev': 'sha256:" + strings.Repeat("a", 64) + "'}",
	".logFile":    "/logs/x.log",
	".appendPath": "[/x]", ".appendLibraryPath": "[/x]",
	".kubeletRoot": "/x", ".devicePluginDir": "/x", ".driverPath": "/x/driver", ".runtimeConfig": "/x.toml",
	".runtimeEndpoint": "/run/x/containerd.sock", ".version": "25.5.1", ".pluginName": "volcano-npu_x",
	".schedulerConfigMap": "'{actions: allocate, tiers: [{plugins: [{name: volcano-npu}]}]}'",
	".flags":              "{logLevel: 1}", "vcscheduler.flags": "{v: 7}", "vccontroller.flags": "{v: 7}",
	".command": "[/x]", ".args": "[-logLevel=1]", "vcscheduler.commandSpec.args": "[-v=1]", "vccontroller.commandSpec.args": "[-v=1]",
	".rotate": "9", ".managed": "false", ".nodeLabels": "false", ".flavor": "external",
	"vnpu.updateStrategy": "RollingUpdate", ".loggingConsole": "false", ".port": "9999", ".shareCount": "9", ".kubeAPIQPS": "'9'",
	"webhook.failurePolicy": "Ignore",
	"volcano.version":       "'1.7'", "admission.enabled": "false", "admission.flags": "{v: 7}", "admission.imageSpec.tag": "v1.9.1",
	".name": "other", ".interval": "99s", "ociRuntime.interval": "99", "pools.0.enabled": "false",
	"agent.flags": "{hold-down: 1m}", "driver.flags": "{interval: 1m}", "ociRuntime.flags": "{log-level: debug}",
	"mindioacp.flags": "{interval: 1m}",

	"string": "x", "bool": "true", "int32": "99", "int64": "99", "[]string": "[x]", "map[string]string": "{x: x}",
	"v1.ResourceList":              "{ephemeral-storage: 1Gi}",
	"[]v1.EnvVar":                  "[{name: X}]",
	"[]v1.Volume":                  "[{name: x, emptyDir: {}}]",
	"[]v1.VolumeMount":             "[{name: x, mountPath: /x}]",
	"[]v1.Toleration":              "[{key: x}]",
	"[]v1.Taint":                   "[{key: x, effect: NoSchedule}]",
	"[]v1.NodeSelectorRequirement": "[{key: x, operator: Exists}]",
	"v1.Affinity":                  "{nodeAffinity: {preferredDuringSchedulingIgnoredDuringExecution: [{weight: 1, preference: {}}]}}",
	"v1.Probe":                     "{exec: {command: [x]}}",
	"v1.DaemonSetUpdateStrategy":   "{rollingUpdate: {maxUnavailable: 50%}}",
	"[]policy.DriverPackage":       "[{chip: 910B, arch: arm64, url: 'https://files.example.com/x.zip'}]",
	"[]policy.Slices":              "[{template: vir02}]",
	"[]policy.TestImage":           "[{chip: 910B}]",
	"[]policy.Patch":               "[{target: {kind: Service}, patch: '{metadata: {labels: {x: x}}}'}]",
	"[]policy.DRADeviceClass":      "[{name: x}]",
}

func sample(path string, f fields.Field) string {
	longest := ""
	for key := range samples {
		if strings.HasSuffix(path, key) && strings.Contains(key, ".") && len(key) > len(longest) {
			longest = key
		}
	}
	if longest == "" && len(f.Enum) > 1 {
		return f.Enum[len(f.Enum)-1]
	}
	return samples[cmp.Or(longest, strings.TrimPrefix(f.Type.String(), "*"))]
}

// eachField visits every field of our own types that holds a value, with a path such as spec.pools.0.name.
func eachField(visit func(path string, f fields.Field)) {
	fields.Walk(reflect.ValueOf(policy.Spec{Pools: make([]policy.Pool, 1)}), field.NewPath("spec"), func(n fields.Node) bool {
		holdsFields := n.Value.Kind() == reflect.Struct || n.Key == "pools"
		if !holdsFields {
			visit(strings.Replace(n.Path().String(), "[0]", ".0", 1), n.Field)
		}
		return holdsFields
	})
}

// withEveryPart has the sections whose parts are off unless they are written.
var withEveryPart = map[string]string{
	"vnpu": "vnpu: {managed: true, clientUpdate: {}, devicePlugin: {}, exporter: {managed: true}}",
	"dra": "dra: {managed: true, kubeletPlugin: {}, deviceClasses: {}, softVNPU: {vcannrtInstaller: {}}, " +
		"webhook: {certificate: {issuerRef: {name: ca}}}}",
}

// smallestPolicyFor has only the component that a field belongs to, and so renders
// much faster than the whole stack.
func smallestPolicyFor(path string) string {
	section := strings.Split(strings.TrimPrefix(strings.TrimPrefix(path, "spec."), "pools.0."), ".")[0]
	keepAll := !slices.Contains(components, node.Component(section)) && withEveryPart[section] == ""
	spec := "pools: [{name: a, chip: 910B}]"
	if parts := withEveryPart[section]; parts != "" {
		spec += ", " + parts
	}
	if strings.HasPrefix(path, "spec.volcano.admission.") {
		spec += ", volcano: {version: '1.9', admission: {enabled: true}}"
	}
	for _, c := range components {
		settings := map[node.Component]string{
			node.Driver: "version: 25.5.0", catalog.InferOperator: "managed: true", catalog.RDMADevicePlugin: "managed: true",
		}[c]
		if known, _ := catalog.Find(c); string(c) != section && (known.OptIn || !keepAll) {
			settings = "managed: false"
		}
		spec += fmt.Sprintf(", %s: {%s}", c, settings)
	}
	return header + "spec: {" + spec + "}"
}

func TestSettingAnyFieldChangesTheOutputOrDrawsAFinding(t *testing.T) {
	t.Parallel()
	unchanged := map[string]fn.Result{}
	tried := map[reflect.StructTag]int{}
	eachField(func(path string, f fields.Field) {
		// Many sections share a field. Under -short it is tried in the first two.
		tried[f.Tag]++
		if testing.Short() && tried[f.Tag] > 2 {
			return
		}
		base := smallestPolicyFor(path)
		if _, done := unchanged[base]; !done {
			unchanged[base] = renderText(base)
		}
		before := unchanged[base]
		if before.Findings.HasErrors() {
			t.Fatal(findingsText(before))
		}
		value := sample(path, f)
		if value == "" {
			t.Errorf("%s: add a sample for %s", path, f.Type)
			return
		}
		document, steps := yaml.MustParse(base), strings.Split(path, ".")
		parent := yaml.LookupCreate(yaml.MappingNode, steps[:len(steps)-1]...)
		if err := document.PipeE(parent, yaml.SetField(f.Key, yaml.MustParse(value))); err != nil {
			t.Fatal(err)
		}
		after := renderText(document.MustString())
		summary := func(findings policy.Findings) (all []string) {
			for _, f := range findings {
				all = append(all, fmt.Sprint(f.Code, f.Field))
			}
			return slices.Sorted(slices.Values(all))
		}
		// A sample that is itself wrong would prove nothing about the field.
		if slices.ContainsFunc(after.Findings, func(f policy.Finding) bool {
			return f.Code == "WrongType" || f.Code == "UnknownField" || f.Code == "Syntax"
		}) {
			t.Errorf("%s: the sample is not read:\n%s", path, findingsText(after))
		}
		if len(changed(before, after)) == 0 && slices.Equal(summary(before.Findings), summary(after.Findings)) {
			t.Errorf("%s: %s is ignored silently", path, value)
		}
	})
}
