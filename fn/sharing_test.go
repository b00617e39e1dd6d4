package fn_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"testing/fstest"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"

	"github.com/npu-render/npu-render/fn"
	"github.com/npu-render/npu-render/fn/node"
	"github.com/npu-render/npu-render/internal/ascend/sharing"
)

// fleetWith has a training pool, and a pool with some more fields.
func fleetWith(fields string) string {
	return quietSpec + ", release: v26.0.0, kubernetesVersion: '1.30', ignoreWarnings: [KubernetesCompatibility, DriverCompatibility], " +
		"pools: [{name: train, chip: 910B, nodeSelector: {use: train}}, {name: infer, nodeSelector: {use: infer}, " + fields + "}]"
}

func sharingPlugin(t *testing.T, result fn.Result) fn.Object {
	t.Helper()
	return byID(result)["DaemonSet kube-system/ascend-device-plugin-infer"]
}

func hostPaths(pod corev1.PodSpec) (paths []string) {
	for _, volume := range pod.Volumes {
		if volume.HostPath != nil {
			paths = append(paths, volume.HostPath.Path)
		}
	}
	return paths
}

func TestEachModeDerivesWhatMustAgreeAndLeavesOtherPoolsAlone(t *testing.T) {
	for _, c := range []struct {
		chip, sharing, layout string
		flags, mounts         []string
		// reaches lists the workloads outside the pool that change.
		reaches []string
	}{
		{
			chip: "310P", sharing: "{mode: static, slices: [{template: vir04_3c, count: 2, chips: [1, 0]}]}", layout: "static=2xvir04_3c@0,1",
			flags: []string{"-presetVirtualDevice=true", "-volcanoType=true"},
		},
		{
			chip: "310P", sharing: "{mode: dynamic}", layout: "dynamic", flags: []string{"-presetVirtualDevice=false", "-volcanoType=true"},
			mounts: []string{"/etc/vnpu.cfg", "/run/vnpu_cfg_lock"}, reaches: []string{"volcano-scheduler"},
		},
		{chip: "310P", sharing: "{mode: shared, count: 4}", layout: "shared=4", flags: []string{"-shareDevCount=4", "-volcanoType=false"}},
		{
			chip: "910B", sharing: "{mode: soft}", layout: "soft", mounts: []string{"/etc/enpu", "/var/lib/mindx-dl/soft-share"},
			flags: []string{"-shareDevCount=100", "-softShareDevConfigDir=/var/lib/mindx-dl/soft-share", "-volcanoType=true"},
		},
		{chip: "910B", sharing: "{mode: none}", layout: "none", flags: []string{"-presetVirtualDevice=true"}},
	} {
		t.Run(c.layout, func(t *testing.T) {
			before := mustRender(t, fleetWith("chip: "+c.chip))
			after := mustRender(t, fleetWith("chip: "+c.chip+", sharing: "+c.sharing))
			if text := findingsText(after); strings.Contains(text, " warning ") {
				t.Errorf("--strict would refuse:\n%s", text)
			}
			var reached []string
			for _, o := range changed(before, after) {
				if isWorkload(o) && o.Pool != "infer" && !slices.Contains(reached, o.Name) {
					reached = append(reached, o.Name)
				}
			}
			if !slices.Equal(reached, c.reaches) {
				t.Errorf("outside the pool, %v change", reached)
			}

			plugin := decode[appsv1.DaemonSet](t, sharingPlugin(t, after).YAML).Spec
			have := slices.Concat(plugin.Template.Spec.Containers[0].Args, hostPaths(plugin.Template.Spec))
			for _, want := range slices.Concat(c.flags, c.mounts) {
				if !slices.Contains(have, want) {
					t.Errorf("the plugin lacks %s: %v", want, have)
				}
			}
			if plugin.UpdateStrategy.Type != appsv1.OnDeleteDaemonSetStrategyType || plugin.Template.Annotations[node.AnnotationLayout] != c.layout {
				t.Errorf("the plugin has the strategy %s and the annotations %v", plugin.UpdateStrategy.Type, plugin.Template.Annotations)
			}
			objects := byID(after)
			if args := onlyContainer(t, objects["DaemonSet npu-system/npu-sharing-infer"]).Args; !slices.Contains(args, "--layout="+c.layout) {
				t.Errorf("npu-setup gets %v", args)
			}
			mayLabel := strings.Contains(string(objects["ValidatingAdmissionPolicy npu-agent"].YAML), sharing.SoftLabel)
			if mayLabel != (c.layout == "soft") {
				t.Errorf("the admission policy allows the soft label: %t", mayLabel)
			}
			scheduler := objects["ConfigMap volcano-system/volcano-scheduler-configmap"]
			cutsOnDemand := strings.Contains(string(scheduler.YAML), `presetVirtualDevice: "false"`)
			if cutsOnDemand != (c.layout == "dynamic") {
				t.Errorf("the scheduler cuts on demand: %t", cutsOnDemand)
			}
		})
	}
}

