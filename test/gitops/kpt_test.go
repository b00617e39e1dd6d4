package gitops

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"sigs.k8s.io/kustomize/kyaml/fn/framework"
	"sigs.k8s.io/yaml"
)

const (
	kptRender = "kpt fn render --allow-exec kpt"
	checksums = "find kpt -type f | sort | xargs cksum"
	ownFile   = "# My own notes.\napiVersion: v1\nkind: ConfigMap\n" +
		"metadata:\n  name: mine # Keep this.\n  namespace: default\ndata:\n  mode: \"0755\"\n"
)

// kptUser skips without kpt, even in CI: no package manager there has it.
func kptUser(t *testing.T) *User {
	t.Helper()
	if _, err := exec.LookPath("kpt"); err != nil {
		t.Skip("kpt is not on PATH")
	}
	return NewUser(t)
}

// generated returns the objects in the package's subdirectories.
func generated(u *User) Objects {
	return u.Parse(u.Run(`for file in kpt/*/*.yaml; do echo ---; cat "$file"; done`))
}

func TestKptRendersTwiceAlikeAndKeepsTheUsersFiles(t *testing.T) {
	t.Parallel()
	u := kptUser(t)
	u.Write("kpt/mine.yaml", ownFile)
	u.Write("kpt/NOTES.md", "notes")
	u.Append("kpt/policy.yaml", awkward)
	kptfile := u.Read("kpt/Kptfile")

	u.Run(kptRender)
	u.SameAsRender("kpt/policy.yaml", generated(u))
	first := u.Run(checksums)
	u.Run(kptRender)
	if second := u.Run(checksums); second != first {
		t.Errorf("the second render changed files:\n%s\nbecame\n%s", first, second)
	}
	if u.Read("kpt/mine.yaml") != ownFile || u.Read("kpt/NOTES.md") != "notes" || u.Read("kpt/Kptfile") != kptfile {
		t.Errorf("the user's files changed:\n%s", u.Run("cat kpt/mine.yaml kpt/Kptfile"))
	}
	if policy := u.Read("kpt/policy.yaml"); !strings.Contains(policy, "# Keeps") || !strings.Contains(policy, "24.10") {
		t.Errorf("the policy lost a comment or a spelling:\n%s", policy)
	}

	u.Append("kpt/policy.yaml", "  clusterd:\n    managed: false\n")
	u.Run(kptRender)
	u.SameAsRender("kpt/policy.yaml", generated(u))
	if left := u.Run("find kpt -type f -path '*clusterd*'"); left != "" || !strings.Contains(first, "clusterd") {
		t.Errorf("ClusterD's files were not there at first, or are left:\n%s", left)
	}
}

func TestALaterFunctionCausesNoDuplicatesUnderKpt(t *testing.T) {
	t.Parallel()
	u := kptUser(t)
	// kpt's own set-namespace and set-labels come only as images.
	u.Must(os.WriteFile(filepath.Join(u.Bin, "move-and-label"), []byte(`#!/bin/sh
exec sed -e 's/^    namespace: npu-system$/    namespace: elsewhere/' -e 's/^    labels:$/&\n      team: npu/'
`), 0o755))
	u.Append("kpt/Kptfile", "  - exec: move-and-label\n")
	u.Run(kptRender)
	first := u.Run(checksums)
	u.Run(kptRender)
	if second := u.Run(checksums); second != first {
		t.Errorf("the second render changed files:\n%s\nbecame\n%s", first, second)
	}
	got, want := generated(u), u.Parse(u.Run("npu-render render kpt/policy.yaml"))
	if agent := got["DaemonSet/elsewhere/npu-agent"]; agent == nil || agent.GetLabels()["team"] != "npu" || len(got) != len(want) {
		t.Errorf("got %d objects, want %d with the agent moved and labelled:\n%s", len(got), len(want), first)
	}
}

func TestFindingsReachKptAsResults(t *testing.T) {
	t.Parallel()
	u := kptUser(t)
	u.Append("kpt/policy.yaml", "  clusterd:\n    managd: false\n")
	before := u.Run(checksums)
	u.Fails(1, kptRender+" --results-dir results", "spec.clusterd.managd")
	if u.Run(checksums) != before {
		t.Error("a failed render changed the package")
	}
	var saved struct {
		Items []struct{ Results framework.Results }
	}
	u.Must(yaml.Unmarshal([]byte(u.Read("results/results.yaml")), &saved))
	for _, result := range saved.Items[0].Results {
		if result.Severity == framework.Error && result.File != nil && result.File.Path == "policy.yaml" &&
			result.Field != nil && result.Field.Path == "spec.clusterd.managd" {
			return
		}
	}
	t.Errorf("no result names the file and the field:\n%s", u.Read("results/results.yaml"))
}
