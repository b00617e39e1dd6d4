package fn_test

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"

	"github.com/npu-render/npu-render/fn/policy"
)

// wantFinding renders a spec over quietSpec. want is the start of a finding, "severity Code: field", and
// then some of its message after "…". Empty, it asks for no finding.
func wantFinding(t *testing.T, spec, want string) {
	t.Helper()
	const defaults = "x-quiet: &quiet {" + quietSpec + ", ignoreWarnings: [KubernetesCompatibility]}\n"
	result := renderText(header + defaults + "spec: {<<: *quiet, " + spec + "}")
	start, words, _ := strings.Cut(want, "…")
	found := slices.ContainsFunc(result.Findings, func(f policy.Finding) bool {
		return strings.HasPrefix(fmt.Sprintf("%s %s: %s", f.Severity, f.Code, f.Field), start) && strings.Contains(f.Message, words)
	})
	if wanted := want != ""; found != wanted {
		t.Errorf("for %s\nwant %q, got:\n%s", spec, want, findingsText(result))
	}
}

func patchOf(kind, name, text string) string {
	return asJSON(policy.Patch{Patch: text, Target: &policy.PatchTarget{Kind: kind, Name: name}})
}

func TestNoPatchGetsRoundARuleOfOurs(t *testing.T) {
	t.Parallel()
	const (
		plugin, scheduler = "ascend-device-plugin", "volcano-scheduler"
		remove            = "{$patch: delete}"
		first             = ": spec.patches[0]…"
		broken, wired     = "warning BrokenReference" + first, "warning WiredSetting" + first
	)
	pod := func(name, fields string) string {
		return patchOf("DaemonSet|Deployment", name, "{spec: {template: {spec: {"+fields+"}}}}")
	}
	pods := func(name, metadata string) string {
		return patchOf("DaemonSet", name, "{spec: {template: {metadata: {"+metadata+"}}}}")
	}
	flag := func(name, text string) string {
		return patchOf("DaemonSet|Deployment", name, "[{op: add, path: /spec/template/spec/containers/0/args/-, value: '"+text+"'}]")
	}
	replace := func(kind, name, path, value string) string {
		return patchOf(kind, name, "[{op: replace, path: "+path+", value: "+value+"}]")
	}
	schedulerFile := func(text string) string {
		return patchOf("ConfigMap", scheduler+".*", asJSON(corev1.ConfigMap{Data: map[string]string{"volcano-scheduler.conf": text}}))
	}
	renamedAccount := pod("npu-agent", "serviceAccountName: mine") + ", " + replace("ServiceAccount", "npu-agent", "/metadata/name", "mine") +
		", " + replace(".*RoleBinding", "npu-agent.*", "/subjects/0/name", "mine")
	renamedInPolicy := replace("ValidatingAdmissionPolicy", "", "/spec/matchConditions/0/expression",
		`'request.userInfo.username == "system:serviceaccount:npu-system:mine"'`)

	for _, c := range []struct{ patches, want string }{
		{
			pods("npu-driver", "annotations: {npu.openfuyao.com/approved-driver-version: 25.5.0}"),
			"error InvalidValue" + first + "approved-driver",
		},
		{pods("ascend-runtime.*", "annotations: {openfuyao.com/container.runtime.endpoint: /a}"), "error InvalidValue" + first + "endpoint"},
		{pod("npu-driver", "volumes: [{name: annotations, downwardAPI: null, configMap: {name: mine}}]"), wired + "not node by node"},
		{flag("npu-driver", "--approval-file=/host/etc/approved"), wired + "not node by node"},
		{pod("npu-driver", "containers: [{name: npu-driver, env: [{name: DRIVER_VERSION, value: 25.5.1}]}]"), wired + "agents expect"},
		{flag("ascend-runtime.*", "--handler=other"), wired + "RuntimeClass names the handler"},
		{replace("RuntimeClass", "", "/handler", "other"), wired + "RuntimeClass names the handler"},

		{renamedAccount, "warning WiredSetting: spec.patches[2]…no longer be confined"},
		{renamedAccount + ", " + renamedInPolicy, ""},
		{patchOf("ValidatingAdmissionPolicyBinding", "", remove), wired + "no longer be confined"},
		{replace("ValidatingAdmissionPolicyBinding", "", "/spec/validationActions", "[Audit]"), wired + "does not deny"},
		{replace("ValidatingAdmissionPolicy", "", "/spec/failurePolicy", "Ignore"), wired + "rules are changed"},
		{patchOf("ConfigMap", "npu-agent", `{data: {config.yaml: "gate: continuous"}}`), "error InvalidValue" + first + "incomplete"},
		{patchOf("ConfigMap", "npu-agent", `{data: {config.yaml: "gat: none"}}`), "error InvalidValue" + first + "cannot read"},

		{patchOf(".*", ".*", remove), "error PatchFailed" + first + "every object"},
		{patchOf("ServiceAccount", "noded", remove), broken + "DaemonSet mindx-dl/noded needs ServiceAccount"},
		{patchOf("ClusterRole", "pods-noded-role", remove), broken + "needs ClusterRole"},
		{patchOf("ClusterRoleBinding", "pods-noded-rolebinding", remove), broken + "lacks some of its rendered roles"},
		{patchOf("RuntimeClass", "", remove), broken + "needs RuntimeClass"},
		{patchOf("ConfigMap", "npu-agent", remove), broken + "needs ConfigMap"},
		{patchOf("Namespace", "mindx-dl", remove), broken + "needs Namespace"},
		{patchOf("CustomResourceDefinition", "queues.*", remove), broken + "queues"},
		{patchOf("DaemonSet", plugin, remove), broken + "removes the container"},
		{patchOf("Service", ".*exporter.*", "{spec: {selector: {app: other}}}"), broken + "selects no rendered pod"},
		{patchOf("Service", ".*exporter.*", remove), broken + "ServiceMonitor"},
		{patchOf("NetworkPolicy", "", remove), ""},
		{pod("noded", "volumes: [{name: mine, configMap: {name: mine}}]"), ""},

		{flag(plugin, "-noSuchFlag=1"), "error UnknownFlag" + first + "noSuchFlag"},
		{flag("clusterd", "-noSuchFlag=1"), "error UnknownFlag" + first + "noSuchFlag"}, // Its command is wrapped for appendPath.
		{flag("npu-agent", "--hold-dwon=1m"), "error UnknownFlag" + first + "hold-dwon"},
		{flag("npu-agent", "--hold-down=1m"), ""},
		{flag(plugin, "-volcanoType=false"), wired + "volcanoType"},
		{flag(plugin, "-presetVirtualDevice=false"), wired + "/etc/vnpu.cfg"},
		{flag("npu-exporter", "-port=9000"), wired + "listens on port 9000"},
		{flag(scheduler, "--enable-healthz=false"), "error ProbeWithoutPort" + first},
		{pod("noded", "containers: [{name: noded, image: 'example.com/noded:v26.1.0'}]"), "warning MixedReleases" + first + "another release"},
		{pod("noded", "containers: [{name: noded, env: [{name: PATH, value: /a}]}]"), "warning HiddenPath" + first},
		{pod("noded", "containers: [{name: noded, resources: {requests: {memory: 512m}}}]"), "warning CannotWork" + first},
		{schedulerFile("{actions: allocate, tiers: [{plugins: [{name: gang}]}]}"), wired + "no tier lists"},
		{schedulerFile("{actions: alocate, tiers: [{plugins: [{name: gang}]}]}"), "error SchedulerConfig" + first + "alocate"},

		{
			patchOf("DaemonSet", plugin, "{spec: {updateStrategy: {rollingUpdate: {maxSurge: 1, maxUnavailable: 0}}}}"),
			"error UnsafeRollout" + first,
		},
		{pod("npu-driver", "nodeSelector: null"), wired + "not confined to its pool"},
		{pod(plugin, "tolerations: [{key: mine, operator: Exists}]"), wired + "does not tolerate"},
		{pod(plugin, "tolerations: [{operator: Exists}]"), ""},
		{pod("noded", "affinity: null"), wired + "in maintenance"},
		{pods("noded", "labels: {npu.openfuyao.com/component: null}"), wired + "lack the label"},
		{patchOf("Namespace", "mindx-dl", "[{op: add, path: /metadata/annotations, value: {a: b}}]"), wired + "may prune"},
	} {
		const settings = "kubernetesVersion: '1.34', exporter: {serviceMonitor: {enabled: true}}, clusterd: {appendPath: [/opt]}, "
		wantFinding(t, settings+"patches: ["+c.patches+"]", c.want)
	}
}