func TestSoftSharingOnAnA3KeepsItsDiesApart(t *testing.T) {
	args := onlyContainer(t, sharingPlugin(t, mustRender(t, fleetWith("chip: A3, sharing: {mode: soft}")))).Args
	if !slices.Contains(args, "-useSingleDieMode=true") {
		t.Errorf("the plugin gets %v", args)
	}
}

func TestSoftSharingByFlagsMountsWhatThePluginHandsToJobsEvenOnAPreparedHost(t *testing.T) {
	result := mustRender(t, fleetWith("chip: 910B, driver: {managed: false}, ociRuntime: {managed: false}, "+
		"devicePlugin: {flags: {shareDevCount: 100, softShareDevConfigDir: /share_device}}"))
	paths := hostPaths(podOf(t, sharingPlugin(t, result)))
	if !slices.Contains(paths, "/etc/enpu") || !slices.Contains(paths, "/share_device") {
		t.Errorf("the plugin mounts %v", paths)
	}
}

func TestAClusterWideRollingUpdateDoesNotReachAPoolWithSharing(t *testing.T) {
	result := mustRender(t, fleetWith("chip: 310P, sharing: {mode: dynamic}")+
		", devicePlugin: {updateStrategy: {type: RollingUpdate, rollingUpdate: {maxUnavailable: 10%}}}")
	if strategy := decode[appsv1.DaemonSet](t, sharingPlugin(t, result).YAML).Spec.UpdateStrategy; strategy.Type != "OnDelete" {
		t.Errorf("the strategy is %v", strategy)
	}
}

func TestThePluginStartsOnlyOnItsOwnLayout(t *testing.T) {
	plugin := sharingPlugin(t, mustRender(t, fleetWith("chip: 310P, sharing: {mode: shared, count: 4}")))
	wait := containerOf(t, plugin, "wait-for-layout")
	for content, starts := range map[string]bool{"shared=4\n": true, "shared=40\n": false, "none\n": false, "": false} {
		host, files := t.TempDir(), fstest.MapFS{}
		if content != "" {
			files[strings.TrimPrefix(wait.Env[1].Value, "/")] = &fstest.MapFile{Data: []byte(content)}
		}
		if err := os.CopyFS(host, files); err != nil {
			t.Fatal(err)
		}
		// The first wait ends the script.
		script := exec.Command("sh", "-c", "sleep() { exit 3; }\n"+wait.Args[0])
		script.Env = []string{wait.Env[0].Name + "=" + wait.Env[0].Value, wait.Env[1].Name + "=" + filepath.Join(host, wait.Env[1].Value)}
		if output, err := script.CombinedOutput(); (err == nil) != starts {
			t.Errorf("with %q on the host: %v, %s", content, err, output)
		}
	}
}

