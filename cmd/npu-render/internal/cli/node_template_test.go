package cli

import (
	"maps"
	"regexp"
	"slices"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	kubelet "k8s.io/kubelet/config/v1beta1"
	"sigs.k8s.io/yaml"
)

const trainingPool = quietPolicy + `  pools:
  - name: train
    chip: 910B
    devices: 8
    acceleratorType: module-910b-8
    nodeSelector: {example.com/rack: "01", node-role.kubernetes.io/npu: "",
      node.kubernetes.io/instance-type: big, kubernetes.io/arch: arm64}
    requirements: [{key: example.com/generation, operator: Gt, values: ["2"]}]
    taints: [{key: example.com/train, value: "true", effect: NoSchedule}]
    startupTaints: [{key: example.com/cni, effect: NoExecute}]
    host: {kubeletRoot: /data/kubelet, runtimeEndpoint: /run/k0s/containerd.sock}
`

func TestTheKubeletDropInDecodesStrictlyAndHasOnlyLabelsThatAKubeletMaySet(t *testing.T) {
	out := outcomeOf(trainingPool, "node-template", "-", "--pool=train").expect(t, 0,
		"--node-labels=accelerator=huawei-Ascend910,accelerator-type=module-910b-8,example.com/rack=01,host-arch=huawei-arm,"+
			"node.kubernetes.io/instance-type=big,npu.openfuyao.com/pool=train,openfuyao.com/npu.present=\n",
		"--root-dir=/data/kubelet\n", "kubectl: node-role.kubernetes.io/npu=\n",
		"example.com/generation Gt 2; kubernetes.io/arch=arm64\n", "huawei.com/Ascend910=8")
	var config kubelet.KubeletConfiguration
	if err := yaml.UnmarshalStrict([]byte(out.stdout), &config); err != nil {
		t.Fatal(err)
	}
	want := []corev1.Taint{
		{Key: "example.com/train", Value: "true", Effect: "NoSchedule"},
		{Key: "example.com/cni", Effect: "NoExecute"},
		{Key: "npu.openfuyao.com/not-ready", Effect: "NoSchedule"},
	}
	if config.GroupVersionKind() != kubelet.SchemeGroupVersion.WithKind("KubeletConfiguration") ||
		!slices.Equal(config.RegisterWithTaints, want) ||
		config.ContainerRuntimeEndpoint != "unix:///run/k0s/containerd.sock" {
		t.Errorf("the drop-in is\n%s", out.stdout)
	}
}

func TestAutoscalerTagsLeaveStartupTaintsToItsFlags(t *testing.T) {
	out := outcomeOf(trainingPool, "node-template", "-", "--pool=train", "--format=cluster-autoscaler").
		expect(t, 0, "--startup-taint=example.com/cni; --startup-taint=npu.openfuyao.com/not-ready\n")
	var tags map[string]string
	if err := yaml.UnmarshalStrict([]byte(out.stdout), &tags); err != nil {
		t.Fatal(err)
	}
	const prefix = "k8s.io/cluster-autoscaler/node-template/"
	maps.DeleteFunc(tags, func(key, _ string) bool {
		return regexp.MustCompile("/label/(accelerator|node|kube|open)").MatchString(key)
	})
	if want := map[string]string{
		prefix + "label/example.com/rack": "01", prefix + "label/npu.openfuyao.com/pool": "train",
		prefix + "label/host-arch":         "huawei-arm",
		prefix + "taint/example.com/train": "true:NoSchedule", prefix + "resources/huawei.com/Ascend910": "8",
	}; !maps.Equal(tags, want) {
		t.Errorf("the tags are %v", tags)
	}
}

func TestNoTemplateHasAGateTaintThatNothingWouldRemove(t *testing.T) {
	const start = "apiVersion: npu.openfuyao.com/v1\nkind: NPUClusterPolicy\nspec: {driver: {managed: false}, agent: "
	for agent, want := range map[string]bool{"{}": true, "{gate: none}": false, "{managed: false}": false} {
		out := outcomeOf(start+agent+"}", "node-template", "-").expect(t, 0)
		if has := regexp.MustCompile("key: npu.openfuyao.com/not-ready").MatchString(out.stdout); has != want {
			t.Errorf("with agent %s:\n%s", agent, out.stdout)
		}
	}
}

func TestAPoolsHashChangesOnlyWhenItsNodesWould(t *testing.T) {
	hashOf := func(pool string) string {
		out := outcomeOf(quietPolicy+"  pools: [{name: a, "+pool+"}]\n", "node-template", "-", "--pool=a").expect(t, 0)
		return regexp.MustCompile(`hash (\w+)`).FindStringSubmatch(out.stdout)[1]
	}
	const pool = "nodeSelector: {r: a}, requirements: [{key: z, operator: In, values: [p, q]}]"
	original := hashOf(pool)
	for changed, same := range map[string]bool{
		"requirements: [{key: z, operator: In, values: [q, p]}, {key: r, operator: In, values: [a]}]": true,
		pool + ", driver: {version: 25.5.1}, devicePlugin: {flags: {hotReset: 0}}":                    true,
		pool + ", devices: 8":                                   false,
		pool + ", chip: A3":                                     false,
		pool + ", taints: [{key: t, effect: NoSchedule}]":       false,
		pool + ", host: {kubeletRoot: /data}":                   false,
		pool + ", startupTaints: [{key: t, effect: NoExecute}]": false,
	} {
		if (hashOf(changed) == original) != same {
			t.Errorf("{%s}: the hash should be the same: %t", changed, same)
		}
	}
}

