package devices

import (
	"encoding/json"
	"fmt"
	"strings"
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
		if got := Count(n, []node.Chip{c.chip}, c.share, 8); got.Present != c.present || got.Healthy != c.healthy {
			t.Errorf("%s: %d present and %d healthy, want %d and %d", name, got.Present, got.Healthy, c.present, c.healthy)
		}
	}
}

var published = time.Unix(1_800_000_000, 0)

func deviceInfo(t *testing.T, lists map[string]string) *corev1.ConfigMap {
	t.Helper()
	text, err := json.Marshal(lists)
	if err != nil {
		t.Fatal(err)
	}
	return &corev1.ConfigMap{Data: map[string]string{
		"DeviceInfoCfg": fmt.Sprintf(`{"DeviceInfo":{"DeviceList":%s,"UpdateTime":%d},"SuperPodID":-1,"CheckCode":"x"}`, text, published.Unix()),
	}}
}

func TestFaultsNameCardAndCode(t *testing.T) {
	configMap := deviceInfo(t, map[string]string{
		"huawei.com/Ascend910":                  "Ascend910-0,Ascend910-1",
		"huawei.com/Ascend910-Unhealthy":        "Ascend910-10,Ascend910-3",
		"huawei.com/Ascend910-NetworkUnhealthy": "Ascend910-3,Ascend910-4",
		"huawei.com/Ascend910-Recovering":       "",
		"huawei.com/Ascend910-Fault": `[
			{"fault_type":"CardUnhealthy","npu_name":"Ascend910-3","fault_code":"80E01801,80C98008",
				"fault_handling":"SeparateNPU","fault_level":"RestartNPU"},
			{"fault_type":"CardNetworkUnhealthy","npu_name":"Ascend910-4","fault_code":"81078603","fault_level":"PreSeparateNPU"},
			{"fault_type":"CardUnhealthy","npu_name":"Ascend910-5","fault_code":"80E21007","large_model_fault_level":"NotHandleFault"}]`,
	})
	configMap.Data["ManuallySeparateNPU"] = "Ascend910-6"
	want := Faults{
		Faulty: []node.Fault{
			{Card: "Ascend910-3", Code: "80C98008,80E01801", Level: "SeparateNPU"},
			{Card: "Ascend910-6", Level: "ManuallySeparateNPU"},
			{Card: "Ascend910-10"},
		},
		Warned: []node.Fault{
			{Card: "Ascend910-4", Code: "81078603", Level: "PreSeparateNPU"},
			{Card: "Ascend910-5", Code: "80E21007", Level: "NotHandleFault"},
		},
		Updated: published,
	}
	if diff := cmp.Diff(want, ParseFaults(configMap).At(published.Add(14*time.Minute))); diff != "" {
		t.Error(diff)
	}
}

func TestAConfigMapThatIsMissingStaleOrMalformedIsNoEvidence(t *testing.T) {
	faulty := deviceInfo(t, map[string]string{"huawei.com/npu-Unhealthy": "npu-3"})
	if got := ParseFaults(faulty).At(published); len(got.Faulty) != 1 {
		t.Fatalf("a fresh one gives %+v", got)
	}
	holding := func(text string) *corev1.ConfigMap {
		return &corev1.ConfigMap{Data: map[string]string{"DeviceInfoCfg": text, "ManuallySeparateNPU": "npu-1"}}
	}
	for name, got := range map[string]Faults{
		"missing":            ParseFaults(nil).At(published),
		"empty":              ParseFaults(&corev1.ConfigMap{}).At(published),
		"stale":              ParseFaults(faulty).At(published.Add(16 * time.Minute)),
		"from the future":    ParseFaults(faulty).At(published.Add(-time.Hour)),
		"cut short":          ParseFaults(holding(faulty.Data["DeviceInfoCfg"][:50])).At(published),
		"of another schema":  ParseFaults(holding(`{"DeviceInfo":{"DeviceList":["npu-3"]}}`)).At(published),
		"without a time":     ParseFaults(holding(`{"DeviceInfo":{"DeviceList":{"huawei.com/npu-Unhealthy":"npu-3"}}}`)).At(published),
		"with bad contents":  ParseFaults(deviceInfo(t, map[string]string{"r-Fault": "[{", "r-Unhealthy": "null, <b>-\n"})).At(published),
		"with a null record": ParseFaults(deviceInfo(t, map[string]string{"r-Fault": "[null]"})).At(published),
	} {
		if len(got.Faulty)+len(got.Warned) > 0 {
			t.Errorf("%s: got %+v", name, got)
		}
	}
}

func TestOnlySoMuchIsCopiedToTheNode(t *testing.T) {
	var cards strings.Builder
	for i := range 10_000 {
		fmt.Fprintf(&cards, "npu-%d,", i)
	}
	if got := ParseFaults(deviceInfo(t, map[string]string{"r-Unhealthy": cards.String()})); len(got.Faulty) != maxCards {
		t.Errorf("got %d faults", len(got.Faulty))
	}
}
