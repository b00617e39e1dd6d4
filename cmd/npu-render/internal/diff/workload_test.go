package diff

import (
	"strings"
	"testing"

	"github.com/npu-render/npu-render/fn/node"
	"github.com/npu-render/npu-render/internal/catalog"
)

func job(pod string) string {
	return strings.NewReplacer("apps/v1", "batch/v1", "DaemonSet", "Job").Replace(daemonSet("a", pod))
}

func TestAJobWithAnotherTemplateMustBeReplaced(t *testing.T) {
	before := job(`{containers: [{name: c, image: "a:1"}]}`)
	report := compare(t, before, job(`{hostPID: true, containers: [{name: c, image: "a:1"}]}`))
	same(t, []string{"spec.template"}, report.Objects[0].Immutable)
	same(t, Restart, report.Workloads[0].Pods)
	same(t, []string{"hostPID"}, report.HostAccess[0].Access)

	report = compare(t, before, job(`{dnsPolicy: ClusterFirst, containers: [{name: c, image: "a:1"}]}`))
	same(t, Update, report.Objects[0].Action)
	same(t, Keep, report.Workloads[0].Pods)
}

func TestAComponentWithSeveralWorkloadsInAPoolIsNamedOnce(t *testing.T) {
	both := func(pod string) string {
		return daemonSet("a", pod) + strings.Replace(daemonSet("a", pod), "noded-a", "second-a", 1)
	}
	starts := compare(t, "", both("{}")+job("{}")).starts(strings.TrimSpace, 0)
	if len(starts) != 1 || starts[0].text != "nodeD in pool a" {
		t.Errorf("got %v", starts)
	}
	restarts := compare(t, both("{}"), both("{hostPID: true}")).workloads(strings.TrimSpace, 0, Restart)
	if len(restarts) != 1 || restarts[0].text != "nodeD in pool a: new hostPID; one node at a time" {
		t.Errorf("got %v", restarts)
	}
}

func TestAFlagChangesTheEffectOnJobsHoweverItIsSpelt(t *testing.T) {
	runtime, _ := catalog.Find(node.OCIRuntime)
	usual, always := runtime.Jobs.Restart, runtime.Jobs.RestartWith[0].Effect
	installer := func(args string) string {
		return strings.Replace(daemonSet("a", "{containers: [{name: c, args: ["+args+"]}]}"), "nodeD", string(node.OCIRuntime), 1)
	}
	for args, want := range map[string]string{
		"--restart=always": always, "--restart, always": always, "--restart=idle": usual, "--restart=always, --restart=idle": usual,
	} {
		same(t, want, compare(t, installer(""), installer(args)).Workloads[0].Jobs)
	}
}
