package gitops

import (
	"testing"

	"github.com/npu-render/npu-render/test/rig/testtool"
)

const renderDirectory = "npu-render render flux/policy.yaml -o flux/rendered"

func TestARenderedDirectoryBuildsToTheSameObjects(t *testing.T) {
	t.Parallel()
	u := NewUser(t, "kustomize")
	u.Append("flux/policy.yaml", awkward)
	u.Run(renderDirectory)
	u.SameAsRender("flux/policy.yaml", u.Parse(u.Run("kustomize build flux/rendered")))
	u.Run(renderDirectory + " --check")
	u.Fails(1, "npu-render render flux/rendered", "is a rendered directory")
}

func TestCheckNamesWhatIsStaleAndNoFailureChangesTheDirectory(t *testing.T) {
	t.Parallel()
	u := NewUser(t)
	u.Fails(1, renderDirectory+" --check", "does not exist")
	u.Fails(2, "npu-render render flux/policy.yaml --check", "--check needs")
	u.Fails(2, "npu-render render flux/policy.yaml --write", "--write needs")
	u.Fails(2, "npu-render render flux/policy.yaml -o ''", "needs a directory")
	u.Fails(1, "npu-render render flux/policy.yaml -o flux", "did not write it")
	u.Run(renderDirectory)

	const agent = "agent/daemonset_npu-system_npu-agent.yaml"
	u.Append("flux/rendered/"+agent, "# Mine.\n")
	before := u.snapshot("flux/rendered")
	u.Append("flux/policy.yaml", "  clusterd: {managed: false}\n  agent: {gate: continuous}\n")
	u.Fails(1, renderDirectory+" --check",
		agent+": edited by hand", "clusterd/deployment_mindx-dl_clusterd.yaml: no longer rendered",
		"agent/configmap_npu-system_npu-agent.yaml: out of date")
	u.Fails(1, renderDirectory, "edited by hand: "+agent)
	u.Fails(1, renderDirectory+" --force --strict", "AgentImage")
	// No file may grow past 1 KiB, as on a full disk.
	u.Fails(1, "trap '' XFSZ; ulimit -f 1; "+renderDirectory+" --force", "file too large")
	if after := u.snapshot("flux/rendered"); after != before {
		t.Errorf("the directory changed:\n%s\nbecame\n%s", before, after)
	}

	u.Run(renderDirectory + " --force")
	u.Run(renderDirectory + " --check; test ! -e flux/rendered/clusterd")
}

func TestOneCommandRendersEveryClusterOrNone(t *testing.T) {
	t.Parallel()
	u := NewReleaseUser(t)
	u.Run(`npu-render init 'npu [1]' flux --cluster east,west; git add .; git commit -qm first; npu-render render 'npu [1]' --check`)
	const cd = "cd 'npu [1]'; "
	u.Append("npu [1]/base/policy.yaml", "  clusterd: {managed: false}\n")
	u.Fails(1, cd+"npu-render render . --check", "clusters/east/rendered is stale", "clusters/west/rendered is stale")
	u.Fails(1, cd+"npu-render example .", "give the folder of one cluster: clusters/east, clusters/west")

	u.Append("npu [1]/clusters/west/patch.yaml", "spec: {nope: 1}\n")
	u.Fails(1, cd+"npu-render render . --write", "clusters/west/patch.yaml:8")
	testtool.Equal(t, "what a failure has changed", u.Run("git status --porcelain -- '*/rendered/*'"), "")

	u.Run(cd + "git checkout clusters/west; npu-render render . --write; npu-render render . --check")
	u.Run(cd + "test ! -e clusters/east/rendered/clusterd; test ! -e clusters/west/rendered/clusterd")
	report := u.Run(cd + "rm -r clusters/east; npu-render diff --base main --summary .")
	testtool.Contains(t, report, "clusters/east: removed", "clusters/west: changed")
}

func TestAFindingInABaseIsReportedOnceForAllItsClusters(t *testing.T) {
	t.Parallel()
	u := NewReleaseUser(t)
	u.Run("npu-render init npu flux --cluster east,west; echo '  nope: 1' >>npu/base/policy.yaml")
	u.Fails(1, "npu-render validate npu", "(in npu/clusters/east, npu/clusters/west)", "\n1 error\n")
}
