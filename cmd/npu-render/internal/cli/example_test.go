package cli

import (
	"strings"
	"testing"

	"github.com/npu-render/npu-render/cmd/internal/exit"
)

const (
	slice = "huawei.com/Ascend310P-4c.3cpu"
	whole = "huawei.com/Ascend310P"
)

var (
	staticPool  = withPool("infer", twoSlices)
	allCutPool  = withPool("infer", strings.Replace(twoSlices, ", chips: [0, 1]", "", 1))
	dynamicPool = withPool("infer", "sharing: {mode: dynamic}")
	dynamic910B = strings.Replace(dynamicPool, "310P", "910B", 1)
	sharedPool  = withPool("infer", fourShares)
	softPool    = strings.Replace(withPool("infer", "sharing: {mode: soft}"), "310P", "910B", 1) + "  release: v26.1.0\n"
)

func exampleFor(policy, wish string) outcome {
	return outcomeOf(policy, append([]string{"example", "-"}, strings.Fields(wish)...)...)
}

func TestAnExampleAsksForThePoolsRealResourceAndPassesCheck(t *testing.T) {
	for _, c := range []struct{ policy, wish, want string }{
		{staticPool, "", slice + ": 1"},
		{staticPool, "--kind deployment --nodes 3", "the pool also offers " + whole + "."},
		{staticPool, "--kind volcano-job", slice + ": 1"},
		{staticPool, "--kind ascendjob", slice + ": 1"},
		{staticPool, "--resource Ascend310P --cards 2", whole + ": 2"},
		{allCutPool, "--resource " + slice, slice + ": 1"},
		{dynamicPool, "--cards 4", "huawei.com/npu-core: 4"},
		{dynamicPool, "--kind deployment --nodes 2 --cards 32", "huawei.com/npu-core: 32"},
		{dynamic910B, "--kind ascendjob", "A chip of 20 cores takes 5 or 10"},
		{sharedPool, "--kind deployment --nodes 2", "each card 4 times"},
		{softPool, "--cards 25", "deploy-name: npu-pod"},
		{softPool, "--kind deployment --nodes 8", "mountPath: /etc/ld.so.preload"},
		{softPool, "--kind volcano-job", "huawei.com/Ascend910: 50"},
		{softPool, "--kind ascendjob", "path: /opt/enpu/vcann-rt/lib/libvruntime.so"},
	} {
		job := exampleFor(c.policy, c.wish).expect(t, exit.OK, c.want).stdout
		outcomeOf(job, "check", "--strict", savedPolicy(t, c.policy), "-").expect(t, exit.OK)
	}
}

func TestARefusedExampleNamesWhatThePoolOffers(t *testing.T) {
	for _, c := range []struct{ policy, wish, want string }{
		{staticPool, "--cards 2", "allows 1; the pool also offers " + whole + "\n"},
		{staticPool, "--resource Ascend310P --cards 3", "allows 1 or 2; the pool also offers " + slice},
		{staticPool, "--resource Ascend310P-2c", "offers " + whole + " and " + slice + ", and no huawei.com/Ascend310P-2c"},
		{staticPool, "--kind ascendjob --nodes 2", "cannot train together; use one node, or a Deployment; the pool also offers " + whole},
		{allCutPool, "--resource Ascend310P", "offers " + slice + ", and no " + whole},
		{dynamicPool, "--cards 10", "allows 1, 2, 4, 8, 16, 24 or 32"},
		{dynamicPool, "--resource Ascend310P", "offers huawei.com/npu-core, and no"},
		{sharedPool, "--cards 2", "allows 1"},
		{softPool, "--cards 101", "allows 1 to 100"},
		{softPool, "--kind deployment --nodes 5 --cards 60", "holds 4 of 60 percent, not 5"},
	} {
		exampleFor(c.policy, c.wish).expect(t, exit.Failed, c.want)
	}
}

func TestCheckSpeaksInThePoolsRealResources(t *testing.T) {
	const (
		selector = "npu.openfuyao.com/pool: infer"
		anywhere = "kubernetes.io/os: linux"
		name     = "app.kubernetes.io/name: npu-pod"
	)
	labelled := func(label string) []string { return []string{name, name + "\n    " + label} }
	besideWhole := withPool("infer", "nodeSelector: {use: slices}, "+twoSlices) + "  - {name: whole, chip: 310P, nodeSelector: {use: whole}}\n"
	for _, c := range []struct {
		policy, wish string
		// edits holds pairs of an old and a new text.
		edits []string
		want  string
	}{
		{staticPool, "", []string{"4c.3cpu", "2c"}, `pool "infer" has 2 x vir04_3c on chips 0, 1, and offers no huawei.com/Ascend310P-2c`},
		{staticPool, "", []string{"4c.3cpu", "2c", selector, anywhere}, "Ask for " + whole + " or " + slice},
		{staticPool, "", []string{"4c.3cpu", "4c3cpu"}, "The nearest resource of this stack is " + slice},
		{staticPool, "", []string{"cpu: 1", "cpu: 2"}, "a container can have one static vNPU, not 2"},
		{staticPool, "--resource Ascend310P", []string{"310P: 1", "310P: 3"}, "offer 2 uncut, not 3"},
		{besideWhole, "--pool infer", []string{"4c.3cpu", "2c", selector, anywhere}, `only if pool "whole" has such slices, cut by hand`},
		{allCutPool, "", []string{"-4c.3cpu", ""}, "Ask for " + slice + ", as"},

		{dynamicPool, "", []string{"npu-core", "Ascend310P"}, "has dynamic slices, and offers no " + whole},
		{dynamicPool, "", []string{"core: 1", "core: 3"}, "Ask for 1, 2 or 4 cores, or a multiple of a chip's 8."},
		{dynamicPool, "", []string{"core: 1", "core: 10"}, "a pod of 10 runs only on a larger model"},
		{dynamicPool, "", []string{"core: 1", "core: 40"}, "offer at most 32 cores, not 40"},
		{dynamicPool, "", []string{"ring-controller.atlas", "other"}, "that of v7.3.0 crashes"},
		{dynamicPool, "", labelled(`vnpu-dvpp: "yes"`), `takes "yes" only from a pod of 4 cores, not of 1`},
		{dynamicPool, "--cards 4", labelled("vnpu-dvpp: some"), `error JobSharing`},
		{dynamicPool, "", labelled("vnpu-level: top"), `does not know "top", and passes over it`},
		{dynamic910B, "", labelled("vnpu-level: high"), `takes "high" only from a pod of 10 cores, not of 5`},

		{softPool, "", []string{"deploy-name", "other"}, "the device plugin writes no quota"},
		{softPool, "", []string{"/etc/ld.so.preload", "/etc/other"}, "does not preload it"},
		{softPool, "", []string{"fixed-share", "fixed"}, "Write elastic, fixed-share or best-effort."},
		{softPool, "--kind deployment", []string{"replicas: 1", "replicas: 9"}, `one of pool "infer" holds 8 of 50 percent`},
	} {
		job := strings.NewReplacer(c.edits...).Replace(exampleFor(c.policy, c.wish).expect(t, exit.OK).stdout)
		policy := strings.Replace(c.policy, "  pools:\n", "  pools:\n  - {name: default, enabled: false}\n", 1)
		outcomeOf(job, "check", "--strict", savedPolicy(t, policy), "-").expect(t, exit.Failed, c.want)
	}
}
