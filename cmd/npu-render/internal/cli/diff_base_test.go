package cli

import (
	"encoding/json"
	"os"
	"os/exec"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/npu-render/npu-render/cmd/internal/exit"
	"github.com/npu-render/npu-render/cmd/npu-render/internal/fleet"
	"github.com/npu-render/npu-render/test/rig/testtool"
)

// smallPolicy renders no CRD, and so is quick to compare.
var smallPolicy = basePolicy + "  volcano: {flavor: external}\n  trainer: {managed: false}\n"

func shell(t *testing.T, script string) string {
	t.Helper()
	out, err := exec.CommandContext(t.Context(), "bash", "-ec", script).CombinedOutput()
	if err != nil {
		t.Fatalf("%s: %v\n%s", script, err, out)
	}
	return string(out)
}

// inRepository is inWorkTree, with a script run and everything committed to the branch main.
func inRepository(t *testing.T, more files, script string) {
	t.Helper()
	testtool.Require(t, "git")
	t.Setenv("GIT_CONFIG_GLOBAL", os.DevNull)
	inWorkTree(t, more)
	files{"base/policy.yaml": smallPolicy}.write(t)
	shell(t, "git init -qb main; git config user.name Test; git config user.email test@example.com\n"+
		script+"\ngit add . 2>/dev/null; git commit -qm first")
}

func statuses(t *testing.T, code int, args ...string) []string {
	t.Helper()
	var report fleet.Report
	got := outcomeOf("", append([]string{"diff", "--base=main", "--format=json"}, args...)...).expect(t, code)
	if err := json.Unmarshal([]byte(got.stdout), &report); err != nil {
		t.Fatal(err)
	}
	var lines []string
	for _, p := range report.Policies {
		lines = append(lines, strings.TrimSpace(p.Path+" "+string(p.Status)+" "+strings.Join(p.RefusedBy, ",")))
	}
	return lines
}

func sameLines(t *testing.T, got []string, want ...string) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
}

func TestEachPolicyIsComparedWithItselfAtTheRevisionAndTheCheckoutStays(t *testing.T) {
	inRepository(t, files{
		"c/a/kustomization.yaml": onBase, "c/b 昇/kustomization.yaml": onBase, "c/gone/kustomization.yaml": onBase,
		"c/same/policy.yaml": smallPolicy, "c/new/NOTES": "", "c/README": "",
	}, "ln -s a c/link")
	files{"base/policy.yaml": smallPolicy + debugClusterD, "c/new/policy.yaml": smallPolicy}.write(t)
	shell(t, "git rm -rq c/gone")
	temporary := t.TempDir()
	t.Setenv("TMPDIR", temporary)
	const snapshot = `find . "$TMPDIR" -mindepth 1 | sort; find . -type f -exec cksum {} + | sort`
	before := shell(t, snapshot)

	sameLines(t, statuses(t, exit.Failed, "c/*/", "--fail-on=prune,restart"),
		"c/a changed restart", "c/b 昇 changed restart", "c/gone removed prune,restart",
		"c/link changed restart", "c/new added", "c/same unchanged")
	got := outcomeOf("", "diff", "--base=main", "--format=markdown", "c/a", "c/b 昇", "c/same").expect(t, exit.OK,
		": 2 changed, 1 unchanged.**", "\n## `c/a`, `c/b 昇`: changed\n", "note: the policy c/gone has been removed")
	if strings.Count(got.stdout, "### Restarts") != 1 {
		t.Errorf("one change is not told once:\n%s", got.stdout)
	}
	if diff := cmp.Diff(before, shell(t, snapshot)); diff != "" {
		t.Errorf("the checkout or the temporary directory changed:\n%s", diff)
	}

	t.Chdir("c/a")
	absolute := strings.TrimSpace(shell(t, "cd ../same; pwd"))
	sameLines(t, statuses(t, exit.OK, ".", "../g*", absolute), ". changed", "../gone removed", absolute+" unchanged")
}

func TestAPolicyThatCannotBeComparedIsInTheReportAndPassesNoGate(t *testing.T) {
	inRepository(t, files{
		"mended.yaml": smallPolicy + "  nope: 1\n", "broken.yaml": smallPolicy, "c/in-module/kustomization.yaml": "resources: [../../module]",
	}, `ln -s "$PWD/base/policy.yaml" absolute.yaml; cp -R base module
		(cd module; git init -q; git add .; git -c user.name=a -c user.email=a@example.com commit -qm first)`)
	files{"mended.yaml": smallPolicy, "broken.yaml": smallPolicy + "  nope: 1\n"}.write(t)

	outcomeOf("", "diff", "--base=main", "mended.yaml").
		expect(t, exit.OK, "mended.yaml: not compared", "  main:mended.yaml:12: error UnknownField")
	sameLines(t, statuses(t, exit.Failed, "mended.yaml", "--fail-on=prune"), "mended.yaml not-compared prune")
	outcomeOf("", "diff", "--base=main", "broken.yaml", "base", "typo/*", "absolute.yaml", "c/*", savedPolicy(t, smallPolicy)).
		expect(t, exit.Failed, ": 2 failed, 3 not compared, 1 unchanged.", "  broken.yaml:12: error UnknownField", "no policy at typo/*",
			"the link absolute.yaml leads outside", "module is a submodule", "policy.yaml leads outside the repository")
}

func TestARevisionThatCannotBeReadIsAClearError(t *testing.T) {
	inRepository(t, nil, "git commit -q --allow-empty -m start; git branch other")
	refused := func(ref, want string) {
		t.Helper()
		if got := outcomeOf("", "diff", "--base="+ref, "base").expect(t, exit.Failed, want); got.stdout != "" {
			t.Errorf("%q gives a report:\n%s", ref, got.stdout)
		}
	}
	for _, ref := range []string{"mian", "", "--all", "^main", "main..other", "main:base", strings.Repeat("1", 40)} {
		refused(ref, "is no commit, branch or tag")
	}
	outcomeOf("", "diff", "--base=main").expect(t, exit.Usage, "one POLICY or more")
	outcomeOf("", "diff", "--base=main", "-").expect(t, exit.Usage)

	shell(t, `git clone -q . full; git clone -q --depth 1 "file://$PWD" shallow`)
	t.Chdir("full")
	refused("other", "did you mean origin/other?")
	t.Chdir("../shallow")
	refused("HEAD~1", "which is shallow")
	sameLines(t, statuses(t, exit.OK, "base"), "base unchanged")
	t.Chdir(t.TempDir())
	refused("main", "a checkout as the working directory")
}