func TestMistakesWithSharingAreFoundAtTheirField(t *testing.T) {
	const (
		conflict = "error SharingConflict: spec."
		unfit    = "error SlicesDoNotFit: spec.pools[0].sharing.slices"
		dynamic  = "pools: [{name: a, chip: 310P, sharing: {mode: dynamic}}]"
		shared   = "pools: [{name: a, chip: 310P, sharing: {mode: shared, count: 2}}]"
	)
	on := func(chip, sharing string) string {
		return "pools: [{name: a, chip: " + chip + ", sharing: " + sharing + "}]"
	}
	cut := func(chip, slices string) string { return on(chip, "{mode: static, slices: ["+slices+"]}") }
	patched := func(name, patch string) string {
		return shared + ", patches: [" + patchOf("DaemonSet", name, patch) + "]"
	}
	for _, c := range []struct{ spec, want string }{
		{"pools: [{name: a, nodeSelector: {a: b}, sharing: {mode: dynamic}}]", "error MissingField: spec.pools[0].chip"},
		{on("310P", "{}"), "error MissingField: spec.pools[0].sharing.mode"},
		{on("310P", "{mode: mig}"), "error InvalidValue: spec.pools[0].sharing.mode"},
		{on("310P", "{mode: static}"), "error MissingField: spec.pools[0].sharing.slices"},
		{on("310P", "{mode: shared}"), "error MissingField: spec.pools[0].sharing.count"},
		{on("310P", "{mode: shared, count: 1}"), "error InvalidValue: spec.pools[0].sharing.count"},
		{on("310P", "{mode: dynamic, count: 2}"), "warning NoEffect: spec.pools[0].sharing.count"},
		{on("310P", "{mode: soft}"), "error SharingUnsupported: spec.pools[0].sharing.mode…the 310P has no mode soft"},
		{on("A3", "{mode: dynamic}"), "error SharingUnsupported: spec.pools[0].sharing.mode…only from v26.1.0"},
		{cut("310P", "{template: vir01, chips: [16]}"), "error InvalidValue: spec.pools[0].sharing.slices[0].chips[0]"},
		{cut("310P", "{template: vir01, chips: [1, 1]}"), "error InvalidValue: spec.pools[0].sharing.slices[0].chips[1]"},
		{cut("310P", "{template: vir01, chips: []}"), "error InvalidValue: spec.pools[0].sharing.slices[0].chips"},
		{cut("310P", "{template: vir01, count: 2000000000}"), "error InvalidValue: spec.pools[0].sharing.slices[0].count"},
		{cut("310P", "{count: 2}"), "error MissingField: spec.pools[0].sharing.slices[0].template"},
		{cut("310P", "{template: vir01, count: 8}"), unfit + "…8 AI CPUs"},
		{cut("310P", "{template: vir04_3c, count: 2}, {template: vir01, chips: [5]}"), unfit + "…chip 5 of"},
		{cut("310P", "{template: vir04_4c_dvpp}, {template: vir04_3c}"), unfit + "…all the media engines"},
		{cut("310P", "{template: vir04_4c_dvpp}, {template: vir04_3c_ndvpp}"), ""},
		{cut("'910'", "{template: vir04, count: 8}"), ""},
		{cut("910B", "{template: vir10_3c_32g, count: 3}"), unfit + "…30 AI cores"},
		{dynamic + ", volcano: {managed: false}, vcscheduler: {managed: false}", conflict + "pools[0].sharing.mode…Volcano"},
		{dynamic + ", vcscheduler: {arguments: {presetVirtualDevice: 'true'}}", conflict + "vcscheduler…refuse every job"},
		{shared + ", devicePlugin: {managed: false}", conflict + "pools[0].sharing…has none"},
		{shared + ", devicePlugin: {flags: {shareDevCount: 3}}", conflict + "devicePlugin.flags[shareDevCount]"},
		{shared + ", devicePlugin: {commandSpec: {command: [device-plugin], args: [-volcanoType=false]}}", conflict + "devicePlugin.commandSpec"},
		{
			"pools: [{name: a, chip: 310P, sharing: {mode: dynamic}, devicePlugin: {updateStrategy: {type: RollingUpdate}}}]",
			conflict + "pools[0].devicePlugin.updateStrategy",
		},
		{
			"pools: [{name: a, chip: 310P, sharing: {mode: dynamic}}, {name: b, chip: 910B, sharing: {mode: dynamic}}]",
			conflict + "pools[0].sharing.mode…only one chip",
		},
		{
			"pools: [{name: a, chip: 310P, sharing: {mode: static, slices: [{template: vir01}]}}, " +
				"{name: b, chip: 910B, devicePlugin: {flags: {presetVirtualDevice: false}}}]",
			conflict + "pools[0].sharing.mode…forbids",
		},
		{
			"release: v26.0.0, pools: [{name: a, chip: 910B, nodeSelector: {" + sharing.SoftLabel + ": 'true'}, sharing: {mode: soft}}]",
			"error InvalidValue: spec.pools[0]…which the agent writes",
		},
		{
			"release: v26.0.0, vcscheduler: {imageSpec: {tag: v1.9.0-v7.3.0}}, " + on("910B", "{mode: soft}"),
			"error SharingUnsupported: spec.pools[0].sharing.mode…the scheduler has the mode soft for the 910B only from v26.0.0",
		},
		{
			"pools: [{name: default, enabled: false, chip: 310P, sharing: {mode: dynamic}}, {name: a, chip: 910B}]",
			"warning NoEffect: spec.pools[0].sharing",
		},
		{shared + ", devicePlugin: {env: [{name: LAYOUT, value: wide}]}", conflict + "devicePlugin.env…the variable LAYOUT"},
		{shared + ", devicePlugin: {volumeSpec: {volumes: [{name: layout, emptyDir: {}}]}}", conflict + "devicePlugin.volumeSpec.volumes"},
		{patched("ascend-device-plugin-a", "[{op: remove, path: /spec/template/spec/initContainers/1/env/0}]"), conflict + "patches[0]…LAYOUT"},
		{patched("npu-sharing-a", "{$patch: delete}"), conflict + "patches[0]…no pod gives the hosts one"},
		{patched("ascend-device-plugin-a", "{spec: {updateStrategy: {type: RollingUpdate}}}"), conflict + "patches[0]…before that is approved"},
		{patched("ascend-device-plugin-a", "[{op: remove, path: /spec/template/spec/initContainers/1}]"), conflict + "patches[0]…approved"},
		{
			patched("npu-sharing-a", "[{op: add, path: /spec/template/spec/containers/0/args/-, value: --layout=none}]"),
			conflict + "patches[0]…waits for shared=2",
		},
		{
			patched("npu-sharing-a", "{spec: {template: {metadata: {annotations: {"+node.AnnotationApprovedLayout+": shared=2}}}}}"),
			"error InvalidValue: spec.patches[0]",
		},
	} {
		wantFinding(t, c.spec, c.want)
	}
}