func TestNodeTemplateSaysWhatItLacks(t *testing.T) {
	outcomeOf(trainingPool, "node-template", "-", "--pool=trian").expect(t, 1, `no pool "trian"; it has default, train`)
	outcomeOf(trainingPool, "node-template", "-", "--format=karpenter").expect(t, 2, "GROUP/KIND/NAME")
	outcomeOf(trainingPool, "node-template", "-", "--node-class=a.b/C/d").expect(t, 2, "is for --format karpenter")
	outcomeOf(quietPolicy+"  pools: [{name: a, nodeSelector: {kubernetes.io/hostname: n1}}]\n",
		"node-template", "-", "--pool=a", "--format=karpenter", "--node-class=a.b/C/d").
		expect(t, 1, "may not require")
}

func TestHuaweiCloudsTagsAreTheLabelsThemselvesAndNoResources(t *testing.T) {
	out := outcomeOf(trainingPool, "node-template", "-", "--pool=train", "--format=cluster-autoscaler", "--cloud-provider=huaweicloud").
		expect(t, 0, "will not scale the group from zero", "\nnpu.openfuyao.com/pool: train\n",
			"\nk8s.io_cluster-autoscaler_node-template_taint_example.com/train: true:NoSchedule\n")
	if strings.Contains(out.stdout, "huawei.com/") || strings.Contains(out.stdout, "node-template/") {
		t.Errorf("a tag would become a false label:\n%s", out.stdout)
	}
	outcomeOf(trainingPool, "node-template", "-", "--cloud-provider=aws").expect(t, 2, "is for --format cluster-autoscaler")
}

func TestATemplateUsesOnlyWhatThePolicysKubernetesHas(t *testing.T) {
	for _, c := range []struct{ version, format, has, lacks string }{
		{"1.26", "kubelet", "#   --container-runtime-endpoint=unix:///run/k0s/containerd.sock\n", "containerRuntimeEndpoint"},
		{"1.27", "kubelet", "\ncontainerRuntimeEndpoint: ", "--container-runtime-endpoint"},
		{"v1.29.3", "kubelet", "--config file", "--config-dir"},
		{"1.30", "kubelet", "--config-dir", "That needs"},
		{"", "kubelet", "That needs Kubernetes 1.30", "--config file"},
		{"1.28", "cluster-autoscaler", "--ignore-taint=example.com/cni", "--startup-taint"},
		{"1.29", "cluster-autoscaler", "--startup-taint=example.com/cni", "--ignore-taint"},
	} {
		out := outcomeOf(trainingPool+"  kubernetesVersion: '"+c.version+"'\n", "node-template", "-", "--pool=train", "--format="+c.format).
			expect(t, 0, c.has)
		if strings.Contains(out.stdout, c.lacks) {
			t.Errorf("for %q it has %s:\n%s", c.version, c.lacks, out.stdout)
		}
	}
}

func TestANodePoolSaysWhichLabelsAnOldKarpenterRefuses(t *testing.T) {
	args := []string{"node-template", "-", "--pool=train", "--format=karpenter", "--node-class=a.b/C/d"}
	outcomeOf(trainingPool, args...).expect(t, 0, "needs Karpenter 1.9", "other labels than: node-role.kubernetes.io/npu\n")
	outcomeOf(strings.Replace(trainingPool, "example.com/rack", "karpenter.sh/rack", 1), args...).expect(t, 1, "may not require")
}

func TestATemplateNamesTheResourceThatThePoolsPluginOffers(t *testing.T) {
	const tag = "k8s.io/cluster-autoscaler/node-template/resources/huawei.com/"
	outcomeOf(strings.Replace(trainingPool, "910B", "310P", 1)+"  release: v26.0.0\n  devicePlugin: {flags: {shareDevCount: 4}}\n",
		"node-template", "-", "--pool=train", "--format=cluster-autoscaler").expect(t, 0, tag+`Ascend310P: "32"`)
	for format, want := range map[string]string{
		"kubelet": "it offers: huawei.com/npu-core\n", "cluster-autoscaler": "Add the tag " + tag + "npu-core,", "json": `"huawei.com/npu-core"`,
	} {
		out := outcomeOf(trainingPool+dynamicVNPU, "node-template", "-", "--pool=train", "--format="+format).expect(t, 0, want)
		if strings.Contains(out.stdout, "huawei.com/Ascend910") {
			t.Errorf("under dynamic vNPU no whole card is offered:\n%s", out.stdout)
		}
	}
}
