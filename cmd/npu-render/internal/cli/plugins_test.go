package cli

import (
	"strings"
	"testing"

	"github.com/npu-render/npu-render/cmd/internal/exit"
)

const (
	withDRA = trainingPool + `    devicePlugin: {managed: false}
    dra: {managed: true, kubeletPlugin: {}, softVNPU: {vcannrtInstaller: {}}}
  dra: {deviceClasses: {}}
`
	withVNPU = trainingPool + `    devicePlugin: {managed: false}
    vnpu: {managed: true, clientUpdate: {}, devicePlugin: {deviceSplitCount: 10}}
  volcano: {flavor: vnpu}
`
)

func TestANodeTemplateSaysWhatVNPUAndDRAOffer(t *testing.T) {
	vnpu := outcomeOf(withVNPU, "node-template", "-", "--pool=train").expect(t, exit.OK,
		"huawei.com/vnpu=ready", "npu.openfuyao.com/plugin=vnpu", "huawei.com/vnpu-number=80")
	dra := outcomeOf(withDRA, "node-template", "-", "--pool=train").expect(t, exit.OK,
		"npu.openfuyao.com/plugin=dra", "claims of npu.huawei.com")
	if strings.Contains(vnpu.stdout+dra.stdout, "huawei.com/Ascend910") {
		t.Errorf("the device plugin's resource is promised:\n%s%s", vnpu.stdout, dra.stdout)
	}
}

func TestImagesListsThoseOfVNPUAndDRA(t *testing.T) {
	outcomeOf(withVNPU, "images", "-").expect(t, exit.OK,
		"vnpu/npu-device-plugin:", "vnpu/acl-client-update-910b:", "vnpu/vc-scheduler:", "vnpu/vc-webhook-manager:")
	outcomeOf(strings.Replace(withDRA, "chip: 910B", "chip: A3", 1), "images", "-").expect(t, exit.OK,
		"npu-dra-plugin:", "vnpu/acl-client-update-910c:")
}

func TestDiffSaysWhatJobsMustAskForOnceAPoolChangesItsPlugin(t *testing.T) {
	for changed, asked := range map[string]string{withDRA: "claims of npu.huawei.com", withVNPU: "huawei.com/vnpu-number"} {
		outcomeOf(trainingPool, "diff", "-", savedPolicy(t, changed), "--summary").expect(t, exit.OK, "huawei.com/Ascend910 to "+asked)
	}
	newImage := strings.Replace(withDRA, "kubeletPlugin: {}", "kubeletPlugin: {imageSpec: {tag: v2}}", 1)
	outcomeOf(withDRA, "diff", "-", savedPolicy(t, newImage), "--summary").expect(t, exit.OK, "No pod restarts", "until each pod is deleted")
}
