package engine

import (
	"log/slog"
	"strings"
	"testing"

	"github.com/npu-render/npu-render/cmd/npu-setup/internal/host"
	"github.com/npu-render/npu-render/cmd/npu-setup/internal/step"
	"github.com/npu-render/npu-render/fn/node"
	"github.com/npu-render/npu-render/internal/host/hostrecord"
	"github.com/npu-render/npu-render/test/rig/hosttree"
)

func TestAFailedRestoreIsNotLostBehindAWait(t *testing.T) {
	// Someone else has edited the first file, and the second can no longer be read.
	tree := hosttree.New(t).File("/etc/a.toml", "theirs = 1\n").File("/etc/b.toml/now-a-directory", "").
		File(hostrecord.Dir+"/job-ociRuntime.json", `{"work": {"swaps": [
			{"path": "/etc/a.toml", "old": "", "new": "bmV3"}, {"path": "/etc/b.toml", "old": "", "new": "bmV3"}]}}`)
	h := host.Host{Root: tree.Root, Log: slog.New(slog.DiscardHandler)}
	_ = step.Work(t.Context(), h, node.OCIRuntime, Work) // The record is what the pod and the agent read.
	record, err := hostrecord.Read(tree.Root)
	if err != nil {
		t.Fatal(err)
	}
	got := record.Steps[node.OCIRuntime]
	namesBoth := strings.Contains(got.Message, "editing /etc/a.toml") && strings.Contains(got.Message, "could not be put back: /etc/b.toml")
	if got.State != node.StepFailed || !namesBoth {
		t.Errorf("got %s: %s", got.State, got.Message)
	}
}
