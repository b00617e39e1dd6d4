package cli

import (
	"encoding/json"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/npu-render/npu-render/cmd/internal/exit"
	"github.com/npu-render/npu-render/cmd/npu-render/internal/diff"
	"github.com/npu-render/npu-render/test/rig/testtool"
)

const (
	debugClusterD = "  clusterd: {logRotate: {logLevel: debug}}\n"
	dynamicVNPU   = "  devicePlugin: {flags: {presetVirtualDevice: false}}\n"
)

func TestDiffPrintsWhatTheManualShows(t *testing.T) {
	changed := strings.Replace(quietPolicy, "25.5.0", "25.5.1", 1) + debugClusterD
	got := outcomeOf(quietPolicy, "diff", "-", savedPolicy(t, changed), "--summary").expect(t, exit.OK)
	testtool.Equal(t, "the summary", got.stdout, testtool.Blocks(t, "docs/reference/diff.md", "text")[0])
}

func TestFailOnFailsForItsOwnKindOfChangeOnly(t *testing.T) {
	old := savedPolicy(t, quietPolicy)
	for change, want := range map[string]string{
		"  # a comment\n":                          "",
		"  pools: [{name: default, devices: 8}]\n": "change",
		debugClusterD:                              "restart,change",
		"  exporter: {managed: false}\n":           "restart,prune,change",
		"  trainer: {selectorLabels: {a: b}}\n":    "restart,replace,change",
		dynamicVNPU:                                "restart,access,resource,layout,change",
		"  nodeD: {managed: false}\n":              "restart,prune,label,change",
		"  nodeD: {containerSnapshot: {enabled: true}, updateStrategy: {type: OnDelete}}\n": "access,change",
	} {
		got := outcomeOf(quietPolicy+change, "diff", old, "-", "--fail-on", strings.Join(diff.Gates(), ","))
		if want == "" {
			got.expect(t, exit.OK, "No changes.")
		} else {
			got.expect(t, exit.Failed, "Objects: ", "--fail-on "+want+"\n")
		}
	}
	outcomeOf(quietPolicy+debugClusterD, "diff", old, "-", "--fail-on", "prune").expect(t, exit.OK)
}

func TestDiffTakesARenderedDirectoryAsEitherSide(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "rendered")
	outcomeOf(quietPolicy, "render", "-", "-o", dir).expect(t, exit.OK)
	outcomeOf(quietPolicy, "diff", "-", dir).expect(t, exit.OK, "No changes.")
	outcomeOf(quietPolicy+debugClusterD, "diff", dir, "-", "--format", "markdown").expect(t, exit.OK, "- `clusterd`: new `args`", "```diff\n")
}

func TestDiffGivesEachWorkloadsFateAsJSON(t *testing.T) {
	got := outcomeOf(quietPolicy+"  pools: [{name: infer, chip: 310P, driver: {version: 25.5.1}}]\n",
		"diff", savedPolicy(t, quietPolicy), "-", "--format", "json").expect(t, exit.OK)
	var report diff.Report
	if err := json.Unmarshal([]byte(got.stdout), &report); err != nil {
		t.Fatal(err)
	}
	for name, want := range map[string]diff.Fate{
		"noded": diff.RestartSome, "noded-infer": diff.Start, "clusterd": diff.Keep, "npu-agent": diff.Keep,
	} {
		if !slices.ContainsFunc(report.Workloads, func(w diff.Workload) bool { return w.Name == name && w.Pods == want }) {
			t.Errorf("%s is not to %s: %+v", name, want, report.Workloads)
		}
	}
	drivers := []diff.DriverChange{{Pool: "infer", Old: "25.5.0", New: "25.5.1", From: "default"}}
	if difference := cmp.Diff(drivers, report.Drivers); difference != "" {
		t.Error(difference)
	}
}

func TestAFirstInstallRestartsNothing(t *testing.T) {
	outcomeOf(quietPolicy, "diff", os.DevNull, "-", "--fail-on", "restart").expect(t, exit.OK, "No pod restarts.", "Added permissions")
}

func TestOnlyTheNewSidesWarningsCount(t *testing.T) {
	warned := savedPolicy(t, quietPolicy+"  noded: {}\n")
	if got := outcomeOf(quietPolicy, "diff", "--strict", warned, "-").expect(t, exit.OK); got.stderr != "" {
		t.Errorf("standard error has %s", got.stderr)
	}
	outcomeOf(quietPolicy, "diff", "--strict", "-", warned).expect(t, exit.Failed, "FieldCase")
}

func TestDiffPrintsNoReportForASideThatItCannotRead(t *testing.T) {
	good := savedPolicy(t, quietPolicy)
	for _, args := range [][]string{{"-", good}, {good, "-"}, {good, good + ".gone"}} {
		if got := outcomeOf("", append([]string{"diff"}, args...)...).expect(t, exit.Failed); got.stdout != "" || got.stderr == "" {
			t.Errorf("%v gives %+v", args, got)
		}
	}
	outcomeOf("", "diff", good).expect(t, exit.Usage, "OLD and NEW")
	outcomeOf("", "diff", "-", "-").expect(t, exit.Usage, "only one side")
	outcomeOf("", "diff", good, good, "--fail-on", "restarts").expect(t, exit.Usage, `"restarts" is not one of restart,`)
}

func TestAReleaseUpgradeNamesBothVersions(t *testing.T) {
	outcomeOf(smallPolicy+"  release: v26.0.0\n", "diff", "--summary", savedPolicy(t, smallPolicy), "-").
		expect(t, exit.OK, "\n  clusterd: v7.3.0 to v26.0.0 of ", "\n  devicePlugin in pool default: v7.3.0 to v26.0.0 of ")
}

func TestAChangeOfAPoolsResourceIsAlwaysNamed(t *testing.T) {
	const (
		small  = "  trainer: {managed: false}\n"
		train  = "  pools:\n  - {name: train, chip: 910B}\n"
		script = "  devicePlugin: {commandSpec: {command: [bash, -c], args: ['device-plugin -volcanoType -presetVirtualDevice=\"0\";']}}\n"
	)
	for _, c := range []struct{ before, after, want string }{
		{train, train + dynamicVNPU, "  each chip's own resource to huawei.com/npu-core in pool default\n"},
		{train, train + script, "  huawei.com/Ascend910 to huawei.com/npu-core in pool train\n"},
		{train + dynamicVNPU, train, "  huawei.com/npu-core to huawei.com/Ascend910 in pool train\n"},
		{train, strings.Replace(train, "910B", "310P", 1), "  huawei.com/Ascend910 to huawei.com/Ascend310P in pool train\n"},
		{"", "  pools:\n  - name: p\n    chip: 310P\n  " + dynamicVNPU, "Ascend310P to huawei.com/npu-core in pool p (nodes from default)\n"},
		{"", "  pools: [{name: default, chip: 910B}, {name: infer, chip: 310P}]\n", ""},
	} {
		got := outcomeOf(quietPolicy+small+c.after, "diff", "--summary", savedPolicy(t, quietPolicy+small+c.before), "-").
			expect(t, exit.OK, c.want)
		if c.want == "" && strings.Contains(got.stdout, "Resource names") {
			t.Errorf("no node's resource changes, and the report is:\n%s", got.stdout)
		}
	}
}
