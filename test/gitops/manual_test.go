package gitops

import (
	"os"
	"path/filepath"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/npu-render/npu-render/test/rig/testcluster"
	"github.com/npu-render/npu-render/test/rig/testtool"
)

func TestEveryCommandInTheReadmeRuns(t *testing.T) {
	t.Parallel()
	// This test is part of "make test", and so cannot run it.
	script := regexp.MustCompile(`(?m)^ *make test\b.*$`).ReplaceAllString(strings.Join(testtool.Blocks(t, "README.md", "sh"), ""), "")
	u := NewUser(t, "kustomize", "kubectl")

	u.Dir = filepath.Join(u.Dir, "clone")
	u.CloneProject(u.Dir)

	if regexp.MustCompile(`kubectl (apply|get|npu)`).MatchString(script) {
		u.Env = append(u.Env, "KUBECONFIG="+testcluster.New(t, testcluster.Options{Restricted: true}).Kubeconfig)
	}
	testtool.GuideStep{Script: script, Shown: testtool.Blocks(t, "README.md", "text")[0]}.Check(t, u.Run("set -x\n"+script))
}

func TestEveryCommandOnAPageOfTheManualRuns(t *testing.T) {
	for page, newUser := range map[string]func(*testing.T) *User{
		"kustomize.md": func(t *testing.T) *User { return NewUser(t, "kustomize", "kubectl") },
		"kpt.md":       kptUser,
		"argo-cd.md":   func(t *testing.T) *User { return NewUser(t, "kustomize") },
		"pools.md":     func(t *testing.T) *User { return NewUser(t) },
		"air-gap.md":   func(t *testing.T) *User { return NewUser(t) },
		"flux.md":      func(t *testing.T) *User { return NewUser(t) },
		"workloads.md": func(t *testing.T) *User { return NewUser(t, "kustomize") },
	} {
		t.Run(page, func(t *testing.T) {
			t.Parallel()
			newUser(t).Run("set -x\n" + strings.Join(testtool.Blocks(t, "docs/reference/"+page, "sh"), ""))
		})
	}
}

func TestTheMonitoringGuideShowsWhatItsCommandPrints(t *testing.T) {
	t.Parallel()
	testtool.Guide(t, "monitoring.md").Follow(t, NewUser(t).Run)
}

func TestTheGuideToSeveralClustersRunsAndShowsItsOutput(t *testing.T) {
	t.Parallel()
	testtool.Guide(t, "several-clusters.md").Follow(t, NewReleaseUser(t).Run)
}

func TestAllowingAnEmptyPoolMarksItAndRestartsNothing(t *testing.T) {
	t.Parallel()
	u := NewUser(t)
	const policy = "argo-cd/app/npu-policy.yaml"
	before := u.Parse(u.Run("npu-render render " + policy))
	u.Append(policy, strings.TrimPrefix(testtool.Blocks(t, "docs/reference/argo-cd.md", "yaml")[0], "spec:\n"))
	for id, object := range u.Parse(u.Run("npu-render render " + policy)) {
		want := object.GetKind() == "DaemonSet" && object.GetName() != "npu-agent"
		if marked := object.GetAnnotations()["npu.openfuyao.com/allow-empty"] == "true"; marked != want {
			t.Errorf("%s: marked is %v", id, marked)
		}
		if !reflect.DeepEqual(before[id].Object["spec"], object.Object["spec"]) {
			t.Errorf("%s has another spec", id)
		}
	}
}

func TestEveryOtherOverlayBuildsToWhatItsPolicyRenders(t *testing.T) {
	hosts := []string{
		"argo-cd", "ci", "environments", "flux", "kpt", "kustomize", "kustomize-container", "kustomize-exec", "kustomize-transformer",
	}
	folders, err := os.ReadDir(testtool.Root(t, "overlays"))
	testtool.Must(t, err)
	for _, folder := range folders {
		if !folder.IsDir() || slices.Contains(hosts, folder.Name()) || slices.Contains(jobOverlays, folder.Name()) {
			continue // These have tests of their own.
		}
		t.Run(folder.Name(), func(t *testing.T) {
			t.Parallel()
			u := NewUser(t, "kustomize")
			// The folder alone, as a user would copy it.
			u.Run("npu-render install-plugin; cp -R " + folder.Name() + " ~/copy")
			u.SameAsRender("~/copy/policy.yaml", u.Parse(u.Run(build+"~/copy")))
		})
	}
}

func TestShellCompletionOffersCommandsAndFlags(t *testing.T) {
	t.Parallel()
	u := NewUser(t)
	u.Run("source <(npu-render completion bash); complete -p npu-render; " +
		"for shell in zsh fish powershell; do npu-render completion $shell; done")
	for words, want := range map[string]string{"ren": "render\t", "render policy.yaml --ch": "--check\t"} {
		if got := u.Run("npu-render __complete " + words); !strings.HasPrefix(got, want) {
			t.Errorf("%q completes to %q, want %q", words, got, want)
		}
	}
}

// crane needs a registry. This one prints what "crane digest" does: a digest, or nothing and an error.
func TestTheManualsPipePinsEveryImageOrNone(t *testing.T) {
	t.Parallel()
	u := NewUser(t)
	u.standIn("crane", `#!/bin/bash
[[ $1 == digest && $2 != *"${MISSING:-no such image}"* ]] || { echo "Error: MANIFEST_UNKNOWN" >&2; exit 1; }
[[ $2 == *@* ]] && echo "${2#*@}" || echo "sha256:$(echo "$2" | sha256sum | cut -c-64)"
`)
	unpinned := u.Read("flux/policy.yaml") + "  images: {requireDigests: true}\n"
	u.Write("policy.yaml", unpinned)
	pipe := testtool.Blocks(t, "docs/reference/air-gap.md", "shell")[0]

	u.Fails(1, "export MISSING=noded; "+pipe, "noded:v7.3.0@")
	u.Fails(1, "trap '' XFSZ; ulimit -f 1; "+pipe, "is unchanged", "file too large")
	if u.Read("policy.yaml") != unpinned || strings.Contains(u.Run("ls -A"), ".npu-render") {
		t.Errorf("a failure left its mark:\n%s", u.Run("ls -A; cat policy.yaml"))
	}
	u.Run(pipe + "npu-render validate policy.yaml")
	if again := u.Run(pipe); !strings.Contains(again, " 0 digests written") {
		t.Errorf("the second run says %s", again)
	}
}

func TestAReleaseRendersEveryOverlayWithItsOwnAgentAndNoWarning(t *testing.T) {
	t.Parallel()
	u := NewReleaseUser(t)
	policies, err := filepath.Glob(testtool.Root(t, "overlays", "*", "policy.yaml"))
	if err != nil || len(policies) == 0 {
		t.Fatalf("no overlay has a policy: %v", err)
	}
	digest := regexp.MustCompile(`npu-agent:\S+(@\S+)`).FindStringSubmatch(u.Run("npu-render version"))[1]
	for _, policy := range policies {
		// Under a mirror, the image keeps only its digest.
		testtool.Contains(t, u.Run("npu-render render --strict '"+policy+"' | grep 'image: .*npu-agent'"), digest)
	}
}
