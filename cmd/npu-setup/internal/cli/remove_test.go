package cli

import (
	"os"
	"strings"
	"testing"

	"github.com/npu-render/npu-render/cmd/npu-setup/internal/step"
	"github.com/npu-render/npu-render/internal/host/hostrecord"
	"github.com/npu-render/npu-render/test/rig/hosttree"
	"github.com/npu-render/npu-render/test/rig/testtool"
)

func runRemove(t *testing.T, tree *hosttree.Host, wantExit int, phrases ...string) {
	t.Helper()
	var output strings.Builder
	if exit := Run(t.Context(), []string{"remove", "--host-root=" + tree.Root}, &output, &output); exit != wantExit {
		t.Errorf("exit %d: %s", exit, &output)
	}
	testtool.Contains(t, output.String(), phrases...)
}

func exists(tree *hosttree.Host, hostPath string) bool {
	_, err := os.Lstat(tree.Path(hostPath))
	return err == nil
}

func TestRemoveWritesNothingOnAHostThatWasNeverChanged(t *testing.T) {
	tree := hosttree.New(t)
	runRemove(t, tree, 0, "npu-setup has changed nothing")
	if exists(tree, hostrecord.Dir) {
		t.Error("it made the record's directory")
	}
}

func TestRemoveListsWhatStaysAndFollowsNoSymlink(t *testing.T) {
	const record = `{"version": 1, "steps": {"driver": {"state": "Ready", "installed": "25.3.RC1", "changes": ["added a user"]}}}`
	tree := hosttree.New(t).File(hostrecord.Path, record).File(hostrecord.ProgramPath, "").
		File("/data/packages/driver.zip", "").Symlink(hostrecord.Dir+"/packages", "/data/packages").File(step.BackupDir+"/a.whl.1", "")
	runRemove(t, tree, 0, "leaves driver 25.3.RC1", "leaves the effect of this: added a user",
		"leaves "+step.BackupDir+"/a.whl.1: the copy", "leaves "+hostrecord.Dir+": the record")
	if exists(tree, hostrecord.ProgramPath) || !exists(tree, "/data/packages/driver.zip") {
		t.Error("want the program deleted, and the user's package kept")
	}
}

func TestRemoveKeepsWhatAnUnfinishedInstallNeeds(t *testing.T) {
	tree := hosttree.New(t).File(hostrecord.Path, `{"version": 1}`).File(hostrecord.ProgramPath, "").
		File(hostrecord.Dir+"/job-driver.json", `{"starts": 1, "work": {}}`)
	runRemove(t, tree, 0, "a driver install has not finished; run remove again")
	if !exists(tree, hostrecord.ProgramPath) {
		t.Error("the job's program is gone")
	}
}

func TestRemoveDeletesNoRuntimeWhileItsEngineDoesNotAnswer(t *testing.T) {
	const program = "/var/lib/npu-container-toolkit/runtime/ascend-docker-runtime"
	const record = `{"version": 1, "steps": {"ociRuntime": {"state": "Ready", "engine": {"endpoint": "unix:///run/c.sock", "handler": "a"}}}}`
	tree := hosttree.New(t).File(hostrecord.Path, record).File(program, "")
	runRemove(t, tree, 1, "removal is not finished: no engine answers")
	if !exists(tree, program) {
		t.Error("the runtime is gone")
	}
}
