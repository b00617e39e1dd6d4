package cli

import (
	"strings"
	"testing"

	"github.com/npu-render/npu-render/cmd/internal/exit"
)

// withPool adds a pool of four 310P cards, with some more fields.
func withPool(name, fields string) string {
	return quietPolicy + "  pools:\n  - {name: " + name + ", chip: 310P, devices: 4, " + fields + "}\n"
}

const (
	twoSlices  = "sharing: {mode: static, slices: [{template: vir04_3c, count: 2, chips: [0, 1]}]}"
	fourShares = "sharing: {mode: shared, count: 4}"
	rawShares  = "devicePlugin: {flags: {shareDevCount: 4, volcanoType: false}}"
)

func TestDiffSaysWhichNodesAreCutAnewAndWhen(t *testing.T) {
	const (
		inPlace  = "the nodes of pool infer (chip 310P): "
		approved = "\n      A node that offers cards stays as it is until kubectl npu upgrade"
		atOnce   = "\n      The device plugin changes at once"
		pruned   = "\n      The old pool's device plugin is pruned"
		cut      = "2 x vir04_3c on chips 0, 1"
		shares   = "each card shared by 4 pods"
	)
	infer := func(fields string) string { return withPool("infer", fields) }
	byDefault := func(fields string) string { return withPool("default", fields) }
	for _, c := range []struct{ before, after, want string }{
		{infer(""), infer(twoSlices), inPlace + "whole cards to " + cut + approved},
		{infer(twoSlices), infer(fourShares), inPlace + cut + " to " + shares + approved},
		{infer(fourShares), infer("sharing: {mode: none}"), inPlace + shares + " to whole cards" + approved},
		{infer(rawShares), infer(fourShares), inPlace + shares + " as before, set in another way" + approved},
		{quietPolicy, infer(twoSlices), "the nodes that go from pool default to infer (chip 310P): whole cards to " + cut + approved},
		{infer(""), withPool("serve", fourShares), "to serve (chip 310P): whole cards to " + shares + pruned},
		{infer(fourShares), infer(""), inPlace + shares + " to whole cards" + atOnce},
		{infer(fourShares), quietPolicy, "from pool infer to default (chip 310P): " + shares + " to whole cards" + atOnce},
		{infer(""), infer(rawShares), inPlace + "whole cards to " + shares + atOnce},
		{infer("sharing: {mode: none}"), infer(rawShares), atOnce + ", and may give a card that a job is using to another. With the pool's"},
		{infer(rawShares), withPool("serve", "sharing: {mode: none}"), shares + " to whole cards" + atOnce},
		{byDefault(rawShares), byDefault(rawShares) + "  - {name: infer, chip: 310P, sharing: {mode: none}}\n", "whole cards" + atOnce},
		{infer("sharing: {mode: dynamic}"), infer(fourShares), "at once. The scheduler changes at once too, and places no new job"},
		{infer(twoSlices), infer(""), inPlace + cut + " to whole cards\n      The nodes keep their slices"},
	} {
		outcomeOf(c.after, "diff", "--summary", "--fail-on=layout", savedPolicy(t, c.before), "-").expect(t, exit.Failed, c.want)
	}
	firstGeneration := quietPolicy + "  pools:\n  - {name: default, chip: '910', sharing: {mode: static, slices: [{template: vir04}]}}\n"
	for _, c := range []struct{ before, after string }{
		{infer("sharing: {mode: none}"), infer("")},
		{infer(twoSlices), infer(strings.Replace(twoSlices, "0, 1", "1, 0", 1))},
		{infer(fourShares), withPool("serve", fourShares)},
		{byDefault(fourShares), byDefault(fourShares) + "  - {name: train, chip: 910B}\n"},
		{firstGeneration, firstGeneration + "  - {name: train, chip: 910B}\n"},
	} {
		outcomeOf(c.after, "diff", "--fail-on=layout", savedPolicy(t, c.before), "-").expect(t, exit.OK)
	}
}

func TestASyncOfALayoutRestartsNoPodAndNamesOnlyResourcesThatGo(t *testing.T) {
	whole := savedPolicy(t, withPool("infer", ""))
	outcomeOf(withPool("infer", twoSlices), "diff", "--fail-on=restart,resource", whole, "-").
		expect(t, exit.OK, "until kubectl npu upgrade replaces each pod", "Images\n  sharing in pool infer: ")
	outcomeOf(withPool("infer", strings.Replace(twoSlices, "0, 1", "0, 1, 2, 3", 1)), "diff", whole, "-").
		expect(t, exit.OK, "huawei.com/Ascend310P to huawei.com/Ascend310P-4c.3cpu in pool infer")
}

func TestANodeTemplateHasThePoolsRealResources(t *testing.T) {
	soft := strings.Replace(withPool("infer", "sharing: {mode: soft}"), "310P", "910B", 1) + "  release: v26.0.0\n"
	for policy, want := range map[string][]string{
		withPool("infer", twoSlices):                  {"offers: huawei.com/Ascend310P=2; huawei.com/Ascend310P-4c.3cpu=4\n"},
		withPool("infer", fourShares):                 {"offers: huawei.com/Ascend310P=16\n"},
		withPool("infer", "sharing: {mode: dynamic}"): {"offers: huawei.com/npu-core=32\n"},
		soft: {"offers: huawei.com/Ascend910=400\n", "huawei.com/scheduler.chip1softsharedev.enable=true"},
	} {
		outcomeOf(policy, "node-template", "-", "--pool=infer").expect(t, exit.OK, want...)
	}
}
