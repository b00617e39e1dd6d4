package cli

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/npu-render/npu-render/fn/node"
	"github.com/npu-render/npu-render/test/rig/testtool"
)

func TestTheGuidesOnAdoptionCanBeFollowed(t *testing.T) {
	for _, c := range []struct {
		page, earlier string
		ownedFrom     int
	}{{"come-from-mindcluster.md", "chart", 99}, {"come-from-the-operator.md", "operator", 2}} {
		t.Run(c.earlier, func(t *testing.T) {
			w := newWorld(t)
			w.boot(discovered("infer", node.Chip310P, "d500", ""),
				discovered("train-1", node.Chip910B, "d802", "module-910b-8"), discovered("train-2", node.Chip910B, "d802", "module-910b-8"))
			// The old device plugins' pods need these.
			w.apply(`{apiVersion: v1, kind: ConfigMap, metadata: {name: own-fault-codes, namespace: kube-system, labels: {test: x}}}
---
{apiVersion: node.k8s.io/v1, kind: RuntimeClass, metadata: {name: npu, labels: {test: x}}, handler: npu}`)
			w.create("testdata/earlier/"+c.earlier+".yaml", c.ownedFrom)
			w.awaitPlugins(3)
			terminal := w.terminal(t.TempDir())
			terminal("git init -qb main; git remote add origin https://git.example.com/platform/fleet.git")
			// These programs are of no release, and so know no image for the CI job.
			testtool.Guide(t, c.page, "init npu flux", "init npu flux --ci-image "+testtool.RendererImage).Follow(t, terminal)
		})
	}
}

func TestTheGuideToSharingCardsCanBeFollowed(t *testing.T) {
	w := newWorld(t)
	w.boot(sharingHost(t, "infer-1", node.Chip310P, nil))
	policy := w.sync(sharingStack + "pools:\n- name: infer\n  chip: 310P")
	w.npu("wait", "-f", policy, "--nodes", "1").exits(exitOK)
	terminal, steps := w.terminal(filepath.Dir(policy)), testtool.Guide(t, "share-cards.md")
	const untilMerged = 2
	steps[:untilMerged].Follow(t, terminal)
	// The guide tells its reader that the agent takes a while to read the new policy.
	w.eventually([]string{"upgrade"}, exitOK, "layout none -> static")
	steps[untilMerged:].Follow(t, terminal)
	w.hasChips("infer-1", 2)
}

// terminal runs scripts in dir, with the real programs. They only wait less long.
func (w *world) terminal(dir string) func(script string) string {
	t := w.t
	testtool.Program(t, "npu-render")
	path := []string{filepath.Dir(testtool.Program(t, "kubectl-npu")), filepath.Dir(testtool.Require(t, "kubectl")), os.Getenv("PATH")}
	hurry := strings.NewReplacer("npu adopt", "npu adopt --settle 0s --interval 200ms", "npu test", "npu test --interval 200ms",
		"npu upgrade", "npu upgrade --interval 200ms", "npu wait", "npu wait --interval 200ms")
	shell := testtool.Shell{Dir: dir, Env: []string{"KUBECONFIG=" + w.Kubeconfig, "KUBECACHEDIR=" + dir, "PATH=" + strings.Join(path, ":")}}
	return func(script string) string { return shell.Run(t, hurry.Replace(script), 0) }
}
