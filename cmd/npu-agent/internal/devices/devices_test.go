package devices

import (
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"

	"github.com/npu-render/npu-render/fn/node"
)

func TestResourcesAreCountedInCards(t *testing.T) {
	type offered map[string][2]int64 // capacity and allocatable, under "huawei.com/"
	for name, c := range map[string]struct {
		chip             node.Chip
		serverType       string
		share            int
		offered          offered
		present, healthy int
	}{
		"whole cards":                    {"910B", "", 0, offered{"Ascend910": {8, 7}}, 8, 7},
		"A3 dies":                        {"A3", "", 0, offered{"Ascend910": {16, 16}}, 16, 16},
		"A5":                             {"A5", "", 0, offered{"npu": {8, 8}}, 8, 8},
		"not another family's resource":  {"310", "", 0, offered{"Ascend310P": {4, 4}, "Ascend310P-2c": {4, 4}, "Ascend310": {2, 2}}, 2, 2},
		"not other Huawei resources":     {"A5", "", 0, offered{"npu-nic": {8, 8}, "roce": {8, 8}}, 0, 0},
		"shared cards":                   {"310P", "", 4, offered{"Ascend310P": {32, 28}}, 8, 7},
		"one lost share spoils its card": {"310P", "", 100, offered{"Ascend310P": {800, 799}}, 8, 7},
		"a 910B ignores shareDevCount":   {"910B", "", 4, offered{"Ascend910": {8, 8}}, 8, 8},
		"also when it is 100":            {"910B", "", 100, offered{"Ascend910": {8, 8}}, 8, 8},
		"except under soft sharing":      {"910B", "", 100, offered{"Ascend910": {800, 700}}, 8, 7},
		"a shared 310B":                  {"310B", "", 4, offered{"Ascend310": {32, 28}}, 8, 7},
		"another plugin's name":          {"910B", "", 0, offered{"ascend-1980": {8, 7}, "ascend-1980-10c": {2, 2}}, 8, 7},
		"another plugin's parts":         {"910B", "", 0, offered{"Ascend910B": {32, 28}, "Ascend910B-memory": {9999, 9999}}, 8, 7},
		"ours before another plugin's":   {"910B", "", 0, offered{"Ascend910": {8, 8}, "ascend-1980": {8, 0}}, 8, 8},
		"mixed 310P models": {
			"310P", "", 0, offered{"Ascend310P-V": {2, 2}, "Ascend310P-VPro": {1, 1}, "Ascend310P-IPro": {3, 2}}, 6, 5,
		},
		"whole cards beside static vNPUs": {
			"310P", "", 0, offered{"Ascend310P": {4, 4}, "Ascend310P-2c": {8, 8}, "Ascend310P-4c.3cpu.ndvpp": {4, 4}}, 8, 8,
		},
		"static vNPUs less one card's":     {"310P", "", 0, offered{"Ascend310P": {0, 0}, "Ascend310P-2c": {28, 28}}, 7, 7},
		"a card that is partly carved":     {"910", "Ascend910-32", 0, offered{"Ascend910": {7, 7}, "Ascend910-4c": {1, 0}}, 8, 7},
		"910B vNPUs by the plugin's label": {"910B", "Ascend910B-20", 0, offered{"Ascend910-5c.1cpu.16g": {28, 24}}, 7, 6},
		"910B vNPUs without that label":    {"910B", "", 0, offered{"Ascend910": {2, 2}, "Ascend910-5c.1cpu.16g": {24, 23}}, 8, 7},
		"dynamic vNPU":                     {"310P", "Ascend310P-8", 0, offered{"npu-core": {56, 48}}, 7, 6},
		"dynamic vNPU, counted once":       {"310P", "", 0, offered{"npu-core": {64, 64}, "Ascend310P": {8, 8}}, 8, 8},
	} {
		n := &corev1.Node{Status: corev1.NodeStatus{Capacity: corev1.ResourceList{}, Allocatable: corev1.ResourceList{}}}
		n.Labels = map[string]string{"servertype": c.serverType}
		for suffix, amounts := range c.offered {
			key := corev1.ResourceName("huawei.com/" + suffix)
			n.Status.Capacity[key] = *resource.NewQuantity(amounts[0], resource.DecimalSI)
			n.Status.Allocatable[key] = *resource.NewQuantity(amounts[1], resource.DecimalSI)
		}
		got := Count(n, Hardware{Chips: []node.Chip{c.chip}, ShareCount: c.share, OnBus: 8})
		if got.Present != c.present || got.Healthy != c.healthy {
			t.Errorf("%s: %d present and %d healthy, want %d and %d", name, got.Present, got.Healthy, c.present, c.healthy)
		}
	}
}

func TestAFaultySharedCardIsNamedOnceWhileTheConfigMapIsEvidence(t *testing.T) {
	const text = `{"DeviceInfo":{"UpdateTime":1800000000,"DeviceList":{
		"huawei.com/Ascend310P":"Ascend310P-0-0,Ascend310P-0-1","huawei.com/Ascend310P-Unhealthy":"Ascend310P-3-0,Ascend310P-3-1"}}}`
	at := time.Unix(1_800_000_000, 0)
	var p Published
	p.Update(&corev1.Node{}, &corev1.ConfigMap{Data: map[string]string{"DeviceInfoCfg": text}})
	if diff := cmp.Diff(Health{Known: true, Faulty: []node.Fault{{Card: "Ascend310P-3"}}}, p.Health("", at)); diff != "" {
		t.Error(diff)
	}

	doubted := func(why string) Health {
		return Health{Doubts: []string{"the device plugin's ConfigMap is no evidence, as it is " + why}}
	}
	stale := cmp.Diff(doubted("more than 15 minutes off the node's clock"), p.Health("", at.Add(16*time.Minute)))
	p.Update(&corev1.Node{}, &corev1.ConfigMap{Data: map[string]string{"DeviceInfoCfg": text[:50]}})
	cutShort := cmp.Diff(doubted("malformed: DeviceInfoCfg is not the plugin's JSON"), p.Health("", at))
	p.Update(&corev1.Node{}, nil)
	if diff := stale + cutShort + cmp.Diff(Health{}, p.Health("", at)); diff != "" {
		t.Error(diff)
	}
}

func TestTheNewNamesOfThePluginsLabelAndAnnotationAreRead(t *testing.T) {
	cores := corev1.ResourceList{"huawei.com/npu-core": resource.MustParse("160")}
	n := &corev1.Node{Status: corev1.NodeStatus{Capacity: cores, Allocatable: cores}}
	n.Labels = map[string]string{"huawei.com/npu.server.type": "Ascend910B-40"}
	n.Annotations = map[string]string{"huawei.com/npu.base-device-infos": `{"Ascend910-0": {"IP": "192.0.2.1"}}`}
	if got := Count(n, Hardware{Chips: []node.Chip{node.Chip910B}, OnBus: 8}); got.Present != 4 {
		t.Errorf("160 cores at 40 a card count as %d cards", got.Present)
	}
	var published Published
	published.Update(n, nil)
	if len(published.Listed) != 1 {
		t.Errorf("the annotation lists %v: %v", published.Listed, published.ListedErr)
	}
}
