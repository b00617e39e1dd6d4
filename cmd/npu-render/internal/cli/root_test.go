package cli

import (
	"encoding/json"
	"regexp"
	"strings"
	"testing"

	"github.com/npu-render/npu-render/test/rig/testtool"
)

func TestBadInputGivesExitOneFindingsAndNoManifests(t *testing.T) {
	file := savedPolicy(t, quietPolicy+"  nodeD: {pollInterval: 1, flags: {nope: 1}}\n  exportr: {}\n")
	for _, command := range []string{"render", "validate", "images", "node-template"} {
		out := outcomeOf("", command, file).expect(t, 1, "policy.yaml:9:", "spec.nodeD.pollInterval", "spec.nodeD.flags[nope]", "spec.exportr")
		if out.stdout != "" {
			t.Errorf("%s printed %.80q", command, out.stdout)
		}
	}
	outcomeOf("", "render", file+".missing").expect(t, 1, "no such file")
	outcomeOf("", "render", t.TempDir()).expect(t, 1, "neither a kustomization nor policy.yaml")
	outcomeOf(quietPolicy).expect(t, 1, "not a ResourceList")
}

func TestWrongUsageGivesExitTwo(t *testing.T) {
	for args, want := range map[string]string{
		"render": "give one POLICY", "render a b": "give one POLICY", "rendr": "did you mean render", "policy.yaml": "npu-render render POLICY",
		"render - --nope": "unknown flag", "validate - --format=xml": "must be one of",
	} {
		outcomeOf("", strings.Fields(args)...).expect(t, 2, want)
	}
}

func TestStrictFailsOnAWarningUnlessThePolicySilencesIt(t *testing.T) {
	const warned = quietPolicy + "  daemonSets: {}\n"
	outcomeOf(warned, "render", "-").expect(t, 0, "warning FieldCase", "kind: DaemonSet")
	if out := outcomeOf(warned, "render", "-", "--strict").expect(t, 1, "error FieldCase"); out.stdout != "" {
		t.Error("manifests were printed")
	}
	silenced := warned + "  ignoreWarnings: [FieldCase, EndOfMaintenance]\n"
	if out := outcomeOf(silenced, "validate", "-", "--strict").expect(t, 0); out.stdout+out.stderr != "" {
		t.Errorf("a silenced warning printed %q", out.stdout+out.stderr)
	}
}

func TestValidateGivesItsReportOnStandardOutput(t *testing.T) {
	var report struct{ Errors int }
	out := outcomeOf(quietPolicy+"  nope: 1\n", "validate", "-", "--format=json").expect(t, 1)
	if err := json.Unmarshal([]byte(out.stdout), &report); err != nil || report.Errors != 1 {
		t.Errorf("the report is %q: %v", out.stdout, err)
	}
}

func TestEveryCommandsHelpHasAnExample(t *testing.T) {
	for _, cmd := range newRoot().Commands() {
		if !cmd.Hidden {
			outcomeOf("", cmd.Name(), "--help").expect(t, 0, "Examples:\n", "npu-render "+cmd.Name())
		}
	}
}

func TestTheScenarioOverlaysDoWhatTheyAreFor(t *testing.T) {
	rendered := func(overlay string) string {
		return outcomeOf("", "render", testtool.Root(t, "overlays", overlay, "policy.yaml")).expect(t, 0).stdout
	}
	for overlay, c := range map[string]struct{ has, lacks string }{
		"pools":       {"name: ascend-device-plugin-infer\n", "name: mindio-tft-infer\n"},
		"k3s":         {"path: /run/k3s/containerd\n", "path: /run/containerd\n"},
		"own-volcano": {"-volcanoType=false", "namespace: volcano-system"},
		"air-gap":     {"--source=local", "--source=auto"},
		"inference":   {"name: rdma-shared-dp-ds-serve\n", "hinicadm5"},
		"vnpu":        {"name: npu-device-plugin-daemonset-small\n", "name: ascend-device-plugin"},
		"dra":         {"name: vcannrt-installer-shared\n", "name: vcannrt-installer-whole\n"},
	} {
		if text := rendered(overlay); !strings.Contains(text, c.has) || strings.Contains(text, c.lacks) {
			t.Errorf("%s should have %q and not %q", overlay, c.has, c.lacks)
		}
	}

	airGap := rendered("air-gap")
	images := regexp.MustCompile(`(?m)^[ -]+image: (\S+)$`).FindAllStringSubmatch(airGap, -1)
	for _, image := range images {
		if !strings.HasPrefix(image[1], "registry.example.com:5000/npu/") {
			t.Errorf("the air-gap overlay pulls %s", image[1])
		}
	}
	pods := strings.Count(airGap, "\n  template:\n")
	if len(images) < pods || pods == 0 || strings.Count(airGap, "- name: regcred\n") != pods {
		t.Errorf("%d pods, %d images, and not each pod has the pull secret", pods, len(images))
	}
	if public := regexp.MustCompile(`oepkgs|openfuyao\.cn|docker\.io|localhost/`).FindString(airGap); public != "" {
		t.Errorf("the air-gap overlay still names %s", public)
	}
}