func TestAdviceOnSharingNamesOnlyWhatExists(t *testing.T) {
	const (
		noVolcano = ", vcscheduler: {managed: false}"
		asItIs    = "Leave the workload as it is rendered"
	)
	patched := func(patch string) string {
		return fleetWith("chip: 310P, sharing: {mode: dynamic}") + ", patches: [" + patchOf("DaemonSet", "npu-sharing-infer", patch) + "]"
	}
	for spec, want := range map[string]string{
		fleetWith("chip: 310P, sharing: {mode: dynamic}") + noVolcano:    "or use the mode static or shared, which",
		fleetWith("chip: 910B, sharing: {mode: dynamic}") + noVolcano:    "or use the mode static, which",
		fleetWith("chip: A3, sharing: {mode: soft}") + noVolcano:         "or remove sharing.",
		patched("{$patch: delete}"):                                      asItIs,
		patched("[{op: remove, path: /spec/template/spec/tolerations}]"): asItIs,
	} {
		if text := findingsText(renderText(header + "spec: {" + spec + "}")); !strings.Contains(text, want) {
			t.Errorf("for %s\nwant %q, got:\n%s", spec, want, text)
		}
	}
}

func TestSharesAreSaidToBeMistakenOnlyForCardsThatAnotherPoolOffersWhole(t *testing.T) {
	const (
		shares    = "{name: a, chip: 310P, nodeSelector: {use: a}, sharing: {mode: shared, count: 2}}, "
		noDefault = "{name: default, enabled: false}, "
		other     = shares + noDefault + "{name: b, chip: 310P, devices: 2, nodeSelector: {use: b}, "
	)
	for pools, wholeIn := range map[string]string{
		shares:             "default",
		shares + noDefault: "",
		"{name: a, chip: 310P, sharing: {mode: shared, count: 2}}": "",
		other + "}":                         "b",
		other + "sharing: {mode: dynamic}}": "",
		other + "sharing: {mode: static, slices: [{template: vir01, chips: [0]}]}}":    "b",
		other + "sharing: {mode: static, slices: [{template: vir01, chips: [0, 1]}]}}": "",
		other + "devicePlugin: {flags: {shareDevCount: 2, volcanoType: false}}}":       "",
	} {
		_, rest, _ := strings.Cut(findingsText(mustRender(t, quietSpec+", pools: ["+pools+"]")), `a whole card in pool "`)
		if named, _, _ := strings.Cut(rest, `"`); named != wholeIn {
			t.Errorf("for %s, whole cards are said to be in %q, and not in %q", pools, named, wholeIn)
		}
	}
}

func TestFlagsThatNeedTheKubeletToPickAreNotAdvisedAgainstIt(t *testing.T) {
	for flags, warns := range map[string]bool{"shareDevCount: 4, ": false, "use310PMixedInsert: true, ": false, "": true} {
		text := findingsText(mustRender(t, fleetWith("chip: 310P, devicePlugin: {flags: {"+flags+"volcanoType: false}}")))
		if strings.Contains(text, "WiredSetting") != warns {
			t.Errorf("with %q, got:\n%s", flags, text)
		}
	}
}

func TestNoChipIsCutOnANodeThatThePluginAvoids(t *testing.T) {
	const avoided = "{nodeAffinity: {requiredDuringSchedulingIgnoredDuringExecution: " +
		"{nodeSelectorTerms: [{matchExpressions: [{key: example.com/spare, operator: DoesNotExist}]}]}}}"
	result := mustRender(t, fleetWith("chip: 310P, sharing: {mode: shared, count: 2}, devicePlugin: {affinity: "+avoided+"}"))
	text := string(byID(result)["DaemonSet npu-system/npu-sharing-infer"].YAML)
	if !strings.Contains(text, "example.com/spare") || strings.Contains(text, node.LabelMaintenance) {
		t.Errorf("the sharing pod must avoid the spare nodes, and no node in maintenance:\n%s", text)
	}
}
