package gitops

import (
	"strings"
	"testing"

	"github.com/npu-render/npu-render/internal/ascend"
)

// jobOverlays hold a workload, and no policy.
var jobOverlays = []string{"pytorch-training", "vllm-serving"}

func TestTheJobOverlaysSuitEachRecentRelease(t *testing.T) {
	t.Parallel()
	u := NewUser(t, "kustomize")
	for _, overlay := range jobOverlays {
		u.Run("kustomize build " + overlay + " > built.yaml")
		for _, release := range []string{"v7.3.0", "v26.1.0"} {
			u.Run("npu-render init --release " + release + " > policy.yaml; npu-render check --strict policy.yaml built.yaml")
		}
		u.Fails(1, "grep -v runtimeClassName built.yaml | npu-render check policy.yaml -", "JobRuntime")
	}
	if image := ascend.Chip910B.TorchImage(); !strings.Contains(u.Read("pytorch-training/job.yaml"), image) {
		t.Errorf("the training overlay does not use %s", image)
	}
}

// The variables are those that the trainer gives the second of two pods with eight cards.
func TestTheTrainingOverlayStartsAProcessForEachCard(t *testing.T) {
	t.Parallel()
	u := NewUser(t)
	u.standIn("torchrun", "#!/bin/sh\necho \"$@\"\n")
	got := u.Run("WORLD_SIZE=16 LOCAL_WORLD_SIZE=8 RANK=1 MASTER_ADDR=10.0.0.7 MASTER_PORT=2222 bash pytorch-training/launch.sh")
	const want = "--nnodes 2 --nproc-per-node 8 --node-rank 1 --master-addr 10.0.0.7 --master-port 2222 pytorch-training/train.py\n"
	if got != want {
		t.Errorf("torchrun got %q", got)
	}
}

func TestKustomizeShowsWhyAJobAmongItsObjectsWouldNotRun(t *testing.T) {
	t.Parallel()
	u := NewUser(t, "kustomize")
	u.Run("grep -v runtimeClassName vllm-serving/deployment.yaml > kustomize-transformer/llm.yaml")
	out := u.Run("cd kustomize-transformer; kustomize edit add resource llm.yaml; " + buildExec + ". 2>&1")
	if !strings.Contains(out, "warning JobRuntime: Deployment llm") || !strings.Contains(out, "vllm-ascend") {
		t.Errorf("got %.2000s", out)
	}
}