func TestASettingThatCannotWorkDrawsAFinding(t *testing.T) {
	t.Parallel()
	const cannot = "warning CannotWork: spec."
	scheduler := func(actions, plugins, more string) string {
		const section = `vcscheduler: {schedulerConfigMap: '{actions: "%s", tiers: [{plugins: [{name: volcano-npu}, %s]}]}'%s}`
		return fmt.Sprintf(section, actions, plugins, more)
	}
	const huawei = "release: v26.1.0, clusterd: {imageSpec: {registry: swr.cn-south-1.myhuaweicloud.com, repository: ascendhub/clusterd}}"
	const inHouse = "images: {mirror: r.example.com}, " +
		"driver: {version: 25.5.0, packages: [{chip: 910B, arch: arm64, url: 'https://files.example.com/a.zip'}]"
	const refused = "error SchedulerConfig: spec.vcscheduler.schedulerConfigMap…"
	const lacksMonitor = "warning MissingDependency: spec.exporter.dashboard.enabled…"
	for _, c := range []struct{ spec, want string }{
		{"agent: {commandSpec: {args: [--hold-down=60s]}}", "error MissingField: spec.agent.commandSpec…exits without --node-name"},
		{"driver: {version: 25.5.0, commandSpec: {args: [--sauce=local]}}", "error UnknownFlag: spec.driver.commandSpec…sauce"},
		{"ociRuntime: {commandSpec: {args: [--restart=sometimes]}}", "error FlagValue: spec.ociRuntime.commandSpec…idle"},
		{"ociRuntime: {commandSpec: {args: [--handler=ascend]}}", "warning WiredSetting: spec.ociRuntime…wait for ever"},
		{"mindiotft: {commandSpec: {args: [--once]}}", "warning WiredSetting: spec.mindiotft.commandSpec…must keep running"},
		{"agent: {flags: {hold-down: soon}}", "error FlagValue: spec.agent.flags[hold-down]…a duration"},
		{"driver: {version: 25.5.0, flags: {interval: 1m}}, pools: [{name: a, chip: 910B, driver: {commandSpec: {command: [/a]}}}]", ""},
		{"mindiotft: {commandSpec: {command: [/bin/bash, /install.sh]}}", ""},

		{scheduler("enqueue, alocate", "", ""), refused + "alocate"},
		{scheduler("enqueue, allocate,", "", ""), refused + `action ""`},
		{scheduler("allocate, alocate", "", ", imageSpec: {tag: v1.12.0-v7.3.0}"), "warning NoEffect: spec.vcscheduler…alocate"},
		{scheduler("enqueue", "", ""), cannot + "vcscheduler…no job is placed"},
		{scheduler("allocate", "{name: drf, enableHierarchy: true}, {name: proportion}", ""), refused + "proportion"},
		{scheduler("allocate", "{name: drf, enableHierarchy: false}, {name: proportion}", ""), ""},
		{scheduler("allocate", `{name: drf, enablePreemptable: "false"}`, ""), refused + "enablePreemptable"},
		{"vcscheduler: {flags: {scheduler-conf: /etc/mine.conf}}", "warning WiredSetting: spec.vcscheduler.flags…nothing is mounted"},

		{
			"daemonsets: {nodeSelector: {openfuyao.com/npu.present: 'true'}}",
			cannot + `daemonsets.nodeSelector[openfuyao.com/npu.present]…writes ""`,
		},
		{"daemonsets: {nodeSelector: {openfuyao.com/npu.present: ''}}", ""},
		{"nodeD: {nodeSelector: {accelerator: huawei-Ascend910B}}", cannot + "nodeD.nodeSelector[accelerator]"},
		{"nodeD: {nodeSelector: {npu.openfuyao.com/initialized: 'true'}}", cannot + "nodeD…once its NPUs are ready"},
		{"nodeD: {nodeSelector: {npu.openfuyao.com/pool: other}}", cannot + "nodeD…that pool's name"},
		{"agent: {nodeSelector: {openfuyao.com/npu.present: ''}}", cannot + "agent…never start"},
		{"pools: [{name: a, nodeSelector: {host-arch: arm64}}]", cannot + "pools[0]…would get no node"},
		{"pools: [{name: a, requirements: [{key: host-arch, operator: NotIn, values: [huawei-x86]}]}]", ""},
		{"pools: [{name: default, enabled: false}]", cannot + "pools[0].enabled…no node is set up"},
		{"pools: [{name: a, chip: 910B, enabled: false}]", "error InvalidValue: spec.pools[0].enabled"},
		{huawei, cannot + "clusterd.imageSpec…end in a base system"},
		{huawei + ", images: {os: ubuntu22.04}", ""},
		{inHouse + "}", "info NoEffect: spec.driver.packages…nothing is downloaded"},
		{inHouse + ", source: packages}", ""},
		{"nodeD: {env: [{name: 1A}]}", "error InvalidValue: spec.nodeD.env[0].name…from kubernetesVersion 1.32"},
		{"kubernetesVersion: '1.32', ignoreWarnings: [KubernetesCompatibility], nodeD: {env: [{name: 1A}]}", ""},
		{"images: {os: ubuntu22.04}", "warning NoEffect: spec.images.os"},
		{"vcscheduler: {arguments: {grace-overtime: '1'}}", "warning NoEffect: spec.vcscheduler.arguments[grace-overtime]"},
		{"vcscheduler: {arguments: {useClusterInfoManager: false}}", "warning WiredSetting: spec.vcscheduler.arguments[useClusterInfoManager]"},
		{"agent: {podMonitor: {enabled: true, interval: '30'}}", "error InvalidValue: spec.agent.podMonitor.interval"},
		{"exporter: {prometheusRule: {enabled: true}}", "warning MissingDependency: spec.exporter.prometheusRule.enabled…name a node"},
		{"exporter: {prometheusRule: {enabled: true}, serviceMonitor: {enabled: true}}", ""},
		{"agent: {podMonitor: {enabled: true}}, exporter: {dashboard: {enabled: true}}", lacksMonitor + "no cards"},
		{"exporter: {dashboard: {enabled: true}, serviceMonitor: {enabled: true}}", lacksMonitor + "no readiness"},
		{
			"agent: {podMonitor: {enabled: true}}, exporter: {dashboard: {enabled: true, interval: 1m}, serviceMonitor: {enabled: true}}",
			"warning NoEffect: spec.exporter.dashboard.interval",
		},
		{"pools: [{name: a, chip: 910B, exporter: {dashboard: {enabled: true}}}]", "warning NoEffect: spec.pools[0].exporter.dashboard"},
		{
			"pools: [{name: a, chip: 910B, exporter: {prometheusRule: {enabled: true}}}]",
			"warning NoEffect: spec.pools[0].exporter.prometheusRule",
		},
		{"devicePlugin: {flags: {presetVirtualDevice: false}}", "info ResourceChanged: spec.devicePlugin…huawei.com/npu-core"},
		{"agent: {gateTaint: node.kubernetes.io/not-ready}", cannot + "agent.gateTaint"},
		{"nodeD: {resources: {limits: {memory: 512m}, requests: {memory: 512m}}}", cannot + "nodeD.resources.limits[memory]"},
		{"nodeD: {resources: {limits: {cpu: 500M}}}", cannot + "nodeD.resources.limits[cpu]"},
		{
			"pools: [{name: a, chip: 910B, devicePlugin: {flags: {shareDevCount: 4}}}], release: v26.0.0",
			cannot + "pools[0].devicePlugin.flags[shareDevCount]",
		},
		{"pools: [{name: a, chip: 310P, devicePlugin: {flags: {shareDevCount: 4}}}], release: v26.0.0, ignoreWarnings: [SharingByFlags]", ""},
	} {
		wantFinding(t, c.spec, c.want)
	}
}

