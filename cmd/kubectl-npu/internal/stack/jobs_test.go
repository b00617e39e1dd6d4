package stack

import (
	"testing"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/yaml"
)

func TestAPodIsAJobOnlyIfItsSpecReachesTheNPUs(t *testing.T) {
	const privileged = `containers: [{securityContext: {privileged: true}}]`
	for name, c := range map[string]struct{ pod, want string }{
		"whole cards": {`spec: {containers: [{resources: {limits: {huawei.com/Ascend910: 8}}}]}`, "requests 8 huawei.com/Ascend910"},
		"a virtual NPU": {`spec: {containers: [{resources: {limits: {huawei.com/Ascend310P-2c: 1}}}]}`,
			"requests 1 huawei.com/Ascend310P-2c"},
		"in an init container": {`spec: {initContainers: [{resources: {limits: {huawei.com/npu-core: 4}}}]}`, "requests 4 huawei.com/npu-core"},
		"under a site's own name": {`spec: {containers: [{resources: {limits: {huawei.com/ascend-1980: 2}}}]}`,
			"requests 2 huawei.com/ascend-1980"},
		"a vNPU": {`spec: {containers: [{resources: {limits: {huawei.com/vnpu-number: 1, huawei.com/vnpu-cores: 50}}}]}`,
			"requests 1 huawei.com/vnpu-number"},
		"a resource claim":      {`spec: {resourceClaims: [{name: npu, resourceClaimTemplateName: t}]}`, HasClaim},
		"zero cards":            {`spec: {containers: [{resources: {limits: {huawei.com/Ascend910: 0}}}]}`, ""},
		"another Huawei device": {`spec: {containers: [{resources: {limits: {huawei.com/roce: 1}}}]}`, ""},
		"a mounted device":      {`spec: {volumes: [{hostPath: {path: /dev//davinci3}}]}`, "mounts /dev/davinci3 without requesting a card"},
		"the runtime's variable": {`spec: {containers: [{env: [{name: ASCEND_VISIBLE_DEVICES, value: "0"}]}]}`,
			"sets ASCEND_VISIBLE_DEVICES without requesting a card"},
		"that variable as void": {`spec: {containers: [{env: [{name: ASCEND_VISIBLE_DEVICES, value: void}]}]}`, ""},
		"privileged with the driver": {`spec: {` + privileged + `, volumes: [{hostPath: {path: /usr/local/Ascend/driver/}}]}`,
			"mounts /usr/local/Ascend/driver and can open every device, without requesting a card"},
		"a storage plugin":     {`spec: {` + privileged + `, volumes: [{hostPath: {path: /dev}}]}`, ""},
		"the library alone":    {`spec: {volumes: [{hostPath: {path: /usr/local/Ascend/driver}}]}`, ""},
		"a job that has ended": {`{spec: {volumes: [{hostPath: {path: /dev/davinci0}}]}, status: {phase: Succeeded}}`, ""},
		"one of the stack's own": {`{metadata: {namespace: mindx-dl, labels: {npu.openfuyao.com/component: nodeD}}, ` +
			`spec: {volumes: [{hostPath: {path: /dev/davinci0}}]}}`, ""},
		"a tenant's, with our label": {`{metadata: {namespace: team, labels: {npu.openfuyao.com/component: nodeD}}, ` +
			`spec: {containers: [{resources: {limits: {huawei.com/Ascend910: 8}}}]}}`, "requests 8 huawei.com/Ascend910"},
	} {
		var pod corev1.Pod
		if err := yaml.UnmarshalStrict([]byte(c.pod), &pod); err != nil {
			t.Fatalf("%s: %v", name, err)
		}
		got := ""
		for _, job := range (Territory{}).JobsAmong([]*corev1.Pod{&pod}, UsesNPUs) {
			got = job.Why
		}
		if got != c.want {
			t.Errorf("%s: got %q, want %q", name, got, c.want)
		}
	}
}
