package gitops

import (
	"os/exec"
	"strings"
	"testing"

	"sigs.k8s.io/kustomize/kyaml/fn/framework"
	"sigs.k8s.io/yaml"

	"github.com/npu-render/npu-render/test/rig/testtool"
)

const (
	kptRender = "kpt fn render --allow-exec kpt"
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

// rendersAlikeAgain returns the snapshot of the package, which a second render must not change.
func rendersAlikeAgain(u *User) string {
	u.t.Helper()
	first := u.snapshot("kpt")
	u.Run(kptRender)
	testtool.Equal(u.t, "the files after a second render", u.snapshot("kpt"), first)
	return first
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
	first := rendersAlikeAgain(u)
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
	u.standIn("move-and-label", `#!/bin/sh
exec sed -e 's/^    namespace: npu-system$/    namespace: elsewhere/' -e 's/^    labels:$/&\n      team: npu/'
`)
	u.Append("kpt/Kptfile", "  - exec: move-and-label\n")
	u.Run(kptRender)
	first := rendersAlikeAgain(u)
	got, want := generated(u), u.Parse(u.Run("npu-render render kpt/policy.yaml"))
	if agent := got["DaemonSet/elsewhere/npu-agent"]; agent == nil || agent.GetLabels()["team"] != "npu" || len(got) != len(want) {
		t.Errorf("got %d objects, want %d with the agent moved and labelled:\n%s", len(got), len(want), first)
	}
}

func TestFindingsReachKptAsResults(t *testing.T) {
	t.Parallel()
	u := kptUser(t)
	u.Append("kpt/policy.yaml", "  clusterd:\n    managd: false\n")
	before := u.snapshot("kpt")
	u.Fails(1, kptRender+" --results-dir results", "spec.clusterd.managd")
	if u.snapshot("kpt") != before {
		t.Error("a failed render changed the package")
	}
	var saved struct {
		Items []struct{ Results framework.Results }
	}
	u.Must(yaml.Unmarshal([]byte(u.Read("results/results.yaml")), &saved))
	for _, result := range saved.Items[0].Results {
		namesFile := result.File != nil && result.File.Path == "policy.yaml"
		namesField := result.Field != nil && result.Field.Path == "spec.clusterd.managd"
		if result.Severity == framework.Error && namesFile && namesField {
			return
		}
	}
	t.Errorf("no result names the file and the field:\n%s", u.Read("results/results.yaml"))
}