func TestWhatTheServerTakesIsNotRefused(t *testing.T) {
	t.Parallel()
	mounted := func(source string) string {
		return "nodeD: {volumeSpec: {volumes: [{name: v, " + source + "}], volumeMounts: [{name: v, mountPath: /v}]}}"
	}
	for _, c := range []struct{ spec, want string }{
		{mounted("iscsi: {targetPortal: a, iqn: 'iqn.2001-04.com.example:disk', lun: 0}"), ""},
		{mounted("iscsi: {targetPortal: a, iqn: disk, lun: 0}"), "error InvalidValue: spec.nodeD.volumeSpec.volumes[0].iscsi.iqn"},
		{mounted("rbd: {monitors: [a], image: b}"), ""},
		{mounted("rbd: {monitors: [a]}"), "error InvalidValue: spec.nodeD.volumeSpec.volumes[0].rbd.image"},
		{mounted("fc: {wwids: [a]}"), ""},
		{"kubernetesVersion: '1.35', " + mounted("image: {reference: example.com/a}"), ""},
		{"kubernetesVersion: '1.34', " + mounted("image: {reference: example.com/a}"), "error InvalidValue: spec.nodeD…up to 1.34"},
	} {
		wantFinding(t, c.spec, c.want)
	}
}

func TestASlipOfTheKeyboardIsNamedOnItsLine(t *testing.T) {
	t.Parallel()
	const start = header + "spec:\n  agent: {imageSpec: {registry: r.example.com}}\n  rscontroller: {managed: false}\n  driver:\n"
	for rest, want := range map[string]string{
		"    version: 25.5.0\n---\nspec: {nodeD: {managed: false}}\n":       ":10: warning StrayDocument",
		"    version: 25.5.0\n---\n  nodeD: {managed: false}\n":             ":10: warning StrayDocument",
		"    version: 25.5.0\n  host:\n    kubeletRoot: /data\u3000# 数据盘\n": ":10: warning WideCharacter",
		"    version: 25.5.0\n  host:\n    kubeletRoot: /data\u00a0\n":      ":10: warning WideCharacter",
		"    version: 25.5.0\n  host:\n    kubeletRoot: /data ＃数据盘\n":       ":10: warning WideCharacter",
		"    version: 25.5.0\n    managed: true\u3000# 是\n":                 ":9: error Syntax: spec.driver.managed: ",
		"    version：\"25.5.0\"\n":                                          ":8: error Syntax: spec.driver: the line holds a full-width colon",
		"    managed: true\n    version：25.5.0\n    source: auto\n":         ":9: error Syntax: the line holds a full-width colon",
		"    version: 25.5.0\n    env: [{name: A, value: 注意：昇腾\u3000芯片}]\n": "",
	} {
		result := renderText(start + rest)
		if got := findingsText(result); len(result.Findings) != min(len(want), 1) || !strings.Contains(got, want) {
			t.Errorf("for %q\nwant only %q, got:\n%s", rest, want, got)
		}
	}
}

func TestAPoolKeepsThePackagesOfAVersionThatItSpellsInAnotherCase(t *testing.T) {
	t.Parallel()
	result := mustRender(t, "driver: {version: 24.1.RC1, packages: [{chip: 910B, arch: arm64, url: 'https://files.example.com/a.zip'}]}, "+
		"pools: [{name: same, chip: 910B, driver: {version: 24.1.rc1}}, {name: other, chip: A3, driver: {version: 25.5.0}}]")
	got := map[string]int{}
	for _, driver := range result.Drivers {
		got[driver.Pool] = len(driver.Packages)
	}
	if want := map[string]int{"default": 1, "same": 1, "other": 0}; !maps.Equal(got, want) {
		t.Errorf("packages by pool: %v, want %v", got, want)
	}
}
