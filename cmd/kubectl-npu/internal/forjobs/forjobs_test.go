package forjobs

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/npu-render/npu-render/cmd/kubectl-npu/internal/settings"
	"github.com/npu-render/npu-render/cmd/kubectl-npu/internal/stack"
	"github.com/npu-render/npu-render/fn"
	"github.com/npu-render/npu-render/fn/node"
	"github.com/npu-render/npu-render/fn/policy"
	"github.com/npu-render/npu-render/internal/ascend"
	"github.com/npu-render/npu-render/internal/ascend/version"
	"github.com/npu-render/npu-render/internal/catalog/kinds"
	"github.com/npu-render/npu-render/internal/workload"
	"github.com/npu-render/npu-render/test/rig/testtool"
)

// synced returns what a cluster holds once a policy's objects are applied.
func synced(t *testing.T, result fn.Result) (live *stack.Stack, scheduler *settings.Scheduler) {
	live = &stack.Stack{Config: &result.Agent}
	for _, rendered := range result.Objects {
		if rendered.Kind == kinds.CRD.Kind {
			continue
		}
		object, err := stack.DecodeRendered(rendered)
		if err != nil {
			t.Fatal(err)
		}
		workloads, err := stack.DecodeWorkloads(object)
		if text := settings.ConfigData(object)[ascend.SchedulerConfigKey]; text != "" {
			scheduler, err = settings.ReadScheduler(text)
		}
		if err != nil {
			t.Fatal(err)
		}
		live.Workloads = append(live.Workloads, workloads...)
	}
	return live, scheduler
}

func render(t *testing.T, file string) fn.Result {
	text, err := os.ReadFile(file)
	if err != nil {
		t.Fatal(err)
	}
	return fn.Render(policy.Decode(file, text), nil)
}

// comparison leaves out the defaults of jobs, which the API server has applied to a live one, and what no workload shows.
var comparison = cmp.Options{
	cmpopts.IgnoreFields(workload.Stack{}, "DefaultsQueue", "DeviceClasses", "OnlySoftVNPUs"),
	cmpopts.EquateEmpty(), cmpopts.EquateComparable(version.Version{}),
	cmpopts.SortSlices(func(a, b workload.Pool) bool { return a.Name < b.Name }),
}

func TestALiveStackIsDescribedAsItsPolicyIs(t *testing.T) {
	files, _ := filepath.Glob(testtool.Root(t, "testdata/render/*/policy.yaml"))
	if len(files) == 0 {
		t.Fatal("no policies")
	}
	for _, file := range files {
		result := render(t, file)
		if diff := cmp.Diff(result.Stack, Of(synced(t, result)), comparison); diff != "" {
			t.Errorf("%s: (-policy +live)\n%s", file, diff)
		}
	}
}

func TestTheFirstAgentsConfigurationIsEnough(t *testing.T) {
	result := render(t, testtool.Root(t, "overlays/pools/policy.yaml"))
	live, scheduler := synced(t, result)
	live.Config.SetSettings(node.Settings{})
	if diff := cmp.Diff(result.Stack, Of(live, scheduler), comparison); diff != "" {
		t.Errorf("(-policy +live)\n%s", diff)
	}
}

func TestWithoutTheAgentThePoolsComeFromTheWorkloads(t *testing.T) {
	live, scheduler := synced(t, render(t, testtool.Root(t, "overlays/pools/policy.yaml")))
	live.Config = nil
	pool, found := Of(live, scheduler).Pool("train")
	if !found || !pool.VolcanoPicks || pool.RuntimeClass != "ascend" || pool.Chip != "" {
		t.Errorf("got %+v", pool)
	}
}
