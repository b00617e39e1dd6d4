package cli

import (
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

const (
	mixedFleet = quietPolicy + "  pools: [{name: train, chip: 910B, devices: 8}, {name: infer, chip: 310P, devices: 4}]\n"
	// plainPod is what people write first.
	plainPod = `apiVersion: v1
kind: Pod
metadata: {name: first}
spec:
  containers:
  - name: main
    resources:
      limits: {huawei.com/Ascend310P: 1}
`
)

func savedFiles(t *testing.T, files map[string]string) string {
	t.Helper()
	dir := t.TempDir()
	for name, text := range files {
		path := filepath.Join(dir, name)
		if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	return dir
}

func TestCheckPassesWhatExamplePrints(t *testing.T) {
	policy := savedPolicy(t, mixedFleet)
	for _, wish := range []string{
		"--pool train", "--pool infer --kind deployment --nodes 3 --cards 2", "--pool train --kind volcano-job --nodes 2",
		"--pool train --kind ascendjob --nodes 4 --cards 3", "--pool default --chip A3 --cards 2",
	} {
		job := outcomeOf("", append([]string{"example", policy}, strings.Fields(wish)...)...).expect(t, 0, "# Volcano picks the cards.").stdout
		if out := outcomeOf(job, "check", "--strict", policy, "-").expect(t, 0); strings.Contains(out.stderr, "Job") {
			t.Errorf("%s draws %s", wish, out.stderr)
		}
	}
}

func TestExampleSaysWhatItCanPrint(t *testing.T) {
	policy := savedPolicy(t, mixedFleet)
	for wish, c := range map[string]struct {
		code int
		text string
	}{
		"":                         {1, "name one of"},
		"--pool other":             {1, `no pool "other"`},
		"--pool train --cards 9":   {1, "allows 1 to 8"},
		"--pool train --nodes 2":   {1, "a Pod runs on one node"},
		"--pool train --chip 310P": {1, "no node of pool train has the 310P"},
		"--cards 0":                {2, "--cards must be 1 or more"},
		"--kind job":               {2, "must be one of"},
	} {
		if out := outcomeOf("", append([]string{"example", policy}, strings.Fields(wish)...)...).expect(t, c.code, c.text); out.stdout != "" {
			t.Errorf("%s printed %q", wish, out.stdout)
		}
	}
}

func TestCheckReadsEachManifestBelowADirectoryOnce(t *testing.T) {
	dir := savedFiles(t, map[string]string{
		"a/pod.yaml": plainPod, "b.YML": plainPod, "policy.yaml": mixedFleet, "empty.yaml": "", "notes.txt": plainPod, ".git/pod.yaml": plainPod,
	})
	out := outcomeOf(plainPod, "check", savedPolicy(t, mixedFleet), dir, filepath.Join(dir, "b.YML"), "-")
	out.expect(t, 1, "pod.yaml:4:1: error JobScheduler: Pod first", "b.YML:4:1: error JobRuntime", "  4 | spec:", "6 errors")
}

func TestCheckReportsInEachFormat(t *testing.T) {
	policy := savedPolicy(t, mixedFleet)
	var report struct {
		Findings []struct {
			Code, Object, Fix string
			Line              int
		}
	}
	out := outcomeOf(plainPod, "check", policy, "-", "--format=json").expect(t, 1)
	if err := json.Unmarshal([]byte(out.stdout), &report); err != nil || len(report.Findings) != 2 {
		t.Fatalf("the report is %q: %v", out.stdout, err)
	}
	if f := report.Findings[0]; f.Code != "JobScheduler" || f.Object != "Pod first" || f.Line != 4 || !strings.Contains(f.Fix, "volcano") {
		t.Errorf("the first finding is %+v", f)
	}
	dir := savedFiles(t, map[string]string{"pod.yaml": plainPod})
	outcomeOf("", "check", policy, dir, "--format=sarif").expect(t, 1, `"ruleId": "JobScheduler"`, `"startLine": 4`, `pod.yaml"`)
}

func TestCheckFailsOnAJobsWarningOnlyIfStrictAndNeverOnThePolicys(t *testing.T) {
	warnedPolicy := savedPolicy(t, mixedFleet+"  daemonSets: {}\n")
	job := outcomeOf("", "example", warnedPolicy, "--pool=train").expect(t, 0).stdout
	outcomeOf(job, "check", "--strict", warnedPolicy, "-").expect(t, 0)
	job += "  hostnetwork: true\n"
	outcomeOf(job, "check", warnedPolicy, "-").expect(t, 0, "warning JobSettingIgnored", "hostNetwork")
	outcomeOf(job, "check", "--strict", warnedPolicy, "-").expect(t, 1, "error JobSettingIgnored")
}

func TestCheckNeverPassesWhatItCouldNotRead(t *testing.T) {
	policy := savedPolicy(t, mixedFleet)
	outcomeOf("", "check", policy, "missing.yaml").expect(t, 1, "missing.yaml")
	outcomeOf("", "check", policy, filepath.Join(t.TempDir(), "*.yaml")).expect(t, 1, "*.yaml")
	outcomeOf("", "check", policy, t.TempDir()).expect(t, 1, "holds no .yaml")
	outcomeOf("a: [\n", "check", policy, "-").expect(t, 1, "error Syntax")
	outcomeOf("", "check", policy, "-").expect(t, 1, "standard input is empty")
	outcomeOf(plainPod, "check", savedPolicy(t, mixedFleet+"  nope: 1\n"), "-").expect(t, 1, "spec.nope")
	outcomeOf("", "check", policy).expect(t, 2, "one FILE or more")
	outcomeOf("", "check", "-", "-").expect(t, 2, "not both")
}

func TestAJobsTextDoesNotReachTheTerminalRaw(t *testing.T) {
	job := strings.NewReplacer("first", `"a\e[2J\nb"`, "spec:", "spec:\n  nodeSelector: {accelerator: \"\\e[2J\"}").Replace(plainPod)
	if out := outcomeOf(job, "check", savedPolicy(t, mixedFleet), "-").expect(t, 1, "JobPlacement"); strings.Contains(out.stderr, "\x1b") {
		t.Errorf("got %q", out.stderr)
	}
}
